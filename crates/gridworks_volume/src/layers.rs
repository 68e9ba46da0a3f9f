//! From the numbers in map files to texels.

use crate::{Rules, Texel, VolumeError, VolumeMaps};
use gridworks_core::Map;
use rayon::prelude::*;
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

/// A number for each texel.
#[derive(Clone, Copy, Debug)]
pub enum Numbers<'a> {
    /// The samples of a map.
    Map(&'a Map),
    /// One for all.
    Same(f32),
}

/// The maps of one layer, all of one size. A texel for which any of them has no data is empty.
///
/// A layer stands on those below it: each column starts above theirs, and is empty if it would end no higher.
#[derive(Clone, Copy, Debug)]
pub struct LayerMaps<'a> {
    /// Width and height.
    pub size: [u32; 2],
    /// The height of each column's highest voxel.
    pub top: Numbers<'a>,
    /// The height of its lowest. Without it, columns reach down to what is below, or else to 0 or the lowest top.
    pub bottom: Option<Numbers<'a>>,
    /// Its id.
    pub ids: Numbers<'a>,
    /// Columns are left out where this is 0.
    pub mask: Numbers<'a>,
    /// A map's height in voxels is `sample * height_scale + height_offset`, rounded. [`Numbers::Same`] is in voxels already.
    pub height_scale: f64,
    /// See `height_scale`.
    pub height_offset: f64,
    /// Heights count from the top of the layers below, and a column with nothing below is empty.
    pub is_relative: bool,
    /// What the numbers of `ids` mean.
    pub numbering: Numbering,
}

impl Numbers<'_> {
    #[inline]
    fn at(self, texel: [u32; 2]) -> f32 {
        match self {
            Self::Map(map) => map.get(texel),
            Self::Same(number) => number,
        }
    }
}

impl<'a> LayerMaps<'a> {
    /// Heights in voxels, of id 1.
    pub fn new(top: &'a Map) -> Self {
        Self {
            size: top.size(),
            top: Numbers::Map(top),
            bottom: None,
            ids: Numbers::Same(1.0),
            mask: Numbers::Same(1.0),
            height_scale: 1.0,
            height_offset: 0.0,
            is_relative: false,
            numbering: Numbering::Ids,
        }
    }

    /// Checks the maps, and joins them on top of `below`. `rules` says where the ids of buildings start, and how far apart they are.
    pub fn join(&self, rules: &Rules, below: &[VolumeMaps]) -> Result<VolumeMaps, VolumeError> {
        self.check(below)?;
        let lowest_top = match self.top {
            Numbers::Map(map) => {
                let of_row = |y| {
                    let sunken = |texel| {
                        Some(self.in_voxels(self.top, map.get(texel))).filter(|&top| top < 0.0 && self.keeps(texel))
                    };
                    (0..self.size[0]).filter_map(|x| sunken([x, y])).fold(0.0, f64::min)
                };
                (0..self.size[1]).into_par_iter().map(of_row).reduce(|| 0.0, f64::min)
            }
            Numbers::Same(top) => top.round().min(0.0).into(),
        };
        let floor = below.iter().map(VolumeMaps::lowest_bottom).fold(lowest_top as i16, i16::min);

        VolumeMaps::try_from_fn(self.size, |texel| {
            let ground = below.iter().map(|layer| layer.get(texel)).rfind(|own| own.is_present()).map(|own| own.top);
            let [top, label, mask] = [self.top.at(texel), self.ids.at(texel), self.mask.at(texel)];
            let bottom = self.bottom.map(|bottom| (bottom, bottom.at(texel)));
            let has_gap = top.is_nan() || label.is_nan() || mask.is_nan() || bottom.is_some_and(|own| own.1.is_nan());
            if has_gap || (self.is_relative && ground.is_none()) {
                return Ok(Texel::default());
            }
            let zero = ground.filter(|_| self.is_relative).unwrap_or(0);
            let height = |map, (numbers, sample)| {
                let height = self.in_voxels(numbers, sample) + f64::from(zero);
                let fits = f64::from(height as i16) == height || !self.keeps(texel);
                if fits { Ok(height as i16) } else { Err(VolumeError::HeightOutOfRange { map, texel, height }) }
            };
            let top = height("top", (self.top, top))?;
            let bottom = bottom.map_or(Ok(floor.min(top)), |bottom| height("bottom", bottom))?;
            let own = Texel::new(self.id(label, texel, rules)?, bottom, top);
            let own = if mask == 0.0 { own.masked() } else { own }.checked(texel)?;
            Ok(match ground {
                Some(ground) if ground >= top || !own.is_present() => Texel::default(),
                Some(ground) => Texel::new(own.id, bottom.max(ground + 1), top),
                None => own,
            })
        })
    }

    /// Whether `ids` and `mask` leave a column there. Elsewhere, maps often hold a filler such as -9999.
    fn keeps(&self, texel: [u32; 2]) -> bool {
        let has_ground = matches!(self.numbering, Numbering::Consecutive { ground: 1.. });
        let [label, mask] = [self.ids.at(texel).abs(), self.mask.at(texel).abs()];
        mask > 0.0 && (label > 0.0 || (label == 0.0 && has_ground))
    }

    fn check(&self, below: &[VolumeMaps]) -> Result<(), VolumeError> {
        let expected = below.first().map_or(self.size, VolumeMaps::size);
        let named =
            [("top", Some(self.top)), ("bottom", self.bottom), ("ids", Some(self.ids)), ("mask", Some(self.mask))];
        for (map, numbers) in named {
            let size = if let Some(Numbers::Map(own)) = numbers { own.size() } else { self.size };
            if size != expected {
                return Err(VolumeError::SizesDiffer { map, size, expected });
            }
        }
        let bad = [("height_scale", self.height_scale), ("height_offset", self.height_offset)]
            .into_iter()
            .chain(named.into_iter().filter_map(|(name, numbers)| match numbers? {
                Numbers::Same(value) => Some((name, value.into())),
                Numbers::Map(_) => None,
            }))
            .find(|(_, value)| !value.is_finite());
        bad.map_or(Ok(()), |(name, value)| Err(VolumeError::NotFinite { name, value }))
    }

    #[inline]
    fn in_voxels(&self, numbers: Numbers, sample: f32) -> f64 {
        match numbers {
            Numbers::Map(_) => (f64::from(sample) * self.height_scale + self.height_offset).round(),
            Numbers::Same(_) => sample.round().into(),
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
