//! The ray grids' settings.

use crate::core::job::Job;
use crate::core::settings::{RunOn, SettingsSection};
use bevy::prelude::*;
use serde::{Deserialize, Serialize};

/// Where batches are cast and grids are built. After a change, every batch is cast again.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_gridworks::prelude::*;
/// App::new().insert_resource(RayGridSettings {
///     run_on: RunOn::SameStep,
///     ..default()
/// });
/// ```
#[derive(Resource, Clone, Debug, Default, PartialEq, Reflect, Serialize, Deserialize)]
#[reflect(Resource, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[type_path = "bevy_gridworks::raygrid"]
pub struct RayGridSettings {
    /// Where a [`RayBatch`](super::RayBatch) is cast.
    pub run_on: RunOn,
    /// Whether [`GpuRayScene`](super::GpuRayScene) is kept up to date even while there is no
    /// [`BufferRays`](super::BufferRays). Set it for passes of your own that cast rays.
    pub keeps_scene_on_gpu: bool,
    /// Whether the normals and texture coordinates of all targets go to the GPU, which shaders need
    /// for `raygrid_surface`.
    pub keeps_surfaces_on_gpu: bool,
    /// Where grids are built, which is always in the background.
    pub build_on: BuildOn,
}

/// Where the grid of a mesh is built. It is the same everywhere, byte for byte, and the CPU takes
/// over whatever a GPU fails at or has no room for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Reflect, Serialize, Deserialize)]
#[reflect(Default, Serialize, Deserialize)]
#[type_path = "bevy_gridworks::raygrid"]
#[non_exhaustive]
pub enum BuildOn {
    /// Large meshes on a GPU, which is opened once they are worth that, and small ones on the CPU.
    #[default]
    Fastest,
    /// On a device of the [`GridworksBackend`](crate::GridworksBackend), however small the mesh is.
    Gpu,
    /// On the CPU's threads.
    Cpu,
}

impl SettingsSection for RayGridSettings {
    const NAME: &'static str = Job::RayGrid.name();
}
