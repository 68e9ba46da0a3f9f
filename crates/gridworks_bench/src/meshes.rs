//! Generates the meshes and the scenes of the ray grid's workloads.
//!
//! [`hills`] is one large mesh, and [`boulder_field`] many instances of a few small ones.

use crate::ground::{EXTENT, ground};
use crate::salt::Salt;
use glam::{Affine3A, DVec3, Quat};
use gridworks_core::TriangleMesh;
use gridworks_formats::Cause;
use gridworks_raygrid::{GridSettings, Instance, RayGrid};
use std::f64::consts::TAU;
use std::sync::Arc;

/// How many quads the ground under the boulders has along a side.
pub(crate) const BOULDER_GROUND_SIDE: u32 = 128;

/// How many rings of quads each kind of boulder has.
const BOULDER_RING_COUNTS: [u32; 4] = [8, 12, 16, 32];

const SCALE_STREAMS: [u64; 3] = [50, 51, 52];
const ROTATION_STREAMS: [u64; 3] = [53, 54, 55];
const X_STREAM: u64 = 56;
const Z_STREAM: u64 = 57;
const KIND_STREAM: u64 = 58;

/// The ground as a mesh of `side` x `side` quads.
pub(crate) fn hills(side: u32) -> Result<TriangleMesh, Cause> {
    lattice(side, side, |row, column| {
        let x = f64::from(column) * EXTENT / f64::from(side);
        let z = f64::from(row) * EXTENT / f64::from(side);
        ground(x, z)
    })
}

/// `count` boulders that are turned and scaled unevenly, and last the hills that they lie on.
pub(crate) fn boulder_field(
    count: u32,
    salt: Salt,
    settings: &GridSettings,
) -> Result<Vec<Instance>, Cause> {
    let mut kinds = Vec::new();
    for ring_count in BOULDER_RING_COUNTS {
        let grid = RayGrid::build(boulder(ring_count)?, settings)?;
        kinds.push(Arc::new(grid));
    }

    // Any number of boulders covers the same share of the ground.
    let mean_radius = 0.3 * EXTENT / f64::from(count).sqrt();

    let mut instances = Vec::with_capacity(count as usize + 1);
    for index in 0..count {
        let kind = salt.stream(KIND_STREAM).bits(index) as usize % kinds.len();
        let transform = boulder_transform(index, mean_radius, salt);
        instances.push(Instance::new(kinds[kind].clone(), transform));
    }

    instances.push(instance_at_origin(hills(BOULDER_GROUND_SIDE)?, settings)?);
    Ok(instances)
}

/// Builds the ray grid of `mesh`, and places it as it is.
pub(crate) fn instance_at_origin(
    mesh: TriangleMesh,
    settings: &GridSettings,
) -> Result<Instance, Cause> {
    let grid = RayGrid::build(mesh, settings)?;
    Ok(Instance::new(Arc::new(grid), Affine3A::IDENTITY))
}

/// Places the boulder `index` at random on the ground. Every fourth boulder is mirrored.
fn boulder_transform(index: u32, mean_radius: f64, salt: Salt) -> Affine3A {
    let stretch = 0.5 + salt.point_in_unit_cube(SCALE_STREAMS, index);
    let mut scale = (mean_radius * stretch).as_vec3();
    if index.is_multiple_of(4) {
        scale.x = -scale.x;
    }

    let scaled_axis = TAU * salt.point_in_unit_cube(ROTATION_STREAMS, index);
    let rotation = Quat::from_scaled_axis(scaled_axis.as_vec3());

    let x = EXTENT * salt.stream(X_STREAM).unit(index);
    let z = EXTENT * salt.stream(Z_STREAM).unit(index);
    let translation = ground(x, z).as_vec3();

    Affine3A::from_scale_rotation_translation(scale, rotation, translation)
}

/// A lumpy sphere with a radius of about 1, and `ring_count` rings of quads from pole to pole.
pub(crate) fn boulder(ring_count: u32) -> Result<TriangleMesh, Cause> {
    let steps_per_turn = 2 * ring_count;
    lattice(ring_count, steps_per_turn, |ring, step| {
        // A ring's last vertex is exactly its first, so the seam has no crack.
        let step = step % steps_per_turn;
        let polar_angle = TAU * f64::from(ring) / f64::from(steps_per_turn);
        let azimuth = TAU * f64::from(step) / f64::from(steps_per_turn);

        let on_sphere = DVec3::new(
            polar_angle.sin() * azimuth.cos(),
            polar_angle.cos(),
            polar_angle.sin() * azimuth.sin(),
        );
        on_sphere * boulder_radius(on_sphere)
    })
}

fn boulder_radius(direction: DVec3) -> f64 {
    let DVec3 { x, y, z } = direction;
    1.0 + 0.2 * (5.0 * x).sin() * (4.0 * y + 3.0 * z).cos()
}

/// A sheet of quads, of two triangles each. `vertex_at` takes a vertex's row and column.
fn lattice(
    row_count: u32,
    column_count: u32,
    vertex_at: impl Fn(u32, u32) -> DVec3,
) -> Result<TriangleMesh, Cause> {
    let vertices_per_row = column_count + 1;

    let mut positions = Vec::with_capacity(((row_count + 1) * vertices_per_row) as usize);
    for row in 0..=row_count {
        for column in 0..=column_count {
            positions.push(vertex_at(row, column).as_vec3());
        }
    }

    let mut indices = Vec::with_capacity((2 * row_count * column_count) as usize);
    for row in 0..row_count {
        for column in 0..column_count {
            let corner = row * vertices_per_row + column;
            let in_next_row = corner + vertices_per_row;
            indices.push([corner, in_next_row, in_next_row + 1]);
            indices.push([corner, in_next_row + 1, corner + 1]);
        }
    }

    Ok(TriangleMesh::new(positions, indices)?)
}
