//! The packed pairs of some first indices in a row, which are one thread's part of a set.
//!
//! A pair is one number, its key, with its first index above its second. Only the gaps between keys
//! are stored. Start at [`BlockWriter`].

use super::gaps::{self, Ascending, PADDING_BYTES};
use super::pair::{Pair, has_marked_index};
use crate::limits::{INDEX_BITS, MAX_BOXES};

/// How many first indices in a row share a block.
pub(crate) const FIRSTS_PER_BLOCK: u32 = 256;

/// The block that a set has for any indices past its last.
pub(crate) static EMPTY_BLOCK: Block = Block {
    bytes: Vec::new(),
    pair_count: 0,
};

#[inline]
fn key_of(pair: Pair) -> u64 {
    (u64::from(pair[0]) << INDEX_BITS) | u64::from(pair[1])
}

/// The pair that has this key.
#[inline]
pub(crate) fn pair_of(key: u64) -> Pair {
    let first = key >> INDEX_BITS;
    let second = key % MAX_BOXES as u64;
    [first as u32, second as u32]
}

/// The pairs of [`FIRSTS_PER_BLOCK`] first indices.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Block {
    bytes: Vec<u8>,
    pair_count: usize,
}

impl Block {
    pub fn pair_count(&self) -> usize {
        self.pair_count
    }

    /// The keys of the pairs, in ascending order.
    #[inline]
    pub fn keys(&self) -> Ascending<'_> {
        Ascending::new(&self.bytes)
    }

    /// The pairs that are in either block.
    pub fn union(&self, other: &Self) -> Self {
        let mut writer = BlockWriter::default();
        merge(self, other, |key, _| writer.push_key(key));
        writer.finish()
    }

    /// The pairs that have ended on the way to `newer`, and those that have started.
    ///
    /// A pair of a replaced body that is in both blocks has done both.
    pub fn ended_and_started(&self, newer: &Self, is_replaced: &[bool]) -> (Self, Self) {
        let mut ended = BlockWriter::default();
        let mut started = BlockWriter::default();
        if !is_replaced.is_empty() || self != newer {
            merge(self, newer, |key, held_by| match held_by {
                HeldBy::Left => ended.push_key(key),
                HeldBy::Right => started.push_key(key),
                HeldBy::Both if has_marked_index(pair_of(key), is_replaced) => {
                    ended.push_key(key);
                    started.push_key(key);
                }
                HeldBy::Both => {}
            });
        }
        (ended.finish(), started.finish())
    }

    /// The pairs of this block that `other` lacks, or that have a replaced body.
    pub fn without(&self, other: &Self, is_replaced: &[bool]) -> Self {
        let mut writer = BlockWriter::default();
        if self.pair_count > 0 {
            merge(self, other, |key, held_by| match held_by {
                HeldBy::Left => writer.push_key(key),
                HeldBy::Both if has_marked_index(pair_of(key), is_replaced) => writer.push_key(key),
                HeldBy::Right | HeldBy::Both => {}
            });
        }
        writer.finish()
    }
}

/// Packs a block's pairs, which must come in ascending order.
#[derive(Default)]
pub(crate) struct BlockWriter {
    block: Block,
    last_key: u64,
}

impl BlockWriter {
    #[inline]
    pub fn push(&mut self, pair: Pair) {
        self.push_key(key_of(pair));
    }

    #[inline]
    fn push_key(&mut self, key: u64) {
        let encoded = gaps::encode(key - self.last_key);
        let end = self.block.bytes.len() + encoded.length;
        // A copy of a fixed size is one store.
        self.block.bytes.extend_from_slice(&encoded.bytes);
        self.block.bytes.truncate(end);

        self.block.pair_count += 1;
        self.last_key = key;
    }

    /// Pads the block for reading, and frees its spare memory.
    pub fn finish(mut self) -> Block {
        if self.block.pair_count > 0 {
            self.block.bytes.extend([0; PADDING_BYTES]);
            self.block.bytes.shrink_to_fit();
        }
        self.block
    }
}

/// Which of two blocks hold a pair.
enum HeldBy {
    Left,
    Right,
    Both,
}

/// Visits the keys of two blocks in ascending order.
#[inline]
fn merge(left: &Block, right: &Block, mut visit: impl FnMut(u64, HeldBy)) {
    /// Follows a block's last key, and is above all keys.
    const END: u64 = u64::MAX;

    let mut left_keys = left.keys();
    let mut right_keys = right.keys();
    let mut left_key = left_keys.next().unwrap_or(END);
    let mut right_key = right_keys.next().unwrap_or(END);
    while left_key != END || right_key != END {
        if left_key == right_key {
            visit(left_key, HeldBy::Both);
            left_key = left_keys.next().unwrap_or(END);
            right_key = right_keys.next().unwrap_or(END);
        } else if left_key < right_key {
            visit(left_key, HeldBy::Left);
            left_key = left_keys.next().unwrap_or(END);
        } else {
            visit(right_key, HeldBy::Right);
            right_key = right_keys.next().unwrap_or(END);
        }
    }
}
