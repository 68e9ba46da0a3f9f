//! Generates the boxes of the broad phase's workloads.
//!
//! Each layout but the even `cloud` is a hard case for some method of finding pairs. Start at
//! [`bodies_named`].
//!
//! The CPU's memory figure includes these vectors, so none of them has spare capacity.

use crate::salt::Salt;
use glam::{Quat, Vec3};
use gridworks_broadphase::{Aabb, Bodies, BodyFilter, Shape};

const MILLION: u32 = 1_000_000;

/// A scattered box's coordinates are whole steps, with this many in a unit, so they are exact.
const STEPS_PER_UNIT: u32 = 256;

/// The side of the cube that long rods cross.
const ROD_LENGTH: f32 = 1024.0;

const CORNER_STREAMS: [u64; 3] = [0, 1, 2];
const SIDE_STREAMS: [u64; 3] = [3, 4, 5];

/// Generates the bodies of the workload `name`. `None` if that is no workload of boxes.
pub(crate) fn bodies_named(name: &str, salt: Salt) -> Option<Bodies> {
    let bodies = match name {
        "cloud-10k" => scatter(10_000, [28; 3], salt).into(),
        "cloud-100k" => scatter(100_000, [60; 3], salt).into(),
        "cloud-1m" => scatter(MILLION, [128; 3], salt).into(),
        "cloud-10m" => scatter(10 * MILLION, [276; 3], salt).into(),
        "ground-1m" => layer_on_a_floor(salt).into(),
        "mixed-1m" => mixed_sizes(salt).into(),
        "stack-1m" => stack().into(),
        "far-1m" => far_outliers(salt).into(),
        "sand-1m" => sand(salt).into(),
        "rods-1m" => rods(salt).into(),
        "crossed-10k" => crossed_rods(10_000, salt).into(),
        "crossed-100k" => crossed_rods(100_000, salt).into(),
        "crossed-1m" => crossed_rods(MILLION, salt).into(),
        "beams-10k" => turned_rods(10_000, salt),
        "beams-100k" => turned_rods(100_000, salt),
        "needles-10k" => needles(10_000, salt),
        "needles-100k" => needles(100_000, salt),
        "tiles-1m" => static_tiles(salt),
        "spheres-1m" => spheres(salt),
        _ => return None,
    };
    Some(bodies)
}

/// Boxes with sides from 0.5 to 1.5, whose lowest corners lie evenly between 0 and `extent`.
fn scatter(count: u32, extent: [u32; 3], salt: Salt) -> Vec<Aabb> {
    (0..count)
        .map(|index| scattered_box(index, extent, salt))
        .collect()
}

fn scattered_box(index: u32, extent: [u32; 3], salt: Salt) -> Aabb {
    let mut min = [0.0; 3];
    let mut max = [0.0; 3];
    for axis in 0..3 {
        let corner_bits = salt.stream(CORNER_STREAMS[axis]).bits(index);
        let corner_steps = corner_bits % (STEPS_PER_UNIT * extent[axis]);
        min[axis] = corner_steps as f32 / STEPS_PER_UNIT as f32;

        let side_bits = salt.stream(SIDE_STREAMS[axis]).bits(index);
        let side_steps = STEPS_PER_UNIT / 2 + side_bits % STEPS_PER_UNIT;
        max[axis] = min[axis] + side_steps as f32 / STEPS_PER_UNIT as f32;
    }
    Aabb { min, max }
}

fn unit_cube_at(min: [f32; 3]) -> Aabb {
    let [x, y, z] = min;
    Aabb {
        min,
        max: [x + 1.0, y + 1.0, z + 1.0],
    }
}

/// A thin layer of boxes, and one floor under them all.
fn layer_on_a_floor(salt: Salt) -> Vec<Aabb> {
    let mut boxes = scatter(MILLION, [1024, 2, 1024], salt);
    boxes[0] = Aabb {
        min: [-1.0; 3],
        max: [1026.0, 0.25, 1026.0],
    };
    boxes
}

/// Scattered boxes, of which one in 1,000 is 16 times as wide.
fn mixed_sizes(salt: Salt) -> Vec<Aabb> {
    let mut boxes = scatter(MILLION, [128; 3], salt);
    for aabb in boxes.iter_mut().step_by(1000) {
        for axis in 0..3 {
            let side = aabb.max[axis] - aabb.min[axis];
            aabb.max[axis] = aabb.min[axis] + 16.0 * side;
        }
    }
    boxes
}

/// A block of 100 x 100 x 100 cubes that stand face to face.
fn stack() -> Vec<Aabb> {
    let mut boxes = Vec::with_capacity(MILLION as usize);
    for z in 0..100 {
        for y in 0..100 {
            for x in 0..100 {
                boxes.push(unit_cube_at([x as f32, y as f32, z as f32]));
            }
        }
    }
    boxes
}

/// Scattered boxes, of which one in 10 is a point very far away, and one is an infinite floor.
fn far_outliers(salt: Salt) -> Vec<Aabb> {
    let mut boxes = scatter(MILLION, [128; 3], salt);
    for aabb in boxes.iter_mut().step_by(10) {
        aabb.min = aabb.min.map(|coordinate| coordinate * 1e10);
        aabb.max = aabb.min;
    }
    boxes[1] = Aabb {
        min: [f32::NEG_INFINITY; 3],
        max: [f32::INFINITY, 1.0, f32::INFINITY],
    };
    boxes
}

/// Scattered boxes, and in one corner a heap of even more that are 128 times smaller.
fn sand(salt: Salt) -> Vec<Aabb> {
    let mut grains = scatter(600_000, [108; 3], salt);
    for grain in &mut grains {
        for axis in 0..3 {
            grain.min[axis] /= 128.0;
            grain.max[axis] /= 128.0;
        }
    }

    let large_boxes = scatter(400_000, [96; 3], salt);
    [grains, large_boxes].concat()
}

/// Boxes that are about eight times as long as they are wide, along each axis in turn.
fn rods(salt: Salt) -> Vec<Aabb> {
    let mut boxes = scatter(MILLION, [256; 3], salt);
    for (index, aabb) in boxes.iter_mut().enumerate() {
        aabb.max[index % 3] += 7.0;
    }
    boxes
}

/// The thickness at which each of `count` long rods has about five partners.
fn rod_thickness(count: u32) -> f32 {
    4.0 * ROD_LENGTH / count as f32
}

/// Rods that cross all of a cube, along each axis in turn.
fn crossed_rods(count: u32, salt: Salt) -> Vec<Aabb> {
    let mut boxes = Vec::with_capacity(count as usize);
    for index in 0..count {
        let mut min = ROD_LENGTH * salt.point_in_unit_cube(CORNER_STREAMS, index).as_vec3();
        let mut max = min + rod_thickness(count);
        min[index as usize % 3] = 0.0;
        max[index as usize % 3] = ROD_LENGTH;
        boxes.push(Aabb {
            min: min.into(),
            max: max.into(),
        });
    }
    boxes
}

/// The crossed rods, turned as a whole so that none lies along an axis.
fn turned_rods(count: u32, salt: Salt) -> Bodies {
    let turn = Quat::from_xyzw(1.0, 2.0, 3.0, 8.0).normalize();
    let mut shapes = Vec::with_capacity(count as usize);
    for Aabb { min, max } in crossed_rods(count, salt) {
        let half_size = (Vec3::from(max) - Vec3::from(min)) / 2.0;
        shapes.push(Shape::cuboid(
            turn * (Vec3::from(min) + half_size),
            turn,
            half_size,
        ));
    }
    shaped_bodies(&shapes)
}

/// Capsules from one random point of a cube to another.
fn needles(count: u32, salt: Salt) -> Bodies {
    let mut shapes = Vec::with_capacity(count as usize);
    for index in 0..count {
        let start = ROD_LENGTH * salt.point_in_unit_cube(CORNER_STREAMS, index).as_vec3();
        let end = ROD_LENGTH * salt.point_in_unit_cube(SIDE_STREAMS, index).as_vec3();
        shapes.push(Shape::capsule(start, end, rod_thickness(count) / 2.0));
    }
    shaped_bodies(&shapes)
}

fn shaped_bodies(shapes: &[Shape]) -> Bodies {
    Bodies {
        boxes: shapes.iter().map(Shape::bounds).collect(),
        filters: Vec::new(),
        shapes: shapes.iter().map(|&shape| Some(Box::new(shape))).collect(),
    }
}

/// A floor of 1,000 x 1,000 static tiles, and 10,000 moving boxes over it.
fn static_tiles(salt: Salt) -> Bodies {
    let mut tiles = Vec::with_capacity(MILLION as usize);
    for z in 0..1000 {
        for x in 0..1000 {
            tiles.push(unit_cube_at([x as f32, -0.5, z as f32]));
        }
    }

    // The moving boxes come after the last of these, and so are plain.
    let tile_filter = BodyFilter {
        is_static: 1,
        ..BodyFilter::PLAIN
    };
    let filters = vec![tile_filter; tiles.len()];

    let moving_boxes = scatter(10_000, [1000, 2, 1000], salt);
    Bodies {
        boxes: [tiles, moving_boxes].concat(),
        filters,
        ..Bodies::default()
    }
}

/// Scattered spheres. Each is a box that has shrunk to a point, and a radius around it.
fn spheres(salt: Salt) -> Bodies {
    let mut boxes = scatter(MILLION, [128; 3], salt);
    let mut filters = Vec::with_capacity(boxes.len());
    for aabb in &mut boxes {
        filters.push(BodyFilter {
            radius: (aabb.max[0] - aabb.min[0]) / 2.0,
            ..BodyFilter::PLAIN
        });
        aabb.max = aabb.min;
    }
    Bodies {
        boxes,
        filters,
        ..Bodies::default()
    }
}
