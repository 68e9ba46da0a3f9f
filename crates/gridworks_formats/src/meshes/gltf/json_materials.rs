//! The parts of a glTF's JSON that say where its materials have holes, and which sides they draw.
//!
//! Types and fields have the names that the glTF 2.0 specification gives them.

use super::integer::Integer;
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Material {
    pub name: Option<String>,
    #[serde(default)]
    pub pbr_metallic_roughness: MetallicRoughness,
    pub alpha_mode: Option<String>,
    pub alpha_cutoff: Option<f32>,
    #[serde(default)]
    pub double_sided: bool,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct MetallicRoughness {
    /// Red, green, blue and alpha.
    #[serde(default)]
    pub base_color_factor: Vec<f32>,
    pub base_color_texture: Option<TextureInfo>,
}

/// A material's use of a texture.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TextureInfo {
    pub index: Integer,
    #[serde(default)]
    pub tex_coord: Integer,
    #[serde(default)]
    pub extensions: TextureInfoExtensions,
}

#[derive(Default, Deserialize)]
pub struct TextureInfoExtensions {
    #[serde(rename = "KHR_texture_transform", default)]
    pub transform: TextureTransform,
}

/// `KHR_texture_transform`: what is done to the coordinates, and which set they come from.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct TextureTransform {
    pub offset: [f32; 2],
    pub rotation: f32,
    pub scale: Option<[f32; 2]>,
    pub tex_coord: Option<Integer>,
}

#[derive(Deserialize)]
pub struct Texture {
    pub sampler: Option<Integer>,
    /// The image. It is missing if an extension gives one in another format than PNG or JPEG.
    pub source: Option<Integer>,
}

/// An image, which lies in a buffer view or behind a URI.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Image {
    pub uri: Option<String>,
    pub buffer_view: Option<Integer>,
}

/// How a texture is sampled, in OpenGL's codes.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Sampler {
    pub mag_filter: Integer,
    pub wrap_s: Integer,
    pub wrap_t: Integer,
}
