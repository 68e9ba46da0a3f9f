//! Writes and reads the `.raygrid` file: a header, a placement, a mesh and its subgrids as they lie
//! in memory, the mesh's details, and a checksum.
//!
//! The manual's page on mesh files gives the layout. Start at [`to_bytes`] or [`read`].

use super::details::{read_details, write_details};
use super::early_versions::{read_version_1, read_version_2};
use super::fields::{FieldReader, FieldWriter};
use super::stored_grid::{BakedGrid, FORMAT, StoredAnchor, StoredGrid, StoredSubgrid, VERSION};
use crate::framing;
use bytemuck::{Pod, Zeroable};
use gridworks_core::{MeshDetails, MeshPlacement};
use gridworks_formats::{Cause, File, FileError};
use gridworks_raygrid::RayGrid;

/// What every version starts with.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Signature {
    magic: [u8; 8],
    version: u32,
}

#[repr(C, packed)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Header {
    signature: Signature,
    /// The size of all between the header and the checksum.
    body_bytes: u64,
}

/// The bytes of a `.raygrid` file that holds `grid`, its mesh and `placement`.
pub fn to_bytes(grid: &RayGrid, placement: &MeshPlacement) -> Vec<u8> {
    to_bytes_with_details(grid, placement, &MeshDetails::default())
}

/// The bytes of a `.raygrid` file that also holds the `details` that were read with the mesh.
pub fn to_bytes_with_details(
    grid: &RayGrid,
    placement: &MeshPlacement,
    details: &MeshDetails,
) -> Vec<u8> {
    let mut writer = FieldWriter::default();
    writer.value(Header::zeroed());
    writer.value(StoredAnchor::of(placement));
    writer.text(placement.crs.as_deref());

    writer.array(grid.mesh().positions());
    writer.array(grid.mesh().indices());
    writer.count(grid.subgrids().len());
    for parts in grid.subgrids() {
        writer.value(parts.layout);
        writer.array(&parts.entries);
        writer.array(&parts.cells);
        writer.array(&parts.references);
    }
    write_details(&mut writer, details);

    let mut bytes = writer.bytes;
    let (header_bytes, body) = bytes.split_at_mut(size_of::<Header>());
    let header = Header {
        signature: Signature {
            magic: FORMAT.magic,
            version: VERSION,
        },
        body_bytes: body.len() as u64,
    };
    header_bytes.copy_from_slice(bytemuck::bytes_of(&header));
    framing::append_checksum(&mut bytes);
    bytes
}

/// Whether `file` starts as a baked grid does, whatever its name.
pub fn is_baked(file: &File) -> bool {
    file.bytes().starts_with(&FORMAT.magic)
}

/// Reads a `.raygrid` file.
///
/// # Errors
///
/// Fails if the file is of another kind or of a later version, if it is cut off, or if its
/// checksum or any index in it is wrong.
pub fn read(file: &File) -> Result<BakedGrid, FileError> {
    read_any_version(file.bytes()).map_err(|cause| file.error(cause))
}

fn read_any_version(bytes: &[u8]) -> Result<BakedGrid, Cause> {
    let signature: Signature = FORMAT.read_header(bytes)?;
    match signature.version {
        1 => read_version_1(bytes),
        2 => read_version_2(bytes),
        _ => read_version_3(bytes),
    }
}

fn read_version_3(bytes: &[u8]) -> Result<BakedGrid, Cause> {
    let header: Header = FORMAT.read_header(bytes)?;
    let rest = framing::read_body::<Header>(bytes, header.body_bytes.into())?;
    let mut body = FieldReader { rest };

    let anchor: StoredAnchor = body.value()?;
    let placement = anchor.with_crs(body.text()?)?;
    let stored = StoredGrid {
        positions: body.array()?,
        triangles: body.array()?,
        subgrids: body.list(read_subgrid)?,
    };
    let grid = stored.load()?;
    let details = read_details(&mut body, grid.mesh())?;

    if !body.rest.is_empty() {
        return Err("the file is damaged: it goes on after its last part".into());
    }
    Ok(BakedGrid {
        grid,
        placement,
        details,
    })
}

fn read_subgrid<'a>(body: &mut FieldReader<'a>) -> Result<StoredSubgrid<'a>, Cause> {
    Ok(StoredSubgrid {
        layout: body.value()?,
        entries: body.array()?,
        cells: body.array()?,
        references: body.array()?,
    })
}
