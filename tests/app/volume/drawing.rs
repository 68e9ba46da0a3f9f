//! The chunks and the pictures of volumes that are made in code, as they are edited and replaced.

use super::fixtures::{
    GREEN, RED, WATER, edit, looking_down_from, meadow, recipe, settle_volume, spawn_camera_above,
    spawn_volume, voxel_box,
};
use crate::harness::{Game, PICTURE_SIDE, pixel_index};
use bevy::camera::visibility::RenderLayers;
use bevy::core_pipeline::tonemapping::Tonemapping;
use bevy::prelude::*;
use bevy_gridworks::data::random::Stream;
use bevy_gridworks::prelude::*;
use bevy_gridworks::volume::{PreloadsVolumes, Texel, VolumeChunk};

const MIDDLE: [usize; 2] = [PICTURE_SIDE / 2; 2];

#[derive(Debug)]
struct Pixel {
    red: u8,
    green: u8,
    blue: u8,
}

fn read_pixel(game: &mut Game, picture: &Handle<Image>, place: [usize; 2]) -> Pixel {
    let pixels = game.read_image::<[u8; 4]>(picture);
    let [red, green, blue, _] = pixels[pixel_index(place)];
    Pixel { red, green, blue }
}

#[test]
fn an_edit_is_drawn_in_the_next_frame_and_finds_rock_under_the_turf() {
    let mut game = Game::with_renderer(default(), VolumePlugin);
    let volume = spawn_volume(&mut game, meadow(128), ());
    let picture = spawn_camera_above(&mut game, Vec3::new(64.0, 30.0, 64.0));
    settle_volume(&mut game, volume);
    assert_eq!(game.hues(&picture, &[MIDDLE]), "g");
    game.assert_idle(Job::Volume);

    // The pit is on the corner of four chunks.
    let pit = VoxelShape::Sphere(Vec3::new(64.0, 0.0, 64.0), 8.0);
    edit(&mut game, volume, Brush::Clear, pit);
    game.frames(1);
    let pixels = game.read_image_of_next_frame::<[u8; 4]>(&picture);
    for place in [[29, 29], [35, 29], [29, 35], [35, 35]] {
        let [red, green, ..] = pixels[pixel_index(place)];
        assert!(red > 50 && green < 20, "{red} and {green} at {place:?}");
    }

    game.component_mut::<VolumeVoxels>(volume).clear_edits();
    settle_volume(&mut game, volume);
    assert_eq!(game.hues(&picture, &[MIDDLE]), "g");

    game.remove::<VoxelVolume>(volume);
    game.frames(1);
    assert_eq!(game.entities_with::<VolumeChunk>(), []);
    assert_eq!(game.errors(), []);
}

#[test]
fn corners_are_darker_water_shows_its_bed_and_a_tower_casts_a_shadow() {
    let mut game = Game::with_renderer(default(), VolumePlugin);
    let volume = spawn_volume(&mut game, meadow(64), ());
    // A voxel is four pixels.
    let picture = spawn_camera_above(&mut game, Vec3::new(32.0, 19.3, 32.0));
    let tower = voxel_box([31, 0, 31], [32, 2, 32]);
    let pond = voxel_box([24, 0, 24], [27, 0, 27]);
    edit(&mut game, volume, Brush::Set(RED), tower);
    edit(&mut game, volume, Brush::Set(WATER), pond);
    settle_volume(&mut game, volume);

    let open = read_pixel(&mut game, &picture, [46, 32]);
    let corner = read_pixel(&mut game, &picture, [37, 32]);
    let wet = read_pixel(&mut game, &picture, [6, 6]);
    assert!(corner.green + 8 < open.green, "{corner:?} against {open:?}");
    assert!(corner.green > corner.red, "{corner:?}");
    assert!(wet.green > 50, "{wet:?}");
    assert!(wet.blue > open.blue + 50, "{wet:?} against {open:?}");

    let sun = DirectionalLight {
        illuminance: 3000.0,
        shadow_maps_enabled: true,
        ..default()
    };
    let from_the_west = Transform::default().looking_to(Vec3::new(1.0, -0.7, 0.0), Vec3::Y);
    game.spawn((sun, from_the_west));
    game.frames(3);
    let shaded = read_pixel(&mut game, &picture, [46, 32]);
    let lit = read_pixel(&mut game, &picture, [18, 32]);
    assert!(shaded.green + 20 < lit.green, "{shaded:?} against {lit:?}");
}

/// Rolling hills, roughened in patches of 3 x 3 voxels.
fn hill_texel(x: u32, z: u32) -> Texel {
    let hill = 40.0 * (x as f32 / 90.0).sin() * (z as f32 / 70.0).cos();
    let roughness = 3.0 * Stream(1).unit(x / 3 + z / 3 * 9000) as f32;
    Texel::new(GREEN, -60, (hill + roughness) as i16)
}

#[test]
fn a_large_volume_keeps_to_its_triangles_and_has_no_cracks() {
    const SIDE: u32 = 16_384;
    let hills = recipe().with_function([SIDE; 2], 0, |chunk| vec![chunk.layer(hill_texel)]);
    let mut game = Game::with_renderer(default(), VolumePlugin);
    game.insert_resource(VolumeSettings {
        max_triangles: 500_000,
        max_cell_pixels: 0.6,
        ..default()
    });
    game.set_ambient_light(900.0);
    let volume = spawn_volume(&mut game, hills.unwrap(), ());
    let direction = Vec3::new(1.0, -0.6, 0.3);
    let eye = Transform::from_xyz(8200.0, 70.0, 8200.0).looking_to(direction, Vec3::Y);
    let picture = game.spawn_camera((eye, Msaa::Off, Tonemapping::None, PreloadsVolumes));

    let camera = game.single_with::<Camera>();
    game.component_mut::<Camera>(camera).is_active = false;
    let progress = settle_volume(&mut game, volume);
    game.component_mut::<Camera>(camera).is_active = true;
    let is_in_budget = (100_000..=500_000).contains(&progress.triangles_in_view);
    assert!(is_in_budget, "{progress:?}");
    assert!(progress.mesh_bytes < 100_000_000, "{progress:?}");

    let mut shown_levels = Vec::new();
    let mut shown_area = 0;
    let mut chunks = game.world_mut().query::<(&VolumeChunk, &Visibility)>();
    for (chunk, visibility) in chunks.iter(game.world()) {
        if *visibility != Visibility::Hidden {
            let chunk_side = 64u64 << chunk.level;
            shown_area += chunk_side * chunk_side;
            shown_levels.push(chunk.level);
        }
    }
    assert_eq!(shown_area, u64::from(SIDE).pow(2));
    assert!(shown_levels.contains(&0), "{shown_levels:?}");
    assert!(shown_levels.contains(&5), "{shown_levels:?}");

    for [_, green, ..] in game.read_image::<[u8; 4]>(&picture) {
        assert!(green > 20, "the background shows");
    }
}

#[test]
fn a_volume_of_another_size_takes_the_place_of_all_chunks() {
    let mut game = Game::with_renderer(default(), VolumePlugin);
    game.insert_resource(VolumeSettings {
        max_cell_pixels: 0.01,
        ..default()
    });
    let volume = spawn_volume(&mut game, meadow(128), ());
    spawn_camera_above(&mut game, Vec3::new(32.0, 30.0, 32.0));
    assert_eq!(settle_volume(&mut game, volume).chunk_count, 4);

    let larger = game.add_asset(meadow(256).into());
    game.insert(volume, VoxelVolume(larger));
    assert_eq!(settle_volume(&mut game, volume).chunk_count, 16);
    // The coarser chunks above those that are shown stay too.
    assert_eq!(game.entities_with::<VolumeChunk>().len(), 16 + 4 + 1);

    let smaller = game.add_asset(meadow(64).into());
    game.insert(volume, VoxelVolume(smaller));
    assert_eq!(settle_volume(&mut game, volume).chunk_count, 1);
    assert_eq!(game.entities_with::<VolumeChunk>().len(), 1);
}

fn glowing(emissive: LinearRgba) -> StandardMaterial {
    StandardMaterial {
        base_color: Color::BLACK,
        emissive,
        ..default()
    }
}

#[test]
fn custom_materials_apply_to_a_class_or_to_all_the_rest() {
    let mut game = Game::with_renderer(default(), VolumePlugin);
    let blue = game.add_asset(glowing(LinearRgba::BLUE));
    let red = game.add_asset(glowing(LinearRgba::RED));
    let materials = VolumeMaterials::new(red).with_class(RED, blue);
    let volume = spawn_volume(&mut game, meadow(64), materials);
    let picture = spawn_camera_above(&mut game, Vec3::new(32.0, 30.0, 32.0));

    let spot = VoxelShape::Sphere(Vec3::new(32.0, -1.0, 32.0), 4.0);
    edit(&mut game, volume, Brush::Paint(RED), spot);
    settle_volume(&mut game, volume);
    assert_eq!(game.hues(&picture, &[MIDDLE, [5, 5]]), "br");

    game.remove::<VolumeMaterials>(volume);
    settle_volume(&mut game, volume);
    assert_eq!(game.hues(&picture, &[MIDDLE, [5, 5]]), "rg");
}

#[test]
fn a_clone_that_is_put_back_and_edited_in_one_frame_is_drawn_as_it_is() {
    let mut game = Game::with_renderer(default(), VolumePlugin);
    let volume = spawn_volume(&mut game, meadow(256), ());
    let picture = spawn_camera_above(&mut game, Vec3::new(128.0, 200.0, 128.0));
    let west_pit = voxel_box([56, -1, 116], [80, -1, 140]);
    let east_pit = voxel_box([176, -1, 116], [200, -1, 140]);
    let pit_pixels = [[9, 32], [55, 32]];

    let unedited: VolumeVoxels = game.wait_for(volume);
    edit(&mut game, volume, Brush::Clear, west_pit);
    settle_volume(&mut game, volume);
    assert_eq!(game.hues(&picture, &pit_pixels), "rg");

    *game.component_mut::<VolumeVoxels>(volume) = unedited.clone();
    edit(&mut game, volume, Brush::Clear, east_pit);
    settle_volume(&mut game, volume);
    assert_eq!(game.hues(&picture, &pit_pixels), "gr");

    let revision = game.wait_for::<VolumeVoxels>(volume).revision();
    game.insert(volume, unedited);
    assert!(game.wait_for::<VolumeVoxels>(volume).revision() > revision);
    assert_eq!(game.hues(&picture, &pit_pixels), "gg");
}

#[test]
fn chunks_are_in_the_render_layers_of_their_volume() {
    let mut game = Game::with_renderer(default(), VolumePlugin);
    let volume = spawn_volume(&mut game, meadow(64), RenderLayers::layer(2));
    let eye = Vec3::new(32.0, 30.0, 32.0);
    let layer_0_picture = spawn_camera_above(&mut game, eye);
    let layer_2_picture = game.spawn_camera((looking_down_from(eye), RenderLayers::layer(2)));
    settle_volume(&mut game, volume);
    assert_eq!(game.hues(&layer_0_picture, &[MIDDLE]), ".");
    assert_eq!(game.hues(&layer_2_picture, &[MIDDLE]), "g");

    game.remove::<RenderLayers>(volume);
    settle_volume(&mut game, volume);
    assert_eq!(game.hues(&layer_0_picture, &[MIDDLE]), "g");
    assert_eq!(game.hues(&layer_2_picture, &[MIDDLE]), ".");
}
