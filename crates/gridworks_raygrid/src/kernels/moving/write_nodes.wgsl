// Turns a child and its box from each lane into whole rows of nodes. Four lanes share a node.
// Writes   1 rows

#define_import_path gridworks::raygrid::moving::write_nodes

#import gridworks::constants::{GROUP_SIZE, NODES_PER_GROUP}
#import gridworks::raygrid::box_tree::{RAYGRID_CHILDREN_ROW, RAYGRID_HIGH_ROW, RAYGRID_NODE_ROWS}
#import gridworks::raygrid::moving::boxes::Bounds
#import gridworks::raygrid::moving::rows::rows

// A node's words lie this far apart, which keeps a subgroup's nodes in different banks.
const NODE_STRIDE: u32 = 4u * RAYGRID_NODE_ROWS + 4u;

var<workgroup> node_words: array<u32, NODES_PER_GROUP * NODE_STRIDE>;

// Writes `node_count` nodes from `first_node` on, with the tree's `slot_count` in their padding.
// Every lane must call it.
fn write_nodes(
    lane: u32,
    first_node: u32,
    node_count: u32,
    child: u32,
    bounds: Bounds,
    slot_count: u32,
) {
    let column = lane / 4u * NODE_STRIDE + lane % 4u;
    for (var axis = 0u; axis < 3u; axis++) {
        node_words[column + 4u * axis] = bitcast<u32>(bounds.low[axis]);
        node_words[column + 4u * (RAYGRID_HIGH_ROW + axis)] = bitcast<u32>(bounds.high[axis]);
    }
    node_words[column + 4u * RAYGRID_CHILDREN_ROW] = child;
    node_words[column + 4u * (RAYGRID_CHILDREN_ROW + 1u)] = slot_count;
    workgroupBarrier();

    for (var row = lane; row < node_count * RAYGRID_NODE_ROWS; row += GROUP_SIZE) {
        let word = row / RAYGRID_NODE_ROWS * NODE_STRIDE + 4u * (row % RAYGRID_NODE_ROWS);
        rows[first_node * RAYGRID_NODE_ROWS + row] = vec4(
            node_words[word],
            node_words[word + 1u],
            node_words[word + 2u],
            node_words[word + 3u],
        );
    }
}
