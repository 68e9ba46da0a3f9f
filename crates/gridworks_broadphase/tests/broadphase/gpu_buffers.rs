//! `GpuBroadphase` on its buffers and on the caller's, and on a device with nothing to spare.

use crate::backends::found_on_cpu;
use crate::reference::brute_force_of_boxes;
use crate::scenes::{clump, cube};
use gridworks_broadphase::{
    Aabb, Bodies, BodyFilter, BroadphaseError, DEFAULT_MAX_PAIRS, Found, GpuBodies, GpuBroadphase,
    GpuInput, GpuOutput, MAX_BOXES, Pair, PairSummary,
};
use gridworks_core::random::Stream;
use gridworks_gpu::{AnyDevice, Buffer, Device, GpuError, testing};

#[test]
fn overflow_reports_the_room_needed_and_loses_nothing() {
    let bodies = clump(1.0, 200);
    for device in testing::devices() {
        let mut broadphase = GpuBroadphase::new(device).unwrap();
        let uploaded = GpuBodies::new(device, &bodies).unwrap();
        let input = uploaded.input();

        device
            .run(|recorder| broadphase.record(recorder, input, DEFAULT_MAX_PAIRS))
            .unwrap();
        let status = broadphase.status().read(1).unwrap()[0];
        assert_eq!(broadphase.pairs().capacity(), 1024);
        assert_eq!(status.pair_count(DEFAULT_MAX_PAIRS), Ok(19_900));

        let found = broadphase.find_pairs(input, DEFAULT_MAX_PAIRS).unwrap();
        assert_eq!(found.sorted().pairs, brute_force_of_boxes(&bodies.boxes));
    }
}

#[test]
fn a_count_of_boxes_just_past_its_limit_is_refused() {
    let device = testing::baseline_device();
    let count = MAX_BOXES + 1;
    let boxes = Buffer::<_, Aabb>::new(device, "test.boxes").unwrap();
    let input = GpuInput {
        boxes: &*boxes,
        traits: None,
        count,
    };

    let result = GpuBroadphase::new(device).unwrap().find_pairs(&input, 9);
    assert_eq!(result, Err(BroadphaseError::TooManyBoxes { count }));
}

/// A search from and into buffers of the caller's, with room for 1,000 pairs.
struct BufferSearch<'a> {
    device: &'a AnyDevice,
    broadphase: GpuBroadphase<AnyDevice>,
    boxes: Buffer<AnyDevice, Aabb>,
    pairs: Buffer<AnyDevice, Pair>,
    summary: Buffer<AnyDevice, PairSummary>,
}

impl<'a> BufferSearch<'a> {
    fn new(device: &'a AnyDevice, boxes: &[Aabb]) -> Self {
        Self {
            device,
            broadphase: GpuBroadphase::new(device).unwrap(),
            boxes: Buffer::from_slice(device, "test.boxes", boxes).unwrap(),
            pairs: Buffer::with_capacity(device, "test.pairs", 1000).unwrap(),
            summary: Buffer::new(device, "test.summary").unwrap(),
        }
    }

    /// Submits a search that takes the buffers to have these sizes.
    fn submit(&mut self, box_count: usize, pair_capacity: u32) -> Result<(), BroadphaseError> {
        let input = GpuInput {
            boxes: &*self.boxes,
            traits: None,
            count: box_count,
        };
        let output = GpuOutput {
            pairs: &*self.pairs,
            pair_capacity,
            summary: &*self.summary,
        };
        self.device.submit(|recorder| {
            self.broadphase
                .record_into(recorder, &input, &output, DEFAULT_MAX_PAIRS)
        })
    }
}

fn is_short_buffer(result: Result<(), BroadphaseError>) -> bool {
    matches!(
        result,
        Err(BroadphaseError::Gpu(GpuError::ShortBuffer { .. }))
    )
}

#[test]
fn pairs_go_to_the_callers_buffers_and_short_ones_are_refused() {
    let mut boxes = Vec::new();
    for id in 0..500 {
        boxes.push(cube([id as f32 * 0.4, 0.0, 0.0], 1.0));
    }

    for device in testing::devices() {
        let mut search = BufferSearch::new(device, &boxes);
        search.submit(500, 1000).unwrap();

        let expected_summary = PairSummary {
            groups: [4, 1, 1],
            pair_count: 997,
            needed_count: 997,
            is_whole: 1,
            invalid_count: 0,
        };
        assert_eq!(search.summary.read(1).unwrap(), [expected_summary]);
        let found = Found {
            pairs: search.pairs.read(997).unwrap(),
            invalid: None,
        };
        assert_eq!(found.sorted().pairs, brute_force_of_boxes(&boxes));

        assert!(is_short_buffer(search.submit(501, 1000)));
        assert!(is_short_buffer(search.submit(500, 1001)));
    }
}

fn mixed_filter(id: u32) -> BodyFilter {
    BodyFilter {
        layers: 1 + id % 3,
        mask: 1 + id % 2,
        radius: (id % 4) as f32 / 8.0,
        is_static: u32::from(id % 5 == 4),
    }
}

#[test]
fn the_least_device_finds_the_cpus_pairs() {
    const BODY_COUNT: u32 = 20_000;
    let around_all = cube([0.0; 3], 41.0);
    let mut boxes = vec![around_all];
    for id in 1..BODY_COUNT {
        let corner = [0, 1, 2].map(|axis| 40.0 * Stream(axis).unit(id) as f32);
        boxes.push(cube(corner, 1.0));
    }
    let plain = Bodies::from(boxes.clone());
    let filtered = Bodies {
        boxes,
        filters: (0..BODY_COUNT).map(mixed_filter).collect(),
        ..Bodies::default()
    };

    let device = testing::baseline_device();
    let mut broadphase = GpuBroadphase::new(device).unwrap();
    for bodies in [plain, filtered] {
        let uploaded = GpuBodies::new(device, &bodies).unwrap();
        let input = uploaded.input();
        let found = broadphase.find_pairs(input, DEFAULT_MAX_PAIRS).unwrap();
        assert!(found.pairs.len() > 10_000);
        assert!(found.sorted() == found_on_cpu(&bodies));
    }
}
