// pair_cells: partners form chains along the axis. One invocation takes the chain that starts at
// one cell, if any does, and keeps its first link, its third and so on.
// Reads    0 params
// Writes   1 partners, in place; 2 is_wanted, which it reads and then clears for the next pass
// Ensures  no cell is in two pairs. A chain has at most 32,767 pairs, so its loop is short enough

#import gridworks::constants::GROUP_SIZE
#import gridworks::prelude::{Workgroup, item_index}
#import gridworks::raygrid::build::merging::{NO_PARTNER, params}

@group(0) @binding(1) var<storage, read_write> partners: array<u32>;
@group(0) @binding(2) var<storage, read_write> is_wanted: array<u32>;

@compute @workgroup_size(GROUP_SIZE)
fn pair_cells(group: Workgroup, @builtin(local_invocation_index) lane: u32) {
    let index = item_index(group, lane);
    if index >= params.count {
        return;
    }
    if is_wanted[index] != 0u {
        is_wanted[index] = 0u;
        return;
    }

    var upper = partners[index];
    while upper != NO_PARTNER {
        let next_lower = partners[upper];
        if next_lower == NO_PARTNER {
            break;
        }
        partners[upper] = NO_PARTNER;
        upper = partners[next_lower];
    }
}
