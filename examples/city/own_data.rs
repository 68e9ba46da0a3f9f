//! The user's own scan, maps or mesh, with the camera set to see all of it.

use crate::beams::Reach;
use crate::{Arguments, Faults, common};
use bevy::light::{CascadeShadowConfig, CascadeShadowConfigBuilder, DirectionalLightShadowMap};
use bevy::prelude::*;
use bevy_gridworks::data::UpAxis;
use bevy_gridworks::formats::{File, FileError};
use bevy_gridworks::lod::PointOptions;
use bevy_gridworks::prelude::*;
use bevy_gridworks::volume::{Class, MapLayers, Numbering, Rgb, Rules, VolumeInput, VolumeRecipe};
use std::path::Path;

/// By default, the highest point of a height map is at most this share of its longer side.
const MAX_RELIEF: f64 = 0.25;

pub fn plugin(app: &mut App) {
    app.insert_resource(common::DARK)
        .insert_resource(DirectionalLightShadowMap { size: 4096 })
        .add_systems(Startup, spawn_data)
        .add_systems(Update, new_bounds.pipe(frame_camera));
}

fn spawn_data(
    mut commands: Commands,
    arguments: Res<Arguments>,
    assets: Res<AssetServer>,
    mut faults: ResMut<Faults>,
) -> Result {
    if let Some(path) = &arguments.cloud {
        let up = arguments.up.as_ref().map(|axis| if axis == "y" { UpAxis::Y } else { UpAxis::Z });
        let own = PointOptions { up, columns: arguments.columns.clone(), ..default() };
        let loader = assets.load_builder().with_settings(move |options: &mut PointOptions| *options = own.clone());
        commands.spawn(VoxelCloud(loader.load(std::path::absolute(path)?)));
    }
    if let Some(path) = &arguments.mesh {
        commands.spawn(RayTarget(assets.load(std::path::absolute(path)?)));
    }
    if let Some(path) = &arguments.heights {
        match read_maps(path, &arguments) {
            Ok(input) => _ = commands.spawn(VoxelVolume(assets.add(input.into()))),
            Err(error) => faults.0.push(error.to_string()),
        }
    }
    Ok(())
}

/// A game would load a `.volume.ron` recipe. Here the scale is chosen from the map itself.
fn read_maps(heights: &Path, arguments: &Arguments) -> Result<VolumeInput, FileError> {
    let top = File::open(heights)?.map()?;
    let ids = arguments.ids.as_ref().map(|path| File::open(path)?.map()).transpose()?;
    let highest = f64::from(top.samples().iter().copied().fold(1.0, f32::max));
    let fitting_scale = (MAX_RELIEF * f64::from(UVec2::from(top.size()).max_element()) / highest).min(1.0);
    let layers = MapLayers {
        ids: ids.as_ref(),
        numbering: Numbering::Consecutive { ground: 1 },
        height_scale: arguments.height_scale.unwrap_or(fitting_scale),
        ..MapLayers::new(&top)
    };
    let maps = layers.join(&Rules::default()).map_err(|error| FileError::new(heights, error))?;
    let mut recipe = VolumeRecipe::default();
    if ids.is_some() {
        let roof_colors = [0xb5583c, 0xc4714d, 0x9c4a38, 0xcf8a62].map(Rgb).into();
        recipe.classes =
            [(1, Class { colors: vec![Rgb(0x8d9488)], ..default() }), (2, Class { roof_colors, ..default() })].into();
    }
    recipe.with_maps(maps).map_err(|cause| FileError::new(heights, cause))
}

/// The lowest and the highest corner of data that has just become ready.
fn new_bounds(
    clouds: Query<&VoxelCloudInfo, Added<VoxelCloudInfo>>,
    volumes: Query<&VolumeVoxels, Added<VolumeVoxels>>,
    targets: Query<&RayTarget, Added<Reach>>,
    grids: Res<Assets<RayGridAsset>>,
) -> Option<[Vec3; 2]> {
    let of_volume = |voxels: &VolumeVoxels| {
        let size = UVec2::from(voxels.size()).as_vec2();
        let top =
            (0..1024).filter_map(|i| voxels.top((IVec2::new(i % 32, i / 32).as_vec2() * size / 32.0).as_ivec2())).max();
        [Vec3::ZERO, Vec3::new(size.x, top.unwrap_or(0).into(), size.y)]
    };
    let of_target = |target: &RayTarget| {
        grids.get(&target.0)?.grid().mesh().bounds().map(|bounds| [bounds.min.as_vec3(), bounds.max.as_vec3()])
    };
    clouds
        .iter()
        .map(|info| [info.min, info.max])
        .chain(volumes.iter().map(of_volume))
        .chain(targets.iter().filter_map(of_target))
        .next()
}

fn frame_camera(
    In(bounds): In<Option<[Vec3; 2]>>,
    mut commands: Commands,
    camera: Single<Entity, With<Camera3d>>,
    sun: Single<(&mut DirectionalLight, &mut CascadeShadowConfig)>,
) {
    let Some((own, distance)) = bounds.map(common::camera_around) else { return };
    commands.entity(*camera).insert(own);
    let (mut light, mut cascades) = sun.into_inner();
    light.shadow_depth_bias = distance / 4000.0;
    let (minimum_distance, first_cascade_far_bound) = (distance / 1000.0, distance);
    *cascades = CascadeShadowConfigBuilder {
        num_cascades: 2,
        minimum_distance,
        first_cascade_far_bound,
        maximum_distance: 2.5 * distance,
        ..default()
    }
    .build();
}
