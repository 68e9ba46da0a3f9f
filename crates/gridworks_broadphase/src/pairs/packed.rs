//! Pairs in ascending order, in about a byte each where they are dense and five where they are
//! sparse.
//!
//! The pairs are cut into blocks by their first index, which threads write and compare side by
//! side. Start at [`PackedPairs::new`].

use super::block::{Block, BlockWriter, EMPTY_BLOCK, FIRSTS_PER_BLOCK, pair_of};
use super::gaps::Ascending;
use super::pair::{PAIRS_PER_TASK, Pair};
use rayon::prelude::*;

/// Packed pairs, in ascending order.
#[derive(Clone, Debug)]
pub(super) struct PackedPairs {
    blocks: Vec<Block>,
    pair_count: usize,
}

impl PackedPairs {
    /// Packs pairs that are in ascending order.
    pub fn new(pairs: &[Pair]) -> Self {
        let block_count = match pairs.last() {
            Some(last) => block_number_of(last) + 1,
            None => 0,
        };
        let blocks = block_numbers(block_count, pairs.len())
            .map(|number| write_block(pairs, number))
            .collect();
        Self::from_blocks(blocks)
    }

    /// The set with these blocks, of which the first is that of index 0.
    pub fn from_blocks(blocks: Vec<Block>) -> Self {
        let pair_count = blocks.iter().map(Block::pair_count).sum();
        Self { blocks, pair_count }
    }

    /// The pairs, in ascending order.
    pub fn iter(&self) -> PackedIter<'_> {
        PackedIter {
            keys: EMPTY_BLOCK.keys(),
            later_blocks: self.blocks.iter(),
            remaining_count: self.pair_count,
        }
    }

    /// The pairs that are in either set.
    pub fn union(&self, other: &Self) -> Self {
        let blocks = self
            .block_numbers_of_both(other)
            .map(|number| self.block(number).union(other.block(number)))
            .collect();
        Self::from_blocks(blocks)
    }

    /// The blocks of the pairs that have ended on the way to `newer`, and of those that have
    /// started. A pair of a replaced body that is in both sets has done both.
    pub fn ended_and_started(
        &self,
        newer: &Self,
        is_replaced: &[bool],
    ) -> (Vec<Block>, Vec<Block>) {
        self.block_numbers_of_both(newer)
            .map(|number| {
                let older_block = self.block(number);
                older_block.ended_and_started(newer.block(number), is_replaced)
            })
            .unzip()
    }

    /// The pairs of this set that `other` lacks, or that have a replaced body.
    pub fn without(&self, other: &Self, is_replaced: &[bool]) -> Self {
        let blocks = self
            .block_numbers_of_both(other)
            .map(|number| self.block(number).without(other.block(number), is_replaced))
            .collect();
        Self::from_blocks(blocks)
    }

    fn block(&self, number: usize) -> &Block {
        self.blocks.get(number).unwrap_or(&EMPTY_BLOCK)
    }

    /// The numbers of the blocks that either set has, for threads to share out.
    fn block_numbers_of_both(
        &self,
        other: &Self,
    ) -> impl IndexedParallelIterator<Item = usize> + use<> {
        let block_count = self.blocks.len().max(other.blocks.len());
        let pair_count = self.pair_count.max(other.pair_count);
        block_numbers(block_count, pair_count)
    }
}

#[inline]
fn block_number_of(pair: &Pair) -> usize {
    (pair[0] / FIRSTS_PER_BLOCK) as usize
}

/// The numbers of blocks that hold `pair_count` pairs between them, for threads to share out.
fn block_numbers(
    block_count: usize,
    pair_count: usize,
) -> impl IndexedParallelIterator<Item = usize> {
    let task_count = (pair_count / PAIRS_PER_TASK).max(1);
    let blocks_per_task = block_count.div_ceil(task_count);
    (0..block_count)
        .into_par_iter()
        .with_min_len(blocks_per_task)
}

/// Packs those of `sorted_pairs` that belong in the block with this number.
fn write_block(sorted_pairs: &[Pair], number: usize) -> Block {
    let start = sorted_pairs.partition_point(|pair| block_number_of(pair) < number);
    let mut writer = BlockWriter::default();
    for pair in &sorted_pairs[start..] {
        if block_number_of(pair) != number {
            break;
        }
        writer.push(*pair);
    }
    writer.finish()
}

/// The iterator over [`PackedPairs`].
#[derive(Clone)]
pub(super) struct PackedIter<'a> {
    /// What is left of the current block.
    keys: Ascending<'a>,
    later_blocks: std::slice::Iter<'a, Block>,
    remaining_count: usize,
}

impl Iterator for PackedIter<'_> {
    type Item = Pair;

    #[inline]
    fn next(&mut self) -> Option<Pair> {
        loop {
            if let Some(key) = self.keys.next() {
                self.remaining_count -= 1;
                return Some(pair_of(key));
            }
            self.keys = self.later_blocks.next()?.keys();
        }
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.remaining_count, Some(self.remaining_count))
    }
}
