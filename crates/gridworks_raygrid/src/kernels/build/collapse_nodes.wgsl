// collapse_nodes: one invocation makes one node of a level a leaf if its children all name one
// cell, and measures it.
// Reads    0 params
// Writes   1 entries, in place; 2 block_levels, the levels left below each node, up to those of its
//          block; 3 block_sizes, the entries of the block that the node gets, or 0
// Expects  all deeper levels done

#import gridworks::constants::GROUP_SIZE
#import gridworks::prelude::{Workgroup, item_index}
#import gridworks::raygrid::build::flattening::params
#import gridworks::raygrid::voxel_map::{raygrid_entry_index, raygrid_entry_levels}

@group(0) @binding(1) var<storage, read_write> entries: array<u32>;
@group(0) @binding(2) var<storage, read_write> block_levels: array<u32>;
@group(0) @binding(3) var<storage, read_write> block_sizes: array<u32>;

@compute @workgroup_size(GROUP_SIZE)
fn collapse_nodes(group: Workgroup, @builtin(local_invocation_index) lane: u32) {
    let index = item_index(group, lane);
    if index >= params.count {
        return;
    }
    let node = params.first_node + index;
    let entry = entries[node];
    var levels = 0u;
    if raygrid_entry_levels(entry) != 0u {
        let block = raygrid_entry_index(entry);
        let first_child = entries[block];
        var are_all_alike = true;
        for (var child = 0u; child < 8u; child++) {
            are_all_alike &= entries[block + child] == first_child;
            levels = max(levels, block_levels[block + child]);
        }

        if are_all_alike {
            entries[node] = first_child;
        } else {
            levels++;
        }
    }

    // A node above that spans this one needs only to know that there are that many levels.
    if params.max_levels > 0u {
        levels = min(levels, params.max_levels);
    }
    let has_block = (levels > 0u) & (params.max_levels > 0u);
    block_levels[node] = levels;
    block_sizes[node] = select(0u, 1u << (3u * levels), has_block);
}
