//! Joins the maps of a layer into checked texels. Start at [`LayerMaps::join`].

use super::layer_maps::{LayerMaps, LayerTile, Presence, Reading};
use super::numbers::Numbers;
use crate::error::VolumeError;
use crate::maps::VolumeMaps;
use crate::region::Region;
use crate::rules::Rules;
use crate::texel::Texel;
use crate::tiles::tile_regions;
use rayon::prelude::*;
use std::sync::atomic::{AtomicI16, Ordering};

/// Stands for the bottom of a layer without one, until its lowest top is known.
const NO_BOTTOM: i16 = i16::MIN;

/// The voxel whose top face lies at the base height.
const DATUM: i16 = -1;

/// The texels that a layer has in one tile.
struct JoinedTile {
    texels: Vec<Texel>,
    /// The lowest top of the columns that are present, or [`DATUM`] if that is lower.
    lowest_top: i16,
}

impl LayerMaps<'_> {
    /// Checks the maps, and joins them into a layer that stands on those of `below`.
    ///
    /// `rules` says where the ids of buildings start, and how far apart they are.
    ///
    /// # Errors
    /// Fails if the sizes are bad or differ, if a constant is not finite, if a height does not fit
    /// 16 bits, if a label is no id, or if a bottom is above its top.
    pub fn join(&self, rules: &Rules, below: &[VolumeMaps]) -> Result<VolumeMaps, VolumeError> {
        self.check_fields(below)?;

        let lowest_top = AtomicI16::new(DATUM);
        let mut maps = VolumeMaps::try_from_tiles(self.size, |region| {
            let Some(tile) = self.tile(region) else {
                return Ok(Vec::new());
            };
            let joined = self.join_tile(&tile, region, rules, below)?;
            lowest_top.fetch_min(joined.lowest_top, Ordering::Relaxed);
            Ok(joined.texels)
        })?;

        maps.datum = DATUM;
        if self.bottom.is_none() {
            let mut floor = lowest_top.into_inner();
            for layer in below {
                floor = floor.min(layer.lowest_bottom());
            }
            maps.replace_bottom(NO_BOTTOM, floor);
        }
        Ok(maps)
    }

    /// About the most memory that [`Self::join`] takes, in bytes. `on_another` says whether there
    /// are layers below.
    pub fn bytes_to_join(&self, on_another: bool) -> u64 {
        let field_varies = [
            self.top.may_vary() || self.is_relative,
            self.bottom.is_some_and(Numbers::may_vary) || on_another,
            self.ids.may_vary(),
            self.mask.may_vary(),
        ];
        let varying_count = field_varies.iter().filter(|&&varies| varies).count();
        // All four fields vary in a tile that has a gap, which cannot be known yet. So allow as
        // much again.
        let planes_per_tile = (2 * varying_count).min(field_varies.len());

        let tile_count = tile_regions(self.size).len();
        let filled_tile_count = tile_regions(self.size)
            .filter(|&region| self.reaches(region))
            .count();
        let plane_count = filled_tile_count as u64 * planes_per_tile as u64;
        VolumeMaps::bytes_to_build(tile_count as u64, plane_count)
    }

    /// Fails if a field is a constant that is not finite, or has another size than the first layer.
    fn check_fields(&self, below: &[VolumeMaps]) -> Result<(), VolumeError> {
        let expected = match below.first() {
            Some(first_layer) => first_layer.size(),
            None => self.size,
        };
        self.check_field("top", self.top, expected)?;
        if let Some(bottom) = self.bottom {
            self.check_field("bottom", bottom, expected)?;
        }
        self.check_field("ids", self.ids, expected)?;
        self.check_field("mask", self.mask, expected)
    }

    fn check_field(
        &self,
        name: &'static str,
        numbers: Numbers,
        expected: [u32; 2],
    ) -> Result<(), VolumeError> {
        if let Numbers::Same(value) = numbers
            && !value.is_finite()
        {
            return Err(VolumeError::NotFinite {
                name,
                value: value.into(),
            });
        }

        let size = match numbers {
            Numbers::Map(map) => map.size(),
            Numbers::Same(_) | Numbers::Sampled(_) => self.size,
        };
        if size != expected {
            return Err(VolumeError::SizesDiffer {
                map: name,
                size,
                expected,
            });
        }
        Ok(())
    }

    fn join_tile(
        &self,
        tile: &LayerTile,
        region: Region,
        rules: &Rules,
        below: &[VolumeMaps],
    ) -> Result<JoinedTile, VolumeError> {
        let zero = self.top_of_voxel_zero();
        let mut texels = vec![Texel::default(); region.texel_count()];
        let mut lowest_top = DATUM;

        for (index, at) in region.texels().enumerate() {
            let top_below = top_of_layers(below, at);
            let ground = top_below.map(|top| f64::from(top) + zero);
            let Some(reading) = self.read(tile, index, ground) else {
                continue;
            };

            let is_visible = reading.is_visible(ground);
            if is_visible {
                self.check_height("top", reading.top, at)?;
                if let Some(bottom) = reading.visible_bottom(ground) {
                    self.check_height("bottom", bottom, at)?;
                }
            }
            let texel = self.texel_of(&reading, at, rules)?;
            if reading.presence == Presence::Present && fits_a_texel(reading.top - zero) {
                lowest_top = texel.top.min(lowest_top);
            }

            match top_below {
                None => texels[index] = texel,
                Some(top_below) if is_visible => {
                    let bottom = texel.bottom.max(top_below + 1);
                    texels[index] = Texel::new(texel.id, bottom, texel.top);
                }
                Some(_) => {}
            }
        }
        Ok(JoinedTile { texels, lowest_top })
    }

    /// The checked texel for `reading`, before it is cut to what lies above the layers below.
    #[inline]
    fn texel_of(
        &self,
        reading: &Reading,
        at: [u32; 2],
        rules: &Rules,
    ) -> Result<Texel, VolumeError> {
        let zero = self.top_of_voxel_zero();
        let top = (reading.top - zero) as i16;
        let bottom = match reading.bottom {
            Some(bottom) => (bottom - zero) as i16,
            None => NO_BOTTOM,
        };
        let id = self.numbering.id(reading.label as f32, at, rules)?;

        let mut texel = Texel::new(id, bottom, top);
        if reading.presence == Presence::Masked {
            texel = texel.masked();
        }
        if texel.check(at).is_err() {
            // The error quotes the heights as the maps have them.
            return Err(VolumeError::BottomAboveTop {
                texel: at,
                bottom: bottom.saturating_sub(DATUM),
                top: top.saturating_sub(DATUM),
            });
        }
        Ok(texel)
    }

    /// The height that the maps give where the highest voxel is at 0.
    #[inline]
    fn top_of_voxel_zero(&self) -> f64 {
        f64::from(self.base_height) - f64::from(DATUM)
    }

    /// Fails if the voxel whose top face is at `height` does not fit a texel.
    #[inline]
    fn check_height(
        &self,
        map: &'static str,
        height: f64,
        texel: [u32; 2],
    ) -> Result<(), VolumeError> {
        let height = height - self.top_of_voxel_zero();
        if !fits_a_texel(height) {
            return Err(VolumeError::HeightOutOfRange { map, texel, height });
        }
        Ok(())
    }
}

/// The top of the last of `layers` that has a column at `at`.
#[inline]
fn top_of_layers(layers: &[VolumeMaps], at: [u32; 2]) -> Option<i16> {
    for layer in layers.iter().rev() {
        let texel = layer.get(at);
        if texel.is_present() {
            return Some(texel.top);
        }
    }
    None
}

#[inline]
fn fits_a_texel(height: f64) -> bool {
    (f64::from(i16::MIN)..=f64::from(i16::MAX)).contains(&height)
}
