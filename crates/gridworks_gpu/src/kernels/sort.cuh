// The sort. Its count may be held in a buffer, so each group loops over tiles.
#pragma once

#include "scan.cuh"

static_assert(DIGITS == GROUP_SIZE, "each thread looks after one digit");

inline u32 digit_of(TileParams params, u32 key) {
    return (key >> params.shift) % DIGITS;
}

KERNEL count_digits(TileParams params, const u32* held_counts, const u32* __restrict__ keys, u32* digit_counts) {
    __shared__ u32 histogram[DIGITS];
    u32 count = item_count(params, held_counts);
    for (u32 tile = blockIdx.x; tile < div_ceil(count, TILE_ITEMS); tile += gridDim.x) {
        u32 rest = count - tile * TILE_ITEMS;
        Quads own(keys + tile * TILE_ITEMS, rest);
        histogram[threadIdx.x] = 0;
        __syncthreads();
#pragma unroll
        for (uint4 quad : own.quads) {
            u32 items[] = {quad.x, quad.y, quad.z, quad.w};
#pragma unroll
            for (u32 key : items) atomicAdd(&histogram[digit_of(params, key)], 1);
        }
        __syncthreads();
        // The padding of the last tile was counted as zeros.
        u32 padding = threadIdx.x == 0 ? TILE_ITEMS - min(rest, TILE_ITEMS) : 0;
        digit_counts[threadIdx.x * tile_capacity(params) + tile] = histogram[threadIdx.x] - padding;
    }
}

// The lanes with the same digit. Unlike `__match_any_sync`, a vote for each bit costs the same however many digits
// differ.
inline u32 mates_of(u32 digit) {
    u32 mates = WHOLE_WARP;
#pragma unroll
    for (u32 bit = 1; bit < DIGITS; bit *= 2) {
        // In C++, the compiler tests each bit twice.
        u32 agreeing;
        asm volatile(
            "{ .reg .pred set; setp.ne.u32 set, %1, 0; vote.sync.ballot.b32 %0, set, -1; @!set not.b32 %0, %0; }"
            : "=r"(agreeing)
            : "r"(digit & bit));
        mates &= agreeing;
    }
    return mates;
}

// Each warp ranks a consecutive part of the tile.
KERNEL scatter_digits(TileParams params, const u32* held_counts, const u32* __restrict__ digit_starts,
                    const u32* __restrict__ digit_totals, const u32* keys, const u32* values, u32* sorted_keys,
                    u32* sorted_values) {
    // How often each warp has met each digit, and then where those start in the sorted tile.
    __shared__ u32 warp_counts[GROUP_WARPS][DIGITS];
    __shared__ uint2 staged[TILE_ITEMS];
    // From a place in the sorted tile to the place in the output, for each digit.
    __shared__ u32 digit_offsets[DIGITS];

    u32 count = item_count(params, held_counts), tile_count = div_ceil(count, TILE_ITEMS);
    if (blockIdx.x >= tile_count) return;
    u32 before_digit = group_prefix(digit_totals[threadIdx.x]).before;
    u32* own_counts = warp_counts[warp_index()];
    for (u32 tile = blockIdx.x; tile < tile_count; tile += gridDim.x) {
        u32 first = tile * TILE_ITEMS, rest = count - first;
        u32 digit_start = before_digit + digit_starts[threadIdx.x * tile_capacity(params) + tile];
        // The padding of the last tile has the highest digit, so it sorts behind every real key.
        uint2 own[ITEMS_PER_LANE];
#pragma unroll
        for (u32 i = 0; i < ITEMS_PER_LANE; i++) {
            u32 slot = (warp_index() * ITEMS_PER_LANE + i) * WARP_SIZE + warp_lane();
            own[i] = slot < rest ? uint2{keys[first + slot], values[first + slot]} : uint2{U32_MAX, 0};
        }
#pragma unroll
        for (u32 digit = 0; digit < DIGITS; digit += WARP_SIZE) own_counts[digit + warp_lane()] = 0;

        u32 ranks[ITEMS_PER_LANE];
#pragma unroll
        for (u32 i = 0; i < ITEMS_PER_LANE; i++) {
            u32 digit = digit_of(params, own[i].x), mates = mates_of(digit);
            __syncwarp();
            ranks[i] = own_counts[digit] + count_earlier(mates);
            __syncwarp();
            if (mates >> warp_lane() == 1) own_counts[digit] = ranks[i] + 1;
        }
        __syncthreads();

        u32 before_warp[GROUP_WARPS], digit_count = 0;
#pragma unroll
        for (u32 warp = 0; warp < GROUP_WARPS; warp++) {
            before_warp[warp] = digit_count;
            digit_count += warp_counts[warp][threadIdx.x];
        }
        u32 start = group_prefix(digit_count).before;
        digit_offsets[threadIdx.x] = digit_start - start;
#pragma unroll
        for (u32 warp = 0; warp < GROUP_WARPS; warp++) warp_counts[warp][threadIdx.x] = start + before_warp[warp];
        __syncthreads();

#pragma unroll
        for (u32 i = 0; i < ITEMS_PER_LANE; i++) staged[own_counts[digit_of(params, own[i].x)] + ranks[i]] = own[i];
        __syncthreads();
#pragma unroll
        for (u32 i = 0; i < ITEMS_PER_LANE; i++) {
            u32 slot = i * GROUP_SIZE + threadIdx.x;
            uint2 item = staged[slot];
            u32 place = digit_offsets[digit_of(params, item.x)] + slot;
            if (slot < rest) {
                sorted_keys[place] = item.x;
                sorted_values[place] = item.y;
            }
        }
    }
}
