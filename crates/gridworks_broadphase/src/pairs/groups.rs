//! A counting sort of pairs by their first number, the key, on the CPU's threads.
//!
//! Each thread sorts a share of the pairs into ranges of keys, and each range is then sorted by one
//! thread, within its cache. Start at [`Groups`], or at [`sort_pairs`] to sort by both numbers.

use super::pair::{PAIRS_PER_TASK, Pair};
use rayon::prelude::*;
use std::iter::once;

/// A range has at most 2^this many keys.
const MAX_RANGE_BITS: u32 = 14;
/// Once a pair has to move further than this, insertion is too slow for the groups around it.
const MAX_INSERTION_DISTANCE: usize = 16;

/// Pairs in the order of their first number, and otherwise as they came. It keeps its allocations.
#[derive(Clone, Debug, Default)]
pub(crate) struct Groups {
    /// The pairs. Fill this, then call [`Self::sort`].
    pub pairs: Vec<Pair>,
    /// Where each key's pairs start, and where the last one's end.
    pub starts: Vec<u32>,
}

impl Groups {
    /// Sorts the pairs and fills `starts`. Every first number must be below `key_count`.
    ///
    /// `scratch` must have room for all pairs.
    pub fn sort(&mut self, key_count: usize, scratch: &mut [Pair]) {
        self.starts.resize(key_count + 1, 0);
        let scratch = &mut scratch[..self.pairs.len()];

        let max_task_count = 2 * rayon::current_num_threads();
        let task_count = (self.pairs.len() / PAIRS_PER_TASK).min(max_task_count);
        if task_count > 1 {
            self.sort_in_parallel(key_count, task_count, scratch);
            return;
        }

        counting_sort(
            once(&self.pairs[..]),
            |pair| pair[0] as usize,
            &mut self.starts[1..],
            scratch,
        );
        self.pairs.copy_from_slice(scratch);
    }

    fn sort_in_parallel(&mut self, key_count: usize, task_count: usize, scratch: &mut [Pair]) {
        let share_size = self.pairs.len().div_ceil(task_count);
        let wanted_range_size = key_count / (2 * task_count) + 1;
        let range_bits = wanted_range_size.ilog2().min(MAX_RANGE_BITS);
        let range_count = key_count.div_ceil(1 << range_bits);

        let shares: Vec<Share> = self
            .pairs
            .par_chunks(share_size)
            .zip(scratch.par_chunks_mut(share_size))
            .map(|(pairs, scratch)| Share::new(pairs, scratch, range_bits, range_count))
            .collect();

        let mut tasks = Vec::with_capacity(range_count);
        let mut rest = &mut self.pairs[..];
        let mut first_pair = 0;
        for (range, ends) in self.starts[1..].chunks_mut(1 << range_bits).enumerate() {
            let pair_count = shares.iter().map(|share| share.part(range).len()).sum();
            let (sorted, later) = rest.split_at_mut(pair_count);
            tasks.push(RangeTask {
                range,
                first_pair,
                ends,
                sorted,
            });
            rest = later;
            first_pair += pair_count as u32;
        }
        tasks
            .into_par_iter()
            .for_each(|task| task.run(&shares, range_bits));
    }
}

/// One thread's share of the pairs, in the order of their ranges of keys.
struct Share<'a> {
    pairs: &'a [Pair],
    /// Where each range's pairs start, and where the last one's end.
    range_starts: Vec<u32>,
}

impl<'a> Share<'a> {
    /// Sorts `pairs` into `scratch`, by ranges of 2^`range_bits` keys.
    fn new(pairs: &[Pair], scratch: &'a mut [Pair], range_bits: u32, range_count: usize) -> Self {
        let mut range_starts = vec![0; range_count + 1];
        counting_sort(
            once(pairs),
            move |pair| (pair[0] >> range_bits) as usize,
            &mut range_starts[1..],
            scratch,
        );
        Self {
            pairs: scratch,
            range_starts,
        }
    }

    /// The share's pairs in one range of keys.
    fn part(&self, range: usize) -> &'a [Pair] {
        let start = self.range_starts[range] as usize;
        let end = self.range_starts[range + 1] as usize;
        &self.pairs[start..end]
    }
}

/// The sort of one range of keys, with the parts of [`Groups`] that it fills.
struct RangeTask<'a> {
    range: usize,
    /// Where `sorted` starts among all pairs.
    first_pair: u32,
    /// For each key of the range, where its pairs end.
    ends: &'a mut [u32],
    sorted: &'a mut [Pair],
}

impl RangeTask<'_> {
    fn run(self, shares: &[Share], range_bits: u32) {
        let key_mask = (1 << range_bits) - 1;
        counting_sort(
            shares.iter().map(|share| share.part(self.range)),
            move |pair| pair[0] as usize & key_mask,
            self.ends,
            self.sorted,
        );
        for end in self.ends {
            *end += self.first_pair;
        }
    }
}

/// Copies the pairs of all `parts` to `sorted`, in the order of their keys and otherwise as they
/// came. It leaves in `ends` where each key's pairs end.
fn counting_sort<'a>(
    parts: impl Iterator<Item = &'a [Pair]> + Clone,
    key_of: impl Fn(&Pair) -> usize,
    ends: &mut [u32],
    sorted: &mut [Pair],
) {
    ends.fill(0);
    for part in parts.clone() {
        for pair in part {
            ends[key_of(pair)] += 1;
        }
    }

    // Each key's count becomes its start, which moves on to its end as the pairs are placed.
    let mut start = 0;
    for end in ends.iter_mut() {
        let count = *end;
        *end = start;
        start += count;
    }

    for part in parts {
        for pair in part {
            let end = &mut ends[key_of(pair)];
            sorted[*end as usize] = *pair;
            *end += 1;
        }
    }
}

/// Puts pairs in ascending order. That is quickest if they are in the order of their first numbers.
pub(crate) fn sort_pairs(pairs: Vec<Pair>) -> Vec<Pair> {
    let mut pairs = group_by_first(pairs);
    split_between_groups(&mut pairs)
        .into_par_iter()
        .for_each(sort_within_groups);
    pairs
}

/// Puts pairs in the order of their first numbers, unless they are in it already.
fn group_by_first(pairs: Vec<Pair>) -> Vec<Pair> {
    let is_out_of_order = pairs
        .par_windows(2)
        .with_min_len(2 * PAIRS_PER_TASK)
        .any(|neighbours| neighbours[0][0] > neighbours[1][0]);
    if !is_out_of_order {
        return pairs;
    }

    let key_count = pairs
        .par_iter()
        .with_min_len(2 * PAIRS_PER_TASK)
        .map(|pair| pair[0] as usize + 1)
        .max()
        .unwrap_or(0);
    let mut groups = Groups {
        pairs,
        ..Default::default()
    };
    let mut scratch = vec![[0; 2]; groups.pairs.len()];
    groups.sort(key_count, &mut scratch);
    groups.pairs
}

/// Cuts grouped pairs into slices of about [`PAIRS_PER_TASK`], none of which ends within a group.
fn split_between_groups(pairs: &mut [Pair]) -> Vec<&mut [Pair]> {
    let mut slices = Vec::new();
    let mut rest = pairs;
    while !rest.is_empty() {
        let [last_key, _] = rest[PAIRS_PER_TASK.min(rest.len() - 1)];
        let pair_count = rest.partition_point(|pair| pair[0] <= last_key);
        let (slice, later) = rest.split_at_mut(pair_count);
        slices.push(slice);
        rest = later;
    }
    slices
}

/// Sorts pairs that are in the order of their first numbers.
///
/// Groups of a few are the rule, and one pass of insertion sorts them all without a call for each.
fn sort_within_groups(pairs: &mut [Pair]) {
    for index in 1..pairs.len() {
        let pair = pairs[index];
        let mut position = index;
        while position > 0 && pairs[position - 1] > pair {
            pairs[position] = pairs[position - 1];
            position -= 1;
            if index - position > MAX_INSERTION_DISTANCE {
                pairs[position] = pair;
                sort_each_group(pairs);
                return;
            }
        }
        pairs[position] = pair;
    }
}

fn sort_each_group(pairs: &mut [Pair]) {
    for group in pairs.chunk_by_mut(|a, b| a[0] == b[0]) {
        group.sort_unstable();
    }
}
