// find_buckets: one invocation finds one point's bucket of a grid, and counts it there.
// Reads    0 params; 1 positions; 2 stored_counts; 3 layers
// Writes   4 summary; 5 keys; 6 indices; 7 bucket_sizes (atomic)
// Expects  bucket_sizes cleared to zero
// Ensures  points that are left out sort last, and are in no bucket

#import gridworks::constants::GROUP_SIZE
#import gridworks::neighbours::layout::{neighbours_bucket, neighbours_cell}
#import gridworks::neighbours::points::{params, point_at, point_count, reset_summary}
#import gridworks::prelude::{U32_MAX, Workgroup, item_index}

@group(0) @binding(5) var<storage, read_write> keys: array<u32>;
@group(0) @binding(6) var<storage, read_write> indices: array<u32>;
@group(0) @binding(7) var<storage, read_write> bucket_sizes: array<atomic<u32>>;

@compute @workgroup_size(GROUP_SIZE)
fn find_buckets(group: Workgroup, @builtin(local_invocation_index) lane: u32) {
    let index = item_index(group, lane);
    if index == 0u {
        reset_summary();
    }
    if index >= point_count() {
        return;
    }

    let point = point_at(index);
    var key = U32_MAX;
    if point.layers != 0u {
        let cell = neighbours_cell(point.position, params.header.cell_scale);
        key = neighbours_bucket(cell, params.header.bucket_bits);
        atomicAdd(&bucket_sizes[key], 1u);
    }
    keys[index] = key;
    indices[index] = index;
}
