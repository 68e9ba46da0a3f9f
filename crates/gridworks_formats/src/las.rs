//! LAS, LAZ and COPC.

use crate::Cause;
use glam::DVec3;
use gridworks_core::{PointCloud, UpAxis};
use std::io::{Cursor, ErrorKind};

/// Memory is taken a chunk at a time, so a header that lies about the count costs nothing.
const CHUNK_BYTES: u64 = 1 << 25;
/// Where a header names its system and its software.
const NAME_FIELDS: std::ops::Range<usize> = 26..90;
/// Where an extended record gives its length.
const RECORD_LENGTH_OFFSET: usize = 20;

pub(crate) fn read(bytes: &[u8]) -> Result<PointCloud, Cause> {
    let mut reader = open(bytes)?;
    let (count, record_bytes) = (reader.header().number_of_points(), reader.header().point_format().len());
    let (mut cloud, mut colors) = (PointCloud { up: UpAxis::Z, ..Default::default() }, Vec::new());
    loop {
        let chunk = reader.read_points(CHUNK_BYTES / u64::from(record_bytes)).map_err(|error| {
            format!("the file is cut off or damaged before the last of its {count} points: {error}")
        })?;
        if chunk.is_empty() {
            break;
        }
        cloud.positions.extend(chunk.x().zip(chunk.y()).zip(chunk.z()).map(|((x, y), z)| DVec3::new(x, y, z)));
        cloud.intensities.extend(chunk.intensity());
        cloud.classes.extend(chunk.classification());
        colors.extend(chunk.rgb().into_iter().flatten().map(<[u16; 3]>::from));
    }
    if let Some(index) = cloud.positions.iter().position(|position| !position.is_finite()) {
        return Err(format!("point {index} is not finite; the header's scale or offset is at fault").into());
    }
    // The format asks for 16 bits, but many writers store 8, and some store zeros for no colour.
    match colors.as_flattened().iter().max() {
        None | Some(0) => {}
        Some(1..256) => cloud.colors = colors.iter().map(|rgb| rgb.map(|value| value as u8)).collect(),
        Some(_) => cloud.colors = colors.iter().map(|rgb| rgb.map(|value| (value >> 8) as u8)).collect(),
    }
    Ok(cloud)
}

fn open(bytes: &[u8]) -> Result<las::Reader, Cause> {
    let explain = |error| -> Cause {
        match error {
            las::Error::Io(error) if error.kind() == ErrorKind::UnexpectedEof => "the file is cut off".into(),
            error => format!("not a whole LAS or LAZ file: {error}").into(),
        }
    };
    // The library allocates whatever length the first extended record claims.
    if let Some(extended) = las::raw::Header::read_from(bytes).map_err(explain)?.evlr {
        let field = bytes.get((extended.start_of_first_evlr as usize).saturating_add(RECORD_LENGTH_OFFSET)..);
        let length = field.and_then(<[u8]>::first_chunk).map(|&length| u64::from_le_bytes(length));
        if length.is_none_or(|length| length > bytes.len() as u64) {
            return Err("the file is cut off: its extended records are missing".into());
        }
    }
    // It also refuses names that are not text, and they are of no use here.
    let mut bytes = bytes.to_vec();
    bytes[NAME_FIELDS].fill(0);
    las::Reader::new(Cursor::new(bytes)).map_err(explain)
}
