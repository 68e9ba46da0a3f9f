//! Clumps: those that layers exclude, those that do not touch, and those with too many pairs.
//!
//! Where a test has hundreds of thousands of bodies, comparing them all would take minutes.

use crate::backends::{agreed_listing, agreed_pairs, found_on_cpu};
use crate::reference::brute_force;
use crate::scenes::{clump, collect_bodies, cube};
use gridworks_broadphase::{
    Aabb, Bodies, Body, BodyFilter, BroadphaseError, DEFAULT_MAX_PAIRS, GpuBodies, GpuBroadphase,
    GpuOutput, Pair, PairSummary, find_pairs,
};
use gridworks_core::random::Stream;
use gridworks_gpu::{AnyDevice, Buffer, Device, testing};

/// The bodies of a pool pair with plain ones, but not with each other.
const POOLED: BodyFilter = BodyFilter {
    layers: 2,
    mask: 1,
    ..BodyFilter::PLAIN
};
/// These bodies pair with those of a pool, but not with each other.
const SEES_POOL: BodyFilter = BodyFilter {
    layers: 1,
    mask: 2,
    ..BodyFilter::PLAIN
};

fn cube_at_origin(filter: BodyFilter) -> Body {
    Body {
        aabb: cube([0.0; 3], 1.0),
        filter,
    }
}

fn unit_sphere(center: [f32; 3], filter: BodyFilter) -> Body {
    Body {
        aabb: cube(center, 0.0),
        filter: BodyFilter {
            radius: 1.0,
            ..filter
        },
    }
}

/// What a search that stays on the GPU leaves there.
struct LeftOnGpu {
    /// The pairs, in ascending order.
    pairs: Vec<Pair>,
    summary: PairSummary,
}

fn search_into_buffers(device: &AnyDevice, bodies: &Bodies, max_pairs: u32) -> LeftOnGpu {
    const PAIR_CAPACITY: usize = 1 << 22;
    let pairs = Buffer::<_, Pair>::with_capacity(device, "test.pairs", PAIR_CAPACITY).unwrap();
    let summary = Buffer::<_, PairSummary>::new(device, "test.summary").unwrap();
    let output = GpuOutput {
        pairs: &*pairs,
        pair_capacity: PAIR_CAPACITY as u32,
        summary: &*summary,
    };

    let uploaded = GpuBodies::new(device, bodies).unwrap();
    let mut broadphase = GpuBroadphase::new(device).unwrap();
    device
        .submit(|recorder| broadphase.record_into(recorder, uploaded.input(), &output, max_pairs))
        .unwrap();

    let summary = summary.read(1).unwrap()[0];
    let mut pairs = pairs.read(summary.pair_count as usize).unwrap();
    pairs.sort_unstable();
    LeftOnGpu { pairs, summary }
}

/// The random numbers of one body of one scene.
struct Draws {
    scene: u64,
    id: u32,
}

impl Draws {
    /// A number below `count`. Each of a body's properties has another `stream`, below 10.
    fn below(&self, stream: u64, count: u32) -> u32 {
        Stream(10 * self.scene + stream).bits(self.id) % count
    }
}

/// A body of any kind, four times in five within a tight clump.
///
/// All are in two of the 16 low layers, but only one in `sociable_one_in` has those in its mask.
fn body_of_any_kind(scene: u64, id: u32, sociable_one_in: u32) -> Body {
    const SIDES: [f32; 5] = [0.0, 0.25, 1.0, 1.0, 3.0];
    let draws = Draws { scene, id };

    let spread = if id.is_multiple_of(5) { 200 } else { 12 };
    let corner = [0, 1, 2].map(|axis| draws.below(axis, spread) as f32 / 8.0);
    let side = SIDES[draws.below(3, 5) as usize];

    let is_sociable = draws.below(4, sociable_one_in) == 0;
    let mut layers = (1 << draws.below(5, 16)) | (1 << draws.below(6, 16));
    let mut lowest_in_mask = draws.below(7, 16);
    if is_sociable {
        layers |= 1 << 31;
    } else {
        lowest_in_mask += 16;
    }

    Body {
        aabb: cube(corner, side),
        filter: BodyFilter {
            layers,
            mask: u32::MAX << lowest_in_mask,
            radius: draws.below(8, 3) as f32 / 4.0,
            is_static: u32::from(draws.below(9, 4) == 3),
        },
    }
}

#[test]
fn crowds_of_every_kind_of_body_equal_brute_force() {
    // Few layers allow a pair in the first scenes, and most do in the last.
    for (scene, sociable_one_in) in (0..).zip([300, 100, 30, 10, 3, 1]) {
        let list = (0..2500).map(|id| body_of_any_kind(scene, id, sociable_one_in));
        let bodies = collect_bodies(list);
        let expected = brute_force(&bodies);
        assert!(expected.len() > 1000);

        assert!(found_on_cpu(&bodies).pairs == expected, "scene {scene}");

        let listing = agreed_listing(&bodies, expected.len() as u32);
        assert!(listing.is_whole, "scene {scene}");
        assert!(listing.pairs == expected, "scene {scene}");

        for device in testing::devices() {
            let left = search_into_buffers(device, &bodies, DEFAULT_MAX_PAIRS);
            assert!(left.pairs == expected, "scene {scene}");
        }
    }
}

#[test]
fn a_pool_that_layers_exclude_is_not_compared_and_still_meets_others() {
    const BODY_COUNT: u32 = 200_000;
    const PLAIN_ID: u32 = 77_777;
    let mut bodies = clump(0.0, BODY_COUNT as usize);
    bodies.filters = vec![POOLED; BODY_COUNT as usize];
    bodies.filters[PLAIN_ID as usize] = BodyFilter::PLAIN;

    let mut expected = Vec::new();
    for id in 0..BODY_COUNT {
        if id != PLAIN_ID {
            expected.push([id.min(PLAIN_ID), id.max(PLAIN_ID)]);
        }
    }
    assert!(agreed_pairs(&bodies) == expected);
}

/// A body that looks only at layers above the one that it is in. So no two such bodies see each
/// other, though all layers are in some mask.
fn body_that_sees_higher_layers(id: u32) -> Body {
    let layer = Stream(1).bits(id) % 31;
    let higher_layers = u32::MAX << (layer + 1);
    cube_at_origin(BodyFilter {
        layers: 1 << layer,
        mask: Stream(2).bits(id) & higher_layers,
        radius: 0.0,
        is_static: Stream(3).bits(id) % 2,
    })
}

#[test]
fn thousands_of_different_layers_and_masks_that_exclude_each_other_are_not_compared() {
    let mut bodies = collect_bodies((0..200_000).map(body_that_sees_higher_layers));
    let in_top_layer = BodyFilter {
        layers: 1 << 31,
        mask: 1 << 31,
        ..BodyFilter::PLAIN
    };
    bodies.filters[5] = in_top_layer;
    bodies.filters[150_000] = BodyFilter {
        is_static: 1,
        ..in_top_layer
    };
    assert_eq!(agreed_pairs(&bodies), [[5, 150_000]]);
}

/// Two spheres that touch, and far away two clumps of spheres whose boxes overlap at a corner.
pub fn clumps_that_do_not_touch() -> Bodies {
    let mut list = vec![
        unit_sphere([50.0, 0.0, 0.0], BodyFilter::PLAIN),
        unit_sphere([51.0, 0.0, 0.0], BodyFilter::PLAIN),
    ];
    for id in 2..200_002 {
        let jitter = Stream(1).unit(id) as f32 / 64.0;
        if id.is_multiple_of(2) {
            list.push(unit_sphere([jitter, 0.0, 0.0], POOLED));
        } else {
            list.push(unit_sphere([1.5, 1.5, jitter], SEES_POOL));
        }
    }
    collect_bodies(list)
}

#[test]
fn clumps_that_do_not_touch_are_left_to_the_cpu_which_does_not_compare_them() {
    let bodies = clumps_that_do_not_touch();
    let listing = agreed_listing(&bodies, DEFAULT_MAX_PAIRS);
    assert_eq!(listing.pairs, [[0, 1]]);
    assert!(listing.is_whole);

    for device in testing::devices() {
        let uploaded = GpuBodies::new(device, &bodies).unwrap();
        let input = uploaded.input();
        let mut broadphase = GpuBroadphase::new(device).unwrap();

        let found = broadphase.find_pairs(input, DEFAULT_MAX_PAIRS).unwrap();
        assert_eq!(found.pairs, [[0, 1]]);
        let on_gpu = broadphase.read_pairs(DEFAULT_MAX_PAIRS);
        assert_eq!(on_gpu, Err(BroadphaseError::TooCrowded));
    }
}

#[test]
fn a_search_that_stays_on_the_gpu_gives_up_on_a_clump_says_so_and_keeps_the_rest() {
    let sphere_clumps = clumps_that_do_not_touch();
    let mut plain_clump = clump(0.0, 200_000);
    plain_clump.boxes[..2].fill(cube([50.0; 3], 1.0));

    for device in testing::devices() {
        for bodies in [&sphere_clumps, &plain_clump] {
            let left = search_into_buffers(device, bodies, u32::MAX);
            assert_eq!(left.pairs[0], [0, 1]);
            assert_eq!(left.summary.is_whole, 0);
            assert_eq!(left.summary.needed_count, u32::MAX);
        }
    }
}

/// How many rods there are, and how many specks. The last of each kind lies where the first does.
const THIN_BODY_COUNT: u32 = 100_000;

/// Where a rod or a speck lies on a fine lattice across its length.
fn lattice_position(number: u32) -> [f32; 2] {
    let slot = number % (THIN_BODY_COUNT - 1);
    let column = slot % 400;
    let row = slot / 400;
    [column as f32 / 512.0, row as f32 / 512.0]
}

/// A long body of no width. Rods lie along two axes in turn, so that no shape of cell suits them.
fn rod(number: u32) -> Body {
    let [across, z] = lattice_position(number);
    let start = Stream(1).unit(number) as f32;
    let end = start + 100.0;

    let lies_along_y = number % (THIN_BODY_COUNT - 1) % 2 == 1;
    if lies_along_y {
        let x = across + 200.0;
        return Body::from(Aabb {
            min: [x, start, z],
            max: [x, end, z],
        });
    }
    Body::from(Aabb {
        min: [start, across, z],
        max: [end, across, z],
    })
}

fn speck(number: u32) -> Body {
    let [y, z] = lattice_position(number);
    Body::from(cube([-5.0, y, z], 0.0))
}

#[test]
fn long_thin_bodies_side_by_side_and_specks_within_one_cell_are_not_all_compared() {
    let rods = (0..THIN_BODY_COUNT).map(rod);
    let specks = (0..THIN_BODY_COUNT).map(speck);
    let bodies = collect_bodies(rods.chain(specks));

    let listing = agreed_listing(&bodies, DEFAULT_MAX_PAIRS);
    assert_eq!(listing.pairs, [[0, 99_999], [100_000, 199_999]]);
    assert!(listing.is_whole);
}

const CRATE_COUNT: u32 = 2000;

/// A floor, then the crates on it, which touch in twos, and then a clump on it.
fn floor_with_crates_and_clump(clump_size: u32) -> Bodies {
    let floor = Aabb {
        min: [-1.0; 3],
        max: [9000.0, 0.0, 2.0],
    };
    let mut list = vec![Body::from(floor)];
    for id in 1..=CRATE_COUNT {
        let x = 5.0 * id.div_ceil(2) as f32;
        let z = (id % 2) as f32;
        list.push(Body::from(cube([x, 0.0, z], 1.0)));
    }
    for _ in 0..clump_size {
        list.push(cube_at_origin(BodyFilter::PLAIN));
    }
    collect_bodies(list)
}

#[test]
fn past_the_limit_only_pairs_between_the_most_crowded_bodies_are_left_out() {
    for (clump_size, max_pairs) in [(200, 3000), (1500, 1_000_000)] {
        let bodies = floor_with_crates_and_clump(clump_size);
        let mut expected = brute_force(&bodies);
        expected.retain(|&[_, second]| second <= CRATE_COUNT);
        assert_eq!(expected.len(), 3000);

        let listing = agreed_listing(&bodies, max_pairs);
        assert!(!listing.is_whole);
        assert!(listing.pairs.len() <= max_pairs as usize);

        // The floor may keep the clump, if there is room.
        let mut pairs = listing.pairs;
        pairs.retain(|&[first, second]| first != 0 || second <= CRATE_COUNT);
        assert!(pairs == expected);
    }
}

#[test]
fn a_listing_is_whole_up_to_its_limit_exactly() {
    let bodies = clump(0.0, 1000);

    let at_limit = agreed_listing(&bodies, 499_500);
    assert!(at_limit.is_whole);
    assert!(at_limit.pairs == brute_force(&bodies));

    let past_limit = agreed_listing(&bodies, 499_499);
    assert!(!past_limit.is_whole);
    assert!(past_limit.pairs.is_empty());
    assert_eq!(
        find_pairs(&bodies, 499_499),
        Err(BroadphaseError::TooManyPairs { limit: 499_499 })
    );
}
