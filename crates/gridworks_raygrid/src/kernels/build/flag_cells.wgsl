// flag_cells: one invocation notes whether one cell is left after a round.
// Reads    0 params; 1 cells
// Writes   2 is_left, 1 or 0

#import gridworks::constants::GROUP_SIZE
#import gridworks::prelude::{Workgroup, item_index}
#import gridworks::raygrid::build::merging::{is_gone, params}

@group(0) @binding(1) var<storage, read> cells: array<vec4u>;
@group(0) @binding(2) var<storage, read_write> is_left: array<u32>;

@compute @workgroup_size(GROUP_SIZE)
fn flag_cells(group: Workgroup, @builtin(local_invocation_index) lane: u32) {
    let index = item_index(group, lane);
    if index >= params.count {
        return;
    }
    is_left[index] = u32(!is_gone(cells[index]));
}
