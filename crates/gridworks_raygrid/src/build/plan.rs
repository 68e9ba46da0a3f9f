//! Which triangles of a mesh go into which subgrid: [`GridPlan`]. Start at [`RayGrid::build`].

use super::details::cut_out_details;
use super::seams::close_seams;
use super::stages::build_subgrid;
use crate::error::RayGridError;
use crate::grid::parts::{GridParts, LAST_REFERENCE, triangle_of};
use crate::grid::ray_grid::{RayGrid, check_mesh};
use crate::grid::validate::validate;
use crate::settings::GridSettings;
use glam::Vec3;
use gridworks_core::TriangleMesh;
use rayon::prelude::*;

impl RayGrid {
    /// Builds a grid on the CPU's threads. No mesh is refused for its shape: a hard one gets a
    /// coarser grid.
    ///
    /// A [`GridBuilder`](crate::GridBuilder) gives the same grid, and uses a GPU for large meshes.
    ///
    /// # Errors
    /// If a setting is out of its range, or the mesh is beyond
    /// [`MAX_TRIANGLES`](crate::MAX_TRIANGLES) or [`MAX_COORDINATE`](crate::MAX_COORDINATE).
    pub fn build(mesh: TriangleMesh, settings: &GridSettings) -> Result<Self, RayGridError> {
        Ok(GridPlan::new(mesh, settings)?.finish())
    }
}

/// A mesh whose [subgrids](RayGrid::subgrids) are yet to be built.
///
/// You need it only to drive a [`GpuGridBuilder`](crate::GpuGridBuilder) step by step. Build any of
/// the subgrids from their [triangles](Self::triangles), [insert](Self::insert) them, and
/// [finish](Self::finish).
pub struct GridPlan {
    mesh: TriangleMesh,
    settings: GridSettings,
    subgrids: Vec<PlannedSubgrid>,
}

struct PlannedSubgrid {
    triangles: Vec<[Vec3; 3]>,
    /// The ascending indices of the triangles in the mesh, unless they are the whole of it.
    indices: Option<Vec<u32>>,
    built: Option<GridParts>,
}

impl GridPlan {
    /// Checks the input, and looks for detail that needs subgrids of its own.
    ///
    /// # Errors
    /// As for [`RayGrid::build`].
    pub fn new(mesh: TriangleMesh, settings: &GridSettings) -> Result<Self, RayGridError> {
        settings.check()?;
        check_mesh(&mesh)?;
        let triangles = mesh
            .indices()
            .par_iter()
            .map(|indices| indices.map(|index| mesh.positions()[index as usize]))
            .collect();
        Ok(Self {
            subgrids: plan_subgrids(triangles),
            mesh,
            settings: *settings,
        })
    }

    /// How many subgrids the mesh gets, which is at least one.
    pub fn subgrid_count(&self) -> usize {
        self.subgrids.len()
    }

    /// The triangles of one subgrid.
    ///
    /// # Panics
    /// If there is no such subgrid.
    pub fn triangles(&self, subgrid: usize) -> &[[Vec3; 3]] {
        &self.subgrids[subgrid].triangles
    }

    /// Takes the grid that was built over the [triangles](Self::triangles) of one subgrid.
    ///
    /// # Errors
    /// If the grid is [damaged](RayGridError::Damaged). The subgrid then stays unbuilt.
    ///
    /// # Panics
    /// If there is no such subgrid.
    pub fn insert(&mut self, subgrid: usize, parts: GridParts) -> Result<(), RayGridError> {
        let subgrid = &mut self.subgrids[subgrid];
        validate(&parts, subgrid.triangles.len()).map_err(RayGridError::Damaged)?;
        subgrid.built = Some(parts);
        Ok(())
    }

    /// Builds the subgrids that are still missing on the CPU's threads, and joins them all.
    pub fn finish(self) -> RayGrid {
        let subgrids = self
            .subgrids
            .into_par_iter()
            .map(|subgrid| subgrid.finish(&self.settings))
            .collect();
        RayGrid::from_valid_subgrids(self.mesh, subgrids)
    }
}

impl PlannedSubgrid {
    /// The subgrid, with lists that name the mesh's triangles.
    fn finish(self, settings: &GridSettings) -> GridParts {
        let mut parts = match self.built {
            Some(parts) => parts,
            None => build_subgrid(&self.triangles, settings),
        };
        if let Some(indices) = &self.indices {
            for reference in &mut parts.references {
                let end_mark = *reference & LAST_REFERENCE;
                *reference = indices[triangle_of(*reference) as usize] | end_mark;
            }
        }
        parts
    }
}

fn plan_subgrids(triangles: Vec<[Vec3; 3]>) -> Vec<PlannedSubgrid> {
    let mut sets = cut_out_details(&triangles);
    if sets.len() <= 1 {
        return vec![PlannedSubgrid {
            triangles,
            indices: None,
            built: None,
        }];
    }

    close_seams(&triangles, &mut sets);
    let mut subgrids = Vec::with_capacity(sets.len());
    for indices in sets {
        let own_triangles = indices.iter().map(|&index| triangles[index as usize]);
        subgrids.push(PlannedSubgrid {
            triangles: own_triangles.collect(),
            indices: Some(indices),
            built: None,
        });
    }
    subgrids
}
