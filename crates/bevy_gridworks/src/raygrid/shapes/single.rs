//! Answers single shape queries from a system. Start at [`RayGridShapes`].

use super::query::{ShapeHit, ShapeQuery};
use super::work::{describe, raw_query, shapes_of};
use crate::core::job::Job;
use crate::core::reports::Reports;
use crate::raygrid::scene::RayScene;
use bevy::ecs::entity::EntityHashSet;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use gridworks_raygrid::RayGridError;

/// Casts shapes, tests overlaps and finds closest points on the calling thread, at the targets as
/// [`RayGridSystems::Place`](crate::raygrid::RayGridSystems::Place) last saw them.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_gridworks::prelude::*;
/// fn drop_ball(shapes: RayGridShapes) {
///     let cast = ShapeQuery::cast(Sphere::new(0.5), Vec3::Y * 10.0, Dir3::NEG_Y);
///     if let Some(hit) = shapes.find(cast) {
///         info!("It lands on {} after {}", hit.entity, hit.distance);
///     }
/// }
/// ```
#[derive(SystemParam)]
pub struct RayGridShapes<'w> {
    scene: Res<'w, RayScene>,
    reports: Res<'w, Reports>,
}

impl RayGridShapes<'_> {
    /// The first hit of a cast, the deepest of an overlap test, or the closest point.
    pub fn find(&self, query: ShapeQuery) -> Option<ShapeHit> {
        self.find_filtered(query, |_| true)
    }

    /// What [`Self::find`] gives, among the targets that pass `filter`.
    pub fn find_filtered(
        &self,
        query: ShapeQuery,
        mut filter: impl FnMut(Entity) -> bool,
    ) -> Option<ShapeHit> {
        let scene = &*self.scene;
        let passes = |instance| filter(scene.entity_of(instance));
        let result = shapes_of(scene).find_filtered(&raw_query(scene, &query), passes);
        Some(describe(scene, self.hits_or_report(result)?))
    }

    /// A hit for each target that the query's shape overlaps or touches at its pose, deepest first.
    pub fn find_overlaps(&self, query: ShapeQuery) -> Vec<ShapeHit> {
        let scene = &*self.scene;
        let result = shapes_of(scene).find_overlaps(&raw_query(scene, &query), |_| true);

        // An entity may have several instances.
        let mut seen = EntityHashSet::new();
        let mut hits = Vec::new();
        for raw_hit in self.hits_or_report(result) {
            let hit = describe(scene, raw_hit);
            let is_new = seen.insert(hit.entity);
            if is_new {
                hits.push(hit);
            }
        }
        hits
    }

    /// The hits of `result`. If that is an error, it is reported and there are none.
    fn hits_or_report<T: Default>(&self, result: Result<T, RayGridError>) -> T {
        result.unwrap_or_else(|error| {
            self.reports.error(Job::RayGrid, None, error);
            T::default()
        })
    }
}
