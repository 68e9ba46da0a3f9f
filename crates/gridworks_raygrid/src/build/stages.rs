//! Runs the stages of one subgrid's build on the CPU. Start at [`build_subgrid`].

use super::bin::bin_triangles;
use super::blueprint::Blueprint;
use super::draft::Draft;
use super::expand::expand;
use super::flatten::flatten;
use super::footprint::Footprint;
use super::merge::merge;
use super::split::build_octrees;
use crate::grid::parts::{GridParts, Spans};
use crate::settings::GridSettings;
use glam::Vec3;
use gridworks_core::Bounds;
use rayon::prelude::*;

/// A grid after stage 2, with what the later stages need.
pub(super) struct Subdivision {
    pub draft: Draft,
    pub blueprint: Blueprint,
    /// The voxels that each triangle's bounds touch.
    pub triangle_boxes: Vec<Spans>,
}

/// Builds one grid over `triangles`, which like the settings have been checked.
pub(super) fn build_subgrid(triangles: &[[Vec3; 3]], settings: &GridSettings) -> GridParts {
    let Subdivision {
        mut draft,
        blueprint,
        triangle_boxes,
    } = subdivide(triangles, settings);
    merge(
        &mut draft,
        blueprint.side_weights(),
        settings.merge_threshold,
    );
    let mut parts = flatten_and_compress(draft);
    expand(&mut parts, &triangle_boxes, settings);
    parts
}

/// Runs stage 1, with ever fewer top cells until it fits the budget, and then stage 2.
pub(super) fn subdivide(triangles: &[[Vec3; 3]], settings: &GridSettings) -> Subdivision {
    let mut blueprint = Blueprint::new(bounds_of(triangles), triangles.len(), settings);
    loop {
        let footprints: Vec<Footprint> = triangles
            .par_iter()
            .map(|corners| Footprint::new(corners, &blueprint.lattice))
            .collect();
        let Some(overlaps) = bin_triangles(&footprints, &blueprint) else {
            blueprint = blueprint.coarser();
            continue;
        };

        let draft = build_octrees(&footprints, &blueprint, &overlaps);
        let triangle_boxes = footprints
            .par_iter()
            .map(|footprint| footprint.spans(&blueprint.lattice, draft.layout.shift))
            .collect();
        return Subdivision {
            draft,
            blueprint,
            triangle_boxes,
        };
    }
}

fn bounds_of(triangles: &[[Vec3; 3]]) -> Option<Bounds> {
    let corners = triangles.as_flattened().par_iter().copied();
    Some(Bounds {
        min: corners.clone().reduce_with(Vec3::min)?.as_dvec3(),
        max: corners.reduce_with(Vec3::max)?.as_dvec3(),
    })
}

/// Runs stages 4 and 5. Flattening changes only the voxel map, and compression only the cells, so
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
