//! The maps of one layer as they come from files, and how one column is read from them.

use super::numbering::Numbering;
use super::numbers::{Numbers, TileNumbers};
use crate::region::Region;
use gridworks_core::Map;

/// The maps of one layer, all of one size. A texel for which any of them has no data is empty.
///
/// Heights are in voxels, and are rounded. Each is that of a voxel's top face, so ground at a
/// height of 5 ends with voxel 4. A layer stands on those below it: each column starts above
/// theirs, and is empty if it would end no higher.
#[derive(Clone, Copy, Debug)]
pub struct LayerMaps<'a> {
    /// The width and the height of the maps.
    pub size: [u32; 2],
    /// The height of each column's highest voxel.
    pub top: Numbers<'a>,
    /// The height of each column's lowest voxel. Without it, columns reach down to what is below,
    /// or else to `base_height` or the lowest top.
    pub bottom: Option<Numbers<'a>>,
    /// The label of each column, which `numbering` turns into its id.
    pub ids: Numbers<'a>,
    /// Columns are left out where this is 0.
    pub mask: Numbers<'a>,
    /// The height of the bottom face of voxel 0. All layers of a world have the same.
    pub base_height: i32,
    /// Whether heights count from the top of the layers below. If so, a column with nothing below
    /// it is empty.
    pub is_relative: bool,
    /// What the numbers of `ids` mean.
    pub numbering: Numbering,
}

/// A layer's numbers within a tile.
pub(super) struct LayerTile {
    top: TileNumbers,
    bottom: Option<TileNumbers>,
    ids: TileNumbers,
    mask: TileNumbers,
}

/// What a layer's maps say of one column. Heights are whole voxels, counted from 0.
pub(super) struct Reading {
    pub top: f64,
    pub bottom: Option<f64>,
    pub label: f64,
    pub presence: Presence,
}

/// Whether the label and the mask of a texel leave a column there. Where they do not, the maps of
/// heights often hold a filler such as -9999.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Presence {
    Present,
    /// The mask is 0.
    Masked,
    /// The label stands for empty space.
    Empty,
}

impl Reading {
    /// Whether any of the column shows above `ground`.
    pub fn is_visible(&self, ground: Option<f64>) -> bool {
        self.presence == Presence::Present && ground.is_none_or(|ground| self.top > ground)
    }

    /// The bottom of the part of the column that lies above `ground`, if the layer has bottoms.
    pub fn visible_bottom(&self, ground: Option<f64>) -> Option<f64> {
        let bottom = self.bottom?;
        match ground {
            Some(ground) => Some(bottom.max(ground + 1.0)),
            None => Some(bottom),
        }
    }
}

impl<'a> LayerMaps<'a> {
    /// A layer of id 1 whose heights, in voxels, are the samples of `top`.
    pub fn new(top: &'a Map) -> Self {
        Self {
            size: top.size(),
            top: Numbers::Map(top),
            bottom: None,
            ids: Numbers::Same(1.0),
            mask: Numbers::Same(1.0),
            base_height: 0,
            is_relative: false,
            numbering: Numbering::Ids,
        }
    }

    /// Whether every field may have data somewhere in `region`.
    pub(super) fn reaches(&self, region: Region) -> bool {
        self.top.reaches(region)
            && self.bottom.is_none_or(|bottom| bottom.reaches(region))
            && self.ids.reaches(region)
            && self.mask.reaches(region)
    }

    /// Fetches the numbers of `region`, unless one of the fields has no data there at all.
    pub(super) fn tile(&self, region: Region) -> Option<LayerTile> {
        if !self.reaches(region) {
            return None;
        }
        Some(LayerTile {
            top: self.top.within(region),
            bottom: self.bottom.map(|bottom| bottom.within(region)),
            ids: self.ids.within(region),
            mask: self.mask.within(region),
        })
    }

    /// Reads texel number `index` of `tile`, where the layers below end at `ground`. It gives
    /// `None` in a gap of the data.
    #[inline]
    pub(super) fn read(
        &self,
        tile: &LayerTile,
        index: usize,
        ground: Option<f64>,
    ) -> Option<Reading> {
        let origin = if self.is_relative { ground? } else { 0.0 };
        let top = tile.top.get(index).round() + origin;
        let bottoms = tile.bottom.as_ref();
        let bottom = bottoms.map(|bottoms| bottoms.get(index).round() + origin);
        let label = tile.ids.get(index);
        let mask = tile.mask.get(index);
        if top.is_nan() || bottom.is_some_and(f64::is_nan) || label.is_nan() || mask.is_nan() {
            return None;
        }

        let presence = if mask == 0.0 {
            Presence::Masked
        } else if label != 0.0 || self.numbering.fills_label_zero() {
            Presence::Present
        } else {
            Presence::Empty
        };
        Some(Reading {
            top,
            bottom,
            label,
            presence,
        })
    }
}
