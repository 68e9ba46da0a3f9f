// begin_shapes: one invocation sets the counters of a batch, since the kernels that search can bind
// no further buffer for a stored count.
// Reads    0 params; 1 counts
// Writes   2 queue: the counters

#import gridworks::constants::GROUP_SIZE
#import gridworks::raygrid::shapes::batch::{
    BAD_COUNTER, EXCESS_COUNTER, LONG_COUNTER, QUERY_COUNTER, UNFINISHED_COUNTER, counter_word,
    params,
}
#import gridworks::slice::{slice_count, slice_count_word, slice_wanted_count}

@group(0) @binding(1) var<storage, read> counts: array<u32>;
@group(0) @binding(2) var<storage, read_write> queue: array<u32>;

@compute @workgroup_size(GROUP_SIZE)
fn begin_shapes(@builtin(local_invocation_index) lane: u32) {
    if lane == 0u {
        let stored_count = counts[slice_count_word(params.queries)];
        let wanted_count = slice_wanted_count(params.queries, stored_count);
        let query_count = slice_count(params.queries, stored_count);
        queue[counter_word(QUERY_COUNTER)] = query_count;
        queue[counter_word(LONG_COUNTER)] = 0u;
        queue[counter_word(EXCESS_COUNTER)] = wanted_count - query_count;
        queue[counter_word(BAD_COUNTER)] = 0u;
        queue[counter_word(UNFINISHED_COUNTER)] = 0u;
    }
}
