// What every kernel of a batch shares: its parameters, and the layout of its scratch space.

#define_import_path gridworks::raygrid::batch

#import gridworks::constants::GROUP_SIZE
#import gridworks::slice::SliceParams

// There is one bin of rays for each lane of a workgroup.
const BIN_COUNT: u32 = GROUP_SIZE;
// The last bin takes the rays that are known to miss every grid.
const MISS_BIN: u32 = BIN_COUNT - 1u;

struct CastParams {
    rays: SliceParams,
    // The filters of the first `filters.max_count` rays.
    filters: SliceParams,
    // Each workgroup of `cast_rays` takes at least this many rays for each lane, if there are any.
    rays_per_lane: u32,
    // The rays meet only the instances that are in one of these layers.
    layers: u32,
    // 1 if the first hit that is found will do, and 0 for the nearest.
    any_hit: u32,
    // 1 if the rays are taken in the order that `order_rays` has left in the queue.
    is_binned: u32,
    // Where `read_filters` leaves the rays' filters among the queue's words, or 0 if they have none.
    first_filter: u32,
    back_faces: u32,
    // 1 if the rays are cast at grids first, so that the moving meshes only improve their outcomes.
    has_outcomes: u32,
}

// All but `words` are cleared to zero before a batch.
struct Queue {
    // How many rays `cast_rays` has left for `cast_long_rays`.
    long_count: atomic<u32>,
    // How many runs of rays the workgroups of `cast_rays` have taken.
    taken_count: atomic<u32>,
    // How many rays there are, unless that is known.
    ray_count: u32,
    // In a binned batch, how many rays come before those of MISS_BIN.
    open_count: u32,
    // How many rays each bin has, and how many of those have their place in the order.
    bin_counts: array<atomic<u32>, BIN_COUNT>,
    placed_counts: array<atomic<u32>, BIN_COUNT>,
    // The first `params.rays.max_count` words hold the bin of each ray, and later the indices of
    // the long rays. In a binned batch, as many again hold the indices of all rays, in order.
    // Any filters come last.
    words: array<u32>,
}

@group(0) @binding(0) var<uniform> params: CastParams;
