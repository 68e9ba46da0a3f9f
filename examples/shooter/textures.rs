//! Paints the level's textures, each of which tiles. Start at [`texture`].

use crate::common::random::random;
use bevy::asset::RenderAssetUsages;
use bevy::image::{ImageAddressMode, ImageSampler, ImageSamplerDescriptor};
use bevy::prelude::*;
use bevy::render::render_resource::{Extent3d, TextureDimension, TextureFormat};

const SIDE: u32 = 256;

/// Gives the brightness at a place in the unit square.
pub type Pattern = fn(Vec2) -> f32;

/// A grey texture with all of its mip levels, for a material's colour to tint.
pub fn texture(pattern: Pattern) -> Image {
    let mut level = Vec::new();
    for index in 0..SIDE * SIDE {
        let place = UVec2::new(index % SIDE, index / SIDE).as_vec2() + 0.5;
        level.push(pattern(place / SIDE as f32) * (0.95 + 0.05 * random(1, index)));
    }

    let level_count = SIDE.ilog2() + 1;
    let mut bytes = Vec::new();
    for _ in 0..level_count {
        for brightness in &level {
            let grey = (255.0 * brightness) as u8;
            bytes.extend([grey, grey, grey, u8::MAX]);
        }
        level = halve(&level);
    }

    let size = Extent3d {
        width: SIDE,
        height: SIDE,
        depth_or_array_layers: 1,
    };
    let format = TextureFormat::Rgba8UnormSrgb;
    let usage = RenderAssetUsages::default();
    let mut image = Image::new_uninit(size, TextureDimension::D2, format, usage);
    image.data = Some(bytes);
    image.texture_descriptor.mip_level_count = level_count;
    image.sampler = ImageSampler::Descriptor(ImageSamplerDescriptor {
        address_mode_u: ImageAddressMode::Repeat,
        address_mode_v: ImageAddressMode::Repeat,
        anisotropy_clamp: 8,
        ..ImageSamplerDescriptor::linear()
    });
    image
}

/// The next mip level of a square.
fn halve(level: &[f32]) -> Vec<f32> {
    let side = level.len().isqrt();
    let mut half = Vec::new();
    for y in 0..side / 2 {
        for x in 0..side / 2 {
            let first = 2 * (y * side + x);
            let upper = level[first] + level[first + 1];
            let lower = level[first + side] + level[first + side + 1];
            half.push((upper + lower) / 4.0);
        }
    }
    half
}

pub fn bricks(place: Vec2) -> f32 {
    courses(place, Vec2::new(4.0, 8.0), 0.5)
}

pub fn flagstones(place: Vec2) -> f32 {
    courses(place, Vec2::splat(3.0), 0.0)
}

pub fn planks(place: Vec2) -> f32 {
    let grain = random(2, (place.x * 128.0) as u32);
    courses(place, Vec2::new(12.0, 1.0), 0.0) * (0.9 + 0.1 * grain)
}

/// Rows of blocks of uneven shade, with dark joints. Each row is moved on by `shift` blocks.
fn courses(place: Vec2, counts: Vec2, shift: f32) -> f32 {
    let mut scaled = place * counts;
    scaled.x = (scaled.x + shift * scaled.y.floor()) % counts.x;
    let block = scaled.as_uvec2();
    let shade = 0.84 + 0.16 * random(3, 16 * block.y + block.x);

    let to_joint = ((0.5 - (scaled.fract() - 0.5).abs()) / counts).min_element();
    0.6.lerp(shade, (to_joint / 0.008).min(1.0))
}
