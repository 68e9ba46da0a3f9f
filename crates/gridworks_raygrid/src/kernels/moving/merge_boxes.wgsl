// merge_boxes: one workgroup takes a tile of one level of the pyramid, and makes those above it.
// Reads    0 params; 1 pyramid: the level of `params.width` boxes
// Writes   1 pyramid: the levels above
//
// A box that covers anything past the last leaf is meaningless, and is never used.

#import gridworks::constants::{GROUP_SIZE, ITEMS_PER_GROUP}
#import gridworks::prelude::{Workgroup, group_index}
#import gridworks::raygrid::moving::boxes::{Bounds, box_union}

struct MergeParams {
    width: u32,
}

@group(0) @binding(0) var<uniform> params: MergeParams;
@group(0) @binding(1) var<storage, read_write> pyramid: array<Bounds>;

@compute @workgroup_size(GROUP_SIZE)
fn merge_boxes(group: Workgroup, @builtin(local_invocation_index) lane: u32) {
    var width = params.width;
    for (var tile_width = ITEMS_PER_GROUP / 2u; tile_width > 0u; tile_width /= 2u) {
        width /= 2u;
        let index = group_index(group) * tile_width + lane;
        if (lane < tile_width) & (index < width) {
            let parent = width + index;
            pyramid[parent] = box_union(pyramid[2u * parent], pyramid[2u * parent + 1u]);
        }
        storageBarrier();
    }
}
