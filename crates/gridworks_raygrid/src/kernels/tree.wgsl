// The search of a scene's tree for the instances that a ray may hit. `scene/tree.rs` is the CPU's
// twin, and describes the tree.

#define_import_path gridworks::raygrid::tree

#import gridworks::constants::{RAYGRID_BINDING, RAYGRID_GROUP}
#import gridworks::raygrid::heading::{RayGridHeading, raygrid_clip, raygrid_heading}
#import gridworks::raygrid::rays::RayGridRay
#import gridworks::raygrid::vectors::raygrid_max_element

struct RayGridTreeNode {
    low: vec3f,
    layers: u32,
    high: vec3f,
    instance_or_axis: u32,
}

struct RayGridTreeHeader {
    leaf_count: u32,
    // A box counts as wider by this share of its distance.
    slack: f32,
    // Where the rows of the owners' families start, and how many there are.
    first_family: u32,
    family_count: u32,
    // Where the rows of the instances start, or 0 if the scene does not keep its surfaces.
    first_instance: u32,
    // 1 if the scene's cells start with moving meshes.
    has_moving_meshes: u32,
    padding: array<u32, 2>,
}

struct RayGridTree {
    header: RayGridTreeHeader,
    // Two rows for each node from the root on, and then the tables that `gpu/tables.rs` writes.
    rows: array<vec4u>,
}

// How far one ray's search has come.
struct RayGridSearch {
    // The next node to test, or 0 at the end.
    node: u32,
    // A bit for each level at which the sibling is still to come, the deepest level lowest.
    trail: u32,
}

@group(RAYGRID_GROUP) @binding(RAYGRID_BINDING)
var<storage, read> raygrid_tree: RayGridTree;

const RAYGRID_FROM_ROOT = RayGridSearch(1u, 0u);
const RAYGRID_NO_LEAF: u32 = 0xffffffffu;

// Node 1 is the root.
fn raygrid_tree_node(index: u32) -> RayGridTreeNode {
    let low = raygrid_tree.rows[2u * index - 2u];
    let high = raygrid_tree.rows[2u * index - 1u];
    return RayGridTreeNode(bitcast<vec3f>(low.xyz), low.w, bitcast<vec3f>(high.xyz), high.w);
}

// Whether the ray passes through the node's box within its range.
fn raygrid_is_in_range(node: RayGridTreeNode, ray: RayGridRay, heading: RayGridHeading) -> bool {
    let low = node.low - ray.origin;
    let high = node.high - ray.origin;
    let padding = raygrid_tree.header.slack * raygrid_max_element(max(-low, high));
    let inside = raygrid_clip(heading, low - padding, high + padding);

    let first_time = max(inside.enter, ray.start * heading.time_per_distance);
    let last_time = min(inside.leave, ray.end * heading.time_per_distance);
    return first_time <= last_time;
}

// Goes down to the child that the ray comes to first, and leaves the other for later.
fn raygrid_descend(search: RayGridSearch, split_axis: u32, inverse: vec3f) -> RayGridSearch {
    let is_split_axis = vec3(split_axis) == vec3(0u, 1u, 2u);
    let is_falling = any((inverse < vec3(0.0)) & is_split_axis);
    return RayGridSearch(2u * search.node + u32(is_falling), 2u * search.trail + 1u);
}

// Goes on to the deepest sibling that was left for later.
fn raygrid_skip_subtree(search: RayGridSearch) -> RayGridSearch {
    let levels = firstTrailingBit(search.trail) & 31u;
    let sibling = (search.node >> levels) ^ 1u;
    let node = select(sibling, 0u, search.trail == 0u);
    return RayGridSearch(node, (search.trail >> levels) ^ 1u);
}

// Tests one node and moves on. If that is a leaf which the ray reaches, this gives its index among
// the leaves, and otherwise RAYGRID_NO_LEAF.
fn raygrid_test_node(
    search: ptr<function, RayGridSearch>,
    ray: RayGridRay,
    heading: RayGridHeading,
    layers: u32,
) -> u32 {
    let current = *search;
    let node = raygrid_tree_node(current.node);
    let is_in_range = raygrid_is_in_range(node, ray, heading);
    let is_reached = is_in_range & ((node.layers & layers) != 0u);

    let leaf_count = raygrid_tree.header.leaf_count;
    let has_children = current.node < leaf_count;
    if is_reached & has_children {
        *search = raygrid_descend(current, node.instance_or_axis, heading.inverse);
        return RAYGRID_NO_LEAF;
    }
    *search = raygrid_skip_subtree(current);
    return select(RAYGRID_NO_LEAF, current.node - leaf_count, is_reached);
}

// Tests up to `max_nodes`, until it comes to a leaf that the ray reaches, and gives that leaf or
// RAYGRID_NO_LEAF.
fn raygrid_next_leaf(
    search: ptr<function, RayGridSearch>,
    ray: RayGridRay,
    layers: u32,
    max_nodes: u32,
) -> u32 {
    if raygrid_tree.header.leaf_count == 1u {
        // The box is not tested, since the instance's walk starts with the same test.
        (*search).node = 0u;
        let is_in_layers = (raygrid_tree_node(1u).layers & layers) != 0u;
        return select(RAYGRID_NO_LEAF, 0u, is_in_layers);
    }

    let heading = raygrid_heading(ray.direction);
    var leaf = RAYGRID_NO_LEAF;
    var tested_count = 0u;
    while (tested_count < max_nodes) & ((*search).node != 0u) & (leaf == RAYGRID_NO_LEAF) {
        leaf = raygrid_test_node(search, ray, heading, layers);
        tested_count++;
    }
    return leaf;
}
