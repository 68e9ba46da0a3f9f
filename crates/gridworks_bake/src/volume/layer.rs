//! One layer of a recipe.

use glam::DVec2;
use gridworks_core::Map;
use gridworks_formats::{Cause, RawLayout};
use gridworks_volume::raster::{Sampling, fill_gaps, remove_spikes, resample, resampled_size};
use gridworks_volume::{LayerMaps, Numbering, Numbers, Rules, VolumeMaps};
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::collections::BTreeMap;

/// Where a layer gets a number for each texel.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "expected the name of a map in quotes, or a number")]
pub enum Source {
    /// The map of this name.
    Map(String),
    /// One number for all. As a height it is in world units, whatever the layer's scale.
    Same(f64),
}

impl From<&str> for Source {
    fn from(name: &str) -> Self {
        Self::Map(name.into())
    }
}

impl From<f64> for Source {
    fn from(number: f64) -> Self {
        Self::Same(number)
    }
}

/// Columns that stand on those of the layers before. Fields are as in [`LayerMaps`], but in world units.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Layer {
    /// The height of each column's surface. A layer must have it.
    pub top: Option<Source>,
    /// The height of its lowest voxel.
    pub bottom: Option<Source>,
    /// Its id.
    pub ids: Source,
    /// Columns are left out where this is 0.
    pub mask: Source,
    /// What the numbers of `ids` mean.
    pub numbering: Numbering,
    /// Heights count from the top of the layers before.
    pub relative: bool,
    /// The heights of the lowest and the highest sample that the map's file can hold; for floats, of 0 and 1.
    pub height_range: Option<(f64, f64)>,
    /// Multiplies heights from maps.
    pub height_scale: f64,
    /// Is then added to them.
    pub height_offset: f64,
    /// A sample of a height map that means no data, besides those that its file names.
    pub no_data: Option<f32>,
    /// A height that is further than this from the median of its surroundings is taken for no data.
    pub max_spike: Option<f64>,
    /// Heights without data are made from those around them.
    pub fill_gaps: bool,
    /// Whether resampled heights are interpolated. By default, those of the first layer are.
    pub smooth: Option<bool>,
    /// The layout of its RAW files.
    pub raw: RawLayout,
}

impl Default for Layer {
    fn default() -> Self {
        Self {
            top: None,
            bottom: None,
            ids: 1.0.into(),
            mask: 1.0.into(),
            numbering: Numbering::default(),
            relative: false,
            height_range: None,
            height_scale: 1.0,
            height_offset: 0.0,
            no_data: None,
            max_spike: None,
            fill_gaps: false,
            smooth: None,
            raw: RawLayout::default(),
        }
    }
}

/// How a recipe's maps lie on its voxels.
#[derive(Clone, Copy)]
pub(super) struct Grid {
    /// In texels.
    pub size: [u32; 2],
    /// Voxels for each texel.
    pub zoom: DVec2,
    pub voxel_size: f64,
}

enum Prepared<'a> {
    Map(Cow<'a, Map>),
    Same(f64),
}

impl Prepared<'_> {
    fn numbers(&self) -> Numbers<'_> {
        match self {
            Self::Map(map) => Numbers::Map(map),
            &Self::Same(number) => Numbers::Same(number as f32),
        }
    }
}

impl Layer {
    /// A layer of id 1 up to `top`: the name of a map, or a height.
    pub fn new(top: impl Into<Source>) -> Self {
        Self { top: Some(top.into()), ..Self::default() }
    }

    /// Each field that names a map, and that name.
    pub(super) fn named_maps(&self) -> impl Iterator<Item = (&'static str, &str)> {
        [
            ("top", self.top.as_ref()),
            ("bottom", self.bottom.as_ref()),
            ("ids", Some(&self.ids)),
            ("mask", Some(&self.mask)),
        ]
        .into_iter()
        .filter_map(|(field, source)| if let Source::Map(name) = source? { Some((field, &**name)) } else { None })
    }

    /// The scale and the offset from samples to world units.
    fn height_line(&self, maps: &BTreeMap<String, Map>) -> Result<(f64, f64), Cause> {
        if self.height_scale == 0.0 {
            return Err("`height_scale` is 0; for a level surface, give `top` a number".into());
        }
        let Some((low, high)) = self.height_range else { return Ok((self.height_scale, self.height_offset)) };
        if !(low.is_finite() && high.is_finite()) {
            return Err("`height_range` is not finite".into());
        }
        let heights = self.named_maps().filter(|(field, _)| ["top", "bottom"].contains(field));
        let mut ranges = heights.map(|(_, name)| maps[name].full_range);
        let [lowest, highest] = ranges.next().ok_or("`height_range` needs a map of heights")?;
        if ranges.any(|other| other != [lowest, highest]) {
            return Err("`height_range` needs `top` and `bottom` to have one kind of sample".into());
        }
        let scale = (high - low) / (highest - lowest);
        Ok((scale * self.height_scale, (low - lowest * scale) * self.height_scale + self.height_offset))
    }

    fn mended<'a>(&self, map: &'a Map, height_scale: f64) -> Cow<'a, Map> {
        let mut map = Cow::Borrowed(map);
        if let Some(no_data) = self.no_data {
            map.to_mut().samples_mut().iter_mut().filter(|own| **own == no_data).for_each(|own| *own = f32::NAN);
        }
        if let Some(limit) = self.max_spike {
            remove_spikes(map.to_mut(), (limit / height_scale.abs()) as f32);
        }
        if self.fill_gaps {
            fill_gaps(map.to_mut());
        }
        map
    }

    /// `maps` has all that it names.
    pub(super) fn join(
        &self,
        maps: &BTreeMap<String, Map>,
        grid: Grid,
        rules: &Rules,
        below: &[VolumeMaps],
    ) -> Result<VolumeMaps, Cause> {
        let (size, (scale, offset)) = (resampled_size(grid.size, grid.zoom)?, self.height_line(maps)?);
        self.max_spike.map(|limit| super::length("max_spike", limit)).transpose()?;
        let on_grid = |map, sampling| match size == grid.size {
            true => Ok(Prepared::Map(map)),
            false => resample(&map, grid.zoom, sampling).map(|map| Prepared::Map(Cow::Owned(map))),
        };
        let sampling = if self.smooth.unwrap_or(below.is_empty()) { Sampling::Smooth } else { Sampling::Nearest };
        let heights = |source: &Source| match source {
            Source::Map(name) => on_grid(self.mended(&maps[name], scale), sampling),
            Source::Same(height) => Ok(Prepared::Same(height / grid.voxel_size)),
        };
        let labels = |source: &Source| match source {
            Source::Map(name) => on_grid(Cow::Borrowed(&maps[name]), Sampling::Nearest),
            &Source::Same(label) => Ok(Prepared::Same(label)),
        };
        let top = heights(self.top.as_ref().ok_or("it needs a `top`")?)?;
        let (bottom, ids, mask) =
            (self.bottom.as_ref().map(heights).transpose()?, labels(&self.ids)?, labels(&self.mask)?);
        let layer = LayerMaps {
            size,
            top: top.numbers(),
            bottom: bottom.as_ref().map(Prepared::numbers),
            ids: ids.numbers(),
            mask: mask.numbers(),
            height_scale: scale / grid.voxel_size,
            height_offset: offset / grid.voxel_size,
            is_relative: self.relative,
            numbering: self.numbering,
        };
        if self.relative && below.is_empty() {
            return Err("the first layer has nothing to be `relative` to".into());
        }
        Ok(layer.join(rules, below)?)
    }
}
