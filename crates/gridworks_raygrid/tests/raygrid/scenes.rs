//! Casts at scenes: the CPU against every triangle of every instance, and the GPU against the CPU.

use crate::backends::{
    Gpu, assert_alike, assert_like_cpu, cast_everywhere, expect_hit, gpus, upload,
};
use crate::shapes::{
    Choices, Triangle, ball, crowd, grid_of, octahedron, quad, random_point, random_transform,
    scene_of,
};
use crate::strategies::{config, meshes};
use glam::{Affine3A, Mat3A, Vec3, Vec3A};
use gridworks_core::TriangleMesh;
use gridworks_core::random::Stream;
use gridworks_gpu::testing::devices;
use gridworks_gpu::{Device, Place};
use gridworks_raygrid::{
    ALL_LAYERS, CastRequest, Caster, GpuCaster, GridSettings, Hit, HitQuery, Instance, Outcome,
    Ray, RayGrid, RayGridError, RayOrder, Scene,
};
use proptest::prelude::*;
use std::sync::Arc;

/// What tells hits apart, in the order in which it decides which is the nearest.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
struct HitKey {
    distance: f32,
    instance: u32,
    triangle: u32,
}

impl HitKey {
    fn of(hit: Hit) -> Self {
        Self {
            distance: hit.distance,
            instance: hit.instance,
            triangle: hit.triangle,
        }
    }

    fn of_outcome(outcome: &Outcome) -> Option<Self> {
        outcome.hit().unwrap().map(Self::of)
    }
}

/// Every hit, nearest first, without the tree or the grids.
fn brute_force(scene: &Scene, ray: &Ray, layers: u32) -> Vec<HitKey> {
    let mut hits = Vec::new();
    for (index, instance) in (0..).zip(scene.instances()) {
        if instance.layers & layers == 0 {
            continue;
        }

        let transform = instance.world_from_local;
        let inverse = Mat3A::from(transform.matrix3.as_dmat3().inverse().as_mat3());
        let origin = inverse * (Vec3A::from(ray.origin) - transform.translation);
        let local_ray = Ray {
            origin: origin.into(),
            direction: inverse * ray.direction,
            ..*ray
        };
        for hit in instance.grid.cast_without_grid(&local_ray).unwrap() {
            hits.push(HitKey {
                instance: index,
                ..HitKey::of(hit)
            });
        }
    }
    hits.sort_by(|a, b| a.distance.total_cmp(&b.distance));
    hits
}

/// A ray at a vertex, which may lie on a side of the tree's boxes, from near or far. Some run along
/// an axis, and some have a range. It is `None` if the chosen instance is empty or too small.
fn ray_at_vertex(scene: &Scene, index: u32) -> Option<Ray> {
    let choices = Choices {
        stream: Stream(9),
        item: index,
    };
    let instance = &scene.instances()[choices.index(0, scene.instances().len())];
    let positions = instance.grid.mesh().positions();
    let mesh_size = positions.first()?.distance(*positions.last()?);
    let vertex = choices.one_of(1, positions);
    let target = instance.world_from_local.transform_point3(vertex);

    let distance = mesh_size * choices.one_of(2, &[0.3, 3.0, 500.0]);
    let away = if choices.one_in(3, 4) {
        choices.one_of(4, &Vec3::AXES)
    } else {
        random_point(Stream(10), index)
    };
    let origin = target + distance * away;
    let direction = target - origin;
    if direction.length() <= 1e-9 {
        return None;
    }

    let [start, end] = choices.one_of(5, &[[0.0, f32::INFINITY], [0.5, 1.0], [1.0, 1.5]]);
    Some(Ray {
        origin,
        start,
        direction,
        end,
    })
}

/// `count` instances of two meshes in three layers, and two more that coincide with the first two.
fn scene_with_ties(meshes: [TriangleMesh; 2], count: u32, stream: Stream, spread: f32) -> Scene {
    let settings = GridSettings::default();
    let grids = meshes.map(|mesh| Arc::new(RayGrid::build(mesh, &settings).unwrap()));
    let mut instances = Vec::new();
    for index in 0..count + 2 {
        let original = index % count;
        let grid = grids[original as usize % 2].clone();
        instances.push(Instance {
            layers: 1 << (index % 3),
            ..Instance::new(grid, random_transform(stream, original, spread))
        });
    }
    Scene::new(instances).unwrap()
}

fn is_odd(instance: u32) -> bool {
    instance % 2 == 1
}

fn assert_queries_equal_brute_force(scene: &Scene, ray: &Ray, layers: u32) {
    let expected = brute_force(scene, ray, layers);

    let all = scene.cast_all(ray, layers, |_| true).unwrap();
    let all: Vec<HitKey> = all.into_iter().map(HitKey::of).collect();
    assert_eq!(all, expected, "{ray:?}");

    let nearest = scene.cast(ray, HitQuery::Nearest, layers).unwrap();
    assert_eq!(nearest.map(HitKey::of), expected.first().copied());

    match scene.cast(ray, HitQuery::Any, layers).unwrap() {
        Some(any) => assert!(expected.contains(&HitKey::of(any))),
        None => assert!(expected.is_empty()),
    }

    let odd = scene.cast_filtered(ray, HitQuery::Nearest, layers, is_odd);
    let expected_odd = expected.iter().find(|hit| is_odd(hit.instance));
    assert_eq!(odd.unwrap().map(HitKey::of), expected_odd.copied());
}

fn assert_batch_equals_single_casts(scene: &Scene, rays: &[Ray], query: HitQuery) {
    let layers = 0b110;
    let mut one_by_one = Vec::new();
    for ray in rays {
        one_by_one.push(Outcome::from(scene.cast(ray, query, layers).unwrap()));
    }
    assert_eq!(scene.cast_batch(rays, query, layers), one_by_one);
}

/// A GPU rounds otherwise than the CPU, so it is held to the nearest of its hits in each layer.
fn assert_gpu_agrees_with_its_layers(gpu: &Gpu, scene: &Scene, rays: &[Ray]) {
    let by_layer = [1, 2, 4].map(|layers| gpu.cast(scene, rays, HitQuery::Nearest, layers));
    let nearest = gpu.cast(scene, rays, HitQuery::Nearest, ALL_LAYERS);
    let any = gpu.cast(scene, rays, HitQuery::Any, ALL_LAYERS);

    for index in 0..rays.len() {
        let expected = by_layer
            .iter()
            .filter_map(|outcomes| HitKey::of_outcome(&outcomes[index]))
            .min_by(|a, b| a.partial_cmp(b).unwrap());
        assert_eq!(HitKey::of_outcome(&nearest[index]), expected);
        assert_eq!(any[index].hit().unwrap().is_some(), expected.is_some());
    }
}

proptest! {
    #![proptest_config(config(48))]

    #[test]
    fn every_query_equals_brute_force(
        meshes in [meshes(), meshes()],
        count in 1..40u32,
        seed in 0..1000u64,
        spread_exponent in -3..5,
    ) {
        let scene = scene_with_ties(meshes, count, Stream(seed), 10f32.powi(spread_exponent));
        prop_assert!(scene.skipped().is_empty());
        let rays: Vec<Ray> = (0..120).filter_map(|index| ray_at_vertex(&scene, index)).collect();

        for (index, ray) in rays.iter().enumerate() {
            let layers = [ALL_LAYERS, 0b101, ALL_LAYERS][index % 3];
            assert_queries_equal_brute_force(&scene, ray, layers);
        }
        assert_batch_equals_single_casts(&scene, &rays, HitQuery::Nearest);
        assert_batch_equals_single_casts(&scene, &rays, HitQuery::Any);
        for gpu in gpus() {
            assert_gpu_agrees_with_its_layers(gpu, &scene, &rays);
        }
    }
}

/// The nearest hits of each back end.
fn nearest_everywhere(scene: &Scene, rays: &[Ray]) -> Vec<Vec<Outcome>> {
    cast_everywhere(scene, rays, HitQuery::Nearest)
}

#[test]
fn the_gpu_matches_the_cpu_among_thousands_of_instances() {
    let (scene, rays) = crowd(3000, 10_000);
    for layers in [ALL_LAYERS, 2, 0] {
        let expected = scene.cast_batch(&rays, HitQuery::Nearest, layers);
        let hit_count = expected.iter().filter_map(HitKey::of_outcome).count();
        if layers == 0 {
            assert_eq!(hit_count, 0);
        } else {
            assert!(hit_count > 1000);
        }

        for gpu in gpus() {
            assert_alike(
                &gpu.cast(&scene, &rays, HitQuery::Nearest, layers),
                &expected,
            );
        }
    }
}

/// A ball whose triangles all run anticlockwise as seen from outside.
fn outward_ball() -> Vec<Triangle> {
    let mut triangles = ball(2);
    for triangle in &mut triangles {
        let [a, b, c] = *triangle;
        if a.cross(b).dot(c) <= 0.0 {
            triangle.swap(1, 2);
        }
    }
    triangles
}

#[test]
fn no_ray_leaves_a_closed_instance_and_its_normals_point_out() {
    let triangles = outward_ball();
    let mut targets = Vec::new();
    for &[a, b, _] in &triangles {
        targets.extend([a, a.midpoint(b)]);
    }

    let local_origin = Vec3::new(0.1, 0.2, 0.3);
    let mut transforms = Vec::new();
    let mut rays = Vec::new();
    for index in 0..40 {
        let transform = random_transform(Stream(1), index, 3000.0);
        let origin = transform.transform_point3(local_origin);
        for &target in &targets {
            let direction = transform.transform_vector3(target - local_origin);
            rays.push(Ray::new(origin, direction));
        }
        transforms.push(transform);
    }

    let scene = scene_of(&grid_of(&triangles), &transforms);
    for outcomes in nearest_everywhere(&scene, &rays) {
        for (index, ray) in rays.iter().enumerate() {
            let hit = expect_hit(&outcomes[index]);
            assert_eq!(hit.instance as usize, index / targets.len());
            assert!((hit.distance - 1.0).abs() < 0.01);

            let transform = transforms[hit.instance as usize];
            let corners = triangles[hit.triangle as usize];
            let [a, b, c] = corners.map(|corner| transform.transform_vector3(corner));
            let normal = (b - a).cross(c - a).normalize();
            let outward_normal = normal * normal.dot(ray.direction).signum();
            assert!(hit.normal.abs_diff_eq(outward_normal, 1e-3));
        }
    }
}

#[test]
fn a_box_without_thickness_is_met_from_afar() {
    let mut transforms = Vec::new();
    let mut rays = Vec::new();
    for index in 0..300 {
        let centre = 5000.0 * random_point(Stream(1), index);
        transforms.push(Affine3A::from_translation(centre));

        let origin = centre + 1e4 * random_point(Stream(2), index).with_y(1.0);
        rays.push(Ray {
            origin,
            start: 0.9999,
            direction: centre - origin,
            end: 1.0001,
        });
    }

    let scene = scene_of(&grid_of(&quad(1, 0.0)), &transforms);
    for outcomes in nearest_everywhere(&scene, &rays) {
        for index in 0..300 {
            assert_eq!(expect_hit(&outcomes[index as usize]).instance, index);
        }
    }
}

fn with_range(ray: Ray, start: f32, end: f32) -> Ray {
    Ray { start, end, ..ray }
}

#[test]
fn a_range_holds_both_of_its_ends_and_nothing_more() {
    let (scene, rays) = crowd(50, 600);
    for (backend, outcomes) in nearest_everywhere(&scene, &rays).iter().enumerate() {
        let mut hits = Vec::new();
        let mut only_at_hit = Vec::new();
        let mut short_of_hit = Vec::new();
        let mut past_hit = Vec::new();
        for (outcome, &ray) in outcomes.iter().zip(&rays) {
            if let Some(hit) = outcome.hit().unwrap() {
                hits.push(hit);
                only_at_hit.push(with_range(ray, hit.distance, hit.distance));
                short_of_hit.push(with_range(ray, 0.0, hit.distance.next_down()));
                past_hit.push(with_range(ray, hit.distance.next_up(), f32::INFINITY));
            }
        }
        assert!(hits.len() > 50);

        let at_outcomes = &nearest_everywhere(&scene, &only_at_hit)[backend];
        let short_outcomes = &nearest_everywhere(&scene, &short_of_hit)[backend];
        let past_outcomes = &nearest_everywhere(&scene, &past_hit)[backend];
        for (index, &hit) in hits.iter().enumerate() {
            assert_eq!(at_outcomes[index].hit(), Ok(Some(hit)));
            assert_eq!(short_outcomes[index].hit(), Ok(None));
            if let Some(next_hit) = past_outcomes[index].hit().unwrap() {
                assert!(next_hit.distance > hit.distance);
            }
        }
    }
}

#[test]
fn a_transform_that_cannot_be_used_is_reported_and_passed_over() {
    let transforms = [
        Affine3A::from_scale(Vec3::ZERO),
        Affine3A::from_scale(Vec3::new(1.0, 0.0, 1.0)),
        Affine3A::from_scale(Vec3::NAN),
        Affine3A::from_scale(Vec3::splat(1e20)),
        Affine3A::from_scale(Vec3::splat(1e-20)),
        Affine3A::IDENTITY,
        Affine3A::from_translation(Vec3::INFINITY),
        Affine3A::from_translation(Vec3::splat(1e30)),
    ];
    let scene = scene_of(&grid_of(&octahedron()), &transforms);
    assert_eq!(scene.skipped(), [0, 1, 2, 3, 4, 6, 7]);

    for outcomes in nearest_everywhere(&scene, &[Ray::new(Vec3::ZERO, Vec3::ONE)]) {
        assert_eq!(expect_hit(&outcomes[0]).instance, 5);
    }
}

/// Halves of a quad, one behind another along z. Only the last is turned to cover the other half.
fn row_of_half_quads(count: usize) -> Scene {
    let mut transforms = Vec::new();
    for index in 0..count {
        transforms.push(Affine3A::from_translation(Vec3::Z * index as f32));
    }
    transforms[count - 1] *= Affine3A::from_rotation_z(3.0);
    scene_of(&grid_of(&quad(2, 0.0)[..1]), &transforms)
}

#[test]
fn rays_past_more_instances_than_a_lane_has_turns_for_are_not_dropped() {
    // It passes through every box, and hits only the last triangle.
    let ray = Ray::new(Vec3::new(-0.5, 0.5, -1.0), Vec3::Z);
    for outcome in nearest_everywhere(&row_of_half_quads(5000), &[ray; 3]).concat() {
        assert_eq!(expect_hit(&outcome).instance, 4999);
    }

    // Software Vulkan cuts even the workgroup's search short here, and must say so.
    let scene = row_of_half_quads(40_000);
    for outcome in nearest_everywhere(&scene, &[ray]).concat() {
        if outcome.hit() != Err(RayGridError::UnfinishedRay) {
            assert_eq!(expect_hit(&outcome).instance, 39_999);
        }
    }

    let mut caster = Caster::default();
    let orders = [nearest_order(std::slice::from_ref(&ray), ALL_LAYERS)];
    let batches = caster.cast_batches(&scene, &orders, Place::Gpu).unwrap();
    assert_eq!(expect_hit(&batches[0][0]).instance, 39_999);
}

fn nearest_order(rays: &[Ray], layers: u32) -> CastRequest<'_> {
    CastRequest {
        layers,
        ..CastRequest::new(rays)
    }
}

#[test]
fn a_caster_gives_the_same_outcomes_in_every_place() {
    let (scene, rays) = crowd(100, 2000);
    let orders = [
        nearest_order(&rays, 1),
        nearest_order(&[], 1),
        nearest_order(&rays[..700], 6),
    ];

    let mut caster = Caster::default();
    for device in devices() {
        for place in [Place::Cpu, Place::Gpu, Place::Fastest] {
            caster.choose(device.backend().into());
            let batches = caster.cast_batches(&scene, &orders, place).unwrap();
            assert_eq!(batches.len(), 3);
            assert_eq!(caster.used_gpu(), place == Place::Gpu);
            for (outcomes, order) in batches.iter().zip(orders) {
                assert_like_cpu(outcomes, &scene, order.rays, order.layers);
            }
        }
    }
}

#[test]
fn binning_changes_no_outcome() {
    let (scene, mut rays) = crowd(200, 9001);
    rays[77].origin = Vec3::NAN;
    rays[4096].origin *= 1e6;
    assert_binning_changes_no_outcome(&scene, &rays);

    // Among so few instances, binning takes the rays through empty cells, and ends some there.
    let hollow = grid_of(&ball(4));
    let transforms = [6.0, 2.0].map(|scale| Affine3A::from_scale(Vec3::splat(scale)));
    for count in 1..=2 {
        assert_binning_changes_no_outcome(&scene_of(&hollow, &transforms[..count]), &rays);
    }
}

fn assert_binning_changes_no_outcome(scene: &Scene, rays: &[Ray]) {
    for device in devices() {
        let mut caster = GpuCaster::new(device).unwrap();
        let gpu_scene = upload(device, scene);
        let mut outcomes_by_order = Vec::new();
        for order in [RayOrder::AsGiven, RayOrder::ByOrigin] {
            caster.set_order(order);
            // Another batch comes first, so that no outcome is right by being left over.
            caster.cast(&gpu_scene, rays, HitQuery::Nearest, 0).unwrap();
            let outcomes = caster.cast(&gpu_scene, rays, HitQuery::Nearest, ALL_LAYERS);
            outcomes_by_order.push(outcomes.unwrap());
        }

        assert!(outcomes_by_order[0] == outcomes_by_order[1]);
        assert_like_cpu(&outcomes_by_order[1], scene, rays, ALL_LAYERS);
    }
}
