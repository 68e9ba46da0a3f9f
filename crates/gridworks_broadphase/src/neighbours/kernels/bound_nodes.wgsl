// bound_nodes: one invocation finds the box, the lowest index and the layers of one node.
// Reads    0 params; 2 words, the slots' layers
// Writes   1 built, whose slots and lower levels it reads
// Ensures  spare nodes, up to a whole family, are empty

#import gridworks::constants::{
    GROUP_SIZE, NEIGHBOURS_DEFAULT_LAYERS, NEIGHBOURS_FANOUT, NEIGHBOURS_LEAF_SIZE,
}
#import gridworks::neighbours::layout::{NeighbourIndex, neighbours_first_child}
#import gridworks::neighbours::measure::{NEIGHBOURS_NONE, NEIGHBOURS_NOWHERE}
#import gridworks::prelude::{Workgroup, div_ceil, item_index}

struct LevelParams {
    first_node: u32,
    node_count: u32,
}

@group(0) @binding(0) var<uniform> params: LevelParams;
@group(0) @binding(1) var<storage, read_write> built: NeighbourIndex;
@group(0) @binding(2) var<storage, read> words: array<u32>;

struct Extent {
    low: vec3f,
    first_index: u32,
    high: vec3f,
    layers: u32,
}

const EMPTY = Extent(vec3(NEIGHBOURS_NOWHERE), NEIGHBOURS_NONE, vec3(-NEIGHBOURS_NOWHERE), 0u);

fn joined(extent: Extent, low: vec4u, high: vec4u) -> Extent {
    return Extent(
        min(extent.low, bitcast<vec3f>(low.xyz)),
        min(extent.first_index, low.w),
        max(extent.high, bitcast<vec3f>(high.xyz)),
        extent.layers | high.w,
    );
}

fn extent_of_leaf(leaf: u32) -> Extent {
    let layers_start = built.header.layers_start;
    var extent = EMPTY;
    for (var place = 0u; place < NEIGHBOURS_LEAF_SIZE; place++) {
        let slot = leaf * NEIGHBOURS_LEAF_SIZE + place;
        let item = built.items[slot];
        var layers = NEIGHBOURS_DEFAULT_LAYERS;
        if layers_start != NEIGHBOURS_NONE {
            layers = words[layers_start + slot];
        }
        if item.x != bitcast<u32>(NEIGHBOURS_NOWHERE) {
            extent = joined(extent, item, vec4(item.xyz, layers));
        }
    }
    return extent;
}

fn extent_of_children(node: u32) -> Extent {
    let first_item = built.header.nodes_start + 2u * neighbours_first_child(node);
    var extent = EMPTY;
    for (var child = 0u; child < NEIGHBOURS_FANOUT; child++) {
        let item = first_item + 2u * child;
        extent = joined(extent, built.items[item], built.items[item + 1u]);
    }
    return extent;
}

@compute @workgroup_size(GROUP_SIZE)
fn bound_nodes(group: Workgroup, @builtin(local_invocation_index) lane: u32) {
    let place = item_index(group, lane);
    if place >= div_ceil(params.node_count, NEIGHBOURS_FANOUT) * NEIGHBOURS_FANOUT {
        return;
    }

    let node = params.first_node + place;
    var extent = EMPTY;
    if place < params.node_count {
        if params.first_node == built.header.first_leaf {
            extent = extent_of_leaf(place);
        } else {
            extent = extent_of_children(node);
        }
    }
    let item = built.header.nodes_start + 2u * node;
    built.items[item] = vec4(bitcast<vec3u>(extent.low), extent.first_index);
    built.items[item + 1u] = vec4(bitcast<vec3u>(extent.high), extent.layers);
}
