// Colour arithmetic in integers. `color.rs` is the CPU's twin.
#pragma once

struct ColorTables {
    u32 linear[256], thresholds[256];
};

// Weighted sums. The `Random` filter keeps the best draw of its lottery above the winner's colour in `red` instead,
// and the winner's intensity.
struct Tally {
    u64 red, green, blue, weight, intensity;
};

inline void add_sample(Tally& tally, const ColorTables& tables, u32 color, u32 intensity, u32 weight) {
    tally.red += (u64)tables.linear[color & 0xff] * weight;
    tally.green += (u64)tables.linear[color >> 8 & 0xff] * weight;
    tally.blue += (u64)tables.linear[color >> 16 & 0xff] * weight;
    tally.weight += weight;
    tally.intensity += (u64)intensity * weight;
}

inline Tally add_tallies(const Tally& a, const Tally& b) {
    return {a.red + b.red, a.green + b.green, a.blue + b.blue, a.weight + b.weight, a.intensity + b.intensity};
}

inline Tally better_draw(Tally a, Tally b) {
    return b.red > a.red || (b.red == a.red && b.intensity > a.intensity) ? b : a;
}

// The colour, then the intensity.
inline uint2 mean_of(const Tally& tally, const ColorTables& tables) {
    u32 shift = max(64 - __clzll(tally.weight), 15) - 15, weight = tally.weight >> shift;
    auto srgb_of = [&](u64 sum) {
        u32 light = (u32)(sum >> shift) / weight, srgb = 0;
#pragma unroll
        for (u32 step = 128; step > 0; step /= 2) srgb += tables.thresholds[srgb + step] <= light ? step : 0;
        return srgb;
    };
    u32 intensity = ((u32)(tally.intensity >> shift) + weight / 2) / weight;
    return {srgb_of(tally.red) | srgb_of(tally.green) << 8 | srgb_of(tally.blue) << 16, min(intensity, 0xffffu)};
}

// `1 - distance`, from a root that is exact however loosely the device rounds.
inline u32 weight_at(u32 square) {
    float root;
    asm("sqrt.approx.ftz.f32 %0, %1;" : "=f"(root) : "f"((float)square));
    u32 nearest = __float2uint_rn(root);
    return CELL_STEPS - nearest + (nearest * nearest > square);
}

inline u32 lottery(uint4 sample) {
    u32 hash = sample.w, position[] = {sample.x, sample.y, sample.z};
#pragma unroll
    for (u32 along : position) {
        hash = (hash ^ along) * 0x9e3779b1u;
        hash = (hash ^ hash >> 15) * 0x85ebca77u;
        hash ^= hash >> 13;
    }
    return hash;
}
