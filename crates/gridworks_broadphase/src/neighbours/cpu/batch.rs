//! Answers all queries of a batch, on all threads.

use super::node::LEAF_SIZE;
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
    /// The rows are in the order of the leaves, so that each query warms the cache for the next.
    pub fn of_all(&self, held_count: usize, left_out: &[u32], found: &mut Neighbourhoods) {
        let point_count = held_count + left_out.len();
        found.rows.resize(point_count, 0);
        let held = self.tree.leaves.iter().flat_map(|leaf| &leaf.indices);
        for (row, &index) in held.take(held_count).chain(left_out).enumerate() {
            found.rows[index as usize] = row as u32;
        }

        self.fill_rows(point_count, found, |row, places| {
            if row >= held_count {
                return NeighbourCount::default();
            }
            let leaf = &self.tree.leaves[row / LEAF_SIZE];
            let index = leaf.indices[row % LEAF_SIZE];
            let position = leaf.position(row % LEAF_SIZE);
            let accept = |other| other != index && (self.accept)(index, other);
            self.answer(position, self.mask_of(index as usize), accept, places)
        });
    }

    /// Finds the neighbours of each of `positions`.
    pub fn at(&self, positions: &[Vec3], found: &mut Neighbourhoods) {
        found.rows.clear();
        self.fill_rows(positions.len(), found, |row, places| {
            let mask = self.mask_of(row);
            let accept = |other| (self.accept)(row as u32, other);
            match checked_position(positions[row]) {
                Some(position) => self.answer(position, mask, accept, places),
                None if mask == 0 => NeighbourCount::default(),
                None => NeighbourCount(NeighbourCount::INVALID),
            }
        });
    }

    fn fill_rows(
        &self,
        row_count: usize,
        found: &mut Neighbourhoods,
        fill: impl Fn(usize, &mut [Neighbour]) -> NeighbourCount + Sync,
    ) {
        let k = self.batch.k as usize;
        found.k = k;
        found.neighbours.resize(row_count * k, Neighbour::NONE);
        found.counts.resize(row_count, NeighbourCount::default());

        let rows = found.neighbours.par_chunks_mut(k).zip(&mut found.counts);
        rows.enumerate()
            .with_min_len(MIN_QUERIES_PER_TASK)
            .for_each(|(row, (places, count))| *count = fill(row, places));
    }

    fn mask_of(&self, query: usize) -> u32 {
        match self.masks {
            Some(masks) => self.batch.mask & masks[query],
            None => self.batch.mask,
        }
    }

    fn answer(
        &self,
        position: Vec3,
        mask: u32,
        accept: impl FnMut(u32) -> bool,
        places: &mut [Neighbour],
    ) -> NeighbourCount {
        if mask == 0 {
            return NeighbourCount::default();
        }
        let probe = Probe {
            position,
            radius: self.radius,
            mask,
        };
        let mut count = NeighbourCount::default();
        let store = |neighbour| match places.get_mut(count.get()) {
            Some(place) => {
                *place = neighbour;
                count.0 += 1;
            }
            None => count.0 |= NeighbourCount::HAS_MORE,
        };
        let k = self.batch.sought_count() as usize;
        self.tree.nearest(probe, k, accept, store);
        count
    }
}
