// plant_roots: one invocation makes one top cell an empty leaf.
// Reads    0 params
// Writes   1 entries; 2 nodes

#import gridworks::constants::GROUP_SIZE
#import gridworks::prelude::{Workgroup, item_index}
#import gridworks::raygrid::build::encoding::make_entry
#import gridworks::raygrid::build::integers::position_in_box
#import gridworks::raygrid::build::splitting::{OctreeNode, pack_node, params}

@group(0) @binding(1) var<storage, read_write> entries: array<u32>;
@group(0) @binding(2) var<storage, read_write> nodes: array<vec4u>;

@compute @workgroup_size(GROUP_SIZE)
fn plant_roots(group: Workgroup, @builtin(local_invocation_index) lane: u32) {
    let index = item_index(group, lane);
    if index >= params.count {
        return;
    }
    let position = position_in_box(index, params.lattice.top_counts);
    entries[index] = make_entry(index, 0u);
    nodes[index] = pack_node(OctreeNode(position, 0u, 0u, 0u, 0u));
}
