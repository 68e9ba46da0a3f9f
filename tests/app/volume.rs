use crate::harness::{Game, assets_in};
use bevy::prelude::*;
use bevy_gridworks::prelude::*;
use bevy_gridworks::volume::{Texel, VolumeChunk, VolumeMaps, VolumeRecipe};
use std::path::Path;

const RECIPE: &str = r##"(
    top: "maps/top.png",
    ids: "maps\\ids.png",
    numbering: Consecutive(ground: 1),
    voxel_size: 0.5,
    classes: {1: (colors: ["#00ff00"]), 2: (colors: ["#0000ff"], roof_colors: ["#ff0000"])},
)"##;

/// Ground of 80 x 80, with a building of 20 x 20 x 10 in the middle.
fn write_maps(folder: &Path) {
    std::fs::create_dir(folder.join("maps")).unwrap();
    for (name, side, value) in [("top.png", 80, 9), ("ids.png", 80, 1), ("small.png", 8, 1)] {
        let sample = |i: u32| if (30..50).contains(&(i % side)) && (30..50).contains(&(i / side)) { value } else { 0 };
        let encoder = png::Encoder::new(std::fs::File::create(folder.join("maps").join(name)).unwrap(), side, side);
        encoder.write_header().unwrap().write_image_data(&(0..side * side).map(sample).collect::<Vec<u8>>()).unwrap();
    }
}

fn chunk_count(game: &mut Game) -> usize {
    game.world_mut().query::<&VolumeChunk>().iter(game.world()).count()
}

#[test]
fn a_recipe_becomes_lit_chunks_that_follow_their_asset() {
    let folder = tempfile::tempdir().unwrap();
    write_maps(folder.path());
    std::fs::write(folder.path().join("town.volume.ron"), RECIPE).unwrap();
    let mut game = Game::with_renderer(assets_in(folder.path()), VolumePlugin);
    let asset = game.load("town.volume.ron");
    let entity = game.spawn((VoxelVolume(asset.clone()), Transform::from_xyz(-20.0, 0.0, -20.0)));
    let eye = Transform::from_xyz(0.0, 20.0, 25.0).looking_at(Vec3::new(0.0, 2.5, 5.0), Vec3::Y);
    let picture = game.camera(eye);
    game.spawn((DirectionalLight { illuminance: 2000.0, ..default() }, eye));

    let voxels: VolumeVoxels = game.wait_for(entity);
    assert_eq!(voxels.voxel_count(), 80 * 80 + 20 * 20 + 8 * 76);
    let ids = [4.9, 4.0, 5.1].map(|y| voxels.id_at(voxels.voxel_at(Vec3::new(20.0, y, 20.0))));
    assert_eq!((ids, chunk_count(&mut game)), ([Some(11), Some(10), None], 4));
    assert_eq!(game.hues(&picture, &[[32, 20], [32, 32], [32, 50]]), "rbg");
    game.assert_used_gpu(Job::Volume);
    game.assert_idle(Job::Volume);

    let maps = VolumeMaps::from_fn([3, 2], |_, _| Texel::new(1, 0, 0)).unwrap();
    game.world_mut()
        .resource_mut::<Assets<VolumeAsset>>()
        .insert(&asset, VolumeRecipe::default().with_maps(maps).unwrap().into())
        .unwrap();
    game.until(|world| (world.get::<VolumeVoxels>(entity)?.voxel_count() == 6).then_some(()));
    assert_eq!(chunk_count(&mut game), 1);
    game.world_mut().entity_mut(entity).remove::<VoxelVolume>();
    game.frames(1);
    assert_eq!((chunk_count(&mut game), game.errors()), (0, &[][..]));
}

#[test]
fn maps_of_several_bands_give_the_same_volume_on_each_back_end() {
    let maps =
        VolumeMaps::from_fn(
            [2100, 2100],
            |x, z| if x < 9 { Texel::new(1, 0, ((x + z) % 7) as i16) } else { default() },
        );
    let asset = VolumeAsset::from(VolumeRecipe::default().with_maps(maps.unwrap()).unwrap());
    let games = [Game::with_renderer(default(), VolumePlugin), Game::without_renderer(default(), VolumePlugin)];
    let [on_gpu, on_cpu] = games.map(|mut game| {
        let volume = VoxelVolume(game.add(asset.clone()));
        let entity = game.spawn(volume);
        game.wait_for::<VolumeVoxels>(entity)
    });
    assert!(*on_gpu == *on_cpu && on_gpu.top(IVec2::new(2, 2099)) == Some(1));
}

#[test]
fn bad_recipes_are_named() {
    let folder = tempfile::tempdir().unwrap();
    write_maps(folder.path());
    let mut game = Game::without_renderer(assets_in(folder.path()), VolumePlugin);
    for (name, from, to, expected) in [
        ("a.volume.ron", "ids.png", "small.png", "a.volume.ron: the `ids` map is 8 x 8, but the `top` map is 80 x 80"),
        ("b.volume.ron", "1: (", "1: (scale: 0, ", "b.volume.ron: class 1 has a scale of 0"),
        ("c.volume.ron", "top.png", "gone.png", "maps/gone.png: "),
        ("d.volume.ron", "voxel_size", "voxelsize", "d.volume.ron: line 5, column 5: "),
    ] {
        std::fs::write(folder.path().join(name), RECIPE.replace(from, to)).unwrap();
        let volume = VoxelVolume(game.load(name));
        let entity = game.spawn(volume);
        let error = game.error_of(entity);
        assert!(error.starts_with(expected), "{error}");
    }
}
