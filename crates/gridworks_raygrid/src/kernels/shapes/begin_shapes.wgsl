// begin_shapes: one invocation sets one counter of a batch. The kernels that search can bind no
// further buffer for a stored count.
// Reads    0 params; 1 counts
// Writes   2 queue: the counters

#import gridworks::constants::{COUNTER_COUNT, GROUP_SIZE}
#import gridworks::raygrid::shapes::batch::{EXCESS_COUNTER, QUERY_COUNTER, counter_word, params}
#import gridworks::slice::{slice_count, slice_count_word, slice_wanted_count}

@group(0) @binding(1) var<storage, read> counts: array<u32>;
@group(0) @binding(2) var<storage, read_write> queue: array<u32>;

@compute @workgroup_size(GROUP_SIZE)
fn begin_shapes(@builtin(local_invocation_index) lane: u32) {
    let stored_count = counts[slice_count_word(params.queries)];
    let query_count = slice_count(params.queries, stored_count);
    var value = 0u;
    if lane == QUERY_COUNTER {
        value = query_count;
    } else if lane == EXCESS_COUNTER {
        value = slice_wanted_count(params.queries, stored_count) - query_count;
    }
    if lane < COUNTER_COUNT {
        queue[counter_word(lane)] = value;
    }
}
