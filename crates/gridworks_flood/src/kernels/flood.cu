// The flood's kernels for CUDA. Each has the name, the arguments and the contract of its WGSL twin.

constexpr unsigned NONE = 0xffffffffu;
constexpr unsigned STRIP_TEXELS = 4;

struct JumpParams {
    unsigned width, height, log_length, item_count, from_labels;
};

__device__ unsigned item_index() {
    return blockIdx.x * blockDim.x + threadIdx.x;
}

extern "C" __global__ void clear_labels(unsigned texel_count, unsigned* labels) {
    if (item_index() < texel_count) labels[item_index()] = NONE;
}

extern "C" __global__ void place_sites(unsigned count, const uint2* points, unsigned* labels) {
    if (item_index() >= count) return;
    uint2 site = points[item_index()];
    atomicMin(&labels[site.x], site.y);
}

extern "C" __global__ void jump(JumpParams params, const unsigned* __restrict__ known, unsigned* __restrict__ nearest) {
    unsigned item = item_index();
    if (item >= params.item_count) return;
    unsigned length = 1u << params.log_length;
    unsigned strip = item / params.width;
    unsigned x = item - strip * params.width;
    unsigned first_y = (strip >> params.log_length) * STRIP_TEXELS * length + (strip & (length - 1));

    unsigned sites[STRIP_TEXELS + 2][3];
#pragma unroll
    for (unsigned row = 0; row < STRIP_TEXELS + 2; row++) {
#pragma unroll
        for (unsigned column = 0; column < 3; column++) {
            unsigned u = x + (column - 1) * length, v = first_y + (row - 1) * length;
            bool is_inside = u < params.width && v < params.height;
            unsigned site = is_inside ? known[v * params.width + u] : NONE;
            if (params.from_labels) site = is_inside && (site == NONE) == (params.from_labels == 2) ? v << 16 | u : NONE;
            sites[row][column] = site;
        }
    }
#pragma unroll
    for (unsigned row = 0; row < STRIP_TEXELS; row++) {
        unsigned y = first_y + row * length;
        if (y >= params.height) return;
        // The square above the site, so that one comparison also settles ties.
        unsigned long long best = ~0ull;
#pragma unroll
        for (unsigned i = 0; i < 9; i++) {
            unsigned site = sites[row + i / 3][i % 3];
            unsigned dx = (site & 0x7fff) - x, dy = (site >> 16 & 0x7fff) - y;
            unsigned square = dy * dy + (dx * dx + (site & 0x80000000u));
            best = min(best, (unsigned long long)square << 32 | site);
        }
        nearest[y * params.width + x] = (unsigned)best;
    }
}
