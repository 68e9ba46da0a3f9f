//! `.volume.ron` recipes, the voxel worlds that they make, and those worlds' saved edits.
//!
//! A recipe's maps are read, and placed by their coordinates. The first map decides the grid of
//! the world's columns, the others are sampled on that grid, and the layers are stacked from the
//! ground up.
//!
//! Start at [`VolumeRecipe`], whose methods give a [`VolumeInput`]. The [`edits`] module saves and
//! loads what has been changed in a world since.

mod apply;
mod blocks;
mod class;
pub mod edits;
#[cfg(feature = "cloud")]
mod export;
mod extent;
mod grid;
mod heights;
mod layer;
mod layout;
mod length;
mod listing;
mod memory;
mod mosaic;
mod place;
mod placed_layer;
mod recipe;
mod sampler;
mod stack;
mod warp;
mod world;

pub use class::{Class, FaceTextures};
#[cfg(feature = "cloud")]
pub use export::VoxelTiles;
pub use layer::{Layer, Source};
pub use listing::map_tiles;
pub use recipe::VolumeRecipe;
pub use world::VolumeInput;
