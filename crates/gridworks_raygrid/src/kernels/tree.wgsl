// The search of a scene's tree for the instances that a ray may hit. `tree.rs` is the CPU's twin.

struct RayGridNode {
    low: vec3f,
    layers: u32,
    high: vec3f,
    detail: u32,
}

struct RayGridTreeHeader {
    leaf_count: u32,
    slack: f32,
    padding: array<u32, 6>,
}

struct RayGridTree {
    header: RayGridTreeHeader,
    // From node 1, the root.
    nodes: array<RayGridNode>,
}

struct RayGridSearch {
    // The next to test, or 0 at the end.
    node: u32,
    // A bit for each level at which the sibling is still to come.
    trail: u32,
}

@group(RAYGRID_GROUP) @binding(RAYGRID_BINDING) var<storage, read> raygrid_tree: RayGridTree;

const RAYGRID_FROM_ROOT = RayGridSearch(1u, 0u);
const RAYGRID_NO_LEAF: u32 = 0xffffffffu;

// Tests one node and moves on. Gives its number among the leaves, if it is one and the ray reaches it.
fn raygrid_search(search: ptr<function, RayGridSearch>, ray: RayGridRay, heading: RayGridHeading, layers: u32) -> u32 {
    let index = (*search).node;
    let trail = (*search).trail;
    let node = raygrid_tree.nodes[index - 1u];
    let low = node.low - ray.origin;
    let high = node.high - ray.origin;
    let padding = raygrid_tree.header.slack * raygrid_greatest(max(-low, high));
    let inside = raygrid_clip(heading, low - padding, high + padding);
    let is_in_range = max(inside.x, ray.start * heading.length) <= min(inside.y, ray.end * heading.length);
    let is_reached = is_in_range & ((node.layers & layers) != 0u);
    let leaf_count = raygrid_tree.header.leaf_count;
    if is_reached & (index < leaf_count) {
        let is_falling = any((heading.inverse < vec3(0.0)) & (vec3(node.detail) == vec3(0u, 1u, 2u)));
        *search = RayGridSearch(2u * index + u32(is_falling), 2u * trail + 1u);
        return RAYGRID_NO_LEAF;
    }
    let levels = firstTrailingBit(trail) & 31u;
    *search = RayGridSearch(select((index >> levels) ^ 1u, 0u, trail == 0u), (trail >> levels) ^ 1u);
    return select(RAYGRID_NO_LEAF, index - leaf_count, is_reached);
}

// Tests up to `max_nodes`, until it comes to such a leaf.
fn raygrid_next_leaf(search: ptr<function, RayGridSearch>, ray: RayGridRay, layers: u32, max_nodes: u32) -> u32 {
    if raygrid_tree.header.leaf_count == 1u {
        // Its walk starts with the same test of a box.
        (*search).node = 0u;
        return select(RAYGRID_NO_LEAF, 0u, (raygrid_tree.nodes[0].layers & layers) != 0u);
    }
    let heading = raygrid_heading(ray.direction);
    var leaf = RAYGRID_NO_LEAF;
    for (var turn = 0u; (turn < max_nodes) & ((*search).node != 0u) & (leaf == RAYGRID_NO_LEAF); turn++) {
        leaf = raygrid_search(search, ray, heading, layers);
    }
    return leaf;
}

