//! The faults that the plugin finds in a game's volumes, regions and bodies.

use bevy::math::UVec3;
use gridworks_volume::VolumeError;

/// Why something that was asked of a volume is skipped. Faults of the maps themselves are a
/// [`VolumeError`].
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum VoxelVolumeError {
    /// The asset has changed, and its new maps cannot take the edits. The old world stays.
    #[error("the world is not reloaded: {0}")]
    NotReloaded(#[source] VolumeError),
    /// A `VoxelListing` is on a volume that comes from a function or a model.
    #[error("a world from a function or a model has no maps to list; use `Volume::region`")]
    NoMapsToList,
    /// A side of a `VoxelRegion` is longer than that of any 3D image of the device.
    #[error("the region is {size}, and this device's 3D images end at {max_side}")]
    RegionTooLarge {
        /// The region's size in voxels.
        size: UVec3,
        /// The longest side of a 3D image.
        max_side: u32,
    },
    /// The render graph could not fill a `VoxelRegion`, which the CPU does for one that keeps its
    /// data.
    #[error("{0}; set `keeps_data`")]
    RegionNotFilled(#[source] VolumeError),
    /// The mesh of a `MeshVolume` is not a list of triangles whose positions are in the main world.
    #[error(
        "the mesh must be a `TriangleList` with positions, and `RenderAssetUsages::MAIN_WORLD`"
    )]
    MeshWithoutTriangles,
    /// The volume's transform has no inverse, so the voxels near a body cannot be found.
    #[error("it gets no colliders while it is flat or not finite")]
    SingularTransform,
    /// A body's collider is so large or so fast that the ground near it is not built.
    #[error("it reaches over more than {max_blocks} blocks of a volume, so it is held in place")]
    ReachTooLarge {
        /// The most blocks of voxels that are built around one collider.
        max_blocks: u32,
    },
}
