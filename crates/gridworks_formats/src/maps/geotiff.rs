//! A TIFF's place on the Earth, after OGC GeoTIFF 1.1.

use super::tiff::Tiff;
use crate::Cause;
use glam::DVec2;
use gridworks_core::MapPlacement;
use tiff::decoder::ifd::Value;
use tiff::tags::Tag;

const MODEL_TYPE_KEY: u16 = 1024;
const GEOGRAPHIC: u16 = 2;
const RASTER_TYPE_KEY: u16 = 1025;
const PIXEL_IS_POINT: u16 = 2;
const PROJECTED_CRS_KEY: u16 = 3072;
const EPSG_CODES: std::ops::RangeInclusive<u16> = 1024..=32_766;
/// Along a great circle of the Earth's mean radius.
const METRES_PER_DEGREE: f64 = 111_195.0;

/// The placement, if it has one, and whether its rows as stored run north.
pub(super) fn placement(tiff: &mut Tiff, row_count: u32) -> Result<(Option<MapPlacement>, bool), Cause> {
    let mut numbers = |tag| tiff.find_tag(tag)?.map_or(Ok(Vec::new()), Value::into_f64_vec);
    let (scale, ties) = (numbers(Tag::ModelPixelScaleTag)?, numbers(Tag::ModelTiepointTag)?);
    let (origin, step) = match (&scale[..], &ties[..], &numbers(Tag::ModelTransformationTag)?[..]) {
        (&[x, y, ..], &[column, row, _, east, north, ..], _) => {
            (DVec2::new(east - column * x, north + row * y), DVec2::new(x, -y))
        }
        (.., &[x, 0.0, _, east, 0.0, y, _, north, ..]) => (DVec2::new(east, north), DVec2::new(x, y)),
        (.., [_, ..]) => return Err("the GeoTIFF is rotated; warp it so that north is up".into()),
        _ => return Ok((None, false)),
    };

    let keys = tiff.find_tag_unsigned_vec::<u16>(Tag::GeoKeyDirectoryTag)?.unwrap_or_default();
    // After a header of four, each entry is a key, the tag that holds its value or 0, a count and the value.
    let key = |key| keys.as_chunks::<4>().0.iter().skip(1).find(|entry| entry[..2] == [key, 0]).map(|entry| entry[3]);
    let first = if key(RASTER_TYPE_KEY) == Some(PIXEL_IS_POINT) { origin - step / 2.0 } else { origin };
    let last_north = first.y + step.y * f64::from(row_count);
    let placement = if key(MODEL_TYPE_KEY) == Some(GEOGRAPHIC) {
        let narrowing = DVec2::new(first.y.midpoint(last_north).to_radians().cos().abs(), 1.0);
        MapPlacement { corner: None, texel_size: step.abs() * narrowing * METRES_PER_DEGREE, crs: None }
    } else {
        let crs = key(PROJECTED_CRS_KEY).filter(|code| EPSG_CODES.contains(code)).map(|code| format!("EPSG:{code}"));
        MapPlacement { corner: Some(first.with_y(first.y.max(last_north))), texel_size: step.abs(), crs }
    };
    if !(first.is_finite()
        && last_north.is_finite()
        && placement.texel_size.is_finite()
        && step.x > 0.0
        && step.y != 0.0)
    {
        return Err(format!("the GeoTIFF starts at {origin} with steps of {step}, which is no place").into());
    }
    Ok((Some(placement), step.y > 0.0))
}
