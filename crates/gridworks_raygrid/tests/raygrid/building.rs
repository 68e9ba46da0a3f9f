//! What must hold of a grid after each stage of a build, and which input a build refuses.

use crate::shapes::{Triangle, mesh_of, random_point, slivers};
use crate::strategies::{config, meshes, settings};
use glam::{DVec3, UVec3, Vec3};
use gridworks_core::TriangleMesh;
use gridworks_core::random::Stream;
use gridworks_raygrid::{
    Cell, GridParts, GridSettings, HitQuery, MAX_COORDINATE, MAX_EXPANSION_ROUNDS, MAX_TRIANGLES,
    Ray, RayGrid, RayGridError,
};
use proptest::prelude::*;
use std::collections::BTreeSet;

/// Keeps the part of a polygon that lies on the side `sign` of a plane across `axis`.
fn clip_polygon(polygon: &[DVec3], axis: usize, plane: f64, sign: f64) -> Vec<DVec3> {
    let mut kept = Vec::new();
    for (index, &from) in polygon.iter().enumerate() {
        let to = polygon[(index + 1) % polygon.len()];
        let from_depth = (from[axis] - plane) * sign;
        let to_depth = (to[axis] - plane) * sign;
        if from_depth >= 0.0 {
            kept.push(from);
        }
        if from_depth * to_depth < 0.0 {
            kept.push(from.lerp(to, from_depth / (from_depth - to_depth)));
        }
    }
    kept
}

/// Clips the triangle to each side of the box, which shares nothing with the build's test.
fn touches(corners: Triangle, low: DVec3, high: DVec3) -> bool {
    let mut polygon = corners.map(Vec3::as_dvec3).to_vec();
    for axis in 0..3 {
        polygon = clip_polygon(&polygon, axis, low[axis], 1.0);
        polygon = clip_polygon(&polygon, axis, high[axis], -1.0);
    }
    !polygon.is_empty()
}

fn first_voxel(cell: &Cell) -> UVec3 {
    UVec3::from(cell.spans.map(|span| u32::from(span[0])))
}

fn end_voxel(cell: &Cell) -> UVec3 {
    UVec3::from(cell.spans.map(|span| u32::from(span[1])))
}

fn size_in_voxels(cell: &Cell) -> DVec3 {
    (end_voxel(cell) - first_voxel(cell)).as_dvec3()
}

/// The cost of a grid by the surface area heuristic.
fn cost(parts: &GridParts) -> f64 {
    let mut cost = 0.0;
    for cell in &parts.cells {
        let size = size_in_voxels(cell) * parts.layout.voxel_size.as_dvec3();
        let half_area = size.x * size.y + size.y * size.z + size.z * size.x;
        cost += (parts.list(cell).count() + 1) as f64 * half_area;
    }
    cost
}

/// The coarsest subgrid of a mesh.
fn build_parts(mesh: &TriangleMesh, settings: &GridSettings) -> GridParts {
    let grid = RayGrid::build(mesh.clone(), settings).unwrap();
    grid.subgrids().next().unwrap().clone()
}

/// The triangles that any list of a subgrid names.
fn named_triangles(parts: &GridParts) -> BTreeSet<u32> {
    parts
        .cells
        .iter()
        .flat_map(|cell| parts.list(cell))
        .collect()
}

fn assert_list_is_complete(parts: &GridParts, cell: &Cell, triangles: &[(u32, Triangle)]) {
    let list: Vec<u32> = parts.list(cell).collect();
    assert!(list.is_sorted_by(|a, b| a < b));

    let layout = parts.layout;
    let origin = layout.corner.as_dvec3();
    let voxel_size = layout.voxel_size.as_dvec3();
    let margin = 0.99 * f64::from(layout.margin);
    let low = origin + first_voxel(cell).as_dvec3() * voxel_size - margin;
    let high = origin + end_voxel(cell).as_dvec3() * voxel_size + margin;
    for &(triangle, corners) in triangles {
        if list.binary_search(&triangle).is_err() {
            assert!(!touches(corners, low, high), "{cell:?} lacks {triangle}");
        }
    }
}

fn assert_cells_tile_the_grid(parts: &GridParts) {
    let mut volume = 0.0;
    for cell in &parts.cells {
        volume += size_in_voxels(cell).element_product();
        assert_eq!(parts.cell_at(first_voxel(cell)), cell);
    }
    let voxel_count = parts.layout.voxel_counts().as_dvec3().element_product();
    assert_eq!(volume, voxel_count);
}

/// The words of one of the four parts of a grid.
fn words_of(parts: &mut GridParts, part: i32) -> &mut [u32] {
    match part {
        0 => bytemuck::cast_slice_mut(std::slice::from_mut(&mut parts.layout)),
        1 => &mut parts.entries,
        2 => bytemuck::cast_slice_mut(&mut parts.cells),
        _ => &mut parts.references,
    }
}

proptest! {
    #![proptest_config(config(64))]

    #[test]
    fn a_cell_lists_every_triangle_that_touches_it(mesh in meshes(), settings in settings()) {
        let grid = RayGrid::build(mesh.clone(), &settings).unwrap();

        // This also checks that every voxel lies in the cell that it maps to.
        let validated = RayGrid::from_subgrids(mesh, grid.subgrids().cloned().collect()).unwrap();
        prop_assert!(validated == grid);

        let mut all_named = BTreeSet::new();
        for parts in grid.subgrids() {
            let named = named_triangles(parts);
            let mut triangles = Vec::from_iter((0..).zip(grid.mesh().triangles()));
            triangles.retain(|(triangle, _)| named.contains(triangle));
            all_named.extend(named);

            for cell in parts.cells.iter().step_by(parts.cells.len() / 300 + 1) {
                assert_list_is_complete(parts, cell, &triangles);
            }
        }
        prop_assert_eq!(all_named.len(), grid.mesh().indices().len());
    }

    #[test]
    fn merging_keeps_a_tiling_and_lowers_its_cost(mesh in meshes(), settings in settings()) {
        let unexpanded = GridSettings { expansion_rounds: 0, ..settings };
        let split = build_parts(&mesh, &GridSettings { merge_threshold: 0.0, ..unexpanded });
        let merged = build_parts(&mesh, &GridSettings { merge_threshold: 0.995, ..unexpanded });

        assert_cells_tile_the_grid(&split);
        assert_cells_tile_the_grid(&merged);
        prop_assert!(merged.cells.len() <= split.cells.len());
        // The build rounds the proportions of a voxel to small integers.
        prop_assert!(cost(&merged) <= cost(&split) * 1.01);
    }

    #[test]
    fn expansion_only_grows_boxes(mesh in meshes(), settings in settings()) {
        let one_more_round = GridSettings {
            expansion_rounds: settings.expansion_rounds + 1,
            ..settings
        };
        let grid = RayGrid::build(mesh.clone(), &one_more_round).unwrap();

        let before = build_parts(&mesh, &settings);
        let after = grid.subgrids().next().unwrap();
        prop_assert!(before.entries == after.entries);
        prop_assert!(before.references == after.references);
        for (old, new) in before.cells.iter().zip(&after.cells) {
            prop_assert!(first_voxel(new).cmple(first_voxel(old)).all());
            prop_assert!(end_voxel(new).cmpge(end_voxel(old)).all());
            prop_assert!(before.list(old).eq(after.list(new)));
        }
    }

    #[test]
    fn a_damaged_grid_is_refused_or_safe(
        mesh in meshes(),
        part in 0..4,
        word_index: usize,
        bit in 0..32u32,
    ) {
        let mut parts = build_parts(&mesh, &GridSettings::default());
        let words = words_of(&mut parts, part);
        prop_assume!(!words.is_empty());
        words[word_index % words.len()] ^= 1u32 << bit;

        let origin = mesh.positions().first().copied().unwrap_or_default();
        match RayGrid::from_subgrids(mesh, vec![parts]) {
            Err(error) => prop_assert!(matches!(error, RayGridError::Damaged(_))),
            Ok(grid) => {
                for index in 0..500 {
                    let ray = Ray::new(origin, random_point(Stream(1), index));
                    prop_assert!(grid.cast(&ray, HitQuery::Nearest).is_ok());
                }
            }
        }
    }
}

#[test]
fn long_slivers_stay_within_the_budget() {
    let mesh = mesh_of(&slivers(20_000, Stream(2)));
    let settings = GridSettings {
        top_density: 50.0,
        ..Default::default()
    };
    let grid = RayGrid::build(mesh, &settings).unwrap();
    assert!(grid.subgrids().next().unwrap().references.len() <= 64 * 20_000 + 1_000_000);
}

#[test]
fn bad_meshes_and_settings_are_named() {
    let far_mesh = mesh_of(&[[Vec3::ZERO; 3], [Vec3::X, Vec3::Y, Vec3::splat(1e30)]]);
    let error = RayGrid::build(far_mesh, &GridSettings::default()).unwrap_err();
    assert_eq!(error, RayGridError::TriangleTooFar { index: 1 });

    let bad_settings = GridSettings {
        leaf_density: f32::NAN,
        ..Default::default()
    };
    let error = RayGrid::build(TriangleMesh::default(), &bad_settings).unwrap_err();
    assert_eq!(
        error.to_string(),
        "`leaf_density` is NaN, and must be from 0 to a million"
    );
}

fn mesh_reaching(x: f32) -> TriangleMesh {
    mesh_of(&[[Vec3::X * x, Vec3::Y, Vec3::Z]])
}

fn with_rounds(expansion_rounds: u32) -> GridSettings {
    GridSettings {
        expansion_rounds,
        ..Default::default()
    }
}

#[test]
fn a_mesh_a_ray_or_a_setting_just_past_its_limit_is_refused() {
    let most_rounds = with_rounds(MAX_EXPANSION_ROUNDS);
    let grid = RayGrid::build(mesh_reaching(MAX_COORDINATE), &most_rounds).unwrap();

    let too_far = MAX_COORDINATE.next_up();
    let error = RayGrid::build(mesh_reaching(too_far), &with_rounds(0)).unwrap_err();
    assert_eq!(error, RayGridError::TriangleTooFar { index: 0 });

    let too_many_rounds = with_rounds(MAX_EXPANSION_ROUNDS + 1);
    let error = RayGrid::build(mesh_reaching(1.0), &too_many_rounds).unwrap_err();
    assert_eq!(
        error.to_string(),
        "`expansion_rounds` is 65, and must be from 0 to 64"
    );

    let at_limit = Ray::new(Vec3::X * MAX_COORDINATE, Vec3::X);
    assert!(grid.cast(&at_limit, HitQuery::Nearest).is_ok());
    let past_limit = Ray::new(Vec3::X * too_far, Vec3::X);
    let error = grid.cast(&past_limit, HitQuery::Nearest).unwrap_err();
    assert_eq!(error, RayGridError::BadRay);

    // Zeros that are only read take no memory.
    let count = MAX_TRIANGLES + 1;
    let huge_mesh = TriangleMesh::new(vec![Vec3::ZERO], bytemuck::zeroed_vec(count)).unwrap();
    let error = RayGrid::build(huge_mesh, &with_rounds(0)).err();
    assert_eq!(error, Some(RayGridError::TooManyTriangles { count }));
}
