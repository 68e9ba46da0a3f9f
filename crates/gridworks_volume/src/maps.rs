//! The input of the job: one checked texel for each column. Start at [`VolumeMaps::from_fn`].

use crate::error::VolumeError;
use crate::limits::MAX_SIDE;
use crate::region::Region;
use crate::texel::Texel;
use crate::tiles::{BuiltTile, TILE_SIDE, Tile, VARYING_PLANE_BYTES, tile_regions};
use glam::UVec2;
use rayon::prelude::*;

/// One layer of a world, as checked maps. Column, height and row become X, Y and Z.
#[derive(Clone, PartialEq)]
pub struct VolumeMaps {
    size: [u32; 2],
    /// The tiles, row by row.
    tiles: Vec<Tile>,
    highest_id: u16,
    lowest_bottom: i16,
    pub(crate) datum: i16,
}

impl std::fmt::Debug for VolumeMaps {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter
            .debug_struct("VolumeMaps")
            .field("size", &self.size)
            .finish_non_exhaustive()
    }
}

impl VolumeMaps {
    /// Fills the maps from a function of column and row, on the CPU's threads.
    ///
    /// # Errors
    /// Fails if a side is 0 or above [`MAX_SIDE`], or if a texel's bottom is above its top.
    pub fn from_fn(
        size: [u32; 2],
        texel: impl Fn(u32, u32) -> Texel + Sync,
    ) -> Result<Self, VolumeError> {
        Self::try_from_tiles(size, |region| {
            let mut texels = Vec::with_capacity(region.texel_count());
            for y in region.rows() {
                for x in region.columns() {
                    texels.push(texel(x, y));
                }
            }
            Ok(texels)
        })
    }

    /// Fills the maps from a function that gives the texels of a tile row by row, or none if all
    /// are empty.
    pub(crate) fn try_from_tiles(
        size: [u32; 2],
        texels_of: impl Fn(Region) -> Result<Vec<Texel>, VolumeError> + Sync,
    ) -> Result<Self, VolumeError> {
        check_size(size)?;
        let results: Vec<_> = tile_regions(size)
            .map(|region| BuiltTile::new(region, &texels_of(region)?))
            .collect();

        let mut maps = Self {
            size,
            tiles: Vec::with_capacity(results.len()),
            highest_id: 0,
            lowest_bottom: i16::MAX,
            datum: 0,
        };
        // Errors are taken in order, so that the same maps always name the same place.
        for result in results {
            let built = result?;
            maps.tiles.push(built.tile);
            maps.highest_id = maps.highest_id.max(built.highest_id);
            maps.lowest_bottom = maps.lowest_bottom.min(built.lowest_bottom);
        }
        Ok(maps)
    }

    /// The memory that [`Self::try_from_tiles`] takes for `tile_count` tiles, in which
    /// `varying_plane_count` planes vary in all.
    pub(crate) fn bytes_to_build(tile_count: u64, varying_plane_count: u64) -> u64 {
        let tile_bytes = size_of::<Tile>() + size_of::<Result<BuiltTile, VolumeError>>();
        tile_count * tile_bytes as u64 + varying_plane_count * VARYING_PLANE_BYTES as u64
    }

    /// The width and the height of the maps, in texels.
    pub fn size(&self) -> [u32; 2] {
        self.size
    }

    /// The voxel that a height of 0 has become. It is 0 for texels from [`Self::from_fn`]. It is -1
    /// for [`LayerMaps`](crate::LayerMaps), whose heights are those of the voxels' top faces.
    ///
    /// The blocks of a class with a scale start here.
    #[inline]
    pub fn datum(&self) -> i16 {
        self.datum
    }

    /// The region that covers all of the maps.
    pub fn region(&self) -> Region {
        Region {
            corner: [0, 0],
            size: self.size,
        }
    }

    /// Whether a texel in `region` may be present. This looks only at whole tiles, so it is quick.
    pub fn may_hold_any(&self, region: Region) -> bool {
        let end = region.end().min(self.size.into());
        for tile_y in region.corner[1] / TILE_SIDE..end.y.div_ceil(TILE_SIDE) {
            for tile_x in region.corner[0] / TILE_SIDE..end.x.div_ceil(TILE_SIDE) {
                if !self.tile(tile_x, tile_y).is_empty() {
                    return true;
                }
            }
        }
        false
    }

    /// The highest id of any texel that is present, or 0 if none is.
    pub(crate) fn highest_id(&self) -> u16 {
        self.highest_id
    }

    /// The lowest bottom of any texel that is present, or `i16::MAX` if none is.
    pub(crate) fn lowest_bottom(&self) -> i16 {
        self.lowest_bottom
    }

    /// Whether a column and row lie in the maps. A coordinate below zero has wrapped, and so is
    /// outside too.
    #[inline]
    pub(crate) fn contains(&self, [x, y]: [u32; 2]) -> bool {
        x < self.size[0] && y < self.size[1]
    }

    /// The texel at a column and row. It is empty outside the maps.
    #[inline]
    pub(crate) fn get(&self, at: [u32; 2]) -> Texel {
        if !self.contains(at) {
            return Texel::default();
        }
        self.tile(at[0] / TILE_SIDE, at[1] / TILE_SIDE).get(at)
    }

    #[inline]
    fn tile(&self, tile_x: u32, tile_y: u32) -> &Tile {
        let tiles_across = self.size[0].div_ceil(TILE_SIDE);
        &self.tiles[(tile_y * tiles_across + tile_x) as usize]
    }

    /// The texels of `region`, row by row.
    pub(crate) fn texels_in(&self, region: Region) -> Vec<Texel> {
        (0..region.texel_count())
            .into_par_iter()
            .map(|index| self.get(region.texel(index)))
            .collect()
    }

    /// Grows `region` by `margin` texels on each side, as far as the maps go.
    pub(crate) fn with_margin(&self, region: Region, margin: u32) -> Region {
        let corner = UVec2::from(region.corner).saturating_sub(UVec2::splat(margin));
        let end = (region.end() + margin).min(self.size.into());
        Region::between(corner, end)
    }

    /// Fails if `region` reaches outside the maps.
    pub(crate) fn check_region(&self, region: Region) -> Result<(), VolumeError> {
        let end = UVec2::from(region.corner).saturating_add(region.size.into());
        if end.cmpgt(self.size.into()).any() {
            return Err(VolumeError::RegionOutside {
                region,
                size: self.size,
            });
        }
        Ok(())
    }

    /// Raises each bottom at `old`, which must be the lowest there is, to `new`.
    pub(crate) fn replace_bottom(&mut self, old: i16, new: i16) {
        self.tiles
            .par_iter_mut()
            .for_each(|tile| tile.replace_bottom(old, new));
        if self.lowest_bottom == old {
            self.lowest_bottom = new;
        }
    }
}

/// Fails unless both sides are from 1 to [`MAX_SIDE`].
pub(crate) fn check_size(size: [u32; 2]) -> Result<(), VolumeError> {
    for side in size {
        if !(1..=MAX_SIDE).contains(&side) {
            return Err(VolumeError::BadSize { size });
        }
    }
    Ok(())
}
