// Puts the points in the order of their keys: by a radix sort of the first word, then by rank in short runs
// (place_points.wgsl), and by further sorts in long ones (long_runs.wgsl).
#pragma once

#include "octree.cuh"

KERNEL key_points(BuildParams params, const uint4* __restrict__ unsorted, u32* keys, u32* order) {
    u32 index = item_index();
    if (index >= params.point_count) return;
    keys[index] = key_word(unsorted[index], 0);
    order[index] = index;
}

constexpr u32 SHORT_RUN = 128;
constexpr u32 WINDOW = GROUP_SIZE + 2 * SHORT_RUN;
static_assert(WINDOW == 2 * GROUP_SIZE, "each thread has one slot of its own and one at a side");

// The run around `slot`, cut off at the ends of the window.
inline uint2 run_around(const u32* run_starts, u32 slot) {
    u32 up_to_own = U32_MAX >> (31 - slot % 32), word = slot / 32, bits = run_starts[word] & up_to_own;
    while (bits == 0 && word > 0) bits = run_starts[--word];
    u32 first = word * 32 + highest_bit(bits | 1);
    word = slot / 32;
    bits = run_starts[word] & ~up_to_own;
    while (bits == 0 && word + 1 < WINDOW / 32) bits = run_starts[++word];
    return {first, bits ? word * 32 + lowest_bit(bits) : WINDOW};
}

KERNEL place_points(BuildParams params, const uint4* __restrict__ unsorted, const u32* __restrict__ keys,
                  const u32* __restrict__ order, uint4* __restrict__ points, u32* long_points, Status* status,
                  const u32* __restrict__ unsorted_intensities, u32* intensities) {
    // The next ten levels of the group's own points, and of those on either side that share a run with one.
    __shared__ u32 tails[WINDOW];
    __shared__ u32 run_starts[WINDOW / 32];

    // Wraps below zero in the first group, where those slots are never used.
    u32 window_start = blockIdx.x * GROUP_SIZE - SHORT_RUN, count = params.point_count;
    u32 slot = SHORT_RUN + threadIdx.x, side_slot = threadIdx.x + (threadIdx.x < SHORT_RUN ? 0 : GROUP_SIZE);
    u32 index = window_start + slot, side_index = window_start + side_slot;
    u32 nearest_own = window_start + (threadIdx.x < SHORT_RUN ? SHORT_RUN : SHORT_RUN + GROUP_SIZE - 1);
    auto key_at = [&](u32 at) { return keys[min(at, count - 1)]; };
    auto starts_run = [&](u32 at) {
        return (at == 0) | (at == count) | ((at < count) & (key_at(at) != key_at(at - 1)));
    };
    auto intensity_of = [&](u32 source) { return params.has_intensity ? unsorted_intensities[source] & 0xffff : 0; };

    u32 source = order[min(index, count - 1)], side_source = order[min(side_index, count - 1)];
    bool shares_run = (max(side_index, nearest_own) < count) & (key_at(side_index) == key_at(nearest_own));
    u32 own_starts = __ballot_sync(WHOLE_WARP, starts_run(index)),
        side_starts = __ballot_sync(WHOLE_WARP, starts_run(side_index));
    uint4 point = unsorted[source];
    if (shares_run) tails[side_slot] = interleave(unsorted[side_source], 10, 10);
    u32 tail = tails[slot] = interleave(point, 10, 10);
    if (warp_lane() == 0) run_starts[slot / 32] = own_starts, run_starts[side_slot / 32] = side_starts;
    __syncthreads();
    if (index >= count) return;

    uint2 run = run_around(run_starts, slot);
    if (run.y - run.x > SHORT_RUN) {
        long_points[atomicAdd(&status->long_count, 1)] = source;
        return;
    }
    u32 place = window_start + run.x, same_count = 0, intensity = intensity_of(source);
#pragma unroll 2
    for (u32 other = run.x; other < run.y; other++) {
        place += tails[other] < tail;
        same_count += tails[other] == tail;
    }
    // The tail nearly always decides.
#pragma unroll 1
    for (u32 other = run.x; same_count > 1 && other < run.y; other++) {
        if (tails[other] != tail) continue;
        u32 other_source = order[window_start + other], other_intensity = intensity_of(other_source);
        place += is_before(unsorted[other_source], point,
                           other_intensity == intensity ? other < slot : other_intensity < intensity);
    }
    points[place] = point;
    if (params.has_intensity) intensities[place] = intensity;
}

KERNEL key_long_points(BuildParams params, const uint4* unsorted, const u32* long_points, const Status* status,
                     u32* long_keys, const u32* unsorted_intensities) {
#pragma unroll 1
    for (u32 index = item_index(), count = status->long_count; index < count; index += gridDim.x * GROUP_SIZE) {
        u32 source = long_points[index];
        long_keys[index] =
            params.stage == 4 ? unsorted_intensities[source] & 0xffff : key_word(unsorted[source], params.stage);
    }
}

KERNEL place_long_points(BuildParams params, const uint4* unsorted, const u32* long_points, const Status* status,
                       const u32* long_keys, const u32* unsorted_intensities, const u32* keys, uint4* points,
                       u32* intensities) {
#pragma unroll 1
    for (u32 index = item_index(), count = status->long_count; index < count; index += gridDim.x * GROUP_SIZE) {
        // Where the run starts among all points, and among the long ones.
        u32 key = long_keys[index], start = 0, long_start = 0;
#pragma unroll 1
        for (u32 step = 1u << highest_bit(params.point_count); step > 0; step /= 2) {
            if (start + step <= params.point_count && keys[start + step - 1] < key) start += step;
            if (long_start + step <= index && long_keys[long_start + step - 1] < key) long_start += step;
        }
        u32 source = long_points[index], place = start + index - long_start;
        points[place] = unsorted[source];
        if (params.has_intensity) intensities[place] = unsorted_intensities[source] & 0xffff;
    }
}
