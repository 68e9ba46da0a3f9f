// fit_leaves: one invocation finds the slots of one leaf, and their box.
// Reads    0 params; 1 rows: the gathered corners; 2 counts; 3 keys, sorted
// Writes   4 leaves: the key of each leaf's first triangle, and the leaf as a child;
//          5 pyramid: its lowest level

#import gridworks::constants::{GROUP_SIZE, LEAF_WINDOW}
#import gridworks::prelude::{Workgroup, item_index}
#import gridworks::raygrid::box_tree::raygrid_leaf
#import gridworks::raygrid::moving::boxes::{Bounds, box_around, box_union, empty_box, padded}
#import gridworks::raygrid::moving::build::{TriangleCounts, leaf_count, params, slot_count}

@group(0) @binding(1) var<storage, read> rows: array<vec4f>;
@group(0) @binding(2) var<storage, read> counts: TriangleCounts;
@group(0) @binding(3) var<storage, read> keys: array<u32>;
@group(0) @binding(4) var<storage, read_write> leaves: array<vec2u>;
@group(0) @binding(5) var<storage, read_write> pyramid: array<Bounds>;

// The slot in a leaf's window whose key differs most from the one before, or the last of several.
// Past the last leaf, it is the number of slots.
fn leaf_start(leaf: u32) -> u32 {
    if leaf == 0u {
        return 0u;
    }
    let first = (leaf - 1u) * LEAF_WINDOW + 1u;
    let end = min(first + LEAF_WINDOW, slot_count(counts));
    var start = slot_count(counts);
    var largest_jump = 0u;
    for (var slot = first; slot < end; slot++) {
        let jump = keys[slot - 1u] ^ keys[slot];
        if jump >= largest_jump {
            largest_jump = jump;
            start = slot;
        }
    }
    return start;
}

@compute @workgroup_size(GROUP_SIZE)
fn fit_leaves(group: Workgroup, @builtin(local_invocation_index) lane: u32) {
    let leaf = item_index(group, lane);
    if leaf >= leaf_count(counts) {
        return;
    }

    let start = leaf_start(leaf);
    let end = leaf_start(leaf + 1u);
    var bounds = empty_box();
    for (var slot = start; slot < end; slot++) {
        let row = params.first_vertex + 3u * slot;
        let triangle_box = box_around(rows[row].xyz, rows[row + 1u].xyz, rows[row + 2u].xyz);
        bounds = box_union(bounds, triangle_box);
    }
    leaves[leaf] = vec2(keys[start], raygrid_leaf(start, end - start));
    pyramid[params.pyramid_width + leaf] = padded(bounds);
}
