// Finds the runs of entries that a box must be tested against. `cpu/runs.rs` is the CPU's twin.
//
// A moving box is tested against the later boxes of its tier, the static ones of its level, and all
// of coarser levels; a static box only against coarser moving ones. So each pair is found once.
//
// What is done with a run depends on the kernel, whose library has one of the `visitor_` files as
// `run_visitor`.

#define_import_path gridworks::broadphase::visit_runs

#import gridworks::broadphase::grid::{
    GpuGrid, bucket_of, cell_on_level, column_tag, max_reach, rod_axis, span_of,
}
#import gridworks::broadphase::pair_output::{clear_staged_pairs, own_id}
#import gridworks::broadphase::params::params
#import gridworks::broadphase::run::Run
#import gridworks::broadphase::run_visitor::visit_run
#import gridworks::broadphase::sweep_buffers::{bucket_starts, entry_at, grid, status}
#import gridworks::constants::{STATIC_TIER, TIER_COUNT}
#import gridworks::prelude::U32_MAX

// One bit for each level that holds a box: x for moving boxes, y for static ones. There are none
// once the search has stopped, which ends all work.
var<workgroup> occupied_levels: vec2u;

// Sets up the workgroup's memory. Every lane must call it first. Passing the limit on pairs stops
// every kernel, and being too crowded stops those that are for crowded boxes.
fn begin_sweep(lane: u32, is_for_crowded: bool) {
    clear_staged_pairs(lane);
    if lane == 0u {
        let has_stopped = atomicLoad(&status.over_limit) != 0u
            || (is_for_crowded && atomicLoad(&status.too_crowded) != 0u);
        let levels = vec2(atomicLoad(&status.levels[0]), atomicLoad(&status.levels[1]));
        occupied_levels = select(levels, vec2(0u), has_stopped);
    }
    workgroupBarrier();
}

// One bit for each level: x for moving boxes, y for static ones.
fn levels_to_search(tier: u32, loaded_grid: GpuGrid) -> vec2u {
    let level = tier % STATIC_TIER;
    let kinds = vec2(1u, u32(tier < STATIC_TIER));
    let for_moving_box = vec2(U32_MAX, U32_MAX);
    // A static box looks only for coarser moving ones.
    let for_static_box = vec2(U32_MAX - 1u, 0u);
    var levels = select(for_moving_box, for_static_box, tier >= STATIC_TIER) << vec2(level);

    // Rods look for those of the next axis, whose columns run along them. The first axis comes
    // next after the last.
    let axis = rod_axis(level, loaded_grid);
    if axis == 0u {
        levels &= ~(kinds << vec2(level + 2u));
    } else if axis == 2u {
        levels |= kinds << vec2(level - 2u);
    }
    return levels;
}

// Where the run ends whose buckets lie before `end_bucket`. A run that wraps around the table wraps
// around the entries too.
fn run_end(end_bucket: u32, entry_count: u32) -> u32 {
    let wraps = end_bucket > params.bucket_count;
    let wrapped_bucket = end_bucket - select(0u, params.bucket_count, wraps);
    return bucket_starts[wrapped_bucket] + select(0u, entry_count, wraps);
}

// Steps through columns row by row.
fn next_column(column: vec2u, first_x: u32, last_x: u32) -> vec2u {
    let in_this_row = vec2(column.x + 1u, column.y);
    let in_next_row = vec2(first_x, column.y + 1u);
    return select(in_this_row, in_next_row, column.x == last_x);
}

// Calls `visit_run` for each run of the entry at `index`, and adds up what that returns.
fn visit_runs(index: u32) -> u32 {
    let entry = entry_at(index);
    own_id = entry.id;
    let loaded_grid = grid;
    let span = span_of(entry, loaded_grid);
    let entry_tier = entry.tag % TIER_COUNT;
    let entry_count = bucket_starts[params.bucket_count];

    var iterations = 0u;
    var levels_left = occupied_levels & levels_to_search(entry_tier, loaded_grid);
    while any(levels_left != vec2(0u)) {
        // Take the finest level that is left, of moving boxes before static ones.
        let is_static = levels_left.x == 0u;
        let level = firstTrailingBit(select(levels_left.x, levels_left.y, is_static));
        levels_left ^= select(vec2(1u, 0u), vec2(0u, 1u), is_static) << vec2(level);
        let tier = level + select(0u, STATIC_TIER, is_static);

        let low = cell_on_level(span.low, level, loaded_grid);
        let high = cell_on_level(span.high, level, loaded_grid);
        // A box of this level starts at most one cell before the cells that it reaches.
        let first = low - min(low, max_reach());

        // Of two boxes of a tier, the one in the earlier column or entry finds the other. That
        // makes fewer and longer runs than to go by slabs, which keeps the lanes in step.
        var holds_entry = tier == entry_tier;
        var column = select(first.xy, low.xy, holds_entry);
        while column.y <= high.y {
            let first_slab = select(first.z, low.z, holds_entry);
            let first_bucket = bucket_of(tier, vec3(column, first_slab), loaded_grid);
            let end_bucket = first_bucket + high.z + 1u - first_slab;
            let start = select(bucket_starts[first_bucket], index + 1u, holds_entry);
            let end = run_end(end_bucket, entry_count);
            iterations += visit_run(entry, Run(start, end, column_tag(tier, column)), entry_count);

            holds_entry = false;
            column = next_column(column, first.x, high.x);
        }
    }
    return iterations;
}
