//! Batches on every back end: their filters, their faults, their long queries and their buffers.

use super::backends::{assert_alike, find_everywhere, gpus, hits_everywhere};
use super::cases::{Case, jumble, tiled_floor};
use crate::backends::upload;
use crate::shapes::{TOP_OF_PILE, ball, crowd, grid_of, pile, quad, scene_of};
use crate::skins::MovingCrowd;
use glam::{Affine3A, Quat, Vec3};
use gridworks_gpu::testing::baseline_device;
use gridworks_gpu::{Buffer, BufferSlice, Count, Device};
use gridworks_raygrid::{
    GpuShapeCaster, Hierarchy, Instance, MovingMesh, ParentLink, RayGridError, Scene, Section,
    Sections, Shape, ShapeBatch, ShapeOutcome, ShapeQuery,
};
use std::sync::{Arc, Mutex};

/// A cast, an overlap test and a closest point for each of `count` cases, some in one layer only.
fn mixed_queries(seed: u64, count: u32) -> Vec<ShapeQuery> {
    let mut queries = Vec::new();
    for index in 0..count {
        let case = Case::random(seed, index);
        let layers = if index % 5 == 0 { 2 } else { u32::MAX };
        let kinds = [case.cast(), case.overlap(), case.closest_point()];
        queries.extend(kinds.map(|query| query.in_layers(layers)));
    }
    queries
}

/// The three kinds of query, which all meet what lies flat at a height of up to 0.5.
fn queries_from_above() -> [ShapeQuery; 3] {
    let position = Vec3::new(0.3, 1.0, 0.1);
    [
        ShapeQuery::cast(Shape::sphere(0.25), position, Vec3::NEG_Y),
        ShapeQuery::overlap(Shape::cuboid(Vec3::new(0.1, 1.5, 0.1)), position),
        ShapeQuery::closest_point(position),
    ]
}

#[test]
fn gpus_agree_with_the_cpu() {
    for seed in 0..6 {
        let scene = if seed == 0 {
            crowd(200, 0).0
        } else {
            jumble(seed)
        };
        let outcomes = find_everywhere(&scene, &mixed_queries(seed, 700));
        let hits = outcomes[0].iter().flat_map(|found| found.hit().unwrap());
        assert!(hits.count() > 300);
        for found in &outcomes[1..] {
            assert_alike(found, &outcomes[0]);
        }
    }
}

#[test]
fn moving_meshes_are_met_like_rigid_ones_in_the_same_pose() {
    let (scene, _) = crowd(40, 0);
    let crowd = MovingCrowd::new(&scene, |mut instances| {
        for (owner, instance) in (0..).zip(&mut instances) {
            instance.owner = owner % 4;
        }
        Scene::new(instances).unwrap()
    });
    let mut queries = mixed_queries(10, 700);
    for (index, query) in (0..).zip(&mut queries) {
        query.ignored = index % 8;
    }

    let expected = crowd.frozen.shapes().find_batch(&queries);
    let hits = expected.iter().flat_map(|found| found.hit().unwrap());
    let instances = crowd.moving.instances();
    let moving_hits = hits.filter(|hit| instances[hit.instance as usize].moving.is_some());
    assert!(moving_hits.count() > 300);
    for found in find_everywhere(&crowd.moving, &queries) {
        assert_alike(&found, &expected);
    }
}

#[test]
fn a_sorted_batch_agrees_with_the_cpu_at_webgpus_limits_too() {
    let scene = jumble(7);
    let queries = mixed_queries(7, 5500);
    let mut outcomes = find_everywhere(&scene, &queries);

    let device = baseline_device();
    let mut caster = GpuShapeCaster::new(device).unwrap();
    let found = caster.find(&upload(device, &scene), scene.shapes(), &queries);
    outcomes.push(found.unwrap());
    for found in &outcomes[1..] {
        assert_alike(found, &outcomes[0]);
    }
}

#[test]
fn each_query_has_its_own_range_layers_and_owner_to_ignore() {
    const PARENT: u32 = 9;
    let grid = grid_of(&quad(1, 0.0));
    let mut instances = Vec::new();
    for index in 0..3 {
        let place = Affine3A::from_translation(Vec3::Y * (0.5 - 0.25 * index as f32));
        let mut instance = Instance::new(grid.clone(), place);
        instance.layers = 1 << index;
        instance.owner = index;
        instances.push(instance);
    }
    let links = [0, 1].map(|child| ParentLink {
        child,
        parent: PARENT,
    });
    let scene = Scene::with_hierarchy(instances, Arc::new(Hierarchy::new(links.to_vec()).unwrap()))
        .unwrap();

    for query in queries_from_above() {
        let queries = [
            query.in_layers(0b010),
            query.in_layers(0b1000),
            query.in_layers(0b011).ignoring(0),
            query.ignoring(PARENT),
        ];
        for hits in hits_everywhere(&scene, &queries) {
            let instances = hits.iter().map(|hit| hit.map(|hit| hit.instance));
            assert_eq!(Vec::from_iter(instances), [Some(1), None, Some(1), Some(2)]);
        }
    }

    let [cast, _, closest] = queries_from_above();
    let queries = [
        cast.within(0.24),
        cast.within(0.26),
        closest.within(0.49),
        closest.within(0.51),
    ];
    for hits in hits_everywhere(&scene, &queries) {
        assert_eq!(
            Vec::from_iter(hits.iter().map(Option::is_some)),
            [false, true, false, true]
        );
    }
}

#[test]
fn queries_pass_the_sections_that_are_hidden() {
    let triangles = [quad(1, 0.5), quad(1, 0.0)].concat();
    let hidden = Section {
        layers: 0,
        ..Section::default()
    };
    let shown = Section {
        first_triangle: 2,
        ..Section::default()
    };
    let mut instance = Instance::new(grid_of(&triangles), Affine3A::IDENTITY);
    instance.sections = Some(Arc::new(Sections::new(vec![hidden, shown]).unwrap()));
    for hits in hits_everywhere(&Scene::new(vec![instance]).unwrap(), &queries_from_above()) {
        assert!(hits.iter().all(|hit| hit.unwrap().triangle >= 2));
    }
}

#[test]
fn bad_queries_are_errors_and_the_rest_still_hit() {
    let scene = scene_of(&grid_of(&quad(1, 0.0)), &[Affine3A::IDENTITY]);
    let [cast, overlap, closest] = queries_from_above();
    let mut bad = vec![
        cast.within(f32::NAN),
        ShapeQuery::cast(cast.shape, Vec3::Y, Vec3::ZERO),
    ];
    for value in [f32::NAN, f32::INFINITY, f32::NEG_INFINITY, -1e13] {
        let vector = Vec3::new(1.0, value, 1.0);
        bad.extend([
            ShapeQuery::cast(cast.shape, vector, Vec3::NEG_Y),
            ShapeQuery::cast(cast.shape, Vec3::Y, vector),
            ShapeQuery::overlap(Shape::sphere(value), Vec3::Y),
            ShapeQuery::overlap(Shape::capsule(1.0, value), Vec3::Y),
            ShapeQuery::overlap(Shape::cuboid(vector), Vec3::Y),
            ShapeQuery::closest_point(vector),
            overlap.with_rotation(Quat::from_vec4(vector.extend(1.0))),
        ]);
    }
    bad.push(ShapeQuery::overlap(Shape::sphere(-1.0), Vec3::Y));
    bad.push(overlap.with_rotation(Quat::from_xyzw(0.0, 0.0, 0.0, 0.0)));
    bad.push(bytemuck::cast([7u32; 20]));

    let queries = [&bad[..], &[cast, overlap, closest]].concat();
    for outcomes in find_everywhere(&scene, &queries) {
        let (of_bad, of_good) = outcomes.split_at(bad.len());
        for outcome in of_bad {
            assert_eq!(outcome.hit(), Err(RayGridError::BadShapeQuery));
        }
        assert!(of_good.iter().all(|found| found.hit().unwrap().is_some()));
    }
    for hits in hits_everywhere(&Scene::default(), &[cast, overlap, closest]) {
        assert_eq!(hits, [None; 3]);
    }
}

#[test]
fn a_gpu_finishes_queries_that_meet_more_triangles_than_one_invocation_can_test() {
    // The pile's top triangle is a little higher in its mesh, and well higher here.
    let tall = Affine3A::from_scale(Vec3::new(1.0, 1.0, 1e4));
    let rigid = Instance::new(grid_of(&pile()), tall);
    let moving = MovingMesh::from_triangles(pile().into(), tall).unwrap();
    let aside = Instance::new(
        grid_of(&quad(0, 0.0)),
        Affine3A::from_translation(9.0 * Vec3::X),
    );
    let scenes = [vec![rigid], vec![aside, Instance::moving(moving)]];
    let scenes = scenes.map(|instances| Scene::new(instances).unwrap());

    let above = Vec3::new(0.3, 0.3, 0.5);
    let below = above.with_z(-0.5);
    let sunk = Shape::sphere(0.6);
    let queries = [
        ShapeQuery::closest_point(below),
        ShapeQuery::overlap(sunk, above),
        ShapeQuery::cast(Shape::sphere(0.1), below, Vec3::Z),
        ShapeQuery::cast(sunk, above, Vec3::NEG_Z),
    ];
    for hits in scenes
        .iter()
        .flat_map(|scene| hits_everywhere(scene, &queries))
    {
        let triangles = Vec::from_iter(hits.iter().map(|hit| hit.unwrap().triangle));
        assert_eq!(triangles, [0, TOP_OF_PILE, 0, TOP_OF_PILE]);
        assert!((hits[3].unwrap().depth - 0.11).abs() < 1e-5);
    }
}

#[test]
fn queries_hit_while_a_tree_waits_to_be_built_and_only_they_ask_for_one() {
    type Build = Box<dyn FnOnce() + Send>;
    static BUILDS: Mutex<Vec<Build>> = Mutex::new(Vec::new());

    let triangles = [ball(3), tiled_floor(7)].concat();
    let place = [Affine3A::from_scale(Vec3::new(2.0, -1.0, 1.5))];
    let queries = mixed_queries(8, 400);
    let expected = scene_of(&grid_of(&triangles), &place)
        .shapes()
        .find_batch(&queries);

    let scene = scene_of(&grid_of(&triangles), &place);
    let shapes = scene
        .shapes()
        .building_trees_with(|build| BUILDS.lock().unwrap().push(build));
    assert_eq!(
        shapes.find(&ShapeQuery::overlap(Shape::sphere(1.0), Vec3::splat(9.0))),
        Ok(None)
    );
    assert!(BUILDS.lock().unwrap().is_empty());

    for build_count in [1, 0] {
        assert_alike(&shapes.find_batch(&queries), &expected);
        for gpu in gpus() {
            assert_alike(&gpu.find(shapes, &queries), &expected);
        }
        let builds = std::mem::take(&mut *BUILDS.lock().unwrap());
        assert_eq!(builds.len(), build_count);
        builds.into_iter().for_each(|build| build());
    }
}

#[test]
fn queries_are_read_from_a_slice_whose_count_is_stored() {
    const STRIDE_WORDS: usize = 23;
    let scene = jumble(9);
    let queries = mixed_queries(9, 40);
    let expected = scene.shapes().find_batch(&queries);
    let mut words = vec![u32::MAX];
    for query in &queries {
        words.extend(bytemuck::cast::<_, [u32; 20]>(*query));
        words.extend([u32::MAX; STRIDE_WORDS - 20]);
    }

    for gpu in gpus() {
        let device = gpu.device;
        let gpu_scene = upload(device, &scene);
        let words = Buffer::from_slice(device, "test.queries", &words).unwrap();
        for (stored_count, excess_count) in [(70u32, 0), (125, 5)] {
            let counts = Buffer::from_slice(device, "test.counts", &[0, stored_count]).unwrap();
            let blank: Vec<ShapeOutcome> = bytemuck::zeroed_vec(queries.len());
            let outcomes = Buffer::from_slice(device, "test.outcomes", &blank).unwrap();
            let count = Count::Indirect {
                storage: &*counts,
                word: 1,
                max: queries.len() as u32,
            };
            let slice = BufferSlice::new(&*words, count).with_offset(4);
            let batch = ShapeBatch {
                queries: slice.with_stride(4 * STRIDE_WORDS as u32),
                outcomes: &*outcomes,
            };
            let summary = gpu.with_caster(|caster| {
                let other = Scene::default();
                let refused =
                    device.submit(|to| caster.record(to, &gpu_scene, other.shapes(), &batch));
                assert_eq!(refused, Err(RayGridError::OtherScene));
                let shapes = scene.shapes();
                device
                    .submit(|to| caster.record(to, &gpu_scene, shapes, &batch))
                    .unwrap();
                caster.summary().read(1).unwrap()[0]
            });

            assert_eq!(summary.excess_count, excess_count);
            let answered_count = (stored_count - excess_count) as usize;
            let found = outcomes.read(queries.len()).unwrap();
            assert_alike(&found[..answered_count], &expected[..answered_count]);
            assert_eq!(found[answered_count..], blank[answered_count..]);
        }
    }
}
