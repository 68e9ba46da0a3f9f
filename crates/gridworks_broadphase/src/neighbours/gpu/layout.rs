//! Where the parts of an index lie in its buffers. `kernels/layout.wgsl` is the GPU's twin.

use super::settings::{IndexLayout, IndexSettings};
use encase::ShaderType;

/// How many points a leaf of the tree holds.
pub(super) const LEAF_SIZE: u32 = 32;
/// How many children a node of the tree has.
pub(super) const FANOUT: u32 = 8;

/// The step from one row of a grid to the next along y, as a fraction of 2³². It is the inverse of
/// the plastic number, and with its square gives Roberts's evenly spread sequence R2 (2018).
pub(super) const Y_STEP: u32 = 0xc13f_a9a9;
/// The step along z, which is the square of [`Y_STEP`].
pub(super) const Z_STEP: u32 = 0x91e1_0da6;
/// In a table of this many bits or more, no two cells of one query share a bucket.
const MIN_BUCKET_BITS: u32 = 12;
/// A cell is a little wider than the radius, so that rounding seldom takes a query to a fourth.
const CELL_SIDE_IN_RADII: f32 = 1.0001;

/// The items that the header takes, with its padding.
const HEADER_ITEMS: u32 = 8;
/// The items between the slots and the root. They start each family of nodes on a line of the
/// cache, and a search may read a few past the last slot.
const SPARE_ITEMS: u32 = 6;

/// The `layers_start` of an index whose points are all in the first layer.
const NO_LAYERS: u32 = u32::MAX;

/// What a search needs to know of an index.
#[derive(Clone, Copy, Debug, Default, ShaderType)]
pub(super) struct NeighbourHeader {
    /// Only the GPU knows it.
    pub point_count: u32,
    pub is_flat: u32,
    pub max_tests: u32,
    pub max_radius: f32,
    /// The word at which the points' layers start, or [`NO_LAYERS`].
    pub layers_start: u32,
    /// The item at which a tree's nodes start.
    pub nodes_start: u32,
    /// The node of a tree's first leaf, or 0 for a grid.
    pub first_leaf: u32,
    /// The base 2 logarithm of the number of a grid's buckets.
    pub bucket_bits: u32,
    /// How many of a grid's cells make a unit of length.
    pub cell_scale: f32,
}

/// One level of a tree, as the parameters of `bound_nodes`.
#[derive(Clone, Copy, Debug, Default, ShaderType)]
pub(super) struct LevelParams {
    pub first_node: u32,
    pub node_count: u32,
}

/// The layout of an index for up to some number of points.
#[derive(Clone, Copy)]
pub(super) struct Plan {
    pub header: NeighbourHeader,
    pub slot_capacity: u32,
    /// How many words a grid's table has: the start of each bucket, and the end of the last.
    pub table_words: u32,
    pub word_count: u32,
    pub item_count: u32,
}

impl Plan {
    pub fn new(max_count: u32, has_layers: bool, is_2d: bool, settings: IndexSettings) -> Self {
        let slot_capacity = max_count.max(1).next_multiple_of(FANOUT * LEAF_SIZE);
        let mut header = NeighbourHeader {
            is_flat: is_2d.into(),
            max_tests: settings.max_tests,
            max_radius: settings.max_radius(),
            layers_start: NO_LAYERS,
            nodes_start: slot_capacity + SPARE_ITEMS,
            ..NeighbourHeader::default()
        };

        let mut node_count = 0;
        let mut table_words = 0;
        match settings.layout {
            IndexLayout::Tree => {
                let leaf_count = slot_capacity / LEAF_SIZE;
                let mut level_capacity = 1;
                // A search takes the root to be above the leaves' parents.
                while level_capacity < leaf_count.max(FANOUT * FANOUT) {
                    header.first_leaf += level_capacity;
                    level_capacity *= FANOUT;
                }
                node_count = header.first_leaf + leaf_count;
            }
            IndexLayout::Grid { radius } => {
                let bucket_count = (2 * slot_capacity).next_power_of_two();
                header.bucket_bits = bucket_count.ilog2().max(MIN_BUCKET_BITS);
                header.cell_scale = (radius * CELL_SIDE_IN_RADII).recip();
                table_words = (1 << header.bucket_bits) + 1;
            }
        }

        let mut word_count = table_words;
        if has_layers {
            header.layers_start = table_words;
            word_count += slot_capacity;
        }
        Self {
            header,
            slot_capacity,
            table_words,
            word_count,
            item_count: HEADER_ITEMS + header.nodes_start + 2 * node_count,
        }
    }

    /// The levels of a tree, from its leaves up. The root needs no box, and a grid has no levels.
    pub fn levels(&self) -> Vec<LevelParams> {
        let mut levels = Vec::new();
        let mut level = LevelParams {
            first_node: self.header.first_leaf,
            node_count: self.slot_capacity / LEAF_SIZE,
        };
        while level.first_node > 0 {
            levels.push(level);
            level.first_node /= FANOUT;
            level.node_count = level.node_count.div_ceil(FANOUT);
        }
        levels
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::neighbours::limits::MAX_POINTS;

    /// Rounding can take a query far from the origin across more cells than three.
    const MAX_SPAN: u32 = 8;

    #[test]
    fn no_two_cells_of_a_query_share_a_bucket() {
        let mut row_starts = Vec::new();
        for y in 0..MAX_SPAN {
            for z in 0..MAX_SPAN {
                row_starts.push(y.wrapping_mul(Y_STEP).wrapping_add(z.wrapping_mul(Z_STEP)));
            }
        }
        row_starts.sort_unstable();
        row_starts.push(row_starts[0]);
        for pair in row_starts.windows(2) {
            let gap = pair[1].wrapping_sub(pair[0]) >> (32 - MIN_BUCKET_BITS);
            assert!(gap > MAX_SPAN, "{gap}");
        }
    }

    #[test]
    fn the_levels_of_the_largest_tree_fit_the_two_words_of_a_walk() {
        let plan = Plan::new(MAX_POINTS as u32, true, false, IndexSettings::default());
        assert!(plan.levels().len() as u32 * FANOUT <= 64);
    }
}
