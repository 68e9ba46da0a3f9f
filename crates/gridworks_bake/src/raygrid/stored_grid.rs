//! What every version of the `.raygrid` file has, as it lies there: a mesh with its subgrids, and
//! its placement.

use super::fields::StoredArray;
use crate::framing::FileFormat;
use bytemuck::{Pod, Zeroable};
use glam::{DVec3, Vec3};
use gridworks_core::{MeshDetails, MeshPlacement, TriangleMesh, UpAxis};
use gridworks_formats::Cause;
use gridworks_raygrid::{Cell, GridParts, Layout, RayGrid};
use rayon::prelude::*;

/// The version that [`to_bytes`](super::to_bytes) writes. [`read`](super::read) opens every version
/// up to it.
pub const VERSION: u32 = 3;

pub(super) const FORMAT: FileFormat = FileFormat {
    magic: *b"GWRAYGRD",
    version: VERSION,
    description: "a .raygrid file",
};

pub(super) const BAD_PLACEMENT: &str = "the file's placement is damaged";

/// What a `.raygrid` file holds.
#[derive(Clone, Debug, PartialEq)]
pub struct BakedGrid {
    /// The triangles and their grid, relative to the placement's anchor.
    pub grid: RayGrid,
    /// Where the triangles belong. A file of version 1 has the default placement.
    pub placement: MeshPlacement,
    /// The nodes, materials and vertex attributes of a glTF. Files before version 3 have none.
    pub details: MeshDetails,
}

/// A placement without its coordinate system.
#[repr(C, packed)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct StoredAnchor {
    anchor: [f64; 3],
    /// 1 if z is up, and 0 if y is.
    is_z_up: u32,
}

impl StoredAnchor {
    pub fn of(placement: &MeshPlacement) -> Self {
        Self {
            anchor: placement.anchor.to_array(),
            is_z_up: u32::from(placement.up == UpAxis::Z),
        }
    }

    pub fn with_crs(self, crs: Option<String>) -> Result<MeshPlacement, Cause> {
        let anchor = DVec3::from(self.anchor);
        let up = match self.is_z_up {
            0 => UpAxis::Y,
            1 => UpAxis::Z,
            _ => return Err(BAD_PLACEMENT.into()),
        };
        if !anchor.is_finite() {
            return Err(BAD_PLACEMENT.into());
        }
        Ok(MeshPlacement { anchor, up, crs })
    }
}

pub(super) struct StoredSubgrid<'a> {
    pub layout: Layout,
    pub entries: StoredArray<'a, u32>,
    pub cells: StoredArray<'a, Cell>,
    pub references: StoredArray<'a, u32>,
}

impl StoredSubgrid<'_> {
    /// Copies the three arrays side by side.
    fn copy(&self) -> GridParts {
        let (cells, (entries, references)) = rayon::join(
            || self.cells.to_vec(),
            || rayon::join(|| self.entries.to_vec(), || self.references.to_vec()),
        );
        GridParts {
            layout: self.layout,
            entries,
            cells,
            references,
        }
    }
}

pub(super) struct StoredGrid<'a> {
    pub positions: StoredArray<'a, Vec3>,
    pub triangles: StoredArray<'a, [u32; 3]>,
    pub subgrids: Vec<StoredSubgrid<'a>>,
}

impl StoredGrid<'_> {
    /// Copies the arrays, and checks every index in them.
    pub fn load(&self) -> Result<RayGrid, Cause> {
        // Most of a load goes on touching new memory, which threads can share.
        let (mesh, subgrids) = rayon::join(
            || TriangleMesh::new(self.positions.to_vec(), self.triangles.to_vec()),
            || self.subgrids.par_iter().map(StoredSubgrid::copy).collect(),
        );
        Ok(RayGrid::from_subgrids(mesh?, subgrids)?)
    }
}
