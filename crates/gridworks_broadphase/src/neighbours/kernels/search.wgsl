// Visits the points within a query's radius, in a grid or in a tree.
//
// The points come in groups. A quick test of a whole group leaves a bit for each that may be near,
// and only those are looked at again. Queries that run side by side thus stay in step.

#define_import_path gridworks::neighbours::search

#import gridworks::constants::{NEIGHBOURS_DEFAULT_LAYERS, NEIGHBOURS_LEAF_SIZE}
#import gridworks::neighbours::bindings::{
    NeighbourRun, neighbours_index, neighbours_summary, neighbours_words,
}
#import gridworks::neighbours::grid_walk::{
    NeighbourGridWalk, neighbours_begin_grid, neighbours_has_rows, neighbours_next_row,
}
#import gridworks::neighbours::measure::{
    NEIGHBOURS_NONE, NEIGHBOURS_NOWHERE, Neighbour, NeighbourProbe, neighbours_comes_before,
    neighbours_is_valid, neighbours_may_reach, neighbours_snapped, neighbours_squared_length,
}
#import gridworks::neighbours::query::{NeighbourQuery, neighbours_point_count}
#import gridworks::neighbours::tree_walk::{
    NeighbourTreeWalk, neighbours_begin_tree, neighbours_has_leaves, neighbours_leaf_run,
    neighbours_next_leaf,
}

// The states of a search.
const NEIGHBOURS_SEARCHING: u32 = 0u;
const NEIGHBOURS_DONE: u32 = 1u;
const NEIGHBOURS_CAPPED: u32 = 2u;
const NEIGHBOURS_INVALID: u32 = 3u;

const NEIGHBOURS_MAX_GROUP_SIZE: u32 = 32u;

// A point within the radius, as it was when the index was built.
struct NeighbourPoint {
    position: vec3f,
    distance_squared: f32,
    index: u32,
    slot: u32,
}

struct NeighbourSearch {
    found: NeighbourPoint,
    state: u32,
    probe: NeighbourProbe,
    excluded: u32,
    layers_start: u32,
    tests_left: i32,
    // The group's first slot, and a bit for each of its points that is yet to be looked at.
    group_start: u32,
    candidates: u32,
    // What is left of a row or a leaf after the group.
    run: NeighbourRun,
    grid: NeighbourGridWalk,
    tree: NeighbourTreeWalk,
}

fn neighbours_refuse(search: ptr<function, NeighbourSearch>) {
    (*search).state = NEIGHBOURS_INVALID;
    atomicAdd(&neighbours_summary.invalid_query_count, 1u);
}

// Starts a search. A query that is not valid finds nothing, and is reported.
fn neighbours_within(query: NeighbourQuery) -> NeighbourSearch {
    var search: NeighbourSearch;
    search.state = NEIGHBOURS_DONE;
    let is_left_out = bitcast<u32>(query.position.x) == bitcast<u32>(NEIGHBOURS_NOWHERE);
    if query.mask == 0u || (is_left_out && query.slot != NEIGHBOURS_NONE) {
        return search;
    }

    var position_bits = bitcast<vec3u>(query.position);
    if neighbours_index.header.is_flat != 0u {
        position_bits.z = 0u;
    }
    // As bits, a NaN and a negative number are above every limit.
    let radius_bits = bitcast<u32>(query.radius);
    let max_radius_bits = bitcast<u32>(neighbours_index.header.max_radius);
    let has_valid_radius = radius_bits <= max_radius_bits || radius_bits == 0x80000000u;
    if !has_valid_radius || !neighbours_is_valid(position_bits) {
        neighbours_refuse(&search);
        return search;
    }

    search.layers_start = neighbours_index.header.layers_start;
    let has_layers = search.layers_start != NEIGHBOURS_NONE;
    if !has_layers && (query.mask & NEIGHBOURS_DEFAULT_LAYERS) == 0u {
        return search;
    }

    let position = neighbours_snapped(position_bits);
    let bound = Neighbour(NEIGHBOURS_NONE, query.radius * query.radius);
    search.state = NEIGHBOURS_SEARCHING;
    search.probe = NeighbourProbe(position, query.mask, bound);
    search.excluded = query.excluded;
    search.tests_left = i32(neighbours_index.header.max_tests);
    if neighbours_index.header.first_leaf == 0u {
        search.grid = neighbours_begin_grid(position, query.radius);
    } else {
        let has_slot = query.slot < neighbours_point_count();
        search.tree = neighbours_begin_tree(select(NEIGHBOURS_NONE, query.slot, has_slot));
        if has_slot {
            search.run = neighbours_leaf_run(query.slot / NEIGHBOURS_LEAF_SIZE);
        }
    }
    return search;
}

fn neighbours_candidate_bit(probe: NeighbourProbe, slot: u32, bit: u32) -> u32 {
    let offset = bitcast<vec3f>(neighbours_index.items[slot].xyz) - probe.position;
    return select(0u, bit, neighbours_may_reach(probe, offset));
}

// A bit for each of up to 32 points that may be within the bound. It reads four at a time.
fn neighbours_find_candidates(probe: NeighbourProbe, start: u32, count: u32) -> u32 {
    var candidates = 0u;
    for (var offset = 0u; offset < count; offset += 4u) {
        let slot = start + offset;
        var bits = neighbours_candidate_bit(probe, slot, 1u);
        bits |= neighbours_candidate_bit(probe, slot + 1u, 2u);
        bits |= neighbours_candidate_bit(probe, slot + 2u, 4u);
        bits |= neighbours_candidate_bit(probe, slot + 3u, 8u);
        candidates |= bits << offset;
    }
    return extractBits(candidates, 0u, count);
}

// Moves on to the next group of points, which may hold no neighbour. It is false after the last.
fn neighbours_next_group(search: ptr<function, NeighbourSearch>) -> bool {
    if (*search).state != NEIGHBOURS_SEARCHING {
        return false;
    }

    var run = (*search).run;
    var tests_left = (*search).tests_left;
    let has_rows = neighbours_has_rows((*search).grid);
    if run.start == run.end && !has_rows && !neighbours_has_leaves((*search).tree) {
        (*search).state = NEIGHBOURS_DONE;
        return false;
    }
    if tests_left <= 0 {
        (*search).state = NEIGHBOURS_CAPPED;
        atomicAdd(&neighbours_summary.capped_count, 1u);
        return false;
    }

    // A pointer that is passed on must be to a whole variable.
    if run.start == run.end {
        if has_rows {
            var grid = (*search).grid;
            run = neighbours_next_row(&grid);
            (*search).grid = grid;
        } else {
            var tree = (*search).tree;
            run = neighbours_next_leaf(&tree, (*search).probe, &tests_left);
            (*search).tree = tree;
        }
    }

    let count = min(run.end - run.start, NEIGHBOURS_MAX_GROUP_SIZE);
    (*search).group_start = run.start;
    (*search).candidates = neighbours_find_candidates((*search).probe, run.start, count);
    (*search).run = NeighbourRun(run.start + count, run.end);
    (*search).tests_left = tests_left - i32(count);
    return true;
}

// Looks at the group's next candidate, which becomes `found`, and says whether it is a neighbour.
fn neighbours_take_candidate(search: ptr<function, NeighbourSearch>) -> bool {
    let slot = (*search).group_start + firstTrailingBit((*search).candidates);
    (*search).candidates &= (*search).candidates - 1u;

    let item = neighbours_index.items[slot];
    let position = bitcast<vec3f>(item.xyz);
    let distance_squared = neighbours_squared_length(position - (*search).probe.position);
    (*search).found = NeighbourPoint(position, distance_squared, item.w, slot);

    let neighbour = Neighbour(item.w, distance_squared);
    var is_wanted = neighbours_comes_before(neighbour, (*search).probe.bound);
    if (*search).layers_start != NEIGHBOURS_NONE {
        let layers = neighbours_words[(*search).layers_start + slot];
        is_wanted &= (layers & (*search).probe.mask) != 0u;
    }
    return is_wanted & (item.w != (*search).excluded);
}

// Puts the group's next neighbour into `found`. It is false if there is none.
fn neighbours_next_in_group(search: ptr<function, NeighbourSearch>) -> bool {
    var is_found = false;
    while !is_found & ((*search).candidates != 0u) {
        is_found = neighbours_take_candidate(search);
    }
    return is_found;
}

// Puts the next neighbour into `found`, whatever its group. It is false if there is none.
fn neighbours_next(search: ptr<function, NeighbourSearch>) -> bool {
    var is_found = false;
    loop {
        is_found = neighbours_next_in_group(search);
        if is_found || !neighbours_next_group(search) {
            break;
        }
    }
    return is_found;
}

// Whether a search has stopped at the cap on its tests, and so may have missed neighbours.
fn neighbours_is_capped(search: ptr<function, NeighbourSearch>) -> bool {
    return (*search).state == NEIGHBOURS_CAPPED;
}
