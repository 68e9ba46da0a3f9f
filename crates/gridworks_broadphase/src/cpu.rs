//! The search on the CPU's threads.
//!
//! Runs are a box or two long, so a branch for each would mostly be guessed wrong. A box's candidates are
//! therefore first listed, and then tested, both without one.

use crate::grid::{Grid, SLABS_PER_CELL, STATIC_TIER, Span, column_tag};
use crate::index::{Entry, task_size};
use crate::{Bodies, BroadphaseError, Found, Index, MAX_BOXES, Pair};
use rayon::prelude::*;
use std::array::from_fn;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

const BOXES_PER_TASK: usize = 512;
/// A task checks the limit on pairs whenever it has found this many more.
const PAIRS_PER_CHECK: usize = 1 << 16;
/// A run up to this long is listed with one copy.
const SHORT_RUN: usize = 8;
/// Holds the short runs of the 3 x 3 columns that a box can reach in a tier. A power of two.
const LIST_CAPACITY: usize = 128;
/// In that list, an index has its column above it.
const COLUMN_SHIFT: u32 = MAX_BOXES.ilog2();

/// Lists the pairs, or stops early once there are more than `max_pairs`. An [`Index`] keeps its memory between searches.
pub fn find_pairs(bodies: &Bodies, max_pairs: u32) -> Result<Found, BroadphaseError> {
    let mut index = Index::default();
    index.build(bodies)?;
    index.find_pairs(bodies, max_pairs)
}

/// One task's search.
struct Sweep<'a> {
    index: &'a Index,
    /// It is longer than `pair_count`, so that a candidate can be written before it is known to be a pair.
    pairs: Vec<Pair>,
    pair_count: usize,
}

impl Index {
    /// As [`find_pairs`]. `bodies` must be those that it was built from.
    pub fn find_pairs(&self, bodies: &Bodies, max_pairs: u32) -> Result<Found, BroadphaseError> {
        let (total, task_size) = (AtomicU64::new(0), task_size(self.entries.len(), BOXES_PER_TASK));
        let search = |first: usize| {
            let pairs = vec![[0; 2]; 3 * task_size.min(self.entries.len())];
            let (mut sweep, mut checked_count) = (Sweep { index: self, pairs, pair_count: 0 }, 0);
            let (end, mut listed) = (self.entries.len().min(first + task_size), [0; _]);
            for own in first..end {
                sweep.sweep(own as u32, &mut listed);
                if sweep.pair_count - checked_count >= PAIRS_PER_CHECK || own + 1 == end {
                    self.census.needs_filter.then(|| sweep.filter(bodies, checked_count));
                    let found = (sweep.pair_count - std::mem::replace(&mut checked_count, sweep.pair_count)) as u64;
                    (total.fetch_add(found, Relaxed) + found <= max_pairs.into()).then_some(())?;
                }
            }
            sweep.pairs.truncate(sweep.pair_count);
            Some(sweep.pairs)
        };
        let lists: Option<Vec<_>> = (0..self.entries.len()).into_par_iter().step_by(task_size).map(search).collect();
        let lists = lists.ok_or(BroadphaseError::TooManyPairs { limit: max_pairs })?;
        Ok(Found { pairs: join(lists), invalid: self.census.invalid })
    }
}

/// Also puts the lower index of each pair first.
fn join(lists: Vec<Vec<Pair>>) -> Vec<Pair> {
    let mut pairs = vec![[0; 2]; lists.iter().map(Vec::len).sum()];
    let mut rest = &mut pairs[..];
    let places: Vec<_> = lists.iter().filter_map(|list| rest.split_off_mut(..list.len())).collect();
    places.into_par_iter().zip(lists).with_min_len(16).for_each(|(place, list)| {
        place.iter_mut().zip(list).for_each(|(pair, [a, b])| *pair = [a.min(b), a.max(b)]);
    });
    pairs
}

impl Sweep<'_> {
    /// Pairs an entry with the later ones of its tier, and with all of the tiers that are its to search.
    #[inline]
    fn sweep(&mut self, own: u32, listed: &mut [u32; LIST_CAPACITY + SHORT_RUN]) {
        let Index { grid, entries, census, .. } = self.index;
        let entry = &entries[own as usize];
        let (own_tier, level) = (entry.tag % 64, entry.tag % STATIC_TIER);
        let from_own_level = u64::from(u32::MAX << level);
        let searched = if own_tier == level {
            from_own_level * (1 + (1 << STATIC_TIER))
        } else {
            u64::from((u32::MAX - 1) << level)
        };
        let mut rest = census.tiers & searched;
        if rest == 0 {
            return;
        }
        let (lone_tiers, loners) = census.loners();
        let direct = rest & lone_tiers & !(1 << own_tier);
        if direct != 0 {
            rest ^= direct;
            self.test(entry, loners.iter().map(|other| (other, direct >> (other.tag % 64) & 1 != 0)));
        }
        let [min, max] = entry.corners();
        let span = grid.span(min, max);
        while rest != 0 {
            let tier = rest.trailing_zeros();
            rest &= rest - 1;
            let runs = Runs::new(grid, tier, span.at_level(tier % STATIC_TIER), (tier == own_tier).then_some(own));
            let candidate = |listed: u32| {
                let other = &entries[(listed % MAX_BOXES as u32) as usize];
                (other, other.tag == tier | (listed >> COLUMN_SHIFT << 6))
            };
            if let Some(count) = runs.list_short(&self.index.buckets.starts, listed) {
                self.test(entry, listed[..count].iter().copied().map(candidate));
            } else {
                for (run, column) in runs.all(self.index) {
                    self.test(entry, run.map(|index| candidate(index | column)));
                }
            }
        }
    }

    /// Each candidate comes with whether it is one, or only shares a bucket with some.
    #[inline]
    fn test<'e>(&mut self, own: &Entry, candidates: impl ExactSizeIterator<Item = (&'e Entry, bool)>) {
        let (corners, mut count) = (own.corners(), self.pair_count);
        if self.pairs.len() < count + candidates.len() {
            self.pairs.resize((count + candidates.len()) * 3 / 2, [0; 2]);
        }
        let pairs = &mut self.pairs[..];
        for (other, is_candidate) in candidates {
            pairs[count] = [own.id, other.id];
            count += usize::from(other.overlaps(corners) & is_candidate);
        }
        self.pair_count = count;
    }

    /// Drops the pairs from `first` on that layers or radii forbid.
    fn filter(&mut self, bodies: &Bodies, first: usize) {
        let end = std::mem::replace(&mut self.pair_count, first);
        for index in first..end {
            let [a, b] = self.pairs[index];
            self.pairs[self.pair_count] = [a, b];
            self.pair_count += usize::from(bodies.get(a).accepts(&bodies.get(b)));
        }
    }
}

/// The buckets that a box must search in the 3 x 3 columns around its low corner, in one tier.
struct Runs {
    firsts: [u32; 9],
    /// 0 for the columns that it does not reach.
    lengths: [u32; 9],
    /// Each column's part of a tag, shifted to stand above an index.
    columns: [u32; 9],
    /// The box's own entry, if it is in this tier.
    own: Option<u32>,
}

/// The column of the low corner.
const HOME: usize = 4;

impl Runs {
    #[inline]
    fn new(grid: &Grid, tier: u32, Span { low, high }: Span, own: Option<u32>) -> Self {
        let column = |index: usize| {
            (low.x.wrapping_add(index as u32 % 3).wrapping_sub(1), low.y.wrapping_add(index as u32 / 3).wrapping_sub(1))
        };
        // Of two boxes in one slab of a tier, the one in the earlier column or entry finds the other.
        let first_slab = |index: usize| {
            if own.is_some() { low.z + u32::from(index < HOME) } else { low.z.saturating_sub(SLABS_PER_CELL) }
        };
        let is_reached = |index: usize| ((index % 3 < 2) | (high.x > low.x)) & ((index / 3 < 2) | (high.y > low.y));
        let starts = grid.starts_around(tier, low.x, low.y);
        Self {
            firsts: from_fn(|index| starts[index].wrapping_add(first_slab(index)) & grid.bucket_mask),
            lengths: from_fn(|index| (high.z + 1 - first_slab(index)) * u32::from(is_reached(index))),
            columns: from_fn(|index| column_tag(0, column(index).0, column(index).1) >> 6 << COLUMN_SHIFT),
            own,
        }
    }

    /// Returns how many entries they hold, unless a run is long or wraps around the table.
    #[inline]
    fn list_short(&self, starts: &[u32], listed: &mut [u32; LIST_CAPACITY + SHORT_RUN]) -> Option<usize> {
        let (starts, mut count) = (&starts[..starts.len() - 1], 0);
        for index in 0..9 {
            let (first, end) =
                (self.firsts[index] as usize, *starts.get((self.firsts[index] + self.lengths[index]) as usize)?);
            let start = self.own.filter(|_| index == HOME).map_or(*starts.get(first)?, |own| own + 1);
            let length = Some((end - start) as usize).filter(|&length| length <= SHORT_RUN)?;
            let run: [u32; SHORT_RUN] = from_fn(|offset| (start | self.columns[index]).wrapping_add(offset as u32));
            listed[count % LIST_CAPACITY..][..SHORT_RUN].copy_from_slice(&run);
            count += length;
        }
        Some(count)
    }

    fn all(&self, index: &Index) -> impl Iterator<Item = (Range<u32>, u32)> {
        (0..9).flat_map(|column| {
            let [run, wrapped] = index.run(self.firsts[column], self.lengths[column]);
            let start = self.own.filter(|_| column == HOME).map_or(run.start, |own| own + 1);
            [start..run.end, wrapped].map(|run| (run, self.columns[column]))
        })
    }
}
