// mark_tiles: one invocation takes one tile of a triangle. It sets the bits of the voxels that the
// triangle passes through, or flips the bit above each crossing of a column's middle.
// Reads    0 params; 1 positions; 2 indices; 3 tile_starts; 4 depth_axes; 5 tile_count
// Writes   6 slab_words (atomic), which are the masks of all of the slab's bricks
// Expects  slab_words cleared to zero
//
// The triangle's axes are turned so that it is seen along the third.

#import gridworks::constants::{BRICK_SIDE, GROUP_SIZE, TILE_SIDE}
#import gridworks::prelude::{Workgroup, item_index}
#import gridworks::volume::mesh_slab::params
#import gridworks::volume::mesh_triangle::{
    STEPS, Triangle, is_positive, load_triangle, seen_along, tile_counts, turned,
}

const HALF_VOXEL: i32 = STEPS / 2;

// A triangle as seen along one axis. Its edges run so that its inside lies to their left.
struct Outline {
    a: vec2i,
    b: vec2i,
    c: vec2i,
    winding: i32,
}

// A value that may take more than 32 bits.
struct Wide {
    wrapped: i32,
    estimate: f32,
}

@group(0) @binding(3) var<storage, read> tile_starts: array<u32>;
@group(0) @binding(4) var<storage, read> depth_axes: array<u32>;
@group(0) @binding(5) var<storage, read> tile_count: u32;
@group(0) @binding(6) var<storage, read_write> slab_words: array<atomic<u32>>;

// The last triangle whose tiles start at or before `tile`.
fn triangle_of(tile: u32) -> u32 {
    var low = 0u;
    var high = params.triangle_count - 1u;
    while low < high {
        let middle = low + (high - low + 1u) / 2u;
        if tile_starts[middle] <= tile {
            low = middle;
        } else {
            high = middle - 1u;
        }
    }
    return low;
}

fn outline_of(shape: Triangle) -> Outline {
    let winding = select(1, -1, shape.normal.estimate.z < 0.0);
    return Outline(shape.a.xy, shape.b.xy, shape.c.xy, winding);
}

// Whether a voxel whose middle is `offset` from the start of `edge` lies within that edge: with
// some of its inside, or for crossings with its middle.
fn is_within_edge(edge: vec2i, offset: vec2i) -> bool {
    // An edge that is seen as a point parts nothing.
    var slack = max(HALF_VOXEL * (abs(edge.x) + abs(edge.y)), 1);
    if params.marks_crossings != 0u {
        // Of two triangles that share an edge through the middle, just one has it.
        slack = i32(edge.y < 0 || (edge.y == 0 && edge.x > 0));
    }
    let wrapped = edge.x * offset.y - edge.y * offset.x + slack;
    let estimate = f32(edge.x) * f32(offset.y) - f32(edge.y) * f32(offset.x) + f32(slack);
    return is_positive(wrapped, estimate);
}

fn is_within_edges(outline: Outline, voxel: vec2i) -> bool {
    let middle = voxel * STEPS + HALF_VOXEL;
    let in_first = is_within_edge((outline.b - outline.a) * outline.winding, middle - outline.a);
    let in_second = is_within_edge((outline.c - outline.b) * outline.winding, middle - outline.b);
    let in_third = is_within_edge((outline.a - outline.c) * outline.winding, middle - outline.c);
    return in_first & in_second & in_third;
}

// The product of the triangle's normal with `offset`.
fn along_normal(shape: Triangle, offset: vec3i) -> Wide {
    let terms = shape.normal.wrapped * offset;
    return Wide(terms.x + terms.y + terms.z, dot(shape.normal.estimate, vec3f(offset)));
}

// Whether the triangle's plane passes through the inside of `voxel`.
fn plane_meets(shape: Triangle, voxel: vec3i) -> bool {
    let offset = voxel * STEPS + HALF_VOXEL - shape.a;
    let to_corner = select(vec3(HALF_VOXEL), vec3(-HALF_VOXEL), shape.normal.estimate < vec3(0.0));
    let in_front = along_normal(shape, to_corner + offset);
    let behind = along_normal(shape, to_corner - offset);
    let has_corner_in_front = is_positive(in_front.wrapped, in_front.estimate);
    return has_corner_in_front & is_positive(behind.wrapped, behind.estimate);
}

// Sets or flips the bit of a voxel of the triangle that is seen along `axis`.
fn mark(seen_voxel: vec3i, axis: u32) {
    // The turn that makes X the third axis undoes that for Y, and the other way round.
    let voxel = vec3u(turned(seen_voxel, select(1u - min(axis, 1u), 2u, axis == 2u)));
    let place = voxel / BRICK_SIDE;
    let within = voxel % BRICK_SIDE;
    let stack = (place.z - params.first_layer) * params.size.x + place.x;
    let brick = stack * params.size.y + place.y;
    let number = within.x + BRICK_SIDE * (within.y + BRICK_SIDE * within.z);

    let word = 16u * brick + number / 32u;
    let bit = 1u << (number % 32u);
    if params.marks_crossings != 0u {
        atomicXor(&slab_words[word], bit);
    } else {
        atomicOr(&slab_words[word], bit);
    }
}

// Marks the voxels of `column` that the triangle passes through. They are at most four, since it
// is seen along the longest axis of its normal.
fn mark_surface(shape: Triangle, column: vec2i, axis: u32) {
    // Floats only choose the voxels to test, and a step of margin covers their error.
    let slopes = shape.normal.estimate.xy / shape.normal.estimate.z;
    let offset = column * STEPS + HALF_VOXEL - shape.a.xy;
    let depth = f32(shape.a.z) - dot(slopes, vec2f(offset));
    let reach = f32(HALF_VOXEL) * (abs(slopes.x) + abs(slopes.y)) + 1.0;
    let first = max(i32(floor((depth - reach) / f32(STEPS))), shape.first.z);
    let last = min(i32(floor((depth + reach) / f32(STEPS))), shape.end.z - 1);

    let along_x = outline_of(seen_along(shape, 0u));
    let along_y = outline_of(seen_along(shape, 1u));
    for (var z = first; z <= last; z++) {
        let voxel = vec3(column, z);
        let is_within = is_within_edges(along_x, voxel.yz) & is_within_edges(along_y, voxel.zx);
        if is_within & plane_meets(shape, voxel) {
            mark(voxel, axis);
        }
    }
}

// Marks the first voxel of `column` whose middle lies above the triangle, or the grid's highest.
fn mark_crossing(shape: Triangle, column: vec2i, winding: i32) {
    var low = shape.first.z;
    var high = shape.end.z;
    while low < high {
        let z = (low + high) / 2;
        let offset = vec3(column, z) * STEPS + HALF_VOXEL - shape.a;
        let above = along_normal(shape, offset * winding);
        if is_positive(above.wrapped, above.estimate) {
            high = z;
        } else {
            low = z + 1;
        }
    }
    mark(vec3(column, min(low, i32(params.grid_size.y) - 1)), 1u);
}

@compute @workgroup_size(GROUP_SIZE)
fn mark_tiles(group: Workgroup, @builtin(local_invocation_index) lane: u32) {
    let tile = item_index(group, lane);
    if tile >= tile_count {
        return;
    }
    let index = triangle_of(tile);
    let axis = depth_axes[index];
    let shape = seen_along(load_triangle(index), axis);
    let outline = outline_of(shape);

    let number = tile - tile_starts[index];
    let tiles_across = tile_counts(shape).x;
    let tile_place = vec2(number % tiles_across, number / tiles_across);
    let first = shape.first.xy + vec2i(tile_place * TILE_SIDE);
    let end = min(first + i32(TILE_SIDE), shape.end.xy);

    for (var y = first.y; y < end.y; y++) {
        for (var x = first.x; x < end.x; x++) {
            if !is_within_edges(outline, vec2(x, y)) {
                continue;
            }
            if params.marks_crossings != 0u {
                mark_crossing(shape, vec2(x, y), outline.winding);
            } else {
                mark_surface(shape, vec2(x, y), axis);
            }
        }
    }
}
