// plan_splits: one invocation decides how many levels one node of the newest level gets below it.
// Reads    0 params
// Writes   1 nodes, in place; 2 is_split, 1 or 0 for each node of the level
// Ensures  the same depths as its twin on the CPU, `build/split.rs`, which gives the method

#import gridworks::constants::{CROWD_DIVISOR, GROUP_SIZE, MAX_SHORT_LIST, MIN_CROWD}
#import gridworks::prelude::{Workgroup, item_index}
#import gridworks::raygrid::build::splitting::{OctreeNode, pack_node, params, unpack_node}

@group(0) @binding(1) var<storage, read_write> nodes: array<vec4u>;
@group(0) @binding(2) var<storage, read_write> is_split: array<u32>;

// The levels that a node asks for below itself, if it holds `triangle_count` evenly spread.
fn depth_for(triangle_count: u32) -> u32 {
    let count = vec4(triangle_count);
    let reached = vec4u(params.depth_thresholds[0] <= count)
        + vec4u(params.depth_thresholds[1] <= count)
        + vec4u(params.depth_thresholds[2] <= count);
    return reached.x + reached.y + reached.z + reached.w;
}

fn planned_depth(node: OctreeNode) -> u32 {
    let short_list = min(max(node.depth, 1u) - 1u, MAX_SHORT_LIST);
    if (node.reference_count <= short_list) | (node.depth == params.lattice.max_depth) {
        return 0u;
    }
    if node.depth == 0u {
        return depth_for(node.reference_count);
    }
    if node.small_count < MIN_CROWD {
        return node.planned_depth;
    }
    return max(node.planned_depth, depth_for(node.small_count / CROWD_DIVISOR));
}

@compute @workgroup_size(GROUP_SIZE)
fn plan_splits(group: Workgroup, @builtin(local_invocation_index) lane: u32) {
    let index = item_index(group, lane);
    if index >= params.count {
        return;
    }
    var node = unpack_node(nodes[params.first_node + index]);
    node.planned_depth = planned_depth(node);
    nodes[params.first_node + index] = pack_node(node);
    is_split[index] = u32(node.planned_depth > 0u);
}
