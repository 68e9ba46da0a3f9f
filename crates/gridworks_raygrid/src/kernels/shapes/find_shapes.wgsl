// find_shapes: one invocation answers one query, if that is of the sort that its variant takes.
// Reads    0 params; 1, 2 and 4 the scene; 3 and 5 the rigid meshes' trees; 6 query_words
// Writes   7 outcomes; 8 queue: the long queries, and the count of bad ones
// Ensures  a query that takes more than MAX_TURNS is left for `finish_long_shapes`

#import gridworks::constants::{
    CLOSEST_POINT, ITEMS_PER_GROUP, RAYGRID_BAD_RAY, RAYGRID_HIT_BACK_FACES, TAKES_POINTS,
}
#import gridworks::prelude::{Workgroup, group_index}
#import gridworks::raygrid::filter::raygrid_filter
#import gridworks::raygrid::shapes::batch::{
    BAD_COUNTER, KIND_WORD, LONG_COUNTER, POINT_COUNTER, QUERY_COUNTER, counter_word,
    long_query_word, params,
}
#import gridworks::raygrid::shapes::probe::{has_hit, hit_of, is_sunk, new_probe, start_again}
#import gridworks::raygrid::shapes::query::{is_valid_query, no_shape_hit}
#import gridworks::raygrid::shapes::queue::{
    FIRST_SEARCH, NO_SEARCH, SECOND_SEARCH, outcomes, query_at, query_words, queue, waiting_outcome,
}
#import gridworks::raygrid::shapes::search::{Share, search_scene}
#import gridworks::slice::slice_word

@compute @workgroup_size(ITEMS_PER_GROUP)
fn find_shapes(group: Workgroup, @builtin(local_invocation_index) lane: u32) {
    var index = group_index(group) * ITEMS_PER_GROUP + lane;
    if index >= atomicLoad(&queue[counter_word(QUERY_COUNTER)]) {
        return;
    }
    var is_point: bool;
    if params.is_sorted == 1u {
        is_point = index < atomicLoad(&queue[counter_word(POINT_COUNTER)]);
        index = atomicLoad(&queue[index]);
    } else {
        is_point = query_words[slice_word(params.queries, index) + KIND_WORD] == CLOSEST_POINT;
    }
    if is_point != (TAKES_POINTS == 1u) {
        return;
    }

    let query = query_at(index);
    if !is_valid_query(query) {
        outcomes[index] = no_shape_hit(RAYGRID_BAD_RAY);
        atomicAdd(&queue[counter_word(BAD_COUNTER)], 1u);
        return;
    }

    let cast_filter = raygrid_filter(query.layers, query.ignored, RAYGRID_HIT_BACK_FACES);
    var probe = new_probe(query);
    var awaited = FIRST_SEARCH;
    while awaited != NO_SEARCH {
        if !search_scene(&probe, cast_filter, Share(0u, 1u)) {
            break;
        }
        if (awaited == FIRST_SEARCH) & has_hit(&probe) & is_sunk(&probe) {
            start_again(&probe);
            awaited = SECOND_SEARCH;
        } else {
            awaited = NO_SEARCH;
        }
    }

    if awaited == NO_SEARCH {
        outcomes[index] = hit_of(&probe);
        return;
    }
    outcomes[index] = waiting_outcome(awaited, probe.best.distance, probe.start_depth);
    let long_index = atomicAdd(&queue[counter_word(LONG_COUNTER)], 1u);
    atomicStore(&queue[long_query_word(long_index)], index);
}
