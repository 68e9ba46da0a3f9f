//! Stage 4: fuses up to three levels of the voxel map's octrees into one block, so that a lookup
//! takes fewer steps. Start at [`flatten`].
//!
//! Blocks stand for the nodes at certain depths, and lie in the order of those nodes.

use crate::grid::layout::Layout;
use crate::grid::voxel_map::{Entry, block_entry_count, child_position, octant};
use glam::UVec3;

/// Below the first block, one spans this many levels. Deep octrees are sparse, so larger blocks
/// would mostly repeat entries, and few rays get there.
const DEEP_BLOCK_LEVELS: u32 = 2;

/// The most levels that the block of a node at `depth` spans, or 0 if such nodes get none.
pub(super) fn block_levels_at(depth: u32) -> u32 {
    match depth.checked_sub(Entry::MAX_LEVELS) {
        None if depth == 0 => Entry::MAX_LEVELS,
        Some(below) if below.is_multiple_of(DEEP_BLOCK_LEVELS) => DEEP_BLOCK_LEVELS,
        _ => 0,
    }
}

/// Turns a voxel map of octrees into one of larger blocks that maps every voxel to the same cell.
pub(super) fn flatten(layout: &Layout, mut entries: Vec<u32>) -> Vec<u32> {
    let heights = collapse_and_measure(&mut entries);
    let top_count = layout.top_count();

    // Each node that gets a block is replaced by the entry that names it.
    let mut fused = entries.clone();
    let mut block_roots = Vec::new();
    let mut flat_count = top_count;
    let mut level = 0..top_count;
    for depth in 0..layout.shift {
        let mut inner_count = 0;
        for index in level.clone() {
            inner_count += usize::from(heights[index].was_inner);
            let levels = u32::from(heights[index].levels).min(block_levels_at(depth));
            if levels > 0 {
                fused[index] = Entry::new(flat_count, levels).0;
                block_roots.push(index);
                flat_count += block_entry_count(levels);
            }
        }
        level = level.end..level.end + 8 * inner_count;
    }
    if flat_count > Entry::MAX_INDEX {
        // The new map is too large to index, and the octrees map every voxel just as well.
        return entries;
    }

    let mut flat_entries = Vec::with_capacity(flat_count);
    flat_entries.extend_from_slice(&fused[..top_count]);
    for root in block_roots {
        let levels = Entry(fused[root]).levels();
        for child in 0..block_entry_count(levels) {
            let index = descend(&entries, root, child_position(child, levels), levels);
            flat_entries.push(fused[index]);
        }
    }
    flat_entries
}

/// What lies below one node.
#[derive(Clone, Copy, Default)]
struct Height {
    /// The levels that are left below it.
    levels: u8,
    /// Whether it had children before they collapsed.
    was_inner: bool,
}

/// Replaces each node whose children all name one cell by a leaf, and measures each node.
fn collapse_and_measure(entries: &mut [u32]) -> Vec<Height> {
    let mut heights = vec![Height::default(); entries.len()];
    // A block comes after the entry that names it, so backwards is bottom up.
    for index in (0..entries.len()).rev() {
        let entry = Entry(entries[index]);
        if entry.is_leaf() {
            continue;
        }

        heights[index].was_inner = true;
        let block = entry.index();
        let first_child = entries[block];
        if entries[block..block + 8] == [first_child; 8] {
            entries[index] = first_child;
            continue;
        }

        let mut highest = 0;
        for height in &heights[block..block + 8] {
            highest = highest.max(height.levels);
        }
        heights[index].levels = highest + 1;
    }
    heights
}

/// The index of the entry at `position` that lies `levels` below entry `index`, or of the leaf that
/// is met on the way there.
fn descend(entries: &[u32], mut index: usize, position: UVec3, levels: u32) -> usize {
    for level in (0..levels).rev() {
        let entry = Entry(entries[index]);
        if !entry.is_leaf() {
            index = entry.index() + octant(position, level) as usize;
        }
    }
    index
}
