//! The holes of an alpha-masked material. Start at [`AlphaMask::is_hole`].
//!
//! A texture is sampled as a GPU samples its largest level.

use crate::mesh::MeshError;
use crate::surface::{MeshSurface, UvSet};
use glam::{Affine2, Vec2};
use std::fmt;
use std::sync::Arc;

/// The most texels along a side of an [`AlphaImage`].
pub const MAX_IMAGE_SIDE: u32 = 1 << 14;

/// The alpha channel of an image, a byte for each texel.
#[derive(Clone, PartialEq, Eq)]
pub struct AlphaImage {
    width: u32,
    height: u32,
    alphas: Vec<u8>,
}

impl AlphaImage {
    /// Makes an image from its texels, row by row from the one at v = 0.
    ///
    /// # Errors
    /// If a side is 0 or beyond [`MAX_IMAGE_SIDE`], or there is not one alpha for each texel.
    pub fn new(width: u32, height: u32, alphas: Vec<u8>) -> Result<Self, MeshError> {
        let sides = 1..=MAX_IMAGE_SIDE;
        let has_valid_sides = sides.contains(&width) && sides.contains(&height);
        if !has_valid_sides || alphas.len() != (width * height) as usize {
            return Err(MeshError::BadImage {
                width,
                height,
                alpha_count: alphas.len(),
            });
        }
        Ok(Self {
            width,
            height,
            alphas,
        })
    }

    /// How many texels a row has.
    pub fn width(&self) -> u32 {
        self.width
    }

    /// How many rows there are.
    pub fn height(&self) -> u32 {
        self.height
    }

    /// The texels, row by row.
    pub fn alphas(&self) -> &[u8] {
        &self.alphas
    }

    fn texel(&self, x: u32, y: u32) -> f32 {
        self.alphas[(y * self.width + x) as usize].into()
    }
}

impl fmt::Debug for AlphaImage {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "AlphaImage({} x {})", self.width, self.height)
    }
}

/// What a texture has beyond the coordinates from 0 to 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Wrap {
    /// The image again and again.
    #[default]
    Repeat = 0,
    /// The image again and again, with every second copy mirrored.
    Mirror = 1,
    /// The texels at its edge.
    Clamp = 2,
}

/// The two texels along one axis between which a coordinate lies.
struct TexelPair {
    first: u32,
    second: u32,
    /// The weight of the second.
    weight: f32,
}

impl Wrap {
    fn texels_around(self, coordinate: f32, side: u32) -> TexelPair {
        let wrapped = match self {
            Self::Repeat => coordinate - coordinate.floor(),
            Self::Mirror => (coordinate - 2.0 * (coordinate / 2.0 + 0.5).floor()).abs(),
            Self::Clamp => coordinate,
        };

        // Counted from the centre of the texel before the first, so that it is never negative.
        let position = wrapped.clamp(0.0, 1.0) * side as f32 + 0.5;
        let next = position as u32;
        let last = side - 1;
        let repeats = self == Self::Repeat;
        let before_first = if repeats { last } else { 0 };
        let after_last = if repeats { 0 } else { last };
        TexelPair {
            first: if next == 0 { before_first } else { next - 1 },
            second: if next > last { after_last } else { next },
            weight: position - next as f32,
        }
    }
}

/// An image, and how a material lays it over a mesh.
#[derive(Clone, Debug, PartialEq)]
pub struct AlphaTexture {
    /// The image, which any number of textures can share.
    pub image: Arc<AlphaImage>,
    /// The mesh's coordinates that are used. If it has none, they are zero.
    pub uv_set: UvSet,
    /// What is done to those coordinates first.
    pub uv_transform: Affine2,
    /// What lies beyond the image, along u and along v.
    pub wrap: [Wrap; 2],
    /// Whether the nearest texel is taken, and not a blend of four.
    pub is_nearest: bool,
}

impl AlphaTexture {
    /// A texture that repeats, is blended, and takes the first coordinates as they are.
    pub fn new(image: Arc<AlphaImage>) -> Self {
        Self {
            image,
            uv_set: UvSet::First,
            uv_transform: Affine2::IDENTITY,
            wrap: [Wrap::Repeat; 2],
            is_nearest: false,
        }
    }

    /// The alpha, from 0 to 1, at a mesh's coordinates.
    pub fn sample(&self, mesh_uv: Vec2) -> f32 {
        let image = &self.image;
        let uv = self.uv_transform.transform_point2(mesh_uv);
        let mut x = self.wrap[0].texels_around(uv.x, image.width);
        let mut y = self.wrap[1].texels_around(uv.y, image.height);
        if self.is_nearest {
            x.weight = x.weight.round();
            y.weight = y.weight.round();
        }

        let [upper, lower] = [y.first, y.second].map(|row| {
            let left = image.texel(x.first, row);
            left + (image.texel(x.second, row) - left) * x.weight
        });
        (upper + (lower - upper) * y.weight) / 255.0
    }
}

/// Where a material has holes: wherever the product of `factor`, the texture's alpha and the alpha
/// of the vertex colours is below `cutoff`.
#[derive(Clone, Debug, PartialEq)]
pub struct AlphaMask {
    /// The least alpha that is drawn.
    pub cutoff: f32,
    /// The alpha of the material's colour.
    pub factor: f32,
    /// The texture of the material's colour, if it has one.
    pub texture: Option<AlphaTexture>,
}

impl AlphaMask {
    /// Whether a point of a mesh's `surface` falls in a hole.
    pub fn is_hole(
        &self,
        surface: Option<&MeshSurface>,
        triangle: u32,
        barycentrics: [f32; 2],
    ) -> bool {
        let vertex_alpha = surface.and_then(|surface| surface.alpha(triangle, barycentrics));
        let mut alpha = self.factor * vertex_alpha.unwrap_or(1.0);
        if let Some(texture) = &self.texture {
            let uv = surface.and_then(|surface| surface.uv(texture.uv_set, triangle, barycentrics));
            alpha *= texture.sample(uv.unwrap_or_default());
        }
        alpha < self.cutoff
    }

    /// The mask as it is drawn on a mesh that has only some sets of coordinates. Without its set, a
    /// texture is not sampled.
    pub fn for_uv_sets(&self, has_uv_set: [bool; 2]) -> Self {
        let texture = self.texture.clone();
        Self {
            texture: texture.filter(|texture| has_uv_set[texture.uv_set as usize]),
            ..*self
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ramp(wrap: Wrap, is_nearest: bool) -> AlphaTexture {
        let image = AlphaImage::new(4, 1, vec![0, 60, 120, 240]).unwrap();
        AlphaTexture {
            wrap: [wrap; 2],
            is_nearest,
            ..AlphaTexture::new(Arc::new(image))
        }
    }

    #[test]
    fn a_texture_wraps_and_blends_as_a_sampler_does() {
        let cases = [
            (Wrap::Clamp, false, 0.375, 60.0),
            (Wrap::Clamp, false, 0.5, 90.0),
            (Wrap::Clamp, false, -3.0, 0.0),
            (Wrap::Clamp, false, 1.0, 240.0),
            (Wrap::Repeat, false, 0.0, 120.0),
            (Wrap::Repeat, false, -0.625, 60.0),
            (Wrap::Mirror, false, 1.125, 240.0),
            (Wrap::Mirror, false, -0.375, 60.0),
            (Wrap::Mirror, false, 2.0, 0.0),
            (Wrap::Repeat, true, 0.49, 60.0),
            (Wrap::Repeat, true, 0.5, 120.0),
            (Wrap::Repeat, true, 1.01, 0.0),
        ];
        for (wrap, is_nearest, u, expected) in cases {
            let alpha = 255.0 * ramp(wrap, is_nearest).sample(Vec2::new(u, 0.3));
            assert!((alpha - expected).abs() < 1e-3, "{wrap:?} at {u}: {alpha}");
        }
    }

    #[test]
    fn no_coordinate_reads_outside_the_image() {
        for wrap in [Wrap::Repeat, Wrap::Mirror, Wrap::Clamp] {
            for u in [f32::NAN, f32::INFINITY, f32::MIN, -1e-30, 1e9] {
                ramp(wrap, false).sample(Vec2::splat(u));
            }
        }
    }
}
