// What most of the flood's kernels share. See field.wgsl.
#pragma once

struct FieldParams {
    u32 size[3], item_count, wraps[3], max_square, shifts[2], axis, length, from_labels, choice;
    float threshold;
    u32 padding;
};

inline u32 pack(const FieldParams& params, uint3 texel) {
    return texel.x | texel.y << params.shifts[0] | texel.z << params.shifts[1];
}

inline uint3 unpack(const FieldParams& params, u32 site) {
    u32 y_shift = params.shifts[0], z_shift = params.shifts[1];
    return {site & ((1u << y_shift) - 1), (site & ((1u << z_shift) - 1)) >> y_shift, site >> z_shift};
}

inline uint3 texel_at(const FieldParams& params, u32 index) {
    u32 row = index / params.size[0];
    return {index % params.size[0], row % params.size[1], row / params.size[1]};
}

inline bool starts_at(u32 from_labels, u32 label) {
    return (label == NONE) == (from_labels == 2);
}

// An offset along a side, the short way round if that wraps.
inline int short_way(int straight, int side, bool wraps) {
    return wraps && 2 * abs(straight) > side ? straight - (straight > 0 ? side : -side) : straight;
}

template <bool WRAPS> inline u32 square_along(const FieldParams& params, u32 axis, u32 from, u32 to) {
    u32 offset = short_way(to - from, params.size[axis], WRAPS && params.wraps[axis]);
    return offset * offset;
}

// The square of a distance above a site, so that the lesser of two is the nearer, or else the first in the grid.
using Offer = u64;

inline Offer offer_of(u32 square, u32 site) {
    return (Offer)square << 32 | site;
}

inline u32 square_of(Offer offer) {
    return offer >> 32;
}
