// compress_cells: one invocation points one cell at its packed list.
// Reads    0 params; 1 list_starts; 2 lengths
// Writes   3 cells, in place

#import gridworks::constants::{GROUP_SIZE, NO_REFERENCES}
#import gridworks::prelude::{Workgroup, item_index}
#import gridworks::raygrid::build::flattening::params

@group(0) @binding(1) var<storage, read> list_starts: array<u32>;
@group(0) @binding(2) var<storage, read> lengths: array<u32>;
@group(0) @binding(3) var<storage, read_write> cells: array<vec4u>;

@compute @workgroup_size(GROUP_SIZE)
fn compress_cells(group: Workgroup, @builtin(local_invocation_index) lane: u32) {
    let index = item_index(group, lane);
    if index >= params.count {
        return;
    }
    let first_reference = select(list_starts[index], NO_REFERENCES, lengths[index] == 0u);
    cells[index] = vec4(cells[index].xyz, first_reference);
}
