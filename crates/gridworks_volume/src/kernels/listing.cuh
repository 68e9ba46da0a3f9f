// Lists the voxels, in batches of one group each.
#pragma once

#include "column.cuh"

struct ListParams {
    Region region;
    u32 first_voxel, voxel_capacity, batch_count, column_count;
};

// The last column from `low` to `high` that starts at or before `voxel`. Empty columns are passed over.
inline u32 column_of(const u32* __restrict__ voxel_starts, u32 voxel, u32 low, u32 high) {
    while (low < high) {
        u32 middle = low + (high - low + 1) / 2;
        if (voxel_starts[middle] <= voxel) low = middle;
        else high = middle - 1;
    }
    return low;
}

KERNEL find_batches(ListParams params, const u32* voxel_starts, u32* batch_columns) {
    u32 batch = item_index(), voxel = add_saturating(params.first_voxel, batch * BATCH_VOXELS);
    if (batch <= params.batch_count) batch_columns[batch] = column_of(voxel_starts, voxel, 0, params.column_count - 1);
}

constexpr u32 BATCH_WORDS = BATCH_VOXELS / WARP_SIZE;
constexpr u32 WORDS_PER_WARP = BATCH_WORDS / GROUP_WARPS;
// Past this many columns, most of them empty, a search from each voxel is quicker than a visit to each column.
constexpr u32 MAX_VISITED_COLUMNS = 8 * BATCH_VOXELS;

// Each column marks the slot of its first voxel, and a voxel belongs to the last mark at or before it.
KERNEL list_voxels(ListParams params, const u32* __restrict__ voxel_starts, const u32* __restrict__ batch_columns,
                 const uint4* __restrict__ columns, const u32* __restrict__ voxel_count, uint2* __restrict__ voxels) {
    __shared__ u32 marks[BATCH_WORDS];
    // At each mark, the column and its texel as two halves.
    __shared__ uint2 owners[BATCH_VOXELS];

    u32 listed_count = min(*voxel_count - min(*voxel_count, params.first_voxel), params.voxel_capacity);
    u32 first_slot = blockIdx.x * BATCH_VOXELS, first_voxel = params.first_voxel + first_slot;
    u32 first = batch_columns[blockIdx.x], last = batch_columns[blockIdx.x + 1];
    if (first_slot >= listed_count) return;
    u32 slot_count = min(listed_count - first_slot, BATCH_VOXELS);
    u32 listed_before = first_voxel - voxel_starts[first];
    if (threadIdx.x < BATCH_WORDS) marks[threadIdx.x] = 0;
    __syncthreads();

    auto mark = [&](u32 slot, u32 column) {
        uint2 texel = texel_of(params.region, column);
        owners[slot] = {column, texel.x | texel.y << 16};
        atomicOr(&marks[slot / WARP_SIZE], 1u << slot % WARP_SIZE);
    };
    if (last - first < MAX_VISITED_COLUMNS) {
        for (u32 column = first + threadIdx.x; column <= last; column += GROUP_SIZE) {
            u32 start = max(voxel_starts[column], first_voxel),
                end = column < last ? voxel_starts[column + 1] : U32_MAX;
            if (start < end && start - first_voxel < slot_count) mark(start - first_voxel, column);
        }
    } else {
        for (u32 slot = threadIdx.x; slot < slot_count; slot += GROUP_SIZE) {
            u32 column = column_of(voxel_starts, first_voxel + slot, first, last);
            if (slot == 0 || voxel_starts[column] == first_voxel + slot) mark(slot, column);
        }
    }
    __syncthreads();

    // A warp takes consecutive words. Slot 0 is always marked, so there is a last mark before them.
    u32 first_word = warp_index() * WORDS_PER_WARP, carried = 0;
    for (u32 word = warp_lane(); word < first_word; word += WARP_SIZE) {
        if (marks[word]) carried = word * WARP_SIZE + highest_bit(marks[word]);
    }
    carried = warp_reduce(carried, [](u32 a, u32 b) { return max(a, b); });
#pragma unroll
    for (u32 i = 0; i < WORDS_PER_WARP; i++) {
        u32 word = first_word + i, slot = word * WARP_SIZE + warp_lane(), bits = marks[word],
            so_far = bits << (31 - warp_lane());
        u32 start = so_far ? slot - __clz(so_far) : carried;
        if (bits) carried = word * WARP_SIZE + highest_bit(bits);
        uint2 owner = owners[start];
        Column column = unpack_column(columns[owner.x]);
        u32 kept = slot - start + (start == 0 ? listed_before : 0);
        u32 number = kept + (kept >= column.hollow_first ? column.hollow_count : 0);
        u32 height = column.bottom + number * column.step,
            id = number >= column.roof_first ? column.roof_id : column.id;
        if (slot < slot_count)
            voxels[first_slot + slot] = {(owner.y & 0xffff) | height << 16, owner.y >> 16 | id << 16};
    }
}
