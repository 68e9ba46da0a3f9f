//! The CPU against brute force, and the GPU against the CPU.

use gridworks_broadphase::{
    Aabb, BroadphaseError, DEFAULT_MAX_PAIRS, Found, GpuBroadphase, InvalidBoxes, Pair, find_pairs,
};
use gridworks_core::random::Stream;
use gridworks_gpu::{Buffer, Device, WgpuDevice};
use proptest::prelude::*;
use std::sync::{LazyLock, Mutex};

static DEVICE: LazyLock<WgpuDevice> = LazyLock::new(|| WgpuDevice::request().unwrap());
static GPU: LazyLock<Mutex<GpuBroadphase<WgpuDevice>>> =
    LazyLock::new(|| Mutex::new(GpuBroadphase::new(&*DEVICE).unwrap()));

fn upload(boxes: &[Aabb]) -> Buffer<WgpuDevice, Aabb> {
    Buffer::from_slice(&*DEVICE, "test.boxes", boxes).unwrap()
}

/// The result, once both back ends have given the same one.
fn agreed(boxes: &[Aabb], max_pairs: u32) -> Result<Found, BroadphaseError> {
    let on_cpu = find_pairs(boxes, max_pairs).map(Found::sorted);
    let on_gpu = GPU.lock().unwrap().find_pairs(&upload(boxes), boxes.len(), max_pairs).map(Found::sorted);
    assert!(on_gpu == on_cpu, "wgpu differs from the CPU");
    on_cpu
}

fn pairs(boxes: &[Aabb]) -> Vec<Pair> {
    agreed(boxes, DEFAULT_MAX_PAIRS).unwrap().pairs
}

fn brute_force(boxes: &[Aabb]) -> Vec<Pair> {
    let share_a_point =
        |a: &Aabb, b: &Aabb| (0..3).all(|k| [a.min[k], b.min[k]].iter().all(|&low| low <= a.max[k] && low <= b.max[k]));
    let all = (0..boxes.len()).flat_map(|i| (i + 1..boxes.len()).map(move |j| [i, j]));
    all.filter(|&[i, j]| share_a_point(&boxes[i], &boxes[j])).map(|pair| pair.map(|index| index as u32)).collect()
}

fn cube(min: [f32; 3], side: f32) -> Aabb {
    Aabb { min, max: min.map(|low| low + side) }
}

/// On a lattice, so that boxes often touch exactly; now and then a value that breaks careless code.
fn interval() -> impl Strategy<Value = (f32, f32)> {
    let odd = || {
        prop::sample::select(vec![
            0.0,
            -0.0,
            1e-42,
            -1e-42,
            3e12,
            -3e12,
            f32::MAX,
            f32::MIN,
            f32::INFINITY,
            f32::NEG_INFINITY,
            f32::NAN,
            -f32::NAN,
        ])
    };
    let sides = prop_oneof![12 => 0..6i32, 1 => 0..90i32];
    prop_oneof![30 => (-20..20i32, sides).prop_map(|(low, side)| (low as f32 / 4.0, (low + side) as f32 / 4.0)), 1 => (odd(), odd())]
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 96, rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn pairs_equal_brute_force(
        intervals in prop::collection::vec([interval(), interval(), interval()], 0..500),
        scale in prop::array::uniform3(prop::sample::select(vec![1.0f32, 1.0, 1.0, 0.0, 1e-30, 1e-3, 37.0, 1e28])),
        offset in prop::sample::select(vec![0.0f32, 0.0, 1e6]),
    ) {
        let corner = |values: [f32; 3]| [0, 1, 2].map(|axis| values[axis] * scale[axis] + offset);
        let boxes: Vec<_> = intervals.iter().map(|axes| Aabb { min: corner(axes.map(|axis| axis.0)), max: corner(axes.map(|axis| axis.1)) }).collect();
        prop_assert_eq!(pairs(&boxes), brute_force(&boxes));
    }
}

#[test]
fn touching_boxes_are_a_pair_and_tiny_gaps_are_not() {
    let between = |low: f32, high: f32| Aabb { min: [low, 0.0, 0.0], max: [high, 1.0, 1.0] };
    assert_eq!(pairs(&[between(-1.0, -0.0), between(0.0, 1.0), between(1e-44, 1.0)]), [[0, 1], [1, 2]]);
}

#[test]
fn a_nan_box_is_reported_and_a_far_one_does_no_harm() {
    let boxes =
        [cube([0.0; 3], 1.0), cube([0.5; 3], 1.0), cube([0.0, -3e12, 0.0], 1.0), cube([0.0, f32::NAN, 0.0], 1.0)];
    let expected = Found { pairs: vec![[0, 1]], invalid: Some(InvalidBoxes { count: 1, first: 3 }) };
    assert_eq!(agreed(&boxes, DEFAULT_MAX_PAIRS), Ok(expected));
}

#[test]
fn overflow_reports_the_room_needed_and_loses_nothing() {
    let boxes = [cube([1.0; 3], 1.0); 200];
    let (mut gpu, buffer) = (GpuBroadphase::new(&*DEVICE).unwrap(), upload(&boxes));
    DEVICE.run(|recorder| gpu.record(recorder, &buffer, 200, DEFAULT_MAX_PAIRS)).unwrap();
    assert_eq!(gpu.pairs().capacity(), 1024);
    assert_eq!(gpu.status().read(1).unwrap()[0].pair_count(DEFAULT_MAX_PAIRS), Ok(19_900));
    assert_eq!(gpu.find_pairs(&buffer, 200, DEFAULT_MAX_PAIRS).unwrap().sorted().pairs, brute_force(&boxes));
}

#[test]
fn the_limit_on_pairs_is_exact() {
    let boxes = [cube([1.0; 3], 1.0); 200];
    assert_eq!(agreed(&boxes, 19_900).unwrap().pairs.len(), 19_900);
    assert_eq!(agreed(&boxes, 19_899), Err(BroadphaseError::TooManyPairs { limit: 19_899 }));
}

#[test]
fn a_count_that_would_wrap_32_bits_is_an_error() {
    assert_eq!(
        agreed(&vec![cube([1.0; 3], 1.0); 92_683], 1 << 20),
        Err(BroadphaseError::TooManyPairs { limit: 1 << 20 })
    );
}

#[test]
fn a_floor_meets_more_boxes_than_one_invocation_may_loop_over() {
    let unit = |i, axis| Stream(axis).unit(i) as f32;
    let mut boxes: Vec<_> =
        (0..90_000).map(|i| cube([unit(i, 0) * 600.0, unit(i, 1) * 0.2, unit(i, 2) * 600.0], 0.5)).collect();
    boxes[0] = Aabb { min: [-1.0; 3], max: [601.0, 0.25, 601.0] };
    assert_eq!(pairs(&boxes).iter().filter(|pair| pair[0] == 0).count(), 89_999);
}
