//! The settings of volumes.

use crate::core::job::Job;
use crate::core::settings::{RunOn, SettingsSection};
use bevy::prelude::*;
use gridworks_core::checked::not_negative;
use serde::{Deserialize, Serialize};

/// How finely volumes are drawn, and where they are listed.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_gridworks::prelude::*;
/// App::new().insert_resource(VolumeSettings {
///     max_triangles: 500_000,
///     ..default()
/// });
/// ```
#[derive(Resource, Clone, Debug, PartialEq, Reflect, Serialize, Deserialize)]
#[reflect(Resource, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[type_path = "bevy_gridworks::volume"]
pub struct VolumeSettings {
    /// Where a [`VoxelListing`](super::VoxelListing) or a [`MeshVolume`](super::MeshVolume) is
    /// made, and where a [`VoxelRegion`](super::VoxelRegion) that keeps no data is filled. Chunks
    /// are always meshed on the CPU.
    pub run_on: RunOn,
    /// A chunk whose cells look wider than this many pixels is split, while there are triangles
    /// left. The default is 1.
    #[serde(deserialize_with = "not_negative")]
    pub max_cell_pixels: f32,
    /// The most triangles of one volume in one camera's view. The volume's meshes take about 170
    /// bytes of GPU memory for each. The default is 3 million.
    pub max_triangles: u32,
    /// An endless world is drawn at least this many voxels around each camera. The default is
    /// 4,096.
    #[serde(deserialize_with = "not_negative")]
    pub view_distance: f32,
}

impl Default for VolumeSettings {
    fn default() -> Self {
        Self {
            run_on: RunOn::default(),
            max_cell_pixels: 1.0,
            max_triangles: 3_000_000,
            view_distance: 4096.0,
        }
    }
}

impl SettingsSection for VolumeSettings {
    const NAME: &'static str = Job::Volume.name();
}
