//! Avian's bodies on a volume.
//!
//! Each frame is one physics step, so every wait takes at least one step too.

use super::fixtures::{GREEN, WATER, edit, meadow, spawn_volume, voxel_box};
use crate::harness::Game;
use avian3d::prelude::*;
use bevy::prelude::*;
use bevy_gridworks::prelude::*;
use bevy_gridworks::volume::{VolumeCollider, VolumeCollidersPlugin};

/// How far the middle of a [`player_at`] is above its feet.
const PLAYER_HALF_HEIGHT: f32 = 0.9;

fn physics_game() -> Game {
    Game::stepping((
        PhysicsPlugins::default(),
        VolumePlugin,
        VolumeCollidersPlugin::default(),
    ))
}

fn game_with_meadow(place: Transform) -> (Game, Entity) {
    let mut game = physics_game();
    let volume = spawn_volume(&mut game, meadow(1024), place);
    (game, volume)
}

fn collider_count(game: &mut Game) -> usize {
    game.entities_with::<VolumeCollider>().len()
}

fn player_at(x: f32, z: f32) -> impl Bundle {
    (
        RigidBody::Dynamic,
        Collider::capsule(0.4, 1.0),
        LockedAxes::ROTATION_LOCKED,
        Transform::from_xyz(x, PLAYER_HALF_HEIGHT, z),
    )
}

fn cube_at(x: f32, y: f32, z: f32) -> impl Bundle {
    (
        RigidBody::Dynamic,
        Collider::cuboid(1.0, 1.0, 1.0),
        Transform::from_xyz(x, y, z),
    )
}

/// Takes one step, and returns where `body` then is.
fn step_and_locate(game: &mut Game, body: Entity) -> Vec3 {
    game.wait_for::<Position>(body).0
}

/// Takes one step, and checks that `body` is then within 0.05 of the height `expected`.
#[track_caller]
fn step_and_assert_height(game: &mut Game, body: Entity, expected: f32) {
    let height = step_and_locate(game, body).y;
    assert!((height - expected).abs() < 0.05, "{height}, not {expected}");
}

/// The heights of a body over several steps.
#[derive(Debug)]
struct Heights {
    lowest: f32,
    last: f32,
}

fn heights_over(game: &mut Game, body: Entity, step_count: usize) -> Heights {
    let mut lowest = f32::MAX;
    let mut last = f32::NAN;
    for _ in 0..step_count {
        last = step_and_locate(game, body).y;
        lowest = lowest.min(last);
    }
    Heights { lowest, last }
}

#[test]
fn a_ball_sinks_through_water_rests_on_the_ground_and_drops_into_a_new_pit() {
    let place = Transform::from_xyz(-100.0, 50.0, -100.0).with_scale(Vec3::splat(0.5));
    let (mut game, volume) = game_with_meadow(place);
    let pond = voxel_box([190, 0, 190], [210, 3, 210]);
    edit(&mut game, volume, Brush::Set(WATER), pond);
    let ball = game.spawn((
        RigidBody::Dynamic,
        Collider::sphere(0.5),
        Transform::from_xyz(0.2, 55.0, 0.2),
    ));
    game.wait_for::<Sleeping>(ball);
    step_and_assert_height(&mut game, ball, 50.5);
    assert!(collider_count(&mut game) <= 12);

    let pit = voxel_box([196, -6, 196], [204, -1, 204]);
    edit(&mut game, volume, Brush::Clear, pit);
    game.frames(200);
    step_and_assert_height(&mut game, ball, 47.5);

    game.despawn(ball);
    game.frames(140);
    assert_eq!(collider_count(&mut game), 0);
    assert_eq!(game.errors(), []);
}

#[test]
fn a_fast_body_is_stopped_and_a_sliding_one_is_not() {
    let (mut game, volume) = game_with_meadow(Transform::IDENTITY);
    let bullet = game.spawn((
        RigidBody::Dynamic,
        Collider::sphere(0.5),
        LinearVelocity(Vec3::NEG_Y * 400.0),
        Transform::from_xyz(500.5, 90.0, 500.5),
    ));
    let sled = game.spawn((
        RigidBody::Dynamic,
        Collider::cuboid(2.0, 1.0, 2.0),
        Friction::ZERO.with_combine_rule(CoefficientCombine::Min),
        LinearVelocity(Vec3::X * 20.0),
        Transform::from_xyz(20.0, 0.5, 40.0),
    ));
    game.frames(256);

    let bullet_position = step_and_locate(&mut game, bullet);
    let sled_position = step_and_locate(&mut game, sled);
    assert!(bullet_position.y > 0.4, "{bullet_position}");
    assert!(sled_position.x > 95.0, "{sled_position}");
    assert!((sled_position.y - 0.5).abs() < 0.1, "{sled_position}");

    game.despawn(volume);
    game.frames(2);
    assert_eq!(collider_count(&mut game), 0);
}

#[test]
fn a_block_set_at_a_players_feet_lifts_the_player() {
    for voxel_size in [1.0, 0.25, 2.0] {
        let (mut game, volume) = game_with_meadow(Transform::from_scale(Vec3::splat(voxel_size)));
        let player = game.spawn(player_at(40.5 * voxel_size, 40.5 * voxel_size));
        game.frames(100);

        for y in 0..3 {
            // One small voxel would be narrower than the player.
            let block = if voxel_size < 1.0 {
                voxel_box([38, y, 38], [42, y, 42])
            } else {
                VoxelShape::Voxel(IVec3::new(40, y, 40))
            };
            edit(&mut game, volume, Brush::Set(GREEN), block);

            let heights = heights_over(&mut game, player, 40);
            let expected = (y + 1) as f32 * voxel_size + PLAYER_HALF_HEIGHT;
            assert!(
                heights.lowest > expected - 0.1 && heights.last < expected + 0.1,
                "{heights:?}, not {expected}"
            );
        }
    }
}

#[test]
fn a_body_that_is_spawned_teleported_or_filled_in_under_the_ground_comes_out_on_top() {
    let (mut game, volume) = game_with_meadow(Transform::IDENTITY);
    let spawned = game.spawn(cube_at(20.0, -12.0, 20.0));
    let teleported = game.spawn(cube_at(30.0, 0.5, 20.0));
    let filled_in = game.spawn(cube_at(60.0, 0.5, 20.0));
    let sensor = game.spawn((cube_at(90.0, -5.0, 20.0), Sensor, Mass(1.0)));
    game.frames(20);

    game.component_mut::<Transform>(teleported).translation.y = -4.0;
    let mound = voxel_box([50, 0, 10], [70, 4, 30]);
    edit(&mut game, volume, Brush::Set(GREEN), mound);
    game.frames(100);

    step_and_assert_height(&mut game, spawned, 0.5);
    step_and_assert_height(&mut game, teleported, 0.5);
    step_and_assert_height(&mut game, filled_in, 5.5);
    assert!(step_and_locate(&mut game, sensor).y < -10.0);
}

#[test]
fn a_body_that_hits_a_wall_or_a_ceiling_stays_on_its_side() {
    let (mut game, volume) = game_with_meadow(Transform::IDENTITY);
    let ceiling = voxel_box([0, 3, 0], [80, 3, 40]);
    let wall = voxel_box([64, 0, 0], [64, 2, 40]);
    edit(&mut game, volume, Brush::Set(GREEN), ceiling);
    edit(&mut game, volume, Brush::Set(GREEN), wall);

    let player = game.spawn(player_at(40.0, 20.0));
    for _ in 0..100 {
        game.insert(player, LinearVelocity(Vec3::new(30.0, 20.0, 0.0)));
        let position = step_and_locate(&mut game, player);
        assert!(position.x < 64.0 && position.y < 3.0, "{position}");
    }
}

fn spawn_slab(game: &mut Game, x: f32, top: f32) {
    game.spawn((
        RigidBody::Static,
        Collider::cuboid(9.0, 1.0, 9.0),
        Transform::from_xyz(x, top - 0.5, 20.0),
    ));
}

#[test]
fn a_body_waits_for_ground_that_is_on_its_way_unless_it_has_a_floor() {
    let mut game = physics_game();
    let handle = game.reserve_asset::<VolumeAsset>();
    game.spawn(VoxelVolume(handle.clone()));
    spawn_slab(&mut game, -50.0, 0.0);
    spawn_slab(&mut game, 50.0, -40.0);
    let over_nothing = game.spawn(cube_at(20.0, 3.0, 20.0));
    let over_near_slab = game.spawn(cube_at(-50.0, 3.0, 20.0));
    let over_deep_slab = game.spawn(cube_at(50.0, 3.0, 20.0));
    let disabled = game.spawn((cube_at(30.0, 3.0, 20.0), RigidBodyDisabled));

    let heights = heights_over(&mut game, over_nothing, 250);
    assert_eq!(heights.lowest, 3.0);
    assert_eq!(heights.last, 3.0);
    step_and_assert_height(&mut game, over_near_slab, 0.5);

    game.set_asset(&handle, meadow(64).into());
    let heights = heights_over(&mut game, over_nothing, 120);
    assert!(heights.lowest > 0.4 && heights.last < 0.55, "{heights:?}");
    step_and_assert_height(&mut game, over_deep_slab, 0.5);
    assert_eq!(step_and_locate(&mut game, disabled).y, 3.0);
}

#[test]
fn a_volume_that_fails_to_load_holds_no_body() {
    let mut game = physics_game();
    let volume = game.spawn(VoxelVolume(game.load("gone.volume.ron")));
    let body = game.spawn(cube_at(0.0, 0.0, 0.0));
    game.error_of(volume);
    assert!(heights_over(&mut game, body, 60).last < -1.0);
}

#[test]
fn a_mirrored_volume_bears_bodies_and_one_too_large_for_its_colliders_is_held() {
    let (mut game, volume) = game_with_meadow(Transform::from_scale(Vec3::new(-1.0, 1.0, 1.0)));
    let platform = voxel_box([17, 0, 17], [19, 1, 19]);
    edit(&mut game, volume, Brush::Set(GREEN), platform);
    let on_platform = game.spawn(cube_at(-18.5, 4.0, 18.5));
    let on_ground = game.spawn(cube_at(-29.5, 4.0, 18.5));
    game.frames(120);
    step_and_assert_height(&mut game, on_platform, 2.5);
    step_and_assert_height(&mut game, on_ground, 0.5);

    let high_voxel = VoxelShape::Voxel(IVec3::new(0, 900, 0));
    edit(&mut game, volume, Brush::Set(GREEN), high_voxel);
    let giant = game.spawn((
        RigidBody::Dynamic,
        Collider::sphere(400.0),
        Transform::from_xyz(-500.0, 420.0, 500.0),
    ));
    assert!(game.error_of(giant).contains("held in place"));
    assert_eq!(heights_over(&mut game, giant, 20).lowest, 420.0);
}
