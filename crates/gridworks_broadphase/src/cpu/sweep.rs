//! One task's share of the sweep: tests a range of entries against their neighbours.
//!
//! Runs are a box or two long, so a branch for each would mostly be guessed wrong. A box's
//! candidates are therefore first listed, and then tested, both without one. A box with very many
//! candidates is not tested against them at all: it and they are noted as crowded, and are searched
//! through a tree. Start at [`SweepJob::run_task`].

use super::index::Index;
use super::runs::{Candidate, CandidateList, Runs};
use super::summary::has_tier;
use crate::bodies::Bodies;
use crate::grid::{Entry, STATIC_TIER};
use crate::pairs::pair::Pair;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

/// A task checks the limit on pairs whenever it has found this many more.
const PAIRS_PER_CHECK: usize = 1 << 16;
/// A task starts with room for this many pairs for each of its entries.
const FIRST_PAIRS_PER_ENTRY: usize = 3;
/// Testing more candidates than this in one tier takes longer than a body's share of building and
/// asking a tree.
const MAX_CANDIDATES: usize = 384;

/// What all tasks of one sweep share.
pub(crate) struct SweepJob<'a> {
    pub index: &'a Index,
    pub bodies: &'a Bodies,
    /// How many entries one task takes.
    pub task_size: usize,
    pub max_pairs: usize,
    /// How many pairs the tasks have reported so far.
    pub pair_count: AtomicUsize,
}

/// What one task has found.
pub(crate) struct TaskResult {
    /// The pairs, whose indices are in either order.
    pub pairs: Vec<Pair>,
    /// The entries that had too many candidates, and those candidates. The ranges may overlap.
    pub crowded_entries: Vec<Range<u32>>,
}

impl SweepJob<'_> {
    /// Sweeps one task's entries, from `first_entry` on.
    ///
    /// It returns `None` as soon as all tasks together have more than `max_pairs`.
    pub fn run_task(&self, first_entry: usize) -> Option<TaskResult> {
        let entry_count = self.index.entries.len();
        let end = entry_count.min(first_entry + self.task_size);
        let pair_capacity = FIRST_PAIRS_PER_ENTRY * self.task_size.min(entry_count);
        let mut sweep = Sweep {
            index: self.index,
            pairs: vec![[0; 2]; pair_capacity],
            pair_count: 0,
            crowded_entries: Vec::new(),
        };

        let mut list: CandidateList = [0; _];
        let mut reported_count = 0;
        for entry_index in first_entry..end {
            sweep.sweep_entry(entry_index as u32, &mut list);

            let is_last = entry_index + 1 >= end;
            if sweep.pair_count - reported_count < PAIRS_PER_CHECK && !is_last {
                continue;
            }
            if self.index.summary.needs_filter || !self.bodies.shapes.is_empty() {
                sweep.apply_filters(self.bodies, reported_count);
            }
            let new_count = sweep.pair_count - reported_count;
            reported_count = sweep.pair_count;
            let earlier_count = self.pair_count.fetch_add(new_count, Ordering::Relaxed);
            if earlier_count + new_count > self.max_pairs {
                return None;
            }
        }

        sweep.pairs.truncate(sweep.pair_count);
        sweep.pairs.shrink_to_fit();
        Some(TaskResult {
            pairs: sweep.pairs,
            crowded_entries: sweep.crowded_entries,
        })
    }
}

/// A bit for each tier in which a body of `tier` looks for partners. The bodies of the other tiers
/// look for it.
#[inline]
pub(crate) fn tiers_to_search(tier: u32) -> u64 {
    let this_and_coarser = u32::MAX << (tier % STATIC_TIER);
    if tier >= STATIC_TIER {
        // A static body looks only for coarser moving ones.
        return u64::from(this_and_coarser << 1);
    }
    (u64::from(this_and_coarser) << STATIC_TIER) | u64::from(this_and_coarser)
}

/// A task that is under way.
struct Sweep<'a> {
    index: &'a Index,
    /// The pairs, with room past `pair_count`, so that a candidate can be written before it is
    /// known to be a pair.
    pairs: Vec<Pair>,
    pair_count: usize,
    crowded_entries: Vec<Range<u32>>,
}

impl Sweep<'_> {
    /// Pairs an entry with the later ones of its tier, and with all in the other tiers that it
    /// searches.
    #[inline]
    fn sweep_entry(&mut self, entry_index: u32, list: &mut CandidateList) {
        let index = self.index;
        let entry = &index.entries[entry_index as usize];
        let entry_tier = entry.tier();
        let mut tiers_left = index.summary.occupied_tiers & tiers_to_search(entry_tier);
        if tiers_left == 0 {
            return;
        }

        // The entry's tier is looked up even if it is sparse, since only later entries count there.
        let sparse_tiers = tiers_left & index.summary.sparse_tiers() & !(1 << entry_tier);
        if sparse_tiers != 0 {
            tiers_left ^= sparse_tiers;
            self.test_sparse_tiers(entry, sparse_tiers);
        }

        let span = index.grid.span_of(entry.corners());
        while tiers_left != 0 {
            let tier = tiers_left.trailing_zeros();
            tiers_left &= tiers_left - 1;

            let index_if_in_tier = if tier == entry_tier {
                Some(entry_index)
            } else {
                None
            };
            let span_on_level = span.at_level(tier % STATIC_TIER);
            let runs = Runs::new(&index.grid, tier, span_on_level, index_if_in_tier);
            match runs.list_if_short(&index.buckets.starts, list) {
                Some(count) => self.test_listed(entry, tier, &list[..count]),
                None => self.test_long_runs(entry_index, tier, &runs),
            }
        }
    }

    /// Tests an entry against all entries of some sparse tiers.
    #[inline]
    fn test_sparse_tiers(&mut self, entry: &Entry, tiers: u64) {
        let others = self.index.summary.sparse_entries();
        let candidates = others.iter().map(|other| Candidate {
            entry: other,
            is_wanted: has_tier(tiers, other.tier()),
        });
        self.test(entry, candidates);
    }

    /// Tests an entry against the words of a [`CandidateList`].
    #[inline]
    fn test_listed(&mut self, entry: &Entry, tier: u32, words: &[u32]) {
        let entries = &self.index.entries[..];
        let candidates = words
            .iter()
            .map(|&word| Candidate::unpack(word, tier, entries));
        self.test(entry, candidates);
    }

    /// Tests an entry against runs that could not be listed, unless they make it crowded.
    #[inline]
    fn test_long_runs(&mut self, entry_index: u32, tier: u32, runs: &Runs) {
        let ranges = runs.entry_ranges(self.index);
        let candidate_count: usize = ranges.as_flattened().iter().map(Range::len).sum();
        if candidate_count > MAX_CANDIDATES {
            self.leave_to_crowd(entry_index, ranges.as_flattened());
            return;
        }

        let entries = &self.index.entries[..];
        let entry = &entries[entry_index as usize];
        for (parts, column_bits) in ranges.into_iter().zip(runs.column_bits) {
            for part in parts {
                let candidates =
                    part.map(|other| Candidate::unpack(other | column_bits, tier, entries));
                self.test(entry, candidates);
            }
        }
    }

    /// Notes an entry and its candidates as crowded.
    #[cold]
    fn leave_to_crowd(&mut self, entry_index: u32, candidates: &[Range<u32>]) {
        self.crowded_entries.push(entry_index..entry_index + 1);
        for range in candidates {
            if !range.is_empty() {
                self.crowded_entries.push(range.clone());
            }
        }
    }

    /// Adds a pair for each wanted candidate that overlaps `entry`, without a branch for any.
    #[inline]
    fn test<'c>(
        &mut self,
        entry: &Entry,
        candidates: impl ExactSizeIterator<Item = Candidate<'c>>,
    ) {
        let corners = entry.corners();
        let mut pair_count = self.pair_count;
        let needed_capacity = pair_count + candidates.len();
        if self.pairs.len() < needed_capacity {
            self.pairs.resize(needed_capacity * 3 / 2, [0; 2]);
        }

        let pairs = &mut self.pairs[..];
        for candidate in candidates {
            pairs[pair_count] = [entry.id, candidate.entry.id];
            let is_pair = candidate.entry.overlaps(corners) & candidate.is_wanted;
            pair_count += usize::from(is_pair);
        }
        self.pair_count = pair_count;
    }

    /// Drops the pairs from `first` on that layers, radii or shapes forbid.
    fn apply_filters(&mut self, bodies: &Bodies, first: usize) {
        let mut kept_count = first;
        for position in first..self.pair_count {
            let [a, b] = self.pairs[position];
            self.pairs[kept_count] = [a, b];
            let is_kept = bodies.get(a).accepts(&bodies.get(b)) && bodies.shapes_allow(a, b);
            kept_count += usize::from(is_kept);
        }
        self.pair_count = kept_count;
    }
}
