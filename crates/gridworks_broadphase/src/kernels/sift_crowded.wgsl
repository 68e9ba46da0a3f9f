// sift_crowded: one invocation takes one box through its long runs, and passes over all entries
// under a table that has no partner for its layers. If too many are left, it leaves the box to
// sweep_crowded.
// Reads    0 params; 1 boxes; 2 filters; 3 grid; 4 bucket_starts; 5 entries
// Writes   6 pairs; 7 status; 8 crowded
// Expects  the tables of layers to be filled; visitor_listed_runs.wgsl in its library

#import gridworks::broadphase::body_filter::filter_at
#import gridworks::broadphase::grid::Entry
#import gridworks::broadphase::layer_tables::{table_shift, table_word}
#import gridworks::broadphase::pair_output::{flush_pairs, test_pair}
#import gridworks::broadphase::params::params
#import gridworks::broadphase::run::Run
#import gridworks::broadphase::run_visitor::{long_run_count, long_runs}
#import gridworks::broadphase::sweep_buffers::{crowded, entry_at, status}
#import gridworks::broadphase::visit_runs::{begin_sweep, visit_runs}
#import gridworks::broadphase::work_limit::{leave_to_workgroup, reserve_iterations}
#import gridworks::constants::{
    GROUP_SIZE, LONG_RUN_CAPACITY, MAX_ITERATIONS_PER_BOX, MAX_WALK_LIMIT, MIN_WALK_LIMIT,
    TABLE_FANOUT_BITS, TABLE_LEVELS,
}
#import gridworks::prelude::{Workgroup, item_index}

// The highest level that has a table starting at this entry, which is a multiple of TABLE_FANOUT
// above zero.
fn level_starting_at(index: u32) -> u32 {
    return min(firstTrailingBit(index) / TABLE_FANOUT_BITS, TABLE_LEVELS) - 1u;
}

// The most steps that are worth taking in place of so many iterations of a workgroup.
// Sifting pays if it passes over three entries in four.
fn walk_limit(iterations: u32) -> u32 {
    let quarter_of_entries = min(iterations, MAX_ITERATIONS_PER_BOX) * (GROUP_SIZE / 4u);
    return clamp(quarter_of_entries, MIN_WALK_LIMIT, MAX_WALK_LIMIT);
}

// Returns how many steps it takes to test the entries that layers may allow, or more than `limit`.
// Unless `is_testing`, it only counts them.
//
// It is one loop that does one thing a step, since the iterations of nested loops add up over the
// lanes of a subgroup.
fn walk_long_runs(entry: Entry, limit: u32, is_testing: bool) -> u32 {
    let entry_filter = filter_at(entry.id);
    var step_count = 0u;
    var next_run = 0u;
    var run = Run(0u, 0u, 0u);
    // The level of the table that is being asked, and the layers that it has not been asked about.
    var level = 0u;
    var layers_left = 0u;
    // Entries up to here are under a table of level 0 that has a partner.
    var allowed_end = 0u;

    while step_count <= limit && (run.start < run.end || next_run < long_run_count) {
        step_count++;
        if run.start >= run.end {
            // Start the next run, at its coarsest table.
            run = long_runs[next_run];
            next_run++;
            level = TABLE_LEVELS - 1u;
            layers_left = entry_filter.layers;
            allowed_end = 0u;
        } else if run.start < allowed_end && is_testing {
            test_pair(entry, entry_at(run.start), run.tag);
            run.start++;
        } else if run.start < allowed_end {
            // Count the tests of all allowed entries at once.
            step_count += min(allowed_end, run.end) - run.start - 1u;
            run.start = allowed_end;
        } else {
            // Ask the table over the run's start about one of the box's layers.
            let table = run.start >> table_shift(level);
            let table_end = (table + 1u) << table_shift(level);
            let partner_layers = crowded[table_word(level, table, firstTrailingBit(layers_left))];
            let has_partner = (partner_layers & entry_filter.mask) != 0u;
            layers_left &= layers_left - 1u;

            if has_partner && level > 0u {
                level--;
                layers_left = entry_filter.layers;
            } else if has_partner || layers_left == 0u {
                // The table's entries are tested if it has a partner, and otherwise passed over.
                allowed_end = table_end;
                run.start = select(table_end, run.start, has_partner);
                level = level_starting_at(table_end);
                layers_left = entry_filter.layers;
            }
        }
    }
    return step_count;
}

fn sift_box(index: u32) {
    long_run_count = 0u;
    let unsifted_iterations = visit_runs(index);
    if long_run_count > LONG_RUN_CAPACITY {
        leave_to_workgroup(index, unsifted_iterations);
        return;
    }

    // The first walk only counts, so that no pair is emitted for a box that is then handed on.
    let limit = walk_limit(unsifted_iterations);
    let entry = entry_at(index);
    let step_count = walk_long_runs(entry, limit, false);
    if step_count > limit {
        leave_to_workgroup(index, unsifted_iterations);
    } else {
        let is_affordable = reserve_iterations(step_count / GROUP_SIZE);
        if is_affordable {
            walk_long_runs(entry, limit, true);
        }
    }
}

@compute @workgroup_size(GROUP_SIZE)
fn sift_crowded(group: Workgroup, @builtin(local_invocation_index) lane: u32) {
    begin_sweep(lane, true);

    let slot = item_index(group, lane);
    if slot < atomicLoad(&status.unsifted_count) {
        sift_box(crowded[params.boxes.max_count + slot]);
    }

    flush_pairs(lane);
}
