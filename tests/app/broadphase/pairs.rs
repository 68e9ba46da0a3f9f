//! What [`Overlaps`] holds as boxes come, move and go.

use super::fixtures::{Pair, cube_at, cubes_touch, game_on, ordered, sorted, wait_for_pairs};
use crate::harness::{Game, Renderer, last_value};
use bevy::diagnostic::FrameCount;
use bevy::prelude::*;
use bevy_gridworks::data::random::Stream;
use bevy_gridworks::prelude::*;

/// The frame in which the space of [`position_in_frame`] stops shrinking.
const LAST_SHRINKING_FRAME: u32 = 40;

/// A random position for a body. The space shrinks from frame to frame, so the buffer of pairs
/// fills more than once on the way.
fn position_in_frame(frame: u32, body_index: usize) -> Vec3 {
    let side_in_eighths = 96 - 2 * frame.min(LAST_SHRINKING_FRAME);
    let mut position = Vec3::ZERO;
    for axis in 0..3 {
        let bits = Stream(frame.into()).bits((3 * body_index + axis) as u32);
        position[axis] = (bits % side_in_eighths) as f32 / 8.0;
    }
    position
}

fn pairs_by_brute_force(frame: u32, bodies: &[Entity]) -> Vec<Pair> {
    let mut pairs = Vec::new();
    for first in 0..bodies.len() {
        let position = position_in_frame(frame, first);
        for second in 0..first {
            if cubes_touch(position, position_in_frame(frame, second)) {
                pairs.push((bodies[first], bodies[second]));
            }
        }
    }
    sorted(pairs)
}

fn move_bodies_for_next_frame(world: &mut World, bodies: &[Entity]) {
    let frame = world.resource::<FrameCount>().0;
    for (index, &body) in bodies.iter().enumerate() {
        let mut transform = world.get_mut::<Transform>(body).unwrap();
        transform.translation = position_in_frame(frame, index);
    }
}

#[test]
fn each_result_has_the_pairs_of_the_frame_that_it_names() {
    let mut game = Game::with_renderer(default(), BroadphasePlugin);
    let mut bodies = Vec::new();
    for _ in 0..400 {
        bodies.push(game.spawn(BroadphaseBox::cube(1.0)));
    }

    let mut last_pair_count = 0;
    game.wait_until(|world| {
        let overlaps = world.resource::<Overlaps>();
        let searched_frame = overlaps.frame();
        // In frame 0 the bodies had not been placed yet.
        if let Some(frame @ 1..) = searched_frame {
            let expected = pairs_by_brute_force(frame, &bodies);
            assert_eq!(sorted(overlaps.iter()), expected);
            last_pair_count = overlaps.len();
        }
        move_bodies_for_next_frame(world, &bodies);
        searched_frame >= Some(LAST_SHRINKING_FRAME)
    });
    assert!(last_pair_count > 20_000);
    game.assert_used_gpu(Job::Broadphase);
    game.assert_idle(Job::Broadphase);
}

#[test]
fn the_first_result_is_whole_and_is_saved_whole() {
    let mut game = Game::with_renderer(default(), BroadphasePlugin);
    let mut bodies = Vec::new();
    for _ in 0..200 {
        bodies.push(game.spawn(BroadphaseBox::default()));
    }

    let mut distinct_pairs = wait_for_pairs(&mut game);
    distinct_pairs.dedup();
    assert_eq!(distinct_pairs.len(), 19_900);
    let overlaps = game.resource::<Overlaps>();
    assert_eq!(overlaps.len(), 19_900);

    let text = ron::to_string(overlaps).unwrap();
    let copy: Overlaps = ron::from_str(&text).unwrap();
    assert!(copy.as_slice() == overlaps.as_slice());
    assert_eq!(copy.frame(), overlaps.frame());

    for body in bodies {
        let was_there = game.despawn(body);
        assert!(was_there);
    }
    assert_eq!(wait_for_pairs(&mut game), []);
}

#[test]
fn a_box_with_a_nan_is_reported_once_and_pairs_with_nothing() {
    for renderer in Renderer::BOTH {
        let mut game = renderer.start(BroadphasePlugin);
        let first = game.spawn(cube_at(0.5, 0.5, 0.5));
        let second = game.spawn(cube_at(1.0, 1.0, 1.0));
        game.spawn(cube_at(0.0, -3e12, 0.0));
        let bad = game.spawn(cube_at(f32::NAN, f32::NAN, f32::NAN));
        assert_eq!(wait_for_pairs(&mut game), [ordered(first, second)]);

        game.spawn(Transform::default());
        assert!(game.error_of(bad).contains("NaN"));
    }
}

#[test]
fn without_a_renderer_turned_and_endless_boxes_pair_in_the_same_frame() {
    let mut game = Game::without_renderer(default(), BroadphasePlugin);
    let endless_size = Vec3::new(f32::INFINITY, 1.0, f32::INFINITY);
    let floor = game.spawn(BroadphaseBox::new(endless_size));
    let pole = BroadphaseBox::new(Vec3::new(10.0, 0.1, 0.1));
    let lying = Transform::from_xyz(0.0, 5.0, 0.0);
    let standing = Transform::from_xyz(1.5e6, 5.0, 0.0).with_rotation(Quat::from_rotation_z(1.5));
    game.spawn((pole, lying));
    let standing_pole = game.spawn((pole, standing));
    game.frames(1);

    let pairs = sorted(game.resource::<Overlaps>().iter());
    assert_eq!(pairs, [ordered(floor, standing_pole)]);
}

#[test]
fn a_ball_on_static_tiles_is_one_pair_and_only_it_is_uploaded_as_it_rolls() {
    let mut game = game_on(RunOn::RenderGraph);
    let tile = BroadphaseBox::cube(1.0).with_static(true);
    let mut tiles = Vec::new();
    for z in 0..32 {
        for x in 0..32 {
            tiles.push(game.spawn((tile, Transform::from_xyz(x as f32, 0.0, z as f32))));
        }
    }
    let ball_row = &tiles[16 * 32..];
    let ball = game.spawn((
        BroadphaseBox::sphere(0.25),
        Transform::from_xyz(16.0, 0.75, 16.0),
    ));
    assert_eq!(wait_for_pairs(&mut game), [ordered(ball_row[16], ball)]);

    for (x, run_on) in [
        (17, RunOn::Cpu),
        (18, RunOn::RenderGraph),
        (19, RunOn::OwnGpu),
        (20, RunOn::RenderGraph),
        (21, RunOn::RenderGraph),
    ] {
        game.insert(ball, Transform::from_xyz(x as f32, 0.75, 16.0));
        game.resource_mut::<BroadphaseSettings>().run_on = run_on;
        assert_eq!(wait_for_pairs(&mut game), [ordered(ball_row[x], ball)]);
    }
    let uploaded_bytes = last_value(game.world(), &BroadphasePlugin::UPLOADED_BYTES);
    assert_eq!(uploaded_bytes, Some(28.0));
}

#[derive(Component)]
#[component(storage = "SparseSet")]
struct Asleep;

/// Moves every second body to and fro, between its two neighbours.
fn shuttle(mut bodies: Query<&mut Transform>) {
    for mut transform in &mut bodies {
        let x = transform.translation.x;
        if x % 4.0 == 1.0 {
            transform.translation.x += 2.0;
        } else if x % 4.0 == 3.0 {
            transform.translation.x -= 2.0;
        }
    }
}

#[test]
fn thousands_of_bodies_are_gathered_from_frames_and_ticks_whatever_disables_entities() {
    for (moves_in_ticks, disables_sparsely) in [(false, false), (true, false), (false, true)] {
        let mut game = Game::stepping(move |app: &mut App| {
            if disables_sparsely {
                app.world_mut().register_disabling_component::<Asleep>();
            }
            app.add_plugins(BroadphasePlugin);
        });
        let mut posts = Vec::new();
        let mut shuttles = Vec::new();
        for index in 0..2500 {
            posts.push(game.spawn(cube_at(4.0 * index as f32, 0.0, 0.0)));
            shuttles.push(game.spawn(cube_at(4.0 * index as f32 + 1.0, 0.0, 0.0)));
        }
        game.frames(2);
        if moves_in_ticks {
            game.add_systems(FixedUpdate, shuttle);
        } else {
            game.add_systems(Update, shuttle);
        }

        for touched_posts in [&posts[1..], &posts[..]] {
            game.frames(1);
            let expected = touched_posts.iter().copied().zip(shuttles.iter().copied());
            assert!(sorted(game.resource::<Overlaps>().iter()) == sorted(expected));
        }
    }
}
