// Sorts the bodies into buckets: counts them, and once the counts are scanned, places them.
#pragma once

#include "bodies.cuh"

struct Home {
    Entry entry;
    u32 tier, bucket;
};

inline Home home_of(const Body& body, u32 id, const Grid& grid) {
    Entry entry = entry_of(body, id, grid.sweep_axis);
    Span span = span_of(entry, grid);
    u32 tier = tier_of(span, body.traits.is_static, grid), level = tier % STATIC_TIER;
    uint3 cell = {span.low[0] >> level, span.low[1] >> level, span.low[2] >> level};
    bool is_simple = body.traits.mask == U32_MAX && body.traits.radius == 0;
    entry.tag = column_tag(tier, cell.x, cell.y) | (is_simple ? 0 : NEEDS_FILTER);
    return {entry, tier, bucket_of(tier, cell, grid)};
}

KERNEL count_boxes(SweepParams params, const Aabb* boxes, const Traits* traits, const Grid* __restrict__ grid,
                 u32* bucket_sizes, u32* places, Status* status) {
    // Gathered in the group, or every box would queue for the same words of `status`.
    __shared__ u32 group_levels[2];
    if (threadIdx.x < 2) group_levels[threadIdx.x] = 0;
    __syncthreads();
    u32 id = item_index(), place;
    Body body = Bodies{boxes, traits, params.has_traits}.at(min(id, params.box_count - 1));
    bool is_counted = id < params.box_count && takes_part(body);
    if (is_counted) {
        Home home = home_of(body, id, *grid);
        place = atomicAdd(&bucket_sizes[home.bucket], 1);
        atomicOr(&group_levels[home.tier / STATIC_TIER], 1u << home.tier % STATIC_TIER);
    } else if (id < params.box_count && body.traits.layers != 0) {
        atomicAdd(&status->invalid_count, 1);
        atomicMax(&status->inverted_first_invalid, ~id);
    }
    __syncthreads();
    if (threadIdx.x < 2 && group_levels[threadIdx.x]) atomicOr(&status->levels[threadIdx.x], group_levels[threadIdx.x]);
    if (is_counted) places[id] = place;
}

// Two neighbouring lanes write the halves of one entry, which is one whole sector to the memory.
KERNEL place_boxes(SweepParams params, const Aabb* boxes, const Traits* traits, const Grid* __restrict__ grid,
                 const u32* __restrict__ bucket_starts, const u32* __restrict__ places, Entry* entries) {
    __shared__ Entry staged[GROUP_SIZE];
    u32 id = min(item_index(), params.box_count - 1), place = places[id], destination = U32_MAX;
    Body body = Bodies{boxes, traits, params.has_traits}.at(id);
    if (id == item_index() && takes_part(body)) {
        Home home = home_of(body, id, *grid);
        destination = bucket_starts[home.bucket] + place;
        staged[threadIdx.x] = home.entry;
    }
    __syncwarp();
    const uint4* halves = (const uint4*)&staged[warp_index() * WARP_SIZE];
#pragma unroll
    for (u32 round = 0; round < 2; round++) {
        u32 half = round * WARP_SIZE + warp_lane(), to = __shfl_sync(WHOLE_WARP, destination, half / 2);
        if (to != U32_MAX) ((uint4*)&entries[to])[half % 2] = halves[half];
    }
}
