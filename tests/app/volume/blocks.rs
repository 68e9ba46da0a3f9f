//! The pictures of classes: textures for each face, holes, glow, and water from below.

use super::fixtures::{
    GREEN, WATER, edit, meadow, recipe, settle_volume, spawn_camera_above, spawn_volume, voxel_box,
};
use crate::harness::Game;
use bevy::core_pipeline::tonemapping::Tonemapping;
use bevy::image::ToExtents;
use bevy::prelude::*;
use bevy::render::render_resource::{TextureDimension, TextureFormat};
use bevy_gridworks::prelude::*;
use bevy_gridworks::volume::{Class, FaceTextures, Texel, VolumeMaps};

const MIDDLE: [usize; 2] = [32, 32];
const CRATE: u16 = 200;
const GRATE: u16 = 3000;
const LAMP: u16 = 3001;

const RED_TEXEL: [u8; 4] = [255, 0, 0, 255];
const BLUE_TEXEL: [u8; 4] = [0, 0, 255, 255];

/// An image of one row.
fn image_of(texels: &[[u8; 4]]) -> Image {
    Image::new(
        UVec2::new(texels.len() as u32, 1).to_extents(),
        TextureDimension::D2,
        texels.concat(),
        TextureFormat::Rgba8UnormSrgb,
        default(),
    )
}

fn textured(name: &str) -> Class {
    Class {
        texture: Some(name.into()),
        ..default()
    }
}

/// Green ground of 16 x 16 under a height of 0, with three thousand textured classes.
fn workshop() -> VolumeAsset {
    let mut recipe = recipe();
    for id in 10..GRATE {
        let class = Class {
            faces: FaceTextures {
                top: Some("red".into()),
                ..default()
            },
            ..textured("blue")
        };
        recipe.classes.insert(id, class);
    }
    let grate = Class {
        cutout: true,
        texture_voxels: 16,
        ..textured("half")
    };
    let lamp = Class {
        emission: 1.0,
        ..textured("blue")
    };
    recipe.classes.extend([(GRATE, grate), (LAMP, lamp)]);

    let ground = VolumeMaps::from_fn([16; 2], |_, _| Texel::new(GREEN, -4, -1)).unwrap();
    let input = recipe.with_texels([ground]).unwrap();
    let images = [
        ("red", image_of(&[RED_TEXEL])),
        ("blue", image_of(&[BLUE_TEXEL])),
        ("half", image_of(&[RED_TEXEL, [255, 0, 0, 0]])),
    ];
    let lacking = VolumeAsset::with_textures(input.clone(), images[1..].to_vec());
    assert!(lacking.unwrap_err().to_string().contains("\"red\""));
    VolumeAsset::with_textures(input, images).unwrap()
}

#[test]
fn a_class_has_a_texture_for_each_face_and_may_have_holes_or_glow() {
    let mut game = Game::with_renderer(default(), VolumePlugin);
    let handle = game.add_asset(workshop());
    let volume = game.spawn(VoxelVolume(handle));
    game.wait_for::<VolumeVoxels>(volume);
    let from_above = spawn_camera_above(&mut game, Vec3::new(8.0, 20.0, 8.0));
    let south = Transform::from_xyz(8.0, 0.5, 20.0);
    let from_the_south = game.spawn_camera((south, Tonemapping::None));

    let slab = voxel_box([0, 0, 0], [15, 0, 15]);
    edit(&mut game, volume, Brush::Set(CRATE), slab);
    settle_volume(&mut game, volume);
    assert_eq!(game.hues(&from_above, &[MIDDLE]), "r");
    assert_eq!(game.hues(&from_the_south, &[MIDDLE]), "b");

    let halves = [[16, 32], [48, 32]];
    edit(&mut game, volume, Brush::Set(GRATE), slab);
    settle_volume(&mut game, volume);
    assert_eq!(game.hues(&from_above, &halves), "rg");

    game.set_ambient_light(0.0);
    edit(
        &mut game,
        volume,
        Brush::Set(LAMP),
        voxel_box([0, 0, 0], [7, 0, 15]),
    );
    settle_volume(&mut game, volume);
    assert_eq!(game.hues(&from_above, &halves), "b.");
    assert_eq!(game.errors(), []);
}

#[test]
fn water_fills_a_pit_under_it_and_has_a_surface_from_below() {
    let mut game = Game::with_renderer(default(), VolumePlugin);
    let volume = spawn_volume(&mut game, meadow(64), ());
    edit(
        &mut game,
        volume,
        Brush::Set(WATER),
        voxel_box([0, 0, 0], [63, 1, 63]),
    );
    edit(
        &mut game,
        volume,
        Brush::Clear,
        voxel_box([20, -9, 20], [44, -1, 44]),
    );
    let voxels: VolumeVoxels = game.wait_for(volume);
    assert_eq!(voxels.id_at(IVec3::new(32, -9, 32)), Some(WATER));

    game.set_ambient_light(1500.0);
    let diver = Transform::from_xyz(32.0, -5.0, 32.0).looking_to(Vec3::Y, Vec3::Z);
    let picture = game.spawn_camera((diver, Tonemapping::None));
    settle_volume(&mut game, volume);
    assert_eq!(game.hues(&picture, &[MIDDLE]), "b");
}
