// The steps of the jump modes.
#pragma once

#include "field.cuh"

struct JumpParams {
    u32 width, height, log_length, item_count, from_labels;
};

// `a * b + c`, which the compiler cannot regroup into more operations.
inline int multiply_add(int a, int b, int c) {
    asm("mad.lo.s32 %0, %1, %2, %0;" : "+r"(c) : "r"(a), "r"(b));
    return c;
}

// jump.wgsl says how a site's key orders it by distance.
struct Candidate {
    u32 site;
    int base, y;

    Candidate() = default;

    Candidate(u32 site, int from_x) : site(site), y((int)site >> 16) {
        int x = (short)site;
        base = multiply_add(x, x - 2 * from_x, multiply_add(y, y, y & NONE_BASE));
    }

    int key(int from_y) const { return multiply_add(y, -2 * from_y, base); }
};

// A thread loads this many rows before it needs them, so that its waiting and its arithmetic overlap.
constexpr u32 ROWS_AHEAD = 4;

template <bool FROM_LABELS> inline void jump_strip(JumpParams params, const u32* known, u32* nearest) {
    u32 item = item_index();
    if (item >= params.item_count) return;
    u32 length = 1u << params.log_length, strip = item / params.width, x = item - strip * params.width;
    u32 first_y = (strip >> params.log_length) * CUDA_STRIP_TEXELS * length + (strip & (length - 1));

    // A neighbour outside the field is replaced by one that is looked at anyway. A coordinate below zero has wrapped.
    u32 xs[] = {x >= length ? x - length : x, x, x + length < params.width ? x + length : x};
    u32 sites[CUDA_STRIP_TEXELS + 2][3], loaded_ys[CUDA_STRIP_TEXELS + 2], row_y = first_y;
    const u32* columns[] = {known + xs[0], known + xs[1], known + xs[2]};
    // Hidden from the compiler, which would otherwise work out each address in two steps.
    asm("" : "+l"(columns[0]), "+l"(columns[1]), "+l"(columns[2]));
    auto load = [&](u32 row) {
        u32 y = first_y + (row - 1) * length;
        if (y < params.height) row_y = y;
#pragma unroll
        for (u32 column = 0; column < 3; column++) sites[row][column] = __ldca(columns[column] + row_y * params.width);
        loaded_ys[row] = row_y;
    };
    auto candidate = [&](u32 row, u32 column) {
        u32 site = sites[row][column];
        if (FROM_LABELS) site = starts_at(params.from_labels, site) ? loaded_ys[row] << 16 | xs[column] : NONE;
        return Candidate(site, x);
    };
#pragma unroll
    for (u32 row = 0; row < ROWS_AHEAD + 2; row++) load(row);
    Candidate around[9];
#pragma unroll
    for (u32 i = 0; i < 6; i++) around[i] = candidate(i / 3, i % 3);
#pragma unroll
    for (u32 row = 0; row < CUDA_STRIP_TEXELS; row++) {
        u32 y = first_y + row * length, best = NONE;
        if (y >= params.height) return;
        if (row + ROWS_AHEAD < CUDA_STRIP_TEXELS) load(row + ROWS_AHEAD + 2);
#pragma unroll
        for (u32 column = 0; column < 3; column++) around[(row + 2) % 3 * 3 + column] = candidate(row + 2, column);
        int least = NO_LIMIT;
#pragma unroll
        for (Candidate own : around) least = min(least, own.key(y));
#pragma unroll
        for (Candidate own : around) best = min(best, max((u32)least - own.key(y), own.site));
        nearest[y * params.width + x] = best;
    }
}

KERNEL jump(JumpParams params, const u32* known, u32* nearest) {
    jump_strip<false>(params, known, nearest);
}

KERNEL jump_from_labels(JumpParams params, const u32* known, u32* nearest) {
    jump_strip<true>(params, known, nearest);
}

// The place on one axis of the texel itself, of its neighbour before, and of the one after.
inline uint3 neighbours(const FieldParams& params, u32 axis, u32 place) {
    u32 side = params.size[axis], length = params.length, step = length % side;
    if (params.wraps[axis]) return {place, (place + side - step) % side, (place + step) % side};
    return {place, place >= length ? place - length : place, place + length < side ? place + length : place};
}

inline u32 pick(uint3 places, u32 choice) {
    return choice == 0 ? places.x : choice == 1 ? places.y : places.z;
}

KERNEL jump_any(FieldParams params, const u32* __restrict__ known, u32* __restrict__ nearest) {
    if (item_index() >= params.item_count) return;
    uint3 texel = texel_at(params, item_index());
    uint3 xs = neighbours(params, 0, texel.x), ys = neighbours(params, 1, texel.y), zs = neighbours(params, 2, texel.z);
    Offer best = offer_of(NONE, NONE);
#pragma unroll 1
    for (u32 row = 0; row < (params.size[2] == 1 ? 3 : 9); row++) {
#pragma unroll
        for (u32 column = 0; column < 3; column++) {
            uint3 other = {pick(xs, column), pick(ys, row % 3), pick(zs, row / 3)};
            u32 site = known[other.x + params.size[0] * (other.y + params.size[1] * other.z)];
            if (params.from_labels) site = starts_at(params.from_labels, site) ? pack(params, other) : NONE;
            uint3 at = unpack(params, site);
            u32 square = square_along<true>(params, 0, texel.x, at.x) + square_along<true>(params, 1, texel.y, at.y) +
                         square_along<true>(params, 2, texel.z, at.z);
            best = min(best, offer_of(site == NONE ? NONE : square, site));
        }
    }
    nearest[item_index()] = best;
}
