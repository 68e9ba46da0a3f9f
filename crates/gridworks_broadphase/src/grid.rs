//! The columns that boxes are sorted into. [`crate::gpu_grid`] says how a GPU's differ.
//!
//! The [`Grid`] decides only how fast the pairs are found, never which. Its terms are used
//! throughout the crate:
//!
//! | Term | Meaning |
//! |---|---|
//! | Sweep axis | The axis along which boxes are sorted. It is z in the grid's order of axes |
//! | Column | The cells in a row along the sweep axis |
//! | Slab | A slice of a cell across the sweep axis |
//! | Level | How often the finest cells are doubled. On its level, a box reaches one cell on |
//! | Tier | The moving bodies of one level, or the static ones |
//! | Bucket | A place in the hash table of slabs |
//! | Window | The columns of the typical level that lie in the table in order, unhashed |
//! | Entry | A body's bounds, stored in the bucket of its low corner |
//! | Run | The entries in the buckets of one column that a box must be tested against |

use crate::bodies::Body;
use bytemuck::{Pod, Zeroable};
use glam::{UVec3, Vec3A, Vec3Swizzles, Vec4};
use std::array::from_fn;

/// Along the sweep axis a cell is cut into this many slabs, the unit of the sort key.
pub(crate) const SLABS_PER_CELL: u32 = 4;
/// How far a box may reach past the cell of its low corner, in cells and in slabs.
pub(crate) const MAX_REACH: UVec3 = UVec3::new(1, 1, SLABS_PER_CELL);
/// The coarsest level, which holds a box of any size.
pub(crate) const MAX_LEVEL: u32 = 31;
/// A tier is a level, plus this for static bodies.
pub(crate) const STATIC_TIER: u32 = MAX_LEVEL + 1;
/// How many of the lowest bits of a tag hold its tier.
pub(crate) const TIER_BITS: u32 = 6;
/// How many tiers there are, of moving and of static bodies.
pub(crate) const TIER_COUNT: u32 = 1 << TIER_BITS;
/// How many columns a box can reach in one tier: the 3 x 3 around that of its low corner.
pub(crate) const NEARBY_COLUMNS: usize = 9;

/// The cells of one search. Its axes are two across the columns, then the sweep axis.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
pub(crate) struct Grid {
    /// The finest cells, or slabs, to a unit of length.
    pub scale: [f32; 3],
    /// The axis of the world that is the grid's last.
    pub sweep_axis: u32,
    /// The columns of most typical boxes follow each other in the table, where they neither collide
    /// nor scatter. This is their first cell; all other columns are hashed.
    pub window_corner: [u32; 3],
    /// The level whose cells fit a typical box.
    pub typical_level: u32,
    /// The window's cells along two axes, and its slabs along the third. It is 0 without a window.
    pub window_size: [u32; 3],
    /// The number of buckets, less one.
    pub bucket_mask: u32,
}

/// A body's bounds, with the grid's order of axes. A GPU's corners are keys, not floats.
#[repr(C, align(32))]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub(crate) struct Entry {
    pub min: [f32; 3],
    /// The body's index.
    pub id: u32,
    pub max: [f32; 3],
    /// The [`column_tag`] of the low corner.
    pub tag: u32,
}

/// The corners of a box in SIMD registers, with the grid's order of axes.
#[derive(Clone, Copy)]
pub(crate) struct Corners {
    pub min: Vec3A,
    pub max: Vec3A,
}

/// The cells of a box's corners.
#[derive(Clone, Copy)]
pub(crate) struct Span {
    pub low: UVec3,
    pub high: UVec3,
}

/// The size of the hash table of slabs, which is a power of two.
pub(crate) fn bucket_count(box_count: u32) -> u32 {
    (2 * box_count).next_power_of_two().max(64)
}

/// Tells a column from the others near it, and so a box from those that only share its bucket.
#[inline]
pub(crate) fn column_tag(tier: u32, x: u32, y: u32) -> u32 {
    tier | ((x & 3) << TIER_BITS) | ((y & 3) << (TIER_BITS + 2))
}

#[inline]
fn hash_column(tier: u32, x: u32, y: u32) -> u32 {
    let x_part = x.wrapping_mul(0x9E37_79B1);
    let y_part = y.wrapping_mul(0x85EB_CA77);
    let tier_part = tier.wrapping_mul(0xC2B2_AE3D);
    let combined = x_part ^ y_part.wrapping_add(tier_part);
    let mixed = (combined ^ (combined >> 15)).wrapping_mul(0x2C1B_3C6D);
    mixed ^ (mixed >> 14)
}

/// The cell at `distance` from the origin, on the side where the float with these bits lies.
#[inline]
fn signed_cell(distance: i32, coordinate_bits: i32) -> u32 {
    // All ones for a negative coordinate, which negates the distance without a branch.
    let sign = coordinate_bits >> 31;
    let cell = (distance ^ sign) - sign;
    // Flipping the sign bit keeps the order, and puts the origin in the middle of the range.
    (cell as u32) ^ (1 << 31)
}

impl Grid {
    /// Puts a position in the grid's order of axes.
    #[inline]
    pub fn on_grid_axes(&self, position: Vec3A) -> Vec3A {
        match self.sweep_axis {
            0 => position.yzx(),
            1 => position.zxy(),
            _ => position,
        }
    }

    /// The corners of a body's bounds, radius included.
    #[inline]
    pub fn corners_of(&self, body: &Body) -> Corners {
        Corners {
            min: self.on_grid_axes(body.aabb.min.into()) - body.filter.radius,
            max: self.on_grid_axes(body.aabb.max.into()) + body.filter.radius,
        }
    }

    /// The finest cell of a position that has the grid's order of axes.
    ///
    /// Where floats lie further apart than cells, each float is a cell, so that boxes far away are
    /// told apart as well as any.
    #[inline]
    pub fn cells_of(&self, position: Vec3A) -> UVec3 {
        /// Adding this rounds to a whole number, which the float's bits then count.
        const ROUNDER: f32 = (1 << 23) as f32;
        const ROUNDER_BITS: i32 = ROUNDER.to_bits() as i32;

        // The spare lane may hold an index, which as a float is so tiny that a CPU takes a slow
        // path to multiply it. Without the hint, the compiler would multiply first and replace the
        // lane afterwards.
        let position = std::hint::black_box(position.xyzz());
        let scaled = position * Vec3A::from(self.scale).xyzz();
        let rounded_bits: [i32; 4] = bytemuck::cast(scaled.abs() + ROUNDER);
        let position_bits: [i32; 4] = bytemuck::cast(position);

        let cells: [u32; 4] =
            from_fn(|lane| signed_cell(rounded_bits[lane] - ROUNDER_BITS, position_bits[lane]));
        UVec3::from_slice(&cells)
    }

    /// The finest cells of a box's corners.
    #[inline]
    pub fn span_of(&self, corners: Corners) -> Span {
        Span {
            low: self.cells_of(corners.min),
            high: self.cells_of(corners.max),
        }
    }

    /// How often cells must double before a box reaches no further than the next one.
    #[inline]
    pub fn level_of(&self, span: Span) -> u32 {
        let mut level = 0;
        while level < MAX_LEVEL && span.at_level(level).is_too_large() {
            level += 1;
        }

        // Below the typical level only the even ones are used, since each costs every finer box a
        // look.
        let is_finer_than_typical = level < self.typical_level;
        level + (level & u32::from(is_finer_than_typical))
    }

    /// Where a column's slabs start in the table, before wrapping. They follow each other from
    /// there.
    #[inline]
    pub fn column_start(&self, tier: u32, x: u32, y: u32) -> u32 {
        let [width, depth, _] = self.window_size;
        let window_x = x.wrapping_sub(self.window_corner[0]);
        let window_y = y.wrapping_sub(self.window_corner[1]);
        if (tier == self.typical_level) & (window_x < width) & (window_y < depth) {
            return self.start_in_window(window_x, window_y);
        }
        hash_column(tier, x, y)
    }

    /// The starts of the 3 x 3 columns around one, row by row.
    #[inline]
    pub fn starts_around(&self, tier: u32, x: u32, y: u32) -> [u32; NEARBY_COLUMNS] {
        let first_x = x.wrapping_sub(1);
        let first_y = y.wrapping_sub(1);

        let [width, depth, _] = self.window_size;
        let window_x = first_x.wrapping_sub(self.window_corner[0]);
        let window_y = first_y.wrapping_sub(self.window_corner[1]);
        let are_all_in_window = tier == self.typical_level
            && window_x < width.saturating_sub(2)
            && window_y < depth.saturating_sub(2);
        if are_all_in_window {
            return from_fn(|column| {
                let column = column as u32;
                self.start_in_window(window_x + column % 3, window_y + column / 3)
            });
        }

        from_fn(|column| {
            let column_x = first_x.wrapping_add(column as u32 % 3);
            let column_y = first_y.wrapping_add(column as u32 / 3);
            self.column_start(tier, column_x, column_y)
        })
    }

    /// Where a column starts that lies this far from the window's corner.
    #[inline]
    fn start_in_window(&self, window_x: u32, window_y: u32) -> u32 {
        let [width, _, length] = self.window_size;
        (window_x + width * window_y).wrapping_mul(length)
    }
}

impl Entry {
    #[inline]
    pub fn new(corners: Corners, id: u32, tag: u32) -> Self {
        Self {
            min: corners.min.into(),
            id,
            max: corners.max.into(),
            tag,
        }
    }

    #[inline]
    pub fn tier(&self) -> u32 {
        self.tag % TIER_COUNT
    }

    /// Loads the corners. Their spare lanes hold the index and the tag.
    #[inline]
    pub fn corners(&self) -> Corners {
        let [min, max]: [Vec4; 2] = bytemuck::cast(*self);
        Corners {
            min: Vec3A::from_vec4(min),
            max: Vec3A::from_vec4(max),
        }
    }

    /// Whether the entry shares a point with a box.
    #[inline]
    pub fn overlaps(&self, other: Corners) -> bool {
        let Corners { min, max } = self.corners();
        (min.cmple(other.max) & other.min.cmple(max)).all()
    }
}

impl Span {
    /// The cells that hold these finest ones on the grid of `level`.
    #[inline]
    pub fn at_level(self, level: u32) -> Self {
        Self {
            low: self.low >> level,
            high: self.high >> level,
        }
    }

    /// Whether the box reaches further than the next cell.
    #[inline]
    fn is_too_large(self) -> bool {
        let reach = self.high - self.low;
        !reach.cmple(MAX_REACH).all()
    }
}
