//! Finds the points within a radius of a place, or the k nearest, on the CPU or a GPU.
//!
//! Results are exact, and the same on every back end. A squared distance is
//! `(dx * dx + dy * dy) + dz * dz` in `f32`, with each step rounded. A point is within a radius if
//! that is at most `radius * radius`. Of two points that are equally far away, the one with the
//! lower index is the nearer.
//!
//! | To | Start at |
//! |---|---|
//! | Ask on the CPU, one query at a time or as a batch | [`NeighbourIndex`] |
//! | Record a build and a batch, on wgpu or CUDA | [`GpuNeighbours`] |
//! | Search from your own WGSL | [`neighbours_wgsl`] |
//!
//! ```
//! use glam::Vec3;
//! use gridworks_broadphase::neighbours::{NeighbourError, NeighbourIndex, NeighbourQuery};
//!
//! let mut index = NeighbourIndex::default();
//! index.build(&[Vec3::ZERO, Vec3::X * 5.0, Vec3::Y], None)?;
//! let nearest = index.nearest(NeighbourQuery::at(Vec3::ZERO), |other| other != 0)?;
//! assert_eq!(nearest.map(|neighbour| neighbour.index), Some(2));
//! # Ok::<(), NeighbourError>(())
//! ```

mod cpu;
mod error;
mod gpu;
mod limits;
mod query;
mod results;

pub use cpu::index::NeighbourIndex;
pub use error::NeighbourError;
pub use gpu::buffers::{BatchOutput, PointSlices, QuerySlices};
pub use gpu::kernels::kernel_texts;
pub use gpu::passes::{GpuNeighbours, INDEX_BUFFER_COUNT};
pub use gpu::settings::{IndexLayout, IndexSettings};
pub use gpu::shader::neighbours_wgsl;
pub use gpu::summary::NeighbourSummary;
pub use limits::{
    MAX_COORDINATE, MAX_K, MAX_POINTS, MAX_RADIUS, MAX_SHADER_K, MAX_TESTS, MIN_GRID_RADIUS,
};
pub use query::{DEFAULT_LAYERS, NeighbourBatch, NeighbourQuery};
pub use results::{Neighbour, NeighbourCount, Neighbourhoods};
