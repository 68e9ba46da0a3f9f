// The exact transform along x. A warp's vote makes each word of a row's mask.
#pragma once

#include "field.cuh"

constexpr u32 WORDS = MAX_SIDE / WARP_SIZE;
// Far enough to lose to any column, in either direction.
constexpr int FAR = 4 * MAX_SIDE;

KERNEL solve_rows(FieldParams params, const u32* __restrict__ labels, u32* __restrict__ nearest) {
    // A bit for each site, and for each word, the last site before it and the first after it.
    __shared__ u32 bits[WORDS];
    __shared__ int beyond[2][WORDS];
    __shared__ int outermost[2];

    int width = params.size[0];
    u32 word_count = div_ceil(width, WARP_SIZE), first = blockIdx.x * width;
    constexpr u32 LOADS = 4;
    for (u32 word = warp_index(); word < word_count; word += LOADS * GROUP_WARPS) {
        bool is_site[LOADS];
#pragma unroll
        for (u32 i = 0; i < LOADS; i++) {
            int x = (word + i * GROUP_WARPS) * WARP_SIZE + warp_lane();
            is_site[i] = starts_at(params.from_labels, labels[first + min(x, width - 1)]) & (x < width);
        }
#pragma unroll
        for (u32 i = 0; i < LOADS; i++) {
            u32 ballot = __ballot_sync(WHOLE_WARP, is_site[i]);
            if (warp_lane() == 0) bits[word + i * GROUP_WARPS] = ballot;
        }
    }
    __syncthreads();

    // One warp carries the last site forwards. Another carries the first backwards, negated, so both take maxima.
    if (warp_index() < 2) {
        bool is_back = warp_index() == 1;
        int carried = -FAR;
        for (u32 done = 0; done < word_count; done += WARP_SIZE) {
            u32 step = done + warp_lane(), word = is_back ? word_count - 1 - step : step;
            u32 own = step < word_count ? bits[word] : 0;
            int site =
                is_back ? -(int)(word * WARP_SIZE + lowest_bit(own)) : (int)(word * WARP_SIZE + highest_bit(own));
            int through = max(carried, warp_scan(own ? site : -FAR, [](int a, int b) { return max(a, b); }));
            int before = __shfl_up_sync(WHOLE_WARP, through, 1);
            if (step < word_count) beyond[is_back][word] = warp_lane() == 0 ? carried : before;
            carried = __shfl_sync(WHOLE_WARP, through, WARP_SIZE - 1);
        }
        if (warp_lane() == 0) outermost[is_back] = params.wraps[0] ? carried - width : -FAR;
    }
    __syncthreads();

    u32 start = pack(params, {0, blockIdx.x % params.size[1], blockIdx.x / params.size[1]});
    int round_left = outermost[0], round_right = outermost[1];
#pragma unroll 2
    for (int x = threadIdx.x; x < width; x += GROUP_SIZE) {
        u32 word = x / WARP_SIZE, below = bits[word] << (31 - warp_lane()), above = bits[word] >> warp_lane();
        int left = below ? x - __clz(below) : max(beyond[0][word], round_left);
        int right = above ? x + (int)lowest_bit(above) : -max(beyond[1][word], round_right);
        Offer best = min(offer_of(x - left, left < 0 ? left + width : left),
                         offer_of(right - x, right >= width ? right - width : right));
        nearest[first + x] = square_of(best) > width ? NONE : start | (u32)best;
    }
}
