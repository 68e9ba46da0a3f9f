// measure_triangles: one workgroup finds the box around the centres of a tile of triangles.
// Reads    0 params; 1 and 2 the triangles; 3 counts
// Writes   4 state: the box, excess_count and triangle_count
// Expects  the state cleared to zero

#import gridworks::constants::{GROUP_SIZE, ITEMS_PER_GROUP}
#import gridworks::prelude::{Workgroup, group_index, group_max}
#import gridworks::raygrid::moving::build::{BuildState, key_of_float, params}
#import gridworks::raygrid::moving::triangle_input::{doubled_centre, input_triangle, is_kept}
#import gridworks::slice::{slice_count, slice_count_word, slice_wanted_count}

@group(0) @binding(3) var<storage, read> counts: array<u32>;
@group(0) @binding(4) var<storage, read_write> state: BuildState;

@compute @workgroup_size(GROUP_SIZE)
fn measure_triangles(group: Workgroup, @builtin(local_invocation_index) lane: u32) {
    let stored_count = counts[slice_count_word(params.corners)];
    let corner_count = slice_count(params.corners, stored_count);
    let triangle_count = corner_count / 3u;
    let first = group_index(group) * ITEMS_PER_GROUP;
    if first + lane == 0u {
        state.excess_count = slice_wanted_count(params.corners, stored_count) - corner_count;
        state.triangle_count = triangle_count;
    }

    var low_keys = vec3(0u);
    var high_keys = vec3(0u);
    let end = min(first + ITEMS_PER_GROUP, triangle_count);
    for (var index = first + lane; index < end; index += GROUP_SIZE) {
        let triangle = input_triangle(index);
        if is_kept(triangle) {
            let keys = key_of_float(doubled_centre(triangle));
            low_keys = max(low_keys, ~keys);
            high_keys = max(high_keys, keys);
        }
    }

    let group_low_keys = group_max(lane, vec4(low_keys, 0u));
    let group_high_keys = group_max(lane, vec4(high_keys, 0u));
    if lane == 0u {
        for (var axis = 0u; axis < 3u; axis++) {
            atomicMax(&state.low_keys[axis], group_low_keys[axis]);
            atomicMax(&state.high_keys[axis], group_high_keys[axis]);
        }
    }
}
