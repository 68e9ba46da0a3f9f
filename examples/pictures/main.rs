//! Runs the basic examples and the tutorial's game with the options of the larger examples, so
//! that they can be photographed without a window. `scripts/make-pictures` uses it for the manual.

#[path = "../common/mod.rs"]
mod common;
mod site;

#[expect(dead_code, reason = "it has a `main` of its own")]
#[path = "../basic_broad_phase.rs"]
mod basic_broad_phase;
#[expect(dead_code, reason = "it has a `main` of its own")]
#[path = "../basic_distance_field.rs"]
mod basic_distance_field;
#[expect(dead_code, reason = "it has a `main` of its own")]
#[path = "../basic_point_cloud.rs"]
mod basic_point_cloud;
#[expect(dead_code, reason = "it has a `main` of its own")]
#[path = "../basic_ray_cast.rs"]
mod basic_ray_cast;
#[expect(dead_code, reason = "it has a `main` of its own")]
#[path = "../basic_ray_surfaces.rs"]
mod basic_ray_surfaces;
#[expect(dead_code, reason = "it has a `main` of its own")]
#[path = "../basic_voxel_caves.rs"]
mod basic_voxel_caves;
#[expect(dead_code, reason = "it has a `main` of its own")]
#[path = "../basic_voxel_world.rs"]
mod basic_voxel_world;
#[expect(dead_code, reason = "it has a `main` of its own")]
#[path = "../tutorial.rs"]
mod tutorial;

use bevy::prelude::*;
use bevy_gridworks::prelude::*;
use bevy_gridworks::volume::PreloadsVolumes;
use clap::{Parser, ValueEnum};
use common::app::new_app;
use common::capture::{Progress, take_picture};
use common::output::Output;

/// Shows one scene of the manual.
#[derive(Parser)]
#[command(name = "pictures")]
struct Arguments {
    scene: SceneName,
    #[command(flatten)]
    output: Output,
}

#[derive(ValueEnum, Clone, Copy, PartialEq)]
#[value(rename_all = "snake_case")]
enum SceneName {
    BasicPointCloud,
    BasicVoxelWorld,
    BasicVoxelCaves,
    BasicBroadPhase,
    BasicDistanceField,
    BasicRayCast,
    BasicRaySurfaces,
    Tutorial,
    Site,
}

fn main() -> Result<AppExit> {
    let arguments = Arguments::parse();

    // Only the site has files. The folder is deleted when `main` returns.
    let folder = tempfile::tempdir()?;
    if arguments.scene == SceneName::Site {
        site::write_files(folder.path())?;
    }
    let assets = AssetPlugin {
        file_path: folder.path().display().to_string(),
        ..default()
    };

    // Each scene gets the plugins that its own `main` adds, and no others.
    let mut app = new_app(&arguments.output, assets);
    match arguments.scene {
        SceneName::BasicPointCloud => app.add_plugins((VoxelLodPlugin, basic_point_cloud::plugin)),
        SceneName::BasicVoxelWorld => app.add_plugins((VolumePlugin, basic_voxel_world::plugin)),
        SceneName::BasicVoxelCaves => app.add_plugins((VolumePlugin, basic_voxel_caves::plugin)),
        SceneName::BasicBroadPhase => {
            app.add_plugins((BroadphasePlugin, basic_broad_phase::plugin))
        }
        SceneName::BasicDistanceField => {
            app.add_plugins((FloodPlugin, basic_distance_field::plugin))
        }
        SceneName::BasicRayCast => app.add_plugins((RayGridPlugin, basic_ray_cast::plugin)),
        SceneName::BasicRaySurfaces => app.add_plugins((RayGridPlugin, basic_ray_surfaces::plugin)),
        SceneName::Tutorial => app.add_plugins((GridworksPlugins, tutorial::plugin)),
        SceneName::Site => app.add_plugins((GridworksPlugins, site::plugin)),
    };

    app.insert_resource(Progress {
        is_complete: false,
        needs_camera: false,
    })
    .add_systems(PostStartup, preload_volumes)
    .add_systems(Last, report_progress.before(take_picture));
    Ok(app.run())
}

/// The camera is switched off in most frames, and chunks should load around it all the same.
fn preload_volumes(mut commands: Commands, camera: Single<Entity, With<Camera3d>>) {
    commands.entity(*camera).insert(PreloadsVolumes);
}

fn report_progress(
    unbuilt_clouds: Query<(), (With<VoxelCloud>, Without<VoxelCloudInfo>)>,
    unbuilt_fields: Query<(), (With<DistanceField>, Without<DistanceFieldValues>)>,
    unbuilt_targets: Query<(), (With<MeshRayTarget>, Without<RayTarget>)>,
    worlds: Query<Option<&VolumeProgress>, With<VoxelVolume>>,
    mut progress: ResMut<Progress>,
) {
    let mut is_built =
        unbuilt_clouds.is_empty() && unbuilt_fields.is_empty() && unbuilt_targets.is_empty();
    for world in &worlds {
        is_built &= world.is_some_and(|world| world.is_settled);
    }

    // A world that is edited in every frame never settles again, so once is enough.
    progress.is_complete |= is_built;
}
