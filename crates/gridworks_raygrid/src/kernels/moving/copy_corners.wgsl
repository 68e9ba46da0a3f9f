// copy_corners: one invocation copies one corner of the caller's triangles, for the CPU.
// Reads    0 params; 1 and 2 the triangles; 3 counts
// Writes   4 copy: how many corners are wanted, and then each corner in the mesh's space

#import gridworks::constants::GROUP_SIZE
#import gridworks::prelude::{Workgroup, item_index}
#import gridworks::raygrid::moving::build::params
#import gridworks::raygrid::moving::triangle_input::corner_bits
#import gridworks::slice::{slice_count, slice_count_word, slice_wanted_count}

@group(0) @binding(3) var<storage, read> counts: array<u32>;
@group(0) @binding(4) var<storage, read_write> copy: array<u32>;

@compute @workgroup_size(GROUP_SIZE)
fn copy_corners(group: Workgroup, @builtin(local_invocation_index) lane: u32) {
    let stored_count = counts[slice_count_word(params.corners)];
    let corner = item_index(group, lane);
    if corner == 0u {
        copy[0] = slice_wanted_count(params.corners, stored_count);
    }
    if corner < slice_count(params.corners, stored_count) {
        let bits = corner_bits(corner);
        for (var axis = 0u; axis < 3u; axis++) {
            copy[1u + 3u * corner + axis] = bits[axis];
        }
    }
}
