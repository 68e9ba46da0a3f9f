//! Answers all queries of a batch, on all threads.

use super::collectors::{LongList, NearestList, Rank, ShortList};
use super::node::LEAF_SIZE;
use super::packet::Packet;
use super::tree::{Probe, Tree};
use crate::neighbours::query::{NeighbourBatch, checked_position};
use crate::neighbours::results::{Neighbour, NeighbourCount, Neighbourhoods};
use glam::Vec3;
use rayon::prelude::*;

/// How many queries a thread takes at least.
const MIN_QUERIES_PER_TASK: usize = 32;

/// A batch that has been checked.
pub(super) struct CheckedBatch<'a, A> {
    pub tree: &'a Tree,
    pub batch: NeighbourBatch,
    /// The batch's radius, made finite.
    pub radius: f32,
    /// A mask for each query, if they differ.
    pub masks: Option<&'a [u32]>,
    /// Takes a query and a point, and says whether that point counts.
    pub accept: A,
}

impl<A: Fn(u32, u32) -> bool + Sync> CheckedBatch<'_, A> {
    /// Finds the neighbours of the tree's own `held_count` points, and gives none to the
    /// `left_out` ones.
    ///
    /// The rows are in the order of the leaves, whose points are searched for together.
    pub fn of_all(&self, held_count: usize, left_out: &[u32], found: &mut Neighbourhoods) {
        let point_count = held_count + left_out.len();
        found.rows.resize(point_count, 0);
        let held = self.tree.leaves.iter().flat_map(|leaf| &leaf.indices);
        for (row, &index) in held.take(held_count).chain(left_out).enumerate() {
            found.rows[index as usize] = row as u32;
        }

        let k = self.make_room(point_count, found);
        found.counts[held_count..].fill(NeighbourCount::default());
        let places = found.neighbours[..held_count * k].par_chunks_mut(LEAF_SIZE * k);
        let counts = found.counts[..held_count].par_chunks_mut(LEAF_SIZE);
        let answer_leaf = match self.batch.sought_count() {
            ..=2 => Self::answer_leaf::<ShortList<2>>,
            3..=8 => Self::answer_leaf::<ShortList<8>>,
            9..=17 => Self::answer_leaf::<ShortList<17>>,
            _ => Self::answer_leaf::<LongList>,
        };
        let leaves = places.zip(counts).enumerate();
        leaves
            .with_min_len(MIN_QUERIES_PER_TASK / LEAF_SIZE)
            .for_each(|(leaf, (places, counts))| answer_leaf(self, leaf, places, counts));
    }

    /// Finds the neighbours of each of `positions`.
    pub fn at(&self, positions: &[Vec3], found: &mut Neighbourhoods) {
        found.rows.clear();
        let k = self.make_room(positions.len(), found);
        let rows = found.neighbours.par_chunks_mut(k).zip(&mut found.counts);
        rows.enumerate()
            .with_min_len(MIN_QUERIES_PER_TASK)
            .for_each(|(row, (places, count))| *count = self.answer(row, positions[row], places));
    }

    /// Gives `found` this many rows, and returns how many places each has.
    fn make_room(&self, row_count: usize, found: &mut Neighbourhoods) -> usize {
        found.k = self.batch.k as usize;
        found
            .neighbours
            .resize(row_count * found.k, Neighbour::NONE);
        found.counts.resize(row_count, NeighbourCount::default());
        found.k
    }

    fn mask_of(&self, query: usize) -> u32 {
        match self.masks {
            Some(masks) => self.batch.mask & masks[query],
            None => self.batch.mask,
        }
    }

    /// Fills the rows of one leaf's points.
    fn answer_leaf<L: NearestList>(
        &self,
        leaf_index: usize,
        places: &mut [Neighbour],
        counts: &mut [NeighbourCount],
    ) {
        let indices = &self.tree.leaves[leaf_index].indices[..counts.len()];
        let mut masks = [0; LEAF_SIZE];
        for (mask, &index) in masks.iter_mut().zip(indices) {
            *mask = self.mask_of(index as usize);
        }
        let sought_count = self.batch.sought_count() as usize;
        let lists = std::array::from_fn(|_| L::new(sought_count, Rank::after_radius(self.radius)));
        let lists = Packet::search(self.tree, leaf_index, masks, &self.accept, lists);

        let rows = places.chunks_mut(self.batch.k as usize).zip(counts);
        for (list, (places, count)) in lists.into_iter().zip(rows) {
            *count = NeighbourCount::default();
            list.finish(|neighbour| store(neighbour, places, count));
        }
    }

    fn answer(&self, query: usize, position: Vec3, places: &mut [Neighbour]) -> NeighbourCount {
        let mask = self.mask_of(query);
        let mut count = NeighbourCount::default();
        if mask == 0 {
            return count;
        }
        let Some(position) = checked_position(position) else {
            return NeighbourCount(NeighbourCount::INVALID);
        };

        let probe = Probe {
            position,
            radius: self.radius,
            mask,
        };
        let k = self.batch.sought_count() as usize;
        let accept = |index| (self.accept)(query as u32, index);
        self.tree.nearest(probe, k, accept, |neighbour| {
            store(neighbour, places, &mut count)
        });
        count
    }
}

/// Puts a query's next neighbour into its next place, or notes that there is none.
#[inline]
fn store(neighbour: Neighbour, places: &mut [Neighbour], count: &mut NeighbourCount) {
    match places.get_mut(count.get()) {
        Some(place) => {
            *place = neighbour;
            count.0 += 1;
        }
        None => count.0 |= NeighbourCount::HAS_MORE,
    }
}
