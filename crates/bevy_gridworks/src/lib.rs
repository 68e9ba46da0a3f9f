//! Five spatial jobs for Bevy, each on the GPU, and each a plugin that also works alone.
//!
//! Add [`GridworksPlugins`] after `DefaultPlugins`, spawn a job's input, and read its output. Each
//! job is a module and a cargo feature of the same name, and its module explains it.
//!
//! | Module | For | Spawn | Read |
//! |---|---|---|---|
//! | [`lod`] | Huge point clouds | `VoxelCloud`, `LiveCloud` | The picture, `PickedPoint` |
//! | [`volume`] | Voxel worlds | `VoxelVolume` | Lit meshes, `VolumeVoxels` |
//! | [`broadphase`] | Overlapping pairs | `BroadphaseBox` | `Overlaps`, `BroadphaseQuery` |
//! | [`flood`] | Distances and outlines | `DistanceField` | `DistanceFieldImages` |
//! | [`raygrid`] | Ray casts | `RayTarget`, `RayBatch` | `RayGridCast`, `RayBatchHits` |
//!
//! ```no_run
//! use bevy::prelude::*;
//! use bevy_gridworks::prelude::*;
//!
//! fn spawn(mut commands: Commands, assets: Res<AssetServer>) {
//!     commands.spawn(Camera3d::default());
//!     commands.spawn(VoxelCloud(assets.load("scans/quarry.laz")));
//! }
//!
//! App::new()
//!     .add_plugins((DefaultPlugins, GridworksPlugins))
//!     .add_systems(Startup, spawn)
//!     .run();
//! ```
//!
//! # What the jobs share
//!
//! - By default a job runs in Bevy's render graph, and systems see its results a few frames later.
//!   Its settings have a [`RunOn`] that can give them within the frame.
//! - [`GridworksSystems`] are the three sets in which all jobs run.
//! - Bad input never stops the app. It is logged once, sent as a [`GridworksError`], and skipped.
//! - [`GridworksBackend`] chooses CUDA, wgpu or the CPU, and [`GridworksSettingsFile`] takes all
//!   settings from a file.
//! - Each [`Job`] has diagnostics of its time and its memory.
//! - `WorldCast` finds a ray's nearest hit among meshes, voxel worlds and bodies.
//! - [`GeoOrigin`] and [`GeoCrs`] line up data that has survey coordinates.
//!
//! # Further cargo features
//!
//! | Feature | Adds |
//! |---|---|
//! | `avian2d`, `avian3d` | A broad phase for Avian, and in 3D colliders for voxel worlds |
//! | `cuda` | The CUDA back end, which needs only NVIDIA's driver |
//! | `inspector` | An egui window with each job's times, settings and overlays |
//! | `picking` | A back end for Bevy's picking that casts through the ray grids |

#![allow(
    clippy::type_complexity,
    clippy::too_many_arguments,
    reason = "that is what Bevy's systems look like"
)]

#[cfg(feature = "broadphase")]
pub mod broadphase;
#[cfg_attr(
    not(all(
        feature = "broadphase",
        feature = "flood",
        feature = "lod",
        feature = "raygrid",
        feature = "volume"
    )),
    allow(dead_code, unused_imports, reason = "no one plugin needs all of it")
)]
mod core;
#[cfg(feature = "flood")]
pub mod flood;
#[cfg(feature = "inspector")]
#[cfg_attr(
    not(all(
        feature = "broadphase",
        feature = "flood",
        feature = "lod",
        feature = "raygrid",
        feature = "volume"
    )),
    allow(dead_code, unused_imports, reason = "no one plugin needs all of it")
)]
pub mod inspector;
mod integrations;
#[cfg(feature = "lod")]
pub mod lod;
#[cfg(feature = "flood")]
mod outline;
#[cfg(feature = "raygrid")]
pub mod raygrid;
#[cfg(feature = "volume")]
pub mod volume;

pub use crate::core::errors::{BufferError, DeviceError, GridworksError, MissingSupport};
pub use crate::core::geo::{GeoCrs, GeoOrigin};
pub use crate::core::gpu_slice::{GpuBuffer, GpuCount, GpuIndirect, GpuSlice};
pub use crate::core::job::Job;
pub use crate::core::kernel_progress::KernelProgress;
pub use crate::core::recovery::recover_lost_device;
pub use crate::core::sets::GridworksSystems;
pub use crate::core::settings::{GridworksBackend, RunOn};
pub use crate::core::settings_file::{GridworksSettingsFile, SettingsAsset};
#[cfg(any(feature = "broadphase", feature = "raygrid", feature = "volume"))]
pub use crate::integrations::world_cast::{WorldCast, WorldHit, WorldRay, WorldTarget};
use bevy::app::{PluginGroup, PluginGroupBuilder};
pub use gridworks_core as data;
pub use gridworks_formats as formats;
pub use gridworks_gpu::{Backend, GpuError, IndirectArgs, IndirectShape};

/// What most apps need.
pub mod prelude {
    #[cfg(feature = "broadphase")]
    pub use crate::broadphase::{
        BroadphaseBox, BroadphasePlugin, BroadphaseQuery, BroadphaseSettings, BroadphaseSweep,
        BroadphaseSystems, BroadphaseTrigger, BufferNeighbours, BufferSearch, Neighbour,
        NeighbourLists, NeighbourPasses, NeighbourSearch, OverlapEnded, OverlapStarted, Overlaps,
        TriggerEntered, TriggerLeft,
    };
    #[cfg(feature = "flood")]
    pub use crate::flood::{
        BufferSites, DistanceField, DistanceFieldImages, DistanceFieldValues, FieldAxes,
        FieldOutputs, FieldSite, FieldSites, FloodMode, FloodOutline, FloodPlugin, FloodSettings,
        FloodSystems, SiteOf,
    };
    #[cfg(feature = "inspector")]
    pub use crate::inspector::{GridworksInspector, GridworksInspectorPlugin, GridworksOverlays};
    #[cfg(feature = "lod")]
    pub use crate::lod::{
        ClipBox, CloudAsset, CloudPick, CloudStyle, Coloring, LiveCloud, LiveCloudSaved,
        PickedPoint, VoxelCloud, VoxelCloudInfo, VoxelCloudProgress, VoxelLodPlugin,
        VoxelLodSettings, VoxelLodSystems,
    };
    #[cfg(feature = "raygrid")]
    pub use crate::raygrid::{
        BackFaces, BufferRayTarget, BufferRays, BufferShapes, CpuTriangles, HitWhenHidden,
        MeshRayTarget, PosedRayTarget, RayBatch, RayBatchHits, RayFilter, RayGridAsset,
        RayGridCast, RayGridPlugin, RayGridSettings, RayGridShapes, RayGridSystems, RayHit,
        RayLayers, RayMaterial, RayNodes, RaySurface, RaySurfaces, RayTarget, RayTargetPlacement,
        ReadBack, ShapeBatch, ShapeBatchHits, ShapeHit, ShapeQuery,
    };
    #[cfg(feature = "picking")]
    pub use crate::raygrid::{RayGridPickingPlugin, RayGridPickingSettings};
    #[cfg(feature = "volume")]
    pub use crate::volume::{
        Brush, BufferListing, ListedVoxels, MeshVolume, Stamp, VolumeAsset, VolumeHit,
        VolumeMaterials, VolumePlugin, VolumeProgress, VolumeReloaded, VolumeSettings,
        VolumeSystems, VolumeVoxels, VoxelListing, VoxelRegion, VoxelShape, VoxelVolume,
    };
    pub use crate::{
        Backend, GeoCrs, GeoOrigin, GpuCount, GpuIndirect, GpuSlice, GridworksBackend,
        GridworksError, GridworksPlugins, GridworksSettingsFile, GridworksSystems, Job,
        KernelProgress, RunOn,
    };
    #[cfg(any(feature = "broadphase", feature = "raygrid", feature = "volume"))]
    pub use crate::{WorldCast, WorldHit, WorldRay, WorldTarget};
}

/// The plugin of every job whose cargo feature is on. Add it after `DefaultPlugins`.
///
/// A plugin compiles its kernels in the background while the app starts. One that is not used costs
/// next to nothing after that. The inspector, picking and Avian's plugins are added separately.
///
/// ```no_run
/// # use bevy::prelude::*;
/// # use bevy_gridworks::prelude::*;
/// App::new().add_plugins((DefaultPlugins, GridworksPlugins)).run();
/// ```
#[derive(Default)]
pub struct GridworksPlugins;

impl PluginGroup for GridworksPlugins {
    fn build(self) -> PluginGroupBuilder {
        let group = PluginGroupBuilder::start::<Self>();
        #[cfg(feature = "lod")]
        let group = group.add(lod::VoxelLodPlugin);
        #[cfg(feature = "volume")]
        let group = group.add(volume::VolumePlugin);
        #[cfg(feature = "broadphase")]
        let group = group.add(broadphase::BroadphasePlugin);
        #[cfg(feature = "flood")]
        let group = group.add(flood::FloodPlugin);
        #[cfg(feature = "raygrid")]
        let group = group.add(raygrid::RayGridPlugin);
        group
    }
}
