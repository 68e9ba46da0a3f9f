//! Turns a point cloud into an octree whose leaves keep every point and whose inner nodes hold filtered voxels.
//!
//! The structure is that of Schütz, Kerbl, Klaus and Wimmer, "GPU-Accelerated LOD Generation for Point
//! Clouds" (2023). Here the points are sorted once in Morton order, which makes each node a range and
//! each voxel a run, and colours are gathered in integers, so the result depends neither on the order of
//! the points nor on the back end. Start at [`Octree::build`] or [`GpuLod`], at [`live`] for clouds that grow, and at [`draw`] for pictures.
//!
//! ```
//! use glam::DVec3;
//! use gridworks_lod::{BuildSettings, Octree, Point, RootCube};
//!
//! let cube = RootCube::new(DVec3::ZERO, 300.0)?;
//! let at = |i: u32| DVec3::new((i % 300).into(), 0.0, (i / 300).into());
//! let points: Vec<_> = (0..90_000).map(|i| Point::new(cube.fractions(at(i)), [200, 90, 0], 0)).collect();
//! let octree = Octree::build(points, BuildSettings::default())?;
//! assert_eq!((octree.nodes.len(), octree.voxels.len()), (5, 128 * 128));
//! # Ok::<(), gridworks_lod::LodError>(())
//! ```

mod cloud;
mod color;
mod cpu;
pub mod draw;
mod error;
mod gpu_samples;
pub mod live;
pub mod morton;
mod octree;
mod pages;
mod passes;
mod point;
mod pool;
mod samples;
mod settings;
mod voxelize;

pub use cloud::{Cloud, CloudFacts};
pub use error::LodError;
pub use gpu_samples::GpuSamples;
pub use octree::{GRID_LEVELS, MAX_DEPTH, Node, Octree};
pub use passes::{GpuLod, NodeRecord, Status};
pub use point::{MAX_POINTS, Point, RootCube};
pub use samples::{SampleSlice, Samples};
pub use settings::{BuildSettings, Filter, MIN_LEAF_POINTS};
pub use voxelize::Voxelized;
