// answer_batch: one invocation finds the nearest points of one query.
// Reads    0 params; 1, 2 the index; 4 positions; 5 stored_counts; 6 masks
// Writes   3 the index's summary (atomic); 7 neighbours; 8 counts
// Ensures  all k places of each query are written, with no neighbour where there is none
//
// A query that wants more points than a list holds searches again, for those after the last.

#import gridworks::constants::{
    COUNT_CAPPED, COUNT_HAS_MORE, COUNT_INVALID, ITEMS_PER_GROUP, LIST_CAPACITY, NEIGHBOURS_MAX_K,
}
#import gridworks::neighbours::bindings::{neighbours_index, neighbours_summary}
#import gridworks::neighbours::list::neighbours_get
#import gridworks::neighbours::measure::{NEIGHBOURS_NONE, Neighbour}
#import gridworks::neighbours::nearest::neighbours_collect
#import gridworks::neighbours::query::{
    NeighbourQuery, neighbours_point_count, neighbours_query_at, neighbours_query_of,
}
#import gridworks::neighbours::search::{NEIGHBOURS_INVALID, neighbours_within}
#import gridworks::prelude::{Workgroup, group_index}
#import gridworks::slice::{
    SliceParams, slice_count, slice_count_word, slice_wanted_count, slice_word,
}

struct BatchParams {
    positions: SliceParams,
    masks: SliceParams,
    has_positions: u32,
    has_masks: u32,
    k: u32,
    sought_count: u32,
    radius: f32,
    mask: u32,
}

@group(0) @binding(0) var<uniform> params: BatchParams;
@group(0) @binding(4) var<storage, read> positions: array<f32>;
@group(0) @binding(5) var<storage, read> stored_counts: array<u32>;
@group(0) @binding(6) var<storage, read> masks: array<u32>;
@group(0) @binding(7) var<storage, read_write> neighbours: array<vec2u>;
@group(0) @binding(8) var<storage, read_write> counts: array<u32>;

// Only the kernel with the longest list is given queries that want more than it holds.
const SEARCHES_AGAIN: bool = LIST_CAPACITY == NEIGHBOURS_MAX_K;

fn position_of(row: u32) -> vec3f {
    let word = slice_word(params.positions, row);
    var position = vec3(positions[word], positions[word + 1u], 0.0);
    if neighbours_index.header.is_flat == 0u {
        position.z = positions[word + 2u];
    }
    return position;
}

fn store(row: u32, place: u32, neighbour: Neighbour) {
    let distance_bits = bitcast<u32>(neighbour.distance_squared);
    neighbours[row * params.k + place] = vec2(neighbour.index, distance_bits);
}

// Stores the neighbours of a query, and returns their count with its flags.
fn answer(row: u32, query: NeighbourQuery) -> u32 {
    var found_count = 0u;
    var first = Neighbour(0u, 0.0);
    // This stays if a software driver ends the loop.
    var flags = COUNT_CAPPED;
    loop {
        let k = min(params.sought_count - found_count, LIST_CAPACITY);
        var search = neighbours_within(query);
        var list = neighbours_collect(&search, k, select(LIST_CAPACITY, k, SEARCHES_AGAIN), first);
        for (var rank = 0u; rank < list.count; rank++) {
            let neighbour = neighbours_get(&list, rank);
            if found_count < params.k {
                store(row, found_count, neighbour);
            }
            found_count += 1u;
            first = Neighbour(neighbour.index + 1u, neighbour.distance_squared);
        }

        let is_finished = list.count < k || found_count == params.sought_count;
        if !SEARCHES_AGAIN || is_finished || list.is_capped {
            flags = select(0u, COUNT_CAPPED, list.is_capped || !is_finished);
            flags |= select(0u, COUNT_INVALID, search.state == NEIGHBOURS_INVALID);
            break;
        }
    }

    for (var place = found_count; place < params.k; place++) {
        store(row, place, Neighbour(NEIGHBOURS_NONE, 3.4028234e38));
    }
    if found_count > params.k {
        flags |= COUNT_HAS_MORE;
        atomicAdd(&neighbours_summary.overfull_count, 1u);
    }
    return min(found_count, params.k) | flags;
}

@compute @workgroup_size(ITEMS_PER_GROUP)
fn answer_batch(group: Workgroup, @builtin(local_invocation_index) lane: u32) {
    let item = group_index(group) * ITEMS_PER_GROUP + lane;
    var query: NeighbourQuery;
    var row = item;
    var query_count = neighbours_point_count();
    if params.has_positions == 0u {
        // Queries side by side are then close together, and read the same points.
        query = neighbours_query_of(item);
        row = query.excluded;
    } else {
        let stored_count = stored_counts[slice_count_word(params.positions)];
        query_count = slice_count(params.positions, stored_count);
        if item == 0u {
            let excess_count = slice_wanted_count(params.positions, stored_count) - query_count;
            atomicMax(&neighbours_summary.excess_query_count, excess_count);
        }
        if item < query_count {
            query = neighbours_query_at(position_of(item));
        }
    }
    if item >= query_count {
        return;
    }

    query.radius = params.radius;
    query.mask = params.mask;
    if params.has_masks != 0u {
        query.mask &= masks[slice_word(params.masks, row)];
    }
    counts[row] = answer(row, query);
}
