//! Volumes from `.volume.ron` recipes: loading, reloading, placing and saved edits.

use super::fixtures::{edit, id_at_point, settle_volume, spawn_camera_above};
use crate::harness::{Game, assets_in, watched};
use bevy::asset::UnapprovedPathMode;
use bevy::prelude::*;
use bevy_gridworks::data::UpAxis;
use bevy_gridworks::formats::File;
use bevy_gridworks::prelude::*;
use std::fs;
use std::path::{Path, PathBuf};
use tempfile::{NamedTempFile, TempDir};

/// Green ground, with a blue house under a red roof in its middle.
const RECIPE: &str = r##"(
    layers: [
        (top: 0, ids: 1),
        (top: "maps/top.png", ids: "maps\\ids.png", numbering: Consecutive(), relative: true),
    ],
    voxel_size: 0.5,
    classes: {1: (colors: ["#00ff00"]), 2: (colors: ["#0000ff"], roof_colors: ["#ff0000"])},
)"##;

const ABOVE_HOUSE: Vec3 = Vec3::new(20.0, 45.0, 20.0);
const ROOF_PIXEL: [usize; 2] = [32, 32];

/// The class of points on the ground in a LAS file.
const LAS_GROUND_CLASS: u8 = 2;

fn write_png(path: &Path, side: u32, color: png::ColorType, bytes: &[u8]) {
    let file = fs::File::create(path).unwrap();
    let mut encoder = png::Encoder::new(file, side, side);
    encoder.set_color(color);
    let mut writer = encoder.write_header().unwrap();
    writer.write_image_data(bytes).unwrap();
}

/// Writes a map that has `house_value` in the 20 x 20 texels from 30 on, and 0 elsewhere.
fn write_map(folder: &Path, name: &str, side: u32, house_value: u8) {
    let house = 30..50;
    let mut samples = Vec::new();
    for row in 0..side {
        for column in 0..side {
            let is_house = house.contains(&column) && house.contains(&row);
            samples.push(if is_house { house_value } else { 0 });
        }
    }
    let path = folder.join("maps").join(name);
    write_png(&path, side, png::ColorType::Grayscale, &samples);
}

fn write_recipe(folder: &Path, recipe: &str) {
    fs::write(folder.join("town.volume.ron"), recipe).unwrap();
}

/// A folder with `recipe` as `town.volume.ron`, the maps of [`RECIPE`], and a smaller map.
fn town_folder(recipe: &str) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("maps")).unwrap();
    write_map(folder.path(), "top.png", 80, 5);
    write_map(folder.path(), "ids.png", 80, 1);
    write_map(folder.path(), "small.png", 8, 1);
    write_recipe(folder.path(), recipe);
    folder
}

fn spawn_town(game: &mut Game) -> Entity {
    let town = game.spawn(VoxelVolume(game.load("town.volume.ron")));
    game.wait_for::<VolumeVoxels>(town);
    town
}

fn save_edits(game: &mut Game, town: Entity, path: &Path) {
    let voxels: VolumeVoxels = game.wait_for(town);
    voxels.save_edits(path).unwrap();
}

#[test]
fn a_recipe_is_drawn_with_its_colours_and_textures() {
    let textured_recipe = RECIPE.replace(
        r##"colors: ["#00ff00"]"##,
        r#"texture: "check.png", texture_voxels: 80"#,
    );
    let folder = town_folder(&textured_recipe);
    let green = [0, 255, 0];
    let blue = [0, 0, 255];
    let texels = [green, blue, blue, blue].concat();
    let texture_path = folder.path().join("check.png");
    write_png(&texture_path, 2, png::ColorType::Rgb, &texels);

    let mut game = Game::with_renderer(assets_in(folder.path()), VolumePlugin);
    let town = spawn_town(&mut game);
    let picture = spawn_camera_above(&mut game, ABOVE_HOUSE);
    settle_volume(&mut game, town);
    let places = [ROOF_PIXEL, [10, 10], [54, 10], [10, 54]];
    assert_eq!(game.hues(&picture, &places), "rgbb");

    let voxels: VolumeVoxels = game.wait_for(town);
    for (y, expected) in [
        (-0.1, Some(1)),
        (4.0, Some(10)),
        (4.9, Some(11)),
        (5.1, None),
    ] {
        let id = id_at_point(&voxels, Vec3::new(20.0, y, 20.0));
        assert_eq!(id, expected, "at y = {y}");
    }
}

/// The height of the voxel that the test of reloads sets, and the height of the house.
fn edit_and_house_heights(world: &World, town: Entity) -> [Option<f32>; 2] {
    let voxels = world.get::<VolumeVoxels>(town).unwrap();
    [
        voxels.ground_height(Vec2::splat(1.2)),
        voxels.ground_height(Vec2::splat(20.0)),
    ]
}

/// Waits for the message of a reload that had to move the edits to other voxels.
fn wait_for_moved_edits(game: &mut Game) -> VolumeReloaded {
    game.wait_for_some(|world| {
        let mut messages = world.resource_mut::<Messages<VolumeReloaded>>();
        messages.drain().find(|reload| reload.edits.was_moved)
    })
}

#[test]
fn a_saved_map_or_recipe_reloads_with_its_edits_and_a_bad_one_keeps_the_volume() {
    let folder = town_folder(RECIPE);
    let folder = folder.path();
    let mut game = Game::with_renderer(watched(assets_in(folder)), VolumePlugin);
    let town = spawn_town(&mut game);
    let picture = spawn_camera_above(&mut game, ABOVE_HOUSE);
    let edited_voxel = VoxelShape::Voxel(IVec3::new(2, 5, 2));
    edit(&mut game, town, Brush::Set(1), edited_voxel);
    let edits_file = NamedTempFile::new().unwrap();
    save_edits(&mut game, town, edits_file.path());

    // The roof gets another colour.
    let blue_roof_recipe = RECIPE.replace("#ff0000", "#0000ff");
    write_recipe(folder, &blue_roof_recipe);
    let revision = game.wait_for::<VolumeVoxels>(town).revision();
    game.wait_for_matching::<VolumeVoxels>(town, |voxels| voxels.revision() > revision);
    settle_volume(&mut game, town);
    assert_eq!(game.hues(&picture, &[ROOF_PIXEL]), "b");
    let heights = edit_and_house_heights(game.world(), town);
    assert_eq!(heights, [Some(3.0), Some(5.0)]);
    save_edits(&mut game, town, edits_file.path());

    // The house gets taller.
    write_map(folder, "top.png", 80, 9);
    let new_heights = [Some(3.0), Some(9.0)];
    game.wait_until(|world| edit_and_house_heights(world, town) == new_heights);
    let mut voxels: VolumeVoxels = game.wait_for(town);
    let loaded = voxels.load_edits(&edits_file).unwrap();
    assert!(loaded.maps_differ);
    let saved = voxels.save_edits(&edits_file).unwrap();
    assert_eq!(saved.set_aside, None);

    // The voxels get smaller.
    let finer_recipe = blue_roof_recipe.replace("0.5,", "0.25, texel_size: 0.5,");
    write_recipe(folder, &finer_recipe);
    assert_eq!(wait_for_moved_edits(&mut game).entity, town);
    assert_eq!(edit_and_house_heights(game.world(), town), new_heights);
    settle_volume(&mut game, town);

    // The recipe gets a mistake.
    write_recipe(folder, &RECIPE.replace("relative", "relativ"));
    let error = game.error_of(town);
    let expected_start = "town.volume.ron: line 4, column 79: ";
    assert!(error.starts_with(expected_start), "{:?}", game.errors());
    assert_eq!(game.hues(&picture, &[ROOF_PIXEL]), "b");
    assert_eq!(edit_and_house_heights(game.world(), town), new_heights);
}

#[test]
fn saved_edits_load_in_another_run() {
    let folder = town_folder(RECIPE);
    let path = folder.path().join("town.edits");
    let mut first_game = Game::without_renderer(assets_in(folder.path()), VolumePlugin);
    let mut second_game = Game::without_renderer(assets_in(folder.path()), VolumePlugin);

    let town = spawn_town(&mut first_game);
    let hole_in_roof = VoxelShape::Sphere(Vec3::new(40.0, 10.0, 40.0), 4.0);
    edit(&mut first_game, town, Brush::Clear, hole_in_roof);
    save_edits(&mut first_game, town, &path);

    let town = spawn_town(&mut second_game);
    let mut voxels = second_game.component_mut::<VolumeVoxels>(town);
    voxels.load_edits(&path).unwrap();
    assert_eq!(voxels.ground_height(Vec2::splat(20.1)), Some(3.0));

    let mut damaged = fs::read(&path).unwrap();
    damaged[100] ^= 1;
    fs::write(&path, &damaged).unwrap();
    assert!(voxels.load_edits(&path).is_err());
    let set_aside = voxels.save_edits(&path).unwrap().set_aside.unwrap();
    assert_eq!(fs::read(set_aside).unwrap(), damaged);
}

struct BadRecipe {
    name: &'static str,
    text: String,
    error_start: &'static str,
}

#[test]
fn bad_recipes_are_named() {
    let recipes = [
        BadRecipe {
            name: "a.volume.ron",
            text: RECIPE.replace("ids.png", "small.png"),
            error_start: "a.volume.ron: maps\\small.png is 8 x 8, but maps/top.png is 80 x 80",
        },
        BadRecipe {
            name: "b.volume.ron",
            text: RECIPE.replace("1: (", "1: (scale: 0, "),
            error_start: "b.volume.ron: class 1 has a scale of 0",
        },
        BadRecipe {
            name: "c.volume.ron",
            text: RECIPE.replace("top.png", "gone.png"),
            error_start: "maps/gone.png: ",
        },
        BadRecipe {
            name: "d.volume.ron",
            text: RECIPE.replace("voxel_size", "voxelsize"),
            error_start: "d.volume.ron: line 6, column 5: ",
        },
        BadRecipe {
            name: "e.volume.ron",
            text: RECIPE.replace("1: (", "1: (texture: \"town.volume.ron\", "),
            error_start: "town.volume.ron: ",
        },
    ];

    let folder = town_folder(RECIPE);
    let mut game = Game::without_renderer(assets_in(folder.path()), VolumePlugin);
    for recipe in recipes {
        fs::write(folder.path().join(recipe.name), recipe.text).unwrap();
        let volume = game.spawn(VoxelVolume(game.load(recipe.name)));
        let error = game.error_of(volume);
        assert!(error.starts_with(recipe.error_start), "{error}");
    }
}

#[test]
#[ignore = "it needs the files that GRIDWORKS_SAMPLES names"]
fn real_maps_lie_on_the_scans_that_they_came_from() {
    let samples = std::env::var_os("GRIDWORKS_SAMPLES").expect("a folder of samples");
    let samples = PathBuf::from(samples);
    let map_path = samples.join("maps/survey_ground.tif");
    let scan_path = samples.join("points/las_with_several_extra_byte_bloc.laz");

    let folder = town_folder(&format!("(layers: [(top: {map_path:?})], voxel_size: 0.5)"));
    let assets = AssetPlugin {
        unapproved_path_mode: UnapprovedPathMode::Allow,
        ..assets_in(folder.path())
    };
    let mut game = Game::without_renderer(assets, VolumePlugin);
    let town = spawn_town(&mut game);
    let voxels: VolumeVoxels = game.wait_for(town);
    let origin = game.resource::<GeoOrigin>();

    let scan = File::open(scan_path).unwrap().points(&default()).unwrap();
    let mut ground_count: usize = 0;
    let mut near_count: usize = 0;
    for (&position, &class) in scan.positions.iter().zip(&scan.classes) {
        if class != LAS_GROUND_CLASS {
            continue;
        }
        ground_count += 1;
        let point = origin.to_world(position, UpAxis::Z);
        if let Some(height) = voxels.ground_height(point.xz())
            && (height - point.y).abs() <= 0.5
        {
            near_count += 1;
        }
    }
    assert!(
        near_count * 1000 >= ground_count * 995 && near_count > 10_000,
        "{near_count} of {ground_count}"
    );
}
