//! Compares plain lists of pairs in ascending order. Start at [`ended_and_started`].

use super::pair::{Pair, has_marked_index};
use rayon::prelude::*;

/// Comparing fewer pairs is not worth waking a thread for.
const PAIRS_PER_COMPARISON: usize = 1 << 14;

/// The pairs that have ended on the way to `newer`, and those that have started.
///
/// A pair of a replaced body that is in both lists has done both.
pub(super) fn ended_and_started(
    older: &[Pair],
    newer: &[Pair],
    is_replaced: &[bool],
) -> (Vec<Pair>, Vec<Pair>) {
    let (ended, started): (Vec<_>, Vec<_>) = split_alike(older, newer)
        .into_par_iter()
        .map(|[older, newer]| {
            let mut ended = Vec::new();
            let mut started = Vec::new();
            let end = |pair| ended.push(pair);
            let start = |pair| started.push(pair);
            visit_unshared(older, newer, is_replaced, end, start);
            (ended, started)
        })
        .unzip();
    (ended.concat(), started.concat())
}

/// Those of `pairs` that `other` lacks, or that have a replaced body.
pub(super) fn without(pairs: &[Pair], other: &[Pair], is_replaced: &[bool]) -> Vec<Pair> {
    let mut rest = Vec::new();
    let mut other = other;
    for &pair in pairs {
        other = skip_to(other, pair);
        if other.first() != Some(&pair) || has_marked_index(pair, is_replaced) {
            rest.push(pair);
        }
    }
    rest
}

/// The pairs of which either index is marked.
pub(super) fn of_marked(pairs: &[Pair], is_marked: &[bool]) -> Vec<Pair> {
    let parts: Vec<Vec<Pair>> = pairs
        .par_chunks(PAIRS_PER_COMPARISON)
        .map(|part| {
            let pairs = part.iter().copied();
            pairs
                .filter(|&pair| has_marked_index(pair, is_marked))
                .collect()
        })
        .collect();
    parts.concat()
}

/// What is left of `pairs` from `bound` on. The steps double, so a short skip is a quick one.
fn skip_to(pairs: &[Pair], bound: Pair) -> &[Pair] {
    let mut end = 1;
    while end < pairs.len() && pairs[end - 1] < bound {
        end *= 2;
    }
    let nearby = &pairs[..end.min(pairs.len())];
    &pairs[nearby.partition_point(|&pair| pair < bound)..]
}

/// Cuts two lists at the same pairs, so that each two parts can be compared on their own.
fn split_alike<'a>(mut left: &'a [Pair], mut right: &'a [Pair]) -> Vec<[&'a [Pair]; 2]> {
    let mut parts = Vec::new();
    while left.len().min(right.len()) > PAIRS_PER_COMPARISON {
        let (left_part, left_rest) = left.split_at(PAIRS_PER_COMPARISON);
        let right_count = right.partition_point(|&pair| pair < left_rest[0]);
        let (right_part, right_rest) = right.split_at(right_count);
        parts.push([left_part, right_part]);
        left = left_rest;
        right = right_rest;
    }
    parts.push([left, right]);
    parts
}

/// Visits the pairs that only one of two lists has, and on both sides those of a replaced body.
#[inline]
fn visit_unshared(
    left: &[Pair],
    right: &[Pair],
    is_replaced: &[bool],
    mut visit_left: impl FnMut(Pair),
    mut visit_right: impl FnMut(Pair),
) {
    let mut left_index = 0;
    let mut right_index = 0;
    while left_index < left.len() && right_index < right.len() {
        let left_pair = left[left_index];
        let right_pair = right[right_index];
        if left_pair == right_pair {
            if !is_replaced.is_empty() && has_marked_index(left_pair, is_replaced) {
                visit_left(left_pair);
                visit_right(right_pair);
            }
            left_index += 1;
            right_index += 1;
        } else if left_pair < right_pair {
            visit_left(left_pair);
            left_index += 1;
        } else {
            visit_right(right_pair);
            right_index += 1;
        }
    }
    left[left_index..].iter().copied().for_each(visit_left);
    right[right_index..].iter().copied().for_each(visit_right);
}
