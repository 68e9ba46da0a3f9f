//! Packed sets of pairs against the standard library's sets.

use gridworks_broadphase::{MAX_BOXES, Pair, PairSet, Partners};
use gridworks_core::random::Stream;
use std::collections::BTreeSet;

const INDEX_COUNT: u32 = 3000;
/// The index that stands for another body in the newer of two sets.
const REPLACED_INDEX: u32 = 7;

/// Pairs with a dense corner, a sparse rest, and a stretch of indices that have no pair.
fn random_pairs(seed: u64, draw_count: u32) -> BTreeSet<Pair> {
    let mut pairs = BTreeSet::new();
    for draw in 0..draw_count {
        let range = if draw % 2 == 0 {
            0..150
        } else {
            1000..INDEX_COUNT
        };
        let width = range.end - range.start;
        let a = range.start + Stream(2 * seed).bits(draw) % width;
        let b = range.start + Stream(2 * seed + 1).bits(draw) % width;
        if a != b {
            pairs.insert([a.min(b), a.max(b)]);
        }
    }
    pairs
}

/// Packs the pairs from descending order, so that the set has to sort them.
fn pack(pairs: &BTreeSet<Pair>) -> PairSet {
    PairSet::new(pairs.iter().rev().copied().collect())
}

/// The pairs in each form that a set can have.
fn both_forms(pairs: &BTreeSet<Pair>) -> [PairSet; 2] {
    let plain = PairSet::from_ascending(pairs.iter().copied().collect());
    [pack(pairs), plain]
}

/// The pairs of `set` that `other` lacks, or that have the replaced index.
fn not_kept(set: &BTreeSet<Pair>, other: &BTreeSet<Pair>) -> Vec<Pair> {
    let mut pairs = Vec::new();
    for pair in set {
        if !other.contains(pair) || pair.contains(&REPLACED_INDEX) {
            pairs.push(*pair);
        }
    }
    pairs
}

#[test]
fn a_set_gives_its_pairs_back_in_order() {
    let mut pairs = random_pairs(1, 30_000);
    pairs.insert([70_000, MAX_BOXES as u32 - 1]);

    let packed = pack(&pairs);
    assert_eq!(packed.iter().len(), pairs.len());
    assert!(packed.iter().eq(pairs));
    assert_eq!(PairSet::default().iter().next(), None);
}

#[test]
fn unions_and_differences_are_those_of_plain_sets() {
    let mut is_replaced = vec![false; 100];
    is_replaced[REPLACED_INDEX as usize] = true;
    let sets = [
        random_pairs(1, 60_000),
        random_pairs(2, 40_000),
        random_pairs(3, 1),
        BTreeSet::new(),
    ];

    for older in &sets {
        for newer in &sets {
            let union: Vec<Pair> = older.union(newer).copied().collect();
            let ended = not_kept(older, newer);
            let started = not_kept(newer, older);
            let newer_forms = both_forms(newer);
            for older in &both_forms(older) {
                for newer in &newer_forms {
                    assert!(older.union(newer).iter().eq(union.clone()));

                    let differences = older.differences(newer, &is_replaced);
                    assert!(differences.ended.iter().eq(ended.clone()));
                    assert!(differences.started.iter().eq(started.clone()));
                    assert!(older.without(newer, &is_replaced).iter().eq(ended.clone()));
                }
            }
        }
    }
}

#[test]
fn the_pairs_of_marked_indices_come_from_both_sides() {
    let pairs = random_pairs(1, 60_000);
    let mut is_marked = vec![false; 2001];
    is_marked[7] = true;
    is_marked[2000] = true;
    let mut expected = pairs.clone();
    expected.retain(|pair| pair.contains(&7) || pair.contains(&2000));
    for set in both_forms(&pairs) {
        assert!(set.of_marked(&is_marked).iter().eq(expected.clone()));
    }
}

#[test]
fn partners_come_from_both_sides_of_a_pair() {
    let pairs = random_pairs(1, 30_000);
    // The last of these indices is out of range.
    let mut expected_by_index = vec![BTreeSet::new(); INDEX_COUNT as usize + 1];
    for &[first, second] in &pairs {
        expected_by_index[first as usize].insert(second);
        expected_by_index[second as usize].insert(first);
    }

    let partners = Partners::new(&pack(&pairs), INDEX_COUNT as usize);
    for (index, expected) in (0..).zip(expected_by_index) {
        assert!(partners.of(index).eq(expected), "{index}");
    }
}
