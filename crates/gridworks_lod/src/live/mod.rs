//! Octrees that grow as points are appended, after Schütz, Herzberger and Wimmer, "SimLOD" (2024).
//!
//! Only the nodes that new points touch are built again, and the result equals a build of all the points at
//! once in the same root. Start at [`GpuLive`], or at [`CpuLive`] without a GPU.
//!
//! ```
//! use glam::DVec3;
//! use gridworks_core::PointCloud;
//! use gridworks_lod::live::{CpuLive, LiveSettings};
//!
//! let mut cloud = CpuLive::new(LiveSettings::default())?;
//! for x in [0.0, 500.0] {
//!     cloud.append(&PointCloud { positions: vec![DVec3::new(x, 0.0, 0.0)], ..Default::default() })?;
//! }
//! assert_eq!((cloud.octree().points.len(), cloud.facts().cube.side()), (2, 512.0));
//! # Ok::<(), gridworks_lod::LodError>(())
//! ```

mod cpu;
mod gpu;
mod intake;
mod kernels;
mod mirror;
mod plan;
mod staged;
mod tree;

pub use cpu::CpuLive;
pub use gpu::GpuLive;
pub use intake::{LiveSettings, MAX_GROWTH};
pub use mirror::Mirror;
pub use staged::{GpuPoints, Staged};
pub use tree::LiveCounts;
