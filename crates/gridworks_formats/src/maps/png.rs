//! PNG.

use super::{check_size, packed_sample};
use crate::Cause;
use gridworks_core::Map;
use std::io::Cursor;

/// Deflate cannot shrink anything by more than this.
const MAX_COMPRESSION: usize = 1032;

pub(crate) fn read(bytes: &[u8]) -> Result<Map, Cause> {
    let explain = |error| format!("not a whole PNG file: {error}");
    let mut reader = png::Decoder::new(Cursor::new(bytes)).read_info().map_err(explain)?;
    let (width, height) = reader.info().size();
    check_size(width, height)?;
    let size = reader.output_buffer_size().filter(|size| size / MAX_COMPRESSION <= bytes.len());
    let mut rows = vec![0; size.ok_or_else(|| format!("the file is cut off: it is too short for {width} x {height}"))?];
    let frame = reader.next_frame(&mut rows).map_err(explain)?;

    let (depth, channels) = (frame.bit_depth as usize, frame.color_type.samples());
    let map = Map::from_fn(frame.width, frame.height, |x, y| {
        let (row, bit) = (&rows[y as usize * frame.line_size..], x as usize * channels * depth);
        match depth {
            16 => u16::from_be_bytes([row[bit / 8], row[bit / 8 + 1]]).into(),
            _ => packed_sample(row, bit, depth),
        }
    });
    Ok(map.of_integers(depth as u32, false))
}
