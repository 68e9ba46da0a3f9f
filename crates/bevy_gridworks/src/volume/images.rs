//! Bevy's images as maps, and as the textures of classes.

use bevy::asset::RenderAssetUsages;
use bevy::image::{
    CompressedImageFormats, ImageAddressMode, ImageFilterMode, ImageSampler,
    ImageSamplerDescriptor, ImageType,
};
use bevy::prelude::*;
use bevy::render::render_resource::TextureFormat;
use bytemuck::pod_read_unaligned;
use gridworks_core::Map;
use gridworks_formats::{Cause, File, FileError};

/// How the first channel of a texel is stored.
#[derive(Clone, Copy)]
enum SampleType {
    U8,
    U16,
    I16,
    U32,
    F32,
}

impl SampleType {
    fn of(format: TextureFormat) -> Option<Self> {
        use TextureFormat::*;
        match format {
            R8Unorm | R8Uint | Rg8Unorm | Rg8Uint | Rgba8Unorm | Rgba8UnormSrgb | Rgba8Uint => {
                Some(Self::U8)
            }
            R16Unorm | R16Uint | Rg16Unorm | Rg16Uint | Rgba16Unorm | Rgba16Uint => Some(Self::U16),
            R16Sint => Some(Self::I16),
            R32Uint => Some(Self::U32),
            R32Float | Rg32Float | Rgba32Float => Some(Self::F32),
            _ => None,
        }
    }

    fn read(self, texel: &[u8]) -> f32 {
        match self {
            Self::U8 => texel[0].into(),
            Self::U16 => pod_read_unaligned::<u16>(&texel[..2]).into(),
            Self::I16 => pod_read_unaligned::<i16>(&texel[..2]).into(),
            Self::U32 => pod_read_unaligned::<u32>(&texel[..4]) as f32,
            Self::F32 => pod_read_unaligned(&texel[..4]),
        }
    }

    /// Tells `map` which samples its source could hold, as a layer's `height_range` needs.
    fn describe(self, map: Map) -> Map {
        match self {
            Self::U8 => map.of_integers(8, false),
            Self::U16 => map.of_integers(16, false),
            Self::I16 => map.of_integers(16, true),
            Self::U32 => map.of_integers(32, false),
            Self::F32 => map,
        }
    }
}

/// The first channel of a 2D image, as stored, for
/// [`VolumeRecipe::with_maps`](super::VolumeRecipe::with_maps).
///
/// Bevy's own loader has turned a palette into colours by then, so name such a file in a recipe
/// instead.
///
/// # Errors
///
/// It fails if the image lacks its data in the main world, or if its format is not a plain one of
/// 8-bit, 16-bit or 32-bit integers or of 32-bit floats.
pub fn map_of_image(image: &Image) -> Result<Map, Cause> {
    let format = image.texture_descriptor.format;
    let Some(sample_type) = SampleType::of(format) else {
        return Err(format!("an image in {format:?} cannot be read as a map").into());
    };
    let Some(data) = &image.data else {
        return Err("the image has no data in the main world".into());
    };

    let texel_bytes = format.block_copy_size(None).unwrap_or(1) as usize;
    let texel_count = image.width() as usize * image.height() as usize;
    let texels = data.chunks_exact(texel_bytes).take(texel_count);
    let samples = texels.map(|texel| sample_type.read(texel)).collect();
    match Map::new(image.width(), image.height(), samples) {
        Some(map) => Ok(sample_type.describe(map)),
        None => Err("the image's data is too short".into()),
    }
}

/// Reads the image in `file` as [`texture_of_image`] prepares it.
pub(super) fn read_texture(file: &File) -> Result<Image, FileError> {
    let is_srgb = true;
    let decoded = Image::from_buffer(
        file.bytes(),
        ImageType::Extension(&file.extension()),
        CompressedImageFormats::NONE,
        is_srgb,
        ImageSampler::default(),
        RenderAssetUsages::RENDER_WORLD,
    )
    .map_err(|error| file.error(error))?;
    texture_of_image(decoded).map_err(|cause| file.error(cause))
}

/// Makes a texture that repeats, stays crisp up close, and has the mip levels without which it
/// would shimmer from afar.
pub(super) fn texture_of_image(source: Image) -> Result<Image, Cause> {
    let usage = RenderAssetUsages::RENDER_WORLD;
    let is_srgb = true;
    let full_size = source.try_into_dynamic()?;

    let width = full_size.width();
    let height = full_size.height();
    let level_count = width.max(height).max(1).ilog2() + 1;
    let mut image = Image::from_dynamic(full_size.to_rgba8().into(), is_srgb, usage);
    image.texture_descriptor.mip_level_count = level_count;
    let data = image.data.get_or_insert_default();
    for level in 1..level_count {
        let smaller = full_size.thumbnail_exact((width >> level).max(1), (height >> level).max(1));
        data.extend_from_slice(&smaller.to_rgba8());
    }

    image.sampler = ImageSampler::Descriptor(ImageSamplerDescriptor {
        address_mode_u: ImageAddressMode::Repeat,
        address_mode_v: ImageAddressMode::Repeat,
        mag_filter: ImageFilterMode::Nearest,
        ..ImageSamplerDescriptor::linear()
    });
    Ok(image)
}
