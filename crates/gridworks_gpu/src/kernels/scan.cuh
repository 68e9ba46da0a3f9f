// The scan. A thread takes four consecutive items at a time, as one load.
#pragma once

constexpr u32 ITEMS_PER_LANE = TILE_ITEMS / GROUP_SIZE;
constexpr u32 QUADS_PER_LANE = ITEMS_PER_LANE / 4;

struct TileParams {
    u32 max_count, count_word, shift;
};

inline u32 tile_capacity(TileParams params) {
    return div_ceil(params.max_count, TILE_ITEMS);
}

inline u32 item_count(TileParams params, const u32* held_counts) {
    return params.count_word == U32_MAX ? params.max_count : min(held_counts[params.count_word], params.max_count);
}

// A thread's part of a tile that has `count` items, or more. Those past the end are zero.
struct Quads {
    uint4 quads[QUADS_PER_LANE];

    static u32 first_item(u32 quad) { return 4 * (quad * GROUP_SIZE + threadIdx.x); }

    static bool is_whole(const u32* tile, u32 count) {
        return count >= TILE_ITEMS && (size_t)tile % sizeof(uint4) == 0;
    }

    Quads(const u32* tile, u32 count) {
        auto item = [&](u32 index) { return index < count ? tile[index] : 0; };
#pragma unroll
        for (u32 i = 0; i < QUADS_PER_LANE; i++) {
            u32 at = first_item(i);
            quads[i] = is_whole(tile, count) ? *(const uint4*)(tile + at)
                                             : uint4{item(at), item(at + 1), item(at + 2), item(at + 3)};
        }
    }

    void store(u32* tile, u32 count) const {
#pragma unroll
        for (u32 i = 0; i < QUADS_PER_LANE; i++) {
            u32 at = first_item(i), items[] = {quads[i].x, quads[i].y, quads[i].z, quads[i].w};
            if (is_whole(tile, count)) {
                *(uint4*)(tile + at) = quads[i];
                continue;
            }
#pragma unroll
            for (u32 k = 0; k < 4; k++) {
                if (at + k < count) tile[at + k] = items[k];
            }
        }
    }
};

inline u32 sum_of(uint4 quad) {
    return add_saturating(add_saturating(quad.x, quad.y), add_saturating(quad.z, quad.w));
}

// Replaces a tile by its prefix sums from `start` on, and returns where they end.
inline u32 scan_tile(u32* tile, u32 count, u32 start) {
    Quads own(tile, count);
#pragma unroll
    for (uint4& quad : own.quads) {
        Prefix prefix = group_prefix(sum_of(quad));
        u32 x = add_saturating(start, prefix.before), y = add_saturating(x, quad.x), z = add_saturating(y, quad.y);
        quad = {x, y, z, add_saturating(z, quad.z)};
        start = add_saturating(start, prefix.total);
    }
    own.store(tile, count);
    return start;
}

KERNEL sum_tiles(TileParams params, const u32* __restrict__ values, u32* tile_sums) {
    u32 first = blockIdx.x * TILE_ITEMS, sum = 0;
    Quads own(values + first, params.max_count - first);
#pragma unroll
    for (uint4 quad : own.quads) sum = add_saturating(sum, sum_of(quad));
    u32 total = group_prefix(sum).total;
    if (threadIdx.x == 0) tile_sums[blockIdx.x] = total;
}

KERNEL scan_rows(TileParams params, const u32* held_counts, u32* rows, u32* row_totals) {
    u32 tile_count = div_ceil(item_count(params, held_counts), TILE_ITEMS), sum = 0;
    u32* row = rows + blockIdx.x * tile_capacity(params);
    for (u32 first = 0; first < tile_count; first += TILE_ITEMS) sum = scan_tile(row + first, tile_count - first, sum);
    if (threadIdx.x == 0) row_totals[blockIdx.x] = sum;
}

KERNEL scan_tiles(TileParams params, const u32* tile_starts, u32* values) {
    u32 first = blockIdx.x * TILE_ITEMS;
    scan_tile(values + first, params.max_count - first, tile_starts[blockIdx.x]);
}
