//! Runs the stages of a build in order. Start at [`RayGrid::build`].

use super::budget::Budget;
use super::draft::Draft;
use super::expand::expand_on_cpu;
use super::flatten::flatten;
use super::merge::merge;
use super::octrees::build_octrees;
use super::top_level::{bin_triangles, top_layout};
use crate::error::RayGridError;
use crate::grid::parts::GridParts;
use crate::grid::ray_grid::{RayGrid, check_mesh};
use crate::settings::GridSettings;
use glam::DVec3;
use gridworks_core::{Bounds, TriangleMesh};

/// The top level has at most one cell for this much of the budget.
const BUDGET_PER_TOP_CELL: usize = 32;

impl RayGrid {
    /// Builds a grid on the CPU's threads. No mesh is refused for its shape: a hard one gets a
    /// coarser grid.
    ///
    /// # Errors
    /// If a setting is out of its range, or the mesh is beyond
    /// [`MAX_TRIANGLES`](crate::MAX_TRIANGLES) or [`MAX_COORDINATE`](crate::MAX_COORDINATE).
    pub fn build(mesh: TriangleMesh, settings: &GridSettings) -> Result<Self, RayGridError> {
        let mut grid = build_unexpanded(mesh, settings)?;
        expand_on_cpu(&mut grid, settings);
        Ok(grid)
    }
}

/// Checks the input, and runs every stage but expansion.
pub(super) fn build_unexpanded(
    mesh: TriangleMesh,
    settings: &GridSettings,
) -> Result<RayGrid, RayGridError> {
    settings.check()?;
    check_mesh(&mesh)?;

    let mut draft = subdivide(&mesh, settings);
    merge(&mut draft, settings.merge_threshold);
    let parts = flatten_and_compress(draft);
    Ok(RayGrid::from_valid_subgrids(mesh, vec![parts]))
}

/// Runs stage 1, with ever fewer top cells until the grid fits the budget.
pub(super) fn subdivide(mesh: &TriangleMesh, settings: &GridSettings) -> Draft {
    let bounds = mesh.bounds().unwrap_or(Bounds {
        min: DVec3::ZERO,
        max: DVec3::ZERO,
    });
    let triangle_count = mesh.indices().len();
    let wanted_top_count = f64::from(settings.top_density) * triangle_count as f64;
    let max_top_count = Budget::limit_for(triangle_count) / BUDGET_PER_TOP_CELL;

    let mut top_count = wanted_top_count.min(max_top_count as f64);
    loop {
        let layout = top_layout(bounds, top_count);
        if let Ok(overlaps) = bin_triangles(mesh, &layout)
            && let Ok(draft) = build_octrees(mesh, layout, &overlaps, settings.leaf_density)
        {
            return draft;
        }
        // This halves the count along each axis.
        top_count /= 8.0;
    }
}

/// Runs stages 3 and 4. Flattening changes only the voxel map, and compression only the cells, so
/// they run in parallel.
pub(super) fn flatten_and_compress(mut draft: Draft) -> GridParts {
    let layout = draft.layout;
    let octree_entries = std::mem::take(&mut draft.entries);
    let (entries, compressed) =
        rayon::join(|| flatten(&layout, octree_entries), || draft.compress());
    GridParts {
        layout,
        entries,
        cells: compressed.cells,
        references: compressed.references,
    }
}
