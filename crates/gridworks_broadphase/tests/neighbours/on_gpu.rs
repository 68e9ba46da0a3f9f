//! Builds and batches on each GPU back end, against the CPU.

use crate::gpu_index::{GpuIndex, assert_same, on_cpu};
use crate::scenes::{Scene, all_scenes, cloud, flat, layered, scatter};
use glam::Vec3;
use gridworks_broadphase::neighbours::{
    IndexSettings, MAX_K, MAX_TESTS, NeighbourBatch, NeighbourError, Neighbourhoods, PointSlices,
    QuerySlices,
};
use gridworks_gpu::testing::{baseline_device, devices};
use gridworks_gpu::{AnyDevice, BufferSlice, Count, Device};

type Slice<'a> = BufferSlice<'a, AnyDevice>;

fn both_layouts(radius: f32) -> [IndexSettings; 2] {
    [IndexSettings::default(), IndexSettings::grid(radius)]
}

fn assert_matches_cpu<D: Device>(gpu: &GpuIndex<D>, scene: &Scene, batch: NeighbourBatch) {
    let found = gpu.answer(batch, QuerySlices::default(), scene.positions.len());
    let case = format!("{}, {}, {batch:?}", gpu.device.backend(), scene.name);
    assert_same(&found.unwrap(), &on_cpu(scene, batch), &case);
}

#[test]
fn a_tree_matches_the_cpu() {
    for device in devices() {
        let mut gpu = GpuIndex::new(device);
        for scene in all_scenes() {
            gpu.build(&scene, IndexSettings::default());
            assert_eq!(gpu.summary().check(), scene.index().check());
            assert_matches_cpu(&gpu, &scene, NeighbourBatch::nearest(8));
            assert_matches_cpu(&gpu, &scene, NeighbourBatch::nearest(3).with_mask(6));
            assert_matches_cpu(&gpu, &scene, NeighbourBatch::within(scene.radius, 40));
        }
    }
}

#[test]
fn a_grid_matches_the_cpu() {
    for device in devices() {
        let mut gpu = GpuIndex::new(device);
        for scene in all_scenes() {
            gpu.build(&scene, IndexSettings::grid(scene.radius));
            assert_eq!(gpu.summary().check(), scene.index().check());
            assert_matches_cpu(&gpu, &scene, NeighbourBatch::within(scene.radius, 32));
            let nearby = NeighbourBatch::nearest(5).with_radius(scene.radius * 0.6);
            assert_matches_cpu(&gpu, &scene, nearby.with_mask(5));
        }
    }
}

#[test]
fn the_largest_k_works_within_the_default_limits() {
    let mut gpu = GpuIndex::new(baseline_device());
    let scene = cloud(300);
    gpu.build(&scene, IndexSettings::default());
    assert_matches_cpu(&gpu, &scene, NeighbourBatch::within(f32::INFINITY, MAX_K));
    let error = NeighbourError::NeighboursLeftOut { count: 300 };
    assert_eq!(gpu.summary().check(), Err(error));
}

/// A low cap shows that no query has looked at more than a small part of the points.
#[test]
fn uneven_density_outliers_and_piles_cost_a_tree_few_tests() {
    let mut positions = Vec::from_iter(scatter(30, 4000).map(|point| point * 0.3 + 900.0));
    positions.extend(scatter(31, 4000).map(|point| point * 1e-6));
    positions.extend(scatter(32, 1000).map(|point| point * 1e12));
    positions.extend([Vec3::new(-5.0, 2.0, 1.0); 3000]);
    let scene = Scene::new("uneven", 1.0, positions);
    for device in devices() {
        let mut gpu = GpuIndex::new(device);
        gpu.build(&scene, IndexSettings::default().with_max_tests(600));
        assert_matches_cpu(&gpu, &scene, NeighbourBatch::nearest(4));
    }
}

/// After rounding, the whole crowd is equally far from these places.
#[test]
fn far_places_get_the_lowest_indices_of_a_large_crowd() {
    let scene = Scene::new("crowd", 1.0, scatter(35, 200_000).collect());
    let places = Vec::from_iter(scatter(36, 8).map(|point| point * 3e12));
    for device in devices() {
        let mut gpu = GpuIndex::new(device);
        gpu.build(&scene, IndexSettings::default());
        let places = gpu.upload(&places);
        let queries = QuerySlices {
            positions: Some(Slice::new(&places, 8)),
            masks: None,
        };
        let found = gpu.answer(NeighbourBatch::nearest(16), queries, 8).unwrap();
        assert_eq!(found.check(), Ok(()));
        for neighbours in found.iter() {
            assert!(neighbours.iter().map(|neighbour| neighbour.index).eq(0..16));
        }
    }
}

#[test]
fn other_places_are_answered_with_their_masks() {
    let scene = layered();
    let mut places = Vec::from_iter(scatter(33, 300).map(|point| point * 9.0));
    places[1].x = f32::INFINITY;
    places[5].x = f32::NAN;
    places[7] *= 1e9;
    let masks = Vec::from_iter((0..300).map(|place| place % 5));
    let batches = [NeighbourBatch::nearest(2), NeighbourBatch::within(2.0, 20)];

    for device in devices() {
        let mut gpu = GpuIndex::new(device);
        let place_buffer = gpu.upload(&places);
        let mask_buffer = gpu.upload(&masks);
        for (settings, batch) in both_layouts(2.0).into_iter().zip(batches) {
            let mut expected = Neighbourhoods::default();
            let index = scene.index();
            index
                .neighbours_at(&places, batch, Some(&masks), |_, _| true, &mut expected)
                .unwrap();

            gpu.build(&scene, settings);
            let queries = QuerySlices {
                positions: Some(Slice::new(&place_buffer, 300)),
                masks: Some(Slice::new(&mask_buffer, 300)),
            };
            assert_same(
                &gpu.answer(batch, queries, 300).unwrap(),
                &expected,
                "places",
            );
            assert_eq!(gpu.summary().invalid_query_count, 1);
        }
    }
}

#[test]
fn each_point_can_have_its_own_mask() {
    let scene = layered();
    let masks = Vec::from_iter((0..600).map(|point| point % 7));
    let batch = NeighbourBatch::nearest(2);
    let mut expected = Neighbourhoods::default();
    let index = scene.index();
    index
        .neighbours_of_all(batch, Some(&masks), |_, _| true, &mut expected)
        .unwrap();

    for device in devices() {
        let mut gpu = GpuIndex::new(device);
        gpu.build(&scene, IndexSettings::default());
        let masks = gpu.upload(&masks);
        let queries = QuerySlices {
            positions: None,
            masks: Some(Slice::new(&masks, 600)),
        };
        assert_same(
            &gpu.answer(batch, queries, 600).unwrap(),
            &expected,
            "masks",
        );
    }
}

#[test]
fn flat_points_are_read_from_within_structs_up_to_a_stored_count() {
    let mut scene = flat();
    let to_struct = |position: &Vec3| [f32::NAN, position.x, position.y, f32::NAN, 1.0];
    let structs = Vec::from_iter(scene.positions.iter().map(to_struct));
    scene.positions.truncate(450);

    for device in devices() {
        let mut gpu = GpuIndex::new(device);
        let structs = gpu.upload(&structs);
        let counts = gpu.upload(&[450u32, 703]);
        let points_up_to = |word| {
            let count = Count::Indirect {
                storage: &*counts,
                word,
                max: 700,
            };
            PointSlices {
                positions: Slice::new(&structs, count).with_offset(4).with_stride(20),
                layers: None,
                is_2d: true,
            }
        };
        for settings in both_layouts(scene.radius) {
            gpu.build_from(points_up_to(1), settings).unwrap();
            let error = NeighbourError::CountAboveMax { excess_count: 3 };
            assert_eq!(gpu.summary().check(), Err(error));

            gpu.build_from(points_up_to(0), settings).unwrap();
            let batch = NeighbourBatch::nearest(6).with_radius(scene.radius);
            let found = gpu.answer(batch, QuerySlices::default(), 700).unwrap();
            assert!(found.iter().take(450).eq(on_cpu(&scene, batch).iter()));
            assert_eq!(
                found.count(450).0,
                u32::MAX,
                "a row past the count is not written"
            );
            assert_eq!(gpu.summary().check(), Ok(()));
        }
    }
}

#[test]
fn the_cap_stops_queries_in_a_clump_and_says_so() {
    let mut scene = cloud(200);
    scene
        .positions
        .extend(scatter(34, 500).map(|point| point * 0.1 + 101.0));
    let batch = NeighbourBatch::nearest(4).with_radius(2.0);
    let expected = on_cpu(&scene, batch);

    for device in devices() {
        let mut gpu = GpuIndex::new(device);
        gpu.build(&scene, IndexSettings::grid(2.0).with_max_tests(450));
        let found = gpu.answer(batch, QuerySlices::default(), 700).unwrap();
        let mut count = 0;
        for point in 0..700 {
            if found.count(point).is_capped() {
                count += 1;
            } else {
                assert!(point < 200);
                assert_eq!(found.of(point), expected.of(point));
            }
        }
        assert_eq!(found.check(), Err(NeighbourError::Capped { count }));
        assert_eq!(gpu.summary().check(), found.check());
    }
}

#[test]
fn what_is_past_a_limit_is_refused_before_anything_runs() {
    let mut gpu = GpuIndex::new(&devices()[0]);
    let answer = |gpu: &GpuIndex<_>, batch, count| gpu.answer(batch, QuerySlices::default(), count);
    let nearest = NeighbourBatch::nearest(1);
    assert_eq!(answer(&gpu, nearest, 1), Err(NeighbourError::NotBuilt));

    gpu.build(&cloud(10), IndexSettings::grid(2.0));
    let too_far = answer(&gpu, nearest, 10);
    assert!(matches!(
        too_far,
        Err(NeighbourError::RadiusAboveGrid { .. })
    ));
    let too_many = answer(&gpu, NeighbourBatch::within(1.0, MAX_K + 1), 10);
    assert_eq!(too_many, Err(NeighbourError::BadK { k: MAX_K + 1 }));
    let too_short = answer(&gpu, NeighbourBatch::within(1.0, 4), 9);
    assert!(matches!(too_short, Err(NeighbourError::Gpu(_))));

    let positions = gpu.upload(&[Vec3::ZERO]);
    let uncapped = IndexSettings::default().with_max_tests(MAX_TESTS + 1);
    for settings in [
        IndexSettings::grid(0.0),
        IndexSettings::grid(f32::NAN),
        uncapped,
    ] {
        assert!(
            gpu.build_from(Slice::new(&positions, 1).into(), settings)
                .is_err()
        );
    }
    let too_many = Slice::new(&positions, u32::MAX).into();
    let refused = gpu.build_from(too_many, IndexSettings::default());
    assert!(matches!(refused, Err(NeighbourError::TooManyPoints { .. })));
    assert!(gpu.index.buffers().is_none());
}

#[test]
fn an_index_takes_under_60_bytes_for_each_point() {
    // Just past a power of two and of eight, the table and the tree have the most spare room.
    let mut scene = cloud(8193);
    scene.layers = Some(vec![1; 8193]);
    for settings in both_layouts(2.0) {
        let device = devices()[0].for_job();
        let mut gpu = GpuIndex::new(&device);
        gpu.build(&scene, settings);
        assert!(device.memory().held_bytes() < 60 * 8193);
    }
}
