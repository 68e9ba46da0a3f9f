// make_cells: one invocation turns one node into a cell, which is gone unless the node is a leaf.
// Reads    0 params, with the depth of the last level; 1 ascending, the sorted keys; 2 entries
// Writes   3 cells, in place of the nodes; 4 lengths, of their lists

#import gridworks::constants::GROUP_SIZE
#import gridworks::prelude::{Workgroup, item_index}
#import gridworks::raygrid::build::ascending::count_at_most
#import gridworks::raygrid::build::encoding::make_spans
#import gridworks::raygrid::build::splitting::{params, unpack_node}
#import gridworks::raygrid::voxel_map::raygrid_entry_levels

@group(0) @binding(2) var<storage, read> entries: array<u32>;
@group(0) @binding(3) var<storage, read_write> cells: array<vec4u>;
@group(0) @binding(4) var<storage, read_write> lengths: array<u32>;

@compute @workgroup_size(GROUP_SIZE)
fn make_cells(group: Workgroup, @builtin(local_invocation_index) lane: u32) {
    let index = item_index(group, lane);
    if index >= params.count {
        return;
    }
    let node = unpack_node(cells[index]);
    var cell = vec4(0u);
    var list_length = 0u;
    if raygrid_entry_levels(entries[index]) == 0u {
        let shift = vec3(params.depth - node.depth);
        let spans = make_spans(node.position << shift, (node.position + 1u) << shift);
        var list_end = 0u;
        list_length = node.reference_count;
        if list_length > 0u {
            list_end = count_at_most(index, params.searched_count);
        }
        cell = vec4(spans, list_end - list_length);
    }
    cells[index] = cell;
    lengths[index] = list_length;
}
