//! Casts at one grid: the CPU against brute force and an f64 test, and the GPU against the CPU.

use crate::backends::{cast_everywhere, expect_hit};
use crate::shapes::{
    Choices, TOP_OF_PILE, Triangle, ball, grid_of, octahedron, pile, quad, random_point,
    random_triangle, scene_of,
};
use crate::strategies::{config, meshes, settings};
use glam::{Affine3A, Quat, Vec3};
use gridworks_core::random::Stream;
use gridworks_raygrid::{GridSettings, HitQuery, Outcome, Ray, RayGrid, RayGridError};
use proptest::prelude::*;
use std::sync::Arc;

/// The outcomes of each back end for a grid that is not moved.
fn cast_at_grid(grid: &Arc<RayGrid>, rays: &[Ray], query: HitQuery) -> Vec<Vec<Outcome>> {
    cast_everywhere(&scene_of(grid, &[Affine3A::IDENTITY]), rays, query)
}

/// The nearest hits of each back end among `triangles`.
fn cast_at_triangles(triangles: &[Triangle], rays: &[Ray]) -> Vec<Vec<Outcome>> {
    cast_at_grid(&grid_of(triangles), rays, HitQuery::Nearest)
}

/// A ray from inside the grid, outside it, far away or a plane of voxels, towards or just past a
/// triangle. Some have a component that is tiny, or zero of either sign.
fn hard_ray(grid: &RayGrid, triangles: &[Triangle], index: u32) -> Ray {
    let choices = Choices {
        stream: Stream(5),
        item: index,
    };

    let layout = grid.subgrids().next().unwrap().layout;
    let spread = choices.one_of(0, &[0.5, 0.5, 2.0, 3000.0]);
    let share_of_grid = random_point(Stream(6), index) * spread + 0.5;
    let mut in_voxels = share_of_grid * layout.voxel_counts().as_vec3();
    if choices.one_in(1, 3) {
        in_voxels = in_voxels.round();
    }
    let mut origin = layout.corner + layout.voxel_size * in_voxels;

    let [a, b, c] = if triangles.is_empty() {
        Triangle::default()
    } else {
        choices.one_of(2, triangles)
    };
    let on_far_edge = b.lerp(c, Stream(7).unit(index) as f32);
    let target = a.lerp(on_far_edge, 1.2 * Stream(8).unit(index) as f32);

    let mut direction = (target - origin).normalize_or(Vec3::X);
    if choices.one_in(3, 3) {
        let axis = choices.index(4, 3);
        origin[axis] = target[axis];
        direction[axis] = choices.one_of(5, &[0.0, -0.0, 1e-30, -1e-9]);
    }
    let length: f32 = choices.one_of(6, &[1.0, 1e-4, 50.0]);
    Ray::new(origin, direction * length)
}

/// The valid ones among `count` hard rays.
fn hard_rays(grid: &RayGrid, count: u32) -> Vec<Ray> {
    let triangles: Vec<Triangle> = grid.mesh().triangles().collect();
    let rays = (0..count).map(|index| hard_ray(grid, &triangles, index));
    rays.filter(Ray::is_valid).collect()
}

/// A ray that starts inside is not moved up to the grid, so it is the very same ray in any grid.
fn starts_inside(ray: &Ray, grid: &RayGrid) -> bool {
    grid.subgrids().all(|parts| {
        let layout = parts.layout;
        let in_voxels = (ray.origin - layout.corner) / layout.voxel_size;
        let share = in_voxels / layout.voxel_counts().as_vec3();
        share.min_element() > 1e-4 && share.max_element() < 0.9999
    })
}

proptest! {
    #![proptest_config(config(40))]

    #[test]
    fn hits_equal_brute_force(mesh in meshes(), settings in settings()) {
        let grid = Arc::new(RayGrid::build(mesh, &settings).unwrap());
        let mut rays = hard_rays(&grid, 400);
        for ray in &rays {
            let expected = grid.cast_without_grid(ray).unwrap().first().copied();
            prop_assert_eq!(grid.cast(ray, HitQuery::Nearest).unwrap(), expected, "{:?}", ray);
            prop_assert_eq!(grid.cast(ray, HitQuery::Any).unwrap().is_some(), expected.is_some());
        }

        // The GPU rounds otherwise, so it is held to the same mesh in a grid of one list.
        let one_list = GridSettings { top_density: 0.0, leaf_density: 0.0, ..Default::default() };
        let coarse = Arc::new(RayGrid::build(grid.mesh().clone(), &one_list).unwrap());
        prop_assume!(rays.len() > 300);
        rays.retain(|ray| starts_inside(ray, &grid) && starts_inside(ray, &coarse));

        let nearest = cast_at_grid(&grid, &rays, HitQuery::Nearest).concat();
        let any = cast_at_grid(&grid, &rays, HitQuery::Any).concat();
        let expected = cast_at_grid(&coarse, &rays, HitQuery::Nearest).concat();
        for index in 0..expected.len() {
            let expected_hit = expected[index].hit().unwrap();
            prop_assert_eq!(nearest[index].hit().unwrap(), expected_hit);
            prop_assert_eq!(any[index].hit().unwrap().is_some(), expected_hit.is_some());
        }
    }
}

/// The distance at which a ray's line meets a triangle, by Möller and Trumbore's test in f64.
fn exact_distance(ray: &Ray, corners: Triangle) -> Option<f64> {
    let [a, b, c] = corners.map(Vec3::as_dvec3);
    let direction = ray.direction.as_dvec3();
    let from_a = ray.origin.as_dvec3() - a;
    let p = direction.cross(c - a);
    let q = from_a.cross(b - a);
    let determinant = (b - a).dot(p);

    let u = from_a.dot(p) / determinant;
    let v = direction.dot(q) / determinant;
    if u.min(v).min(1.0 - u - v) >= 0.0 {
        return Some((c - a).dot(q) / determinant);
    }
    None
}

#[derive(Clone, Copy)]
struct ExactHit {
    distance: f64,
    triangle: u32,
}

fn exact_nearest_hit(ray: &Ray, triangles: &[Triangle]) -> Option<ExactHit> {
    let range = f64::from(ray.start)..=f64::from(ray.end);
    let mut hits = Vec::new();
    for (triangle, &corners) in (0..).zip(triangles) {
        if let Some(distance) = exact_distance(ray, corners)
            && range.contains(&distance)
        {
            hits.push(ExactHit { distance, triangle });
        }
    }
    hits.into_iter()
        .min_by(|a, b| a.distance.total_cmp(&b.distance))
}

#[test]
fn every_back_end_finds_what_an_f64_test_finds() {
    let mut triangles = Vec::new();
    for index in 0..500 {
        triangles.push(random_triangle(Stream(1), index, 0.2));
    }
    let mut rays = Vec::new();
    for index in 0..3000 {
        let from = random_point(Stream(2), index);
        rays.push(Ray {
            origin: 2.0 * from,
            start: 0.3,
            direction: random_point(Stream(3), index) - from,
            end: 2.5,
        });
    }

    let outcomes_by_backend = cast_at_triangles(&triangles, &rays);
    let mut hit_count = 0;
    for (index, ray) in rays.iter().enumerate() {
        let expected = exact_nearest_hit(ray, &triangles);
        for outcomes in &outcomes_by_backend {
            let Some(expected) = expected else {
                assert_eq!(outcomes[index].hit(), Ok(None));
                continue;
            };
            let hit = expect_hit(&outcomes[index]);
            assert_eq!(hit.triangle, expected.triangle);
            assert!((f64::from(hit.distance) - expected.distance).abs() < 1e-3);
            hit_count += 1;
        }
    }
    assert!(hit_count > 2000);
}

#[test]
fn no_ray_leaks_through_a_vertex_or_an_edge() {
    let origin = Vec3::new(0.1, 0.2, 0.3);
    for split_count in 0..5 {
        let triangles = ball(split_count);
        let mut rays = Vec::new();
        for &[a, b, c] in &triangles {
            for target in [a, b, c, a.midpoint(b), b.midpoint(c), c.midpoint(a)] {
                rays.push(Ray::new(origin, target - origin));
            }
        }

        for outcome in cast_at_triangles(&triangles, &rays).concat() {
            assert!((expect_hit(&outcome).distance - 1.0).abs() < 1e-4);
        }
    }
}

#[test]
fn negative_zeros_in_a_direction_do_not_drift() {
    let mut cube = Vec::new();
    for axis in 0..3 {
        cube.extend(quad(axis, -1.0));
        cube.extend(quad(axis, 1.0));
    }
    let ray = Ray::new(Vec3::new(0.3, 5.0, 0.2), Vec3::new(-0.0, -1.0, -0.0));

    for outcome in cast_at_triangles(&cube, &[ray]).concat() {
        let hit = expect_hit(&outcome);
        assert!((hit.distance - 4.0).abs() < 1e-6);
        assert_eq!(hit.normal, Vec3::Y);
    }
}

#[test]
fn barycentrics_rebuild_the_point() {
    let triangles = quad(2, 0.0);
    let ray = Ray::new(Vec3::new(-0.5, 0.25, 2.0), Vec3::NEG_Z);

    for outcome in cast_at_triangles(&triangles, &[ray]).concat() {
        let hit = expect_hit(&outcome);
        assert_eq!(hit.triangle, 1);

        let [a, b, c] = triangles[1];
        let [u, v] = hit.barycentrics;
        let point = a * (1.0 - u - v) + b * u + c * v;
        assert!(point.abs_diff_eq(Vec3::new(-0.5, 0.25, 0.0), 1e-6));
    }
}

#[test]
fn a_list_too_long_for_one_invocation_is_searched_to_its_end() {
    let from_above = Ray::new(Vec3::new(0.2, 0.2, 0.001), Vec3::NEG_Z);
    let from_below = Ray::new(Vec3::new(0.2, 0.2, -0.001), -Vec3::NEG_Z);

    for outcomes in cast_at_triangles(&pile(), &[from_above, from_below]) {
        assert_eq!(expect_hit(&outcomes[0]).triangle, TOP_OF_PILE);
        assert_eq!(expect_hit(&outcomes[1]).triangle, 0);
    }
}

#[test]
fn the_nearest_instance_is_hit_under_any_scale() {
    let grid = grid_of(&quad(2, 0.0));
    let rotation = Quat::from_rotation_y(0.5);
    let mirroring_scale = Vec3::new(3.0, 0.5, -2.0);
    let transforms = [
        Affine3A::from_rotation_translation(rotation, Vec3::Z * 9.0),
        Affine3A::from_scale_rotation_translation(mirroring_scale, rotation, Vec3::Z * 4.0),
        Affine3A::from_rotation_translation(rotation, Vec3::Z * 6.0),
    ];
    let rays = [Ray::new(Vec3::ZERO, Vec3::Z)];

    let scene = scene_of(&grid, &transforms);
    for outcome in cast_everywhere(&scene, &rays, HitQuery::Nearest).concat() {
        let hit = expect_hit(&outcome);
        assert_eq!(hit.instance, 1);
        assert!((hit.distance - 4.0).abs() < 1e-5);
        assert!(hit.normal.abs_diff_eq(rotation * Vec3::NEG_Z, 1e-5));
    }

    let empty_scene = scene_of(&grid, &[]);
    for outcome in cast_everywhere(&empty_scene, &rays, HitQuery::Nearest).concat() {
        assert_eq!(outcome.hit(), Ok(None));
    }
}

#[test]
fn bad_rays_are_reported() {
    let rays = [
        Ray::new(Vec3::new(0.0, f32::NAN, 0.0), Vec3::ONE),
        Ray::new(Vec3::ZERO, Vec3::INFINITY),
        Ray::new(Vec3::ZERO, Vec3::ZERO),
        Ray {
            end: f32::NAN,
            ..Ray::new(Vec3::ZERO, Vec3::ONE)
        },
    ];
    let scene = scene_of(&grid_of(&octahedron()), &[Affine3A::IDENTITY; 2]);
    for outcome in cast_everywhere(&scene, &rays, HitQuery::Nearest).concat() {
        assert_eq!(outcome.hit(), Err(RayGridError::BadRay));
    }
}
