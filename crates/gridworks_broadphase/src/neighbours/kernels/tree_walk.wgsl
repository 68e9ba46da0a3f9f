// Lists the leaves of a tree that may hold a wanted point.
//
// It needs no stack: a byte for each level holds the children that are still to be visited. The
// leaves' parents are called twigs. A walk opens nodes until it has queued several twigs, and only
// then hands out their leaves, so that queries which run side by side do the same kind of work.

#define_import_path gridworks::neighbours::tree_walk

#import gridworks::constants::{NEIGHBOURS_FANOUT, NEIGHBOURS_LEAF_SIZE}
#import gridworks::neighbours::bindings::{NeighbourRun, neighbours_index}
#import gridworks::neighbours::layout::neighbours_first_child
#import gridworks::neighbours::measure::{
    NEIGHBOURS_NONE, Neighbour, NeighbourProbe, neighbours_comes_before, neighbours_loose_limit,
    neighbours_squared_length,
}

const NEIGHBOURS_CHILD_MASK: u32 = NEIGHBOURS_FANOUT - 1u;
const NEIGHBOURS_LEVEL_MASK: u32 = (1u << NEIGHBOURS_FANOUT) - 1u;

// A queued twig holds a bit for each leaf that is left, then its nearest leaf, and then its node.
const NEIGHBOURS_TWIG_SHIFT: u32 = NEIGHBOURS_FANOUT + 3u;

struct NeighbourTreeWalk {
    // The children that are left of `parent` in the lowest bits, and then those of its ancestors.
    pending: vec2u,
    parent: u32,
    // The nearest child of the node that was opened last.
    nearest_child: u32,
    // The node at which the walk begins, until the nodes above it have been opened, and then 0.
    start: u32,
    // A queue of up to eight twigs. The rest of it is zero.
    twigs: vec4u,
    later_twigs: vec4u,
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

// The walk begins at the twig of `slot`, or for NEIGHBOURS_NONE just below the root.
fn neighbours_begin_tree(slot: u32) -> NeighbourTreeWalk {
    var walk: NeighbourTreeWalk;
    walk.first_leaf = neighbours_index.header.first_leaf;
    walk.nodes_start = neighbours_index.header.nodes_start;
    walk.start = neighbours_first_child(0u);
    if slot != NEIGHBOURS_NONE {
        walk.start = neighbours_parent(walk.first_leaf + slot / NEIGHBOURS_LEAF_SIZE);
    }
    return walk;
}

fn neighbours_has_leaves(walk: NeighbourTreeWalk) -> bool {
    return (walk.pending.x | walk.pending.y | walk.start | walk.twigs.x) != 0u;
}

// The nearest child if it is among the `children`, and otherwise the first of those.
fn neighbours_choose_child(children: u32, nearest_child: u32) -> u32 {
    let is_nearest_left = (children & (1u << nearest_child)) != 0u;
    return select(firstTrailingBit(children), nearest_child, is_nearest_left);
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
    let is_in_layers = (high.w & probe.mask) != 0u;
    let distance_squared = select(3e38f, dot(gap, gap), is_in_layers);

    let is_wanted = distance_squared <= neighbours_loose_limit(probe);
    (*children).bits |= select(0u, 1u << child, is_wanted);
    let rank = (bitcast<u32>(distance_squared) & ~NEIGHBOURS_CHILD_MASK) | child;
    (*children).nearest = min((*children).nearest, rank);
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
        let opened_child = 1u << ((node - 1u) & NEIGHBOURS_CHILD_MASK);
        node = neighbours_parent(node);
        let children = neighbours_test_children(probe, (*walk).nodes_start, node);
        if shift == 0u {
            (*walk).pending.x = children.bits;
            (*walk).nearest_child = children.nearest & NEIGHBOURS_CHILD_MASK;
        } else {
            let bits = (children.bits & ~opened_child) << (shift % 32u);
            (*walk).pending |= select(vec2(0u, bits), vec2(bits, 0u), shift < 32u);
        }
    }
    (*walk).start = 0u;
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
            let child = neighbours_choose_child(siblings, (*walk).nearest_child);
            (*walk).pending.x ^= 1u << child;
            let node = neighbours_first_child((*walk).parent) + child;
            taken = select(0u, node, neighbours_is_promising(probe, (*walk).nodes_start, node));
        }
    }
    return taken;
}

// Opens nodes until the empty queue holds `twig_limit` twigs, or the nodes or the tests run out.
fn neighbours_queue_twigs(
    walk: ptr<function, NeighbourTreeWalk>,
    probe: NeighbourProbe,
    twig_limit: u32,
    tests_left: ptr<function, i32>,
) {
    var twig_count = 0u;
    while (twig_count < twig_limit) & (*tests_left > 0) {
        let node = neighbours_take_node(walk, probe);
        if node == 0u {
            break;
        }
        let children = neighbours_test_children(probe, (*walk).nodes_start, node);
        let nearest_child = children.nearest & NEIGHBOURS_CHILD_MASK;
        *tests_left -= i32(NEIGHBOURS_FANOUT);
        if children.bits == 0u {
            continue;
        }

        if neighbours_first_child(node) < (*walk).first_leaf {
            let pending = (*walk).pending;
            let carried = pending.x >> (32u - NEIGHBOURS_FANOUT);
            (*walk).pending = (pending << vec2(NEIGHBOURS_FANOUT)) | vec2(children.bits, carried);
            (*walk).parent = node;
            (*walk).nearest_child = nearest_child;
        } else {
            let leaves = (nearest_child << NEIGHBOURS_FANOUT) | children.bits;
            let twig = vec4((node << NEIGHBOURS_TWIG_SHIFT) | leaves);
            let place = vec4(twig_count);
            (*walk).twigs = select((*walk).twigs, twig, place == vec4(0u, 1u, 2u, 3u));
            (*walk).later_twigs = select((*walk).later_twigs, twig, place == vec4(4u, 5u, 6u, 7u));
            twig_count += 1u;
        }
    }
}

// The next leaf. It may be empty, even if there are more.
fn neighbours_next_leaf(
    walk: ptr<function, NeighbourTreeWalk>,
    probe: NeighbourProbe,
    twig_limit: u32,
    tests_left: ptr<function, i32>,
) -> NeighbourRun {
    if (*walk).start != 0u {
        neighbours_open_ancestors(walk, probe);
    }
    if (*walk).twigs.x == 0u {
        neighbours_queue_twigs(walk, probe, twig_limit, tests_left);
    }

    var run = NeighbourRun(0u, 0u);
    while (run.end == 0u) & ((*walk).twigs.x != 0u) {
        let twig = (*walk).twigs.x;
        let leaves = twig & NEIGHBOURS_LEVEL_MASK;
        let nearest_child = (twig >> NEIGHBOURS_FANOUT) & NEIGHBOURS_CHILD_MASK;
        let child = neighbours_choose_child(leaves, nearest_child);
        (*walk).twigs.x ^= 1u << child;
        if leaves == 1u << child {
            (*walk).twigs = vec4((*walk).twigs.yzw, (*walk).later_twigs.x);
            (*walk).later_twigs = vec4((*walk).later_twigs.yzw, 0u);
        }

        let node = neighbours_first_child(twig >> NEIGHBOURS_TWIG_SHIFT) + child;
        if neighbours_is_promising(probe, (*walk).nodes_start, node) {
            run.start = (node - (*walk).first_leaf) * NEIGHBOURS_LEAF_SIZE;
            run.end = run.start + NEIGHBOURS_LEAF_SIZE;
        }
    }
    return run;
}
