//! Finds the bodies whose centres are nearest to a body or a point. Start at
//! [`BroadphaseQuery::near`].

use super::error::OverlapError;
use super::queries::BroadphaseQuery;
use super::slots::BodySlots;
use crate::core::job::Job;
use bevy::prelude::*;
use gridworks_broadphase::neighbours::{
    self, MAX_COORDINATE, NeighbourError, NeighbourIndex, NeighbourQuery,
};
use serde::{Deserialize, Serialize};
use std::ops::ControlFlow;
use std::sync::atomic::Ordering;

/// A body that lies near another, or near a point.
#[derive(Clone, Copy, Debug, PartialEq, Reflect, Serialize, Deserialize)]
#[reflect(Serialize, Deserialize)]
#[non_exhaustive]
pub struct Neighbour {
    /// The body's entity.
    pub entity: Entity,
    /// The distance to the body's centre.
    pub distance: f32,
}

/// A search for neighbours, from [`BroadphaseQuery::near`] or [`BroadphaseQuery::near_point`].
///
/// Distances are measured to the centres of bodies. Of two that are equally far away, the nearer is
/// the one that was spawned first, where a new body may take the rank of a despawned one.
#[must_use = "it finds nothing until it is asked for the nearest, or for all"]
pub struct Nearby<'a, F> {
    slots: &'a BodySlots,
    query: NeighbourQuery,
    /// The slot of the body that asks, if one does.
    seeker: Option<u32>,
    /// A search without a valid start finds nothing, but its limits are still checked.
    has_start: bool,
    filter: F,
}

impl BroadphaseQuery<'_> {
    /// Starts a search for the other bodies around the centre of `entity`. If that is no body, or
    /// is one that no search has seen yet, it has no neighbours.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_gridworks::prelude::*;
    /// const ENEMIES: u32 = 1 << 1;
    ///
    /// #[derive(Component)]
    /// struct Target(Option<Neighbour>);
    ///
    /// fn choose_targets(bodies: BroadphaseQuery, mut units: Query<(Entity, &mut Target)>) {
    ///     units.par_iter_mut().for_each(|(unit, mut target)| {
    ///         let enemies = bodies.near(unit).within(30.0).in_layers(ENEMIES);
    ///         target.0 = enemies.nearest().expect("the radius is valid");
    ///     });
    /// }
    /// ```
    pub fn near(&self, entity: Entity) -> Nearby<'_, impl FnMut(Entity) -> bool + use<>> {
        let seeker = self.slots.slot_in_use(entity);
        let center = seeker.map(|slot| self.slots.centers[slot as usize]);
        self.nearby(center.filter(is_in_range), seeker)
    }

    /// Starts a search for the bodies around `point`. One that is not finite has no neighbours, and
    /// the first such is reported.
    pub fn near_point(&self, point: Vec3) -> Nearby<'_, impl FnMut(Entity) -> bool + use<>> {
        let slots = &*self.slots;
        let point = Some(slots.flatten(point)).filter(is_in_range);
        if point.is_none() {
            let is_known = slots.has_had_invalid_query.swap(true, Ordering::Relaxed);
            if !is_known {
                let error = OverlapError::InvalidQuery;
                slots.reports.error(Job::Broadphase, None, error);
            }
        }
        self.nearby(point, None)
    }

    fn nearby(
        &self,
        start: Option<Vec3>,
        seeker: Option<u32>,
    ) -> Nearby<'_, impl FnMut(Entity) -> bool + use<>> {
        Nearby {
            slots: &self.slots,
            query: NeighbourQuery::at(start.unwrap_or_default()),
            seeker,
            has_start: start.is_some(),
            filter: |_| true,
        }
    }
}

impl<'a, F: FnMut(Entity) -> bool> Nearby<'a, F> {
    /// Keeps to the bodies at this distance or nearer. It is infinite by default.
    pub fn within(mut self, radius: f32) -> Self {
        self.query.radius = radius;
        self
    }

    /// Keeps to the bodies that are in a layer of `mask`. That passes over whole groups of others,
    /// which a [filter](Self::filter) has to ask one by one.
    pub fn in_layers(mut self, mask: u32) -> Self {
        self.query.mask = mask;
        self
    }

    /// Keeps to the bodies that `filter` takes, and that any earlier filter does.
    pub fn filter(
        self,
        mut filter: impl FnMut(Entity) -> bool,
    ) -> Nearby<'a, impl FnMut(Entity) -> bool> {
        let mut earlier = self.filter;
        Nearby {
            slots: self.slots,
            query: self.query,
            seeker: self.seeker,
            has_start: self.has_start,
            filter: move |entity| earlier(entity) && filter(entity),
        }
    }

    /// The nearest body, if there is one.
    ///
    /// # Errors
    /// If the radius is negative, a NaN, or past its limit.
    pub fn nearest(mut self) -> Result<Option<Neighbour>, NeighbourError> {
        let index = point_index(self.slots);
        let found = index.nearest(self.point_query(), |slot| self.accepts(slot))?;
        Ok(found.map(|found| self.neighbour(found)))
    }

    /// The `k` nearest bodies, or as many as there are, nearest first.
    ///
    /// # Errors
    /// If `k` is more than 256, or the radius is negative, a NaN, or past its limit.
    pub fn k_nearest(mut self, k: u32) -> Result<Vec<Neighbour>, NeighbourError> {
        let index = point_index(self.slots);
        let found = index.k_nearest(self.point_query(), k, |slot| self.accepts(slot))?;
        Ok(found
            .into_iter()
            .map(|found| self.neighbour(found))
            .collect())
    }

    /// All bodies within the radius, nearest first.
    ///
    /// # Errors
    /// If the radius is negative, a NaN, or past its limit.
    pub fn all(mut self) -> Result<Vec<Neighbour>, NeighbourError> {
        let index = point_index(self.slots);
        let found = index.within(self.point_query(), |slot| self.accepts(slot))?;
        Ok(found
            .into_iter()
            .map(|found| self.neighbour(found))
            .collect())
    }

    /// Visits all bodies within the radius, without sorting them or allocating. Their order is the
    /// same in every run.
    ///
    /// # Errors
    /// If the radius is negative, a NaN, or past its limit.
    pub fn for_each(mut self, mut visit: impl FnMut(Neighbour)) -> Result<(), NeighbourError> {
        point_index(self.slots).visit_within(self.point_query(), |found| {
            if self.accepts(found.index) {
                visit(self.neighbour(found));
            }
            ControlFlow::Continue(())
        })
    }

    #[inline]
    fn point_query(&self) -> NeighbourQuery {
        if self.has_start {
            self.query
        } else {
            self.query.with_mask(0)
        }
    }

    #[inline]
    fn accepts(&mut self, slot: u32) -> bool {
        let entity = self.slots.remaining_entity(slot);
        Some(slot) != self.seeker && entity.is_some_and(&mut self.filter)
    }

    #[inline]
    fn neighbour(&self, found: neighbours::Neighbour) -> Neighbour {
        Neighbour {
            entity: self.slots.entities[found.index as usize],
            distance: found.distance(),
        }
    }
}

#[inline]
fn is_in_range(position: &Vec3) -> bool {
    position.abs().cmple(Vec3::splat(MAX_COORDINATE)).all()
}

/// The index of the bodies' centres.
#[inline]
pub(super) fn point_index(slots: &BodySlots) -> &NeighbourIndex {
    slots.points.get_or_build(|index| {
        if let Err(error) = index.build(&slots.centers, Some(&slots.layers())) {
            *index = NeighbourIndex::default();
            slots.reports.error(Job::Broadphase, None, error);
        }
        if index.check().is_err() {
            report_far_bodies(slots);
        }
    })
}

/// Reports the bodies that are valid, and yet too far away to have neighbours.
pub(super) fn report_far_bodies(slots: &BodySlots) {
    for (slot, center) in slots.centers.iter().enumerate() {
        if !is_in_range(center) && slots.bodies.filters[slot].layers != 0 {
            let entity = slots.entities[slot];
            slots
                .reports
                .error(Job::Broadphase, entity, OverlapError::TooFar);
        }
    }
}
