//! The columns that a GPU sorts boxes into. `kernels/grid.wgsl` has the functions, and
//! [`crate::grid`] explains the terms.
//!
//! It differs from the CPU's grid in two ways.
//!
//! - A column's place in the table is linear in its cell, which takes few instructions.
//!   The strides lay the typical columns one after another, and scatter all others.
//! - Where many boxes are rods, the three levels above the *thin level* hold the rods along each
//!   axis. Their cells are as long as those of the *rod level* and as narrow as those of the thin
//!   one. Their columns run along the rods of the axis before, each of which thus finds all that
//!   cross it in a few runs. Any other box between those two levels goes to the rod level.

use bytemuck::{Pod, Zeroable};

/// A cell of rods is cut into at most 2^this slabs. Every one of them that a rod passes may hold
/// boxes of other columns.
pub(crate) const ROD_SLAB_BITS: u32 = 5;
/// Tiny boxes and thin rods get cells that are up to 2^this times finer than the typical ones.
pub(crate) const MAX_FINER_LEVELS: u32 = 14;
/// No run is as long as a table of this size, so none meets an entry twice.
const MIN_BUCKET_COUNT: u32 = 8 << ROD_SLAB_BITS;
/// Even a large card's cache holds no more buckets than this.
const MAX_CACHED_BUCKETS: u32 = 1 << 23;

/// The cells of one search, as `choose_grid` leaves them for the other kernels.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub(crate) struct GpuGrid {
    /// The finest cells, or slabs, to a unit of length.
    pub scale: [f32; 3],
    /// The axis of the world that is the grid's last.
    pub sweep_axis: u32,
    /// Coordinates are clamped to this, which keeps their products with `scale` finite.
    pub max_coordinate: [f32; 3],
    /// The level whose cells fit a typical box.
    pub typical_level: u32,
    /// From one column of the typical level to the next along x and y, in 2^-32 of the table.
    pub typical_strides: [u32; 2],
    /// The level that fits a rod's width. Without rods it is above all levels.
    pub thin_level: u32,
    /// The level that fits a rod's length.
    pub rod_level: u32,
}

/// How fine the table of slabs is.
pub(crate) struct TableSize {
    /// It is a power of two.
    pub bucket_count: u32,
    /// Along the sweep axis a cell is cut into 2^this slabs.
    pub slab_bits: u32,
}

impl TableSize {
    pub fn new(box_count: u32) -> Self {
        let bucket_count = (box_count + box_count / 2).next_power_of_two();
        if bucket_count <= MAX_CACHED_BUCKETS {
            return Self {
                bucket_count: bucket_count.max(MIN_BUCKET_COUNT),
                slab_bits: 1,
            };
        }
        // Half the buckets save more misses in the sort than whole cells add tests to the sweep.
        Self {
            bucket_count: bucket_count / 2,
            slab_bits: 0,
        }
    }
}
