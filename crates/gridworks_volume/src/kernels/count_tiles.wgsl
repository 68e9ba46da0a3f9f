// count_tiles: one invocation chooses the axis along which one triangle is seen, and counts the
// tiles that then cover it within the slab.
// Reads    0 params; 1 positions; 2 indices
// Writes   3 tile_totals; 4 depth_axes, since another kernel might round a tie the other way

#import gridworks::constants::GROUP_SIZE
#import gridworks::prelude::{Workgroup, item_index}
#import gridworks::volume::mesh_slab::params
#import gridworks::volume::mesh_triangle::{load_triangle, seen_along, tile_counts}

@group(0) @binding(3) var<storage, read_write> tile_totals: array<u32>;
@group(0) @binding(4) var<storage, read_write> depth_axes: array<u32>;

fn longest_axis(direction: vec3f) -> u32 {
    let lengths = abs(direction);
    if lengths.z > max(lengths.x, lengths.y) {
        return 2u;
    }
    return u32(lengths.y > lengths.x);
}

@compute @workgroup_size(GROUP_SIZE)
fn count_tiles(group: Workgroup, @builtin(local_invocation_index) lane: u32) {
    let index = item_index(group, lane);
    if index >= params.triangle_count {
        return;
    }
    let shape = load_triangle(index);
    let axis = select(longest_axis(shape.normal.estimate), 1u, params.marks_crossings != 0u);
    let counts = tile_counts(seen_along(shape, axis));
    tile_totals[index] = counts.x * counts.y;
    depth_axes[index] = axis;
}
