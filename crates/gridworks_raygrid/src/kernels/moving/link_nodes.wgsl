// link_nodes: one invocation finds one child of one node, and its box.
// Reads    0 params; 2 counts; 3 leaves; 4 pyramid
// Writes   1 rows: the nodes
//
// Each node of the binary radix tree over the leaves finds its own span of them (Karras,
// "Maximizing Parallelism in the Construction of BVHs, Octrees, and k-d Trees", 2012), and takes
// its grandchildren for children. So only every second level is ever reached. A child's box comes
// from the pyramid, and no node waits for another.

#import gridworks::constants::{GROUP_SIZE, NODES_PER_GROUP}
#import gridworks::prelude::{Workgroup, group_index}
#import gridworks::raygrid::box_tree::RAYGRID_NO_CHILD
#import gridworks::raygrid::moving::boxes::{Bounds, box_union, empty_box}
#import gridworks::raygrid::moving::build::{TriangleCounts, leaf_count, params, slot_count}
#import gridworks::raygrid::moving::write_nodes::write_nodes

@group(0) @binding(2) var<storage, read> counts: TriangleCounts;
@group(0) @binding(3) var<storage, read> leaves: array<vec2u>;
@group(0) @binding(4) var<storage, read> pyramid: array<Bounds>;

// The leaves from `first` up to `end`.
struct Span {
    first: u32,
    end: u32,
}

// The highest bit in which two leaves differ, with their indices below their keys. An `other` that
// is no leaf, or has wrapped below 0, differs most.
fn difference(leaf: u32, key: u32, other: u32, count: u32) -> u32 {
    if other >= count {
        return 64u;
    }
    let key_bits = key ^ leaves[other].x;
    return select(firstLeadingBit(leaf ^ other), 32u + firstLeadingBit(key_bits), key_bits != 0u);
}

// How many steps from `leaf` stay among the leaves that differ from it by less than `limit`. They
// are fewer than `bound`, a power of two. A step is 1, or -1 as a wrapped number.
fn steps_within(leaf: u32, step: u32, limit: u32, bound: u32, count: u32) -> u32 {
    let key = leaves[leaf].x;
    var steps = 0u;
    for (var stride = bound / 2u; stride > 0u; stride /= 2u) {
        if difference(leaf, key, leaf + step * (steps + stride), count) < limit {
            steps += stride;
        }
    }
    return steps;
}

// A node's span starts or ends at the leaf with its index.
fn span_of(node: u32, count: u32) -> Span {
    let key = leaves[node].x;
    let before = difference(node, key, node - 1u, count);
    let after = difference(node, key, node + 1u, count);
    let step = select(0xffffffffu, 1u, after < before);
    let limit = max(before, after);

    var bound = 2u;
    while difference(node, key, node + step * bound, count) < limit {
        bound *= 4u;
    }
    let other_end = node + step * steps_within(node, step, limit, bound, count);
    return Span(min(node, other_end), max(node, other_end) + 1u);
}

// Splits leaves at the highest bit in which they differ. One leaf is its own first half.
fn half_of(span: Span, is_second: bool, count: u32) -> Span {
    var middle = span.end;
    if span.end - span.first > 1u {
        let last = span.end - 1u;
        let limit = difference(span.first, leaves[span.first].x, last, count);
        let bound = 2u << firstLeadingBit(last - span.first);
        middle = span.first + steps_within(span.first, 1u, limit, bound, count) + 1u;
    }
    return Span(select(span.first, middle, is_second), select(middle, span.end, is_second));
}

fn box_of(span: Span) -> Bounds {
    var bounds = empty_box();
    var first = params.pyramid_width + span.first;
    var end = params.pyramid_width + span.end;
    while first < end {
        // Where an end is even, the box that it gets lies within the span all the same.
        bounds = box_union(bounds, box_union(pyramid[first], pyramid[end - 1u]));
        first = (first + 1u) / 2u;
        end /= 2u;
    }
    return bounds;
}

@compute @workgroup_size(GROUP_SIZE)
fn link_nodes(group: Workgroup, @builtin(local_invocation_index) lane: u32) {
    let count = leaf_count(counts);
    // Even a tree without leaves has a root.
    let node_count = max(count, 2u) - 1u;
    let first_node = min(group_index(group) * NODES_PER_GROUP, node_count);
    let group_node_count = min(node_count - first_node, NODES_PER_GROUP);

    var span = Span(0u, 0u);
    let is_second_quarter = (lane & 1u) != 0u;
    if (lane / 4u < group_node_count) & (count > 0u) {
        let half_span = half_of(span_of(first_node + lane / 4u, count), (lane & 2u) != 0u, count);
        span = half_of(half_span, is_second_quarter, count);
    }

    var child = RAYGRID_NO_CHILD;
    if span.end - span.first == 1u {
        child = leaves[span.first].y;
    } else if span.end > span.first {
        child = params.root + select(span.end - 1u, span.first, is_second_quarter);
    }
    let first_written = params.root + first_node;
    write_nodes(lane, first_written, group_node_count, child, box_of(span), slot_count(counts));
}
