// The CUDA kernels of the recorder, the scan and the sort. Those with a WGSL twin have its name, arguments and
// contract.

#include "prelude.cuh"
#include "scan.cuh"
#include "sort.cuh"

KERNEL clear_words(u64 word_count, u32* words) {
    u64 stride = gridDim.x * GROUP_SIZE;
#pragma unroll 1
    for (u64 quad = item_index(); quad < word_count / 4; quad += stride) ((uint4*)words)[quad] = {};
    if (item_index() < word_count % 4) words[word_count - 1 - item_index()] = 0;
}

KERNEL copy_words(u64 word_count, const u32* from, u32* to) {
    u64 stride = gridDim.x * GROUP_SIZE, last = word_count - 1 - item_index();
#pragma unroll 1
    for (u64 quad = item_index(); quad < word_count / 4; quad += stride)
        ((uint4*)to)[quad] = ((const uint4*)from)[quad];
    if (item_index() < word_count % 4) to[last] = from[last];
}
