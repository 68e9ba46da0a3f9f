// Takes in the caller's points, whose positions are floats. See float_points.wgsl.
#pragma once

struct FloatParams {
    u32 offset[3], point_count;
    int step_exponent;
    u32 has_intensity, padding[2];
};

struct Extent {
    u32 lows[4], highs[4], finite_count, has_color, converted_count;
};

inline u32 exponent_of(u32 bits) {
    return bits >> 23 & 0xff;
}

struct FloatPoint {
    uint4 record = {};
    u32 intensity = 0;
    bool is_kept = false;

    FloatPoint(const FloatParams& params, const uint4* points, const u32* intensities) {
        if (item_index() >= params.point_count) return;
        record = points[item_index()];
        if (params.has_intensity) intensity = min(intensities[item_index()], 0xffffu);
        is_kept = max(max(exponent_of(record.x), exponent_of(record.y)), exponent_of(record.z)) != 0xff;
    }
};

KERNEL measure_floats(FloatParams params, const uint4* points, const u32* intensities, Extent* extent) {
    // The lows, the highs, and whether there is a colour.
    __shared__ u32 most[9];
    if (threadIdx.x < 9) most[threadIdx.x] = 0;
    FloatPoint own(params, points, intensities);
    u32 finite_count = __syncthreads_count(own.is_kept);
    if (own.is_kept) {
        auto in_order = [](u32 bits) { return bits >> 31 ? ~bits : bits | 0x80000000u; };
        u32 ordered[] = {in_order(own.record.x), in_order(own.record.y), in_order(own.record.z), own.intensity};
#pragma unroll
        for (u32 axis = 0; axis < 4; axis++) {
            atomicMax(&most[axis], ~ordered[axis]);
            atomicMax(&most[4 + axis], ordered[axis]);
        }
        atomicMax(&most[8], own.record.w & 0xffffff);
    }
    __syncthreads();
    if (threadIdx.x < 4) {
        atomicMax(&extent->lows[threadIdx.x], most[threadIdx.x]);
        atomicMax(&extent->highs[threadIdx.x], most[4 + threadIdx.x]);
    } else if (threadIdx.x == 4) {
        atomicAdd(&extent->finite_count, finite_count);
        atomicMax(&extent->has_color, most[8]);
    }
}

// The low 32 bits of `floor(position / step)`.
inline u32 steps_of(u32 bits, int step_exponent) {
    int exponent = exponent_of(bits), magnitude = (bits & 0x7fffff) | (exponent != 0) << 23;
    int mantissa = bits >> 31 ? -magnitude : magnitude, shift = max(exponent, 1) - 150 - step_exponent;
    return shift < 0 ? mantissa >> min(-shift, 31) : shift > 31 ? 0 : (u32)mantissa << shift;
}

KERNEL convert_floats(FloatParams params, const uint4* points, const u32* intensities, Extent* extent, uint4* converted,
                    u32* converted_intensities) {
    __shared__ u32 group_start;
    FloatPoint own(params, points, intensities);
    Prefix prefix = group_prefix(own.is_kept);
    if (threadIdx.x == 0) group_start = atomicAdd(&extent->converted_count, prefix.total);
    __syncthreads();
    if (!own.is_kept) return;
    auto fraction = [&](u32 bits, u32 axis) { return steps_of(bits, params.step_exponent) + params.offset[axis]; };
    u32 place = group_start + prefix.before;
    converted[place] = {fraction(own.record.x, 0), fraction(own.record.y, 1), fraction(own.record.z, 2), own.record.w};
    if (params.has_intensity) converted_intensities[place] = own.intensity;
}
