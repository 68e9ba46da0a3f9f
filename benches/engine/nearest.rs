//! Times the way from moving entities to the 8 nearest of each, and to those within a radius.

use crate::apps::stepping_app;
use crate::random::random_vector;
use crate::timing::{median, milliseconds};
use bevy::ecs::system::SystemId;
use bevy::prelude::*;
use bevy_gridworks::prelude::*;
use kiddo::{Eytzinger, KdTree, SquaredEuclidean, VecOfArenas};
use std::hint::black_box;
use std::num::NonZero;
use std::time::Instant;

const K: u32 = 8;
const TIMED_FRAMES: usize = 41;
/// Each unit has a cube of this side to itself on average.
const SPACING: f32 = 7.0;
/// About a hundred units lie within this distance of each.
const RADIUS: f32 = 20.0;

/// What a unit has found, so that no search can be left out.
#[derive(Component, Default)]
struct Found(f32);

type Units<'w, 's> = Query<'w, 's, (Entity, &'static mut Found)>;

/// Prints a line for each way in which `unit_count` units can look around. Each time
/// includes building the index.
pub fn measure(unit_count: u32) -> Result {
    let mut app = stepping_app(BroadphasePlugin);
    app.world_mut().resource_mut::<BroadphaseSettings>().run_on = RunOn::Cpu;
    let side = SPACING * (unit_count as f32).cbrt();
    for index in 0..unit_count {
        let place = random_vector(0, index).as_vec3() * side;
        let unit = (BroadphaseBox::sphere(0.5), Found::default());
        app.world_mut()
            .spawn((unit, Transform::from_translation(place)));
    }
    app.add_systems(Update, |mut transforms: Query<&mut Transform>| {
        for mut transform in &mut transforms {
            transform.translation.x += 0.01;
        }
    });

    let world = app.world_mut();
    let ways: [(&str, SystemId); 6] = [
        (
            "8 nearest, as a batch",
            world.register_system(nearest_as_batch),
        ),
        (
            "8 nearest, one at a time",
            world.register_system(nearest_one_at_a_time),
        ),
        (
            "8 nearest, kiddo with leaves of 32",
            world.register_system(nearest_by_kiddo::<32>),
        ),
        (
            "8 nearest, kiddo with leaves of 64",
            world.register_system(nearest_by_kiddo::<64>),
        ),
        (
            "centres within 20",
            world.register_system(centers_within_radius),
        ),
        (
            "shapes within 20",
            world.register_system(shapes_within_radius),
        ),
    ];
    for (name, system) in ways {
        let mut times = Vec::with_capacity(TIMED_FRAMES);
        for _ in 0..TIMED_FRAMES {
            app.update();
            let start = Instant::now();
            app.world_mut().run_system(system)?;
            times.push(milliseconds(start.elapsed()));
        }
        println!("nearest-{unit_count}, {name}: {:.2} ms", median(times));
    }
    Ok(())
}

fn nearest_as_batch(bodies: BroadphaseQuery) {
    let lists = bodies.neighbours_of_all(NeighbourSearch::nearest(K), |_, _| true);
    black_box(lists.expect("k is valid"));
}

fn nearest_one_at_a_time(bodies: BroadphaseQuery, mut units: Units) {
    units.par_iter_mut().for_each(|(unit, mut found)| {
        let nearest = bodies.near(unit).k_nearest(K).expect("k is valid");
        found.0 = nearest.iter().map(|neighbour| neighbour.distance).sum();
    });
}

/// Builds kiddo's tree on all threads, and runs its batch of queries.
fn nearest_by_kiddo<const LEAF: usize>(transforms: Query<&GlobalTransform, With<Found>>) {
    type Tree<const LEAF: usize> =
        KdTree<f32, u32, Eytzinger, VecOfArenas<f32, u32, 3, LEAF>, 3, LEAF>;
    /// kiddo cannot leave a point out, so each finds itself too.
    const SOUGHT_COUNT: NonZero<usize> = NonZero::new(K as usize + 1).unwrap();

    let positions = transforms.iter().map(GlobalTransform::translation);
    let points: Vec<[f32; 3]> = positions.map(Vec3::into).collect();
    let builder = Tree::<LEAF>::builder().with_parallel_construction_threshold(1024);
    let tree = builder
        .build_from_slice(&points)
        .expect("the points are valid");
    let queries = tree.query_batch(&points);
    black_box(
        queries
            .nearest_n::<SquaredEuclidean<f32>>(SOUGHT_COUNT)
            .execute(),
    );
}

fn centers_within_radius(bodies: BroadphaseQuery, mut units: Units) {
    units.par_iter_mut().for_each(|(unit, mut found)| {
        let mut sum = 0.0;
        let around = bodies.near(unit).within(RADIUS);
        let visited = around.for_each(|neighbour| sum += neighbour.distance);
        visited.expect("the radius is valid");
        found.0 = sum;
    });
}

fn shapes_within_radius(bodies: BroadphaseQuery, mut units: Units) {
    units.par_iter_mut().for_each(|(unit, mut found)| {
        let center = bodies.center_of(unit).unwrap_or_default();
        found.0 = bodies.in_radius(center, RADIUS, u32::MAX).len() as f32;
    });
}
