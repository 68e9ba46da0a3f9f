//! Casts single rays from a system. Start at [`RayGridCast`].

use super::components::{RayHit, RayLayers};
use super::filters::BackFaces;
use super::scene::RayScene;
use super::work::ray_within;
use crate::core::job::Job;
use crate::core::reports::Reports;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use gridworks_raygrid::{CastFilter, HitQuery, RayGridError};
use std::ops::RangeInclusive;

/// Casts single rays on the calling thread, at the targets as
/// [`RayGridSystems::Place`](super::RayGridSystems::Place) last saw them.
///
/// A ray that is not finite is reported, and hits nothing.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_gridworks::prelude::*;
/// fn look(rays: RayGridCast, camera: Single<(Entity, &GlobalTransform), With<Camera>>) {
///     let (player, eye) = *camera;
///     let ray = Ray3d::new(eye.translation(), eye.forward());
///     let nearby = rays.within(0.0..=50.0).ignoring(player);
///     if let Some(hit) = nearby.nearest(ray) {
///         info!("{} at {}", hit.entity, hit.point);
///     }
/// }
/// ```
#[derive(SystemParam)]
pub struct RayGridCast<'w> {
    scene: Res<'w, RayScene>,
    reports: Res<'w, Reports>,
}

impl RayGridCast<'_> {
    /// The nearest hit of `ray`.
    pub fn nearest(&self, ray: Ray3d) -> Option<RayHit> {
        self.casting().nearest(ray)
    }

    /// Whichever hit of `ray` is found first. That is enough for a line of sight, and quicker.
    pub fn any(&self, ray: Ray3d) -> Option<RayHit> {
        self.casting().any(ray)
    }

    /// Every hit of `ray`, nearest first. A ray through an edge may hit both of its triangles.
    pub fn all(&self, ray: Ray3d) -> Vec<RayHit> {
        self.casting().all(ray)
    }

    /// Narrows casts to the hits at the distances in `range`.
    pub fn within(&self, range: RangeInclusive<f32>) -> Casting<'_> {
        self.casting().within(range)
    }

    /// Narrows casts to the targets that are in one of `layers`.
    pub fn in_layers(&self, layers: RayLayers) -> Casting<'_> {
        self.casting().in_layers(layers)
    }

    /// Lets casts pass through `entity` and all of its descendants.
    pub fn ignoring(&self, entity: Entity) -> Casting<'_> {
        self.casting().ignoring(entity)
    }

    /// Sets whether casts hit triangles from behind.
    pub fn back_faces(&self, back_faces: BackFaces) -> Casting<'_> {
        self.casting().back_faces(back_faces)
    }

    /// Narrows casts to the targets that pass `filter`.
    pub fn filter(&self, filter: impl Fn(Entity) -> bool) -> Casting<'_, impl Fn(Entity) -> bool> {
        self.casting().filter(filter)
    }

    fn casting(&self) -> Casting<'_> {
        Casting {
            scene: &self.scene,
            reports: &self.reports,
            range: 0.0..=f32::INFINITY,
            allowed: CastFilter::default(),
            filter: |_| true,
        }
    }
}

/// A [`RayGridCast`] that is narrowed to a range, to layers or by a filter. It can cast any number
/// of rays.
#[derive(Clone)]
pub struct Casting<'a, F = fn(Entity) -> bool> {
    scene: &'a RayScene,
    reports: &'a Reports,
    range: RangeInclusive<f32>,
    allowed: CastFilter,
    filter: F,
}

impl<'a, F: Fn(Entity) -> bool> Casting<'a, F> {
    /// Narrows casts to the hits at the distances in `range`, in place of any earlier range.
    pub fn within(self, range: RangeInclusive<f32>) -> Self {
        Self { range, ..self }
    }

    /// Narrows casts to the targets that are in one of `layers`, in place of any earlier layers.
    pub fn in_layers(mut self, layers: RayLayers) -> Self {
        self.allowed.layers = layers.0;
        self
    }

    /// Lets casts pass through `entity` and all of its descendants, in place of any earlier entity.
    pub fn ignoring(mut self, entity: Entity) -> Self {
        self.allowed.ignored = self.scene.owner_of(Some(entity));
        self
    }

    /// Sets whether casts hit triangles from behind.
    pub fn back_faces(mut self, back_faces: BackFaces) -> Self {
        self.allowed.back_faces = back_faces.into();
        self
    }

    /// Narrows casts to the targets that pass `filter`, and any earlier filter too.
    pub fn filter(self, filter: impl Fn(Entity) -> bool) -> Casting<'a, impl Fn(Entity) -> bool> {
        let earlier_filter = self.filter;
        Casting {
            scene: self.scene,
            reports: self.reports,
            range: self.range,
            allowed: self.allowed,
            filter: move |entity| earlier_filter(entity) && filter(entity),
        }
    }

    /// The nearest hit of `ray`.
    pub fn nearest(&self, ray: Ray3d) -> Option<RayHit> {
        self.one_hit(ray, HitQuery::Nearest)
    }

    /// Whichever hit of `ray` is found first. That is enough for a line of sight, and quicker.
    pub fn any(&self, ray: Ray3d) -> Option<RayHit> {
        self.one_hit(ray, HitQuery::Any)
    }

    /// Every hit of `ray`, nearest first. A ray through an edge may hit both of its triangles.
    pub fn all(&self, ray: Ray3d) -> Vec<RayHit> {
        let ray = ray_within(ray, &self.range);
        let scene = self.scene;
        let result = scene.cast_all(&ray, self.allowed, |instance| self.passes(instance));
        let hits = self.hits_or_report(result).into_iter();
        hits.map(|hit| scene.describe(&ray, hit)).collect()
    }

    fn one_hit(&self, ray: Ray3d, query: HitQuery) -> Option<RayHit> {
        let ray = ray_within(ray, &self.range);
        let scene = self.scene;
        let result =
            scene.cast_filtered(&ray, query, self.allowed, |instance| self.passes(instance));
        let hit = self.hits_or_report(result)?;
        Some(scene.describe(&ray, hit))
    }

    fn passes(&self, instance: u32) -> bool {
        (self.filter)(self.scene.entity_of(instance))
    }

    /// The hits of `result`. If that is an error, it is reported and there are none.
    fn hits_or_report<T: Default>(&self, result: Result<T, RayGridError>) -> T {
        match result {
            Ok(hits) => hits,
            Err(error) => {
                self.reports.error(Job::RayGrid, None, error);
                T::default()
            }
        }
    }
}
