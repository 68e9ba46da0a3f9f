//! Finds all pairs of an [`Index`]: sweeps the grid on every thread, and then searches the bodies
//! that were too crowded for that. Many rods are searched apart.
//!
//! Start at [`find_pairs`], or at [`Index::list_pairs`] to go on past the limit on pairs.

use super::crowd::Crowd;
use super::index::{Index, task_size};
use super::rods::search::Rods;
use super::sweep::{SweepJob, TaskResult};
use crate::bodies::Bodies;
use crate::error::BroadphaseError;
use crate::limits::max_plain_pairs;
use crate::pairs::pair::{Pair, ordered_pair};
use crate::pairs::set::PairSet;
use crate::results::{Found, Listing};
use rayon::prelude::*;
use std::sync::atomic::AtomicUsize;

const ENTRIES_PER_TASK: usize = 512;
/// Copying the pairs of fewer tasks is not worth waking a thread for.
const RESULTS_PER_COPY: usize = 16;

/// Lists every pair of `bodies`, on the CPU's threads.
///
/// To keep the memory from one search to the next, use an [`Index`].
///
/// # Errors
/// If there are [too many boxes](BroadphaseError::TooManyBoxes), or
/// [more than `max_pairs`](BroadphaseError::TooManyPairs), at which it stops early.
pub fn find_pairs(bodies: &Bodies, max_pairs: u32) -> Result<Found, BroadphaseError> {
    let mut index = Index::default();
    index.build(bodies)?;
    index.find_pairs(bodies, max_pairs)
}

/// What the sweep of the whole grid has found.
struct GridResult {
    /// Every pair but those between two crowded bodies.
    pairs: Vec<Pair>,
    /// The indices of the crowded bodies, in ascending order.
    crowded_ids: Vec<u32>,
}

impl GridResult {
    /// The result that leaves every body to the search of the crowd.
    fn all_crowded(index: &Index) -> Self {
        let mut crowded_ids: Vec<u32> = index.entries.iter().map(|entry| entry.id).collect();
        crowded_ids.par_sort_unstable();
        Self {
            pairs: Vec::new(),
            crowded_ids,
        }
    }
}

impl Index {
    /// Lists every pair of `bodies`, which must be those that the index was built from.
    ///
    /// # Errors
    /// If there are [more than `max_pairs`](BroadphaseError::TooManyPairs). It then stops early.
    pub fn find_pairs(&self, bodies: &Bodies, max_pairs: u32) -> Result<Found, BroadphaseError> {
        let pairs = if self.is_slowed_by_rods(bodies) {
            find_with_rods_apart(bodies, max_pairs as usize)
        } else {
            self.find_in_grid(bodies, max_pairs as usize)
        };
        Ok(Found {
            pairs: pairs.ok_or(BroadphaseError::TooManyPairs { limit: max_pairs })?,
            invalid: self.summary.invalid,
        })
    }

    /// Lists the pairs in order and in little memory. Past `max_pairs`, those between the most
    /// crowded bodies are left out.
    ///
    /// `bodies` must be those that the index was built from.
    pub fn list_pairs(&self, bodies: &Bodies, max_pairs: u32) -> Listing {
        let mut listing = if self.is_slowed_by_rods(bodies) {
            list_with_rods_apart(bodies, max_pairs)
        } else {
            self.list_in_grid(bodies, max_pairs)
        };
        listing.invalid = self.summary.invalid;
        listing
    }

    /// The pairs of all entries, or `None` if there are more than `max_pairs`.
    fn find_in_grid(&self, bodies: &Bodies, max_pairs: usize) -> Option<Vec<Pair>> {
        let swept = self.sweep_grid(bodies, max_pairs)?;
        let mut pairs = swept.pairs;
        if !swept.crowded_ids.is_empty() {
            let crowd = Crowd::new(bodies, &swept.crowded_ids);
            let crowd_pairs = crowd.all_pairs(max_pairs - pairs.len())?;
            pairs.extend(crowd_pairs.iter());
        }
        Some(pairs)
    }

    /// Lists the pairs of all entries, or of the least crowded ones.
    fn list_in_grid(&self, bodies: &Bodies, max_pairs: u32) -> Listing {
        let plain_limit = max_pairs.min(max_plain_pairs(bodies.boxes.len()));
        let swept = match self.sweep_grid(bodies, plain_limit as usize) {
            Some(swept) => swept,
            // A crowd never holds its pairs in plain form, and can choose which of them to keep.
            None => GridResult::all_crowded(self),
        };
        let mut listing = Listing::from(Found {
            pairs: swept.pairs,
            invalid: None,
        });
        if swept.crowded_ids.is_empty() {
            return listing;
        }

        let crowd = Crowd::new(bodies, &swept.crowded_ids);
        let max_crowd_pairs = max_pairs as usize - listing.pairs.len();
        let crowd_pairs = match crowd.all_pairs(max_crowd_pairs) {
            Some(all_pairs) => all_pairs,
            None => {
                listing.is_whole = false;
                crowd.pairs_of_least_crowded(max_crowd_pairs)
            }
        };

        listing.pairs = if listing.pairs.is_empty() {
            crowd_pairs
        } else {
            listing.pairs.union(&crowd_pairs)
        };
        listing
    }

    /// Sweeps all entries. It returns `None` as soon as it has found more than `max_pairs`.
    fn sweep_grid(&self, bodies: &Bodies, max_pairs: usize) -> Option<GridResult> {
        let entry_count = self.entries.len();
        let job = SweepJob {
            index: self,
            bodies,
            task_size: task_size(entry_count, ENTRIES_PER_TASK),
            max_pairs,
            pair_count: AtomicUsize::new(0),
        };
        let results: Vec<TaskResult> = (0..entry_count)
            .into_par_iter()
            .step_by(job.task_size)
            .map(|first_entry| job.run_task(first_entry))
            .collect::<Option<_>>()?;

        let has_no_crowd = results.iter().all(|task| task.crowded_entries.is_empty());
        if has_no_crowd {
            return Some(GridResult {
                pairs: concatenate_pairs(results),
                crowded_ids: Vec::new(),
            });
        }

        let is_crowded = self.mark_crowded_bodies(&results, bodies.boxes.len());
        let mut pairs = concatenate_pairs(results);
        // The search of the crowd finds these again.
        pairs.retain(|&[a, b]| !(is_crowded[a as usize] && is_crowded[b as usize]));
        let ids = 0..bodies.boxes.len() as u32;
        Some(GridResult {
            pairs,
            crowded_ids: ids.filter(|&id| is_crowded[id as usize]).collect(),
        })
    }

    /// For each body, whether its entry is in one of the crowded ranges.
    fn mark_crowded_bodies(&self, results: &[TaskResult], body_count: usize) -> Vec<bool> {
        // For each entry, the furthest end of the ranges that start there.
        let mut range_ends = vec![0; self.entries.len()];
        for result in results {
            for range in &result.crowded_entries {
                let end = &mut range_ends[range.start as usize];
                *end = range.end.max(*end);
            }
        }

        let mut is_crowded = vec![false; body_count];
        let mut crowded_end = 0;
        for (entry_index, entry) in self.entries.iter().enumerate() {
            crowded_end = range_ends[entry_index].max(crowded_end);
            is_crowded[entry.id as usize] = entry_index < crowded_end as usize;
        }
        is_crowded
    }
}

/// All pairs, or `None` if there are more than `max_pairs`.
fn find_with_rods_apart(bodies: &Bodies, max_pairs: usize) -> Option<Vec<Pair>> {
    let rods = Rods::new(bodies);
    let mut pairs = rods.all_pairs(max_pairs)?;
    let others = Index::of_some(bodies, &rods.other_ids);
    pairs.append(&mut others.find_in_grid(bodies, max_pairs - pairs.len())?);
    Some(pairs)
}

/// Lists the pairs. Past `max_pairs`, those with a rod in them and the others each get half of the
/// room, and what the other kind leaves of its half.
fn list_with_rods_apart(bodies: &Bodies, max_pairs: u32) -> Listing {
    let rods = Rods::new(bodies);
    let all_rod_pairs = rods.all_pairs(max_pairs as usize);
    let mut room_for_rods = max_pairs / 2;
    if let Some(pairs) = &all_rod_pairs {
        room_for_rods = room_for_rods.min(pairs.len() as u32);
    }

    let others = Index::of_some(bodies, &rods.other_ids);
    let mut listing = others.list_in_grid(bodies, max_pairs - room_for_rods);
    let room_left = max_pairs as usize - listing.pairs.len();
    let rod_pairs = match all_rod_pairs.filter(|pairs| pairs.len() <= room_left) {
        Some(pairs) => pairs,
        None => {
            listing.is_whole = false;
            rods.pairs_of_least_crowded(room_left)
        }
    };
    listing.pairs = listing.pairs.union(&PairSet::new(rod_pairs));
    listing
}

/// The pairs of all tasks, each with its lower index first.
fn concatenate_pairs(results: Vec<TaskResult>) -> Vec<Pair> {
    let pair_count = results.iter().map(|task| task.pairs.len()).sum();
    let mut pairs = vec![[0; 2]; pair_count];

    let mut destinations = Vec::with_capacity(results.len());
    let mut rest = &mut pairs[..];
    for result in &results {
        let (destination, later) = rest.split_at_mut(result.pairs.len());
        destinations.push(destination);
        rest = later;
    }

    destinations
        .into_par_iter()
        .zip(results)
        .with_min_len(RESULTS_PER_COPY)
        .for_each(|(destination, result)| {
            for (pair, [a, b]) in destination.iter_mut().zip(result.pairs) {
                *pair = ordered_pair(a, b);
            }
        });
    pairs
}
