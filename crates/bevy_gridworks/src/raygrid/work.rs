//! What the cast of a batch takes and gives, on either route.

use super::batch::RayBatch;
use super::components::RayHit;
use super::filters::BackFaces;
use super::scene::RayScene;
use crate::core::channel::Work;
use crate::core::job::Job;
use crate::core::reports::Reports;
use bevy::prelude::*;
use gridworks_raygrid::{CastRequest, HitQuery, Outcome, Ray, RayFilter};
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
    /// It is empty if the rays differ only in their ranges.
    filters: Arc<Vec<RayFilter>>,
    query: HitQuery,
    layers: u32,
    back_faces: BackFaces,
    pub scene: RayScene,
}

/// What has come of one [`BatchRequest`].
pub(super) struct BatchResponse {
    pub entity: Entity,
    pub hits: Vec<Option<RayHit>>,
    /// The index of the first ray that could not be cast.
    pub first_bad_ray: Option<usize>,
    pub scene: RayScene,
}

impl BatchRequest {
    pub fn new(entity: Entity, batch: &RayBatch, scene: &RayScene) -> Self {
        let rays = batch.rays.par_iter().with_min_len(MIN_RAYS_PER_TASK);
        let mut rays: Vec<Ray> = rays.map(|&ray| ray_within(ray, &batch.range)).collect();

        let mut filters = Vec::new();
        for (ray, filter) in rays.iter_mut().zip(&batch.filters) {
            narrow_range(ray, &filter.range);
            filters.push(RayFilter {
                layers: filter.layers.0,
                ignored: scene.owner_of(filter.ignored),
            });
        }
        if filters.iter().all(|filter| *filter == RayFilter::default()) {
            filters.clear();
        }

        Self {
            entity,
            rays: Arc::new(rays),
            filters: Arc::new(filters),
            back_faces: batch.back_faces,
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
            rays: &self.rays,
            filters: &self.filters,
            back_faces: self.back_faces.into(),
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
            scene: self.scene.clone(),
        }
    }

    pub fn cast_on_cpu(&self, reports: &Reports) -> BatchResponse {
        let outcomes = reports.timed(Job::RayGrid, || self.scene.cast_request(&self.as_cast()));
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

/// Keeps the part of a ray's range that also lies in `range`. A NaN stays, so that it is reported.
fn narrow_range(ray: &mut Ray, range: &RangeInclusive<f32>) {
    if *range.start() > ray.start || range.start().is_nan() {
        ray.start = *range.start();
    }
    if *range.end() < ray.end || range.end().is_nan() {
        ray.end = *range.end();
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
