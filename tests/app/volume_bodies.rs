//! Avian's bodies on a world.

use crate::harness::Game;
use crate::volume::{WATER, edit, meadow, spawn_world};
use avian3d::prelude::*;
use bevy::prelude::*;
use bevy_gridworks::prelude::*;
use bevy_gridworks::volume::{VolumeCollider, VolumeCollidersPlugin};

fn with_meadow(place: Transform) -> (Game, Entity) {
    let mut game = Game::stepping((PhysicsPlugins::default(), VolumePlugin, VolumeCollidersPlugin::default()));
    let world = spawn_world(&mut game, meadow(1024), place);
    (game, world)
}

fn collider_count(game: &mut Game) -> usize {
    game.world_mut().query::<&VolumeCollider>().iter(game.world()).count()
}

#[test]
fn a_ball_sinks_through_water_rests_on_the_ground_and_drops_into_a_new_pit() {
    let (mut game, world) = with_meadow(Transform::from_xyz(-100.0, 50.0, -100.0).with_scale(Vec3::splat(0.5)));
    edit(&mut game, world, Brush::Set(WATER), VoxelShape::Box(IVec3::new(190, 1, 190), IVec3::new(210, 4, 210)));
    let ball = game.spawn((RigidBody::Dynamic, Collider::sphere(0.5), Transform::from_xyz(0.2, 55.0, 0.2)));
    game.until(|all| all.get::<Sleeping>(ball).map(drop));
    let height = |game: &mut Game| game.wait_for::<Position>(ball).y;
    assert!((height(&mut game) - 50.5).abs() < 0.05 && collider_count(&mut game) <= 12, "{}", height(&mut game));

    edit(&mut game, world, Brush::Clear, VoxelShape::Box(IVec3::new(196, -5, 196), IVec3::new(204, 0, 204)));
    game.frames(200);
    assert!((height(&mut game) - 47.5).abs() < 0.05, "{}", height(&mut game));

    game.world_mut().despawn(ball);
    game.frames(140);
    assert_eq!((collider_count(&mut game), game.errors()), (0, &[][..]));
}

#[test]
fn a_fast_body_is_stopped_and_a_sliding_one_is_not() {
    let (mut game, world) = with_meadow(Transform::IDENTITY);
    let bullet = (Collider::sphere(0.5), LinearVelocity(Vec3::NEG_Y * 400.0), Transform::from_xyz(500.5, 90.0, 500.5));
    let bullet = game.spawn((RigidBody::Dynamic, bullet));
    let smooth = Friction::ZERO.with_combine_rule(CoefficientCombine::Min);
    let sled =
        (Collider::cuboid(2.0, 1.0, 2.0), smooth, LinearVelocity(Vec3::X * 20.0), Transform::from_xyz(20.0, 0.5, 40.0));
    let sled = game.spawn((RigidBody::Dynamic, sled));
    game.frames(256);
    let [bullet, sled] = [bullet, sled].map(|body| game.wait_for::<Position>(body).0);
    assert!(bullet.y > 0.4 && sled.x > 95.0 && (sled.y - 0.5).abs() < 0.1, "{bullet} and {sled}");

    game.world_mut().despawn(world);
    game.frames(2);
    assert_eq!(collider_count(&mut game), 0);
}
