//! What a volume's recipe makes: the voxels, with their size, place and looks.

use super::class::Class;
use glam::DVec2;
use gridworks_volume::Volume;
use std::collections::BTreeMap;

/// A voxel world, and what its recipe says of its size, place and looks.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct VolumeInput {
    /// The voxels, without any edit.
    pub volume: Volume,
    /// The side of a voxel along X and Z, in world units.
    pub voxel_size: f64,
    /// The side of a voxel along Y, in world units.
    pub voxel_height: f64,
    /// The height that the voxels count from, in world units. The bottom face of a voxel at height
    /// `y` lies at `base_height + y * voxel_height`.
    ///
    /// It is 0, unless the world lies too high or too low for the 16 bits of a voxel's height.
    pub base_height: f64,
    /// The east and north of the first column's outer corner, if the maps have coordinates. They
    /// are in metres, whatever the unit of `crs`.
    pub corner: Option<DVec2>,
    /// The coordinate system that `corner` is in, which is always flat.
    pub crs: Option<String>,
    /// The classes of the recipe, by their numbers.
    pub classes: BTreeMap<u16, Class>,
}
