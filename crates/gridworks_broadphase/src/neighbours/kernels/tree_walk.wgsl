// Lists the leaves of a tree that may hold a wanted point.
//
// It needs no stack: a byte for each level holds the children that are still to be visited. A query
// at one of the points starts in that point's leaf, so that its bound is tight from the start.

#define_import_path gridworks::neighbours::tree_walk

#import gridworks::constants::{NEIGHBOURS_FANOUT, NEIGHBOURS_LEAF_SIZE}
#import gridworks::neighbours::bindings::{NeighbourRun, neighbours_index}
#import gridworks::neighbours::layout::neighbours_first_child
#import gridworks::neighbours::measure::{
    NEIGHBOURS_NONE, NEIGHBOURS_SLACK, Neighbour, NeighbourProbe, neighbours_comes_before,
    neighbours_squared_length,
}

const NEIGHBOURS_CHILD_MASK: u32 = NEIGHBOURS_FANOUT - 1u;
const NEIGHBOURS_LEVEL_MASK: u32 = (1u << NEIGHBOURS_FANOUT) - 1u;

struct NeighbourTreeWalk {
    // The children that are left of `parent` in the lowest bits, and then those of its ancestors.
    pending: vec2u,
    parent: u32,
    // The nearest child of the node that was opened last.
    nearest_child: u32,
    // The node in which the walk began until its ancestors have been opened, and then 0.
    start: u32,
    // 1 if the start is a leaf that has been searched, and 0 if it only stands for the root.
    skips_start: u32,
    first_leaf: u32,
    nodes_start: u32,
}

// The children of a node that may hold a wanted point.
struct NeighbourChildren {
    bits: u32,
    // The least of their distances, with the child in its last bits.
    nearest: u32,
}

fn neighbours_parent(node: u32) -> u32 {
    return (node - 1u) / NEIGHBOURS_FANOUT;
}

// `slot` is one whose leaf the caller searches first, or NEIGHBOURS_NONE.
fn neighbours_begin_tree(slot: u32) -> NeighbourTreeWalk {
    var walk: NeighbourTreeWalk;
    walk.first_leaf = neighbours_index.header.first_leaf;
    walk.nodes_start = neighbours_index.header.nodes_start;
    walk.start = neighbours_first_child(0u);
    if slot != NEIGHBOURS_NONE {
        walk.start = walk.first_leaf + slot / NEIGHBOURS_LEAF_SIZE;
        walk.skips_start = 1u;
    }
    return walk;
}

fn neighbours_has_leaves(walk: NeighbourTreeWalk) -> bool {
    return (walk.pending.x | walk.pending.y | walk.start) != 0u;
}

fn neighbours_leaf_run(leaf: u32) -> NeighbourRun {
    return NeighbourRun(leaf * NEIGHBOURS_LEAF_SIZE, (leaf + 1u) * NEIGHBOURS_LEAF_SIZE);
}

// The way from a position to the nearest place in a box.
fn neighbours_gap(position: vec3f, low: vec4u, high: vec4u) -> vec3f {
    return min(max(position, bitcast<vec3f>(low.xyz)), bitcast<vec3f>(high.xyz)) - position;
}

fn neighbours_test_child(
    children: ptr<function, NeighbourChildren>,
    probe: NeighbourProbe,
    first_item: u32,
    child: u32,
) {
    let low = neighbours_index.items[first_item + 2u * child];
    let high = neighbours_index.items[first_item + 2u * child + 1u];
    let gap = neighbours_gap(probe.position, low, high);
    let distance_squared = dot(gap, gap);
    let is_near = distance_squared <= probe.bound.distance_squared * NEIGHBOURS_SLACK;
    let is_wanted = is_near & ((high.w & probe.mask) != 0u);

    let rank = (bitcast<u32>(distance_squared) & ~NEIGHBOURS_CHILD_MASK) | child;
    (*children).bits |= select(0u, 1u << child, is_wanted);
    (*children).nearest = min((*children).nearest, select(NEIGHBOURS_NONE, rank, is_wanted));
}

// It has no loop, since wgpu's guard against endless loops keeps drivers from unrolling any.
fn neighbours_test_children(
    probe: NeighbourProbe,
    nodes_start: u32,
    node: u32,
) -> NeighbourChildren {
    let first_item = nodes_start + 2u * neighbours_first_child(node);
    var children = NeighbourChildren(0u, NEIGHBOURS_NONE);
    neighbours_test_child(&children, probe, first_item, 0u);
    neighbours_test_child(&children, probe, first_item, 1u);
    neighbours_test_child(&children, probe, first_item, 2u);
    neighbours_test_child(&children, probe, first_item, 3u);
    neighbours_test_child(&children, probe, first_item, 4u);
    neighbours_test_child(&children, probe, first_item, 5u);
    neighbours_test_child(&children, probe, first_item, 6u);
    neighbours_test_child(&children, probe, first_item, 7u);
    return children;
}

// Opens every node above the start. Queries that run side by side do this in step.
fn neighbours_open_ancestors(walk: ptr<function, NeighbourTreeWalk>, probe: NeighbourProbe) {
    var node = (*walk).start;
    (*walk).parent = neighbours_parent(node);
    for (var shift = 0u; node != 0u; shift += NEIGHBOURS_FANOUT) {
        let searched = (*walk).skips_start << ((node - 1u) & NEIGHBOURS_CHILD_MASK);
        node = neighbours_parent(node);
        let children = neighbours_test_children(probe, (*walk).nodes_start, node);
        let bits = (children.bits & ~searched) << (shift % 32u);
        (*walk).pending |= select(vec2(0u, bits), vec2(bits, 0u), shift < 32u);
        (*walk).nearest_child = children.nearest & NEIGHBOURS_CHILD_MASK;
    }
    (*walk).start = 0u;
}

fn neighbours_open(walk: ptr<function, NeighbourTreeWalk>, probe: NeighbourProbe, node: u32) {
    let children = neighbours_test_children(probe, (*walk).nodes_start, node);
    let pending = (*walk).pending;
    let carried = pending.x >> (32u - NEIGHBOURS_FANOUT);
    (*walk).pending = (pending << vec2(NEIGHBOURS_FANOUT)) | vec2(children.bits, carried);
    (*walk).parent = node;
    (*walk).nearest_child = children.nearest & NEIGHBOURS_CHILD_MASK;
}

// Whether a node may still hold a wanted point. Rounding keeps the order of numbers, so none of its
// points comes before its box's distance with its lowest index. That ends a search in a pile.
fn neighbours_is_promising(probe: NeighbourProbe, nodes_start: u32, node: u32) -> bool {
    let low = neighbours_index.items[nodes_start + 2u * node];
    let high = neighbours_index.items[nodes_start + 2u * node + 1u];
    let distance_squared = neighbours_squared_length(neighbours_gap(probe.position, low, high));
    return neighbours_comes_before(Neighbour(low.w, distance_squared), probe.bound);
}

// Takes the next promising node off the pending ones. It returns 0 if there is none.
fn neighbours_take_node(walk: ptr<function, NeighbourTreeWalk>, probe: NeighbourProbe) -> u32 {
    var taken = 0u;
    while (taken == 0u) & any((*walk).pending != vec2(0u)) {
        let pending = (*walk).pending;
        let siblings = pending.x & NEIGHBOURS_LEVEL_MASK;
        if siblings == 0u {
            let carried = pending.y << (32u - NEIGHBOURS_FANOUT);
            (*walk).pending = (pending >> vec2(NEIGHBOURS_FANOUT)) | vec2(carried, 0u);
            (*walk).parent = neighbours_parent((*walk).parent);
        } else {
            let is_nearest_left = (siblings & (1u << (*walk).nearest_child)) != 0u;
            let child = select(firstTrailingBit(siblings), (*walk).nearest_child, is_nearest_left);
            (*walk).pending.x ^= 1u << child;
            let node = neighbours_first_child((*walk).parent) + child;
            taken = select(0u, node, neighbours_is_promising(probe, (*walk).nodes_start, node));
        }
    }
    return taken;
}

// The next leaf. It is empty if there is none, or if the tests are used up.
fn neighbours_next_leaf(
    walk: ptr<function, NeighbourTreeWalk>,
    probe: NeighbourProbe,
    tests_left: ptr<function, i32>,
) -> NeighbourRun {
    if (*walk).start != 0u {
        neighbours_open_ancestors(walk, probe);
    }

    var run = NeighbourRun(0u, 0u);
    while *tests_left > 0 {
        let node = neighbours_take_node(walk, probe);
        if node >= (*walk).first_leaf {
            run = neighbours_leaf_run(node - (*walk).first_leaf);
            break;
        }
        if node == 0u {
            break;
        }
        neighbours_open(walk, probe, node);
        *tests_left -= i32(NEIGHBOURS_FANOUT);
    }
    return run;
}
