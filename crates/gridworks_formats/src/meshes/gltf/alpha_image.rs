//! Decodes the alpha channel of a glTF's image. Start at [`decode`].

use crate::error::Cause;
use gridworks_core::{AlphaImage, MAX_IMAGE_SIDE};
use png::{ColorType, Decoder, Transformations};
use std::io::Cursor;

const PNG_MAGIC: &[u8] = b"\x89PNG";
const JPEG_MAGIC: &[u8] = b"\xff\xd8\xff";

/// The alpha channel of an image, or `None` if it has none.
pub fn decode(bytes: &[u8]) -> Result<Option<AlphaImage>, Cause> {
    if bytes.starts_with(JPEG_MAGIC) {
        return Ok(None);
    }
    if !bytes.starts_with(PNG_MAGIC) {
        return Err("it is neither a PNG nor a JPEG".into());
    }

    let mut decoder = Decoder::new(Cursor::new(bytes));
    decoder.set_transformations(Transformations::normalize_to_color8());
    let mut reader = decoder.read_info()?;
    let (color_type, _) = reader.output_color_type();
    if !matches!(color_type, ColorType::Rgba | ColorType::GrayscaleAlpha) {
        return Ok(None);
    }
    let (width, height) = reader.info().size();
    if width.max(height) > MAX_IMAGE_SIDE {
        return Err(format!("it is {width} x {height}, and the limit is {MAX_IMAGE_SIDE}").into());
    }

    // Rows are gathered as they come, so that memory follows the data and not the header's claim.
    let sample_count = color_type.samples();
    let is_interlaced = reader.info().interlaced;
    let mut alphas = Vec::new();
    while let Some(row) = reader.next_row()? {
        alphas.extend(alphas_of(row.data(), sample_count));
    }

    if is_interlaced {
        // Those rows were not in their order, but they have shown that the data is all there.
        let mut decoder = Decoder::new(Cursor::new(bytes));
        decoder.set_transformations(Transformations::normalize_to_color8());
        let mut samples = vec![0; alphas.len() * sample_count];
        decoder.read_info()?.next_frame(&mut samples)?;
        alphas = alphas_of(&samples, sample_count).collect();
    }
    Ok(Some(AlphaImage::new(width, height, alphas)?))
}

fn alphas_of(samples: &[u8], sample_count: usize) -> impl Iterator<Item = u8> {
    let texels = samples.chunks_exact(sample_count);
    texels.map(move |texel| texel[sample_count - 1])
}
