// One group takes the grid from the quantiles of a sample. See choose_grid.wgsl.
#pragma once

#include "bodies.cuh"

// What is known of each sampled body: its low corner, its sides, and its longest side.
constexpr u32 LOWS = 0, SIDES = 3, LONGEST = 6, MEASURES = 7;
constexpr u32 SAMPLES_PER_LANE = GROUP_SIZE / WARP_SIZE;
static_assert(MEASURES <= GROUP_WARPS, "a warp sorts each measure");

// Batcher's bitonic network over one warp's registers. Lane `l` ends with the values of rank `i * WARP_SIZE + l`.
inline void sort_in_warp(float (&values)[SAMPLES_PER_LANE]) {
#pragma unroll
    for (u32 run = 2; run <= GROUP_SIZE; run *= 2) {
#pragma unroll
        for (u32 step = run / 2; step >= WARP_SIZE; step /= 2) {
#pragma unroll
            for (u32 i = 0; i < SAMPLES_PER_LANE; i++) {
                u32 other = i ^ step / WARP_SIZE;
                if (other < i) continue;
                float low = fminf(values[i], values[other]), high = fmaxf(values[i], values[other]);
                values[i] = i * WARP_SIZE & run ? high : low;
                values[other] = i * WARP_SIZE & run ? low : high;
            }
        }
#pragma unroll 1
        for (u32 step = min(run, WARP_SIZE) / 2; step > 0; step /= 2) {
#pragma unroll
            for (u32 i = 0; i < SAMPLES_PER_LANE; i++) {
                u32 rank = i * WARP_SIZE + warp_lane();
                float other = __shfl_xor_sync(WHOLE_WARP, values[i], step);
                values[i] = !(rank & run) == !(rank & step) ? fminf(values[i], other) : fmaxf(values[i], other);
            }
        }
    }
}

struct Sample {
    // For each axis: the lows at the 2nd, 25th, 75th and 98th percentile.
    float quantiles[4][3];
    float widest_typical[3], small_sides[3];
};

inline float most(const float (&v)[3]) {
    return fmaxf(fmaxf(v[0], v[1]), v[2]);
}

inline Grid lay_grid(SweepParams params, const Sample& sample, u32 sized_count) {
    const auto& quantiles = sample.quantiles;
    float cells[3], middles[3], spreads[3], shares[3];
    EACH_AXIS {
        cells[axis] = 1.03f * sample.widest_typical[axis];
        middles[axis] = quantiles[2][axis] - quantiles[1][axis];
    }
    float least_cell = fmaxf(sized_count > 0 ? most(cells) / 16 : most(middles) / 1048576, 1e-20f);
    int lows[3], highs[3];
    EACH_AXIS {
        cells[axis] = fmaxf(cells[axis], least_cell);
        spreads[axis] = __fdividef(middles[axis], cells[axis]);
        float resolvable = fmaxf(fmaxf(fabsf(quantiles[1][axis]), fabsf(quantiles[2][axis])) / 1048576, 1e-20f);
        shares[axis] = __fdividef(fmaxf(sample.small_sides[axis], resolvable), cells[axis]);
        float margin = (quantiles[3][axis] - quantiles[0][axis]) / 16 + cells[axis];
        lows[axis] = key_of(__float_as_int(quantiles[0][axis] - margin));
        highs[axis] = key_of(__float_as_int(quantiles[3][axis] + margin));
    }
    Grid grid;
    grid.sweep_axis = spreads[0] >= fmaxf(spreads[1], spreads[2]) ? 0 : spreads[1] > spreads[2] ? 1 : 2;
    u32 small_per_cell = __fdividef(1, fminf(fmaxf(most(shares), 1e-6f), 1));
    u32 level = grid.typical_level = min(highest_bit(small_per_cell | 1), MAX_FINER_LEVELS) & ~1u;
    float window_buckets = 1;
    EACH_AXIS {
        float scale = grid.scale[axis] =
            __fdividef((axis == 2 ? SLABS_PER_CELL : 1) << level, turned(cells, axis, grid.sweep_axis));
        u32 corner = grid.window_corner[axis] = cell_of(turned(lows, axis, grid.sweep_axis), scale) >> level;
        grid.window_size[axis] =
            ((cell_of(turned(highs, axis, grid.sweep_axis), scale) >> level) - corner + 1) | (axis == 2);
        window_buckets *= grid.window_size[axis];
    }
    EACH_AXIS grid.window_size[axis] *= window_buckets <= (float)MAX_WRAPS * params.bucket_count;
    grid.bucket_mask = params.bucket_count - 1;
    return grid;
}

KERNEL choose_grid(SweepParams params, const Aabb* boxes, const Traits* traits, Grid* grid) {
    __shared__ float sorted[MEASURES][GROUP_SIZE];
    __shared__ Sample sample;
    __shared__ u32 small_lane;

    Body body = {};
#pragma unroll 1
    for (u32 tried = 0; tried < SAMPLE_TRIES && !takes_part(body); tried++) {
        body = Bodies{boxes, traits, params.has_traits}.at(scramble((threadIdx.x + tried * GROUP_SIZE) * 0x9e3779b1u) %
                                                           params.box_count);
    }
    constexpr float LAST = 1e38f;
    bool valid = takes_part(body);
    Entry entry = entry_of(body, 0, 2);
    float sides[3];
    EACH_AXIS {
        float low = float_of(entry.min[axis], 1e30f);
        sorted[LOWS + axis][threadIdx.x] = valid ? low : LAST;
        sorted[SIDES + axis][threadIdx.x] = sides[axis] = valid ? fabsf(float_of(entry.max[axis], 1e30f) - low) : LAST;
    }
    sorted[LONGEST][threadIdx.x] = most(sides);
    if (threadIdx.x == 0) sample = {}, small_lane = U32_MAX;
    // Points say nothing of how large cells should be.
    u32 valid_count = __syncthreads_count(valid), sized_count = __syncthreads_count(valid && most(sides) > 0);

    if (warp_index() < MEASURES) {
        float *own = &sorted[warp_index()][warp_lane()], values[SAMPLES_PER_LANE];
#pragma unroll
        for (u32 i = 0; i < SAMPLES_PER_LANE; i++) values[i] = own[i * WARP_SIZE];
        sort_in_warp(values);
#pragma unroll
        for (u32 i = 0; i < SAMPLES_PER_LANE; i++) own[i * WARP_SIZE] = values[i];
    }
    __syncthreads();

    u32 last = max(valid_count, 1u) - 1;
    EACH_AXIS {
        bool is_typical = valid && sides[axis] <= 2 * sorted[SIDES + axis][last - sized_count / 4];
        float widest = warp_reduce(is_typical ? sides[axis] : 0, [](float a, float b) { return fmaxf(a, b); });
        if (warp_lane() == 0) atomicMax((u32*)&sample.widest_typical[axis], __float_as_uint(widest));
    }
    if (valid && most(sides) == sorted[LONGEST][last / 32]) atomicMin(&small_lane, threadIdx.x);
    __syncthreads();
    if (threadIdx.x == small_lane) {
        u32 ranks[] = {last / 50, last / 4, last - last / 4, last - last / 50};
        EACH_AXIS {
            sample.small_sides[axis] = sides[axis];
#pragma unroll
            for (u32 row = 0; row < 4; row++) sample.quantiles[row][axis] = sorted[LOWS + axis][ranks[row]];
        }
    }
    __syncthreads();
    if (threadIdx.x == 0) *grid = lay_grid(params, sample, sized_count);
}
