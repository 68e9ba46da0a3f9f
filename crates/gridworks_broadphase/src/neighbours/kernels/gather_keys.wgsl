// gather_keys: one invocation fetches the high word of one key, for the second sort.
// Reads    0 params; 1 stored_counts; 2 indices, sorted by the low words; 3 high_keys
// Writes   4 keys

#import gridworks::constants::GROUP_SIZE
#import gridworks::prelude::{Workgroup, item_index}
#import gridworks::slice::{SliceParams, slice_count, slice_count_word}

@group(0) @binding(0) var<uniform> params: SliceParams;
@group(0) @binding(1) var<storage, read> stored_counts: array<u32>;
@group(0) @binding(2) var<storage, read> indices: array<u32>;
@group(0) @binding(3) var<storage, read> high_keys: array<u32>;
@group(0) @binding(4) var<storage, read_write> keys: array<u32>;

@compute @workgroup_size(GROUP_SIZE)
fn gather_keys(group: Workgroup, @builtin(local_invocation_index) lane: u32) {
    let slot = item_index(group, lane);
    if slot < slice_count(params, stored_counts[slice_count_word(params)]) {
        keys[slot] = high_keys[indices[slot]];
    }
}
