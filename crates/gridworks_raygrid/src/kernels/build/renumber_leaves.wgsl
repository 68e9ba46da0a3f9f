// renumber_leaves: one invocation points one entry at the new index of its cell, if it is a leaf.
// Reads    0 params; 1 new_indices
// Writes   2 entries, in place

#import gridworks::constants::GROUP_SIZE
#import gridworks::prelude::{Workgroup, item_index}
#import gridworks::raygrid::build::encoding::make_entry
#import gridworks::raygrid::build::merging::params
#import gridworks::raygrid::voxel_map::{raygrid_entry_index, raygrid_entry_levels}

@group(0) @binding(1) var<storage, read> new_indices: array<u32>;
@group(0) @binding(2) var<storage, read_write> entries: array<u32>;

@compute @workgroup_size(GROUP_SIZE)
fn renumber_leaves(group: Workgroup, @builtin(local_invocation_index) lane: u32) {
    let index = item_index(group, lane);
    if index >= params.count {
        return;
    }
    let entry = entries[index];
    if raygrid_entry_levels(entry) == 0u {
        entries[index] = make_entry(new_indices[raygrid_entry_index(entry)], 0u);
    }
}
