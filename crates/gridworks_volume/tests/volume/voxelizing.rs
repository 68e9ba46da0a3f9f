//! Voxelized meshes: the CPU against clipping and winding numbers, and the GPU against the CPU.

use glam::{DVec3, IVec3, Quat, UVec3, Vec3};
use gridworks_core::TriangleMesh;
use gridworks_core::random::Stream;
use gridworks_gpu::{AnyDevice, testing};
use gridworks_volume::{Bricks, GpuVoxelizer, MeshGrid, VolumeError, Voxelization};
use std::collections::HashSet;
use std::sync::{LazyLock, Mutex};

static GPUS: LazyLock<Mutex<Vec<GpuVoxelizer<AnyDevice>>>> = LazyLock::new(|| {
    let devices = testing::devices().iter();
    Mutex::new(
        devices
            .map(|device| GpuVoxelizer::new(device).unwrap())
            .collect(),
    )
});

/// The bricks of `triangles`, once every back end has given the same, in one slab and in several.
fn agreed_bricks(triangles: &[[Vec3; 3]], is_filled: bool) -> Bricks {
    let mesh = TriangleMesh::from_triangles(triangles).unwrap();
    let options = Voxelization {
        is_filled,
        id: 7,
        ..Default::default()
    };
    let grid = MeshGrid::new(&mesh, options).unwrap();
    let expected = grid.voxelize();

    let grid_bytes = grid.size().as_u64vec3().element_product() / 8;
    let mut gpus = GPUS.lock().unwrap();
    for (gpu, backend) in gpus.iter_mut().zip(testing::backends()) {
        for slab_bytes in [u64::MAX, grid_bytes / 2] {
            gpu.set_max_slab_bytes(slab_bytes);
            let bricks = gpu.voxelize(&grid).unwrap();
            assert_eq!(bricks, expected, "{backend} in {slab_bytes} bytes");
        }
    }
    expected
}

fn places_of(bricks: &Bricks) -> HashSet<IVec3> {
    bricks.voxels().map(|(voxel, _)| voxel).collect()
}

fn voxels_in(min: IVec3, size: UVec3) -> impl Iterator<Item = IVec3> {
    (0..size.element_product()).map(move |index| {
        let within = UVec3::new(index, index / size.x, index / (size.x * size.y)) % size;
        min + within.as_ivec3()
    })
}

/// A point within `reach` of the origin, whose coordinates are multiples of `step`.
fn random_point(index: u32, reach: Vec3, step: f32) -> Vec3 {
    let unit = Vec3::from([0, 1, 2].map(|axis| Stream(axis).unit(index) as f32));
    ((2.0 * unit - 1.0) * reach / step).round() * step
}

/// Whether anything is left of `triangle` once it is clipped to just inside `voxel`.
fn passes_through(triangle: [Vec3; 3], voxel: IVec3) -> bool {
    let middle = voxel.as_dvec3() + 0.5;
    let mut polygon = triangle.map(|corner| corner.as_dvec3() - middle).to_vec();
    for normal in DVec3::AXES.into_iter().flat_map(|axis| [axis, -axis]) {
        let depth_of = |point: DVec3| 0.5 - 1e-10 - point.dot(normal);
        let mut clipped = Vec::new();
        for (index, &start) in polygon.iter().enumerate() {
            let end = polygon[(index + 1) % polygon.len()];
            if depth_of(start) >= 0.0 {
                clipped.push(start);
            }
            if (depth_of(start) >= 0.0) != (depth_of(end) >= 0.0) {
                let share = depth_of(start) / (depth_of(start) - depth_of(end));
                clipped.push(start.lerp(end, share));
            }
        }
        polygon = clipped;
    }
    !polygon.is_empty()
}

/// The twelve triangles of the box from `min` to `max`, which face outward.
fn cuboid(min: Vec3, max: Vec3) -> Vec<[Vec3; 3]> {
    let mut triangles = Vec::new();
    for axis in 0..3 {
        let [u, v] = [1, 2].map(|turn| Vec3::AXES[(axis + turn) % 3] * (max - min));
        triangles.push([min, min + v, min + u + v]);
        triangles.push([min, min + u + v, min + u]);
        triangles.push([max, max - u, max - u - v]);
        triangles.push([max, max - u - v, max - v]);
    }
    triangles
}

#[test]
fn the_surface_has_each_voxel_that_a_triangle_passes_through() {
    // Steps of a half and of a whole voxel put corners and edges on the voxels' sides.
    for step in [1.0 / 16.0, 0.5, 1.0] {
        let point = |index| random_point(index, Vec3::splat(7.0), step);
        let mut triangles: Vec<_> = (0..8)
            .map(|i| [0, 1, 2].map(|k| point(3 * i + k)))
            .collect();
        // A line and a point have no area, and still show.
        let off_the_sides = [point(50).floor() + 0.25, point(51).floor() + 0.75];
        triangles.push([0, 1, 1].map(|index| off_the_sides[index]));
        triangles.push([point(52).floor() + 0.5; 3]);
        triangles.retain(|[a, b, c]| !(a.cmpeq(*b) & a.cmpeq(*c) & a.cmpeq(a.floor())).any());

        let bricks = agreed_bricks(&triangles, false);
        let mut expected: HashSet<IVec3> = voxels_in(IVec3::splat(-8), UVec3::splat(16)).collect();
        expected.retain(|&voxel| triangles.iter().any(|&one| passes_through(one, voxel)));
        assert!(places_of(&bricks) == expected, "at a step of {step}");
    }
}

#[test]
fn a_box_on_the_voxels_sides_gives_just_its_own_voxels() {
    let mut triangles = cuboid(Vec3::splat(-4.0), Vec3::new(20.0, 20.0, 22.0));
    triangles.extend(cuboid(Vec3::new(22.0, 0.0, 0.0), Vec3::new(24.0, 2.0, 2.0)));

    let filled = agreed_bricks(&triangles, true);
    assert_eq!(filled.voxel_count(), 24 * 24 * 26 + 8);
    assert_eq!(filled.min(), IVec3::splat(-4));
    let hollow = agreed_bricks(&triangles, false);
    assert_eq!(hollow.voxel_count(), 24 * 24 * 26 - 22 * 22 * 24 + 8);
}

/// How often `triangles` wind around `point`, from their solid angles (Van Oosterom and Strackee).
fn winding_number(triangles: &[[Vec3; 3]], point: DVec3) -> f64 {
    let mut angle = 0.0;
    for triangle in triangles {
        let [a, b, c] = triangle.map(|corner| (corner.as_dvec3() - point).normalize());
        angle += a
            .dot(b.cross(c))
            .atan2(1.0 + a.dot(b) + b.dot(c) + c.dot(a));
    }
    angle / std::f64::consts::TAU
}

#[test]
fn filling_adds_what_a_closed_mesh_encloses_and_nothing_under_an_open_one() {
    // In steps of a half, edges and corners lie on the middles of columns.
    for step in [1.0 / 16.0, 0.5] {
        let turn = Quat::from_scaled_axis(Vec3::new(0.3, 0.8, 0.5));
        let mut triangles = cuboid(Vec3::splat(-8.0), Vec3::splat(8.0));
        // The inner box is a cave, so it faces inward.
        triangles.extend(cuboid(Vec3::splat(4.0), Vec3::splat(-4.0)));
        for corner in triangles.as_flattened_mut() {
            *corner = (turn * *corner / step).round() * step;
        }

        let filled = agreed_bricks(&triangles, true);
        let mut expected = places_of(&agreed_bricks(&triangles, false));
        for voxel in voxels_in(filled.min(), filled.size()) {
            if winding_number(&triangles, voxel.as_dvec3() + 0.5) > 0.5 {
                expected.insert(voxel);
            }
        }
        assert!(!expected.contains(&IVec3::ZERO));
        assert!(places_of(&filled) == expected, "at a step of {step}");
    }

    let roof = [[Vec3::ZERO, Vec3::new(0.0, 9.0, 9.0), Vec3::X * 9.0]];
    assert_eq!(agreed_bricks(&roof, true), agreed_bricks(&roof, false));
}

#[test]
fn back_ends_agree_where_products_pass_32_bits() {
    let reaches = [
        Vec3::new(2048.0, 2048.0, 4.0),
        Vec3::new(2048.0, 4.0, 2048.0),
    ];
    for reach in reaches {
        let point = |index| random_point(index, reach, 1.0 / 16.0);
        let spanning = [-reach, reach * Vec3::new(1.0, -0.9, -0.9), reach];
        let sliver = [point(1), point(2), point(2) + 1.0 / 16.0];
        let bricks = agreed_bricks(&[spanning, sliver], reach.y < 9.0);
        assert!(bricks.voxel_count() > 7_000_000);
    }
}

#[test]
fn an_empty_mesh_a_bad_size_and_too_large_a_grid_are_refused() {
    let empty = TriangleMesh::default();
    let refusal = MeshGrid::new(&empty, Voxelization::default()).err();
    assert_eq!(refusal, Some(VolumeError::NoTriangles));

    let mesh = TriangleMesh::from_triangles(&cuboid(Vec3::ZERO, Vec3::ONE)).unwrap();
    for (voxel_size, expected) in [
        (0.0, "must be above 0"),
        (-1.0, "must be above 0"),
        (f64::NAN, "must be above 0"),
        (1e-30, "must be above 0"),
        (1.0 / 4000.0, "8589934592 in all"),
        (1.0 / 5000.0, "[5000, 5000, 5000]"),
    ] {
        let options = Voxelization {
            voxel_size,
            ..Default::default()
        };
        let message = MeshGrid::new(&mesh, options).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}
