//! One of a mesh's grids, [`Subgrid`].
//!
//! Most meshes have one. Detail that is too fine for the voxels of the whole mesh gets further
//! ones, each with its own layout. Their lists all name the mesh's triangles by the same indices.

use super::aabb::Aabb;
use super::layout::VoxelFrame;
use super::parts::GridParts;

/// A grid over some or all of a mesh's triangles, ready for rays.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Subgrid {
    pub parts: GridParts,
    pub frame: VoxelFrame,
    /// The box around the triangles that the lists name.
    pub bounds: Aabb,
}

impl Subgrid {
    pub fn new(parts: GridParts, bounds: Aabb) -> Self {
        Self {
            frame: VoxelFrame::new(&parts.layout),
            parts,
            bounds,
        }
    }
}
