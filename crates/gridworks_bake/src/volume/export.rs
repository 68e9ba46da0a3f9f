//! A world's voxels as the points of a bake.

use super::VolumeInput;
use crate::cloud::Tiles;
use glam::DVec3;
use gridworks_core::UpAxis;
use gridworks_formats::FileError;
use gridworks_formats::points::{CHUNK_POINTS, PointChunk, PointFacts};
use gridworks_volume::{Columns, Region, Voxel};
use std::path::Path;

/// In columns. A tile is one thread's work.
const TILE_SIDE: u32 = 512;

/// A point in the middle of each voxel that the shell keeps of each layer, with its colour and class.
///
/// Its axes are a scan's: east, north and up.
pub struct VoxelTiles<'a> {
    input: &'a VolumeInput,
    recipe: &'a Path,
    regions: Vec<Region>,
}

impl<'a> VoxelTiles<'a> {
    /// `recipe` is named in errors.
    pub fn new(input: &'a VolumeInput, recipe: &'a Path) -> Self {
        let whole = Region { corner: [0, 0], size: input.volume.size() };
        Self { input, recipe, regions: whole.squares(TILE_SIDE).collect() }
    }

    fn push(&self, Voxel { x, y, z, id }: Voxel, chunk: &mut PointChunk) {
        let VolumeInput { volume, voxel_size, corner, .. } = self.input;
        // Layers were checked, so every id has a look.
        let Some(look) = volume.look(id) else { return };
        let middle = DVec3::new(f64::from(x) + 0.5, -f64::from(z) - 0.5, f64::from(y) - 0.5);
        chunk.positions.push(corner.unwrap_or_default().extend(0.0) + middle * *voxel_size);
        chunk.colors.push(look.color(y.into()).map(f32::from));
        chunk.classes.push(look.class.try_into().unwrap_or(u8::MAX));
    }
}

impl Tiles for VoxelTiles<'_> {
    fn count(&self) -> usize {
        self.regions.len()
    }

    fn path(&self, _: usize) -> &Path {
        self.recipe
    }

    fn read(&self, tile: usize, each: &mut dyn FnMut(&PointChunk)) -> Result<PointFacts, FileError> {
        let (volume, mut count) = (&self.input.volume, 0);
        for layer in volume.layers() {
            let columns = Columns::build(layer, volume.rules(), self.regions[tile]);
            let columns = columns.map_err(|error| FileError::new(self.recipe, error))?;
            let mut voxels = columns.iter_voxels().peekable();
            while voxels.peek().is_some() {
                let mut chunk = PointChunk::default();
                voxels.by_ref().take(CHUNK_POINTS).for_each(|voxel| self.push(voxel, &mut chunk));
                count += chunk.positions.len() as u64;
                each(&chunk);
            }
        }
        Ok(PointFacts::of_generated(count, UpAxis::Z, self.input.crs.clone(), DVec3::splat(self.input.voxel_size)))
    }
}
