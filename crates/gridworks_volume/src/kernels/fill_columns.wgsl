// fill_columns: one invocation fills eight columns side by side, wherever an odd number of
// crossings lies below. `voxelize/cpu.rs` is the CPU's twin.
// Reads    0 params; 1 crossings
// Writes   2 slab_slices, in place
// Ensures  a column with an odd number of crossings in all, which is not enclosed, stays as it is
//
// A slice is the bits of a brick at one Z: two words of four rows each, from the bottom up.

#import gridworks::constants::{BRICK_SIDE, GROUP_SIZE}
#import gridworks::prelude::{Workgroup, item_index}
#import gridworks::volume::mesh_slab::params

const FIRST_OF_ROWS: u32 = 0x01010101u;

@group(0) @binding(1) var<storage, read> crossings: array<vec2u>;
@group(0) @binding(2) var<storage, read_write> slab_slices: array<vec2u>;

fn highest_row_everywhere(word: u32) -> u32 {
    return (word >> 24u) * FIRST_OF_ROWS;
}

// For each bit of `word`, the parity of those at or below it. `below` is the result for the word
// below.
fn parities(word: u32, below: u32) -> u32 {
    let of_two_rows = word ^ (word << 8u);
    return of_two_rows ^ (of_two_rows << 16u) ^ highest_row_everywhere(below);
}

@compute @workgroup_size(GROUP_SIZE)
fn fill_columns(group: Workgroup, @builtin(local_invocation_index) lane: u32) {
    let index = item_index(group, lane);
    let stack = index / BRICK_SIDE;
    if stack >= params.size.x * params.size.z {
        return;
    }
    let first_slice = stack * params.size.y * BRICK_SIDE + index % BRICK_SIDE;

    var all_rows = vec2(0u);
    for (var y = 0u; y < params.size.y; y++) {
        all_rows ^= crossings[first_slice + y * BRICK_SIDE];
    }
    let enclosed = ~highest_row_everywhere(parities(all_rows.x ^ all_rows.y, 0u));

    var upper = 0u;
    for (var y = 0u; y < params.size.y; y++) {
        let slice = first_slice + y * BRICK_SIDE;
        let words = crossings[slice];
        let lower = parities(words.x, upper);
        upper = parities(words.y, lower);
        let inside = vec2(lower, upper) & vec2(enclosed);
        if any(inside != vec2(0u)) {
            slab_slices[slice] |= inside;
        }
    }
}
