//! The input of the job: one texel for each column.

use crate::VolumeError;
use bytemuck::{Pod, Zeroable};
use glam::IVec2;
use rayon::prelude::*;

/// The longest side of the maps, so that a voxel's position fits 16 bits.
pub const MAX_SIDE: u32 = 65_536;

/// What the maps say about one column.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
pub struct Texel {
    pub(crate) bottom: i16,
    pub(crate) top: i16,
    pub(crate) id: u16,
    present: u16,
}

impl Texel {
    /// Solid from `bottom` to `top`, both included. An id of 0 is empty.
    pub fn new(id: u16, bottom: i16, top: i16) -> Self {
        Self { bottom, top, id, present: (id != 0).into() }
    }

    /// The same texel with its mask clear. It holds no voxel, but `Outline` still compares its top and id.
    pub fn masked(self) -> Self {
        Self { present: 0, ..self }
    }

    /// Whether the column holds anything.
    pub fn is_present(self) -> bool {
        self.present != 0
    }

    pub(crate) fn checked(self, at: [u32; 2]) -> Result<Self, VolumeError> {
        match self.is_present() && self.bottom > self.top {
            true => Err(VolumeError::BottomAboveTop { texel: at, bottom: self.bottom, top: self.top }),
            false => Ok(self),
        }
    }
}

/// A rectangle of texels.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
pub struct Region {
    /// The first column and row.
    pub corner: [u32; 2],
    /// Width and height.
    pub size: [u32; 2],
}

impl Region {
    /// How many texels it covers.
    pub fn texel_count(&self) -> usize {
        self.size[0] as usize * self.size[1] as usize
    }

    /// The smallest that covers both.
    pub fn union(self, other: Self) -> Self {
        let corner = [0, 1].map(|axis| self.corner[axis].min(other.corner[axis]));
        Self { corner, size: [0, 1].map(|axis| self.end()[axis].max(other.end()[axis]) - corner[axis]) }
    }

    /// Whether it shares a texel with the rectangle from `min` to just before `end`.
    pub fn meets(self, min: IVec2, end: IVec2) -> bool {
        (0..2).all(|axis| {
            i64::from(min[axis]) < self.end()[axis].into() && i64::from(self.corner[axis]) < end[axis].into()
        })
    }

    fn end(self) -> [u32; 2] {
        [0, 1].map(|axis| self.corner[axis] + self.size[axis])
    }

    /// Cuts it into bands of whole rows, each of at most `texel_count` texels or else of one row.
    pub fn bands(self, texel_count: usize) -> impl Iterator<Item = Self> {
        let Self { corner: [x, y], size: [width, height] } = self;
        let rows = (texel_count / width.max(1) as usize).clamp(1, MAX_SIDE as usize);
        (0..height)
            .step_by(rows)
            .map(move |row| Self { corner: [x, y + row], size: [width, (height - row).min(rows as u32)] })
    }

    /// Cuts it into squares of `side`, or less at its far edges, row by row.
    pub fn squares(self, side: u32) -> impl Iterator<Item = Self> {
        let Self { corner, size } = self;
        let cuts = move |axis: usize| {
            (0..size[axis]).step_by(side as usize).map(move |at| (corner[axis] + at, side.min(size[axis] - at)))
        };
        cuts(1)
            .flat_map(move |(y, height)| cuts(0).map(move |(x, width)| Self { corner: [x, y], size: [width, height] }))
    }

    /// The column and row of its texel number `index`.
    pub(crate) fn texel(&self, index: usize) -> [u32; 2] {
        let width = self.size[0] as usize;
        [self.corner[0] + (index % width) as u32, self.corner[1] + (index / width) as u32]
    }
}

/// Maps are held in tiles of this many texels each way.
const TILE_SIDE: u32 = 64;
const TILE_TEXELS: usize = (TILE_SIDE * TILE_SIDE) as usize;

/// One field of a tile's texels. Most fields are the same all over most tiles, so a large map takes little more than its heights.
#[derive(Clone, PartialEq)]
enum Plane {
    Same(u16),
    Each(Box<[u16; TILE_TEXELS]>),
}

/// The four fields of [`Texel`].
type Tile = [Plane; 4];

/// Checked maps: one layer of a world. Column, height and row become X, Y and Z.
#[derive(Clone, PartialEq)]
pub struct VolumeMaps {
    size: [u32; 2],
    tiles: Vec<Tile>,
    highest_id: u16,
    lowest_bottom: i16,
}

impl std::fmt::Debug for VolumeMaps {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.debug_struct("VolumeMaps").field("size", &self.size).finish_non_exhaustive()
    }
}

pub(crate) fn check_size(size: [u32; 2]) -> Result<(), VolumeError> {
    if size.iter().all(|side| (1..=MAX_SIDE).contains(side)) { Ok(()) } else { Err(VolumeError::BadSize { size }) }
}

impl VolumeMaps {
    /// Fills the maps from a function of column and row, on the CPU's threads.
    pub fn from_fn(size: [u32; 2], texel: impl Fn(u32, u32) -> Texel + Sync) -> Result<Self, VolumeError> {
        Self::try_from_fn(size, |[x, y]| Ok(texel(x, y)))
    }

    pub(crate) fn try_from_fn(
        size: [u32; 2],
        texel_at: impl Fn([u32; 2]) -> Result<Texel, VolumeError> + Sync,
    ) -> Result<Self, VolumeError> {
        check_size(size)?;
        let [across, down] = size.map(|side| side.div_ceil(TILE_SIDE));
        let fill = |tile: u32| -> Result<(Tile, u16, i16), VolumeError> {
            let corner = [tile % across, tile / across].map(|along| along * TILE_SIDE);
            let (mut fields, mut highest_id, mut lowest_bottom) = ([[0; TILE_TEXELS]; 4], 0, i16::MAX);
            for index in 0..TILE_SIDE * TILE_SIDE {
                let at = [corner[0] + index % TILE_SIDE, corner[1] + index / TILE_SIDE];
                if at[0] < size[0] && at[1] < size[1] {
                    let texel = texel_at(at)?.checked(at)?;
                    if texel.is_present() {
                        (highest_id, lowest_bottom) = (highest_id.max(texel.id), lowest_bottom.min(texel.bottom));
                    }
                    let values: [u16; 4] = bytemuck::cast(texel);
                    fields.iter_mut().zip(values).for_each(|(field, value)| field[index as usize] = value);
                }
            }
            let plane = |field: &[u16; TILE_TEXELS]| match field[1..] == field[..TILE_TEXELS - 1] {
                true => Plane::Same(field[0]),
                false => Plane::Each(Box::new(*field)),
            };
            Ok((fields.each_ref().map(plane), highest_id, lowest_bottom))
        };
        let mut maps = Self { size, tiles: Vec::new(), highest_id: 0, lowest_bottom: i16::MAX };
        // Errors are taken in order, so that the same maps always name the same place.
        for filled in (0..across * down).into_par_iter().map(fill).collect::<Vec<_>>() {
            let (tile, highest_id, lowest_bottom) = filled?;
            maps.tiles.push(tile);
            maps.highest_id = maps.highest_id.max(highest_id);
            maps.lowest_bottom = maps.lowest_bottom.min(lowest_bottom);
        }
        Ok(maps)
    }

    /// Width and height.
    pub fn size(&self) -> [u32; 2] {
        self.size
    }

    /// The whole of the maps.
    pub fn region(&self) -> Region {
        Region { corner: [0, 0], size: self.size }
    }

    pub(crate) fn highest_id(&self) -> u16 {
        self.highest_id
    }

    pub(crate) fn lowest_bottom(&self) -> i16 {
        self.lowest_bottom
    }

    /// Empty outside the maps. A coordinate below zero has wrapped, and so is outside too.
    #[inline]
    pub(crate) fn get(&self, [x, y]: [u32; 2]) -> Texel {
        if x >= self.size[0] || y >= self.size[1] {
            return Texel::default();
        }
        let tile = &self.tiles[(y / TILE_SIDE * self.size[0].div_ceil(TILE_SIDE) + x / TILE_SIDE) as usize];
        let field = |plane: &Plane| match plane {
            Plane::Same(value) => *value,
            Plane::Each(values) => values[(y % TILE_SIDE * TILE_SIDE + x % TILE_SIDE) as usize],
        };
        bytemuck::cast([field(&tile[0]), field(&tile[1]), field(&tile[2]), field(&tile[3])])
    }

    pub(crate) fn check_region(&self, region: Region) -> Result<(), VolumeError> {
        let inside = (0..2).all(|axis| region.corner[axis].saturating_add(region.size[axis]) <= self.size[axis]);
        if inside { Ok(()) } else { Err(VolumeError::RegionOutside { region, size: self.size }) }
    }

    /// A region with `margin` texels more on each side, as far as the maps go, and its texels.
    pub(crate) fn around(&self, region: Region, margin: u32) -> (Region, Vec<Texel>) {
        let corner = region.corner.map(|at| at.saturating_sub(margin));
        let size =
            [0, 1].map(|axis| (region.corner[axis] + region.size[axis] + margin).min(self.size[axis]) - corner[axis]);
        let wider = Region { corner, size };
        (wider, (0..wider.texel_count()).into_par_iter().map(|index| self.get(wider.texel(index))).collect())
    }
}
