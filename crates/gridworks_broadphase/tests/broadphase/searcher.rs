//! `Searcher` over many steps, and without the card that it was asked for.

use crate::backends::{found_on_cpu, searcher_on};
use crate::scenes::{clump, cube};
use gridworks_broadphase::{
    Bodies, BroadphaseError, DEFAULT_MAX_PAIRS, Dirty, Pair, PairSet, Searcher,
};
use gridworks_core::random::Stream;
use gridworks_gpu::{Backend, Choice, GpuError, Place, testing};
use std::collections::BTreeSet;

/// Resizes `bodies`, moves a third of them and gives a tenth other layers. New ones get both.
fn change_bodies(bodies: &mut Bodies, step: u64, body_count: u32) -> Dirty {
    let old_count = bodies.boxes.len() as u32;
    bodies.resize(body_count as usize);

    let mut dirty = Dirty::default();
    for id in 0..body_count {
        let is_new = id >= old_count;
        let draw = Stream(step).bits(id);
        if is_new || draw.is_multiple_of(3) {
            let corner = [1, 2, 3].map(|axis| Stream(10 * step + axis).unit(id) as f32 * 30.0);
            bodies.boxes[id as usize] = cube(corner, 1.0);
            dirty.boxes.push(id);
        }
        if is_new || draw.is_multiple_of(10) {
            bodies.filters[id as usize].layers = Stream(step + 99).bits(id) % 4;
            dirty.filters.push(id);
        }
    }
    dirty
}

fn assert_differences_lead_from(older: &[Pair], newer: &[Pair]) {
    let packed_older = PairSet::new(older.to_vec());
    let packed_newer = PairSet::new(newer.to_vec());
    let differences = packed_older.differences(&packed_newer, &[]);

    let older: BTreeSet<Pair> = older.iter().copied().collect();
    let newer: BTreeSet<Pair> = newer.iter().copied().collect();
    let ended = older.difference(&newer).copied();
    let started = newer.difference(&older).copied();
    assert!(differences.ended.iter().eq(ended));
    assert!(differences.started.iter().eq(started));
}

#[test]
fn a_gpu_that_gets_only_changes_keeps_up_and_differences_lead_from_each_result_to_the_next() {
    const BODY_COUNTS: [u32; 8] = [9000, 9000, 30_000, 12_000, 12_000, 20_000, 0, 5000];
    /// The GPU misses the changes of this step.
    const CPU_STEP: u64 = 3;

    for backend in testing::backends() {
        let mut searcher = searcher_on(backend);
        let mut bodies = Bodies::default();
        let mut last_pairs = Vec::new();
        for (step, body_count) in (0..).zip(BODY_COUNTS) {
            let mut dirty = change_bodies(&mut bodies, step, body_count);
            if step % 3 == 2 {
                dirty.boxes.clear();
                dirty.has_all_boxes = true;
            }
            let place = if step == CPU_STEP {
                Place::Cpu
            } else {
                Place::Gpu
            };

            let found = searcher.find_pairs(&bodies, Some(&dirty), place, DEFAULT_MAX_PAIRS);
            let pairs = found.unwrap().sorted().pairs;
            assert!(pairs == found_on_cpu(&bodies).pairs, "step {step}");
            assert_eq!(searcher.used_gpu(), step != CPU_STEP, "step {step}");

            assert_differences_lead_from(&last_pairs, &pairs);
            last_pairs = pairs;
        }
    }
}

#[test]
fn a_gpu_lists_short_and_long_groups_of_pairs_in_ascending_order() {
    for floor_side in [0.0, 4.0, 30.0] {
        let mut bodies = Bodies::default();
        change_bodies(&mut bodies, 0, 30_000);
        bodies.boxes[5] = cube([0.0; 3], floor_side);
        bodies.filters[5].layers = 1;
        let expected = found_on_cpu(&bodies).pairs;
        for backend in testing::backends() {
            let mut searcher = searcher_on(backend);
            let listing = searcher.list_pairs(&bodies, None, Place::Gpu, DEFAULT_MAX_PAIRS);
            assert!(listing.unwrap().pairs.iter().eq(expected.clone()));
            assert!(searcher.used_gpu());
        }
    }
}

fn missing_card(backend: Backend) -> Choice {
    Choice {
        backend,
        card: Some(999),
    }
}

#[test]
fn a_card_that_is_missing_fails_a_request_for_cuda_and_only_moves_the_automatic_choice() {
    let bodies = clump(0.0, 2);
    let mut searcher = Searcher::default();

    for place in [Place::Fastest, Place::Gpu] {
        searcher.choose(missing_card(Backend::Cuda));
        let result = searcher.find_pairs(&bodies, None, place, 9);
        assert!(matches!(
            result,
            Err(BroadphaseError::Gpu(GpuError::NoDevice {
                backend: "CUDA",
                ..
            }))
        ));
    }

    searcher.choose(missing_card(Backend::Auto));
    for is_first_search in [true, false] {
        let found = searcher.find_pairs(&bodies, None, Place::Gpu, 9).unwrap();
        assert_eq!(found.pairs, [[0, 1]]);
        assert!(!searcher.used_gpu());

        let fallback = searcher.take_fallback();
        assert_eq!(fallback.notice.is_some(), is_first_search);
    }
}
