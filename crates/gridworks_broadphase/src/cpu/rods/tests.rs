//! Counts the work of searches, which no timer could do as surely.

use super::collector::Collector;
use super::search::Rods;
use crate::aabb::Aabb;
use crate::bodies::{Bodies, BodyFilter};
use crate::cpu::index::Index;
use crate::shapes::shape::Shape;
use glam::{EulerRot, Quat, Vec3};
use gridworks_core::random::Stream;
use std::sync::atomic::Ordering;

const LENGTH: f32 = 1000.0;

fn random_vector(stream: u64, id: u32) -> Vec3 {
    Vec3::from([0, 1, 2].map(|axis| Stream(3 * stream + axis).unit(id) as f32))
}

/// One of `count` rods through a cube along each axis in turn, with a few partners each.
fn crossed_rod(id: u32, count: u32) -> Aabb {
    let mut min = random_vector(0, id) * LENGTH;
    let mut max = min + 2.0 * LENGTH / count as f32;
    min[id as usize % 3] = 0.0;
    max[id as usize % 3] = LENGTH;
    Aabb {
        min: min.into(),
        max: max.into(),
    }
}

fn plain_rods(count: u32) -> Bodies {
    let boxes: Vec<Aabb> = (0..count).map(|id| crossed_rod(id, count)).collect();
    boxes.into()
}

fn turned_rods(count: u32) -> Bodies {
    let turn = Quat::from_euler(EulerRot::XYZ, 0.4, 0.7, 1.1);
    let mut bodies = Bodies::default();
    for Aabb { min, max } in plain_rods(count).boxes {
        let half_size = (Vec3::from(max) - Vec3::from(min)) / 2.0;
        let shape = Shape::cuboid(turn * (Vec3::from(min) + half_size), turn, half_size);
        bodies.push_shape(shape, BodyFilter::PLAIN);
    }
    bodies
}

fn capsules_with(count: u32, filter: BodyFilter) -> Bodies {
    let mut bodies = Bodies::default();
    for id in 0..count {
        let [start, end] = [1, 2].map(|stream| random_vector(stream, id) * LENGTH);
        bodies.push_shape(Shape::capsule(start, end, LENGTH / count as f32), filter);
    }
    bodies
}

/// The pieces that a search moves and the pairs of them that it tests, for each body.
fn work_per_body(bodies: &Bodies) -> usize {
    let mut index = Index::default();
    index.build(bodies).unwrap();
    assert!(index.is_slowed_by_rods(bodies));

    let collector = Collector::up_to(usize::MAX);
    Rods::new(bodies).search(&collector);
    let work = collector.work.load(Ordering::Relaxed) / bodies.boxes.len();
    println!("{} bodies: {work}", bodies.boxes.len());
    work
}

#[test]
fn rods_in_three_directions_take_hardly_more_work_each_when_there_are_ten_times_as_many() {
    for rods in [plain_rods, turned_rods] {
        let few = work_per_body(&rods(3000));
        let many = work_per_body(&rods(30_000));
        // To test all would be 15,000 for each.
        assert!(many < 400 && many < 2 * few, "{few}, then {many}");
    }
}

#[test]
fn the_work_for_a_capsule_in_any_direction_grows_as_the_root_of_their_number() {
    let few = work_per_body(&capsules_with(2000, BodyFilter::PLAIN));
    let many = work_per_body(&capsules_with(18_000, BodyFilter::PLAIN));
    assert!(many < 2500 && many < 4 * few, "{few}, then {many}");
}

#[test]
fn rods_that_layers_exclude_are_not_compared_with_each_other() {
    let bullet = BodyFilter {
        layers: 2,
        mask: 1,
        ..BodyFilter::PLAIN
    };
    let mut bodies = capsules_with(20_000, bullet);
    bodies.filters[7] = BodyFilter::PLAIN;
    assert!(work_per_body(&bodies) < 20);
}

#[test]
fn past_the_limit_a_bundle_of_rods_is_not_compared_in_full() {
    let bodies = Bodies::from(vec![crossed_rod(0, 100); 20_000]);
    let collector = Collector::of_uncrowded(20_000, 16);
    Rods::new(&bodies).search(&collector);
    assert!(collector.work.load(Ordering::Relaxed) < 200 * 20_000);
}

#[test]
fn a_few_walls_leave_all_bodies_in_the_grid() {
    let mut bodies = plain_rods(30);
    for id in 0..10_000 {
        let min = random_vector(3, id) * LENGTH;
        bodies.boxes.push(Aabb {
            min: min.into(),
            max: (min + 10.0).into(),
        });
    }
    let mut index = Index::default();
    index.build(&bodies).unwrap();
    assert!(!index.is_slowed_by_rods(&bodies));
}
