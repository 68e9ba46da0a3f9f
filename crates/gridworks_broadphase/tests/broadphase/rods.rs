//! Long, thin bodies in all directions. The crate's own tests count the CPU's work on them.

use crate::backends::{agreed_listing, agreed_pairs, found_on_cpu};
use crate::reference::{brute_force, brute_force_of_boxes};
use crate::scenes::{collect_bodies, cube};
use glam::{Quat, Vec3};
use gridworks_broadphase::{
    Aabb, Bodies, Body, BodyFilter, BroadphaseError, DEFAULT_MAX_PAIRS, Pair, Shape, find_pairs,
};
use gridworks_core::random::Stream;

/// The side of the cube that the rods cross.
const SIDE: f32 = 256.0;

/// A random point of the cube, on a lattice so that bodies often touch exactly.
fn point(stream: u64, id: u32) -> Vec3 {
    let steps = [0, 1, 2].map(|axis| (Stream(3 * stream + axis).bits(id) % 4096) as f32);
    Vec3::from(steps) * (SIDE / 4096.0)
}

fn mixed_filter(id: u32) -> BodyFilter {
    let draw = Stream(99).bits(id);
    BodyFilter {
        layers: 1 + draw % 3,
        mask: 1 + draw / 3 % 3,
        radius: 0.0,
        is_static: u32::from((draw / 9).is_multiple_of(3)),
    }
}

/// A plain rod along the axis that `id` chooses, of a quarter to all of the cube's side.
fn plain_rod(id: u32, thickness: f32) -> Aabb {
    let axis = id as usize % 3;
    let mut min = point(0, id);
    let mut max = min + thickness;
    min[axis] = point(1, id).x * 0.375;
    max[axis] = SIDE - point(1, id).y * 0.375;
    Aabb {
        min: min.into(),
        max: max.into(),
    }
}

/// Plain rods, and among them small boxes, spheres, a few wide boxes and infinite ones.
fn plain_rods_and_others(count: u32) -> Bodies {
    let mut list = Vec::new();
    for id in 0..count {
        let mut body = Body {
            aabb: plain_rod(id, (id % 5) as f32 / 8.0),
            filter: mixed_filter(id),
        };
        match id % 500 {
            0 => body.aabb = cube(point(0, id).into(), 30.0),
            1 => body.aabb.max[id as usize % 3] = f32::INFINITY,
            2..40 => body.aabb = cube(point(0, id).into(), 0.5),
            40..80 => body.filter.radius = 0.125,
            _ => {}
        }
        list.push(body);
    }
    collect_bodies(list)
}

/// Capsules, beams, bullets, balls and plain rods. `scale` can flatten them into a plane.
fn rods_of_every_kind(count: u32, scale: Vec3, offset: Vec3) -> Bodies {
    let mut bodies = Bodies::default();
    for id in 0..count {
        let start = point(0, id) * scale + offset;
        let end = point(1, id) * scale + offset;
        let turn = Quat::from_rotation_arc(Vec3::X, (end - start).normalize());
        let shape = match id % 5 {
            0 => Shape::capsule(start, end, 0.5),
            1 => Shape::cuboid(start, turn, Vec3::new(60.0, 0.7, 0.0)),
            2 => Shape::sphere(start, 1.0).with_sweep(end - start, 0.5 + (id % 2) as f32),
            3 => Shape::sphere(start, 4.0),
            _ => {
                let Aabb { min, max } = plain_rod(id, 1.0);
                bodies.boxes.push(Aabb {
                    min: (Vec3::from(min) * scale + offset).into(),
                    max: (Vec3::from(max) * scale + offset).into(),
                });
                bodies.filters.push(mixed_filter(id));
                continue;
            }
        };
        bodies.push_shape(shape, mixed_filter(id));
    }
    bodies
}

#[test]
fn plain_rods_among_other_boxes_equal_brute_force() {
    let bodies = plain_rods_and_others(4000);
    let expected = brute_force(&bodies);
    assert!(expected.len() > 1000);
    assert!(agreed_pairs(&bodies) == expected);
}

#[test]
fn plain_rods_equal_brute_force_at_any_scale() {
    for (scale, offset) in [
        (1e-30, 0.0),
        (1e-40, 0.0),
        (1e12, -1e14),
        (1e28, 0.0),
        (1.0, 4e6),
    ] {
        let mut boxes = plain_rods_and_others(1200).boxes;
        for aabb in &mut boxes {
            aabb.min = aabb.min.map(|coordinate| coordinate * scale + offset);
            aabb.max = aabb.max.map(|coordinate| coordinate * scale + offset);
        }
        let expected = brute_force_of_boxes(&boxes);
        assert!(
            agreed_listing(&boxes.into(), DEFAULT_MAX_PAIRS).pairs == expected,
            "{scale}"
        );
    }
}

#[test]
fn a_gpu_finishes_crossed_rods_within_the_work_that_it_may_spend_on_each_body() {
    // To compare them all would be 12 times that work.
    let boxes: Vec<Aabb> = (0..50_000).map(|id| plain_rod(id, 1.0 / 64.0)).collect();
    assert!(agreed_pairs(&boxes.into()).len() > 10_000);
}

#[test]
fn rods_of_every_kind_equal_brute_force_in_3d_in_2d_and_far_away() {
    let flat = Vec3::new(1.0, 1.0, 0.0);
    let far = Vec3::new(3e5, -2e4, 0.0);
    for (count, scale, offset) in [
        (1500, Vec3::ONE, Vec3::ZERO),
        (600, flat, Vec3::ZERO),
        (1000, Vec3::ONE, far),
    ] {
        let bodies = rods_of_every_kind(count, scale, offset);
        let expected = brute_force(&bodies);
        assert!(expected.len() > 500);
        assert!(found_on_cpu(&bodies).pairs == expected, "{count}");
        assert!(agreed_listing(&bodies, DEFAULT_MAX_PAIRS).pairs == expected);

        let listing = agreed_listing(&bodies, expected.len() as u32);
        assert!(listing.is_whole && listing.pairs == expected, "{count}");
        let limit = expected.len() as u32 - 1;
        assert_eq!(
            find_pairs(&bodies, limit),
            Err(BroadphaseError::TooManyPairs { limit })
        );
    }
}

#[test]
fn past_the_limit_rods_lose_only_the_pairs_within_their_bundle() {
    const LOOSE_COUNT: u32 = 1000;
    let mut bodies = rods_of_every_kind(LOOSE_COUNT, Vec3::ONE, Vec3::ZERO);
    let expected = find_pairs(&bodies, DEFAULT_MAX_PAIRS)
        .unwrap()
        .sorted()
        .pairs;
    let beside = Shape::capsule(Vec3::splat(-200.0), Vec3::new(-200.0, 0.0, 200.0), 1.0);
    for _ in 0..500 {
        bodies.push_shape(beside, BodyFilter::PLAIN);
    }

    let listing = agreed_listing(&bodies, 100_000);
    assert!(!listing.is_whole);
    let is_loose = |pair: &Pair| pair[1] < LOOSE_COUNT;
    assert!(listing.pairs.iter().all(is_loose) && listing.pairs == expected);
}
