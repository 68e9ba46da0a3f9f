//! Lifts top-down maps of heights and ids into a voxel world.
//!
//! The `Outline` shell is the lifting step of GaussianCity (Xie, Chen, Hong and Liu 2025). Each texel is
//! decided once, as a [`Column`]; columns then become a list of [`Voxel`]s, or a [`Volume`] of runs that
//! can be queried and meshed. Cost follows the texels and the voxels kept, never the empty space.
//! Start at [`Columns::build`] or [`GpuVolume`].
//!
//! ```
//! use gridworks_volume::{Columns, Rules, Shell, Texel, VolumeMaps};
//!
//! let maps = VolumeMaps::from_fn([5, 5], |_, _| Texel::new(10, 0, 3))?;
//! let rules = Rules { shell: Shell::Outline, ..Default::default() };
//! let voxels = Columns::build(&maps, &rules, maps.region())?.voxels();
//! assert_eq!(voxels.len(), 88);
//! assert_eq!(voxels.iter().filter(|voxel| voxel.id == 11).count(), 25);
//! # Ok::<(), gridworks_volume::VolumeError>(())
//! ```

mod column;
mod cpu;
mod error;
mod faces;
mod layers;
mod maps;
mod palette;
mod passes;
mod rules;
mod volume;

pub use column::{Column, Columns, Voxel};
pub use error::VolumeError;
pub use faces::Face;
pub use layers::{MapLayers, Numbering};
pub use maps::{MAX_SIDE, Region, Texel, VolumeMaps};
pub use palette::{Paint, Palette, Rgb};
pub use passes::GpuVolume;
pub use rules::{MAX_SCALE, Rules, Shell};
pub use volume::{CHUNK_SIDE, Run, Volume};
