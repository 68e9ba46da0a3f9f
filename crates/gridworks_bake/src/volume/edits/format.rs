//! The bytes of a file of saved edits: a header, the patches, their footings, the swatches and a
//! checksum.
//!
//! The manual's page on saved edits gives the layouts. Start at [`to_bytes`] or [`read`].

use super::frame::Frame;
use super::records::{NarrowPatch, StoredSwatch, WidePatch, read_records};
use super::transfer::Edits;
use crate::framing::{self, FileFormat};
use crate::volume::world::VolumeInput;
use bytemuck::{Pod, Zeroable};
use glam::DVec2;
use gridworks_formats::Cause;
use gridworks_volume::{Footing, Patch, Volume};

pub(super) const FORMAT: FileFormat = FileFormat {
    magic: *b"GWVEDITS",
    version: 3,
    description: "a file of saved edits",
};

/// The whole header of version 1, and the start of every later one.
#[repr(C, packed)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct BaseHeader {
    magic: [u8; 8],
    version: u32,
    fingerprint: u64,
    patch_count: u64,
}

/// The header of version 2, which also says where the world lay.
#[repr(C, packed)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct PlacedHeader {
    base: BaseHeader,
    voxel_size: f64,
    base_height: f64,
    /// The east and north of the world's corner, or two NaNs if it has no coordinates.
    corner: [f64; 2],
    /// The length of the coordinate system's text, which follows the header.
    crs_bytes: u64,
}

/// The header of version 3.
#[repr(C, packed)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Header {
    placed: PlacedHeader,
    voxel_height: f64,
    swatch_count: u64,
}

/// The bytes of a file that holds all the edits of `volume`, which is of `world`.
pub fn to_bytes(volume: &Volume, world: &VolumeInput) -> Vec<u8> {
    let patches: Vec<WidePatch> = volume.patches().map(WidePatch::from).collect();
    let footings = volume.footings();
    let swatches: Vec<StoredSwatch> = volume.swatches().map(|(_, swatch)| swatch.into()).collect();
    let crs = world.crs.as_deref().unwrap_or_default();

    let placed = PlacedHeader {
        base: BaseHeader {
            magic: FORMAT.magic,
            version: FORMAT.version,
            fingerprint: volume.fingerprint(),
            patch_count: patches.len() as u64,
        },
        voxel_size: world.voxel_size,
        base_height: world.base_height,
        corner: world.corner.unwrap_or(DVec2::NAN).into(),
        crs_bytes: crs.len() as u64,
    };
    let header = Header {
        placed,
        voxel_height: world.voxel_height,
        swatch_count: swatches.len() as u64,
    };
    framing::join_with_checksum(&[
        bytemuck::bytes_of(&header),
        crs.as_bytes(),
        bytemuck::cast_slice(&patches),
        bytemuck::cast_slice(&footings),
        bytemuck::cast_slice(&swatches),
    ])
}

/// Reads a file of any version, and checks its length, its checksum and its header.
pub(super) fn read(bytes: &[u8]) -> Result<Edits, Cause> {
    if FORMAT.is_version_1(bytes) {
        return read_version_1(bytes);
    }
    let version = FORMAT.read_header::<BaseHeader>(bytes)?.version;
    if version == 2 {
        let placed: PlacedHeader = FORMAT.read_header(bytes)?;
        let header = Header {
            placed,
            voxel_height: placed.voxel_size,
            swatch_count: 0,
        };
        let mut edits = read_placed::<PlacedHeader, NarrowPatch>(bytes, header)?;
        edits.has_heights_of_maps = true;
        return Ok(edits);
    }
    read_placed::<Header, WidePatch>(bytes, FORMAT.read_header(bytes)?)
}

fn read_version_1(bytes: &[u8]) -> Result<Edits, Cause> {
    let header: BaseHeader = FORMAT.read_header(bytes)?;
    let body_bytes = bytes_of::<NarrowPatch>(header.patch_count);
    let patches = framing::read_body::<BaseHeader>(bytes, body_bytes)?;
    Ok(Edits {
        fingerprint: header.fingerprint,
        frame: None,
        patches: read_records::<NarrowPatch, _>(patches),
        footings: Vec::new(),
        swatches: Vec::new(),
        has_heights_of_maps: true,
    })
}

/// Reads a file of version 2 or later, which starts with a `StoredHeader` that says `header`.
fn read_placed<StoredHeader, StoredPatch>(bytes: &[u8], header: Header) -> Result<Edits, Cause>
where
    StoredPatch: Pod,
    Patch: From<StoredPatch>,
{
    let patch_count = header.placed.base.patch_count;
    let crs_bytes = bytes_of::<u8>(header.placed.crs_bytes);
    let patch_bytes = bytes_of::<StoredPatch>(patch_count);
    let footing_bytes = bytes_of::<Footing>(patch_count);
    let swatch_bytes = bytes_of::<StoredSwatch>(header.swatch_count);
    let body_bytes = crs_bytes + patch_bytes + footing_bytes + swatch_bytes;

    let body = framing::read_body::<StoredHeader>(bytes, body_bytes)?;
    let (crs, rest) = body.split_at(crs_bytes as usize);
    let (patches, rest) = rest.split_at(patch_bytes as usize);
    let (footings, swatches) = rest.split_at(footing_bytes as usize);

    let frame = read_frame(header.placed, header.voxel_height, crs);
    Ok(Edits {
        fingerprint: header.placed.base.fingerprint,
        frame: Some(frame.ok_or("the file's header is damaged")?),
        patches: read_records::<StoredPatch, Patch>(patches),
        footings: bytemuck::pod_collect_to_vec(footings),
        swatches: read_records::<StoredSwatch, _>(swatches),
        has_heights_of_maps: false,
    })
}

/// The size of `count` records, which no count in a damaged header can make overflow.
fn bytes_of<Record>(count: u64) -> u128 {
    u128::from(count) * size_of::<Record>() as u128
}

/// The frame that a header and the text `crs` give, or `None` if any of it is out of range.
fn read_frame(header: PlacedHeader, voxel_height: f64, crs: &[u8]) -> Option<Frame> {
    let voxel_size = header.voxel_size;
    let base_height = header.base_height;
    let is_length = |side: f64| side.is_normal() && side > 0.0;
    if !is_length(voxel_size) || !is_length(voxel_height) || !base_height.is_finite() {
        return None;
    }

    let stored_corner = DVec2::from(header.corner);
    let corner = if stored_corner.is_finite() {
        Some(stored_corner)
    } else if stored_corner.is_nan_mask().all() {
        None
    } else {
        return None;
    };
    let crs = match str::from_utf8(crs).ok()? {
        "" => None,
        text => Some(text.to_owned()),
    };

    Some(Frame {
        voxel_size,
        voxel_height,
        base_height,
        corner,
        crs,
    })
}
