//! Brings the maps of one layer onto a world's grid, and repairs the faults in its heights.
//!
//! Start at [`PlacedLayer::new`].

use super::grid::Grid;
use super::heights::{check_height_settings, height_transform};
use super::layer::{Layer, Source};
use super::layout::Layout;
use super::length::check_length;
use super::mosaic::Encoding;
use super::recipe::VolumeRecipe;
use super::sampler::{MapSampler, SampleTransform, Sampling, WarpedMosaic};
use gridworks_core::Map;
use gridworks_formats::Cause;
use gridworks_volume::raster::{fill_gaps, remove_spikes};
use gridworks_volume::{LayerMaps, Numbers};

/// Where one field of a layer gets its numbers. Heights are in voxels.
enum Field<'a> {
    Sampled(MapSampler<'a>),
    Same(f64),
}

impl<'a> Field<'a> {
    fn numbers(&self) -> Numbers<'_> {
        match self {
            Self::Sampled(sampler) => Numbers::Sampled(sampler),
            Self::Same(number) => Numbers::Same(*number as f32),
        }
    }

    fn sources(&self) -> &[WarpedMosaic<'a>] {
        match self {
            Self::Sampled(sampler) => &sampler.sources,
            Self::Same(_) => &[],
        }
    }

    fn sources_mut(&mut self) -> &mut [WarpedMosaic<'a>] {
        match self {
            Self::Sampled(sampler) => &mut sampler.sources,
            Self::Same(_) => &mut [],
        }
    }
}

/// A layer whose maps have been found on the grid.
pub(super) struct PlacedLayer<'a> {
    settings: &'a Layer,
    top: Field<'a>,
    bottom: Option<Field<'a>>,
    ids: Field<'a>,
    mask: Field<'a>,
}

impl<'a> PlacedLayer<'a> {
    /// Checks the layer of `recipe` at `index`, and brings its maps from `layout` onto `grid`.
    pub fn new(
        recipe: &'a VolumeRecipe,
        index: usize,
        layout: &Layout<'a>,
        grid: &Grid,
        voxel_height: f64,
    ) -> Result<Self, Cause> {
        let layer = &recipe.layers[index];
        let is_first = index == 0;
        let top = layer.top.as_ref().ok_or("it needs a `top`")?;
        if layer.relative && is_first {
            return Err("the first layer has nothing to be `relative` to".into());
        }
        if let Some(max_spike) = layer.max_spike {
            check_length("max_spike", max_spike)?;
        }
        check_height_settings(layer, &height_encodings(layer, layout))?;

        let height_sampling = if layer.smooth.unwrap_or(is_first) {
            Sampling::Bilinear
        } else {
            Sampling::Nearest
        };
        let placer = FieldPlacer {
            layer,
            layout,
            grid,
            voxel_height,
            height_sampling,
            has_given_texel_size: recipe.texel_size.is_some(),
        };

        let top = placer.heights(top)?;
        let bottom = match &layer.bottom {
            Some(source) => Some(placer.heights(source)?),
            None => None,
        };
        Ok(Self {
            settings: layer,
            top,
            bottom,
            ids: placer.labels(&layer.ids)?,
            mask: placer.labels(&layer.mask)?,
        })
    }

    /// The layer's numbers on `grid`, for a world whose heights count from `base_height` voxels.
    pub fn maps(&self, grid: &Grid, base_height: i32) -> LayerMaps<'_> {
        LayerMaps {
            size: grid.size,
            top: self.top.numbers(),
            bottom: self.bottom.as_ref().map(Field::numbers),
            ids: self.ids.numbers(),
            mask: self.mask.numbers(),
            base_height,
            is_relative: self.settings.relative,
            numbering: self.settings.numbering,
        }
    }

    /// The memory that [`Self::repair_heights`] takes.
    pub fn bytes_to_repair(&self) -> u64 {
        if self.settings.no_data.is_none() && !has_neighbourhood_repairs(self.settings) {
            return 0;
        }

        let mut bytes = 0;
        for field in std::iter::once(&self.top).chain(&self.bottom) {
            for source in field.sources() {
                bytes += source.mosaic.bytes_to_edit();
            }
        }
        bytes
    }

    /// Applies `no_data`, `max_spike` and `fill_gaps` to the layer's own copies of its height maps.
    pub fn repair_heights(&mut self, voxel_height: f64) {
        for field in std::iter::once(&mut self.top).chain(&mut self.bottom) {
            for source in field.sources_mut() {
                repair(source, self.settings, voxel_height);
            }
        }
    }
}

/// The encodings of all the mosaics that `layer` takes heights from.
fn height_encodings(layer: &Layer, layout: &Layout) -> Vec<Encoding> {
    let mut encodings = Vec::new();
    for source in [&layer.top, &layer.bottom] {
        if let Some(Source::Map(name)) = source {
            for mosaic in &layout.mosaics[name.as_str()] {
                encodings.push(mosaic.encoding);
            }
        }
    }
    encodings
}

/// Makes the fields of one layer from their sources.
struct FieldPlacer<'a, 'maps> {
    layer: &'a Layer,
    layout: &'a Layout<'maps>,
    grid: &'a Grid,
    voxel_height: f64,
    height_sampling: Sampling,
    has_given_texel_size: bool,
}

impl<'maps> FieldPlacer<'_, 'maps> {
    /// A field of heights, which are turned into voxels.
    fn heights(&self, source: &Source) -> Result<Field<'maps>, Cause> {
        match source {
            Source::Map(name) => self.sampled(name, self.height_sampling, |encoding| {
                self.transform_to_voxels(encoding)
            }),
            Source::Same(height) => Ok(Field::Same(height / self.voxel_height)),
        }
    }

    /// A field of ids or a mask, whose samples are used as they are stored.
    fn labels(&self, source: &Source) -> Result<Field<'maps>, Cause> {
        match source {
            Source::Map(name) => {
                self.sampled(name, Sampling::Nearest, |_| Ok(SampleTransform::IDENTITY))
            }
            Source::Same(label) => Ok(Field::Same(*label)),
        }
    }

    fn sampled(
        &self,
        name: &str,
        sampling: Sampling,
        transform_of: impl Fn(&Encoding) -> Result<SampleTransform, Cause>,
    ) -> Result<Field<'maps>, Cause> {
        let mosaics = &self.layout.mosaics[name];
        let sampler = MapSampler::new(name, mosaics, self.grid, sampling, transform_of)?;
        Ok(Field::Sampled(sampler))
    }

    fn transform_to_voxels(&self, encoding: &Encoding) -> Result<SampleTransform, Cause> {
        let to_world = height_transform(self.layer, encoding, self.has_given_texel_size)?;
        Ok(SampleTransform {
            scale: to_world.scale / self.voxel_height,
            offset: to_world.offset / self.voxel_height,
        })
    }
}

/// Whether `layer` asks for a repair that looks at the texels around each one.
fn has_neighbourhood_repairs(layer: &Layer) -> bool {
    layer.max_spike.is_some() || layer.fill_gaps
}

/// Applies the repairs that `layer` asks for to one mosaic of its heights.
fn repair(source: &mut WarpedMosaic, layer: &Layer, voxel_height: f64) {
    if let Some(no_data) = layer.no_data {
        source
            .mosaic
            .edit_each_tile(|map| clear_samples(map, no_data));
    }
    if !has_neighbourhood_repairs(layer) {
        return;
    }

    let voxels_per_sample = source.transform.scale.abs();
    source.mosaic.edit_across_seams(|map| {
        if let Some(max_spike) = layer.max_spike {
            let max_sample_difference = max_spike / voxel_height / voxels_per_sample;
            remove_spikes(map, max_sample_difference as f32);
        }
        if layer.fill_gaps {
            fill_gaps(map);
        }
    });
}

/// Replaces each sample that equals `no_data` with NaN.
fn clear_samples(map: &mut Map, no_data: f32) {
    for sample in map.samples_mut() {
        if *sample == no_data {
            *sample = f32::NAN;
        }
    }
}
