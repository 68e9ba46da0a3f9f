//! Stage 1: sorts the triangles into the cells of the top level.
//!
//! The top cells within a triangle's bounds are tested in *blocks* of two by two by two. Start at
//! [`bin_triangles`]. `kernels/build/blocks.wgsl` is the GPU's twin.

use super::blueprint::Blueprint;
use super::footprint::{BoxRange, Footprint, LOWER_OCTANTS};
use crate::grid::voxel_map::child_position;
use glam::UVec3;
use rayon::prelude::*;

const TRIANGLES_PER_TASK: usize = 1024;

/// A triangle that touches a top cell. The cell's index is in the high half, so overlaps sort by
/// cell and then by triangle.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Overlap(u64);

impl Overlap {
    fn new(top_index: usize, triangle: usize) -> Self {
        Self(((top_index as u64) << 32) | triangle as u64)
    }

    pub fn top_index(self) -> usize {
        (self.0 >> 32) as usize
    }

    pub fn triangle(self) -> u32 {
        self.0 as u32
    }
}

/// Lists in order which triangles touch which top cells, unless that is beyond the budget.
pub(super) fn bin_triangles(
    footprints: &[Footprint],
    blueprint: &Blueprint,
) -> Option<Vec<Overlap>> {
    let block_count = footprints
        .par_iter()
        .map(|footprint| block_counts(&footprint.bounds(&blueprint.lattice, 0)))
        .map(|counts| u64::from(counts.element_product()))
        .sum();
    if !blueprint.allows_blocks(block_count) {
        return None;
    }

    let overlaps_by_task: Vec<Vec<Overlap>> = footprints
        .par_chunks(TRIANGLES_PER_TASK)
        .enumerate()
        .map(|(task, footprints)| {
            let mut overlaps = Vec::new();
            for (triangle, footprint) in (task * TRIANGLES_PER_TASK..).zip(footprints) {
                add_overlaps(triangle, footprint, blueprint, &mut overlaps);
            }
            overlaps
        })
        .collect();

    let mut overlaps = overlaps_by_task.concat();
    let top_count = blueprint.top_layout.top_count();
    if !blueprint.allows(top_count as u64, overlaps.len() as u64) {
        return None;
    }
    overlaps.par_sort_unstable();
    Some(overlaps)
}

/// How many blocks cover a range of top cells along each axis.
fn block_counts(top_cells: &BoxRange) -> UVec3 {
    (top_cells.last - top_cells.first) / 2 + 1
}

fn add_overlaps(
    triangle: usize,
    footprint: &Footprint,
    blueprint: &Blueprint,
    overlaps: &mut Vec<Overlap>,
) {
    let lattice = &blueprint.lattice;
    let top_cells = footprint.bounds(lattice, 0);
    let counts = block_counts(&top_cells);
    for block in 0..counts.element_product() {
        let row = block / counts.x;
        let block_position = UVec3::new(block % counts.x, row % counts.y, row / counts.y);
        let first_cell = top_cells.first + 2 * block_position;

        let mut octants = footprint.touched_octants(lattice, first_cell, lattice.top_shift);
        for axis in 0..3 {
            // The block may stick out of the grid.
            if first_cell[axis] == top_cells.last[axis] {
                octants &= LOWER_OCTANTS[axis];
            }
        }
        for octant in 0..8 {
            if octants & (1 << octant) != 0 {
                let top_cell = first_cell + child_position(octant, 1);
                let top_index = blueprint.top_layout.top_index(top_cell);
                overlaps.push(Overlap::new(top_index, triangle));
            }
        }
    }
}
