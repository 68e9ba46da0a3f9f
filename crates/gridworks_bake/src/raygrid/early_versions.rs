//! Reads `.raygrid` files of the versions 1 and 2, which have one subgrid and no details.

use super::fields::FieldReader;
use super::stored_grid::{
    BAD_PLACEMENT, BakedGrid, FORMAT, StoredAnchor, StoredGrid, StoredSubgrid,
};
use crate::framing;
use bytemuck::{Pod, Zeroable};
use glam::Vec3;
use gridworks_core::{MeshDetails, MeshPlacement};
use gridworks_formats::Cause;
use gridworks_raygrid::{Cell, Layout, RayGrid};

/// The whole header of version 1, and the start of that of version 2.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct GridHeader {
    magic: [u8; 8],
    version: u32,
    position_count: u32,
    triangle_count: u32,
    entry_count: u32,
    cell_count: u32,
    reference_count: u32,
    layout: Layout,
}

impl GridHeader {
    /// The size of the five arrays together.
    fn grid_bytes(&self) -> u128 {
        array_bytes::<Vec3>(self.position_count)
            + array_bytes::<[u32; 3]>(self.triangle_count)
            + array_bytes::<u32>(self.entry_count)
            + array_bytes::<Cell>(self.cell_count)
            + array_bytes::<u32>(self.reference_count)
    }

    fn read_grid(&self, body: &mut FieldReader) -> Result<RayGrid, Cause> {
        let stored = StoredGrid {
            positions: body.items(self.position_count)?,
            triangles: body.items(self.triangle_count)?,
            subgrids: vec![StoredSubgrid {
                layout: self.layout,
                entries: body.items(self.entry_count)?,
                cells: body.items(self.cell_count)?,
                references: body.items(self.reference_count)?,
            }],
        };
        stored.load()
    }
}

fn array_bytes<T>(count: u32) -> u128 {
    size_of::<T>() as u128 * u128::from(count)
}

/// The header of version 2.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct PlacedHeader {
    grid: GridHeader,
    anchor: StoredAnchor,
    /// The length of the coordinate system's text, which follows the grid.
    crs_bytes: u32,
}

pub(super) fn read_version_1(bytes: &[u8]) -> Result<BakedGrid, Cause> {
    let header: GridHeader = FORMAT.read_header(bytes)?;
    let rest = framing::read_body::<GridHeader>(bytes, header.grid_bytes())?;
    Ok(BakedGrid {
        grid: header.read_grid(&mut FieldReader { rest })?,
        placement: MeshPlacement::default(),
        details: MeshDetails::default(),
    })
}

pub(super) fn read_version_2(bytes: &[u8]) -> Result<BakedGrid, Cause> {
    let header: PlacedHeader = FORMAT.read_header(bytes)?;
    let body_bytes = header.grid.grid_bytes() + u128::from(header.crs_bytes);
    let rest = framing::read_body::<PlacedHeader>(bytes, body_bytes)?;

    let mut body = FieldReader { rest };
    let grid = header.grid.read_grid(&mut body)?;
    let crs = match str::from_utf8(body.rest).or(Err(BAD_PLACEMENT))? {
        "" => None,
        text => Some(text.to_owned()),
    };
    Ok(BakedGrid {
        grid,
        placement: header.anchor.with_crs(crs)?,
        details: MeshDetails::default(),
    })
}
