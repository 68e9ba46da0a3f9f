//! What a batch of shape queries takes and gives on either route, in the kernel crate's types.

use super::components::ShapeBatch;
use super::query::{QueryShape, ShapeHit, ShapeQuery, ShapeQueryKind};
use crate::core::channel::Work;
use crate::core::job::Job;
use crate::core::reports::Reports;
use crate::core::tasks;
use crate::raygrid::scene::RayScene;
use bevy::prelude::*;
use gridworks_raygrid::{
    SceneShapes, Shape, ShapeHit as RawHit, ShapeOutcome, ShapeQuery as RawQuery,
};
use rayon::prelude::*;
use std::sync::Arc;

/// Fewer queries are not worth another thread to convert.
const MIN_QUERIES_PER_TASK: usize = 1 << 12;

/// The answering of a [`ShapeBatch`] in the render graph.
pub(crate) struct ShapeWork;

impl Work for ShapeWork {
    type Request = ShapeRequest;
    type Response = ShapeResponse;
}

/// One batch in one frame.
#[derive(Clone)]
pub(crate) struct ShapeRequest {
    entity: Entity,
    pub queries: Arc<Vec<RawQuery>>,
    pub scene: RayScene,
}

/// What has come of one [`ShapeRequest`].
pub(crate) struct ShapeResponse {
    pub entity: Entity,
    pub hits: Vec<Option<ShapeHit>>,
    /// The index of the first query that could not be answered.
    pub first_bad_query: Option<usize>,
}

impl ShapeRequest {
    pub fn new(entity: Entity, batch: &ShapeBatch, scene: &RayScene) -> Self {
        let queries = batch.queries.par_iter().with_min_len(MIN_QUERIES_PER_TASK);
        Self {
            entity,
            queries: Arc::new(queries.map(|query| raw_query(scene, query)).collect()),
            scene: scene.clone(),
        }
    }

    /// Makes the response from the outcome of each query.
    pub fn response(&self, outcomes: &[ShapeOutcome]) -> ShapeResponse {
        let outcomes = outcomes.par_iter().with_min_len(MIN_QUERIES_PER_TASK);
        let hits = outcomes.clone().map(|outcome| self.hit_of(outcome));
        ShapeResponse {
            entity: self.entity,
            hits: hits.collect(),
            first_bad_query: outcomes.position_first(|outcome| outcome.hit().is_err()),
        }
    }

    pub fn answer_on_cpu(&self, reports: &Reports) -> ShapeResponse {
        let shapes = shapes_of(&self.scene);
        self.response(&reports.timed(Job::RayGrid, || shapes.find_batch(&self.queries)))
    }

    fn hit_of(&self, outcome: &ShapeOutcome) -> Option<ShapeHit> {
        match outcome.hit() {
            Ok(Some(hit)) => Some(describe(&self.scene, hit)),
            Ok(None) | Err(_) => None,
        }
    }
}

/// The scene as shape queries see it. No frame waits for the tree of a large mesh.
pub(crate) fn shapes_of(scene: &RayScene) -> SceneShapes<'_> {
    let in_background = |build| tasks::spawn(build).detach();
    scene.shapes().building_trees_with(in_background)
}

pub(super) fn raw_query(scene: &RayScene, query: &ShapeQuery) -> RawQuery {
    let position = query.pose.translation.into();
    let mut raw = match query.kind {
        ShapeQueryKind::Cast { shape, direction } => {
            RawQuery::cast(raw_shape(shape), position, *direction)
        }
        ShapeQueryKind::Overlap(shape) => RawQuery::overlap(raw_shape(shape), position),
        ShapeQueryKind::ClosestPoint => RawQuery::closest_point(position),
    };
    raw.rotation = query.pose.rotation.to_array();
    raw.max_distance = query.max_distance;
    raw.layers = query.layers.0;
    raw.ignored = scene.owner_of(query.ignored);
    raw
}

fn raw_shape(shape: QueryShape) -> Shape {
    match shape {
        QueryShape::Sphere(sphere) => Shape::sphere(sphere.radius),
        QueryShape::Capsule(capsule) => Shape::capsule(capsule.radius, capsule.half_length),
        QueryShape::Cuboid(cuboid) => Shape::cuboid(cuboid.half_size),
    }
}

/// Turns a raw hit into one that names its entity.
pub(super) fn describe(scene: &RayScene, hit: RawHit) -> ShapeHit {
    ShapeHit {
        entity: scene.entity_of(hit.instance),
        distance: hit.distance,
        point: hit.point,
        normal: hit.normal,
        depth: hit.depth,
        triangle: hit.triangle,
        barycentrics: hit.barycentrics.into(),
    }
}
