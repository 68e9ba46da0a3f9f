//! Lays out the uniform top level of a grid. Start at [`top_layout`].

use crate::grid::layout::{Layout, MAX_VOXELS};
use glam::{DVec3, UVec3};
use gridworks_core::Bounds;

/// A mesh counts as at least this large along each axis.
const MIN_EXTENT: f64 = 1e-15;

/// The margin as a share of the grid's longest side: 16 steps of an f32.
const MARGIN: f64 = 1.0 / (1 << 19) as f64;

/// The grid is this many times as large as its mesh.
const GRID_SCALE: f64 = 1.002;

/// The share of the spare room that lies below a flat mesh. It sets the mesh off centre, where it
/// lies on no plane of voxels.
const FLAT_MESH_OFFSET: f64 = 1.0 / 3.0;

/// Lays out about `cell_count` top cells, as near to cubes as the bounds allow, with a shift of 0.
pub(super) fn top_layout(bounds: Bounds, cell_count: f64) -> Layout {
    let extents = bounds.size().max(DVec3::splat(MIN_EXTENT));
    let cell_side = top_cell_side(extents, cell_count);

    let is_thin = extents.cmplt(DVec3::splat(cell_side / 2.0));
    let whole_counts = (extents / cell_side).as_uvec3().max(UVec3::ONE);
    let even_counts = whole_counts.map(|count| count.next_multiple_of(2));
    let top_counts = UVec3::select(is_thin, UVec3::ONE, even_counts);

    let grid_sides = DVec3::select(is_thin, DVec3::splat(cell_side), extents * GRID_SCALE);
    let share_below = DVec3::select(is_thin, DVec3::splat(FLAT_MESH_OFFSET), DVec3::splat(0.5));
    let exact_corner = bounds.min - (grid_sides - extents) * share_below;

    // The corner and the size are rounded outwards, so that the grid still holds the mesh.
    let corner = exact_corner.as_vec3().map(f32::next_down);
    let size = exact_corner + grid_sides - corner.as_dvec3();
    let cell_size = size / top_counts.as_dvec3();
    Layout {
        corner,
        shift: 0,
        voxel_size: cell_size.as_vec3().map(f32::next_up),
        margin: (size.max_element() * MARGIN) as f32,
        top_counts,
        padding: 0,
    }
}

/// The side of a cube of which about `cell_count` cover a box of `extents`.
fn top_cell_side(extents: DVec3, cell_count: f64) -> f64 {
    let mut descending = extents.to_array();
    descending.sort_by(|a, b| b.total_cmp(a));

    // An axis that is thinner than a cell gets one cell, and the others are sized by what is left:
    // an area, or a length.
    let mut side = side_to_divide(&descending, cell_count);
    if descending[2] < side {
        side = side_to_divide(&descending[..2], cell_count);
        if descending[1] < side {
            side = side_to_divide(&descending[..1], cell_count);
        }
    }
    let min_side = descending[0] / f64::from(MAX_VOXELS / 2);

    // Roots differ in their last bit between machines, and the grid must not.
    f64::from(side.max(min_side) as f32)
}

/// The side that divides a volume, an area or a length of these `extents` into `cell_count` cells.
fn side_to_divide(extents: &[f64], cell_count: f64) -> f64 {
    let measure: f64 = extents.iter().product();
    let measure_per_cell = measure / cell_count.max(1.0);
    measure_per_cell.powf(1.0 / extents.len() as f64)
}
