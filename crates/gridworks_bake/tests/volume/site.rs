//! A small site to edit, and the edits that the tests make on it.

use crate::worlds::{CORNER, UTM, placed};
use glam::{DVec2, DVec3, IVec3};
use gridworks_bake::volume::{Layer, VolumeInput, VolumeRecipe};
use gridworks_core::Map;
use gridworks_volume::{Brush, Volume, VoxelShape};

/// The id of a site's ground.
pub const GROUND: u16 = 1;
/// The id of what the tests build.
pub const WALL: u16 = 4;

/// A square of texels of 1 m.
#[derive(Clone, Copy)]
pub struct Site {
    pub corner: DVec2,
    pub crs: &'static str,
    pub side: u32,
    pub voxel_size: f64,
    pub voxel_height: Option<f64>,
    pub height: fn(u32, u32) -> f32,
}

pub const MEADOW_HEIGHT: f64 = 20.0;
pub const MEADOW: Site = Site {
    corner: CORNER,
    crs: UTM,
    side: 32,
    voxel_size: 1.0,
    voxel_height: None,
    height: |_, _| MEADOW_HEIGHT as f32,
};

impl Site {
    pub fn with_voxel_size(self, voxel_size: f64) -> Self {
        Self { voxel_size, ..self }
    }

    pub fn with_height(self, height: fn(u32, u32) -> f32) -> Self {
        Self { height, ..self }
    }

    pub fn with_extent(self, corner: DVec2, side: u32) -> Self {
        Self {
            corner,
            side,
            ..self
        }
    }

    pub fn world(self) -> VolumeInput {
        let heights = Map::from_fn(self.side, self.side, self.height);
        let map = placed(heights, self.corner, 1.0, self.crs);
        let recipe = VolumeRecipe {
            layers: vec![Layer::new("a")],
            voxel_size: Some(self.voxel_size),
            voxel_height: self.voxel_height,
            ..Default::default()
        };
        recipe.with_maps([("a", map)]).unwrap()
    }
}

/// The position so many metres east and south of [`CORNER`], at a height.
pub fn from_corner(east: f64, south: f64, height: f64) -> DVec3 {
    DVec3::new(CORNER.x + east, CORNER.y - south, height)
}

/// The voxel of `world` at a `position` of east, north and up.
pub fn voxel_at(world: &VolumeInput, position: DVec3) -> IVec3 {
    let origin = world.corner.unwrap().extend(world.base_height);
    let offset = (position - origin) / DVec3::splat(world.voxel_size).with_z(world.voxel_height);
    let in_voxel_space = DVec3::new(offset.x, offset.z, -offset.y);
    in_voxel_space.floor().as_ivec3()
}

/// The box of the voxels from the position `low`, in the north-west, to `high`.
fn box_between(world: &VolumeInput, low: DVec3, high: DVec3) -> VoxelShape {
    let inward = DVec3::new(1e-3, -1e-3, 1e-3);
    let first = voxel_at(world, low + inward);
    let last = voxel_at(world, high - inward);
    VoxelShape::Box(first, last)
}

/// Digs a pit 4 m deep from 8 to 12 m east and south, and builds a wall 6 m tall from 20 to 22 m
/// east and 4 to 16 m south.
pub fn dig_and_build(world: &VolumeInput, ground_height: f64) -> Volume {
    let pit = box_between(
        world,
        from_corner(8.0, 8.0, ground_height - 4.0),
        from_corner(12.0, 12.0, ground_height),
    );
    let wall = box_between(
        world,
        from_corner(20.0, 4.0, ground_height),
        from_corner(22.0, 16.0, ground_height + 6.0),
    );

    let mut volume = world.volume.clone();
    volume.edit(Brush::Clear, pit).unwrap();
    volume.edit(Brush::Set(WALL), wall).unwrap();
    volume
}

pub fn have_same_edits(first: &Volume, second: &Volume) -> bool {
    first.patches().eq(second.patches())
}
