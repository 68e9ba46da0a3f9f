// Where the voxels are. find_voxels.wgsl gives the method; here a warp's vote finds who opens a voxel.
#pragma once

#include "octree.cuh"

// One thread's point.
struct Own {
    uint4 point;
    // The level of its leaf; 0 for a thread without a point.
    u32 depth;
    // The levels of cells that it shares with the point before it, and with the one after.
    u32 shared_before, shared_after;

    Own(BuildParams params, const uint4* __restrict__ points, const NodeRecord* nodes) : depth(0) {
        u32 index = item_index(), last = params.point_count - 1;
        point = points[min(index, last)];
        auto shared_with = [&](u32 other_index) {
            uint4 other = points[min(other_index, last)];
            return other_index > last ? 0 : __clz((point.x ^ other.x) | (point.y ^ other.y) | (point.z ^ other.z));
        };
        shared_before = shared_with(index - 1);
        shared_after = shared_with(index + 1);
        for (u32 node = 0; index <= last && (node = __ldg(&nodes[node].children[octant_of(point, depth)])) != 0;)
            depth++;
    }

    bool opens(u32 level) const { return level < depth && shared_before < level + GRID_LEVELS; }

    bool closes(u32 level) const { return level < depth && shared_after < level + GRID_LEVELS; }

    // Lane `l` gets a bit for each lane of its warp that opens a voxel at level `l`.
    u32 openers() const {
        u32 found = 0;
        for (u32 level = 0; __any_sync(WHOLE_WARP, level < depth); level++) {
            u32 ballot = __ballot_sync(WHOLE_WARP, opens(level));
            if (warp_lane() == level) found = ballot;
        }
        return found;
    }
};

KERNEL count_voxels(BuildParams params, const uint4* points, const NodeRecord* nodes, u32* tile_starts) {
    __shared__ u32 opened[GROUP_WARPS][WARP_SIZE];
    opened[warp_index()][warp_lane()] = __popc(Own(params, points, nodes).openers());
    __syncthreads();
    if (threadIdx.x >= MAX_DEPTH) return;
    u32 count = 0;
#pragma unroll
    for (u32 warp = 0; warp < GROUP_WARPS; warp++) count += opened[warp][threadIdx.x];
    tile_starts[threadIdx.x * gridDim.x + blockIdx.x] = count;
}

KERNEL measure_levels(BuildParams params, const u32* tile_starts, const u32* voxel_count, Status* status) {
    u32 level = threadIdx.x, tile_count = div_ceil(params.point_count, GROUP_SIZE);
    if (level == 0) status->voxel_count = *voxel_count;
    if (level >= MAX_DEPTH || *voxel_count > params.voxel_capacity) return;
    u32 first = tile_starts[level * tile_count],
        end = level + 1 < MAX_DEPTH ? tile_starts[(level + 1) * tile_count] : *voxel_count;
    status->first_voxels[level] = first;
    status->voxel_counts[level] = end - first;
}

KERNEL place_voxels(BuildParams params, const uint4* points, NodeRecord* nodes, const u32* __restrict__ tile_starts,
                  uint4* voxels, u32* codes, uint2* samples) {
    __shared__ u32 opened[GROUP_WARPS][WARP_SIZE];
    // Lane `l` keeps the index of the first voxel that its warp opens at level `l`.
    u32 warp_start = warp_lane() < MAX_DEPTH ? tile_starts[warp_lane() * gridDim.x + blockIdx.x] : 0;
    Own own(params, points, nodes);
    u32 openers = own.openers();
    opened[warp_index()][warp_lane()] = __popc(openers);
    __syncthreads();
#pragma unroll
    for (u32 warp = 0; warp < GROUP_WARPS - 1; warp++)
        warp_start += warp < warp_index() ? opened[warp][warp_lane()] : 0;
    // The index of the voxel that holds this thread's point.
    auto voxel_at = [&](u32 level) {
        return __shfl_sync(WHOLE_WARP, warp_start, level) +
               __popc(__shfl_sync(WHOLE_WARP, openers, level) << (31 - warp_lane())) - 1;
    };

    u32 node = 0, voxel = voxel_at(0);
    for (u32 level = 0; __any_sync(WHOLE_WARP, level < own.depth); level++) {
        u32 child = level < own.depth ? __ldg(&nodes[node].children[octant_of(own.point, level)]) : 0;
        u32 voxel_below = voxel_at(level + 1);
        bool from_points = level + 1 == own.depth, fits = voxel < params.voxel_capacity;
        u32 sample = from_points ? item_index() : voxel_below;
        if (own.opens(level)) {
            u32 half_cell = 1u << (31 - GRID_LEVELS - level);
            auto centre = [&](u32 along) { return (along & ~(half_cell - 1)) | half_cell; };
            if (fits) {
                voxels[voxel] = {centre(own.point.x), centre(own.point.y), centre(own.point.z), node};
                codes[voxel] = interleave(own.point, level, GRID_LEVELS);
                samples[voxel].x = sample;
            }
            if (own.shared_before <= level) nodes[child].first_stand_in = voxel;
        }
        if (own.closes(level)) {
            if (fits) samples[voxel].y = (sample + 1) | (from_points ? FROM_POINTS : 0);
            if (own.shared_after <= level) nodes[child].stand_in_end = voxel + 1;
        }
        node = child;
        voxel = voxel_below;
    }
}
