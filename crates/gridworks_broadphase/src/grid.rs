//! The columns that boxes are sorted into. `kernels/grid.wgsl` and `kernels/choose_grid.wgsl` are the GPU's twins.
//!
//! The grid decides only how fast the pairs are found, never which.

use crate::Aabb;
use bytemuck::{Pod, Zeroable};
use gridworks_core::random::Stream;
use gridworks_gpu::GROUP_SIZE;

/// Along the sweep axis a cell is cut into this many slabs, the unit of the sort key.
pub(crate) const SLABS_PER_CELL: u32 = 4;
/// Cell coordinates are clamped to this many on either side of zero.
pub(crate) const CELL_REACH: u32 = 1 << 28;

/// Two axes across the columns, then the sweep axis.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub(crate) struct Grid {
    pub axes: [u32; 3],
    /// Cells, or slabs, to a unit of length.
    pub scale: [f32; 3],
}

/// The cells of a box's corners on the finest grid.
pub(crate) struct Span {
    pub low: [u32; 3],
    pub high: [u32; 3],
}

/// The size of the hash table of slabs: a power of two.
pub(crate) fn bucket_count(box_count: u32) -> u32 {
    (2 * box_count).next_power_of_two().max(64)
}

/// Where a column's slabs start in the hash table, before wrapping. They follow each other from there.
pub(crate) fn column_start(level: u32, u: u32, v: u32) -> u32 {
    let mixed = u.wrapping_mul(0x9E37_79B1) ^ v.wrapping_mul(0x85EB_CA77).wrapping_add(level.wrapping_mul(0xC2B2_AE3D));
    let mixed = (mixed ^ (mixed >> 15)).wrapping_mul(0x2C1B_3C6D);
    mixed ^ (mixed >> 14)
}

impl Grid {
    /// From quartiles of a sample, which a few giants or strays cannot move.
    pub fn choose(boxes: &[Aabb]) -> Self {
        let picks = (0..GROUP_SIZE).filter_map(|i| boxes.get(Stream(0).bits(i) as usize % boxes.len().max(1)));
        let sample: Vec<_> = picks.filter(|sampled| sampled.is_valid()).collect();
        if sample.is_empty() {
            return Self { axes: [1, 2, 0], scale: [1.0; 3] };
        }
        let sorted = |value: &dyn Fn(&Aabb) -> f32| {
            let mut values: Vec<_> = sample.iter().map(|sampled| value(sampled)).collect();
            values.sort_by(f32::total_cmp);
            values
        };
        let finite = |x: f32| x.clamp(-1e30, 1e30);
        let (lower, upper) = (sample.len() / 4, sample.len() * 3 / 4);
        let (mut cells, mut spreads) = ([0f32; 3], [0f32; 3]);
        for axis in 0..3 {
            let sides = sorted(&|sampled| finite(sampled.max[axis]) - finite(sampled.min[axis]));
            let lows = sorted(&|sampled| finite(sampled.min[axis]));
            let widest_typical = sides[sides.partition_point(|&side| side <= 2.0 * sides[upper]) - 1];
            let resolvable = lows[lower].abs().max(lows[upper].abs()) / 1048576.0;
            cells[axis] = (1.03 * widest_typical).max(resolvable).max(1e-20);
            spreads[axis] = lows[upper] - lows[lower];
        }
        let thinnest = cells.into_iter().fold(0.0, f32::max) / 16.0;
        let cells = cells.map(|cell| cell.max(thinnest));
        let sweep = (0..3).max_by(|&a, &b| (spreads[a] / cells[a]).total_cmp(&(spreads[b] / cells[b]))).unwrap_or(0);
        let [u, v] = [(sweep + 1) % 3, (sweep + 2) % 3];
        Self {
            axes: [u, v, sweep].map(|axis| axis as u32),
            scale: [1.0 / cells[u], 1.0 / cells[v], SLABS_PER_CELL as f32 / cells[sweep]],
        }
    }

    /// The same box with the grid's order of axes.
    pub fn turn(&self, aabb: &Aabb) -> Aabb {
        Aabb { min: self.axes.map(|axis| aabb.min[axis as usize]), max: self.axes.map(|axis| aabb.max[axis as usize]) }
    }

    /// The cells of a box that is already turned.
    pub fn span(&self, turned: &Aabb) -> Span {
        let reach = CELL_REACH as f32;
        let cell = |x: f32, axis: usize| {
            ((x * self.scale[axis]).clamp(-reach, reach).floor() as i32 + 2 * CELL_REACH as i32) as u32
        };
        Span {
            low: [0, 1, 2].map(|axis| cell(turned.min[axis], axis)),
            high: [0, 1, 2].map(|axis| cell(turned.max[axis], axis)),
        }
    }
}

impl Span {
    /// How often cells must double before the box reaches no further than the next one.
    pub fn level(&self) -> u32 {
        let reach = [1, 1, SLABS_PER_CELL];
        (0..31)
            .find(|level| (0..3).all(|axis| (self.high[axis] >> level) - (self.low[axis] >> level) <= reach[axis]))
            .unwrap_or(31)
    }

    /// The same span on a coarser grid.
    pub fn at_level(&self, level: u32) -> Self {
        Self { low: self.low.map(|cell| cell >> level), high: self.high.map(|cell| cell >> level) }
    }
}

/// Tells a column from the others near it, and so a box from those that only share its bucket.
pub(crate) fn column_tag(level: u32, u: u32, v: u32) -> u32 {
    level | ((u & 3) << 5) | ((v & 3) << 7)
}
