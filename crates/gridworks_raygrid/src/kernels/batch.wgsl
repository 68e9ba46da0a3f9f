// What every kernel of a batch binds, after the scene.

struct CastParams {
    ray_count: u32,
    rays_per_lane: u32,
    layers: u32,
    any_hit: u32,
    is_binned: u32,
}

// All but `words` start at zero.
struct Queue {
    long_count: atomic<u32>,
    taken_count: atomic<u32>,
    bin_counts: array<atomic<u32>, GROUP_SIZE>,
    placed_counts: array<atomic<u32>, GROUP_SIZE>,
    // A word for each ray, which holds bins and then the long rays; and if they are binned, their order.
    words: array<u32>,
}

@group(0) @binding(0) var<uniform> params: CastParams;

