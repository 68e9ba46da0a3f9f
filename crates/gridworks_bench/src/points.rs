//! Generates the points of the workloads of neighbours. Start at [`points_named`].

use crate::salt::Salt;
use glam::{UVec3, Vec3};

/// Coordinates are whole steps, with this many in a unit, so they are exact.
pub(crate) const STEPS_PER_UNIT: u32 = 256;

const SCATTER_STREAMS: [u64; 3] = [0, 1, 2];
const MIDDLE_STREAMS: [u64; 3] = [50, 51, 52];
const CLUMP_STREAMS: [u64; 3] = [53, 54, 55];

/// Generates the points that `name`, such as `1m`, stands for. `None` if there are no such.
pub(crate) fn points_named(name: &str, salt: Salt) -> Option<Vec<Vec3>> {
    let points = match name {
        "20k" => scatter(20_000, 35, salt),
        "100k" => scatter(100_000, 60, salt),
        "1m" => scatter(1_000_000, 128, salt),
        "10m" => scatter(10_000_000, 276, salt),
        "clumps" => clumps(salt),
        _ => return None,
    };
    Some(points)
}

/// A random place, in steps, in the cube of this side.
fn steps_in_cube(streams: [u64; 3], index: u32, side: u32, salt: Salt) -> UVec3 {
    UVec3::from(streams.map(|number| salt.stream(number).bits(index))) % (STEPS_PER_UNIT * side)
}

fn position_at(steps: UVec3) -> Vec3 {
    steps.as_vec3() / STEPS_PER_UNIT as f32
}

/// Points that lie evenly in a cube: the lowest corners of the boxes of the `cloud` workloads.
fn scatter(count: u32, side: u32, salt: Salt) -> Vec<Vec3> {
    (0..count)
        .map(|index| position_at(steps_in_cube(SCATTER_STREAMS, index, side, salt)))
        .collect()
}

/// 100 clumps of 10,000 points, from 1 to 128 wide, whose densities are two million times apart.
fn clumps(salt: Salt) -> Vec<Vec3> {
    let point = |index| {
        let clump = index % 100;
        let corner = steps_in_cube(MIDDLE_STREAMS, clump, 1024, salt);
        position_at(corner + steps_in_cube(CLUMP_STREAMS, index, 1 << (clump % 8), salt))
    };
    (0..1_000_000).map(point).collect()
}
