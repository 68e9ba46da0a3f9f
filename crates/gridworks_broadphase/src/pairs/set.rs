//! Pairs in ascending order: a plain list, which is the quickest to make and to compare, or packed
//! blocks, which hold a crowd's pairs in little memory. Start at [`PairSet`].

use super::block::Block;
use super::groups::sort_pairs;
use super::packed::{PackedIter, PackedPairs};
use super::pair::Pair;
use super::plain;
use std::borrow::Cow;

/// A set of pairs, which it gives in ascending order.
#[derive(Clone, Debug)]
pub struct PairSet(Form);

#[derive(Clone, Debug)]
enum Form {
    Plain(Vec<Pair>),
    Packed(PackedPairs),
}

/// What leads from one [`PairSet`] to another.
#[derive(Clone, Debug, Default)]
pub struct Differences {
    /// The pairs that only the older set holds.
    pub ended: PairSet,
    /// The pairs that only the newer set holds.
    pub started: PairSet,
}

impl Default for PairSet {
    fn default() -> Self {
        Self::from_ascending(Vec::new())
    }
}

impl PairSet {
    /// Packs pairs that come in any order, into one to five bytes each.
    ///
    /// Each must come once, with its lower index first, and both below
    /// [`MAX_BOXES`](crate::MAX_BOXES).
    pub fn new(pairs: Vec<Pair>) -> Self {
        Self(Form::Packed(PackedPairs::new(&sort_pairs(pairs))))
    }

    /// Keeps pairs as they are. They must be in ascending order, and otherwise as for
    /// [`Self::new`].
    pub fn from_ascending(pairs: Vec<Pair>) -> Self {
        debug_assert!(pairs.is_sorted());
        Self(Form::Plain(pairs))
    }

    /// The set with these blocks, of which the first is that of index 0.
    pub(crate) fn from_blocks(blocks: Vec<Block>) -> Self {
        Self(Form::Packed(PackedPairs::from_blocks(blocks)))
    }

    /// How many pairs the set holds.
    pub fn len(&self) -> usize {
        self.iter().len()
    }

    /// Whether the set holds no pair.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The pairs, in ascending order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Pair> + Clone {
        match &self.0 {
            Form::Plain(pairs) => Pairs::Plain(pairs.iter()),
            Form::Packed(pairs) => Pairs::Packed(pairs.iter()),
        }
    }

    /// The pairs that are in either set.
    pub fn union(&self, other: &Self) -> Self {
        Self(Form::Packed(self.packed().union(&other.packed())))
    }

    /// Compares the set with a later one.
    ///
    /// `is_replaced` marks the indices that stand for another body in `newer`, and may end before
    /// the indices do. A pair of such an index that is in both sets has both ended and started.
    pub fn differences(&self, newer: &Self, is_replaced: &[bool]) -> Differences {
        if let (Form::Plain(older), Form::Plain(newer)) = (&self.0, &newer.0) {
            let (ended, started) = plain::ended_and_started(older, newer, is_replaced);
            return Differences {
                ended: Self::from_ascending(ended),
                started: Self::from_ascending(started),
            };
        }
        let older = self.packed();
        let (ended, started) = older.ended_and_started(&newer.packed(), is_replaced);
        Differences {
            ended: Self::from_blocks(ended),
            started: Self::from_blocks(started),
        }
    }

    /// The pairs of this set that `other` lacks.
    ///
    /// `is_replaced` marks the indices that stand for another body in `other`, and may end before
    /// the indices do. `other` counts as lacking every pair of such an index.
    pub fn without(&self, other: &Self, is_replaced: &[bool]) -> Self {
        if let (Form::Plain(pairs), Form::Plain(other)) = (&self.0, &other.0) {
            return Self::from_ascending(plain::without(pairs, other, is_replaced));
        }
        let rest = self.packed().without(&other.packed(), is_replaced);
        Self(Form::Packed(rest))
    }

    /// The pairs of which `is_marked` marks either index. It may end before the indices do.
    pub fn of_marked(&self, is_marked: &[bool]) -> Self {
        match &self.0 {
            Form::Plain(pairs) => Self::from_ascending(plain::of_marked(pairs, is_marked)),
            // All that a set loses to itself are the pairs of replaced indices.
            Form::Packed(pairs) => Self(Form::Packed(pairs.without(pairs, is_marked))),
        }
    }

    fn packed(&self) -> Cow<'_, PackedPairs> {
        match &self.0 {
            Form::Plain(pairs) => Cow::Owned(PackedPairs::new(pairs)),
            Form::Packed(pairs) => Cow::Borrowed(pairs),
        }
    }
}

/// The iterator over a [`PairSet`].
#[derive(Clone)]
enum Pairs<'a> {
    Plain(std::slice::Iter<'a, Pair>),
    Packed(PackedIter<'a>),
}

impl Iterator for Pairs<'_> {
    type Item = Pair;

    #[inline]
    fn next(&mut self) -> Option<Pair> {
        match self {
            Self::Plain(pairs) => pairs.next().copied(),
            Self::Packed(pairs) => pairs.next(),
        }
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        match self {
            Self::Plain(pairs) => pairs.size_hint(),
            Self::Packed(pairs) => pairs.size_hint(),
        }
    }
}

impl ExactSizeIterator for Pairs<'_> {}
