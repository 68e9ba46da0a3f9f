//! From the numbers in map files to texels.

use crate::{Rules, Texel, VolumeError, VolumeMaps};
use gridworks_core::Map;
use serde::{Deserialize, Serialize};

/// What the numbers in a label map mean.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub enum Numbering {
    /// They are ids as they stand.
    #[default]
    Ids,
    /// They count buildings: 1, 2, 3. Each gets an id that leaves room for its roof.
    Consecutive {
        /// The id of the texels labelled 0. The default, 0, leaves them empty.
        #[serde(default)]
        ground: u16,
    },
}

/// Maps of one size. A texel for which any of them has no data is empty.
#[derive(Clone, Copy, Debug)]
pub struct MapLayers<'a> {
    /// The height of each column's highest voxel.
    pub top: &'a Map,
    /// The height of its lowest. Without it, columns start at 0, or at the lowest top if that is below 0.
    pub bottom: Option<&'a Map>,
    /// Its id. Without it, every id is 1.
    pub ids: Option<&'a Map>,
    /// Columns are left out where this is 0.
    pub mask: Option<&'a Map>,
    /// A height in voxels is `sample * height_scale + height_offset`, rounded.
    pub height_scale: f64,
    /// See `height_scale`.
    pub height_offset: f64,
    /// What the samples of `ids` mean.
    pub numbering: Numbering,
}

impl<'a> MapLayers<'a> {
    /// Heights in voxels, and nothing else.
    pub fn new(top: &'a Map) -> Self {
        Self {
            top,
            bottom: None,
            ids: None,
            mask: None,
            height_scale: 1.0,
            height_offset: 0.0,
            numbering: Numbering::Ids,
        }
    }

    /// Checks and joins the maps. `rules` says where the ids of buildings start, and how far apart they are.
    pub fn join(&self, rules: &Rules) -> Result<VolumeMaps, VolumeError> {
        let size = self.top.size();
        for (name, map) in [("bottom", self.bottom), ("ids", self.ids), ("mask", self.mask)] {
            if let Some(map) = map.filter(|map| map.size() != size) {
                return Err(VolumeError::SizesDiffer { map: name, size: map.size(), top: size });
            }
        }
        for (name, value) in [("height_scale", self.height_scale), ("height_offset", self.height_offset)] {
            if !value.is_finite() {
                return Err(VolumeError::NotFinite { name, value });
            }
        }
        let floor = self.top.samples().iter().map(|&top| self.in_voxels(top)).fold(0.0, f64::min) as i16;

        VolumeMaps::try_from_fn(size, |texel| {
            let sample = |map: &Map| map.samples()[texel[1] as usize * size[0] as usize + texel[0] as usize];
            let (top, [bottom, label, mask]) =
                (sample(self.top), [self.bottom, self.ids, self.mask].map(|map| map.map(sample)));
            if [Some(top), bottom, label, mask].into_iter().flatten().any(f32::is_nan) {
                return Ok(Texel::default());
            }
            let joined = Texel::new(
                label.map_or(Ok(1), |label| self.id(label, texel, rules))?,
                bottom.map_or(Ok(floor), |bottom| self.height("bottom", bottom, texel))?,
                self.height("top", top, texel)?,
            );
            Ok(if mask == Some(0.0) { joined.masked() } else { joined })
        })
    }

    fn in_voxels(&self, sample: f32) -> f64 {
        (f64::from(sample) * self.height_scale + self.height_offset).round()
    }

    fn height(&self, map: &'static str, sample: f32, texel: [u32; 2]) -> Result<i16, VolumeError> {
        let height = self.in_voxels(sample);
        if f64::from(height as i16) == height {
            Ok(height as i16)
        } else {
            Err(VolumeError::HeightOutOfRange { map, texel, height })
        }
    }

    fn id(&self, value: f32, texel: [u32; 2], rules: &Rules) -> Result<u16, VolumeError> {
        let label = value as u16;
        let stride = u32::from(rules.roof_offset) + 1;
        let highest = match self.numbering {
            Numbering::Ids => u16::MAX,
            Numbering::Consecutive { .. } => {
                ((65_536 - u32::from(rules.first_building_id)) / stride).min(65_535) as u16
            }
        };
        if f32::from(label) != value || label > highest {
            return Err(VolumeError::BadId { texel, value, highest });
        }
        Ok(match self.numbering {
            Numbering::Ids => label,
            Numbering::Consecutive { ground } if label == 0 => ground,
            Numbering::Consecutive { .. } => rules.first_building_id + (u32::from(label - 1) * stride) as u16,
        })
    }
}
