//! Where grids are built.

use super::fixtures::{cast, down_at, game_with_meshes, spawn_cubes, wait_for_hit, write_floor};
use crate::harness::{Game, assets_in};
use bevy::mesh::MeshPlugin;
use bevy::prelude::*;
use bevy_gridworks::prelude::*;
use bevy_gridworks::raygrid::{BuildOn, RayGridBuilder};

fn gpu_build_count(game: &Game) -> u64 {
    let builder = game.resource::<RayGridBuilder>().shared();
    builder.gpu_subgrid_count()
}

#[test]
fn meshes_and_files_are_built_where_the_settings_say() {
    let folder = tempfile::tempdir().unwrap();
    write_floor(folder.path(), 3.0);
    let mut game = Game::without_renderer(assets_in(folder.path()), (MeshPlugin, RayGridPlugin));

    // The CPU is the quicker for a cube.
    spawn_cubes(&mut game, [Transform::from_xyz(5.0, 0.0, 0.0)]);
    assert_eq!(gpu_build_count(&game), 0);

    game.resource_mut::<RayGridSettings>().build_on = BuildOn::Gpu;
    let [cube] = spawn_cubes(&mut game, [Transform::from_xyz(9.0, 0.0, 0.0)]);
    assert_eq!(cast(game.world_mut(), down_at(9.0)).unwrap().entity, cube);
    assert_eq!(gpu_build_count(&game), 1);

    let floor = game.spawn(RayTarget(game.load("floor.raygrid.ron")));
    assert_eq!(wait_for_hit(&mut game, down_at(0.0)).entity, floor);
    assert_eq!(gpu_build_count(&game), 2);
    assert_eq!(game.errors(), []);
}

#[test]
fn the_cpu_takes_over_a_build_after_an_error_of_the_gpu() {
    let mut game = game_with_meshes();
    game.resource_mut::<RayGridSettings>().build_on = BuildOn::Gpu;
    *game.resource_mut::<GridworksBackend>() = GridworksBackend {
        backend: Backend::Wgpu,
        card: Some(999),
    };

    let [cube] = spawn_cubes(&mut game, [Transform::IDENTITY]);
    assert_eq!(cast(game.world_mut(), down_at(0.0)).unwrap().entity, cube);
    assert!(game.error_of(None).contains("there is no card 999"));
}
