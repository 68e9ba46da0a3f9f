//! Takes the alpha channel and the sampler out of one of Bevy's images.

use crate::raygrid::error::RayCastError;
use bevy::image::{ImageAddressMode, ImageFilterMode, ImageSampler, ImageSamplerDescriptor};
use bevy::prelude::*;
use bevy::render::render_resource::TextureFormat;
use gridworks_core::{AlphaImage, AlphaTexture, Wrap};
use std::sync::Arc;

/// The image as a texture that takes the first coordinates as they are, or `None` if it has no
/// alpha channel.
pub(super) fn texture_of(
    image: &Image,
    default_sampler: &ImageSamplerDescriptor,
) -> Result<Option<AlphaTexture>, RayCastError> {
    if image.texture_descriptor.format.components() < 4 {
        return Ok(None);
    }
    let alphas = AlphaImage::new(image.width(), image.height(), alphas_of(image)?);
    let alphas = alphas.map_err(RayCastError::InvalidImage)?;

    let sampler = match &image.sampler {
        ImageSampler::Descriptor(sampler) => sampler,
        ImageSampler::Default => default_sampler,
    };
    Ok(Some(AlphaTexture {
        wrap: [sampler.address_mode_u, sampler.address_mode_v].map(wrap_of),
        is_nearest: sampler.mag_filter == ImageFilterMode::Nearest,
        ..AlphaTexture::new(Arc::new(alphas))
    }))
}

/// The alphas of the image's largest level.
fn alphas_of(image: &Image) -> Result<Vec<u8>, RayCastError> {
    let data = image.data.as_ref();
    let data = data.ok_or(RayCastError::ImageNotInMainWorld)?;
    let texel_count = image.width() as usize * image.height() as usize;

    let format = image.texture_descriptor.format;
    let plain_format = format.remove_srgb_suffix();
    if matches!(
        plain_format,
        TextureFormat::Rgba8Unorm | TextureFormat::Bgra8Unorm
    ) {
        let texels = data.as_chunks().0.iter().take(texel_count);
        return Ok(texels.map(|&[_, _, _, alpha]| alpha).collect());
    }

    let mut alphas = Vec::new();
    for y in 0..image.height() {
        for x in 0..image.width() {
            let color = image.get_color_at(x, y);
            let alpha = color
                .or(Err(RayCastError::UnreadableImage { format }))?
                .alpha();
            alphas.push((255.0 * alpha).round() as u8);
        }
    }
    Ok(alphas)
}

fn wrap_of(mode: ImageAddressMode) -> Wrap {
    match mode {
        ImageAddressMode::Repeat => Wrap::Repeat,
        ImageAddressMode::MirrorRepeat => Wrap::Mirror,
        ImageAddressMode::ClampToEdge | ImageAddressMode::ClampToBorder => Wrap::Clamp,
    }
}
