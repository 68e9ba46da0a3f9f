//! A k-d tree (Friedman, Bentley and Finkel 1977), three of whose levels make one node of boxes.
//!
//! Every split leaves a power of two of points on its left. So all leaves but the last are full,
//! and the children of node `n` are those from `FANOUT * n` on in the level below.

use super::collectors::{Collector, LongList, NearestList, Rank, ShortList};
use super::node::{
    Entry, Extent, FANOUT, LEAF_SIZE, Leaf, NearestFirst, Node, SplatPosition, splat,
};
use crate::neighbours::results::Neighbour;
use glam::{Vec3, Vec3A};
use std::cmp::Ordering;

/// How many points lie below a node of the lowest level.
const TWIG_SIZE: usize = FANOUT * LEAF_SIZE;
/// Fewer points than this are not worth another thread.
const MIN_SHARED_POINTS: usize = 512;

/// A query whose position and radius have been checked.
#[derive(Clone, Copy)]
pub(super) struct Probe {
    pub position: Vec3,
    pub radius: f32,
    pub mask: u32,
}

#[derive(Clone, Default)]
pub(super) struct Tree {
    pub leaves: Vec<Leaf>,
    /// The first level is above the leaves, and the last is the root alone.
    pub levels: Vec<Vec<Node>>,
}

impl Tree {
    /// Replaces the points by `entries`, which it reorders.
    pub fn build(&mut self, entries: &mut [Entry], layers_of: impl Fn(u32) -> u32 + Copy + Send) {
        let leaf_count = entries.len().div_ceil(LEAF_SIZE);
        self.leaves.resize(leaf_count, Leaf::EMPTY);
        let mut twigs = self.levels.drain(..).next().unwrap_or_default();
        if entries.is_empty() {
            return;
        }

        twigs.resize(leaf_count.div_ceil(FANOUT), Node::EMPTY);
        build_subtree(entries, &mut self.leaves, &mut twigs, layers_of);
        self.levels.push(twigs);
        while let Some(level) = self.levels.last().filter(|level| level.len() > 1) {
            let parents = level.chunks(FANOUT).map(parent_of).collect();
            self.levels.push(parents);
        }
    }

    /// Hands `found` the `k` nearest of the points that `accept` takes, nearest first.
    #[inline]
    pub fn nearest(
        &self,
        probe: Probe,
        k: usize,
        accept: impl FnMut(u32) -> bool,
        found: impl FnMut(Neighbour),
    ) {
        match k {
            0 => {}
            1..=2 => self.nearest_in::<ShortList<2>>(probe, k, accept, found),
            3..=8 => self.nearest_in::<ShortList<8>>(probe, k, accept, found),
            9..=17 => self.nearest_in::<ShortList<17>>(probe, k, accept, found),
            _ => self.nearest_in::<LongList>(probe, k, accept, found),
        }
    }

    #[inline]
    fn nearest_in<L: NearestList>(
        &self,
        probe: Probe,
        k: usize,
        accept: impl FnMut(u32) -> bool,
        found: impl FnMut(Neighbour),
    ) {
        let list = L::new(k, Rank::after_radius(probe.radius));
        self.search(probe, accept, list).finish(found);
    }

    /// Where a node's child is in the level below.
    #[inline]
    pub fn child_index(node_index: usize, child: usize) -> usize {
        FANOUT * node_index + child
    }

    #[inline]
    pub fn extent_of_leaf(&self, leaf_index: usize) -> Extent {
        self.levels[0][leaf_index / FANOUT].child(leaf_index % FANOUT)
    }

    /// Gives `collector` every accepted point that ranks before its bound, and returns it.
    #[inline]
    pub fn search<C: Collector>(
        &self,
        probe: Probe,
        accept: impl FnMut(u32) -> bool,
        collector: C,
    ) -> C {
        let mut search = Search {
            tree: self,
            position: splat(probe.position),
            mask: probe.mask,
            accept,
            collector,
        };
        if let Some(top_level) = self.levels.len().checked_sub(1) {
            search.visit_node(top_level, 0);
        }
        search.collector
    }
}

fn build_subtree(
    entries: &mut [Entry],
    leaves: &mut [Leaf],
    twigs: &mut [Node],
    layers_of: impl Fn(u32) -> u32 + Copy + Send,
) {
    if let [twig] = twigs {
        sort_into_leaves(entries);
        *twig = Node::EMPTY;
        for (child, entries) in entries.chunks(LEAF_SIZE).enumerate() {
            twig.set_child(child, leaves[child].fill(entries, layers_of));
        }
        return;
    }

    let is_shared = entries.len() >= MIN_SHARED_POINTS;
    let (left, right) = split(entries);
    let (left_leaves, right_leaves) = leaves.split_at_mut(left.len() / LEAF_SIZE);
    let (left_twigs, right_twigs) = twigs.split_at_mut(left.len() / TWIG_SIZE);
    let mut build_left = move || build_subtree(left, left_leaves, left_twigs, layers_of);
    let mut build_right = move || build_subtree(right, right_leaves, right_twigs, layers_of);
    if is_shared {
        rayon::join(build_left, build_right);
    } else {
        build_left();
        build_right();
    }
}

fn sort_into_leaves(entries: &mut [Entry]) {
    if entries.len() > LEAF_SIZE {
        let (left, right) = split(entries);
        sort_into_leaves(left);
        sort_into_leaves(right);
    }
}

/// Splits `entries` across their longest side, with a power of two of them on the left.
fn split(entries: &mut [Entry]) -> (&mut [Entry], &mut [Entry]) {
    let mut min = Vec3A::INFINITY;
    let mut max = Vec3A::NEG_INFINITY;
    for entry in entries.iter() {
        min = min.min(entry.position.into());
        max = max.max(entry.position.into());
    }

    let left_count = entries.len().next_power_of_two() / 2;
    if min == max {
        // Ties go to the lowest indices, which a search then finds together.
        entries.select_nth_unstable_by_key(left_count, |entry| entry.index);
    } else {
        match (max - min).max_position() {
            0 => split_along::<0>(entries, left_count),
            1 => split_along::<1>(entries, left_count),
            _ => split_along::<2>(entries, left_count),
        }
    }
    entries.split_at_mut(left_count)
}

fn split_along<const AXIS: usize>(entries: &mut [Entry], left_count: usize) {
    entries.select_nth_unstable_by(left_count, |first, second| {
        let order = first.position[AXIS].partial_cmp(&second.position[AXIS]);
        order.unwrap_or(Ordering::Equal)
    });
}

fn parent_of(children: &[Node]) -> Node {
    let mut parent = Node::EMPTY;
    for (child, node) in children.iter().enumerate() {
        parent.set_child(child, node.extent());
    }
    parent
}

/// One query on its way through the tree.
struct Search<'a, A, C> {
    tree: &'a Tree,
    position: SplatPosition,
    mask: u32,
    accept: A,
    collector: C,
}

impl<A: FnMut(u32) -> bool, C: Collector> Search<'_, A, C> {
    /// Visits the children that may hold a wanted point, nearest first.
    fn visit_node(&mut self, level: usize, node_index: usize) {
        let node = &self.tree.levels[level][node_index];
        let distances = node.distances(&self.position);
        for child in NearestFirst::new(&distances, self.collector.limit()) {
            let best_rank = Rank::new(distances[child], node.first_indices[child]);
            if best_rank >= self.collector.bound() || node.layers[child] & self.mask == 0 {
                continue;
            }
            let child_index = Tree::child_index(node_index, child);
            match level.checked_sub(1) {
                Some(lower_level) => self.visit_node(lower_level, child_index),
                None => {
                    let leaf = &self.tree.leaves[child_index];
                    leaf.search(
                        &self.position,
                        self.mask,
                        &mut self.accept,
                        &mut self.collector,
                    );
                }
            }
        }
    }
}
