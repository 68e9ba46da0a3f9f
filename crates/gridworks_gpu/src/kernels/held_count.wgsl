// For kernels whose count may be held in a buffer.

@group(0) @binding(1) var<storage, read> held_counts: array<u32>;

fn item_count() -> u32 {
    if params.count_word == U32_MAX {
        return params.max_count;
    }
    return min(held_counts[params.count_word], params.max_count);
}
