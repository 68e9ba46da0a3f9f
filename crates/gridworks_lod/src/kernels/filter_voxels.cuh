// Colours the voxels of one level. filter_voxels.wgsl gives the method.
#pragma once

#include "color.cuh"
#include "octree.cuh"

struct Ledger {
    Status status;
    ColorTables color_tables;
    // The voxels left for filter_crowded.
    u32 crowded[1];
};

// The bits of x in the code of a cell.
constexpr u32 X_BITS = 0x49249;

// The samples of some cells, as in `samples`.
struct Ranges {
    uint2 (&items)[27];
    u32 count, sample_count;
    // The end of the last. One that goes on from there only lengthens it.
    u32 end;

    void add(uint2 range) {
        if ((range.x | (range.y & FROM_POINTS)) == end && count > 0) items[count - 1].y = range.y;
        else items[count++] = range;
        end = range.y;
        sample_count += (range.y & ~FROM_POINTS) - range.x;
    }
};

struct Level {
    BuildParams params;
    const uint4* __restrict__ points;
    const NodeRecord* __restrict__ nodes;
    const u32* __restrict__ codes;
    const uint2* __restrict__ samples;
    const u32* __restrict__ point_intensities;
    uint4* voxels;
    u32* voxel_intensities;
    Ledger* ledger;
    ColorTables& tables;

    // The samples are of the level below, which no thread of this launch writes.
    uint4 sample_at(u32 index, uint2 range) const { return __ldg((range.y & FROM_POINTS ? points : voxels) + index); }

    u32 intensity_at(u32 index, uint2 range) const {
        return params.has_intensity ? __ldg((range.y & FROM_POINTS ? point_intensities : voxel_intensities) + index)
                                    : 0;
    }

    // The first voxel of an octant whose code is `code` or more. Codes rise by one at least from voxel to voxel, so the
    // answer is no further from a known voxel than the codes are apart.
    u32 find_code(u32 code, uint2 octant, u32 own, u32 own_code) const {
        bool ahead = code > own_code;
        u32 low = max(octant.x, ahead ? own + 1 : own - min(own, own_code - code));
        u32 high = min(octant.y, ahead ? own + (code - own_code) : own);
        while (low < high) {
            u32 middle = (low + high) / 2;
            if (__ldg(&codes[middle]) < code) low = middle + 1;
            else high = middle;
        }
        return low;
    }

    // The 27 cells around a voxel lie in 8 blocks of 2 x 2 x 2, and a block's voxels follow each other.
    void list_around(u32 voxel, u32 node, Ranges& ranges) const {
        u32 own_code = __ldg(&codes[voxel]), outward_code = 0, at_border = 0;
#pragma unroll
        for (u32 axis = 0; axis < 3; axis++) {
            u32 mask = X_BITS << axis, bits = own_code & mask;
            bool is_high = own_code >> axis & 1;
            outward_code |= (is_high ? (bits | ~mask) + 1 : bits - 1) & mask;
            at_border |= (bits == (is_high ? mask : 0)) << axis;
        }
#pragma unroll 1
        for (u32 block = 0; block < 8; block++) {
            u32 moved = block * X_BITS, nearest_code = (outward_code & moved) | (own_code & ~moved);
            u32 child = __ldg(&nodes[node].children[nearest_code >> (3 * GRID_LEVELS - 3)]);
            if ((block & at_border) || child == 0) continue;
            uint2 octant = __ldg((const uint2*)&nodes[child].first_stand_in);
            u32 first_code = nearest_code & (~7u | block), last_code = first_code | (7 & ~block);
#pragma unroll 1
            for (u32 other = find_code(first_code, octant, voxel, own_code); other < octant.y; other++) {
                u32 code = __ldg(&codes[other]);
                if (code > last_code) break;
                if (((code ^ nearest_code) & block) == 0) ranges.add(__ldg(&samples[other]));
            }
        }
    }

    // Calls `visit` for every `STRIDE`th sample of each range, from number `lane` on.
    template <u32 STRIDE, class Visit> void for_each_sample(const Ranges& ranges, u32 lane, Visit visit) const {
        uint2 range = {};
        for (u32 next = 0, index = 0;; index += STRIDE) {
            while (index >= (range.y & ~FROM_POINTS)) {
                if (next == ranges.count) return;
                range = ranges.items[next++];
                index = range.x + lane;
                // No range is empty.
                if (STRIDE == 1) break;
            }
            visit(sample_at(index, range), intensity_at(index, range));
        }
    }

    template <u32 STRIDE> Tally gather(uint4 own, const Ranges& ranges, u32 lane) const {
        Tally tally = {};
        if (params.color_filter == WEIGHTED) {
            u32 shift = 32 - GRID_LEVELS - highest_bit(CELL_STEPS);
            auto steps = [&](u32 along) { return along << params.stage >> shift; };
            for_each_sample<STRIDE>(ranges, lane, [&](uint4 sample, u32 intensity) {
                u32 x = steps(sample.x) - steps(own.x), y = steps(sample.y) - steps(own.y),
                    z = steps(sample.z) - steps(own.z);
                u32 square = x * x + y * y + z * z;
                if (square < CELL_STEPS * CELL_STEPS) add_sample(tally, tables, sample.w, intensity, weight_at(square));
            });
        } else {
            for_each_sample<STRIDE>(ranges, lane, [&](uint4 sample, u32 intensity) {
                if (params.color_filter == RANDOM)
                    tally = better_draw(tally, {(u64)lottery(sample) << 32 | sample.w, 0, 0, 0, intensity});
                else add_sample(tally, tables, sample.w, intensity, 1);
            });
        }
        return tally;
    }

    void list(u32 voxel, u32 node, Ranges& ranges) const {
        if (params.color_filter == WEIGHTED) list_around(voxel, node, ranges);
        else if (params.color_filter != FIRST) ranges.add(samples[voxel]);
    }

    void finish(u32 voxel, const Tally& tally) const {
        uint2 range = samples[voxel], filtered = {(u32)tally.red, (u32)tally.intensity};
        u32 first = sample_at(range.x, range).w;
        if (params.color_filter == FIRST) filtered = {first, intensity_at(range.x, range)};
        else if (params.color_filter != RANDOM) filtered = mean_of(tally, tables);
        voxels[voxel].w = (first & 0xff000000u) | (filtered.x & 0xffffff);
        if (params.has_intensity) voxel_intensities[voxel] = filtered.y;
    }

    void copy_tables() const {
        tables.linear[threadIdx.x] = ledger->color_tables.linear[threadIdx.x];
        tables.thresholds[threadIdx.x] = ledger->color_tables.thresholds[threadIdx.x];
        __syncthreads();
    }

    void filter_voxels() const {
        u32 count = ledger->status.voxel_counts[params.stage], first = ledger->status.first_voxels[params.stage];
        if (blockIdx.x * GROUP_SIZE >= count) return;
        copy_tables();
        for (u32 item = item_index(); item < count; item += gridDim.x * GROUP_SIZE) {
            u32 voxel = first + item;
            uint4 own = voxels[voxel];
            uint2 items[27];
            Ranges ranges = {items};
            list(voxel, own.w, ranges);
            if (ranges.sample_count > FEW_SAMPLES)
                ledger->crowded[atomicAdd(&ledger->status.crowded_counts[params.stage], 1)] = voxel;
            else finish(voxel, gather<1>(own, ranges, 0));
        }
    }

    void filter_crowded() const {
        __shared__ Tally tallies[GROUP_SIZE];
        u32 count = ledger->status.crowded_counts[params.stage], lane = threadIdx.x;
        if (blockIdx.x >= count) return;
        copy_tables();
        for (u32 item = blockIdx.x; item < count; item += gridDim.x) {
            u32 voxel = ledger->crowded[item];
            uint4 own = voxels[voxel];
            uint2 items[27];
            Ranges ranges = {items};
            list(voxel, own.w, ranges);
            Tally tally = gather<GROUP_SIZE>(own, ranges, lane);
#pragma unroll 1
            for (u32 half = GROUP_SIZE / 2; half > 0; half /= 2) {
                if (lane >= half && lane < 2 * half) tallies[lane] = tally;
                __syncthreads();
                if (lane >= half) continue;
                tally = params.color_filter == RANDOM ? better_draw(tally, tallies[lane + half])
                                                      : add_tallies(tally, tallies[lane + half]);
            }
            if (lane == 0) finish(voxel, tally);
            __syncthreads();
        }
    }
};

#define FILTER_KERNEL(name)                                                                                            \
    KERNEL name(BuildParams params, const uint4* points, const NodeRecord* nodes, const u32* codes,                    \
                const uint2* samples, const u32* point_intensities, uint4* voxels, u32* voxel_intensities,             \
                Ledger* ledger) {                                                                                      \
        __shared__ ColorTables tables;                                                                                 \
        Level{params, points, nodes, codes, samples, point_intensities, voxels, voxel_intensities, ledger, tables}     \
            .name();                                                                                                   \
    }

FILTER_KERNEL(filter_voxels)
FILTER_KERNEL(filter_crowded)
