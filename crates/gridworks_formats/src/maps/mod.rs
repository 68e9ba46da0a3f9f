//! Map files, as numbers: no gamma, no widening of small depths, and a palette's index for its colour.

#[cfg(feature = "tiff")]
mod geotiff;
#[cfg(feature = "png")]
pub(crate) mod png;
pub(crate) mod raw;
#[cfg(feature = "tiff")]
pub(crate) mod tiff;
#[cfg(feature = "tiff")]
mod tiff_tags;

use crate::Cause;
use gridworks_core::MAX_MAP_SAMPLES;

fn check_size(width: u32, height: u32) -> Result<(), Cause> {
    if u64::from(width) * u64::from(height) > MAX_MAP_SAMPLES {
        return Err(format!("the map is {width} x {height}, and the limit is {MAX_MAP_SAMPLES} samples").into());
    }
    Ok(())
}

/// The sample of up to 8 bits that starts at `bit` of a row.
#[cfg(any(feature = "png", feature = "tiff"))]
fn packed_sample(row: &[u8], bit: usize, depth: usize) -> f32 {
    (row[bit / 8] << (bit % 8) >> (8 - depth)).into()
}
