//! The input of the job: one texel for each column.

use crate::VolumeError;
use bytemuck::{Pod, Zeroable};
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::RangeInclusive;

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

    /// Cuts it into bands of whole rows, each of at most `texel_count` texels or else of one row.
    pub fn bands(self, texel_count: usize) -> impl Iterator<Item = Self> {
        let Self { corner: [x, y], size: [width, height] } = self;
        let rows = (texel_count / width.max(1) as usize).clamp(1, MAX_SIDE as usize);
        (0..height)
            .step_by(rows)
            .map(move |row| Self { corner: [x, y + row], size: [width, (height - row).min(rows as u32)] })
    }

    /// The column and row of its texel number `index`.
    pub(crate) fn texel(&self, index: usize) -> [u32; 2] {
        let width = self.size[0] as usize;
        [self.corner[0] + (index % width) as u32, self.corner[1] + (index / width) as u32]
    }
}

/// Checked maps. Column, height and row become X, Y and Z.
#[derive(Clone, Debug, PartialEq)]
pub struct VolumeMaps {
    size: [u32; 2],
    texels: Vec<Texel>,
    highest_id: u16,
}

impl VolumeMaps {
    /// Fills the maps from a function of column and row.
    pub fn from_fn(size: [u32; 2], mut texel: impl FnMut(u32, u32) -> Texel) -> Result<Self, VolumeError> {
        Self::try_from_fn(size, |[x, y]| Ok(texel(x, y)))
    }

    pub(crate) fn try_from_fn(
        size: [u32; 2],
        mut texel_at: impl FnMut([u32; 2]) -> Result<Texel, VolumeError>,
    ) -> Result<Self, VolumeError> {
        if size.iter().any(|side| !(1..=MAX_SIDE).contains(side)) {
            return Err(VolumeError::BadSize { size });
        }
        let mut maps = Self { size, texels: Vec::new(), highest_id: 0 };
        maps.texels.reserve_exact(maps.region().texel_count());
        for at in (0..size[1]).flat_map(|y| (0..size[0]).map(move |x| [x, y])) {
            let texel = texel_at(at)?;
            if texel.is_present() {
                if texel.bottom > texel.top {
                    return Err(VolumeError::BottomAboveTop { texel: at, bottom: texel.bottom, top: texel.top });
                }
                maps.highest_id = maps.highest_id.max(texel.id);
            }
            maps.texels.push(texel);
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

    /// Each id that is present, with its first texel and the range of its tops.
    pub(crate) fn ids(&self) -> BTreeMap<u16, ([u32; 2], RangeInclusive<i16>)> {
        let mut found = vec![None; usize::from(self.highest_id) + 1];
        for (index, texel) in self.texels.iter().enumerate().filter(|(_, texel)| texel.is_present()) {
            let (_, lowest, highest) = found[usize::from(texel.id)].get_or_insert((index, texel.top, texel.top));
            (*lowest, *highest) = (texel.top.min(*lowest), texel.top.max(*highest));
        }
        let entry = |(id, found): (u16, Option<(usize, i16, i16)>)| {
            found.map(|(index, lowest, highest)| (id, (self.region().texel(index), lowest..=highest)))
        };
        (0..=u16::MAX).zip(found).filter_map(entry).collect()
    }

    pub(crate) fn highest_id(&self) -> u16 {
        self.highest_id
    }

    /// Empty outside the maps. A coordinate below zero has wrapped, and so is outside too.
    pub(crate) fn get(&self, [x, y]: [u32; 2]) -> Texel {
        let inside = x < self.size[0] && y < self.size[1];
        if inside { self.texels[y as usize * self.size[0] as usize + x as usize] } else { Texel::default() }
    }

    pub(crate) fn check_region(&self, region: Region) -> Result<(), VolumeError> {
        let inside = (0..2).all(|axis| region.corner[axis].saturating_add(region.size[axis]) <= self.size[axis]);
        if inside { Ok(()) } else { Err(VolumeError::RegionOutside { region, size: self.size }) }
    }

    /// A region with `margin` texels more on each side, as far as the maps go, and its texels.
    pub(crate) fn around(&self, region: Region, margin: u32) -> (Region, Cow<'_, [Texel]>) {
        let corner = region.corner.map(|at| at.saturating_sub(margin));
        let size =
            [0, 1].map(|axis| (region.corner[axis] + region.size[axis] + margin).min(self.size[axis]) - corner[axis]);
        let width = self.size[0] as usize;
        let rows = &self.texels[corner[1] as usize * width..][..size[1] as usize * width];
        let texels = if size[0] == self.size[0] {
            rows.into()
        } else {
            rows.chunks(width).flat_map(|row| &row[corner[0] as usize..][..size[0] as usize]).copied().collect()
        };
        (Region { corner, size }, texels)
    }
}
