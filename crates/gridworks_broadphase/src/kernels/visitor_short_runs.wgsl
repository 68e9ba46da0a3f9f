// What the kernel sweep does with a run: one invocation tests a short one, and leaves a long one.

#define_import_path gridworks::broadphase::run_visitor

#import gridworks::broadphase::grid::Entry
#import gridworks::broadphase::pair_output::test_pair
#import gridworks::broadphase::run::{Run, is_long, workgroup_iterations, wrap_index}
#import gridworks::broadphase::sweep_buffers::entry_at

// Returns the iterations that a workgroup would take over a long run, and 0 for a short one.
fn visit_run(entry: Entry, run: Run, entry_count: u32) -> u32 {
    var iterations = 0u;
    if is_long(run) {
        iterations = workgroup_iterations(run);
    } else {
        for (var position = run.start; position < run.end; position++) {
            test_pair(entry, entry_at(wrap_index(position, entry_count)), run.tag);
        }
    }
    return iterations;
}
