// sort_groups: one invocation moves one pair to its rank among those with the same first index.
// Reads    0 params; 1 status; 2 grouped; 3 ends
// Writes   4 pairs
// Expects  group_pairs to have run
// Ensures  ascending order, except within groups of more than MAX_SORTED_GROUP pairs

#import gridworks::broadphase::params::params
#import gridworks::broadphase::status::Status
#import gridworks::constants::{GROUP_SIZE, MAX_SORTED_GROUP}
#import gridworks::prelude::{Workgroup, item_index}

@group(0) @binding(1) var<storage, read_write> status: Status;
@group(0) @binding(2) var<storage, read> grouped: array<vec2u>;
// For each first index, where its pairs end.
@group(0) @binding(3) var<storage, read> ends: array<u32>;
@group(0) @binding(4) var<storage, read_write> pairs: array<vec2u>;

@compute @workgroup_size(GROUP_SIZE)
fn sort_groups(group: Workgroup, @builtin(local_invocation_index) lane: u32) {
    let index = item_index(group, lane);
    if index >= min(atomicLoad(&status.pair_count), params.pair_capacity) {
        return;
    }

    let pair = grouped[index];
    let end = ends[pair.x];
    var start = 0u;
    if pair.x > 0u {
        start = ends[pair.x - 1u];
    }
    // Ranking takes the square of a group's length, so a long one is left to the CPU.
    if end - start > MAX_SORTED_GROUP {
        pairs[index] = pair;
        return;
    }

    var place = start;
    for (var other = start; other < end; other++) {
        place += u32(grouped[other].y < pair.y);
    }
    pairs[place] = pair;
}
