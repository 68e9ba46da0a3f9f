// What the kernel sweep does with a run: one invocation tests a short one, and leaves a long one.

#define_import_path gridworks::broadphase::run_visitor

#import gridworks::broadphase::grid::Entry
#import gridworks::broadphase::pair_output::test_pair
#import gridworks::broadphase::run::{Run, is_long, workgroup_iterations, wrap_index}
#import gridworks::broadphase::sweep_buffers::entry_at
#import gridworks::prelude::U32_MAX

// No entry has this tag.
const NO_TAG: u32 = U32_MAX;

// Returns the iterations that a workgroup would take over a long run, and 0 for a short one.
fn visit_run(entry: Entry, run: Run, entry_count: u32) -> u32 {
    var iterations = 0u;
    if is_long(run) {
        iterations = workgroup_iterations(run);
    } else {
        // Two at a time, since the kernel mostly waits for these loads. A branch around the second
        // test would have its load moved into it.
        for (var position = run.start; position < run.end; position += 2u) {
            let has_second = position + 1u < run.end;
            let first = entry_at(wrap_index(position, entry_count));
            let second = entry_at(wrap_index(position + u32(has_second), entry_count));
            test_pair(entry, first, run.tag);
            test_pair(entry, second, select(NO_TAG, run.tag, has_second));
        }
    }
    return iterations;
}
