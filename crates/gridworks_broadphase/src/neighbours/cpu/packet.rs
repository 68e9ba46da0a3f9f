//! Searches for all points of one leaf at once. They need nearly the same nodes, so each node is
//! opened once for all, and only leaves are searched for each point by itself.

use super::collectors::{Collector, Rank};
use super::node::{Extent, LEAF_SIZE, Leaf, NearestFirst, splat};
use super::tree::Tree;

/// The queries of one leaf's points, on their way through the tree.
pub(super) struct Packet<'a, A, C> {
    tree: &'a Tree,
    leaf: &'a Leaf,
    extent: Extent,
    masks: [u32; LEAF_SIZE],
    /// Takes the index of a query's point and that of another, and says whether the other counts.
    accept: A,
    collectors: [C; LEAF_SIZE],
    /// The squared distance of each collector's bound. It is negative if there is no query.
    limits: [f32; LEAF_SIZE],
}

impl<'a, A: Fn(u32, u32) -> bool, C: Collector> Packet<'a, A, C> {
    /// Gives each collector the accepted points around its own, and returns them. A place of the
    /// leaf whose mask is 0 has no query.
    pub fn search(
        tree: &'a Tree,
        leaf_index: usize,
        masks: [u32; LEAF_SIZE],
        accept: A,
        collectors: [C; LEAF_SIZE],
    ) -> [C; LEAF_SIZE] {
        let mut limits = [-1.0; LEAF_SIZE];
        for place in 0..LEAF_SIZE {
            if masks[place] != 0 {
                limits[place] = collectors[place].limit();
            }
        }
        let mut packet = Self {
            tree,
            leaf: &tree.leaves[leaf_index],
            extent: tree.extent_of_leaf(leaf_index),
            masks,
            accept,
            collectors,
            limits,
        };
        packet.visit_node(tree.levels.len() - 1, 0);
        packet.collectors
    }

    fn visit_node(&mut self, level: usize, node_index: usize) {
        let node = &self.tree.levels[level][node_index];
        let widest_limit = self.limits.into_iter().fold(0.0, f32::max);
        let distances = node.distances_from_box(&self.extent);
        for child in NearestFirst::new(&distances, widest_limit) {
            let wanting = self.queries_that_want(&node.child(child));
            if wanting == 0 {
                continue;
            }
            let child_index = Tree::child_index(node_index, child);
            match level.checked_sub(1) {
                Some(lower_level) => self.visit_node(lower_level, child_index),
                None => self.visit_leaf(child_index, wanting),
            }
        }
    }

    /// A bit for each query for which a child of this extent may hold a wanted point.
    #[inline]
    fn queries_that_want(&self, extent: &Extent) -> u32 {
        let (distances, mut wanting, mut tied) = self.leaf.distances_to_box(extent, &self.limits);
        while tied != 0 {
            let place = tied.trailing_zeros() as usize % LEAF_SIZE;
            tied &= tied - 1;
            if Rank::new(distances[place], extent.first_index) < self.collectors[place].bound() {
                wanting |= 1 << place;
            }
        }

        let mut in_layers = 0;
        for (place, mask) in self.masks.iter().enumerate() {
            in_layers |= u32::from(mask & extent.layers != 0) << place;
        }
        wanting & in_layers
    }

    fn visit_leaf(&mut self, leaf_index: usize, mut wanting: u32) {
        let other = &self.tree.leaves[leaf_index];
        while wanting != 0 {
            let place = wanting.trailing_zeros() as usize % LEAF_SIZE;
            wanting &= wanting - 1;

            let position = splat(self.leaf.position(place));
            let own_index = self.leaf.indices[place];
            let accept = |index| index != own_index && (self.accept)(own_index, index);
            let collector = &mut self.collectors[place];
            other.search(&position, self.masks[place], accept, collector);
            self.limits[place] = collector.limit();
        }
    }
}
