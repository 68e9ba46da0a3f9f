//! Colour arithmetic in integers. `kernels/color.wgsl` is the GPU's twin.

use crate::Point;
use bytemuck::{Pod, Zeroable};
use std::sync::LazyLock;

/// A cell is this many steps wide, and a sample at its centre has this weight.
pub(crate) const CELL_STEPS: u32 = 1024;

/// Between sRGB and 16 bits of linear light.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(crate) struct ColorTables {
    pub linear: [u32; 256],
    /// The least light that rounds to each sRGB value.
    pub thresholds: [u32; 256],
}

pub(crate) static TABLES: LazyLock<ColorTables> = LazyLock::new(|| {
    let linear = |srgb: f64| {
        let share = srgb / 255.0;
        let light = if share <= 0.04045 { share / 12.92 } else { ((share + 0.055) / 1.055).powf(2.4) };
        (light * 65_535.0).round() as u32
    };
    ColorTables {
        linear: std::array::from_fn(|srgb| linear(srgb as f64)),
        thresholds: std::array::from_fn(|srgb| linear(srgb as f64 - 0.5)),
    }
});

/// Weighted red, green and blue, then the weight.
#[derive(Clone, Copy, Default)]
pub(crate) struct Sums([u64; 4]);

impl ColorTables {
    /// Linear red, green and blue, then 1.
    pub fn light(&self, sample: &Point) -> [u32; 4] {
        let [red, green, blue] = sample.rgb().map(|srgb| self.linear[srgb as usize]);
        [red, green, blue, 1]
    }

    pub fn mean(&self, Sums(sums): Sums) -> [u8; 3] {
        // Shortened to a division of 32 bits, which WGSL has.
        let shift = (u64::BITS - sums[3].leading_zeros()).saturating_sub(15);
        let light = |channel: usize| (sums[channel] >> shift) as u32 / (sums[3] >> shift) as u32;
        [0, 1, 2].map(light).map(|light| (self.thresholds.partition_point(|&least| least <= light) - 1) as u8)
    }
}

impl Sums {
    pub fn add(&mut self, light: [u32; 4], weight: u32) {
        (0..4).for_each(|channel| self.0[channel] += u64::from(light[channel] * weight));
    }
}

/// The `Random` filter keeps the sample with the highest of these.
pub(crate) fn lottery(sample: &Point) -> u32 {
    sample.position.iter().fold(sample.color, |hash, along| {
        let mixed = (hash ^ along).wrapping_mul(0x9E37_79B1);
        let mixed = (mixed ^ (mixed >> 15)).wrapping_mul(0x85EB_CA77);
        mixed ^ (mixed >> 13)
    })
}
