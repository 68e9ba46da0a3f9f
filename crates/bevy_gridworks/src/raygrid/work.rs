//! What the cast of a batch takes and gives, on either route.

use super::components::{RayBatch, RayHit};
use super::scene::RayScene;
use crate::core::channel::Work;
use crate::core::job::Job;
use crate::core::reports::Reports;
use bevy::prelude::*;
use gridworks_raygrid::{CastRequest, HitQuery, Outcome, Ray};
use rayon::prelude::*;
use std::ops::RangeInclusive;
use std::sync::Arc;

/// Fewer rays are not worth another thread.
const MIN_RAYS_PER_TASK: usize = 1 << 13;

/// The cast of a [`RayBatch`] in the render graph.
pub(super) struct BatchCast;

impl Work for BatchCast {
    type Request = BatchRequest;
    type Response = BatchResponse;
}

/// One batch in one frame.
#[derive(Clone)]
pub(super) struct BatchRequest {
    entity: Entity,
    rays: Arc<Vec<Ray>>,
    query: HitQuery,
    layers: u32,
    pub scene: RayScene,
}

/// What has come of one [`BatchRequest`].
pub(super) struct BatchResponse {
    pub entity: Entity,
    pub hits: Vec<Option<RayHit>>,
    /// The index of the first ray that could not be cast.
    pub first_bad_ray: Option<usize>,
}

impl BatchRequest {
    pub fn new(entity: Entity, batch: &RayBatch, scene: &RayScene) -> Self {
        let rays = batch.rays.par_iter().with_min_len(MIN_RAYS_PER_TASK);
        let rays = rays.map(|&ray| ray_within(ray, &batch.range)).collect();
        Self {
            entity,
            rays: Arc::new(rays),
            query: hit_query(batch.any_hit),
            layers: batch.layers.0,
            scene: scene.clone(),
        }
    }

    /// The batch as the kernel crate takes it.
    pub fn as_cast(&self) -> CastRequest<'_> {
        CastRequest {
            query: self.query,
            layers: self.layers,
            ..CastRequest::new(&self.rays)
        }
    }

    /// Makes the response from the outcome of each ray.
    pub fn response(&self, outcomes: &[Outcome]) -> BatchResponse {
        let hits = self
            .rays
            .par_iter()
            .zip(outcomes)
            .with_min_len(MIN_RAYS_PER_TASK)
            .map(|(ray, outcome)| self.hit_of(ray, outcome))
            .collect();
        let first_bad_ray = outcomes
            .par_iter()
            .with_min_len(MIN_RAYS_PER_TASK)
            .position_first(|outcome| outcome.hit().is_err());
        BatchResponse {
            entity: self.entity,
            hits,
            first_bad_ray,
        }
    }

    pub fn cast_on_cpu(&self, reports: &Reports) -> BatchResponse {
        let outcomes = reports.timed(Job::RayGrid, || {
            self.scene.cast_batch(&self.rays, self.query, self.layers)
        });
        self.response(&outcomes)
    }

    fn hit_of(&self, ray: &Ray, outcome: &Outcome) -> Option<RayHit> {
        match outcome.hit() {
            Ok(Some(hit)) => Some(self.scene.describe(ray, hit)),
            Ok(None) | Err(_) => None,
        }
    }
}

/// The kernel crate's ray for the part of `ray` that lies at the distances in `range`.
pub(super) fn ray_within(ray: Ray3d, range: &RangeInclusive<f32>) -> Ray {
    Ray {
        origin: ray.origin,
        start: *range.start(),
        direction: *ray.direction,
        end: *range.end(),
    }
}

/// The kernel crate's query for the `any_hit` of a component.
pub(super) fn hit_query(any_hit: bool) -> HitQuery {
    if any_hit {
        HitQuery::Any
    } else {
        HitQuery::Nearest
    }
}
