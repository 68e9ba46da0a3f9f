//! Models from `.vox` files and from meshes, as entities of their own and as stamps.

use super::fixtures::{edit, id_at_point, meadow, settle_volume, spawn_camera_above, spawn_volume};
use crate::harness::{Game, assets_in};
use bevy::prelude::*;
use bevy_gridworks::prelude::*;
use std::fs;
use tempfile::TempDir;

/// Among its voxels are a red one at (10, 0, 0), and one that glows green at (11, 0, 0).
const SCENE: &[u8] = include_bytes!("../../../crates/gridworks_bake/tests/stored/scene.vox");
const MIDDLE: [usize; 2] = [32, 32];

fn folder_of_models() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let recipe = r#"(model: "scene.vox", voxel_size: 0.5)"#;
    fs::write(folder.path().join("scene.vox"), SCENE).unwrap();
    fs::write(folder.path().join("cut.vox"), &SCENE[..100]).unwrap();
    fs::write(folder.path().join("small.volume.ron"), recipe).unwrap();
    folder
}

#[test]
fn a_model_moves_with_its_entity_and_a_damaged_one_is_named() {
    let folder = folder_of_models();
    let mut game = Game::without_renderer(assets_in(folder.path()), VolumePlugin);
    let model = game.spawn(VoxelVolume(game.load("small.volume.ron")));
    let voxels: VolumeVoxels = game.wait_for(model);
    assert_eq!(id_at_point(&voxels, Vec3::new(5.7, 0.2, 0.2)), Some(2));

    let turned_about = Quat::from_rotation_y(180f32.to_radians());
    let place = Transform::from_xyz(0.0, 100.0, 0.0).with_rotation(turned_about);
    game.insert(model, place);
    game.frames(1);
    let voxels: VolumeVoxels = game.wait_for(model);
    assert_eq!(id_at_point(&voxels, Vec3::new(-5.7, 100.2, -0.2)), Some(2));

    let damaged = game.spawn(VoxelVolume(game.load("cut.vox")));
    assert_eq!(game.error_of(damaged), "cut.vox: the file is cut off");
}

#[test]
fn a_model_is_drawn_in_its_colours_by_itself_and_stamped_until_that_is_undone() {
    let folder = folder_of_models();
    let mut game = Game::with_renderer(assets_in(folder.path()), VolumePlugin);
    let handle = game.load::<VolumeAsset>("scene.vox");
    let model = game.spawn(VoxelVolume(handle.clone()));
    let picture = spawn_camera_above(&mut game, Vec3::new(10.5, 5.0, 0.5));
    let red_and_glowing = [MIDDLE, [51, 32]];
    settle_volume(&mut game, model);
    assert_eq!(game.hues(&picture, &red_and_glowing), "rg");
    game.despawn(model);

    let world = spawn_volume(&mut game, meadow(64), ());
    let unedited: VolumeVoxels = game.wait_for(world);
    let model = game.asset(&handle).volume().clone();
    let mut voxels = game.component_mut::<VolumeVoxels>(world);
    voxels.stamp(&model, &Stamp::at(IVec3::ZERO)).unwrap();
    settle_volume(&mut game, world);
    assert_eq!(game.hues(&picture, &[MIDDLE]), "r");

    game.set_ambient_light(0.0);
    game.frames(2);
    assert_eq!(game.hues(&picture, &red_and_glowing), ".g");
    game.insert(world, unedited);
    settle_volume(&mut game, world);
    assert_eq!(game.hues(&picture, &red_and_glowing), "..");
    assert_eq!(game.errors(), []);
}

#[test]
fn a_mesh_becomes_a_volume_on_either_processor_and_keeps_its_edits_when_it_changes() {
    for run_on in [RunOn::Cpu, RunOn::OwnGpu] {
        let mut game = Game::without_renderer(default(), VolumePlugin);
        game.init_asset::<Mesh>();
        game.insert_resource(VolumeSettings {
            run_on,
            ..default()
        });
        let mesh = game.add_asset::<Mesh>(Cuboid::new(4.0, 2.0, 4.0).into());
        let volume = game.spawn(MeshVolume::new(mesh.clone(), 0.25));
        let voxels: VolumeVoxels = game.wait_for(volume);
        assert_eq!(voxels.ground_height(Vec2::splat(-1.9)), Some(1.0));
        assert_eq!(voxels.ground_height(Vec2::splat(2.1)), None);
        assert_eq!(voxels.id_at(IVec3::ZERO), Some(1));

        edit(
            &mut game,
            volume,
            Brush::Clear,
            VoxelShape::Voxel(IVec3::ZERO),
        );
        game.set_asset(&mesh, Cuboid::from_length(6.0).into());
        let is_larger = |voxels: &VolumeVoxels| voxels.size() == [24, 24];
        let voxels = game.wait_for_matching(volume, is_larger);
        assert_eq!(voxels.id_at(IVec3::ZERO), None);

        game.component_mut::<MeshVolume>(volume).voxel_size = 0.001;
        assert!(game.error_of(volume).contains("[6000, 6000, 6000] voxels"));
    }
}
