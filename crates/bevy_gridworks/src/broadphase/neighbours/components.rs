//! The component that asks for an index of points in a GPU buffer, and its optional batch.

use crate::core::buffer_component::BufferComponent;
use crate::core::gpu_slice::{GpuBuffer, GpuSlice};
use crate::core::job::Job;
use bevy::prelude::*;
use gridworks_broadphase::neighbours::{IndexLayout, IndexSettings, NeighbourBatch};

/// Indexes the points in a GPU buffer in every frame, so that your kernels can find their
/// neighbours in the same frame.
///
/// It runs at [`BroadphaseSystems::IndexBuffers`](crate::broadphase::BroadphaseSystems), and its
/// points have nothing to do with entities. A later pass binds the index through
/// [`NeighbourPasses`](crate::broadphase::NeighbourPasses), and its shader imports the searches
/// from `gridworks::neighbours`. Whatever is left out is reported a few frames later.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy::render::storage::ShaderBuffer;
/// # use bevy_gridworks::prelude::*;
/// /// A boid has 32 bytes and starts with its position. It sees others up to 2.5 away.
/// fn index_of(boids: Handle<ShaderBuffer>) -> BufferNeighbours {
///     BufferNeighbours::new(GpuSlice::new(boids).with_stride(32)).with_grid(2.5)
/// }
/// ```
#[derive(Component, Clone, Debug)]
pub struct BufferNeighbours {
    /// Three `f32` for each point, or two in 2D. Its count is that of the points.
    pub positions: GpuSlice,
    /// A `u32` for each point, with a bit for each layer that it is in. A point in none is not
    /// there at all. Its own count is not read. Without it, all points are in the first layer.
    pub layers: Option<GpuSlice>,
    /// Whether positions, those of queries too, have only x and y.
    pub is_2d: bool,
    /// The layout of the index, and the cap on a query's work.
    pub settings: IndexSettings,
    /// Queries that are answered right after each build, for which you need no kernel.
    pub batch: Option<BufferNeighbourBatch>,
}

/// Queries of a [`BufferNeighbours`], and the buffers that take their results.
#[derive(Clone, Debug)]
pub struct BufferNeighbourBatch {
    /// What each query asks for.
    pub batch: NeighbourBatch,
    /// A position for each query. With `None`, the queries are the index's own points, none of
    /// which is its own neighbour.
    pub positions: Option<GpuSlice>,
    /// A `u32` for each query, which narrows the batch's mask. Its own count is not read.
    pub masks: Option<GpuSlice>,
    /// Takes `k` places for each query, nearest first. A place is a `u32` index and an `f32`
    /// squared distance, and a spare one has the index `u32::MAX`.
    pub neighbours: GpuBuffer,
    /// Takes a [`NeighbourCount`](gridworks_broadphase::neighbours::NeighbourCount) for each query.
    pub counts: GpuBuffer,
}

impl BufferNeighbours {
    /// An index of 3D points that answers queries of any radius.
    pub fn new(positions: impl Into<GpuSlice>) -> Self {
        Self {
            positions: positions.into(),
            layers: None,
            is_2d: false,
            settings: IndexSettings::default(),
            batch: None,
        }
    }

    /// The same for points that have only x and y.
    pub fn new_2d(positions: impl Into<GpuSlice>) -> Self {
        Self {
            is_2d: true,
            ..Self::new(positions)
        }
    }

    /// Makes the index a grid, which is quicker, but answers only queries of up to `radius`.
    pub fn with_grid(mut self, radius: f32) -> Self {
        self.settings.layout = IndexLayout::Grid { radius };
        self
    }

    /// Sets the cap on how many points and boxes one query may test.
    pub fn with_max_tests(mut self, max_tests: u32) -> Self {
        self.settings.max_tests = max_tests;
        self
    }

    /// Gives each point its layers.
    pub fn with_layers(mut self, layers: impl Into<GpuSlice>) -> Self {
        self.layers = Some(layers.into());
        self
    }

    /// Has a batch of queries answered after each build.
    pub fn with_batch(mut self, batch: BufferNeighbourBatch) -> Self {
        self.batch = Some(batch);
        self
    }
}

impl BufferNeighbourBatch {
    /// A batch in which each point of the index is a query.
    pub fn new(
        batch: NeighbourBatch,
        neighbours: impl Into<GpuBuffer>,
        counts: impl Into<GpuBuffer>,
    ) -> Self {
        Self {
            batch,
            positions: None,
            masks: None,
            neighbours: neighbours.into(),
            counts: counts.into(),
        }
    }

    /// Asks at other places than those of the points.
    pub fn with_positions(mut self, positions: impl Into<GpuSlice>) -> Self {
        self.positions = Some(positions.into());
        self
    }

    /// Gives each query a mask of its own.
    pub fn with_masks(mut self, masks: impl Into<GpuSlice>) -> Self {
        self.masks = Some(masks.into());
        self
    }

    fn has_raw_buffer(&self) -> bool {
        let mut slices = self.positions.iter().chain(&self.masks);
        slices.any(GpuSlice::has_raw_buffer) || self.neighbours.is_raw() || self.counts.is_raw()
    }
}

impl BufferComponent for BufferNeighbours {
    const JOB: Job = Job::Broadphase;
    const NAME: &'static str = "`BufferNeighbours`";

    fn has_raw_buffer(&self) -> bool {
        self.positions.has_raw_buffer()
            || self.layers.as_ref().is_some_and(GpuSlice::has_raw_buffer)
            || self
                .batch
                .as_ref()
                .is_some_and(BufferNeighbourBatch::has_raw_buffer)
    }
}
