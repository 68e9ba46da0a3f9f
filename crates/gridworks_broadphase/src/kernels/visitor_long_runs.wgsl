// What the kernel sweep_crowded does with a run: the lanes of a workgroup share a long one.

#define_import_path gridworks::broadphase::run_visitor

#import gridworks::broadphase::grid::Entry
#import gridworks::broadphase::pair_output::test_pair
#import gridworks::broadphase::run::{Run, is_long, wrap_index}
#import gridworks::broadphase::sweep_buffers::entry_at
#import gridworks::constants::GROUP_SIZE

// How far into a run this invocation starts. The kernel sets it to the lane.
var<private> first_offset: u32;

// Returns 0, since it leaves no work for a later kernel.
fn visit_run(entry: Entry, run: Run, entry_count: u32) -> u32 {
    if is_long(run) {
        for (var position = run.start + first_offset; position < run.end; position += GROUP_SIZE) {
            test_pair(entry, entry_at(wrap_index(position, entry_count)), run.tag);
        }
    }
    return 0u;
}
