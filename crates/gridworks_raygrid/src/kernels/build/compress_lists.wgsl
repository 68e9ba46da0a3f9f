// compress_lists: one invocation writes one reference of the packed lists.
// Reads    0 params; 1 ascending, where each cell's list is to start; 2 cells; 3 lengths;
//          4 references
// Writes   5 packed_references, with the end of each list marked

#import gridworks::constants::{GROUP_SIZE, LAST_REFERENCE}
#import gridworks::prelude::{Workgroup, item_index}
#import gridworks::raygrid::build::ascending::{ascending, run_holding}
#import gridworks::raygrid::build::flattening::params

@group(0) @binding(2) var<storage, read> cells: array<vec4u>;
@group(0) @binding(3) var<storage, read> lengths: array<u32>;
@group(0) @binding(4) var<storage, read> references: array<u32>;
@group(0) @binding(5) var<storage, read_write> packed_references: array<u32>;

@compute @workgroup_size(GROUP_SIZE)
fn compress_lists(group: Workgroup, @builtin(local_invocation_index) lane: u32) {
    let index = item_index(group, lane);
    if index >= params.count {
        return;
    }
    let cell = run_holding(index, params.searched_count);
    let offset = index - ascending[cell];
    let end_mark = select(0u, LAST_REFERENCE, offset + 1u == lengths[cell]);
    packed_references[index] = references[cells[cell].w + offset] | end_mark;
}
