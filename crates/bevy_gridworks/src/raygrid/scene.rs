//! The targets of a frame, and single casts at them.

use super::{RayGridAsset, RayHit, RayTarget};
use crate::Job;
use crate::shared::Reports;
use bevy::ecs::system::SystemParam;
use bevy::math::Affine3A;
use bevy::prelude::*;
use gridworks_raygrid::{Hit, Instance, Query as HitQuery, Ray, RayGrid, RayGridError};
use std::sync::Arc;

pub(super) struct Target {
    pub entity: Entity,
    pub grid: Arc<RayGrid>,
    pub local_from_world: Affine3A,
}

/// Shared with the batches that are on their way, each of which keeps the targets of its own frame.
#[derive(Resource, Clone, Default)]
pub(super) struct Targets(pub Arc<[Target]>);

pub(super) fn own_ray(ray: Ray3d, max_distance: f32) -> Ray {
    Ray { end: max_distance, ..Ray::new(ray.origin, *ray.direction) }
}

impl Targets {
    pub fn cast(&self, ray: &Ray, query: HitQuery) -> Result<Option<Hit>, RayGridError> {
        let instances =
            self.0.iter().map(|target| Instance { grid: &*target.grid, local_from_world: target.local_from_world });
        gridworks_raygrid::cast(instances, ray, query)
    }

    pub fn describe(&self, ray: &Ray, Hit { normal, distance, barycentrics, triangle, instance }: Hit) -> RayHit {
        let (entity, point) = (self.0[instance as usize].entity, ray.origin + ray.direction * distance);
        RayHit { entity, distance, point, normal, triangle, barycentrics: barycentrics.into() }
    }
}

pub(super) fn place_targets(
    targets: Query<(Entity, Ref<RayTarget>, Ref<GlobalTransform>)>,
    assets: Res<Assets<RayGridAsset>>,
    reports: Res<Reports>,
    mut placed: ResMut<Targets>,
    mut last_count: Local<usize>,
) {
    let loaded =
        || targets.iter().filter_map(|(entity, target, transform)| Some((entity, assets.get(&target.0)?, transform)));
    let count = loaded().count();
    let is_same_count = std::mem::replace(&mut *last_count, count) == count;
    let is_replaced = |target: &Target| {
        let asset = targets.get(target.entity).ok().and_then(|(_, own, _)| assets.get(&own.0));
        asset.is_none_or(|asset| !Arc::ptr_eq(&asset.grid, &target.grid))
    };
    if is_same_count && !placed.0.iter().any(is_replaced) && !loaded().any(|(.., transform)| transform.is_changed()) {
        return;
    }
    let place = |(entity, asset, transform): (Entity, &RayGridAsset, Ref<GlobalTransform>)| {
        let inverse = Some(transform.affine().inverse()).filter(Affine3A::is_finite);
        let inverse = inverse.ok_or("its transform is not finite or has a scale of 0, so no ray hits it");
        Some(Target {
            entity,
            grid: asset.grid.clone(),
            local_from_world: reports.check(Job::RayGrid, entity, inverse)?,
        })
    };
    placed.0 = loaded().filter_map(place).collect();
}

/// Casts single rays on the CPU, at the targets as [`RayGridSystems::Place`](super::RayGridSystems::Place) last saw them.
///
/// A ray that is not finite is reported, and hits nothing.
#[derive(SystemParam)]
pub struct RayGridCast<'w> {
    targets: Res<'w, Targets>,
    reports: Res<'w, Reports>,
}

impl RayGridCast<'_> {
    /// The nearest hit.
    pub fn nearest(&self, ray: Ray3d) -> Option<RayHit> {
        self.nearest_within(ray, f32::INFINITY)
    }

    /// The nearest hit, if it is no further than `max_distance`.
    pub fn nearest_within(&self, ray: Ray3d, max_distance: f32) -> Option<RayHit> {
        self.cast(own_ray(ray, max_distance), HitQuery::Nearest)
    }

    /// Whichever hit within `max_distance` is found first: enough for a line of sight, and quicker.
    pub fn any_within(&self, ray: Ray3d, max_distance: f32) -> Option<RayHit> {
        self.cast(own_ray(ray, max_distance), HitQuery::Any)
    }

    fn cast(&self, ray: Ray, query: HitQuery) -> Option<RayHit> {
        let hit = self.targets.cast(&ray, query).inspect_err(|error| self.reports.error(Job::RayGrid, None, error));
        Some(self.targets.describe(&ray, hit.ok()??))
    }
}
