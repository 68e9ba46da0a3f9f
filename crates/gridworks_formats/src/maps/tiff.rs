//! The first band of a TIFF's first image.

use super::{check_size, geotiff, packed_sample};
use crate::Cause;
use gridworks_core::Map;
use std::io::Cursor;
use tiff::decoder::{Decoder, DecodingResult, Limits};
use tiff::tags::{PhotometricInterpretation, PlanarConfiguration, Tag};

/// LZW, the best of the schemes here, cannot shrink anything by more than this.
const MAX_COMPRESSION: usize = 4096;

pub(super) type Tiff<'a> = Decoder<Cursor<&'a [u8]>>;

pub(crate) fn read(bytes: &[u8]) -> Result<Map, Cause> {
    let explain = |error| format!("the TIFF file cannot be read: {error}");
    let mut limits = Limits::default();
    limits.decoding_buffer_size = bytes.len().saturating_mul(MAX_COMPRESSION);
    limits.intermediate_buffer_size = limits.intermediate_buffer_size.max(bytes.len());
    let mut tiff = Decoder::new(Cursor::new(bytes)).map_err(explain)?.with_limits(limits);
    let (width, height) = tiff.dimensions()?;
    check_size(width, height)?;
    let stored = tiff.read_image().map_err(explain)?;

    let (placement, runs_north) = geotiff::placement(&mut tiff, height)?;
    let color = tiff.colortype()?;
    let is_planar = tiff.find_tag_unsigned(Tag::PlanarConfiguration)? == Some(PlanarConfiguration::Planar.to_u16());
    let (depth, channels) = (color.bit_depth().into(), if is_planar { 1 } else { color.num_samples().into() });
    let row_of = |y: u32| (if runs_north { height - 1 - y } else { y }) as usize;
    macro_rules! first_band {
        ($samples:expr, $to_float:expr) => {
            Map::from_fn(width, height, |x, y| {
                $to_float($samples[(row_of(y) * width as usize + x as usize) * channels])
            })
        };
        ($samples:expr) => {
            first_band!($samples, |sample| sample as f32)
        };
    }
    let mut map = match stored {
        DecodingResult::U8(rows) if [1, 2, 4, 8].contains(&depth) => {
            let row_bytes = (width as usize * channels * depth).div_ceil(8);
            let sample = |x, y| packed_sample(&rows[row_of(y) * row_bytes..], x as usize * channels * depth, depth);
            Map::from_fn(width, height, sample).of_integers(depth as u32, false)
        }
        DecodingResult::U16(samples) if depth == 16 => first_band!(samples).of_integers(16, false),
        DecodingResult::U32(samples) if depth == 32 => first_band!(samples).of_integers(32, false),
        DecodingResult::I8(samples) if depth == 8 => first_band!(samples).of_integers(8, true),
        DecodingResult::I16(samples) if depth == 16 => first_band!(samples).of_integers(16, true),
        DecodingResult::I32(samples) if depth == 32 => first_band!(samples).of_integers(32, true),
        DecodingResult::F16(samples) => first_band!(samples, f32::from),
        DecodingResult::F32(samples) => first_band!(samples, f32::from),
        DecodingResult::F64(samples) => first_band!(samples),
        _ => return Err(format!("whole numbers of {depth} bits are not read; save it with 8, 16 or 32").into()),
    };

    // The library turns such an image into one in which 0 is black.
    if tiff.find_tag_unsigned(Tag::PhotometricInterpretation)? == Some(PhotometricInterpretation::WhiteIsZero.to_u16())
    {
        let white = map.full_range[1] as f32;
        map.samples_mut().iter_mut().for_each(|sample| *sample = white - *sample);
    }
    if let Some(text) = tiff.find_tag(Tag::GdalNodata)? {
        let text = text.into_string()?;
        let no_data: f64 = text.trim().parse().map_err(|_| format!("its no-data value, \"{text}\", is no number"))?;
        map.samples_mut().iter_mut().filter(|sample| **sample == no_data as f32).for_each(|sample| *sample = f32::NAN);
    }
    map.placement = placement;
    Ok(map)
}
