//! Voxel worlds from height and label maps.

mod asset;
mod builds;
mod meshes;
mod node;

pub use asset::VolumeAsset;
pub use gridworks_bake::volume::{Class, VolumeInput, VolumeRecipe};
pub use gridworks_volume::{MapLayers, Numbering, Rgb, Rules, Run, Shell, Texel, Volume, VolumeError, VolumeMaps};

use crate::shared::{Mailbox, add_frame_pass, add_job, report_failed_loads, share};
use crate::{Job, RunOn};
use bevy::asset::AsAssetId;
use bevy::prelude::*;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// Builds each [`VoxelVolume`] whenever its asset changes, and gives it a lit mesh for each chunk.
#[derive(Default)]
pub struct VolumePlugin;

impl Plugin for VolumePlugin {
    fn build(&self, app: &mut App) {
        add_job(app, Job::Volume);
        share::<Mailbox<node::Outcome>>(app)
            .init_asset::<VolumeAsset>()
            .register_asset_loader(asset::VolumeLoader)
            .init_resource::<Mailbox<node::Request>>()
            .init_resource::<VolumeSettings>()
            .add_observer(builds::clear_volume)
            .add_systems(
                PreUpdate,
                (
                    (builds::start_builds, builds::finish_builds).chain(),
                    report_failed_loads::<VoxelVolume>(Job::Volume),
                )
                    .in_set(VolumeSystems::Build),
            );
        if let Some(render_app) = add_frame_pass::<node::Lifts, _>(app, node::decide_columns) {
            render_app.init_resource::<node::Waiting>().add_systems(ExtractSchedule, node::extract_maps);
        }
    }
}

/// Where volumes are built in a frame.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum VolumeSystems {
    /// In `PreUpdate`: starts the builds that are due, and adds [`VolumeVoxels`] and chunks for those that are done.
    Build,
}

/// How volumes are built.
#[derive(Resource, Clone, Debug, Default, PartialEq, Reflect, Serialize, Deserialize)]
#[reflect(Resource, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct VolumeSettings {
    /// Where columns are decided. Meshing is always done in the background, on the CPU.
    pub run_on: RunOn,
}

/// Shows a voxel world. Voxel (0, 0, 0) starts at the entity's origin; the maps' columns run along X and rows along Z.
#[derive(Component, Clone, Debug, Default, PartialEq, Reflect)]
#[reflect(Component, Default)]
#[require(Transform, Visibility)]
pub struct VoxelVolume(pub Handle<VolumeAsset>);

impl AsAssetId for VoxelVolume {
    type Asset = VolumeAsset;

    fn as_asset_id(&self) -> AssetId<VolumeAsset> {
        self.0.id()
    }
}

/// The voxels of a [`VoxelVolume`]. It is added once they are built.
#[derive(Component, Clone, Debug, Deref)]
pub struct VolumeVoxels {
    #[deref]
    volume: Arc<Volume>,
    voxel_size: f32,
}

impl VolumeVoxels {
    /// The side of a voxel in the entity's space.
    pub fn voxel_size(&self) -> f32 {
        self.voxel_size
    }

    /// The voxel that holds a point of the entity's space.
    pub fn voxel_at(&self, point: Vec3) -> IVec3 {
        (point / self.voxel_size).floor().as_ivec3()
    }
}

/// Marks the children of a [`VoxelVolume`] that hold its meshes.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Reflect)]
#[reflect(Component, Default)]
pub struct VolumeChunk;
