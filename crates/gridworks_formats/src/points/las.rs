//! LAS, LAZ and COPC.

use super::Sink;
use crate::Cause;
use glam::DVec3;
use std::io::{self, ErrorKind, Read, Seek, SeekFrom};
use std::ops::Range;

/// Memory is taken a chunk at a time, so a header that lies about the count costs nothing.
const CHUNK_BYTES: u64 = 1 << 23;
/// Where a header names its system and its software.
const NAME_FIELDS: Range<u64> = 26..90;
/// Where an extended record gives its length.
const RECORD_LENGTH_OFFSET: u64 = 20;

pub(super) fn read(source: impl Read + Seek + Send + Sync + 'static, sink: &mut Sink) -> Result<(), Cause> {
    let mut reader = open(source).map_err(|error| match error {
        las::Error::Io(error) if error.kind() == ErrorKind::UnexpectedEof => "the file is cut off".to_owned(),
        error => format!("not a whole LAS or LAZ file: {error}"),
    })?;
    let (count, record_bytes) = (reader.header().number_of_points(), reader.header().point_format().len());
    loop {
        let points = reader.read_points(CHUNK_BYTES / u64::from(record_bytes)).map_err(|error| {
            format!("the file is cut off or damaged before the last of its {count} points: {error}")
        })?;
        if points.is_empty() {
            return Ok(());
        }
        let chunk = &mut sink.chunk;
        chunk.positions.extend(points.x().zip(points.y()).zip(points.z()).map(|((x, y), z)| DVec3::new(x, y, z)));
        chunk.intensities.extend(points.intensity().map(f32::from));
        chunk.classes.extend(points.classification());
        chunk.colors.extend(points.rgb().into_iter().flatten().map(|rgb| <[u16; 3]>::from(rgb).map(f32::from)));
        sink.flush()?;
    }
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
