//! What a search on a GPU says of itself: a [`Status`] for the CPU, and a [`PairSummary`] for the
//! caller's passes.

use crate::error::BroadphaseError;
use crate::results::InvalidBoxes;
use bytemuck::{Pod, Zeroable};
use std::mem::offset_of;

/// How many words a [`Status`] has.
pub(crate) const STATUS_WORDS: u32 = words(size_of::<Status>());
/// The word of a [`Status`] that says how many workgroups `sweep_crowded` needs.
pub(crate) const CROWDED_COUNT_WORD: u32 = words(offset_of!(Status, crowded_count));
/// The word of a [`Status`] that says how many invocations `sift_crowded` needs.
pub(crate) const UNSIFTED_COUNT_WORD: u32 = words(offset_of!(Status, unsifted_count));

const fn words(bytes: usize) -> u32 {
    (bytes / size_of::<u32>()) as u32
}

/// What the caller's passes need to know of a search. In WGSL it is seven `u32`.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
pub struct PairSummary {
    /// An indirect dispatch of an invocation for each pair, in workgroups of 256, folded into x
    /// and y.
    pub groups: [u32; 3],
    /// How many pairs the buffer holds.
    pub pair_count: u32,
    /// How many pairs there are.
    ///
    /// It is `u32::MAX` past the limit on pairs, for bodies that are
    /// [too crowded](BroadphaseError::TooCrowded), and for a stored count of boxes above its
    /// maximum. The buffer then holds what was found until then, the uncrowded pairs first.
    pub needed_count: u32,
    /// 1 if the buffer holds all pairs, and otherwise 0.
    pub is_whole: u32,
    /// How many bodies were not valid.
    pub invalid_count: u32,
}

impl PairSummary {
    /// Where [`Self::pair_count`] lies, in bytes, for a job that takes it as its count.
    pub const PAIR_COUNT_OFFSET: u64 = offset_of!(Self, pair_count) as u64;
}

/// What a search left on the GPU beside its pairs.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Status {
    /// How many pairs were found, with those that did not fit: more than the capacity means an
    /// overflow.
    pub(crate) pair_count: u32,
    /// Not 0 once there are more than `max_pairs`.
    pub(crate) over_limit: u32,
    /// How many bodies were not valid.
    pub(crate) invalid_count: u32,
    /// The lowest index of an invalid body, inverted so that a cleared word starts a maximum.
    pub(crate) inverted_first_invalid: u32,
    /// A bit for each level that holds a moving body, and then for each that holds a static one.
    pub(crate) levels: [u32; 2],
    /// How many boxes are left for `sweep_crowded`.
    pub(crate) crowded_count: u32,
    /// How many boxes are left for `sift_crowded`.
    pub(crate) unsifted_count: u32,
    /// The work that has been reserved for crowded boxes, in iterations of a whole workgroup.
    pub(crate) iteration_count: u32,
    /// Not 0 once a crowded box has needed more work than the search allows.
    pub(crate) too_crowded: u32,
    /// By how much a stored count of boxes was above its maximum.
    pub(crate) excess_count: u32,
}

impl Status {
    /// How many pairs there are, whether or not they fitted. Give it the search's `max_pairs`.
    ///
    /// # Errors
    /// If the search stopped early, with [too many pairs](BroadphaseError::TooManyPairs) or with
    /// bodies that are [too crowded](BroadphaseError::TooCrowded), or if it has
    /// [left boxes out](BroadphaseError::CountAboveMax).
    pub fn pair_count(&self, max_pairs: u32) -> Result<usize, BroadphaseError> {
        if self.excess_count != 0 {
            let excess_count = self.excess_count;
            return Err(BroadphaseError::CountAboveMax { excess_count });
        }
        if self.over_limit != 0 {
            return Err(BroadphaseError::TooManyPairs { limit: max_pairs });
        }
        if self.too_crowded != 0 {
            return Err(BroadphaseError::TooCrowded);
        }
        Ok(self.pair_count as usize)
    }

    /// Checks that a search has stored every pair of every box. Give it the capacity of the
    /// search's buffer, and its `max_pairs`.
    ///
    /// # Errors
    /// If [`Self::pair_count`] fails, a pair has not fitted, or a box is not valid.
    pub fn check(&self, pair_capacity: u32, max_pairs: u32) -> Result<(), BroadphaseError> {
        if self.pair_count(max_pairs)? > pair_capacity as usize {
            return Err(BroadphaseError::PairsLeftOut {
                needed_count: self.pair_count,
                capacity: pair_capacity,
            });
        }
        match self.invalid() {
            Some(InvalidBoxes { count, first }) => {
                Err(BroadphaseError::InvalidBoxes { count, first })
            }
            None => Ok(()),
        }
    }

    /// The boxes that were left out, if there were any.
    pub fn invalid(&self) -> Option<InvalidBoxes> {
        if self.invalid_count == 0 {
            return None;
        }
        Some(InvalidBoxes {
            count: self.invalid_count,
            first: !self.inverted_first_invalid,
        })
    }
}
