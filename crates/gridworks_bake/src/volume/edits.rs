//! Files of saved edits. The manual's page on files gives the layout.

use crate::{framing, write_whole};
use bytemuck::{Pod, Zeroable};
use gridworks_formats::{Cause, File, FileError};
use gridworks_volume::{Patch, Volume};
use std::io::{ErrorKind, Read, Write};
use std::path::Path;

/// The version that [`to_bytes`] writes.
pub const VERSION: u32 = 1;
const MAGIC: [u8; 8] = *b"GWVEDITS";

#[repr(C, packed)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Header {
    magic: [u8; 8],
    version: u32,
    fingerprint: u64,
    patch_count: u64,
}

impl Header {
    /// The start of a file, if it holds edits of `volume`'s maps.
    fn read(bytes: &[u8], volume: &Volume) -> Result<Self, Cause> {
        let header: Self = framing::header(bytes, MAGIC, VERSION, "a file of saved edits")?;
        if { header.fingerprint } != volume.fingerprint() {
            return Err("these edits belong to another map, or to this one at another size or height".into());
        }
        Ok(header)
    }
}

/// All the edits of `volume`, as a file.
pub fn to_bytes(volume: &Volume) -> Vec<u8> {
    let patches: Vec<_> = volume.patches().collect();
    let header =
        Header { magic: MAGIC, version: VERSION, fingerprint: volume.fingerprint(), patch_count: patches.len() as u64 };
    framing::sealed(&[bytemuck::bytes_of(&header), bytemuck::cast_slice(&patches)])
}

/// Replaces the edits of `volume` with those in `file`. After an error, nothing has changed.
pub fn load(volume: &mut Volume, file: &File) -> Result<(), FileError> {
    let mut attempt = |bytes: &[u8]| -> Result<(), Cause> {
        let patch_bytes = u128::from(Header::read(bytes, volume)?.patch_count) * size_of::<Patch>() as u128;
        Ok(volume.set_patches(&bytemuck::pod_collect_to_vec(framing::body::<Header>(bytes, patch_bytes)?))?)
    };
    attempt(file.bytes()).map_err(|cause| file.error(cause))
}

/// Writes the edits of `volume` to `path`, which is always either the old file or the new one.
///
/// It replaces nothing but edits of the same maps, and an empty file.
pub fn save(volume: &Volume, path: &Path) -> Result<(), FileError> {
    let mut start = Vec::new();
    match std::fs::File::open(path).and_then(|old| old.take(size_of::<Header>() as u64).read_to_end(&mut start)) {
        Err(error) if error.kind() != ErrorKind::NotFound => return Err(FileError::new(path, error)),
        Err(_) | Ok(0) => {}
        Ok(_) => {
            Header::read(&start, volume)
                .map_err(|cause| FileError::new(path, format!("it is not replaced: {cause}")))?;
        }
    }
    write_whole(path, |file| Ok(file.write_all(&to_bytes(volume))?))
}
