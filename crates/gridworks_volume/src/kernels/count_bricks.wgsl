// count_bricks: one invocation tells whether one brick of the slab is kept, and has a mask.
// Reads    0 params; 1 slab_masks
// Writes   2 brick_counts; 3 mask_counts, each 0 or 1

#import gridworks::constants::GROUP_SIZE
#import gridworks::prelude::{Workgroup, item_index}
#import gridworks::volume::mesh_slab::{Mask, is_empty, is_full, params}

@group(0) @binding(1) var<storage, read> slab_masks: array<Mask>;
@group(0) @binding(2) var<storage, read_write> brick_counts: array<u32>;
@group(0) @binding(3) var<storage, read_write> mask_counts: array<u32>;

@compute @workgroup_size(GROUP_SIZE)
fn count_bricks(group: Workgroup, @builtin(local_invocation_index) lane: u32) {
    let index = item_index(group, lane);
    if index >= params.brick_count {
        return;
    }
    let mask = slab_masks[index];
    let is_kept = !is_empty(mask);
    brick_counts[index] = u32(is_kept);
    mask_counts[index] = u32(is_kept & !is_full(mask));
}
