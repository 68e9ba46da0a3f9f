//! What a search returns: a plain list in [`Found`], or a sorted set in [`Listing`].

use crate::pairs::groups::sort_pairs;
use crate::pairs::pair::Pair;
use crate::pairs::set::PairSet;

/// The boxes that were not [valid](crate::Body::is_valid).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct InvalidBoxes {
    /// How many boxes were not valid.
    pub count: u32,
    /// The lowest index of a box that was not valid.
    pub first: u32,
}

/// The result of a search.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Found {
    /// Every pair, in no fixed order.
    pub pairs: Vec<Pair>,
    /// The boxes that were left out.
    pub invalid: Option<InvalidBoxes>,
}

impl Found {
    /// Puts the pairs in ascending order, which is the same on every back end and in every run.
    pub fn sorted(mut self) -> Self {
        self.pairs = sort_pairs(self.pairs);
        self
    }
}

/// The result of a search that goes on past its limit on pairs.
#[derive(Clone, Debug)]
pub struct Listing {
    /// The pairs, which are never more than the limit.
    pub pairs: PairSet,
    /// Whether all pairs are listed. If not, those between the bodies with the most partners are
    /// left out.
    pub is_whole: bool,
    /// The boxes that were left out.
    pub invalid: Option<InvalidBoxes>,
}

impl Listing {
    /// Takes pairs that are in ascending order already, as those of a readback are.
    pub fn from_ascending(found: Found) -> Self {
        Self {
            pairs: PairSet::from_ascending(found.pairs),
            is_whole: true,
            invalid: found.invalid,
        }
    }
}

impl From<Found> for Listing {
    fn from(found: Found) -> Self {
        Self::from_ascending(found.sorted())
    }
}
