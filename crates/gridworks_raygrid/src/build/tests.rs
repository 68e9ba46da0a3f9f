//! What must hold between stages, where the tests of whole grids cannot look.

use super::draft::Draft;
use super::expand::expand;
use super::merge::merge;
use super::stages::{build_subgrid, flatten_and_compress, subdivide};
use crate::cpu::walk::Walk;
use crate::grid::parts::Spans;
use crate::grid::ray_grid::RayGrid;
use crate::grid::voxel_map::find_cell;
use crate::ray::{CheckedRay, Ray};
use crate::settings::{ExpansionRule, GridSettings};
use glam::{UVec3, Vec3};
use gridworks_core::TriangleMesh;
use gridworks_core::random::Stream;

/// A point in the cube from -0.5 to 0.5.
fn random_point(seed: u64, index: u32) -> Vec3 {
    let x = Stream(seed).unit(3 * index) as f32;
    let y = Stream(seed).unit(3 * index + 1) as f32;
    let z = Stream(seed).unit(3 * index + 2) as f32;
    Vec3::new(x, y, z) - 0.5
}

/// Triangles of many sizes that crowd towards the origin, so that the octrees differ in depth.
fn crowded_mesh(seed: u64) -> TriangleMesh {
    let scale_count = 1 + seed as u32 % 6;
    let mut triangles = Vec::new();
    for index in 0..60 * seed as u32 {
        let scale = 0.5f32.powi((index % scale_count) as i32);
        let centre = random_point(seed, 4 * index);
        let offsets = [1, 2, 3].map(|corner| 0.1 * random_point(seed, 4 * index + corner));
        triangles.push(offsets.map(|offset| (centre + offset) * scale));
    }
    TriangleMesh::from_triangles(&triangles).unwrap()
}

fn meshes() -> impl Iterator<Item = TriangleMesh> {
    (0..12).map(crowded_mesh)
}

/// Some voxels at random, and the last voxel of every cell.
fn sample_voxels(draft: &Draft) -> Vec<UVec3> {
    let mut voxels = Vec::new();
    for index in 0..2000 {
        let bits = [0, 1, 2].map(|axis| Stream(1).bits(3 * index + axis));
        voxels.push(UVec3::from(bits) % draft.layout.voxel_counts());
    }
    for cell in &draft.cells {
        let ends = cell.spans.map(|span| u32::from(span[1]));
        voxels.push(UVec3::from(ends) - 1);
    }
    voxels
}

/// The box and the list of the cell that a voxel maps to.
struct Sample {
    voxel: UVec3,
    spans: Spans,
    list: Vec<u32>,
}

#[test]
fn flattening_and_compression_change_no_voxels_box_or_list() {
    for mesh in meshes() {
        let triangles = Vec::from_iter(mesh.triangles());
        let subdivision = subdivide(&triangles, &GridSettings::default());
        let mut draft = subdivision.draft;
        merge(&mut draft, subdivision.blueprint.side_weights(), 0.995);

        let mut samples = Vec::new();
        for voxel in sample_voxels(&draft) {
            let cell = &draft.cells[find_cell(&draft.layout, &draft.entries, voxel)];
            samples.push(Sample {
                voxel,
                spans: cell.spans,
                list: draft.list(cell).to_vec(),
            });
        }

        let parts = flatten_and_compress(draft);
        for sample in samples {
            let cell = parts.cell_at(sample.voxel);
            assert_eq!(cell.spans, sample.spans);
            assert!(parts.list(cell).eq(sample.list));
        }
    }
}

fn subset_settings(expansion_rounds: u32) -> GridSettings {
    GridSettings {
        expansion_rule: ExpansionRule::Subset,
        expansion_rounds,
        ..Default::default()
    }
}

#[test]
fn skipping_the_faces_that_have_stopped_loses_no_growth_under_the_subset_rule() {
    for mesh in meshes() {
        let triangles = Vec::from_iter(mesh.triangles());
        let mut parts = build_subgrid(&triangles, &subset_settings(0));
        // Each call starts with every face free.
        for _ in 0..3 {
            expand(&mut parts, &[], &subset_settings(1));
        }
        assert!(parts == build_subgrid(&triangles, &subset_settings(3)));
    }
}

fn build_on_threads(mesh: &TriangleMesh, thread_count: usize) -> RayGrid {
    let builder = rayon::ThreadPoolBuilder::new().num_threads(thread_count);
    let pool = builder.build().unwrap();
    pool.install(|| RayGrid::build(mesh.clone(), &GridSettings::default()).unwrap())
}

#[test]
fn one_thread_builds_the_same_grid_as_several() {
    for mesh in meshes() {
        assert!(build_on_threads(&mesh, 1) == build_on_threads(&mesh, 5));
    }
}

/// A ray towards the middle of the meshes, from near or very far, and often nearly along an axis.
fn hard_ray(index: u32) -> CheckedRay {
    let distance = [0.0, 1.0, 1e4, 1e11][index as usize % 4];
    let x_slope = [1.0, -0.0, 1e-30][index as usize % 3];
    let y_slope = [1.0, 1e-9, 1.0, 0.0, 1.0][index as usize % 5];

    let origin = random_point(1, index) * distance;
    let target = 0.1 * random_point(2, index);
    let direction = (target - origin) * Vec3::new(x_slope, y_slope, 1.0);
    CheckedRay::new(&Ray::new(origin, direction)).unwrap()
}

fn assert_walk_ends_in_time(grid: &RayGrid, ray: &CheckedRay) {
    let plane_count = grid.subgrids[0].parts.layout.voxel_counts().element_sum();
    let mut walk = Walk::new(grid, &grid.subgrids[0], ray);
    for _ in 0..plane_count {
        if walk.has_next_cell() {
            walk.step_through(grid.subgrids[0].parts.cell_at(walk.next_voxel()));
        }
    }
    assert!(!walk.has_next_cell());
}

#[test]
fn no_walk_takes_more_steps_than_the_grid_has_planes() {
    let unmerged = GridSettings {
        merge_threshold: 0.0,
        expansion_rounds: 0,
        ..Default::default()
    };
    for mesh in meshes() {
        for settings in [unmerged, GridSettings::default()] {
            let grid = RayGrid::build(mesh.clone(), &settings).unwrap();
            for index in 0..500 {
                assert_walk_ends_in_time(&grid, &hard_ray(index));
            }
        }
    }
}

/// A point in the cube from 0 to 1, which takes three streams from `first_stream` on.
fn point_in_unit_cube(first_stream: u64, index: u32) -> Vec3 {
    Vec3::from([0, 1, 2].map(|axis| Stream(first_stream + axis).unit(index) as f32))
}

#[test]
fn spans_before_expansion_are_the_cells_of_a_grid_that_was_not_expanded() {
    let mut triangles = Vec::new();
    for index in 0..500 {
        let centre = point_in_unit_cube(0, index) * 20.0;
        triangles.push([3, 6, 9].map(|stream| centre + point_in_unit_cube(stream, index)));
    }
    let mesh = TriangleMesh::from_triangles(&triangles).unwrap();
    let without_expansion = GridSettings {
        expansion_rounds: 0,
        ..Default::default()
    };
    let plain = RayGrid::build(mesh.clone(), &without_expansion).unwrap();
    let expanded = RayGrid::build(mesh, &GridSettings::default()).unwrap();

    assert!(plain.subgrids[0].parts.cells != expanded.subgrids[0].parts.cells);
    let plain_spans: Vec<Spans> = plain.subgrids[0]
        .parts
        .cells
        .iter()
        .map(|cell| cell.spans)
        .collect();
    assert!(expanded.subgrids[0].parts.spans_before_expansion() == plain_spans);
}
