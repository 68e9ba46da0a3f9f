// order_rays: one workgroup gives each of ITEMS_PER_GROUP rays a place among those of its bin, and
// each lane looks after one bin.
// Reads    0 params; 1 queue: what `count_bins` wrote
// Writes   1 queue: the order, placed_counts and open_count

#import gridworks::constants::{GROUP_SIZE, ITEMS_PER_GROUP}
#import gridworks::prelude::{Workgroup, group_index, group_prefix}
#import gridworks::raygrid::batch::{BIN_COUNT, MISS_BIN, Queue, params}
#import gridworks::slice::slice_count

@group(0) @binding(1) var<storage, read_write> queue: Queue;

// For each bin, how many of the tile's rays it has, and then the place of its next ray.
var<workgroup> tile_bins: array<atomic<u32>, BIN_COUNT>;

@compute @workgroup_size(GROUP_SIZE)
fn order_rays(group: Workgroup, @builtin(local_invocation_index) lane: u32) {
    let first = group_index(group) * ITEMS_PER_GROUP;
    let end = min(first + ITEMS_PER_GROUP, slice_count(params.rays, queue.ray_count));

    // The barriers of the prefix sum also stand between these zeros and the counting.
    atomicStore(&tile_bins[lane], 0u);
    let bin_start = group_prefix(lane, atomicLoad(&queue.bin_counts[lane])).before;
    if (first == 0u) & (lane == MISS_BIN) {
        queue.open_count = bin_start;
    }

    for (var index = first + lane; index < end; index += GROUP_SIZE) {
        let bin = queue.words[index];
        atomicAdd(&tile_bins[bin], 1u);
    }
    workgroupBarrier();

    // The tile claims a run of places in each bin.
    let count_in_tile = atomicLoad(&tile_bins[lane]);
    let placed_before = atomicAdd(&queue.placed_counts[lane], count_in_tile);
    atomicStore(&tile_bins[lane], bin_start + placed_before);
    workgroupBarrier();

    for (var index = first + lane; index < end; index += GROUP_SIZE) {
        let bin = queue.words[index];
        let place = atomicAdd(&tile_bins[bin], 1u);
        queue.words[params.rays.max_count + place] = index;
    }
}
