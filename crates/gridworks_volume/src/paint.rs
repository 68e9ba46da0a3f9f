//! Colours: the [`Paint`] that a caller gives a class, and the [`Look`] that an id gets from it.

use crate::error::VolumeError;
use glam::Vec3;
use serde::{Deserialize, Serialize};

/// An sRGB colour, written `"#rrggbb"`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Rgb(pub u32);

impl Rgb {
    /// Red, green and blue, each from 0 to 255.
    fn to_vec3(self) -> Vec3 {
        let [_, red, green, blue] = self.0.to_be_bytes();
        Vec3::new(red.into(), green.into(), blue.into())
    }
}

impl TryFrom<String> for Rgb {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let digits = text.trim().trim_start_matches('#');
        // `from_str_radix` would take a sign in place of a digit.
        let has_six_digits = digits.len() == 6 && !digits.starts_with('+');
        match u32::from_str_radix(digits, 16) {
            Ok(value) if has_six_digits => Ok(Self(value)),
            _ => Err(format!("\"{text}\" is not a colour such as \"#8fb069\"")),
        }
    }
}

impl From<Rgb> for String {
    fn from(color: Rgb) -> Self {
        format!("#{:06x}", color.0)
    }
}

/// What one class looks like, and whether it is in the way.
#[derive(Clone, Debug, PartialEq)]
pub struct Paint {
    /// Each building gets one of these colours. Any other class blends through them, from low to
    /// high.
    pub colors: Vec<Rgb>,
    /// Each building's roof gets one of these colours. Without any, it has that of the walls.
    pub roof_colors: Vec<Rgb>,
    /// The heights of the first and the last colour, in voxels. By default, they are those of the
    /// class's lowest and highest top.
    pub heights: Option<[f32; 2]>,
    /// How opaque the class is, above 0 and at most 1. Below 1, what lies behind it is drawn too.
    pub opacity: f32,
    /// Whether the class is ground, stops rays and gets colliders. Water does not.
    pub is_solid: bool,
    /// Whether the class has a surface from below, and fills what is dug beside or under it.
    pub is_liquid: bool,
    /// Whether the class's texture has holes, so that what lies behind it is drawn too.
    pub is_cutout: bool,
    /// How brightly the class glows in its own colour. At 0 it does not.
    pub emission: f32,
}

impl Paint {
    /// Fails if a number is out of its range. `class` is the id that the error names.
    pub(crate) fn check(&self, class: u16) -> Result<(), VolumeError> {
        let opacity = self.opacity;
        let is_opacity_valid = opacity > 0.0 && opacity <= 1.0;
        if !is_opacity_valid {
            return Err(VolumeError::BadOpacity { class, opacity });
        }
        let emission = self.emission;
        if !emission.is_finite() || emission < 0.0 {
            return Err(VolumeError::BadEmission { class, emission });
        }
        Ok(())
    }
}

impl Default for Paint {
    fn default() -> Self {
        Self {
            colors: Vec::new(),
            roof_colors: Vec::new(),
            heights: None,
            opacity: 1.0,
            is_solid: true,
            is_liquid: false,
            is_cutout: false,
            emission: 0.0,
        }
    }
}

/// A plain colour that a stamped model has brought into a world. It is a part of the edits.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Swatch {
    /// The colour of the voxels.
    pub color: Rgb,
    /// How opaque the voxels are, above 0 and at most 1.
    pub opacity: f32,
    /// How brightly the voxels glow.
    pub emission: f32,
    /// Whether the voxels are ground, stop rays and get colliders.
    pub is_solid: bool,
    /// Whether the voxels fill what is dug beside or under them.
    pub is_liquid: bool,
}

impl Swatch {
    /// The look of the voxels, if they have the id `id`. Fails if a number is out of its range.
    pub(crate) fn look(self, id: u16) -> Result<Look, VolumeError> {
        let paint = Paint {
            opacity: self.opacity,
            emission: self.emission,
            is_solid: self.is_solid,
            is_liquid: self.is_liquid,
            ..Default::default()
        };
        paint.check(id)?;
        Ok(Look::plain(id, &paint, self.color))
    }
}

/// What the voxels of one id are like.
#[derive(Clone, Debug, PartialEq)]
pub struct Look {
    /// The id's class. A roof has that of its building.
    pub class: u16,
    /// How opaque the voxels are. Below 1, what lies behind them is drawn too.
    pub opacity: f32,
    /// Whether the voxels are ground, stop rays and get colliders.
    pub is_solid: bool,
    /// Whether the voxels have a surface from below, and fill what is dug beside or under them.
    pub is_liquid: bool,
    /// Whether the voxels' texture has holes.
    pub is_cutout: bool,
    /// How brightly the voxels glow in their own colour.
    pub emission: f32,
    /// The colours of a gradient, evenly spaced from low to high. There is at least one.
    stops: Vec<Vec3>,
    /// The height of the first stop.
    lowest: f32,
    stops_per_voxel: f32,
}

impl Look {
    /// A look that blends through `colors` from the height `lowest` to `highest`.
    pub(crate) fn gradient(
        class: u16,
        paint: &Paint,
        colors: &[Rgb],
        [lowest, highest]: [f32; 2],
    ) -> Self {
        let stops_per_voxel = if highest == lowest {
            0.0
        } else {
            (colors.len() - 1) as f32 / (highest - lowest)
        };
        Self {
            class,
            opacity: paint.opacity,
            is_solid: paint.is_solid,
            is_liquid: paint.is_liquid,
            is_cutout: paint.is_cutout,
            emission: paint.emission,
            stops: colors.iter().copied().map(Rgb::to_vec3).collect(),
            lowest,
            stops_per_voxel,
        }
    }

    /// A look that has one colour at every height.
    pub(crate) fn plain(class: u16, paint: &Paint, color: Rgb) -> Self {
        Self::gradient(class, paint, &[color], [0.0; 2])
    }

    /// The plain colour that looks most like these voxels do at `height`.
    pub fn swatch(&self, height: i32) -> Swatch {
        let [red, green, blue] = self.color(height);
        Swatch {
            color: Rgb(u32::from_be_bytes([0, red, green, blue])),
            opacity: self.opacity,
            emission: self.emission,
            is_solid: self.is_solid,
            is_liquid: self.is_liquid,
        }
    }

    /// Whether the voxels are blended with what lies behind them.
    #[inline]
    pub(crate) fn is_translucent(&self) -> bool {
        self.opacity < 1.0
    }

    /// The sRGB colour of a voxel at `height`.
    #[inline]
    pub fn color(&self, height: i32) -> [u8; 3] {
        let last_stop = self.stops.len() - 1;
        let unclamped = (height as f32 - self.lowest) * self.stops_per_voxel;
        // Unlike `clamp`, this turns NaN into 0.
        let position = unclamped.max(0.0).min(last_stop as f32);

        let stop_below = position as usize;
        let stop_above = last_stop.min(stop_below + 1);
        let fraction = position - stop_below as f32;
        let blended = self.stops[stop_below].lerp(self.stops[stop_above], fraction);

        let rounded = blended + 0.5;
        [rounded.x as u8, rounded.y as u8, rounded.z as u8]
    }
}
