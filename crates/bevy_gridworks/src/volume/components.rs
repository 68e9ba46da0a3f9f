//! The inputs and outputs of volumes, apart from their voxels and materials.

use super::asset::VolumeAsset;
use super::snapshot::Snapshot;
use bevy::asset::AsAssetId;
use bevy::prelude::*;
use gridworks_bake::volume::edits::LoadedEdits;
use gridworks_volume::Voxel;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// Shows a voxel world, and gives its entity [`VolumeVoxels`](super::VolumeVoxels) once the asset
/// has loaded.
///
/// The maps' columns run along X and their rows along Z, from the entity's origin. Maps with
/// coordinates lie where [`GeoOrigin`](crate::GeoOrigin) puts them. The world moves with its
/// entity. Edits stay when the asset reloads, and are dropped when the entity is given another
/// asset.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_gridworks::prelude::*;
/// fn spawn(mut commands: Commands, assets: Res<AssetServer>) {
///     let volume = VoxelVolume(assets.load("valley.volume.ron"));
///     commands.spawn((volume, Transform::from_xyz(-512.0, 0.0, -512.0)));
/// }
/// ```
#[derive(Component, Clone, Debug, Default, PartialEq, Reflect)]
#[reflect(Component, Default)]
#[require(Transform, Visibility)]
#[type_path = "bevy_gridworks::volume"]
pub struct VoxelVolume(pub Handle<VolumeAsset>);

impl AsAssetId for VoxelVolume {
    type Asset = VolumeAsset;

    fn as_asset_id(&self) -> AssetId<VolumeAsset> {
        self.0.id()
    }
}

/// Says that the asset of a [`VoxelVolume`] has changed, and what became of the volume's edits.
#[derive(Message, Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct VolumeReloaded {
    /// The entity of the volume.
    pub entity: Entity,
    /// Whether the edits now lie on other maps, and whether they had to be moved to stay where they
    /// were in the world.
    pub edits: LoadedEdits,
}

/// How far the drawing of a [`VoxelVolume`] has got. An app that cannot draw has none.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Reflect)]
#[reflect(Component, Default)]
#[non_exhaustive]
#[type_path = "bevy_gridworks::volume"]
pub struct VolumeProgress {
    /// Whether all that the cameras want is shown, and up to date.
    pub is_settled: bool,
    /// How many chunks are shown, in view or not.
    pub chunk_count: usize,
    /// The most triangles that any camera has in view.
    pub triangles_in_view: u64,
    /// The GPU memory of all of the volume's meshes.
    pub mesh_bytes: u64,
}

/// Marks the children of a [`VoxelVolume`] that hold its meshes.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Reflect)]
#[reflect(Component, Default)]
#[non_exhaustive]
#[type_path = "bevy_gridworks::volume"]
pub struct VolumeChunk {
    /// The level of detail. A cell of the chunk is `2^level` voxels wide.
    pub level: u32,
    /// The class that has this mesh to itself, for its textures, its finish or its material. It
    /// is `None` for the mesh that all other classes share.
    pub class: Option<u16>,
}

/// Has chunks loaded around a camera even while it is not active, as before a cut to it.
///
/// ```
/// # use bevy::prelude::*;
/// use bevy_gridworks::volume::PreloadsVolumes;
///
/// fn spawn(mut commands: Commands) {
///     let camera = Camera {
///         is_active: false,
///         ..default()
///     };
///     commands.spawn((Camera3d::default(), camera, PreloadsVolumes));
/// }
/// ```
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_gridworks::volume"]
pub struct PreloadsVolumes;

/// Keeps a 3D image filled with the ids of a box of voxels, through all edits.
///
/// The image is `R32Uint`, with 0 for air, and its axes are the voxels'. As `FieldSites::Labels`,
/// it feeds a 3D distance field.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_gridworks::prelude::*;
/// fn spawn(
///     mut commands: Commands,
///     volume: Single<Entity, With<VoxelVolume>>,
///     images: Res<Assets<Image>>,
/// ) {
///     let image = images.reserve_handle();
///     commands.spawn(VoxelRegion::new(*volume, IVec3::ZERO, UVec3::splat(64), image));
/// }
/// ```
#[derive(Component, Clone, Debug, PartialEq, Reflect)]
#[reflect(Component)]
#[require(FilledVoxels)]
#[type_path = "bevy_gridworks::volume::regions"]
pub struct VoxelRegion {
    /// The entity of a [`VoxelVolume`].
    #[entities]
    pub volume: Entity,
    /// The first voxel. The box may reach outside the maps.
    pub min: IVec3,
    /// How many voxels the box has along each axis.
    pub size: UVec3,
    /// The image to make, such as from `Assets::reserve_handle`.
    pub image: Handle<Image>,
    /// Whether the image has its data in the main world, as a distance field needs. Without that it
    /// is filled in the render graph, which is far quicker.
    pub keeps_data: bool,
}

impl VoxelRegion {
    /// A region of `size` voxels from `min` on, whose image keeps its data in the main world.
    pub fn new(volume: Entity, min: IVec3, size: UVec3, image: Handle<Image>) -> Self {
        Self {
            volume,
            min,
            size,
            image,
            keeps_data: true,
        }
    }
}

/// The voxels that the image of a [`VoxelRegion`] shows. It is `None` while the volume has none.
#[derive(Component, Default)]
pub(super) struct FilledVoxels(pub Option<Snapshot>);

/// Gives the [`VoxelVolume`] on the same entity [`ListedVoxels`], whenever its maps change.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_gridworks::prelude::*;
/// fn spawn(mut commands: Commands, assets: Res<AssetServer>) {
///     commands.spawn((VoxelVolume(assets.load("town.volume.ron")), VoxelListing::default()));
/// }
///
/// fn count(listed: Single<&ListedVoxels, Changed<ListedVoxels>>) {
///     for layer in listed.iter() {
///         println!("{} voxels", layer.len());
///     }
/// }
/// ```
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect, Serialize, Deserialize)]
#[reflect(Component, Default, Serialize, Deserialize)]
#[type_path = "bevy_gridworks::volume::listing"]
pub struct VoxelListing {
    /// More voxels than this, at 8 bytes each, are an error. The default is 2^28.
    pub max_voxels: u64,
}

impl Default for VoxelListing {
    fn default() -> Self {
        Self {
            max_voxels: 1 << 28,
        }
    }
}

/// For each layer of maps, the voxels that the recipe's shell keeps: row by row, and each column
/// from the bottom up. A [`VoxelListing`] asks for it.
///
/// Edits play no part. For those, and for a world from a function, see
/// [`Volume::region`](super::Volume::region).
#[derive(Component, Clone, Debug, Default, Deref, PartialEq)]
pub struct ListedVoxels(pub(super) Arc<[Vec<Voxel>]>);
