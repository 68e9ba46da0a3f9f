//! The limits on maps, rules, edits and regions. Errors quote them.

use std::ops::Range;

/// The longest side of the maps, so that a voxel's position fits 16 bits.
pub const MAX_SIDE: u32 = 65_536;

/// The largest scale that [`Rules::scales`](crate::Rules::scales) can give a class.
pub const MAX_SCALE: u32 = 32;

/// The most voxels in a box from [`Volume::region`](crate::Volume::region).
pub const MAX_DENSE_VOXELS: u64 = 1 << 28;

/// The most columns that one edit can cover.
pub const MAX_EDIT_COLUMNS: u64 = 1 << 22;

/// The most patches that edits may grow to when they are carried to finer voxels.
///
/// Carrying that many takes about a gigabyte on the way.
pub const MAX_RELOCATED_PATCHES: u64 = 1 << 25;

/// An endless world reaches this many columns from the origin, each way along X and Z.
pub const ENDLESS_REACH: i32 = 1 << 29;

/// The most columns that a ray crosses. Only in an endless world could it cross more.
pub const MAX_RAY_COLUMNS: u32 = 2 * MAX_SIDE;

/// The most [`Swatch`](crate::Swatch)es that stamps can bring into one world.
pub const MAX_SWATCHES: usize = 1 << 14;

/// The longest side of the grid of a voxelized mesh. Its kernels' arithmetic is exact up to this.
pub const MAX_MESH_SIDE: u32 = 4096;

/// The most voxels in the grid of a voxelized mesh, air included.
pub const MAX_MESH_VOXELS: u64 = 1 << 33;

/// The heights that a voxel can have, which are those of an `i16`.
pub(crate) const VOXEL_HEIGHTS: Range<i32> = i16::MIN as i32..i16::MAX as i32 + 1;
