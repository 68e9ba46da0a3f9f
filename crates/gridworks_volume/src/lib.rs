//! Voxel worlds from top-down maps of heights and ids, from functions, from models and from meshes.
//!
//! An endless [`Volume`] comes from a [`Generator`], and a model from [`Bricks`]. A [`MeshGrid`]
//! turns a mesh into those, on the CPU or with a [`GpuVoxelizer`].
//!
//! [`VolumeMaps`] hold one [`Texel`] for each column of a world. Make them from a function, or from
//! map files with [`LayerMaps`]. There are two ways to use them:
//!
//! - **List their voxels**, with [`Columns::build`] on the CPU or [`GpuVolume`] on a GPU. Each
//!   texel is decided once, as a [`Column`], and the columns then become a list of [`Voxel`]s. Cost
//!   follows the texels and the voxels kept, never the empty space. [`Shell::Outline`] is the
//!   lifting step of GaussianCity (Xie, Chen, Hong and Liu 2025). A GPU also lists [`GpuMaps`],
//!   which lie in the caller's buffers.
//! - **Make a [`Volume`]**, which is a world to query, edit and [`draw`]. It reads columns from the
//!   maps as they are needed.
//!
//! ```
//! use gridworks_volume::{Columns, Rules, Shell, Texel, VolumeMaps};
//!
//! // One building of id 10, which is 5 x 5 columns wide and 4 voxels high.
//! let maps = VolumeMaps::from_fn([5, 5], |_, _| Texel::new(10, 0, 3))?;
//! let rules = Rules { shell: Shell::Outline, ..Default::default() };
//!
//! let voxels = Columns::build(&maps, &rules, maps.region())?.voxels();
//! assert_eq!(voxels.len(), 88);
//!
//! // Its roof has the next id.
//! assert_eq!(voxels.iter().filter(|voxel| voxel.id == 11).count(), 25);
//! # Ok::<(), gridworks_volume::VolumeError>(())
//! ```

mod bricks;
mod column;
mod cpu;
pub mod draw;
mod error;
mod gpu_maps;
mod kernels;
mod layer_stats;
mod layers;
mod limits;
mod listing;
mod maps;
mod paint;
mod palette;
mod params;
mod passes;
pub mod raster;
mod region;
mod rules;
mod summary;
mod texel;
mod tiles;
mod voxelize;
mod world;

pub use bricks::brick::{BRICK_SIDE, Brick};
pub use bricks::set::Bricks;
pub use column::{Column, Columns, Voxel};
pub use error::VolumeError;
pub use gpu_maps::GpuMaps;
pub use layers::height_span::{HeightAt, HeightSpan};
pub use layers::layer_maps::LayerMaps;
pub use layers::numbering::Numbering;
pub use layers::numbers::{Numbers, Sampler};
pub use limits::{
    ENDLESS_REACH, MAX_DENSE_VOXELS, MAX_EDIT_COLUMNS, MAX_MESH_SIDE, MAX_MESH_VOXELS,
    MAX_RAY_COLUMNS, MAX_RELOCATED_PATCHES, MAX_SCALE, MAX_SIDE, MAX_SWATCHES,
};
pub use maps::VolumeMaps;
pub use paint::{Look, Paint, Rgb, Swatch};
pub use passes::GpuVolume;
pub use region::Region;
pub use rules::{Rules, Shell};
pub use summary::VoxelSummary;
pub use texel::Texel;
pub use voxelize::gpu::{BrickCounts, GpuVoxelizer};
pub use voxelize::grid::{MeshGrid, Voxelization};
pub use world::chunks::{CHUNK_SIDE, ChunkArea, ChunkKey, ChunkLayer};
pub use world::column_rect::ColumnRect;
pub use world::dense::RegionRuns;
pub use world::dense_gpu::GpuRegion;
pub use world::edits::{Brush, Edited};
pub use world::footing::Footing;
pub use world::generator::Generator;
pub use world::patches::Patch;
pub use world::rays::VoxelHit;
pub use world::relocation::{Relocated, Relocation};
pub use world::runs::Run;
pub use world::shapes::VoxelShape;
pub use world::stamps::Stamp;
pub use world::volume::Volume;

use gridworks_gpu::ptx::KernelText;
use gridworks_gpu::{GpuError, KernelSource};

/// The kernels that `gridworks_ptx` translates for CUDA.
#[doc(hidden)]
pub fn kernel_texts() -> Result<Vec<KernelText>, GpuError> {
    let sources = kernels::KERNELS.iter().chain(voxelize::kernels::KERNELS);
    sources.map(KernelSource::text).collect()
}
