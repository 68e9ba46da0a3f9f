//! Writes and reads the `.raygrid` file: a header, the five arrays of a mesh and its grid as they
//! lie in memory, the text of a coordinate system, and a checksum.
//!
//! The manual's page on mesh files gives the layout. Start at [`to_bytes`] or [`read`].

use crate::framing::{self, FileFormat};
use bytemuck::{Pod, Zeroable, bytes_of, cast_slice, pod_collect_to_vec};
use glam::DVec3;
use gridworks_core::{MeshPlacement, TriangleMesh, UpAxis};
use gridworks_formats::{Cause, File, FileError};
use gridworks_raygrid::{GridParts, Layout, RayGrid};

/// The version that [`to_bytes`] writes. [`read`] opens every version up to it.
pub const VERSION: u32 = 2;

const FORMAT: FileFormat = FileFormat {
    magic: *b"GWRAYGRD",
    version: VERSION,
    description: "a .raygrid file",
};

const POSITION_BYTES: u64 = 12;
const TRIANGLE_BYTES: u64 = 12;
const ENTRY_BYTES: u64 = 4;
const CELL_BYTES: u64 = 16;
const REFERENCE_BYTES: u64 = 4;

/// What a `.raygrid` file holds.
#[derive(Clone, Debug, PartialEq)]
pub struct BakedGrid {
    /// The triangles and their grid, relative to the placement's anchor.
    pub grid: RayGrid,
    /// Where the triangles belong. A file of version 1 has the default placement.
    pub placement: MeshPlacement,
}

/// The whole header of version 1, and the start of later ones.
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
    fn grid_bytes(&self) -> u64 {
        u64::from(self.position_count) * POSITION_BYTES
            + u64::from(self.triangle_count) * TRIANGLE_BYTES
            + u64::from(self.entry_count) * ENTRY_BYTES
            + u64::from(self.cell_count) * CELL_BYTES
            + u64::from(self.reference_count) * REFERENCE_BYTES
    }
}

/// The header of version 2.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct PlacedHeader {
    grid: GridHeader,
    anchor: [f64; 3],
    /// 1 if z is up, and 0 if y is.
    is_z_up: u32,
    /// The length of the coordinate system's text, which follows the grid.
    crs_bytes: u32,
}

/// The bytes of a `.raygrid` file that holds `grid`, its mesh and `placement`.
pub fn to_bytes(grid: &RayGrid, placement: &MeshPlacement) -> Vec<u8> {
    let parts = grid.subgrids().next().expect("a grid has a subgrid");
    let positions: &[u8] = cast_slice(grid.mesh().positions());
    let triangles: &[u8] = cast_slice(grid.mesh().indices());
    let entries: &[u8] = cast_slice(&parts.entries);
    let cells: &[u8] = cast_slice(&parts.cells);
    let references: &[u8] = cast_slice(&parts.references);
    let crs = placement.crs.as_deref().unwrap_or_default();

    let header = PlacedHeader {
        grid: GridHeader {
            magic: FORMAT.magic,
            version: VERSION,
            position_count: item_count(positions, POSITION_BYTES),
            triangle_count: item_count(triangles, TRIANGLE_BYTES),
            entry_count: item_count(entries, ENTRY_BYTES),
            cell_count: item_count(cells, CELL_BYTES),
            reference_count: item_count(references, REFERENCE_BYTES),
            layout: parts.layout,
        },
        anchor: placement.anchor.to_array(),
        is_z_up: u32::from(placement.up == UpAxis::Z),
        crs_bytes: crs.len() as u32,
    };

    framing::join_with_checksum(&[
        bytes_of(&header),
        positions,
        triangles,
        entries,
        cells,
        references,
        crs.as_bytes(),
    ])
}

fn item_count(array: &[u8], item_bytes: u64) -> u32 {
    (array.len() as u64 / item_bytes) as u32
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
    let bytes = file.bytes();
    let baked = if FORMAT.is_version_1(bytes) {
        read_version_1(bytes)
    } else {
        read_version_2(bytes)
    };
    baked.map_err(|cause| file.error(cause))
}

fn read_version_1(bytes: &[u8]) -> Result<BakedGrid, Cause> {
    let header: GridHeader = FORMAT.read_header(bytes)?;
    let arrays = framing::read_body::<GridHeader>(bytes, header.grid_bytes().into())?;
    Ok(BakedGrid {
        grid: read_grid(&header, arrays)?,
        placement: MeshPlacement::default(),
    })
}

fn read_version_2(bytes: &[u8]) -> Result<BakedGrid, Cause> {
    let header: PlacedHeader = FORMAT.read_header(bytes)?;
    let grid_bytes = header.grid.grid_bytes();
    let body_bytes = u128::from(grid_bytes) + u128::from(header.crs_bytes);
    let body = framing::read_body::<PlacedHeader>(bytes, body_bytes)?;
    let (arrays, crs) = body.split_at(grid_bytes as usize);

    let placement = read_placement(&header, crs).ok_or("the file's placement is damaged")?;
    let grid = read_grid(&header.grid, arrays)?;
    Ok(BakedGrid { grid, placement })
}

/// The placement that `header` and the text `crs` give, or `None` if any of it is out of range.
fn read_placement(header: &PlacedHeader, crs: &[u8]) -> Option<MeshPlacement> {
    let anchor = DVec3::from(header.anchor);
    if !anchor.is_finite() {
        return None;
    }
    let up = match header.is_z_up {
        0 => UpAxis::Y,
        1 => UpAxis::Z,
        _ => return None,
    };
    let crs = match str::from_utf8(crs).ok()? {
        "" => None,
        text => Some(text.to_owned()),
    };
    Some(MeshPlacement { anchor, up, crs })
}

/// Copies and checks the five arrays, whose total length is known to match `header`.
fn read_grid(header: &GridHeader, mut arrays: &[u8]) -> Result<RayGrid, Cause> {
    let positions = take_array(&mut arrays, header.position_count, POSITION_BYTES);
    let triangles = take_array(&mut arrays, header.triangle_count, TRIANGLE_BYTES);
    let entries = take_array(&mut arrays, header.entry_count, ENTRY_BYTES);
    let cells = take_array(&mut arrays, header.cell_count, CELL_BYTES);
    let references = take_array(&mut arrays, header.reference_count, REFERENCE_BYTES);

    // Most of a load goes on touching new memory, which threads can share.
    let (mesh, parts) = rayon::join(
        || TriangleMesh::new(pod_collect_to_vec(positions), pod_collect_to_vec(triangles)),
        || copy_parts(header.layout, entries, cells, references),
    );
    Ok(RayGrid::from_subgrids(mesh?, vec![parts])?)
}

/// Splits an array of `count` items off the front of `bytes`.
fn take_array<'a>(bytes: &mut &'a [u8], count: u32, item_bytes: u64) -> &'a [u8] {
    let array_bytes = u64::from(count) * item_bytes;
    bytes.split_off(..array_bytes as usize).unwrap_or_default()
}

/// Copies the three arrays of a grid side by side.
fn copy_parts(layout: Layout, entries: &[u8], cells: &[u8], references: &[u8]) -> GridParts {
    let mut parts = GridParts {
        layout,
        entries: Vec::new(),
        cells: Vec::new(),
        references: Vec::new(),
    };
    rayon::scope(|scope| {
        scope.spawn(|_| parts.entries = pod_collect_to_vec(entries));
        scope.spawn(|_| parts.cells = pod_collect_to_vec(cells));
        parts.references = pod_collect_to_vec(references);
    });
    parts
}
