// Loads a triangle in steps from the corner of its grid. `voxelize/triangle.rs` is the CPU's twin.
// Reads    1 positions; 2 indices
//
// Products of steps take up to 50 bits, and WGSL has 32. So each is kept twice: as an integer that
// wraps, and as a float. Where the float is small the integer has not wrapped, and elsewhere the
// float's sign is right, however a device rounds or fuses. Its error stays below 2^29.

#define_import_path gridworks::volume::mesh_triangle

#import gridworks::constants::{BRICK_SIDE, TILE_SIDE, VOXEL_STEPS}
#import gridworks::volume::mesh_slab::params

const STEPS: i32 = i32(VOXEL_STEPS);
// Up to this estimate, the integer holds the exact value.
const MAX_EXACT: f32 = 1073741824.0;

struct Normal {
    wrapped: vec3i,
    // Its signs and its zeros are exact.
    estimate: vec3f,
}

struct Triangle {
    a: vec3i,
    b: vec3i,
    c: vec3i,
    // It is never zero: a triangle without area has that of some plane through it.
    normal: Normal,
    // The first voxel of the slab that the triangle may pass through, and the one past the last.
    first: vec3i,
    end: vec3i,
}

@group(0) @binding(1) var<storage, read> positions: array<f32>;
@group(0) @binding(2) var<storage, read> indices: array<u32>;

fn is_positive(wrapped: i32, estimate: f32) -> bool {
    return select(estimate > 0.0, wrapped > 0, abs(estimate) <= MAX_EXACT);
}

fn wide_cross(first: vec3i, second: vec3i) -> Normal {
    let wrapped = first.yzx * second.zxy - first.zxy * second.yzx;
    let estimate = cross(vec3f(first), vec3f(second));
    return Normal(wrapped, select(estimate, vec3f(wrapped), abs(estimate) <= vec3(MAX_EXACT)));
}

// The normal of a triangle with these two edges. If it has no area, any plane through it will do.
fn normal_of(first: vec3i, second: vec3i) -> Normal {
    let normal = wide_cross(first, second);
    if any(normal.estimate != vec3(0.0)) {
        return normal;
    }
    var along = vec3(1, 0, 0);
    along = select(along, second, any(second != vec3(0)));
    along = select(along, first, any(first != vec3(0)));
    let is_along_x = along.y == 0 && along.z == 0;
    return wide_cross(along, select(vec3(1, 0, 0), vec3(0, 1, 0), is_along_x));
}

fn load_corner(corner: u32) -> vec3i {
    let start = 3u * indices[corner];
    let position = vec3(positions[start], positions[start + 1u], positions[start + 2u]);
    return vec3i(round(position * params.steps_per_unit)) - params.origin;
}

fn load_triangle(index: u32) -> Triangle {
    let a = load_corner(3u * index);
    let b = load_corner(3u * index + 1u);
    let c = load_corner(3u * index + 2u);
    let normal = normal_of(b - a, c - a);

    // A triangle between two voxels passes through neither, so it moves into the one behind it.
    let distance_from_planes = (a & vec3(STEPS - 1)) | (a ^ b) | (a ^ c);
    var shift = select(vec3(1), vec3(-1), normal.estimate > vec3(0.0));
    shift = select(shift, vec3(1), a == vec3(0));
    shift = select(shift, vec3(-1), a == vec3i(params.grid_size) * STEPS);
    shift = select(vec3(0), shift, distance_from_planes == vec3(0));

    var first = vec3i(vec3u(min(a, min(b, c)) + shift) / VOXEL_STEPS);
    var end = vec3i(vec3u(max(a, max(b, c)) + shift + (STEPS - 1)) / VOXEL_STEPS);
    first.z = max(first.z, i32(params.first_layer * BRICK_SIDE));
    end.z = min(end.z, i32((params.first_layer + params.size.z) * BRICK_SIDE));
    return Triangle(a + shift, b + shift, c + shift, normal, first, end);
}

// Turns the axes in a circle, so that `axis` becomes the third.
fn turned(value: vec3i, axis: u32) -> vec3i {
    return select(select(value, value.zxy, axis == 1u), value.yzx, axis == 0u);
}

// The triangle with its axes turned so that `axis` becomes the third.
fn seen_along(shape: Triangle, axis: u32) -> Triangle {
    let estimate = shape.normal.estimate;
    let normal = Normal(
        turned(shape.normal.wrapped, axis),
        select(select(estimate, estimate.zxy, axis == 1u), estimate.yzx, axis == 0u),
    );
    return Triangle(
        turned(shape.a, axis),
        turned(shape.b, axis),
        turned(shape.c, axis),
        normal,
        turned(shape.first, axis),
        turned(shape.end, axis),
    );
}

// How many tiles cover the triangle's box along its first two axes.
fn tile_counts(shape: Triangle) -> vec2u {
    let size = shape.end - shape.first;
    let counts = (vec2u(size.xy) + (TILE_SIDE - 1u)) / TILE_SIDE;
    return select(vec2(0u), counts, all(size > vec3(0)));
}
