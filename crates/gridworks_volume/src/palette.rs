//! The colour of each id.

use crate::{Rules, VolumeError, VolumeMaps};
use glam::Vec3;
use gridworks_core::random::split_mix;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::ops::RangeInclusive;

/// An sRGB colour, written `"#rrggbb"`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Rgb(pub u32);

impl TryFrom<String> for Rgb {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let digits = text.trim().trim_start_matches('#');
        let value = u32::from_str_radix(digits, 16).ok().filter(|_| digits.len() == 6 && !digits.starts_with('+'));
        value.map(Self).ok_or_else(|| format!("\"{text}\" is not a colour such as \"#8fb069\""))
    }
}

impl From<Rgb> for String {
    fn from(Rgb(value): Rgb) -> Self {
        format!("#{value:06x}")
    }
}

/// The colours of one class.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Paint {
    /// Each building gets one of these. Any other class blends through them, from its lowest top to its highest.
    pub colors: Vec<Rgb>,
    /// The same for roofs. Without any, they are as the walls.
    pub roof_colors: Vec<Rgb>,
}

const LAND: [Rgb; 5] = [Rgb(0x7d8f69), Rgb(0x5f8a4a), Rgb(0x9a8a62), Rgb(0x8a8078), Rgb(0xf2f2f2)];
const WALLS: [Rgb; 4] = [Rgb(0xe3d8c5), Rgb(0xd2bfa3), Rgb(0xbfc3c7), Rgb(0xeee9e0)];
const ROOFS: [Rgb; 4] = [Rgb(0xb5583c), Rgb(0xc4714d), Rgb(0x9c4a38), Rgb(0x77787c)];

/// The colours of the ids of one set of maps.
#[derive(Clone, Debug, PartialEq)]
pub struct Palette(BTreeMap<u16, (Vec<Rgb>, RangeInclusive<i16>)>);

impl Palette {
    /// Without any `paints`, classes get stock colours. With some, every class in the maps needs one.
    pub fn new(maps: &VolumeMaps, rules: &Rules, paints: &BTreeMap<u16, Paint>) -> Result<Self, VolumeError> {
        rules.check(maps)?;
        let (ids, mut colors) = (maps.ids(), BTreeMap::new());
        for (&id, (texel, tops)) in &ids {
            let class = rules.class_of(id);
            let is_facade = class == rules.facade_class;
            let stock = Paint { colors: if is_facade { WALLS.into() } else { LAND.into() }, roof_colors: ROOFS.into() };
            let paint = paints.get(&class).or(paints.is_empty().then_some(&stock));
            let paint = paint.ok_or(VolumeError::NoClass { id, class, texel: *texel })?;
            let walls = if paint.colors.is_empty() { &stock.colors } else { &paint.colors };
            let pick = |colors: &[Rgb], salt: u64| match is_facade {
                true => vec![colors[split_mix(u64::from(id) + salt) as usize % colors.len()]],
                false => colors.to_vec(),
            };
            colors.insert(id, (pick(walls, 0), tops.clone()));
            if is_facade && rules.roof_offset != 0 {
                let roof_id = id + rules.roof_offset;
                if ids.contains_key(&roof_id) {
                    return Err(VolumeError::RoofIdTaken { id, roof_id });
                }
                let roof =
                    if paint.roof_colors.is_empty() { pick(walls, 0) } else { pick(&paint.roof_colors, 1 << 16) };
                colors.insert(roof_id, (roof, tops.clone()));
            }
        }
        Ok(Self(colors))
    }

    /// The sRGB colour, from 0 to 1, of a voxel with `id` at `height`. An id that is not in the maps is grey.
    pub fn color(&self, id: u16, height: i32) -> Vec3 {
        let Some((colors, tops)) = self.0.get(&id) else { return Vec3::splat(0.5) };
        let share = (height - i32::from(*tops.start())) as f32 / tops.start().abs_diff(*tops.end()).max(1) as f32;
        let along = share.clamp(0.0, 1.0) * (colors.len() - 1) as f32;
        let at =
            |stop: f32| Vec3::from([16, 8, 0].map(|shift| f32::from((colors[stop as usize].0 >> shift) as u8))) / 255.0;
        at(along.floor()).lerp(at(along.ceil()), along.fract())
    }
}
