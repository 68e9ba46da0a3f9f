//! Shows an endless voxel world from a function of the voxel: textured cliffs with overhangs, caves
//! with glowing ore, floating islands, a sea, and trees that are stamped from a model.
//!
//! For a model from MagicaVoxel, spawn `VoxelVolume(assets.load("tree.vox"))` or stamp that.

use bevy::image::ToExtents;
use bevy::prelude::*;
use bevy::render::render_resource::{TextureDimension, TextureFormat};
use bevy_gridworks::data::random::split_mix;
use bevy_gridworks::prelude::*;
use bevy_gridworks::volume::{Bricks, Class, FaceTextures, Generator, Rgb, VolumeRecipe};

/// The ids of the kinds of voxel.
const AIR: u16 = 0;
const GRASS: u16 = 1;
const STONE: u16 = 2;
const WATER: u16 = 3;
const ORE: u16 = 100;
const WOOD: u16 = 200;
const LEAVES: u16 = 201;

const SKY: Color = Color::srgb(0.62, 0.76, 0.9);
const TEXTURE_SIDE: u32 = 8;

fn main() {
    App::new()
        .add_plugins((DefaultPlugins, VolumePlugin, plugin))
        .run();
}

/// Adds the scene and its systems.
pub fn plugin(app: &mut App) {
    let settings = VolumeSettings {
        max_cell_pixels: 6.0,
        view_distance: 1000.0,
        ..default()
    };
    let daylight = GlobalAmbientLight {
        brightness: 600.0,
        ..default()
    };
    app.insert_resource(ClearColor(SKY))
        .insert_resource(settings)
        .insert_resource(daylight)
        .add_systems(Startup, (spawn_world, spawn_camera_and_sun))
        .add_systems(Update, plant_trees);
}

fn recipe() -> VolumeRecipe {
    let grass = Class {
        faces: FaceTextures {
            top: Some("grass".into()),
            ..default()
        },
        ..textured("soil")
    };
    let water = Class {
        colors: vec![Rgb(0x1670b8)],
        opacity: 0.8,
        solid: false,
        ..default()
    };
    let ore = Class {
        emission: 2.0,
        ..textured("ore")
    };
    let leaves = Class {
        cutout: true,
        ..textured("leaves")
    };
    let classes = [
        (GRASS, grass),
        (STONE, textured("stone")),
        (WATER, water),
        (ORE, ore),
        (WOOD, textured("soil")),
        (LEAVES, leaves),
    ];
    VolumeRecipe {
        classes: classes.into(),
        ..default()
    }
}

fn textured(name: &str) -> Class {
    Class {
        texture: Some(name.into()),
        ..default()
    }
}

fn spawn_world(mut commands: Commands, mut volumes: ResMut<Assets<VolumeAsset>>) -> Result {
    let world = recipe().with_generator(Generator::new(-8..56, 0, block_at))?;
    let images = [
        ("grass", speckled(Srgba::rgb(0.4, 0.66, 0.24), 0.0)),
        ("soil", speckled(Srgba::rgb(0.5, 0.36, 0.22), 0.0)),
        ("stone", speckled(Srgba::rgb(0.58, 0.56, 0.53), 0.0)),
        ("ore", speckled(Srgba::rgb(1.0, 0.55, 0.15), 0.0)),
        ("leaves", speckled(Srgba::rgb(0.2, 0.5, 0.16), 0.35)),
    ];
    let asset = VolumeAsset::with_textures(world, images)?;
    commands.spawn(VoxelVolume(volumes.add(asset)));
    Ok(())
}

fn block_at(voxel: IVec3) -> u16 {
    let point = voxel.as_vec3();
    if density(point) < 0.0 {
        return if voxel.y < 0 { WATER } else { AIR };
    }
    if voxel.y >= 0 && density(point + Vec3::Y) < 0.0 {
        GRASS
    } else if random(voxel.div_euclid(IVec3::splat(2))) < 0.015 {
        ORE
    } else {
        STONE
    }
}

/// It is above 0 in the rock. Strong waves break the ground up into arches, caves and islands.
fn density(point: Vec3) -> f32 {
    let mut sum = (8.0 - point.y) / 30.0;
    let mut place = point / 23.0;
    for strength in [0.75, 0.45] {
        sum += strength * place.map(f32::sin).dot(place.yzx().map(f32::cos));
        place = Vec3::new(place.x + place.z, 2.3 * place.y, place.z - place.x) * 1.6;
    }
    // The world's heights run from -8 to 56, so the sea needs a bed and the rock an end.
    sum + (-4.0 - point.y).max(0.0) - (point.y - 40.0).max(0.0) / 10.0
}

/// A number from 0 to 1 that depends only on `cell`.
fn random(cell: IVec3) -> f32 {
    let mut hash = 0;
    for coordinate in cell.to_array() {
        hash = split_mix(hash ^ coordinate as u64);
    }
    (hash % 1024) as f32 / 1024.0
}

/// A texture of lighter and darker texels, of which `hole_share` are clear.
fn speckled(color: Srgba, hole_share: f32) -> Image {
    let mut bytes = Vec::new();
    for index in 0..TEXTURE_SIDE.pow(2) as i32 {
        let shade = 0.8 + 0.2 * random(IVec3::new(index, 0, 0));
        let is_hole = random(IVec3::new(index, 1, 0)) < hole_share;
        let alpha = if is_hole { 0.0 } else { 1.0 };
        bytes.extend((color * shade).with_alpha(alpha).to_u8_array());
    }
    Image::new(
        UVec2::splat(TEXTURE_SIDE).to_extents(),
        TextureDimension::D2,
        bytes,
        TextureFormat::Rgba8UnormSrgb,
        default(),
    )
}

/// A trunk that stands on the origin, in a ball of leaves.
fn tree() -> Result<Bricks> {
    let min = IVec3::new(-2, 0, -2);
    let mut voxels = Vec::new();
    for index in 0..5 * 5 * 8 {
        let voxel = min + IVec3::new(index % 5, index / 25, index / 5 % 5);
        if voxel.xz() == IVec2::ZERO && voxel.y < 5 {
            voxels.push((voxel, WOOD));
        } else if voxel.distance_squared(IVec3::Y * 5) < 7 {
            voxels.push((voxel, LEAVES));
        }
    }
    Ok(Bricks::from_voxels(min, UVec3::new(5, 8, 5), voxels)?)
}

/// Stamps trees around the origin, once the world has loaded.
fn plant_trees(mut voxels: Single<&mut VolumeVoxels, Added<VolumeVoxels>>) -> Result {
    let tree = recipe().with_model(tree()?)?.volume;
    for index in 0..300 {
        let place = Vec2::new(random(IVec3::X * index), random(IVec3::Z * index));
        let column = (place * 300.0 - 150.0).as_ivec2();
        if let Some(top) = voxels.top(column).filter(|&top| top > 0) {
            // The tree has the world's classes, so its ids can stay.
            let stamp = Stamp {
                keeps_ids: true,
                ..Stamp::at(IVec3::new(column.x, top + 1, column.y))
            };
            voxels.stamp(&tree, &stamp)?;
        }
    }
    Ok(())
}

fn spawn_camera_and_sun(mut commands: Commands) {
    let eye = Transform::from_xyz(-60.0, 46.0, 70.0).looking_at(Vec3::Y * 14.0, Vec3::Y);
    let haze = DistanceFog {
        color: SKY,
        falloff: FogFalloff::Linear {
            start: 100.0,
            end: 700.0,
        },
        ..default()
    };
    commands.spawn((Camera3d::default(), eye, haze));

    let sun = DirectionalLight {
        illuminance: 6000.0,
        shadow_maps_enabled: true,
        ..default()
    };
    let direction = Vec3::new(2.0, -3.0, -0.5);
    commands.spawn((sun, Transform::default().looking_to(direction, Vec3::Y)));
}
