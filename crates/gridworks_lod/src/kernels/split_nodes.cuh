// Finds the nodes one level down. A warp takes one octant of one node, and its search tries a place for each lane.
#pragma once

#include "octree.cuh"

inline bool is_inner(BuildParams params, const uint4* points, const u32 (*guides)[8], u32 first, u32 end) {
    if (params.guide_count != 0) {
        u32 guide = 0;
        bool is_guided = true;
        for (u32 level = 0; level < params.stage && is_guided; level++) {
            guide = guides[guide][octant_of(points[first], level)];
            is_guided = guide != FREE && guide != KEPT;
        }
        if (is_guided || guide == KEPT) return is_guided;
    }
    return end - first > params.max_leaf_points;
}

// The first point of a range in this octant or a later one, and the same for the next octant.
inline uint2 octant_range(const uint4* __restrict__ points, u32 level, u32 first, u32 end, u32 octant) {
    constexpr u32 LOG_WARP_SIZE = 5;
    u32 found[] = {first, first};
#pragma unroll 1
    for (u32 step = 1u << highest_bit(end - first) / LOG_WARP_SIZE * LOG_WARP_SIZE; step > 0; step /= WARP_SIZE) {
        bool is_earlier[2];
#pragma unroll
        for (u32 i = 0; i < 2; i++) {
            u64 tried = found[i] + (u64)step * (warp_lane() + 1);
            is_earlier[i] = (tried <= end) & (octant_of(points[min(tried, (u64)end) - 1], level) < octant + i);
        }
#pragma unroll
        for (u32 i = 0; i < 2; i++) found[i] += step * __popc(__ballot_sync(WHOLE_WARP, is_earlier[i]));
    }
    return {found[0], found[1]};
}

KERNEL split_nodes(BuildParams params, const uint4* points, NodeRecord* nodes, Status* status, const u32 (*guides)[8]) {
    static_assert(MAX_DEPTH <= WARP_SIZE && GROUP_WARPS == 8, "a lane counts each level, and a group takes one node");
    u32 below_lane = warp_lane() < params.stage ? status->child_counts[warp_lane()] : 0;
    u32 node_end = 1 + warp_reduce(below_lane, [](u32 a, u32 b) { return a + b; });
    u32 first_node = params.stage == 0 ? 0 : node_end - __shfl_sync(WHOLE_WARP, below_lane, params.stage - 1);
    for (u32 node = first_node + blockIdx.x; node < node_end; node += gridDim.x) {
        u32 first = node == 0 ? 0 : nodes[node].first_point,
            end = node == 0 ? params.point_count : nodes[node].point_end;
        bool splits = first < end && is_inner(params, points, guides, first, end);
        uint2 own = splits ? octant_range(points, params.stage, first, end, warp_index()) : uint2{};
        if (warp_lane() == 0) {
            u32 child = own.x < own.y ? node_end + atomicAdd(&status->child_counts[params.stage], 1) : 0;
            if (child != 0) nodes[child] = {own.x, own.y};
            nodes[node].children[warp_index()] = child;
        }
        if (node == 0 && threadIdx.x == 0) nodes[0].first_point = first, nodes[0].point_end = end;
    }
}
