//! Volumes to test with, and ways to spawn them, edit them and wait for them.

use crate::harness::Game;
use bevy::core_pipeline::tonemapping::Tonemapping;
use bevy::prelude::*;
use bevy_gridworks::prelude::*;
use bevy_gridworks::volume::{Class, Rgb, Texel, VolumeInput, VolumeMaps, VolumeRecipe};

/// The id of solid green voxels in [`recipe`].
pub const GREEN: u16 = 1;
/// The id of solid red voxels in [`recipe`].
pub const RED: u16 = 3;
/// The id of blue voxels in [`recipe`], which light and bodies pass through.
pub const WATER: u16 = 4;

/// A recipe with three classes and no layers.
pub fn recipe() -> VolumeRecipe {
    let water = Class {
        opacity: 0.4,
        solid: false,
        ..class_of_color(0x0000ff)
    };
    let classes = [
        (GREEN, class_of_color(0x00ff00)),
        (RED, class_of_color(0xff0000)),
        (WATER, water),
    ];
    VolumeRecipe {
        classes: classes.into(),
        ..default()
    }
}

fn class_of_color(color: u32) -> Class {
    Class {
        colors: vec![Rgb(color)],
        ..default()
    }
}

/// A level square of `side` voxels: red rock from -21 to -2, under green turf at -1. Its surface
/// lies at a height of 0.
pub fn meadow(side: u32) -> VolumeInput {
    let rock = level_layer(side, Texel::new(RED, -21, -2));
    let turf = level_layer(side, Texel::new(GREEN, -1, -1));
    recipe().with_texels([rock, turf]).unwrap()
}

fn level_layer(side: u32, texel: Texel) -> VolumeMaps {
    VolumeMaps::from_fn([side; 2], |_, _| texel).unwrap()
}

/// Spawns a volume together with `bundle`, and waits until it has its voxels.
pub fn spawn_volume(game: &mut Game, input: VolumeInput, bundle: impl Bundle) -> Entity {
    let handle = game.add_asset(input.into());
    let volume = game.spawn((VoxelVolume(handle), bundle));
    game.wait_for::<VolumeVoxels>(volume);
    volume
}

/// The voxels from `min` to `max`, both included.
pub fn voxel_box(min: [i32; 3], max: [i32; 3]) -> VoxelShape {
    VoxelShape::Box(min.into(), max.into())
}

pub fn edit(game: &mut Game, volume: Entity, brush: Brush, shape: VoxelShape) {
    let mut voxels = game.component_mut::<VolumeVoxels>(volume);
    voxels.edit(brush, shape).unwrap();
}

/// Lets changes reach `volume`, and waits until it has the chunks that the cameras need.
pub fn settle_volume(game: &mut Game, volume: Entity) -> VolumeProgress {
    game.frames(3);
    game.wait_for_matching::<VolumeProgress>(volume, |progress| progress.is_settled)
}

/// Spawns a camera that looks down from `eye` in even light, and returns its picture.
pub fn spawn_camera_above(game: &mut Game, eye: Vec3) -> Handle<Image> {
    game.set_ambient_light(600.0);
    game.spawn_camera((looking_down_from(eye), Tonemapping::None))
}

/// A camera's place at `eye`, looking down, with -Z at the top of its picture.
pub fn looking_down_from(eye: Vec3) -> Transform {
    Transform::from_translation(eye).looking_to(Vec3::NEG_Y, Vec3::NEG_Z)
}

/// The id of the voxel that holds `point`, which is in world space.
pub fn id_at_point(voxels: &VolumeVoxels, point: Vec3) -> Option<u16> {
    voxels.id_at(voxels.voxel_at(point))
}
