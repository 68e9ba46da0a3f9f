// The CUDA kernels that a live build has beyond those of any build. Each has the name, the arguments and the contract
// of its WGSL twin.

#include "prelude.cuh"
#include "float_points.cuh"
#include "octree.cuh"

struct CopyParams {
    u32 offset[3], shift, range_count, reads_intensity, writes_intensity, padding;
    // The first sample to read, the first to write, their count, and the first group.
    u32 ranges[RANGES_PER_LAUNCH][4];
};

KERNEL copy_ranges(const __grid_constant__ CopyParams params, const uint4* records, const u32* intensities,
                 uint4* copied_records, u32* copied_intensities) {
    u32 found = 0;
    for (u32 step = 1u << highest_bit(RANGES_PER_LAUNCH); step > 0; step /= 2) {
        u32 tried = min(found + step, params.range_count - 1);
        if (params.ranges[tried][3] <= blockIdx.x) found = tried;
    }
    const u32* range = params.ranges[found];
    u32 index = (blockIdx.x - range[3]) * GROUP_SIZE + threadIdx.x, from = range[0] + index, to = range[1] + index;
    if (index >= range[2]) return;
    uint4 record = records[from];
    auto moved = [&](u32 along, u32 axis) { return (along >> params.shift % 32) + params.offset[axis]; };
    copied_records[to] = {moved(record.x, 0), moved(record.y, 1), moved(record.z, 2), record.w};
    if (params.reads_intensity || params.writes_intensity)
        copied_intensities[to] = params.reads_intensity ? intensities[from] : 0;
}

KERNEL count_arrivals(u32 point_count, const uint4* points, const u32* __restrict__ children, u32* arrivals) {
    u32 slot = U32_MAX;
    if (item_index() < point_count) {
        uint4 point = points[item_index()];
        u32 node = 0, level = 0;
        do {
            slot = 8 * node + octant_of(point, level++);
            node = children[slot];
        } while (node != 0);
    }
    // Points in scan order come in runs, and one atomic counts a warp's share of each.
    u32 mates = __match_any_sync(WHOLE_WARP, slot);
    if (slot != U32_MAX && count_earlier(mates) == 0) atomicAdd(&arrivals[slot], __popc(mates));
}

struct PartParams {
    u32 bound[3], point_count, first_taken, has_intensity, padding[2];
};

KERNEL part_arrivals(PartParams params, const uint4* points, const u32* intensities, uint4* taken, u32* taken_intensities,
                   uint4* left, u32* left_intensities, u32* counts) {
    u32 index = item_index();
    if (index >= params.point_count) return;
    auto send = [&](u32 place, uint4* records, u32* own_intensities) {
        records[place] = points[index];
        if (params.has_intensity) own_intensities[place] = intensities[index];
    };
    if (is_before(points[index], {params.bound[0], params.bound[1], params.bound[2], 0}, false)) {
        send(params.first_taken + atomicAdd(&counts[0], 1), taken, taken_intensities);
    } else {
        send(atomicAdd(&counts[1], 1), left, left_intensities);
    }
}
