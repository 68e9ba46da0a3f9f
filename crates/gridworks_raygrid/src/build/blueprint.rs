//! All that a build works out in floats, ahead of its stages: the [`Blueprint`].
//!
//! Long triangles in a fine grid would need references without bound, so a build has a *budget*.
//! A top level that exceeds it is made coarser, and octrees stop at the last level that fits.

use super::lattice::Lattice;
use super::top_level::top_layout;
use crate::grid::layout::Layout;
use crate::grid::voxel_map::Entry;
use crate::settings::GridSettings;
use glam::{DVec3, UVec3};
use gridworks_core::Bounds;

const BUDGET_PER_TRIANGLE: usize = 64;
const MIN_BUDGET: usize = 1_000_000;

/// The top level has at most one cell for this much of the budget.
const BUDGET_PER_TOP_CELL: usize = 32;

/// Binning tests at most one block of eight top cells for this much of the budget.
const BUDGET_PER_BLOCK: usize = 4;

/// The most levels that a node can plan below itself.
pub(super) const MAX_PLANNED_DEPTH: usize = 12;

/// The weight of the longest side of a voxel. A weighted side of a grid then fits 22 bits.
const MAX_WEIGHT: f64 = 63.0;

/// The top level of a grid, and the rules for all below it.
#[derive(Clone, Copy)]
pub(super) struct Blueprint {
    bounds: Bounds,
    wanted_top_count: f64,
    leaf_density: f32,
    budget: usize,
    /// This has a shift of 0.
    pub top_layout: Layout,
    pub lattice: Lattice,
    /// The fewest triangles that ask for a depth of 1, of 2, and so on.
    pub depth_thresholds: [u32; MAX_PLANNED_DEPTH],
}

impl Blueprint {
    /// Plans a grid for `triangle_count` triangles within `bounds`, which an empty mesh lacks.
    pub fn new(bounds: Option<Bounds>, triangle_count: usize, settings: &GridSettings) -> Self {
        let bounds = bounds.unwrap_or(Bounds {
            min: DVec3::ZERO,
            max: DVec3::ZERO,
        });
        let budget = (BUDGET_PER_TRIANGLE * triangle_count + MIN_BUDGET).min(Entry::MAX_INDEX / 2);
        let top_count = f64::from(settings.top_density) * triangle_count as f64;
        let top_count = top_count.min((budget / BUDGET_PER_TOP_CELL) as f64);
        Self::with_top_count(bounds, top_count, settings.leaf_density, budget)
    }

    /// The same with half as many top cells along each axis.
    pub fn coarser(&self) -> Self {
        let top_count = self.wanted_top_count / 8.0;
        Self::with_top_count(self.bounds, top_count, self.leaf_density, self.budget)
    }

    fn with_top_count(bounds: Bounds, top_count: f64, leaf_density: f32, budget: usize) -> Self {
        let top_layout = top_layout(bounds, top_count);
        Self {
            bounds,
            wanted_top_count: top_count,
            leaf_density,
            budget,
            top_layout,
            lattice: Lattice::new(&top_layout),
            depth_thresholds: depth_thresholds(&top_layout, leaf_density),
        }
    }

    /// Whether binning may test this many blocks of top cells.
    pub fn allows_blocks(&self, block_count: u64) -> bool {
        block_count <= (self.budget / BUDGET_PER_BLOCK) as u64
    }

    /// Whether the octrees may have this many nodes and references.
    pub fn allows(&self, node_count: u64, reference_count: u64) -> bool {
        node_count + reference_count <= self.budget as u64
    }

    /// The levels that a node asks for below itself, if it holds `triangle_count` evenly spread.
    #[inline]
    pub fn depth_for(&self, triangle_count: u32) -> u32 {
        let thresholds = &self.depth_thresholds;
        thresholds.partition_point(|&threshold| threshold <= triangle_count) as u32
    }

    /// The layout of the grid whose deepest octree has `depth` levels below its top cell.
    pub fn layout(&self, depth: u32) -> Layout {
        Layout {
            shift: depth,
            voxel_size: self.top_layout.voxel_size / (1 << depth) as f32,
            ..self.top_layout
        }
    }

    /// Small integers in the proportions of a voxel's sides.
    pub fn side_weights(&self) -> UVec3 {
        let size = self.top_layout.voxel_size.as_dvec3();
        let weights = (size / size.max_element() * MAX_WEIGHT).round();
        weights.as_uvec3().max(UVec3::ONE)
    }
}

/// A node asks for the least depth that gives its longest side as many whole cells as the density
/// asks for.
fn depth_thresholds(top_layout: &Layout, leaf_density: f32) -> [u32; MAX_PLANNED_DEPTH] {
    let size = top_layout.voxel_size.as_dvec3();
    // This many top cells would fill a cube with the longest side of one.
    let elongation = (size.max_element() / size).element_product();
    let cells_per_triangle = f64::from(leaf_density.abs()) * elongation;

    std::array::from_fn(|depth| {
        // The counts along that side are compared as their cubes, which spares a root.
        let too_many = f64::from((1 << depth) + 1);
        (too_many * too_many * too_many / cells_per_triangle).ceil() as u32
    })
}
