// write_keys: one invocation finds one triangle's place along the curve.
// Reads    0 params; 1 and 2 the triangles; 3 state
// Writes   3 state: bad_count and left_out_count; 4 keys; 5 order: each triangle's own index
// Ensures  a triangle that is not kept has the key LEFT_OUT, and no other has

#import gridworks::constants::{GROUP_SIZE, LEFT_OUT, STEP_BITS}
#import gridworks::prelude::{Workgroup, item_index}
#import gridworks::raygrid::moving::build::{BuildState, float_of_key}
#import gridworks::raygrid::moving::triangle_input::{doubled_centre, input_triangle, is_kept}
#import gridworks::raygrid::vectors::raygrid_max_element

@group(0) @binding(3) var<storage, read_write> state: BuildState;
@group(0) @binding(4) var<storage, read_write> keys: array<u32>;
@group(0) @binding(5) var<storage, read_write> order: array<u32>;

// The state's low keys, and then its high keys.
var<workgroup> side_keys: array<u32, 6>;
// The workgroup's share of the state's counts.
var<workgroup> bad_count: atomic<u32>;
var<workgroup> left_out_count: atomic<u32>;

// Interleaves the bits of a centre's steps. A short axis joins in only once the cells are as small
// as it is.
fn key_of(centre: vec3f) -> u32 {
    let start = float_of_key(~vec3(side_keys[0], side_keys[1], side_keys[2]));
    let size = float_of_key(vec3(side_keys[3], side_keys[4], side_keys[5])) - start;
    let exponent = max(bitcast<u32>(raygrid_max_element(abs(size))) >> 23u, STEP_BITS);
    let steps_per_unit = bitcast<f32>((253u + STEP_BITS - exponent) << 23u);
    let last_step = vec3u(size * steps_per_unit);
    let steps = vec3u((centre - start) * steps_per_unit);

    var key = 0u;
    var bit_count = 0u;
    var level = STEP_BITS;
    while (level > 0u) & (bit_count < 32u) {
        level--;
        for (var axis = 0u; axis < 3u; axis++) {
            if ((last_step[axis] >> level) != 0u) & (bit_count < 32u) {
                key = 2u * key + ((steps[axis] >> level) & 1u);
                bit_count++;
            }
        }
    }
    return min(key, LEFT_OUT - 1u);
}

@compute @workgroup_size(GROUP_SIZE)
fn write_keys(group: Workgroup, @builtin(local_invocation_index) lane: u32) {
    if lane < 3u {
        side_keys[lane] = atomicLoad(&state.low_keys[lane]);
        side_keys[3u + lane] = atomicLoad(&state.high_keys[lane]);
        atomicStore(&bad_count, 0u);
        atomicStore(&left_out_count, 0u);
    }
    workgroupBarrier();

    let index = item_index(group, lane);
    if index < state.triangle_count {
        let triangle = input_triangle(index);
        var key = LEFT_OUT;
        if is_kept(triangle) {
            key = key_of(doubled_centre(triangle));
        } else {
            atomicAdd(&bad_count, u32(!triangle.is_good));
            atomicAdd(&left_out_count, 1u);
        }
        keys[index] = key;
        order[index] = index;
    }
    workgroupBarrier();

    if lane == 0u {
        let group_left_out_count = atomicLoad(&left_out_count);
        if group_left_out_count > 0u {
            atomicAdd(&state.bad_count, atomicLoad(&bad_count));
            atomicAdd(&state.left_out_count, group_left_out_count);
        }
    }
}
