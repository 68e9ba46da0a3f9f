//! Offers a world's voxels as the points of a bake, a square of columns to a tile.
//!
//! Start at [`VoxelTiles::new`].

use super::world::VolumeInput;
use glam::{DVec3, IVec2, IVec3};
use gridworks_core::{Units, UpAxis};
use gridworks_formats::FileError;
use gridworks_formats::crs::Crs;
use gridworks_formats::points::{CHUNK_POINTS, PointChunk, PointFacts, Tiles};
use gridworks_volume::{ColumnRect, Columns, Region, Run, Volume};
use std::path::Path;

/// The side of a tile, in columns. A tile is one thread's work.
const TILE_SIDE: u32 = 512;

/// A world as the tiles of a bake: a point in the middle of each voxel that the shell keeps of
/// each layer, with its colour and class. Of a model, it has each voxel that touches air.
///
/// The axes are a scan's: east, north and up. Positions are in the units of the world's coordinate
/// system.
pub struct VoxelTiles<'a> {
    world: &'a VolumeInput,
    recipe_path: &'a Path,
    /// The columns of each tile.
    regions: Vec<Region>,
    /// The length of each axis's unit in metres.
    metres_per_unit: DVec3,
}

impl<'a> VoxelTiles<'a> {
    /// Cuts `world` into tiles. `recipe_path` is the file that errors name.
    pub fn new(world: &'a VolumeInput, recipe_path: &'a Path) -> Self {
        let units = match &world.crs {
            Some(text) => Crs::new(text).units(),
            None => Units::default(),
        };
        let horizontal = units.horizontal_scale();
        Self {
            world,
            recipe_path,
            regions: occupied_regions(&world.volume),
            metres_per_unit: DVec3::new(horizontal, horizontal, units.vertical_scale()),
        }
    }

    fn push_point(&self, voxel: IVec3, id: u16, chunk: &mut PointChunk) {
        let world = self.world;
        // The layers were checked, so every id has a look.
        let Some(look) = world.volume.look(id) else {
            return;
        };

        // A voxel's z runs south.
        let middle = DVec3::new(
            f64::from(voxel.x) + 0.5,
            -f64::from(voxel.z) - 0.5,
            f64::from(voxel.y) + 0.5,
        );
        let origin = world.corner.unwrap_or_default().extend(world.base_height);
        let in_metres = origin + middle * self.voxel_sides();

        chunk.positions.push(in_metres / self.metres_per_unit);
        chunk.colors.push(look.color(voxel.y).map(f32::from));
        chunk.classes.push(look.class.try_into().unwrap_or(u8::MAX));
    }

    /// The sides of a voxel along east, north and up.
    fn voxel_sides(&self) -> DVec3 {
        DVec3::splat(self.world.voxel_size).with_z(self.world.voxel_height)
    }

    /// Gives `each` the points of `voxels` a chunk at a time, and returns their count.
    fn send_points(
        &self,
        voxels: impl Iterator<Item = (IVec3, u16)>,
        each: &mut dyn FnMut(&PointChunk),
    ) -> u64 {
        let mut voxels = voxels.peekable();
        let mut point_count = 0;
        while voxels.peek().is_some() {
            let mut chunk = PointChunk::default();
            for (voxel, id) in voxels.by_ref().take(CHUNK_POINTS) {
                self.push_point(voxel, id, &mut chunk);
            }
            point_count += chunk.positions.len() as u64;
            each(&chunk);
        }
        point_count
    }
}

/// The voxels of a column that touch air, with their ids.
fn exposed_voxels(volume: &Volume, column: IVec2) -> Vec<(IVec3, u16)> {
    let runs = volume.column(column);
    let mut exposed = Vec::new();
    if runs.is_empty() {
        return exposed;
    }

    let steps = [IVec2::X, IVec2::NEG_X, IVec2::Y, IVec2::NEG_Y];
    let neighbours = steps.map(|step| volume.column(column + step));
    for run in &runs {
        for y in run.bottom..run.end {
            let is_covered = holds(&runs, y - 1)
                && holds(&runs, y + 1)
                && neighbours.iter().all(|neighbour| holds(neighbour, y));
            if !is_covered {
                exposed.push((IVec3::new(column.x, y, column.y), run.id));
            }
        }
    }
    exposed
}

fn holds(column: &[Run], height: i32) -> bool {
    column.iter().any(|run| run.holds(height))
}

/// The squares of columns in which `volume` may have a voxel, counted from its first column. There
/// is at least one.
fn occupied_regions(volume: &Volume) -> Vec<Region> {
    let whole = Region {
        corner: [0, 0],
        size: volume.size(),
    };
    let layers = volume.layers();

    let mut regions = Vec::new();
    if !volume.is_endless() {
        regions.extend(whole.squares(TILE_SIDE));
    }
    if !layers.is_empty() {
        regions.retain(|&region| layers.iter().any(|layer| layer.may_hold_any(region)));
    }
    // An empty world still has facts to tell.
    if regions.is_empty() {
        regions.push(Region {
            corner: [0, 0],
            size: [1, 1],
        });
    }
    regions
}

impl Tiles for VoxelTiles<'_> {
    fn count(&self) -> usize {
        self.regions.len()
    }

    fn path(&self, _tile: usize) -> &Path {
        self.recipe_path
    }

    fn read(
        &self,
        tile: usize,
        each: &mut dyn FnMut(&PointChunk),
    ) -> Result<PointFacts, FileError> {
        let volume = &self.world.volume;
        if volume.is_endless() {
            let cause = "an endless world cannot be exported";
            return Err(FileError::new(self.recipe_path, cause));
        }

        let region = self.regions[tile];
        let mut point_count = 0;
        if volume.layers().is_empty() {
            let min = volume
                .columns()
                .min
                .wrapping_add_unsigned(region.corner.into());
            let end = min.wrapping_add_unsigned(region.size.into());
            let columns = ColumnRect { min, end }.columns();
            let voxels = columns.flat_map(|column| exposed_voxels(volume, column));
            point_count += self.send_points(voxels, each);
        }
        for layer in volume.layers() {
            let columns = Columns::build(layer, volume.rules(), region)
                .map_err(|error| FileError::new(self.recipe_path, error))?;
            let voxels = columns.iter_voxels().map(|voxel| {
                let place = IVec3::new(voxel.x.into(), voxel.y.into(), voxel.z.into());
                (place, voxel.id)
            });
            point_count += self.send_points(voxels, each);
        }

        let resolution = self.voxel_sides() / self.metres_per_unit;
        Ok(PointFacts::of_generated(
            point_count,
            UpAxis::Z,
            self.world.crs.clone(),
            resolution,
        ))
    }
}
