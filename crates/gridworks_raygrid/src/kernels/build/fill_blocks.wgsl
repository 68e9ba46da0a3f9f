// fill_blocks: one invocation writes one entry of the flattened voxel map.
// Reads    0 params; 1 ascending, where each node's block starts after the top cells; 2 entries;
//          3 block_levels
// Writes   4 flat_entries
// Ensures  the same map as its twin on the CPU, `build/flatten.rs`

#import gridworks::constants::GROUP_SIZE
#import gridworks::prelude::{Workgroup, item_index}
#import gridworks::raygrid::build::ascending::{ascending, run_holding}
#import gridworks::raygrid::build::encoding::make_entry
#import gridworks::raygrid::build::flattening::params
#import gridworks::raygrid::voxel_map::{raygrid_child_index, raygrid_entry_levels}

@group(0) @binding(2) var<storage, read> entries: array<u32>;
@group(0) @binding(3) var<storage, read> block_levels: array<u32>;
@group(0) @binding(4) var<storage, read_write> flat_entries: array<u32>;

// The node that an entry of the blocks stands for, or the leaf that is met on the way there.
fn node_behind(block_entry: u32) -> u32 {
    var node = run_holding(block_entry, params.searched_count);
    let levels = block_levels[node];
    let position = vec3(block_entry - ascending[node]) >> vec3(0u, levels, 2u * levels);
    for (var level = levels; level > 0u; level--) {
        let entry = entries[node];
        if raygrid_entry_levels(entry) != 0u {
            node = raygrid_child_index(entry, position, level - 1u);
        }
    }
    return node;
}

@compute @workgroup_size(GROUP_SIZE)
fn fill_blocks(group: Workgroup, @builtin(local_invocation_index) lane: u32) {
    let index = item_index(group, lane);
    if index >= params.count {
        return;
    }
    var node = index;
    if index >= params.top_count {
        node = node_behind(index - params.top_count);
    }

    var entry = entries[node];
    if raygrid_entry_levels(entry) != 0u {
        entry = make_entry(params.top_count + ascending[node], block_levels[node]);
    }
    flat_entries[index] = entry;
}
