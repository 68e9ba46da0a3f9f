// The exact transform along y or z. solve_lines.wgsl gives the method.
#pragma once

#include "field.cuh"

template <bool WRAPS> struct Line {
    const FieldParams& params;
    uint3 start;
    u32 first, stride;
    // `place` is where this thread starts from.
    int length, place;
    bool is_along_y, wraps;

    Line(const FieldParams& params, u32 spacing) : params(params), is_along_y(params.axis == 1) {
        length = is_along_y ? params.size[1] : params.size[2];
        stride = params.size[0] * (is_along_y ? 1 : params.size[1]);
        wraps = WRAPS && (is_along_y ? params.wraps[1] : params.wraps[2]);
        u32 place_count = div_ceil(length, spacing), across = item_index() % stride, along = item_index() / stride;
        first = across + along / place_count * stride * length;
        start = {across % params.size[0], across / params.size[0], 0};
        place = along % place_count * spacing;
    }

    // Places past an end go round, or stay at that end.
    u32 index_at(int at) const {
        return first + (wraps ? (at + 2 * length) % length : max(min(at, length - 1), 0)) * stride;
    }

    // The squared distance from a site to the line.
    u32 aside(u32 site) const {
        uint3 at = unpack(params, site);
        u32 square = square_along<WRAPS>(params, 0, start.x, at.x);
        if (!is_along_y) square += square_along<WRAPS>(params, 1, start.y, at.y);
        return site == NONE ? NO_LIMIT + 1 : square;
    }

    // The place of a site, as one at `from` finds it.
    int place_of(u32 site, int from) const {
        uint3 at = unpack(params, site);
        return from + short_way((is_along_y ? at.y : at.z) - from, length, wraps);
    }
};

template <bool WRAPS>
inline void seed(const FieldParams& params, const u32* __restrict__ offers, u32* __restrict__ nearest) {
    if (item_index() >= params.item_count) return;
    Line<WRAPS> line(params, params.length);
    int reach = line.wraps ? line.length / 2 : max(line.place, line.length - 1 - line.place);
    Offer best = offer_of(params.max_square, NONE);
    // A place past an end offers its site as further away than it is, which does no harm.
    constexpr int GAPS_AT_ONCE = 4;
    for (int first_gap = 0; first_gap <= reach && first_gap * first_gap <= square_of(best); first_gap += GAPS_AT_ONCE) {
#pragma unroll
        for (int i = 0; i < 2 * GAPS_AT_ONCE; i++) {
            int gap = first_gap + i / 2;
            u32 site = offers[line.index_at(line.place + (i % 2 ? gap : -gap))];
            best = min(best, offer_of(line.aside(site) + gap * gap, site));
        }
    }
    nearest[line.index_at(line.place)] = best;
}

template <bool WRAPS> inline void refine(const FieldParams& params, const u32* __restrict__ offers, u32* nearest) {
    if (item_index() >= params.item_count) return;
    Line<WRAPS> line(params, SPLIT * params.length);
    Offer bests[SPLIT - 1];
#pragma unroll
    for (Offer& best : bests) best = offer_of(params.max_square, NONE);
    u32 worst = params.max_square;
    auto offer_to_all = [&](u32 site, u32 square, int place) {
        worst = 0;
#pragma unroll
        for (u32 i = 0; i < SPLIT - 1; i++) {
            u32 gap = line.place + (i + 1) * params.length - place;
            bests[i] = min(bests[i], offer_of(square + gap * gap, site));
            worst = max(worst, square_of(bests[i]));
        }
    };

    int end = min(line.place + (int)(SPLIT * params.length), line.length);
    u32 at_start = nearest[line.index_at(line.place)];
    u32 at_end = end < line.length || line.wraps ? nearest[line.index_at(end == line.length ? 0 : end)] : NONE;
    int low = line.wraps ? line.place - line.length / 2 : 0,
        high = line.wraps ? end + line.length / 2 : line.length - 1;
    if (at_start != NONE) {
        low = line.place_of(at_start, line.place) + 1;
        offer_to_all(at_start, line.aside(at_start), low - 1);
    }
    if (at_end != NONE) {
        high = line.place_of(at_end, end) - 1;
        offer_to_all(at_end, line.aside(at_end), high + 1);
    }
    if (at_start != NONE || at_end != NONE) {
        int reach = (int)sqrtf(worst) + 2;
        high = min(high, end + reach);
        constexpr int LOADS = 4;
        for (int first = max(low, line.place - reach); first <= high; first += LOADS) {
            u32 sites[LOADS];
#pragma unroll
            for (int i = 0; i < LOADS; i++) sites[i] = offers[line.index_at(min(first + i, high))];
#pragma unroll
            for (int i = 0; i < LOADS; i++) {
                u32 square = line.aside(sites[i]);
                if (square <= worst && first + i <= high) offer_to_all(sites[i], square, first + i);
            }
        }
    }
#pragma unroll
    for (u32 i = 0; i < SPLIT - 1; i++) {
        int place = line.place + (i + 1) * params.length;
        if (place < end) nearest[line.first + place * line.stride] = bests[i];
    }
}

KERNEL seed_lines(FieldParams params, const u32* offers, u32* nearest) {
    seed<false>(params, offers, nearest);
}

KERNEL seed_lines_wrapping(FieldParams params, const u32* offers, u32* nearest) {
    seed<true>(params, offers, nearest);
}

KERNEL refine_lines(FieldParams params, const u32* offers, u32* nearest) {
    refine<false>(params, offers, nearest);
}

KERNEL refine_lines_wrapping(FieldParams params, const u32* offers, u32* nearest) {
    refine<true>(params, offers, nearest);
}
