//! Voxel worlds from maps, functions, models and meshes: to look at, walk on, edit and save.
//!
//! Spawn a [`VoxelVolume`] with a `.volume.ron` recipe, a `.vox` file, or a [`VolumeAsset`] that a
//! [`VolumeRecipe`] has made in code; or spawn a [`MeshVolume`]. Once that has loaded, the entity
//! gets [`VolumeVoxels`], which answers queries and takes edits, and it is drawn around every 3D
//! camera. A [`VoxelRegion`] gives a box of it as a 3D image, and a [`VoxelListing`] gives its maps
//! as a list of voxels. A [`BufferListing`] lists maps that lie in GPU buffers.
//!
//! ```no_run
//! use bevy::prelude::*;
//! use bevy_gridworks::prelude::*;
//!
//! fn spawn(mut commands: Commands, assets: Res<AssetServer>) {
//!     commands.spawn(Camera3d::default());
//!     commands.spawn(VoxelVolume(assets.load("valley.volume.ron")));
//! }
//!
//! fn dig(mut voxels: Single<&mut VolumeVoxels>) -> Result {
//!     let ray = Ray3d::new(Vec3::new(20.0, 100.0, 20.0), Dir3::NEG_Y);
//!     if let Some(hit) = voxels.cast_ray(ray, 200.0) {
//!         voxels.edit(Brush::Clear, VoxelShape::Voxel(hit.voxel))?;
//!     }
//!     Ok(())
//! }
//!
//! App::new()
//!     .add_plugins((DefaultPlugins, VolumePlugin))
//!     .add_systems(Startup, spawn)
//!     .add_systems(Update, dig)
//!     .run();
//! ```
//!
//! A [`GridworksError`](crate::GridworksError) of this job downcasts to [`VoxelVolumeError`],
//! [`VolumeError`], [`FileError`](crate::formats::FileError) or, for maps that cannot be
//! reprojected, [`CrsError`](crate::formats::crs::CrsError). A region whose image has a stale
//! handle gives Bevy's [`InvalidGenerationError`](bevy::asset::InvalidGenerationError), and a bad
//! slice a [`BufferError`](crate::BufferError).

mod asset;
mod buffer_listing;
pub(crate) mod components;
mod draw;
pub(crate) mod error;
mod images;
mod listing;
mod mesh_volume;
mod receive;
mod render;
mod sets;
pub(crate) mod settings;
pub(crate) mod snapshot;
mod submit;
pub(crate) mod voxels;
mod work;

#[cfg(feature = "avian3d")]
pub use crate::integrations::volume_colliders::{VolumeCollider, VolumeCollidersPlugin};
pub use asset::VolumeAsset;
pub use buffer_listing::BufferListing;
pub use components::{
    ListedVoxels, PreloadsVolumes, VolumeChunk, VolumeProgress, VolumeReloaded, VoxelListing,
    VoxelRegion, VoxelVolume,
};
pub use draw::materials::VolumeMaterials;
pub use error::VoxelVolumeError;
pub use gridworks_bake::volume::edits::{LoadedEdits, SavedEdits};
pub use gridworks_bake::volume::{Class, FaceTextures, Layer, Source, VolumeInput, VolumeRecipe};
pub use gridworks_volume::{
    Brick, Bricks, Brush, ChunkArea, ChunkKey, ChunkLayer, ColumnRect, Edited, Generator, Look,
    MeshGrid, Numbering, RegionRuns, Rgb, Rules, Run, Shell, Stamp, Swatch, Texel, Volume,
    VolumeError, VolumeMaps, Voxel, VoxelShape, Voxelization,
};
pub use images::map_of_image;
pub use mesh_volume::MeshVolume;
pub use sets::VolumeSystems;
pub use settings::VolumeSettings;
pub use voxels::{VolumeHit, VolumeVoxels};

use crate::core::buffer_component::add_buffer_component;
use crate::core::changes::resubmit_when_enabled;
use crate::core::channel::add_channel;
use crate::core::files::report_failed_loads;
use crate::core::job::Job;
use crate::core::plugin::add_job;
use crate::core::site::add_placed_asset;
use bevy::asset::AssetEventSystems;
use bevy::camera::visibility::VisibilitySystems;
use bevy::prelude::*;
use bevy::render::RenderApp;
use draw::{drawing, show, stand_in};

/// Gives each [`VoxelVolume`] its [`VolumeVoxels`], and draws those as lit chunks that grow coarser
/// with distance.
///
/// Chunks are meshed on the CPU, in the background. While the cameras and the voxels stay as they
/// are, nothing runs. Queries and edits need no renderer, only assets and transforms:
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_gridworks::prelude::*;
/// use bevy_gridworks::volume::{Texel, VolumeMaps, VolumeRecipe};
///
/// # fn main() -> Result {
/// let mut app = App::new();
/// app.add_plugins((MinimalPlugins, TransformPlugin, AssetPlugin::default(), VolumePlugin));
///
/// let plateau = VolumeMaps::from_fn([64, 64], |_, _| Texel::new(1, 0, 4))?;
/// let input = VolumeRecipe::default().with_texels([plateau])?;
/// let asset = app.world_mut().add_asset::<VolumeAsset>(input);
/// let volume = app.world_mut().spawn(VoxelVolume(asset)).id();
/// app.update();
///
/// let voxels = app.world().get::<VolumeVoxels>(volume).unwrap();
/// assert_eq!(voxels.ground_height(Vec2::new(10.0, 10.0)), Some(5.0));
/// # Ok(())
/// # }
/// ```
#[derive(Default)]
pub struct VolumePlugin;

impl Plugin for VolumePlugin {
    fn build(&self, app: &mut App) {
        add_job::<VolumeSettings, VolumeSystems>(app, Job::Volume);
        resubmit_when_enabled::<VoxelRegion>(app);
        add_channel::<work::RegionFill>(app);
        add_buffer_component::<BufferListing>(app);
        add_placed_asset::<VoxelVolume>(app, Job::Volume);
        report_failed_loads::<VoxelVolume>(app, Some(Job::Volume));

        let loader = asset::VolumeLoader::new(app);
        app.init_asset::<VolumeAsset>()
            .register_asset_loader(loader)
            .init_resource::<show::ReportedMeshBytes>()
            .add_message::<VolumeReloaded>()
            .add_message::<AssetEvent<Mesh>>()
            .add_observer(clear_volume);
        add_load_systems(app);
        add_show_systems(app);

        if let Some(render_app) = app.get_sub_app_mut(RenderApp) {
            render::add_systems(render_app);
        }
    }
}

fn add_load_systems(app: &mut App) {
    let systems = (
        mesh_volume::voxelize_meshes.run_if(mesh_volume::has_meshes_to_voxelize),
        receive::load_volumes.run_if(receive::has_volumes_to_load),
        listing::list_voxels.run_if(listing::has_listings_to_update),
    );
    app.configure_sets(
        PreUpdate,
        VolumeSystems::Load.in_set(VolumeSystems::Receive),
    );
    app.add_systems(
        PreUpdate,
        systems.chain_ignore_deferred().in_set(VolumeSystems::Load),
    );
}

fn add_show_systems(app: &mut App) {
    let drawing_systems = (
        show::show_chunks.run_if(show::has_chunks_to_update),
        stand_in::spawn_stand_in.run_if(stand_in::has_new_device),
        stand_in::retire_stand_in.run_if(stand_in::is_stand_in_seen),
    );
    let fill_regions = submit::fill_regions
        .run_if(resource_exists::<Assets<Image>>.and_then(submit::has_regions_to_fill));
    app.configure_sets(
        PostUpdate,
        VolumeSystems::Show
            .in_set(VolumeSystems::Submit)
            .before(TransformSystems::Propagate)
            .before(VisibilitySystems::VisibilityPropagate)
            .before(VisibilitySystems::CalculateBounds)
            .before(AssetEventSystems),
    );
    app.add_systems(
        PostUpdate,
        (drawing_systems.run_if(show::can_draw), fill_regions).in_set(VolumeSystems::Show),
    );
}

/// Takes back all that an entity has been given for its [`VoxelVolume`].
fn clear_volume(
    removal: On<Remove, VoxelVolume>,
    mut commands: Commands,
    mut drawings: Query<&mut drawing::Drawing>,
) {
    if let Ok(mut drawing) = drawings.get_mut(removal.entity) {
        drawing.clear(&mut commands);
    }
    commands.entity(removal.entity).try_remove::<(
        VolumeVoxels,
        VolumeProgress,
        ListedVoxels,
        receive::LoadRecord,
        drawing::Drawing,
        listing::ListingState,
    )>();
}
