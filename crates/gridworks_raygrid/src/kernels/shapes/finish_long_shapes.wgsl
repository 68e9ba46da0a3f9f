// finish_long_shapes: one workgroup does the search that one long query waits for. Its lanes share
// out the trees, and the best of their hits wins.
// Reads    0 params; 1, 2 and 4 the scene; 3 and 5 the rigid meshes' trees; 6 query_words
// Writes   7 outcomes; 8 queue: the count of unfinished queries
// Ensures  after two launches no query waits; one that is cut short even here is unfinished
//
// A single invocation with such a query would hold up the rest, and software Vulkan would cut its
// loops short.

#import gridworks::constants::{GROUP_SIZE, RAYGRID_HIT_BACK_FACES, RAYGRID_UNFINISHED}
#import gridworks::prelude::{U32_MAX, Workgroup, group_index}
#import gridworks::raygrid::filter::raygrid_filter
#import gridworks::raygrid::shapes::batch::{
    LONG_COUNTER, UNFINISHED_COUNTER, counter_word, long_query_word,
}
#import gridworks::raygrid::shapes::probe::{
    has_hit, hit_of, is_sunk, narrow_to, new_probe, start_again,
}
#import gridworks::raygrid::shapes::query::no_shape_hit
#import gridworks::raygrid::shapes::queue::{
    FIRST_SEARCH, NO_SEARCH, SECOND_SEARCH, awaited_search, outcomes, query_at, queue,
    waiting_outcome,
}
#import gridworks::raygrid::shapes::search::{Share, search_scene}

// The lanes' hits are compared by five keys, one after another. A sixth finds their deepest start.
const KEY_COUNT: u32 = 6u;

// The index of the workgroup's query, or U32_MAX if it has none.
var<workgroup> group_query: u32;
var<workgroup> least_keys: array<atomic<u32>, KEY_COUNT>;

// The least key of all lanes. Every lane must call it, with a new `key_index` each time. It has no
// loop that could be cut short.
fn least_key(key_index: u32, key: u32) -> u32 {
    atomicMin(&least_keys[key_index], key);
    workgroupBarrier();
    return atomicLoad(&least_keys[key_index]);
}

// Whether this lane is a candidate, and has the least key of all that are.
fn has_least_key(is_candidate: bool, key_index: u32, key: u32) -> bool {
    return is_candidate & (least_key(key_index, select(U32_MAX, key, is_candidate)) == key);
}

fn waiting_query(long_index: u32) -> u32 {
    if long_index >= atomicLoad(&queue[counter_word(LONG_COUNTER)]) {
        return U32_MAX;
    }
    let index = atomicLoad(&queue[long_query_word(long_index)]);
    return select(index, U32_MAX, awaited_search(outcomes[index]) == NO_SEARCH);
}

@compute @workgroup_size(GROUP_SIZE)
fn finish_long_shapes(group: Workgroup, @builtin(local_invocation_index) lane: u32) {
    if lane == 0u {
        group_query = waiting_query(group_index(group));
    }
    if lane < KEY_COUNT {
        atomicStore(&least_keys[lane], U32_MAX);
    }
    let index = workgroupUniformLoad(&group_query);
    if index == U32_MAX {
        return;
    }

    let query = query_at(index);
    let waiting = outcomes[index];
    var probe = new_probe(query);
    if awaited_search(waiting) == SECOND_SEARCH {
        probe.start_depth = waiting.depth;
        start_again(&probe);
    }
    narrow_to(&probe, waiting.distance);

    let cast_filter = raygrid_filter(query.layers, query.ignored, RAYGRID_HIT_BACK_FACES);
    let is_finished = search_scene(&probe, cast_filter, Share(lane, GROUP_SIZE));

    // Lengths that are not negative order as their bits do. An unfinished lane comes first.
    let hit_key = bitcast<u32>(abs(probe.best.distance)) + 1u;
    let distance_key = select(U32_MAX, hit_key, has_hit(&probe));
    var is_best = has_least_key(true, 0u, select(0u, distance_key, is_finished));
    is_best = has_least_key(is_best, 1u, ~bitcast<u32>(abs(probe.best.depth)));
    is_best = has_least_key(is_best, 2u, probe.best_id.instance);
    is_best = has_least_key(is_best, 3u, probe.best_id.triangle);
    is_best = has_least_key(is_best, 4u, lane);
    probe.start_depth = bitcast<f32>(~least_key(5u, ~bitcast<u32>(abs(probe.start_depth))));
    // Every lane has read the outcome before one writes it.
    storageBarrier();
    if !is_best {
        return;
    }

    if !is_finished {
        outcomes[index] = no_shape_hit(RAYGRID_UNFINISHED);
        atomicAdd(&queue[counter_word(UNFINISHED_COUNTER)], 1u);
    } else if (awaited_search(waiting) == FIRST_SEARCH) & has_hit(&probe) & is_sunk(&probe) {
        outcomes[index] = waiting_outcome(SECOND_SEARCH, probe.range, probe.start_depth);
    } else {
        outcomes[index] = hit_of(&probe);
    }
}
