// split_nodes: one invocation makes one child of a node of the newest level an empty leaf.
// Reads    0 params; 1 split_ranks, how many nodes of the level are split before each
// Writes   2 entries, of the child and of its parent; 3 nodes
//
// There are eight invocations for each node, so that their writes lie side by side.

#import gridworks::constants::GROUP_SIZE
#import gridworks::prelude::{Workgroup, item_index}
#import gridworks::raygrid::build::encoding::make_entry
#import gridworks::raygrid::build::splitting::{
    OctreeNode, octant_position, pack_node, params, unpack_node,
}

@group(0) @binding(1) var<storage, read> split_ranks: array<u32>;
@group(0) @binding(2) var<storage, read_write> entries: array<u32>;
@group(0) @binding(3) var<storage, read_write> nodes: array<vec4u>;

@compute @workgroup_size(GROUP_SIZE)
fn split_nodes(group: Workgroup, @builtin(local_invocation_index) lane: u32) {
    let index = item_index(group, lane);
    if index >= params.count {
        return;
    }
    let parent_index = params.first_node + index / 8u;
    let parent = unpack_node(nodes[parent_index]);
    if parent.planned_depth == 0u {
        return;
    }

    let octant = index % 8u;
    let child = params.first_child + 8u * split_ranks[index / 8u] + octant;
    let position = 2u * parent.position + octant_position(octant);
    let node = OctreeNode(position, parent.depth + 1u, parent.planned_depth - 1u, 0u, 0u);
    nodes[child] = pack_node(node);
    entries[child] = make_entry(child, 0u);
    if octant == 0u {
        entries[parent_index] = make_entry(child, 1u);
    }
}
