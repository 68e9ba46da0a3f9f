//! The runs of entries that a box must be tested against in one tier.
//!
//! `kernels/visit_runs.wgsl` does that for a GPU. Start at [`Runs::new`].

use super::index::Index;
use crate::grid::{Entry, Grid, NEARBY_COLUMNS, SLABS_PER_CELL, Span, TIER_BITS, column_tag};
use crate::limits::{INDEX_BITS, MAX_BOXES};
use std::array::from_fn;
use std::ops::Range;

/// A run up to this long is listed with one copy.
const MAX_LISTED_RUN: usize = 8;
/// The list holds the short runs of all nearby columns. It is a power of two, so that a remainder
/// can stand in for a bounds check.
const LIST_CAPACITY: usize = 128;
/// Among the nearby columns, that of the box's low corner.
const CENTER_COLUMN: usize = 4;

/// Room for the candidates of short runs, and for the last copy to overshoot.
///
/// Each word is an entry's index, with the [column that was searched](Runs::column_bits) above it.
pub(crate) type CandidateList = [u32; LIST_CAPACITY + MAX_LISTED_RUN];

/// An entry that a box is tested against.
pub(crate) struct Candidate<'a> {
    pub entry: &'a Entry,
    /// False for an entry that only lies among those that are searched for, as in a shared bucket.
    pub is_wanted: bool,
}

impl<'a> Candidate<'a> {
    /// Looks up a word of a [`CandidateList`] that was filled for `tier`.
    #[inline]
    pub fn unpack(word: u32, tier: u32, entries: &'a [Entry]) -> Self {
        let entry = &entries[(word % MAX_BOXES as u32) as usize];
        let searched_tag = tier | ((word >> INDEX_BITS) << TIER_BITS);
        Self {
            entry,
            is_wanted: entry.tag == searched_tag,
        }
    }
}

/// The buckets that a box must search in the 3 x 3 columns around its low corner, in one tier.
pub(crate) struct Runs {
    first_buckets: [u32; NEARBY_COLUMNS],
    /// The count is 0 for a column that the box does not reach.
    bucket_counts: [u32; NEARBY_COLUMNS],
    /// Each column's part of a tag, shifted to stand above an entry's index.
    pub column_bits: [u32; NEARBY_COLUMNS],
    /// The index of the box's entry, if that is in this tier.
    entry_index: Option<u32>,
}

impl Runs {
    /// The runs of a box that has this `span` on the level of `tier`.
    ///
    /// If the box is in that tier itself, `entry_index` is the index of its entry.
    #[inline]
    pub fn new(grid: &Grid, tier: u32, span: Span, entry_index: Option<u32>) -> Self {
        let nearby = NearbyColumns {
            span,
            is_same_tier: entry_index.is_some(),
        };
        let starts = grid.starts_around(tier, span.low.x, span.low.y);
        Self {
            first_buckets: from_fn(|column| {
                starts[column].wrapping_add(nearby.first_slab(column)) & grid.bucket_mask
            }),
            bucket_counts: from_fn(|column| nearby.slab_count(column)),
            column_bits: from_fn(|column| nearby.column_bits(column)),
            entry_index,
        }
    }

    /// Lists the entries of all runs, and returns how many they are.
    ///
    /// It returns `None` if a run is long or wraps around the table.
    #[inline]
    pub fn list_if_short(&self, starts: &[u32], list: &mut CandidateList) -> Option<usize> {
        // Without the end of the bucket of unused bodies, a run that wraps is out of bounds.
        let starts = &starts[..starts.len() - 1];

        let mut count = 0;
        for column in 0..NEARBY_COLUMNS {
            let first_bucket = self.first_buckets[column];
            let end_bucket = first_bucket + self.bucket_counts[column];
            let end = *starts.get(end_bucket as usize)?;
            let bucket_start = *starts.get(first_bucket as usize)?;
            let start = match self.entry_index {
                Some(entry_index) if column == CENTER_COLUMN => entry_index + 1,
                _ => bucket_start,
            };
            let length = (end - start) as usize;
            if length > MAX_LISTED_RUN {
                return None;
            }

            // The copy has a fixed size, and the next run overwrites what is too much.
            let first_word = start | self.column_bits[column];
            let words: [u32; MAX_LISTED_RUN] =
                from_fn(|offset| first_word.wrapping_add(offset as u32));
            list[count % LIST_CAPACITY..][..MAX_LISTED_RUN].copy_from_slice(&words);
            count += length;
        }
        Some(count)
    }

    /// The entries of each column, in two parts, since the table wraps.
    pub fn entry_ranges(&self, index: &Index) -> [[Range<u32>; 2]; NEARBY_COLUMNS] {
        let mut ranges =
            from_fn(|column| index.run(self.first_buckets[column], self.bucket_counts[column]));
        if let Some(entry_index) = self.entry_index {
            ranges[CENTER_COLUMN][0].start = entry_index + 1;
        }
        ranges
    }
}

/// The 3 x 3 columns around a box's low corner, numbered row by row.
struct NearbyColumns {
    span: Span,
    /// Whether the box is in the tier that is searched.
    is_same_tier: bool,
}

impl NearbyColumns {
    /// The first slab that the box searches in a column.
    #[inline]
    fn first_slab(&self, column: usize) -> u32 {
        if self.is_same_tier {
            // Of two boxes in one slab of a tier, the one in the earlier column or entry finds the
            // other.
            self.span.low.z + u32::from(column < CENTER_COLUMN)
        } else {
            self.span.low.z.saturating_sub(SLABS_PER_CELL)
        }
    }

    /// How many slabs the box searches in a column.
    #[inline]
    fn slab_count(&self, column: usize) -> u32 {
        let Span { low, high } = self.span;
        let is_reached_along_x = (column % 3 < 2) | (high.x > low.x);
        let is_reached_along_y = (column / 3 < 2) | (high.y > low.y);
        let slab_count = high.z + 1 - self.first_slab(column);
        slab_count * u32::from(is_reached_along_x & is_reached_along_y)
    }

    /// A column's part of a tag, shifted to stand above an entry's index.
    #[inline]
    fn column_bits(&self, column: usize) -> u32 {
        let low = self.span.low;
        let x = low.x.wrapping_add(column as u32 % 3).wrapping_sub(1);
        let y = low.y.wrapping_add(column as u32 / 3).wrapping_sub(1);
        (column_tag(0, x, y) >> TIER_BITS) << INDEX_BITS
    }
}
