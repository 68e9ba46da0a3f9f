//! Holds the CPU to parry3d, which is asked about every triangle in turn.
//!
//! Where a shape grazes a triangle, either answer is right. So each result must lie between
//! parry3d's for a slightly larger and for a slightly smaller shape.

use super::cases::{Case, Form, jumble, triangles_in_world};
use crate::shapes::Triangle;
use crate::strategies::config;
use glam::Vec3;
use gridworks_raygrid::ShapeHit;
use parry3d::math::Pose;
use parry3d::query::{self, ShapeCastOptions};
use parry3d::shape::{self, SharedShape};
use proptest::prelude::*;

const CASES_PER_SCENE: u32 = 30;
const MARGIN: f32 = 3e-3;

fn parry_shape(form: Form) -> SharedShape {
    match form {
        Form::Capsule {
            radius,
            half_length: 0.0,
        } => SharedShape::ball(radius),
        Form::Capsule {
            radius,
            half_length,
        } => SharedShape::capsule_y(half_length, radius),
        Form::Cuboid(half_size) => SharedShape::cuboid(half_size.x, half_size.y, half_size.z),
    }
}

/// parry3d's triangles need an area, so those of no width become segments.
fn parry_triangle([a, b, c]: Triangle) -> SharedShape {
    if (b - a).cross(c - a).length() > 1e-5 {
        return SharedShape::triangle(a, b, c);
    }
    let end = if a.distance(b) > a.distance(c) { b } else { c };
    if end == a {
        return SharedShape::segment(a, a + 1e-5);
    }
    SharedShape::new(shape::Segment::new(a, end))
}

/// The distance from the case's shape at `position` to a triangle. It is negative by their depth,
/// and may be infinite if they are far apart.
fn gap(case: &Case, position: Vec3, triangle: Triangle) -> f32 {
    let pose = Pose::from_parts(position, case.rotation);
    let shape = parry_shape(case.form);
    let triangle = parry_triangle(triangle);

    // parry3d's distance is only approximate for a round shape, and exact for a capsule's core.
    if let Form::Capsule {
        radius,
        half_length,
    } = case.form
        && half_length > 0.0
    {
        let core = shape::Segment::new(-half_length * Vec3::Y, half_length * Vec3::Y);
        let distance = query::distance(&pose, &core, &Pose::IDENTITY, &*triangle).unwrap();
        if distance > MARGIN {
            return distance - radius;
        }
    }
    let contact = query::contact(&pose, &*shape, &Pose::IDENTITY, &*triangle, 0.1);
    contact.unwrap().map_or(f32::INFINITY, |found| found.dist)
}

fn least_gap(case: &Case, mesh: &[Triangle]) -> f32 {
    let gaps = mesh
        .iter()
        .map(|&triangle| gap(case, case.position, triangle));
    gaps.fold(f32::INFINITY, f32::min)
}

/// How far the case's shape comes when it is `margin` larger, or infinity if nothing stops it.
fn first_impact(case: &Case, margin: f32, meshes: &[Vec<Triangle>]) -> f32 {
    let pose = Pose::from_parts(case.position, case.rotation);
    let shape = parry_shape(case.form.grown(margin));
    let options = ShapeCastOptions::with_max_time_of_impact(case.range);
    let mut first = f32::INFINITY;
    for &triangle in meshes.iter().flatten() {
        // The triangle comes first, since parry3d 0.27 does not turn the first shape's velocity.
        let impact = query::cast_shapes(
            &Pose::IDENTITY,
            Vec3::ZERO,
            &*parry_triangle(triangle),
            &pose,
            case.direction,
            &*shape,
            options,
        );
        if let Some(impact) = impact.unwrap() {
            first = first.min(impact.time_of_impact);
        }
    }
    first
}

/// Checks that a hit's barycentrics rebuild its point, and gives its triangle.
#[track_caller]
fn triangle_of(hit: &ShapeHit, meshes: &[Vec<Triangle>]) -> Triangle {
    let [a, b, c] = meshes[hit.instance as usize][hit.triangle as usize];
    let [u, v] = hit.barycentrics;
    assert!(u >= 0.0 && v >= 0.0 && u + v <= 1.0001, "{hit:?}");
    assert!(
        hit.point.distance(a + u * (b - a) + v * (c - a)) < 1e-4,
        "{hit:?}"
    );
    assert!(hit.normal.is_normalized(), "{hit:?}");
    [a, b, c]
}

/// Checks that a hit's point is in the shape at `position`, and that the step along its normal by
/// its depth leaves the shape touching the triangle from that side.
#[track_caller]
fn assert_contact(case: &Case, position: Vec3, hit: &ShapeHit, meshes: &[Vec<Triangle>]) {
    let triangle = triangle_of(hit, meshes);
    let pose = Pose::from_parts(position, case.rotation);
    let outside = parry_shape(case.form).distance_to_point(&pose, hit.point, true);
    assert!(outside < MARGIN, "{outside} {case:?} {hit:?}");

    let step = 0.05;
    let clear = position + hit.normal * (hit.depth + step);
    let gap = gap(case, clear, triangle);
    assert!((gap - step).abs() < MARGIN, "{gap} {case:?} {hit:?}");
}

proptest! {
    #![proptest_config(config(100))]

    #[test]
    fn casts_stop_where_parry_says(seed in 0..1_000_000u64) {
        let scene = jumble(seed);
        let meshes = triangles_in_world(&scene);
        let mut hit_count = 0;
        for index in 0..CASES_PER_SCENE {
            let case = Case::random(seed, index);
            if meshes.iter().any(|mesh| least_gap(&case, mesh) < MARGIN) {
                continue;
            }
            let earliest = first_impact(&case, MARGIN, &meshes);
            let latest = first_impact(&case, -MARGIN, &meshes);

            let hit = scene.shapes().find(&case.cast()).unwrap();
            let distance = hit.map_or(f32::INFINITY, |hit| hit.distance);
            let bounds = earliest..=latest;
            prop_assert!(bounds.contains(&distance), "{bounds:?} {case:?} {hit:?}");
            if let Some(hit) = hit {
                let position = case.position + hit.distance * case.direction;
                assert_contact(&case, position, &hit, &meshes);
                prop_assert_eq!(hit.depth, 0.0);
                hit_count += 1;
            }
        }
        prop_assert!(hit_count > 0);
    }

    #[test]
    fn overlaps_are_as_deep_as_parry_says(seed in 0..1_000_000u64) {
        let scene = jumble(seed);
        let meshes = triangles_in_world(&scene);
        for index in 0..CASES_PER_SCENE {
            let mut case = Case::random(seed, index);
            case.position *= 0.6;
            let gaps = Vec::from_iter(meshes.iter().map(|mesh| least_gap(&case, mesh)));
            let depth = -gaps.iter().copied().fold(f32::INFINITY, f32::min);

            let Some(hit) = scene.shapes().find(&case.overlap()).unwrap() else {
                prop_assert!(depth < MARGIN, "{depth} {case:?}");
                continue;
            };
            prop_assert!((hit.depth - depth).abs() < MARGIN, "{depth} {case:?} {hit:?}");
            assert_contact(&case, case.position, &hit, &meshes);

            let each = scene.shapes().find_overlaps(&case.overlap(), |_| true).unwrap();
            prop_assert_eq!(each[0], hit);
            for (instance, gap) in gaps.into_iter().enumerate() {
                let hits = each.iter().filter(|hit| hit.instance == instance as u32);
                prop_assert!(gap.abs() < MARGIN || hits.count() == usize::from(gap < 0.0));
            }
        }
    }

    #[test]
    fn closest_points_are_as_near_as_parry_says(seed in 0..1_000_000u64) {
        let scene = jumble(seed);
        let meshes = triangles_in_world(&scene);
        for index in 0..CASES_PER_SCENE {
            let case = Case::random(seed, index);
            let mut distance = f32::INFINITY;
            for &triangle in meshes.iter().flatten() {
                let projected = parry_triangle(triangle).project_local_point(case.position, true);
                distance = distance.min(projected.point.distance(case.position));
            }

            let Some(hit) = scene.shapes().find(&case.closest_point()).unwrap() else {
                prop_assert!(distance > case.range - MARGIN, "{distance} {case:?}");
                continue;
            };
            triangle_of(&hit, &meshes);
            prop_assert!(hit.distance <= case.range);
            prop_assert!((hit.distance - distance).abs() < 1e-3, "{distance} {case:?} {hit:?}");
            let rebuilt = hit.point + hit.distance * hit.normal;
            prop_assert!(rebuilt.distance(case.position) < 1e-4, "{case:?} {hit:?}");
        }
    }
}
