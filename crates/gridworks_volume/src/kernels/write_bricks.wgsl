// write_bricks: one invocation writes one brick of the slab, unless that is empty.
// Reads    0 params; 1 slab_masks; 2 brick_starts; 3 mask_starts
// Writes   4 bricks; 5 masks
// Ensures  no write past `params.brick_capacity` or `params.mask_capacity`

#import gridworks::constants::GROUP_SIZE
#import gridworks::prelude::{U32_MAX, Workgroup, item_index}
#import gridworks::volume::mesh_slab::{Mask, is_empty, is_full, params}

// `bricks/brick.rs` describes each field.
struct Brick {
    place: vec3u,
    id: u32,
    mask_start: u32,
    palette_start: u32,
    index_start: u32,
    index_bits: u32,
}

@group(0) @binding(1) var<storage, read> slab_masks: array<Mask>;
@group(0) @binding(2) var<storage, read> brick_starts: array<u32>;
@group(0) @binding(3) var<storage, read> mask_starts: array<u32>;
@group(0) @binding(4) var<storage, read_write> bricks: array<Brick>;
@group(0) @binding(5) var<storage, read_write> masks: array<Mask>;

@compute @workgroup_size(GROUP_SIZE)
fn write_bricks(group: Workgroup, @builtin(local_invocation_index) lane: u32) {
    let index = item_index(group, lane);
    if index >= params.brick_count {
        return;
    }
    let mask = slab_masks[index];
    if is_empty(mask) {
        return;
    }

    var mask_start = U32_MAX;
    if !is_full(mask) {
        let mask_index = mask_starts[index];
        mask_start = 16u * mask_index;
        if mask_index < params.mask_capacity {
            masks[mask_index] = mask;
        }
    }

    let stack = index / params.size.y;
    let layer = params.first_layer + stack / params.size.x;
    let place = vec3(stack % params.size.x, index % params.size.y, layer);
    let brick_index = brick_starts[index];
    if brick_index < params.brick_capacity {
        bricks[brick_index] = Brick(place, params.id, mask_start, 0u, 0u, 0u);
    }
}
