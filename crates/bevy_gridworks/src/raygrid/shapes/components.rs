//! The components for many shape queries at once, and for their hits.

use super::query::{ShapeHit, ShapeQuery};
use crate::core::buffer_component::BufferComponent;
use crate::core::gpu_slice::{GpuBuffer, GpuCount, GpuIndirect, GpuSlice};
use crate::core::job::Job;
use bevy::prelude::*;
use serde::{Deserialize, Serialize};

/// Shape queries of any kinds. They are answered in each frame in which they or the targets change,
/// where [`RayGridSettings::run_on`](crate::raygrid::RayGridSettings::run_on) says, and their hits
/// go to the entity's [`ShapeBatchHits`].
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_gridworks::prelude::*;
/// fn spawn(mut commands: Commands) {
///     let places = [Vec3::X, Vec3::Y, Vec3::Z];
///     commands.spawn(ShapeBatch::new(places.map(ShapeQuery::closest_point)));
/// }
///
/// fn report(batch: Single<&ShapeBatchHits>) {
///     for hit in batch.hits.iter().flatten() {
///         println!("{} is {} away", hit.entity, hit.distance);
///     }
/// }
/// ```
#[derive(Component, Clone, Debug, Default, PartialEq, Reflect, Serialize, Deserialize)]
#[reflect(Component, Default, Serialize, Deserialize)]
#[require(ShapeBatchHits)]
#[type_path = "bevy_gridworks::raygrid"]
pub struct ShapeBatch {
    /// The queries, each with its own range, layers and entity to ignore.
    #[entities]
    pub queries: Vec<ShapeQuery>,
}

impl ShapeBatch {
    /// A batch of `queries`.
    pub fn new(queries: impl IntoIterator<Item = ShapeQuery>) -> Self {
        Self {
            queries: queries.into_iter().collect(),
        }
    }
}

/// The latest result of a [`ShapeBatch`].
///
/// Two results may arrive in one frame. An observer of `On<Insert, ShapeBatchHits>` gets every one.
#[derive(Component, Clone, Debug, Default, PartialEq, Reflect, Serialize, Deserialize)]
#[reflect(Component, Default, Serialize, Deserialize)]
#[non_exhaustive]
#[type_path = "bevy_gridworks::raygrid"]
pub struct ShapeBatchHits {
    /// The `FrameCount` of the frame whose queries and targets it describes, or `None` before the
    /// first result.
    pub frame: Option<u32>,
    /// The hit of each query of that frame, in the order of the queries.
    pub hits: Vec<Option<ShapeHit>>,
}

/// Answers shape queries in every frame, without them or their hits leaving the GPU. That happens
/// in [`RayGridSystems::CastBuffers`](crate::raygrid::RayGridSystems::CastBuffers).
///
/// All buffers need `BufferUsages::STORAGE`. Queries that are not valid, and those that a stored
/// count asks for beyond its maximum, are reported a few frames later.
#[derive(Component, Clone, Debug)]
pub struct BufferShapes {
    /// Holds a [`GpuShapeQuery`](crate::raygrid::GpuShapeQuery) of 80 bytes for each query.
    pub queries: GpuSlice,
    /// Takes a [`ShapeOutcome`](crate::raygrid::ShapeOutcome) of 48 bytes for each query. Its
    /// instance is an index into [`RayScene::entities`](crate::raygrid::RayScene::entities).
    ///
    /// It needs room for as many as there can be queries. Those past the count are left as they
    /// were.
    pub hits: GpuBuffer,
    /// Takes the arguments with which to dispatch or draw over the outcomes, misses included.
    pub indirect: Option<GpuIndirect>,
}

impl BufferShapes {
    /// Answers `count` packed queries.
    pub fn new(
        queries: impl Into<GpuBuffer>,
        hits: impl Into<GpuBuffer>,
        count: impl Into<GpuCount>,
    ) -> Self {
        Self::from_slice(GpuSlice::new(queries).with_count(count), hits)
    }

    /// Answers the queries in a slice.
    pub fn from_slice(queries: GpuSlice, hits: impl Into<GpuBuffer>) -> Self {
        Self {
            queries,
            hits: hits.into(),
            indirect: None,
        }
    }

    /// Asks for the arguments with which to dispatch or draw over the outcomes.
    pub fn with_indirect(mut self, indirect: GpuIndirect) -> Self {
        self.indirect = Some(indirect);
        self
    }
}

impl BufferComponent for BufferShapes {
    const JOB: Job = Job::RayGrid;
    const NAME: &'static str = "`BufferShapes`";

    fn has_raw_buffer(&self) -> bool {
        let indirect = self.indirect.as_ref();
        self.queries.has_raw_buffer()
            || self.hits.is_raw()
            || indirect.is_some_and(GpuIndirect::has_raw_buffer)
    }
}
