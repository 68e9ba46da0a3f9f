// The two sweeps. sweep.wgsl says which box finds which.
#pragma once

#include "bodies.cuh"

constexpr u32 LONG_RUN = 128;
constexpr u32 STAGED_CAPACITY = 1920;

// Pairs wait here, so that the group claims room for all of them with one atomic.
struct Stage {
    uint2 pairs[STAGED_CAPACITY];
    u32 count, start;
    // A bit for each tier that holds a box; none once the limit is passed, which ends all work.
    u64 tiers;
};

struct Sweep {
    SweepParams params;
    Bodies bodies;
    const Grid* __restrict__ grid;
    const u32* __restrict__ bucket_starts;
    const Entry* __restrict__ entries;
    uint2* pairs;
    Status* status;
    Stage& stage;

    u32 claim(u32 count) const {
        u32 start = atomicAdd(&status->pair_count, count);
        if (count > params.max_pairs - min(start, params.max_pairs)) status->over_limit = 1;
        return start;
    }

    void emit(u32 a, u32 b) const {
        uint2 pair = {min(a, b), max(a, b)};
        u32 slot = atomicAdd(&stage.count, 1);
        if (slot < STAGED_CAPACITY) {
            stage.pairs[slot] = pair;
        } else if (u32 place = claim(1); place < params.pair_capacity) {
            pairs[place] = pair;
        }
    }

    void begin() const {
        if (threadIdx.x == 0) {
            const volatile Status* now = status;
            u64 tiers = (u64)now->levels[1] << STATIC_TIER | now->levels[0];
            stage.count = 0;
            stage.tiers = now->over_limit ? 0 : tiers;
        }
        __syncthreads();
    }

    void flush() const {
        __syncthreads();
        u32 count = min(stage.count, STAGED_CAPACITY);
        if (threadIdx.x == 0) stage.start = claim(count);
        __syncthreads();
        u32 start = stage.start, fitting = min(count, params.pair_capacity - min(start, params.pair_capacity));
#pragma unroll 1
        for (u32 slot = threadIdx.x; slot < fitting; slot += GROUP_SIZE) pairs[start + slot] = stage.pairs[slot];
    }

    Entry entry_at(u32 index) const {
        int4 low = __ldg((const int4*)&entries[index]), high = __ldg((const int4*)&entries[index] + 1);
        return {{low.x, low.y, low.z}, (u32)low.w, {high.x, high.y, high.z}, (u32)high.w};
    }

    template <bool FILTERS> void test(const Entry& own, const Entry& other, u32 tag) const {
        // <=, not <: stacked boxes share a face exactly, and they must still be paired.
        bool meets = (FILTERS ? other.tag & ~NEEDS_FILTER : other.tag) == tag;
        EACH_AXIS meets &= (own.min[axis] <= other.max[axis]) & (other.min[axis] <= own.max[axis]);
        if (meets &&
            (!FILTERS || (own.tag | other.tag) < NEEDS_FILTER || accepts(bodies.at(own.id), bodies.at(other.id)))) {
            emit(own.id, other.id);
        }
    }

    // Tests either the short runs, or with the whole group the long ones. Returns whether it passed over any.
    template <bool FILTERS, bool LONG_RUNS> bool sweep_box(u32 index, u32 entry_count) const {
        Entry own = entry_at(index);
        Grid own_grid = *grid;
        Span span = span_of(own, own_grid);
        u32 own_tier = own.tag % (2 * STATIC_TIER), from_own = U32_MAX << own_tier % STATIC_TIER;
        u64 rest = stage.tiers & (own_tier < STATIC_TIER ? (u64)from_own << STATIC_TIER | from_own : from_own << 1);
        bool passed_over = false;
        for (; rest != 0; rest &= rest - 1) {
            u32 tier = __ffsll(rest) - 1, level = tier % STATIC_TIER, low[3], high[3], first[3];
            EACH_AXIS {
                low[axis] = span.low[axis] >> level;
                high[axis] = span.high[axis] >> level;
                // A box of this level starts at most one cell before the cells that it reaches.
                first[axis] = low[axis] - min(low[axis], axis == 2 ? SLABS_PER_CELL : 1);
            }
            // Of two boxes in one slab of a tier, the one in the earlier column or entry finds the other.
            u32 first_slab = tier == own_tier ? low[2] + 1 : first[2];
            for (u32 x = first[0], y = first[1]; y <= high[1]; y += x == high[0], x = x == high[0] ? first[0] : x + 1) {
                bool is_home = (tier == own_tier) & (x == low[0]) & (y == low[1]);
                first_slab -= is_home;
                u32 first_bucket = bucket_of(tier, {x, y, first_slab}, own_grid),
                    end_bucket = first_bucket + high[2] + 1 - first_slab;
                // A run that wraps around the table wraps around the entries too.
                bool wraps = end_bucket > params.bucket_count;
                u32 start = is_home ? index + 1 : __ldg(&bucket_starts[first_bucket]);
                u32 end =
                    __ldg(&bucket_starts[end_bucket - (wraps ? params.bucket_count : 0)]) + (wraps ? entry_count : 0);
                if ((end - start > LONG_RUN) != LONG_RUNS) {
                    passed_over = true;
                    continue;
                }
#pragma unroll 1
                for (u32 i = start + (LONG_RUNS ? threadIdx.x : 0); i < end; i += LONG_RUNS ? GROUP_SIZE : 1) {
                    test<FILTERS>(own, entry_at(min(i, i - entry_count)), column_tag(tier, x, y));
                }
            }
        }
        return passed_over;
    }

    template <bool FILTERS> void sweep_short_runs(u32* crowded) const {
        u32 index = item_index(), entry_count = bucket_starts[params.bucket_count];
        begin();
        if (index < entry_count && sweep_box<FILTERS, false>(index, entry_count))
            crowded[atomicAdd(&status->crowded_count, 1)] = index;
        flush();
    }

    void sweep_long_runs(const u32* crowded) const {
        for (u32 item = blockIdx.x; item < status->crowded_count; item += gridDim.x) {
            begin();
            if (stage.tiers == 0) return;
            sweep_box<true, true>(crowded[item], bucket_starts[params.bucket_count]);
            flush();
        }
    }
};

#define SWEEP_KERNEL(name, method)                                                                                     \
    KERNEL name(SweepParams params, const Aabb* boxes, const Traits* traits, const Grid* grid,                         \
                const u32* bucket_starts, const Entry* entries, uint2* pairs, Status* status, u32* crowded) {          \
        __shared__ Stage stage;                                                                                        \
        Sweep{params, {boxes, traits, params.has_traits}, grid, bucket_starts, entries, pairs, status, stage}.method(  \
            crowded);                                                                                                  \
    }

SWEEP_KERNEL(sweep, sweep_short_runs<false>)
SWEEP_KERNEL(sweep_filtered, sweep_short_runs<true>)
SWEEP_KERNEL(sweep_crowded, sweep_long_runs)
