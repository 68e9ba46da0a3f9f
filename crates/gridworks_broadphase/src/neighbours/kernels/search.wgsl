// Visits the points within a query's radius, in a grid or in a tree.
//
// The points come in groups, of up to four runs of up to 32 slots. A quick test of a whole group
// leaves a bit for each point that may be near, and only those are looked at again. Queries that
// run side by side thus stay in step.

#define_import_path gridworks::neighbours::search

#import gridworks::constants::NEIGHBOURS_DEFAULT_LAYERS
#import gridworks::neighbours::bindings::{
    NeighbourRun, neighbours_index, neighbours_is_grid, neighbours_summary, neighbours_words,
}
#import gridworks::neighbours::grid_walk::{
    NeighbourGridWalk, neighbours_begin_grid, neighbours_has_rows, neighbours_next_row,
}
#import gridworks::neighbours::measure::{
    NEIGHBOURS_NONE, NEIGHBOURS_NOWHERE, Neighbour, NeighbourProbe, neighbours_comes_before,
    neighbours_is_valid, neighbours_loose_limit, neighbours_snapped, neighbours_squared_length,
}
#import gridworks::neighbours::query::{NeighbourQuery, neighbours_point_count}
#import gridworks::neighbours::tree_walk::{
    NeighbourTreeWalk, neighbours_begin_tree, neighbours_has_leaves, neighbours_next_leaf,
}

// The states of a search.
const NEIGHBOURS_SEARCHING: u32 = 0u;
const NEIGHBOURS_DONE: u32 = 1u;
const NEIGHBOURS_CAPPED: u32 = 2u;
const NEIGHBOURS_INVALID: u32 = 3u;

const NEIGHBOURS_MAX_RUN_SIZE: u32 = 32u;
const NEIGHBOURS_MAX_GROUP_RUNS: u32 = 4u;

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
    // The query's slot if it has one in a tree, and otherwise NEIGHBOURS_NONE.
    tree_slot: u32,
    // How many runs the next group takes.
    group_runs: u32,
    // The first slot of each run of the group, and a bit for each of its points that is yet to be
    // looked at. Runs without any are dropped.
    starts: vec4u,
    candidates: vec4u,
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
    search.tree_slot = NEIGHBOURS_NONE;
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
    search.group_runs = NEIGHBOURS_MAX_GROUP_RUNS;
    search.tests_left = i32(neighbours_index.header.max_tests);
    if neighbours_is_grid() {
        search.grid = neighbours_begin_grid(position, query.radius);
    } else {
        let has_slot = query.slot < neighbours_point_count();
        search.tree_slot = select(NEIGHBOURS_NONE, query.slot, has_slot);
        search.tree = neighbours_begin_tree(search.tree_slot);
    }
    return search;
}

// Shifts in a bit that is set if the point in `slot` is beyond `limit`. It is the sign of a sum,
// which costs less than a comparison.
fn neighbours_push_is_far(bits: u32, position: vec3f, limit: f32, slot: u32) -> u32 {
    let offset = bitcast<vec3f>(neighbours_index.items[slot].xyz) - position;
    let margin = ((limit - offset.x * offset.x) - offset.y * offset.y) - offset.z * offset.z;
    return (bits << 1u) | (bitcast<u32>(margin) >> 31u);
}

// A bit for each of up to 32 points that may be within the bound. It reads four at a time.
fn neighbours_find_candidates(probe: NeighbourProbe, start: u32, count: u32) -> u32 {
    let limit = neighbours_loose_limit(probe);
    var far = 0u;
    for (var end = start + ((count + 3u) & ~3u); end != start; end -= 4u) {
        far = neighbours_push_is_far(far, probe.position, limit, end - 1u);
        far = neighbours_push_is_far(far, probe.position, limit, end - 2u);
        far = neighbours_push_is_far(far, probe.position, limit, end - 3u);
        far = neighbours_push_is_far(far, probe.position, limit, end - 4u);
    }
    return extractBits(~far, 0u, count);
}

fn neighbours_has_runs(search: ptr<function, NeighbourSearch>) -> bool {
    let has_rest = (*search).run.start != (*search).run.end;
    return has_rest | neighbours_has_rows((*search).grid) | neighbours_has_leaves((*search).tree);
}

// Tests the next run, and adds it to the group.
fn neighbours_add_run(search: ptr<function, NeighbourSearch>) {
    var run = (*search).run;
    var tests_left = (*search).tests_left;
    // A pointer that is passed on must be to a whole variable.
    if run.start == run.end {
        if neighbours_has_rows((*search).grid) {
            var grid = (*search).grid;
            run = neighbours_next_row(&grid);
            (*search).grid = grid;
        } else {
            var tree = (*search).tree;
            let twig_limit = 2u * (*search).group_runs;
            run = neighbours_next_leaf(&tree, (*search).probe, twig_limit, &tests_left);
            (*search).tree = tree;
        }
    }

    let count = min(run.end - run.start, NEIGHBOURS_MAX_RUN_SIZE);
    (*search).run = NeighbourRun(run.start + count, run.end);
    (*search).tests_left = tests_left - i32(count);
    let candidates = neighbours_find_candidates((*search).probe, run.start, count);
    if candidates != 0u {
        (*search).starts = vec4(run.start, (*search).starts.xyz);
        (*search).candidates = vec4(candidates, (*search).candidates.xyz);
    }
}

// Moves on to the next group of points, which may hold no neighbour. It is false after the last.
fn neighbours_next_group(search: ptr<function, NeighbourSearch>) -> bool {
    (*search).candidates = vec4(0u);
    if (*search).state != NEIGHBOURS_SEARCHING {
        return false;
    }
    if !neighbours_has_runs(search) {
        (*search).state = NEIGHBOURS_DONE;
        return false;
    }
    if (*search).tests_left <= 0 {
        (*search).state = NEIGHBOURS_CAPPED;
        atomicAdd(&neighbours_summary.capped_count, 1u);
        return false;
    }

    var runs_left = (*search).group_runs;
    while (runs_left != 0u) & ((*search).tests_left > 0) & neighbours_has_runs(search) {
        neighbours_add_run(search);
        runs_left -= 1u;
    }
    return true;
}

fn neighbours_has_candidates(search: ptr<function, NeighbourSearch>) -> bool {
    return (*search).candidates.x != 0u;
}

// Whether the point with this index, in this slot, is one that the query can find.
fn neighbours_counts(search: ptr<function, NeighbourSearch>, slot: u32, index: u32) -> bool {
    var is_in_layers = true;
    if (*search).layers_start != NEIGHBOURS_NONE {
        let layers = neighbours_words[(*search).layers_start + slot];
        is_in_layers = (layers & (*search).probe.mask) != 0u;
    }
    return is_in_layers & (index != (*search).excluded);
}

// Looks at the group's next candidate, which becomes `found`, and says whether it is a neighbour.
fn neighbours_take_candidate(search: ptr<function, NeighbourSearch>) -> bool {
    let slot = (*search).starts.x + firstTrailingBit((*search).candidates.x);
    (*search).candidates.x &= (*search).candidates.x - 1u;
    if !neighbours_has_candidates(search) {
        (*search).starts = (*search).starts.yzww;
        (*search).candidates = vec4((*search).candidates.yzw, 0u);
    }

    let item = neighbours_index.items[slot];
    let position = bitcast<vec3f>(item.xyz);
    let distance_squared = neighbours_squared_length(position - (*search).probe.position);
    (*search).found = NeighbourPoint(position, distance_squared, item.w, slot);

    let neighbour = Neighbour(item.w, distance_squared);
    let is_near = neighbours_comes_before(neighbour, (*search).probe.bound);
    return is_near & neighbours_counts(search, slot, item.w);
}

// Puts the group's next neighbour into `found`. It is false if there is none.
fn neighbours_next_in_group(search: ptr<function, NeighbourSearch>) -> bool {
    var is_found = false;
    while !is_found & neighbours_has_candidates(search) {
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
