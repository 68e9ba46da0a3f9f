// The flood's kernels for CUDA. Each has the name, the arguments and the contract of its WGSL twin.

#include "prelude.cuh"

struct JumpParams {
    u32 width, height, log_length, item_count, from_labels;
};

KERNEL clear_labels(u32 texel_count, u32* labels) {
    if (item_index() < texel_count) labels[item_index()] = NONE;
}

KERNEL place_sites(u32 count, const uint2* points, u32* labels) {
    if (item_index() >= count) return;
    uint2 site = points[item_index()];
    atomicMin(&labels[site.x], site.y);
}

KERNEL jump(JumpParams params, const u32* __restrict__ known, u32* __restrict__ nearest) {
    u32 item = item_index();
    if (item >= params.item_count) return;
    u32 length = 1u << params.log_length;
    u32 strip = item / params.width;
    u32 x = item - strip * params.width;
    u32 first_y = (strip >> params.log_length) * STRIP_TEXELS * length + (strip & (length - 1));

    u32 sites[STRIP_TEXELS + 2][3];
#pragma unroll
    for (u32 row = 0; row < STRIP_TEXELS + 2; row++) {
#pragma unroll
        for (u32 column = 0; column < 3; column++) {
            u32 u = x + (column - 1) * length, v = first_y + (row - 1) * length;
            bool is_inside = u < params.width && v < params.height;
            u32 site = is_inside ? known[v * params.width + u] : NONE;
            if (params.from_labels) site = is_inside && (site == NONE) == (params.from_labels == 2) ? v << 16 | u : NONE;
            sites[row][column] = site;
        }
    }
#pragma unroll
    for (u32 row = 0; row < STRIP_TEXELS; row++) {
        u32 y = first_y + row * length;
        if (y >= params.height) return;
        // The square above the site, so that one comparison also settles ties.
        u64 best = ~0ull;
#pragma unroll
        for (u32 i = 0; i < 9; i++) {
            u32 site = sites[row + i / 3][i % 3];
            u32 dx = (site & 0x7fff) - x, dy = (site >> 16 & 0x7fff) - y;
            u32 square = dy * dy + (dx * dx + (site & 0x80000000u));
            best = min(best, (u64)square << 32 | site);
        }
        nearest[y * params.width + x] = (u32)best;
    }
}
