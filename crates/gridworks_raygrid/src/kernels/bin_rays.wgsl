// Two kernels that order rays by where they start, so that those in flight together read a part of
// the scene that fits the cache. It is a counting sort. In both, one workgroup takes a tile of
// ITEMS_PER_GROUP rays, and each lane looks after one bin.
//
// count_bins: finds the bin of each ray, and counts the rays of each bin.
// Reads    0 params; 1 the tree; 2 rays
// Writes   3 queue: each ray's bin, and bin_counts
// Expects  the queue's counters cleared to zero
//
// order_rays: gives each ray a place among those of its bin.
// Reads    0 params; 3 queue: what count_bins wrote
// Writes   3 queue: the order, and placed_counts

#import gridworks::constants::{GROUP_SIZE, ITEMS_PER_GROUP}
#import gridworks::prelude::{Workgroup, group_index, group_prefix}
#import gridworks::raygrid::batch::{BIN_COUNT, Queue, params}
#import gridworks::raygrid::tree::{raygrid_tree, raygrid_tree_node}
#import gridworks::raygrid::vectors::raygrid_max_element
#import gridworks::slice::{slice_count, slice_word}

@group(0) @binding(2) var<storage, read> ray_words: array<f32>;
@group(0) @binding(3) var<storage, read_write> queue: Queue;

// For each bin, how many of the tile's rays it has. `order_rays` then keeps here the place of the
// bin's next ray.
var<workgroup> tile_bins: array<atomic<u32>, BIN_COUNT>;

// The indices of a workgroup's rays, from `first` up to `end`.
struct Tile {
    first: u32,
    end: u32,
}

fn tile_of(group: Workgroup) -> Tile {
    let first = group_index(group) * ITEMS_PER_GROUP;
    let ray_count = slice_count(params.rays, queue.ray_count);
    return Tile(first, min(first + ITEMS_PER_GROUP, ray_count));
}

fn origin_at(index: u32) -> vec3f {
    let word = slice_word(params.rays, index);
    return vec3(ray_words[word], ray_words[word + 1u], ray_words[word + 2u]);
}

// The unit vector along the first axis on which `size` is largest.
fn longest_axis(size: vec3f) -> vec3f {
    let is_longest = size == vec3(raygrid_max_element(size));
    let y_or_z = select(vec3(0.0, 0.0, 1.0), vec3(0.0, 1.0, 0.0), is_longest.y);
    return select(y_or_z, vec3(1.0, 0.0, 0.0), is_longest.x);
}

// Halves the scene's box along its longest side, once for each bit of the bin. Any bin is right, so
// a bad ray needs no care.
fn bin_of(origin: vec3f) -> u32 {
    let root = raygrid_tree_node(1u);
    var size = root.high - root.low;
    var offset = origin - root.low;
    // The leading 1 ends up as BIN_COUNT.
    var path = 1u;
    for (var bin_count = 1u; bin_count < BIN_COUNT; bin_count *= 2u) {
        let half_side = size * longest_axis(size) / 2.0;
        let is_upper = any((half_side > vec3(0.0)) & (offset > half_side));
        path = 2u * path + u32(is_upper);
        offset -= half_side * f32(is_upper);
        size -= half_side;
    }
    return path - BIN_COUNT;
}

@compute @workgroup_size(GROUP_SIZE)
fn count_bins(group: Workgroup, @builtin(local_invocation_index) lane: u32) {
    let tile = tile_of(group);
    atomicStore(&tile_bins[lane], 0u);
    workgroupBarrier();

    for (var index = tile.first + lane; index < tile.end; index += GROUP_SIZE) {
        let bin = bin_of(origin_at(index));
        queue.words[index] = bin;
        atomicAdd(&tile_bins[bin], 1u);
    }
    workgroupBarrier();

    atomicAdd(&queue.bin_counts[lane], atomicLoad(&tile_bins[lane]));
}

@compute @workgroup_size(GROUP_SIZE)
fn order_rays(group: Workgroup, @builtin(local_invocation_index) lane: u32) {
    // Both kernels have one list of bindings, so this one names those that it has no use for.
    _ = raygrid_tree.header.slack + ray_words[0];

    // The barriers of the prefix sum also stand between these zeros and the counting.
    let tile = tile_of(group);
    atomicStore(&tile_bins[lane], 0u);
    let bin_start = group_prefix(lane, atomicLoad(&queue.bin_counts[lane])).before;

    for (var index = tile.first + lane; index < tile.end; index += GROUP_SIZE) {
        let bin = queue.words[index];
        atomicAdd(&tile_bins[bin], 1u);
    }
    workgroupBarrier();

    // The tile claims a run of places in each bin.
    let count_in_tile = atomicLoad(&tile_bins[lane]);
    let placed_before = atomicAdd(&queue.placed_counts[lane], count_in_tile);
    atomicStore(&tile_bins[lane], bin_start + placed_before);
    workgroupBarrier();

    for (var index = tile.first + lane; index < tile.end; index += GROUP_SIZE) {
        let bin = queue.words[index];
        let place = atomicAdd(&tile_bins[bin], 1u);
        queue.words[params.rays.max_count + place] = index;
    }
}
