// compact_cells: one invocation moves one cell to its new index, unless it is gone.
// Reads    0 params; 1 cells; 2 lengths; 3 ranks, how many cells are left before each
// Writes   4 next_cells; 5 next_lengths; 6 new_indices, of the cell that now has each one's voxels

#import gridworks::constants::GROUP_SIZE
#import gridworks::prelude::{Workgroup, item_index}
#import gridworks::raygrid::build::merging::{is_gone, params}

@group(0) @binding(1) var<storage, read> cells: array<vec4u>;
@group(0) @binding(2) var<storage, read> lengths: array<u32>;
@group(0) @binding(3) var<storage, read> ranks: array<u32>;
@group(0) @binding(4) var<storage, read_write> next_cells: array<vec4u>;
@group(0) @binding(5) var<storage, read_write> next_lengths: array<u32>;
@group(0) @binding(6) var<storage, read_write> new_indices: array<u32>;

@compute @workgroup_size(GROUP_SIZE)
fn compact_cells(group: Workgroup, @builtin(local_invocation_index) lane: u32) {
    let index = item_index(group, lane);
    if index >= params.count {
        return;
    }
    var cell = cells[index];
    if !is_gone(cell) {
        next_cells[ranks[index]] = cell;
        next_lengths[ranks[index]] = lengths[index];
    }

    // The cell that absorbed this one may itself have been absorbed in a later pass of the round.
    var heir = index;
    for (var axis = 0u; (axis < 3u) & is_gone(cell); axis++) {
        heir = cell.w;
        cell = cells[heir];
    }
    new_indices[index] = ranks[heir];
}
