//! A mesh together with its grid: [`RayGrid`].
//!
//! `build::plan` adds the method that builds one, and `cpu::grid_cast` those that cast at one.

use super::aabb::Aabb;
use super::parts::{GridParts, triangle_of};
use super::subgrid::Subgrid;
use super::validate::validate;
use crate::box_tree::lazy::LazyTree;
use crate::error::RayGridError;
use crate::limits::{MAX_COORDINATE, MAX_TRIANGLES};
use glam::{Vec3, Vec4};
use gridworks_core::TriangleMesh;
use rayon::prelude::*;

/// The corners of a triangle, each padded to 16 bytes for SIMD and for GPUs.
pub(crate) type Triangle = [Vec4; 3];

/// A mesh and its grid, checked and ready for rays.
#[derive(Clone, Debug, PartialEq)]
pub struct RayGrid {
    /// There is at least one.
    pub(crate) subgrids: Vec<Subgrid>,
    pub(crate) mesh: TriangleMesh,
    /// The mesh's triangles with their corners side by side, which spares a cast one indirection.
    pub(crate) triangles: Vec<Triangle>,
    /// The box around the triangles.
    pub(crate) bounds: Aabb,
    /// The tree that shape queries search, and single rays if the mesh is large.
    pub(crate) tree: LazyTree,
}

impl RayGrid {
    /// Joins a mesh and the [subgrids](Self::subgrids) that were built for it, after checking every
    /// index.
    ///
    /// # Errors
    /// If the mesh is beyond [`MAX_TRIANGLES`] or [`MAX_COORDINATE`], or the grid is
    /// [damaged](RayGridError::Damaged).
    pub fn from_subgrids(
        mesh: TriangleMesh,
        subgrids: Vec<GridParts>,
    ) -> Result<Self, RayGridError> {
        check_mesh(&mesh)?;
        if subgrids.is_empty() {
            return Err(RayGridError::Damaged("it has no subgrid"));
        }
        for parts in &subgrids {
            validate(parts, mesh.indices().len()).map_err(RayGridError::Damaged)?;
        }
        Ok(Self::from_valid_subgrids(mesh, subgrids))
    }

    /// Joins a mesh and subgrids that are known to be valid, such as those that a build has made.
    pub(crate) fn from_valid_subgrids(mesh: TriangleMesh, subgrids: Vec<GridParts>) -> Self {
        let triangles: Vec<Triangle> = mesh
            .indices()
            .par_iter()
            .map(|indices| gather_corners(mesh.positions(), indices))
            .collect();
        let bounds = triangles
            .par_iter()
            .map(Aabb::around)
            .reduce_with(Aabb::union)
            .unwrap_or_default();

        let is_whole = subgrids.len() == 1;
        let subgrids = subgrids.into_par_iter().map(|parts| {
            let subgrid_bounds = if is_whole {
                bounds
            } else {
                bounds_of_lists(&parts, &triangles)
            };
            Subgrid::new(parts, subgrid_bounds)
        });
        Self {
            subgrids: subgrids.collect(),
            mesh,
            triangles,
            bounds,
            tree: LazyTree::default(),
        }
    }

    /// The arrays of each subgrid, as a file holds them.
    ///
    /// Most meshes have one subgrid. Detail that is too fine for the voxels of the whole mesh gets
    /// further ones. The lists of all of them name triangles by their indices in [`Self::mesh`].
    pub fn subgrids(&self) -> impl ExactSizeIterator<Item = &GridParts> {
        self.subgrids.iter().map(|subgrid| &subgrid.parts)
    }

    /// How many cells the subgrids have in all.
    pub fn cell_count(&self) -> usize {
        self.subgrids().map(|parts| parts.cells.len()).sum()
    }

    /// The size of the subgrids' arrays, without the triangles. It is the same on every back end.
    pub fn bytes(&self) -> usize {
        self.subgrids().map(GridParts::bytes).sum()
    }

    /// The mesh that the grid was built for.
    pub fn mesh(&self) -> &TriangleMesh {
        &self.mesh
    }
}

/// The box around the triangles that a subgrid's lists name.
fn bounds_of_lists(parts: &GridParts, triangles: &[Triangle]) -> Aabb {
    parts
        .references
        .par_iter()
        .map(|&reference| Aabb::around(&triangles[triangle_of(reference) as usize]))
        .reduce_with(Aabb::union)
        .unwrap_or_default()
}

#[inline]
fn gather_corners(positions: &[Vec3], indices: &[u32; 3]) -> Triangle {
    [
        positions[indices[0] as usize].extend(0.0),
        positions[indices[1] as usize].extend(0.0),
        positions[indices[2] as usize].extend(0.0),
    ]
}

/// Fails if a mesh has too many triangles, or one that lies too far out.
pub(crate) fn check_mesh(mesh: &TriangleMesh) -> Result<(), RayGridError> {
    let count = mesh.indices().len();
    if count > MAX_TRIANGLES {
        return Err(RayGridError::TooManyTriangles { count });
    }

    // The positions are quicker to scan, but one that no triangle uses does no harm.
    if !mesh.positions().iter().any(is_too_far) {
        return Ok(());
    }
    for (index, corners) in mesh.triangles().enumerate() {
        if corners.iter().any(is_too_far) {
            return Err(RayGridError::TriangleTooFar { index });
        }
    }
    Ok(())
}

fn is_too_far(position: &Vec3) -> bool {
    position.abs().max_element() > MAX_COORDINATE
}
