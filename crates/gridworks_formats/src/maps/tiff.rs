//! The first band of a TIFF's first image, a strip or a tile at a time.

use super::tiff_tags::Directory;
use super::{check_size, geotiff, packed_sample};
use crate::Cause;
use gridworks_core::Map;
use std::io::Cursor;
use tiff::decoder::{ChunkType, Decoder, DecodingResult, Limits};
use tiff::tags::{PhotometricInterpretation, PlanarConfiguration, SampleFormat, Tag};
use tiff::{TiffError, TiffUnsupportedError};

/// LZW, the best of the schemes here, cannot shrink anything by more than this.
const MAX_COMPRESSION: usize = 4096;

pub(super) type Tiff = Decoder<Cursor<Vec<u8>>>;

pub(crate) fn read(bytes: &[u8]) -> Result<Map, Cause> {
    read_map(bytes).map_err(|cause| match cause.downcast_ref() {
        Some(TiffError::UnsupportedError(TiffUnsupportedError::UnsupportedCompressionMethod(method))) => {
            format!("its compression, {method:?}, is not read; save it with LZW, Deflate, PackBits or none").into()
        }
        Some(error) => format!("the TIFF file cannot be read: {error}").into(),
        None => cause,
    })
}

/// A decoder that gives the numbers as they are stored, and the true width, which it takes for whole tiles.
fn open(bytes: &[u8]) -> Result<(Tiff, u32), Cause> {
    use PhotometricInterpretation::{BlackIsZero, RGB, RGBPalette, WhiteIsZero};
    let directory = Directory::first_of(bytes).ok_or("not a whole TIFF file")?;
    let mut tiff = Decoder::new(Cursor::new(bytes))?;
    let (width, height) = tiff.dimensions()?;
    check_size(width, height)?;
    // The library reads a tile that sticks out row by row, and its LZW decoder then fails on some sound files.
    let whole_width = width.checked_next_multiple_of(tiff.chunk_dimensions().0).ok_or("its tiles are too wide")?;
    let mut changes = vec![(Tag::ImageWidth, whole_width)];
    // It refuses palettes, and inverts an image in which 0 is white.
    let colors = PhotometricInterpretation::from_u16(tiff.get_tag_unsigned(Tag::PhotometricInterpretation)?);
    if matches!(colors, Some(WhiteIsZero | RGB | RGBPalette)) {
        changes.push((Tag::PhotometricInterpretation, BlackIsZero.to_u16().into()));
    }

    let mut limits = Limits::default();
    limits.decoding_buffer_size = bytes.len().saturating_mul(MAX_COMPRESSION);
    limits.intermediate_buffer_size = limits.intermediate_buffer_size.max(bytes.len());
    Ok((Decoder::new(Cursor::new(directory.with_values(&changes)))?.with_limits(limits), width))
}

/// How the samples lie in a row of a strip or a tile.
#[derive(Clone, Copy)]
struct Rows {
    width: usize,
    channels: usize,
    depth: usize,
}

impl Rows {
    fn of(tiff: &mut Tiff) -> Result<Self, Cause> {
        let color = tiff.colortype()?;
        let is_planar = tiff.find_tag_unsigned(Tag::PlanarConfiguration)? == Some(PlanarConfiguration::Planar.to_u16());
        let channels = if is_planar { 1 } else { color.num_samples().into() };
        Ok(Self { width: tiff.chunk_dimensions().0 as usize, channels, depth: color.bit_depth().into() })
    }

    fn bytes(self) -> usize {
        (self.width * self.channels * self.depth).div_ceil(8)
    }

    /// Fills `target` from the first band of row `y`.
    fn copy(self, chunk: &DecodingResult, y: usize, target: &mut [f32]) -> Result<(), Cause> {
        let Self { width, channels, depth } = self;
        macro_rules! first_band {
            ($samples:expr, $to_float:expr) => {{
                let band = $samples[y * width * channels..].iter().step_by(channels);
                target.iter_mut().zip(band.copied().map($to_float)).for_each(|(own, sample)| *own = sample)
            }};
        }
        match (chunk, depth) {
            (DecodingResult::U8(rows), 1 | 2 | 4 | 8) => {
                let row = &rows[y * self.bytes()..];
                target
                    .iter_mut()
                    .enumerate()
                    .for_each(|(x, own)| *own = packed_sample(row, x * channels * depth, depth));
            }
            (DecodingResult::U16(samples), 16) => first_band!(samples, f32::from),
            (DecodingResult::U32(samples), 32) => first_band!(samples, |sample| sample as f32),
            (DecodingResult::I8(samples), 8) => first_band!(samples, f32::from),
            (DecodingResult::I16(samples), 16) => first_band!(samples, f32::from),
            (DecodingResult::I32(samples), 32) => first_band!(samples, |sample| sample as f32),
            (DecodingResult::F16(samples), _) => first_band!(samples, f32::from),
            (DecodingResult::F32(samples), _) => first_band!(samples, f32::from),
            (DecodingResult::F64(samples), _) => first_band!(samples, |sample| sample as f32),
            _ => return Err(format!("whole numbers of {depth} bits are not read; save it with 8, 16 or 32").into()),
        }
        Ok(())
    }
}

/// The samples, in the order of the file's rows. GDAL leaves out chunks that hold nothing but `blank`.
fn read_samples(tiff: &mut Tiff, rows: Rows, [width, height]: [usize; 2], blank: f32) -> Result<Vec<f32>, Cause> {
    let (across, chunk_height) = (width.div_ceil(rows.width), tiff.chunk_dimensions().1 as usize);
    let is_tiled = tiff.get_chunk_type() == ChunkType::Tile;
    let mut offsets = tiff.get_tag_u64_vec(if is_tiled { Tag::TileOffsets } else { Tag::StripOffsets })?;
    offsets.truncate(across * height.div_ceil(chunk_height));
    let row_count = |index: usize| chunk_height.min(height - index / across * chunk_height);
    let stored_rows: usize = (0..offsets.len()).filter(|&index| offsets[index] != 0).map(row_count).sum();
    if stored_rows.saturating_mul(rows.bytes()) / MAX_COMPRESSION > tiff.inner().get_ref().len() {
        return Err(format!("the file is cut off: it is too short for {width} x {height}").into());
    }

    let mut samples = vec![0.0; width * height];
    for (index, &offset) in offsets.iter().enumerate() {
        let (left, top) = (index % across * rows.width, index / across * chunk_height);
        let chunk = (offset != 0).then(|| tiff.read_chunk(index as u32)).transpose()?;
        for y in 0..row_count(index) {
            let target = &mut samples[(top + y) * width..][left..width.min(left + rows.width)];
            match &chunk {
                Some(chunk) => rows.copy(chunk, y, target)?,
                None => target.fill(blank),
            }
        }
    }
    Ok(samples)
}

fn no_data(tiff: &mut Tiff) -> Result<Option<f32>, Cause> {
    let Some(text) = tiff.find_tag(Tag::GdalNodata)? else { return Ok(None) };
    let text = text.into_string()?;
    let value: f64 = text.trim().parse().map_err(|_| format!("its no-data value, \"{text}\", is no number"))?;
    Ok(Some(value as f32))
}

fn read_map(bytes: &[u8]) -> Result<Map, Cause> {
    let (mut tiff, width) = open(bytes)?;
    let (height, rows, no_data) = (tiff.dimensions()?.1, Rows::of(&mut tiff)?, no_data(&mut tiff)?);
    let (placement, runs_north) = geotiff::placement(&mut tiff, height)?;
    let mut samples = read_samples(&mut tiff, rows, [width as usize, height as usize], no_data.unwrap_or(0.0))?;
    if runs_north {
        samples.reverse();
        samples.chunks_mut(width as usize).for_each(<[f32]>::reverse);
    }
    if let Some(no_data) = no_data {
        samples.iter_mut().filter(|sample| **sample == no_data).for_each(|sample| *sample = f32::NAN);
    }

    let mut map = Map::new(width, height, samples).ok_or("its samples do not fill it")?;
    map.placement = placement;
    let format = tiff.find_tag_unsigned_vec(Tag::SampleFormat)?.and_then(|formats| formats.first().copied());
    Ok(match format.map(SampleFormat::from_u16_exhaustive) {
        Some(SampleFormat::IEEEFP) => map,
        format => map.of_integers(rows.depth as u32, format == Some(SampleFormat::Int)),
    })
}
