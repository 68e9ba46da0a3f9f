// What the two kernels of the listing share. The voxels are cut into batches, one for each workgroup.

struct ListParams {
    region: Region,
    first_voxel: u32,
    voxel_capacity: u32,
    batch_count: u32,
    column_count: u32,
}

@group(0) @binding(0) var<uniform> params: ListParams;
@group(0) @binding(1) var<storage, read> voxel_starts: array<u32>;

// The last column from `first` to `last` that starts at or before `voxel`. Empty columns are passed over.
fn column_of(voxel: u32, first: u32, last: u32) -> u32 {
    var low = first;
    var high = last;
    while low < high {
        let middle = (low + high + 1u) / 2u;
        let reached = voxel_starts[middle] <= voxel;
        low = select(low, middle, reached);
        high = select(middle - 1u, high, reached);
    }
    return low;
}
