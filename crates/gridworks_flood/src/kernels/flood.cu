// The flood's kernels for CUDA. Each has the name, the arguments and the contract of its WGSL twin.

#include "prelude.cuh"
#include "jump.cuh"
#include "solve_lines.cuh"
#include "solve_rows.cuh"

KERNEL clear_labels(u32 texel_count, u32* labels) {
    if (item_index() < texel_count) labels[item_index()] = NONE;
}

KERNEL place_sites(u32 count, const uint2* points, u32* labels) {
    if (item_index() >= count) return;
    uint2 site = points[item_index()];
    atomicMin(&labels[site.x], site.y);
}
