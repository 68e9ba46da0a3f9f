//! Endless worlds from a generator: drawn, under bodies, in a field, and after a panic.

use super::fixtures::{GREEN, RED, edit, recipe, settle_volume, spawn_camera_above, spawn_volume};
use crate::harness::Game;
use avian3d::prelude::{Collider, PhysicsPlugins, Position, RigidBody};
use bevy::prelude::*;
use bevy_gridworks::prelude::*;
use bevy_gridworks::volume::{Generator, VolumeCollidersPlugin, VolumeInput};

/// Turf under a height of 0, over a cave from -10 to -4 with a red floor.
fn hollow_plain(voxel: IVec3) -> u16 {
    match voxel.y {
        ..-10 => RED,
        -10..-4 => 0,
        _ => GREEN,
    }
}

fn world_of(id_at: fn(IVec3) -> u16) -> VolumeInput {
    let generator = Generator::new(-12..0, 0, id_at);
    recipe().with_generator(generator).unwrap()
}

#[test]
fn an_endless_world_is_drawn_and_edited_wherever_the_camera_goes() {
    let mut game = Game::with_renderer(default(), VolumePlugin);
    game.insert_resource(VolumeSettings {
        max_cell_pixels: 3.0,
        view_distance: 100.0,
        ..default()
    });
    let volume = spawn_volume(&mut game, world_of(hollow_plain), ());
    let picture = spawn_camera_above(&mut game, Vec3::ZERO);
    let camera = game.single_with::<Camera>();

    for place in [
        Vec3::new(-4000.0, 0.0, 4000.0),
        Vec3::new(-12_000.0, 0.0, 4000.0),
    ] {
        game.component_mut::<Transform>(camera).translation = place.with_y(15.0);
        settle_volume(&mut game, volume);
        edit(
            &mut game,
            volume,
            Brush::Clear,
            VoxelShape::Sphere(place, 6.0),
        );
        settle_volume(&mut game, volume);
        assert_eq!(game.hues(&picture, &[[32, 32], [2, 2]]), "rg", "at {place}");
    }
    game.assert_idle(Job::Volume);
    assert_eq!(game.errors(), []);
}

#[test]
fn a_body_rests_in_a_cave_and_a_field_measures_it_without_a_renderer() {
    let colliders = VolumeCollidersPlugin::default();
    let mut game = Game::stepping((
        PhysicsPlugins::default(),
        VolumePlugin,
        FloodPlugin,
        colliders,
    ));
    game.init_asset::<Image>();
    let volume = spawn_volume(&mut game, world_of(hollow_plain), ());
    let in_cave = Transform::from_xyz(-1000.0, -6.0, -2000.0);
    let ball = game.spawn((RigidBody::Dynamic, Collider::sphere(0.5), in_cave));
    game.frames(100);
    let height = game.component::<Position>(ball).y;
    assert!((height + 9.5).abs() < 0.05, "{height}");

    let image = game.reserve_asset::<Image>();
    let min = IVec3::new(-1000, -12, -2000);
    let region = VoxelRegion::new(volume, min, UVec3::splat(12), image.clone());
    let field = DistanceField {
        axes: FieldAxes::Xyz,
        outputs: FieldOutputs::VALUES,
        ..FieldSites::Labels(image).into()
    };
    let field = game.spawn((region, field));
    // This is the middle of the second voxel above the cave's floor.
    let place = Vec3::new(0.5, -2.5, 0.5);
    let sample = game.wait_for_some(|world| world.get::<DistanceFieldValues>(field)?.at(place));
    assert_eq!(sample.distance, 2.0);
    assert_eq!(sample.label, u32::from(RED));
}

#[test]
fn a_generator_that_panics_is_reported_and_the_game_goes_on() {
    let mut game = Game::without_renderer(default(), VolumePlugin);
    let input = world_of(|voxel| {
        assert!(voxel.x >= 0, "the west is not made yet");
        GREEN
    });
    let volume = spawn_volume(&mut game, input, ());

    let voxels: VolumeVoxels = game.wait_for(volume);
    assert_eq!(voxels.ground_height(Vec2::NEG_X), None);
    assert!(game.error_of(volume).ends_with("the west is not made yet"));
    assert_eq!(voxels.ground_height(Vec2::X), Some(0.0));
}
