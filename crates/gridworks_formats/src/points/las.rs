//! LAS, LAZ and COPC.

use super::{CHUNK_POINTS, Sink};
use crate::Cause;
use glam::DVec3;
use las::crs::GeoTiffData;
use std::io::{self, ErrorKind, Read, Seek, SeekFrom};
use std::ops::Range;

/// Memory is taken a batch at a time, so a header that lies about the count costs nothing.
const LAS_BATCH_BYTES: u64 = 1 << 18;
/// Several of LAZ's own chunks, which threads decode side by side.
const LAZ_BATCH_BYTES: u64 = 1 << 24;
/// Where a header names its system and its software.
const NAME_FIELDS: Range<u64> = 26..90;
/// Where an extended record gives its length.
const RECORD_LENGTH_OFFSET: u64 = 20;

pub(super) fn read(source: impl Read + Seek + Send + Sync + 'static, sink: &mut Sink) -> Result<(), Cause> {
    let mut reader = open(source).map_err(|error| match error {
        las::Error::Io(error) if error.kind() == ErrorKind::UnexpectedEof => "the file is cut off".to_owned(),
        error => format!("not a whole LAS or LAZ file: {error}"),
    })?;
    let header = reader.header();
    let (count, scales) = (header.number_of_points(), header.transforms());
    sink.facts.resolution = Some(DVec3::new(scales.x.scale, scales.y.scale, scales.z.scale).abs() * sink.unit);
    sink.facts.crs = coordinate_system(header);
    let batch_bytes = if header.point_format().is_compressed { LAZ_BATCH_BYTES } else { LAS_BATCH_BYTES };
    let batch_points = batch_bytes / u64::from(header.point_format().len());
    let mut points = las::PointDataBuilder::new().for_header(header).build();
    let explain = |error| format!("the file is cut off or damaged before the last of its {count} points: {error}");
    while reader.fill_points(batch_points, &mut points).map_err(explain)? > 0 {
        let (mut x, mut y, mut z) = (points.x(), points.y(), points.z());
        let (mut intensities, mut classes, mut colors) = (points.intensity(), points.classification(), points.rgb());
        for first in (0..points.len()).step_by(CHUNK_POINTS) {
            let (chunk, rows) = (&mut sink.chunk, first..points.len().min(first + CHUNK_POINTS));
            let position = |_| [x.next(), y.next(), z.next()].map(Option::unwrap_or_default).into();
            chunk.positions.extend(rows.clone().map::<DVec3, _>(position));
            chunk.intensities.extend(rows.clone().map(|_| f32::from(intensities.next().unwrap_or_default())));
            chunk.classes.extend(rows.clone().map(|_| classes.next().unwrap_or_default()));
            if let Some(colors) = &mut colors {
                chunk.colors.extend(rows.map(|_| <[u16; 3]>::from(colors.next().unwrap_or_default()).map(f32::from)));
            }
            sink.flush()?;
        }
    }
    Ok(())
}

/// WKT if there is any. Otherwise the GeoTIFF keys, as EPSG codes where they are that.
fn coordinate_system(header: &las::Header) -> Option<String> {
    let wkt = header.get_wkt_crs_bytes().map(String::from_utf8_lossy);
    if let Some(wkt) = wkt.as_ref().map(|wkt| wkt.trim_end_matches('\0').trim()).filter(|wkt| !wkt.is_empty()) {
        return Some(wkt.into());
    }
    let keys = header.get_geotiff_crs().ok().flatten().filter(|keys| !keys.entries.is_empty())?;
    let is_epsg = |code: &u16| (1024..=32_766).contains(code);
    let is_projected = keys.get_gt_model_type_geo_key_value() == Some(1);
    let geodetic = keys.get_geodetic_crs_geo_key_value().filter(|_| !is_projected);
    let flat = keys.get_projected_crs_geo_key_value().or(geodetic).filter(is_epsg);
    let key = |entry: &las::crs::GeoTiffKeyEntry| match &entry.data {
        GeoTiffData::U16(value) => format!(" {}={value}", entry.id),
        GeoTiffData::String(text) => format!(" {}={text:?}", entry.id),
        GeoTiffData::Doubles(values) => format!(" {}={values:?}", entry.id),
    };
    Some(match (flat, keys.get_vertical_crs_geo_key_value().filter(is_epsg)) {
        (Some(flat), Some(vertical)) => format!("EPSG:{flat}+{vertical}"),
        (Some(flat), None) => format!("EPSG:{flat}"),
        (None, _) => format!("GeoTIFF{}", keys.entries.iter().map(key).collect::<String>()),
    })
}

fn open(mut source: impl Read + Seek + Send + Sync + 'static) -> las::Result<las::Reader> {
    // The library allocates whatever length the first extended record claims.
    if let Some(extended) = las::raw::Header::read_from(&mut source)?.evlr {
        let (file_bytes, mut length) = (source.seek(SeekFrom::End(0))?, [0; 8]);
        source.seek(SeekFrom::Start(extended.start_of_first_evlr.min(file_bytes) + RECORD_LENGTH_OFFSET))?;
        source.read_exact(&mut length)?;
        if u64::from_le_bytes(length) > file_bytes {
            return Err(io::Error::from(ErrorKind::UnexpectedEof).into());
        }
    }
    source.rewind()?;
    las::Reader::new(WithoutNames { source, position: 0 })
}

/// Blanks the names in the header. The library refuses those that are not text, and they are of no use here.
struct WithoutNames<R> {
    source: R,
    position: u64,
}

impl<R: Read> Read for WithoutNames<R> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        let count = self.source.read(bytes)?;
        let [start, end] =
            [NAME_FIELDS.start, NAME_FIELDS.end].map(|at| (at.saturating_sub(self.position) as usize).min(count));
        bytes[start..end].fill(0);
        self.position += count as u64;
        Ok(count)
    }
}

impl<R: Seek> Seek for WithoutNames<R> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.position = self.source.seek(to)?;
        Ok(self.position)
    }
}
