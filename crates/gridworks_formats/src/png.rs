//! PNG, as numbers: no gamma, no widening of small depths, and a palette's index for its colour.

use crate::Cause;
use gridworks_core::Map;
use std::io::Cursor;

/// Deflate cannot shrink anything by more than this.
const MAX_COMPRESSION: usize = 1032;
const MAX_SAMPLES: u64 = 1 << 30;

pub(crate) fn read(bytes: &[u8]) -> Result<Map, Cause> {
    let explain = |error| format!("not a whole PNG file: {error}");
    let mut reader = png::Decoder::new(Cursor::new(bytes)).read_info().map_err(explain)?;
    let (width, height) = reader.info().size();
    if u64::from(width) * u64::from(height) > MAX_SAMPLES {
        return Err(format!("the map is {width} x {height}, and the limit is {MAX_SAMPLES} samples").into());
    }
    let size = reader.output_buffer_size().filter(|size| size / MAX_COMPRESSION <= bytes.len());
    let mut rows = vec![0; size.ok_or_else(|| format!("the file is cut off: it is too short for {width} x {height}"))?];
    let frame = reader.next_frame(&mut rows).map_err(explain)?;

    let (depth, channels) = (frame.bit_depth as usize, frame.color_type.samples());
    Ok(Map::from_fn(frame.width, frame.height, |x, y| {
        let bit = x as usize * channels * depth;
        let at = y as usize * frame.line_size + bit / 8;
        match depth {
            16 => u16::from_be_bytes([rows[at], rows[at + 1]]).into(),
            _ => (rows[at] << (bit % 8) >> (8 - depth)).into(),
        }
    }))
}
