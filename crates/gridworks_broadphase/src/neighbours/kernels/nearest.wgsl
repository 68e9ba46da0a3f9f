// Finds the k nearest points, by a search whose bound shrinks as it goes.

#define_import_path gridworks::neighbours::nearest

#import gridworks::constants::{NEIGHBOURS_MAX_K, NEIGHBOURS_MAX_TESTS}
#import gridworks::neighbours::bindings::{neighbours_index, neighbours_is_grid, neighbours_summary}
#import gridworks::neighbours::list::{
    NeighbourList, neighbours_bound_of, neighbours_insert, neighbours_merge_distance,
    neighbours_new_list,
}
#import gridworks::neighbours::measure::{
    NEIGHBOURS_NONE, NEIGHBOURS_SLACK, Neighbour, neighbours_comes_before,
}
#import gridworks::neighbours::query::{NeighbourQuery, neighbours_point_count}
#import gridworks::neighbours::search::{
    NEIGHBOURS_MAX_GROUP_RUNS, NEIGHBOURS_SEARCHING, NeighbourSearch, neighbours_counts,
    neighbours_has_candidates, neighbours_is_capped, neighbours_next_group, neighbours_refuse,
    neighbours_take_candidate, neighbours_within,
}

// A first bound comes from this many slots for each point that is sought, and a few more.
const NEIGHBOURS_SLOTS_PER_POINT: u32 = 4u;
const NEIGHBOURS_EXTRA_SLOTS: u32 = 16u;

// The squared distance of a slot's point, to within rounding. It is huge if that does not count.
fn neighbours_rough_distance(search: ptr<function, NeighbourSearch>, slot: u32) -> f32 {
    let item = neighbours_index.items[slot];
    let offset = bitcast<vec3f>(item.xyz) - (*search).probe.position;
    return select(3e38f, dot(offset, offset), neighbours_counts(search, slot, item.w));
}

// A squared distance within which `k` points lie, from the slots on either side of the query's own.
// Those follow a curve, so they are near, and the search then has little to discard.
fn neighbours_first_limit(search: ptr<function, NeighbourSearch>, k: u32, capacity: u32) -> f32 {
    let wanted_pairs = (NEIGHBOURS_SLOTS_PER_POINT * k + NEIGHBOURS_EXTRA_SLOTS) / 2u;
    let pair_count = min(wanted_pairs, neighbours_point_count() / 2u);
    let middle = clamp((*search).tree_slot, pair_count, neighbours_point_count() - pair_count);

    var list = neighbours_new_list(k, capacity, (*search).probe.bound);
    for (var slot = middle - pair_count; slot != middle + pair_count; slot += 2u) {
        neighbours_merge_distance(&list, neighbours_rough_distance(search, slot));
        neighbours_merge_distance(&list, neighbours_rough_distance(search, slot + 1u));
    }
    return neighbours_bound_of(&list).distance_squared * NEIGHBOURS_SLACK;
}

// Runs a search to its end, and keeps the `k` nearest of the points from `first` on.
fn neighbours_collect(
    search: ptr<function, NeighbourSearch>,
    k: u32,
    capacity: u32,
    first: Neighbour,
) -> NeighbourList {
    // No clump slows a tree's search, but a far point has much to test: after rounding, a whole
    // crowd is equally far from it, and only the indices decide.
    let is_grid = neighbours_is_grid();
    if !is_grid {
        (*search).tests_left = min(4 * (*search).tests_left, i32(NEIGHBOURS_MAX_TESTS));
    }

    var bound = (*search).probe.bound;
    let radius_squared = bound.distance_squared;
    let takes_all = first.index == 0u && first.distance_squared == 0.0;
    let has_slot = (*search).tree_slot != NEIGHBOURS_NONE;
    if takes_all && has_slot && (*search).state == NEIGHBOURS_SEARCHING {
        bound.distance_squared = min(radius_squared, neighbours_first_limit(search, k, capacity));
    }
    var list = neighbours_new_list(k, capacity, bound);
    (*search).probe.bound = neighbours_bound_of(&list);

    loop {
        // Until the bound has shrunk, all that a tree tests ahead would be a candidate.
        let has_shrunk = (*search).probe.bound.distance_squared < radius_squared;
        (*search).group_runs = select(1u, NEIGHBOURS_MAX_GROUP_RUNS, has_shrunk | is_grid);
        if !neighbours_next_group(search) {
            break;
        }
        while neighbours_has_candidates(search) {
            let is_wanted = neighbours_take_candidate(search);
            let found = Neighbour((*search).found.index, (*search).found.distance_squared);
            if is_wanted & (takes_all | !neighbours_comes_before(found, first)) {
                neighbours_insert(&list, found);
                (*search).probe.bound = neighbours_bound_of(&list);
            }
        }
    }

    list.count = min(list.count, k);
    list.is_capped = neighbours_is_capped(search);
    // A software driver ends the loops of an invocation that has gone on for long.
    if (*search).state == NEIGHBOURS_SEARCHING {
        list.is_capped = true;
        atomicAdd(&neighbours_summary.capped_count, 1u);
    }
    return list;
}

// The `k` nearest points. A `k` above NEIGHBOURS_MAX_K finds nothing, and is reported.
fn neighbours_nearest(query: NeighbourQuery, k: u32) -> NeighbourList {
    var search = neighbours_within(query);
    if k > NEIGHBOURS_MAX_K && search.state == NEIGHBOURS_SEARCHING {
        neighbours_refuse(&search);
    }
    return neighbours_collect(&search, k, k, Neighbour(0u, 0.0));
}
