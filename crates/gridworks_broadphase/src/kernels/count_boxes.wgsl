// count_boxes: one invocation counts one body into its bucket, or as invalid.
// Reads    0 params; 1 boxes; 2 filters; 3 counts; 4 grid
// Writes   5 bucket_sizes (atomic); 6 places; 7 status
// Expects  bucket_sizes and status cleared to zero

#import gridworks::broadphase::bodies::{body_at, entry_of, takes_part}
#import gridworks::broadphase::box_count::{box_count, wanted_box_count}
#import gridworks::broadphase::grid::{GpuGrid, bucket_of, cell_on_level, span_of, tier_of}
#import gridworks::broadphase::status::Status
#import gridworks::constants::{GROUP_SIZE, STATIC_TIER}
#import gridworks::prelude::{Workgroup, item_index}

@group(0) @binding(4) var<storage, read> grid: GpuGrid;
@group(0) @binding(5) var<storage, read_write> bucket_sizes: array<atomic<u32>>;
// Each box's place within its bucket.
@group(0) @binding(6) var<storage, read_write> places: array<u32>;
@group(0) @binding(7) var<storage, read_write> status: Status;

// Gathered in the workgroup, or every box would queue for the same words of `status`.
var<workgroup> group_levels: array<atomic<u32>, 2>;

fn count_box(id: u32) {
    let body = body_at(id);
    if takes_part(body) {
        let entry = entry_of(body, id, grid.sweep_axis);
        let span = span_of(entry, grid);
        let tier = tier_of(span, body.is_static, grid);
        let level = tier % STATIC_TIER;
        let bucket = bucket_of(tier, cell_on_level(span.low, level, grid), grid);

        places[id] = atomicAdd(&bucket_sizes[bucket], 1u);
        atomicOr(&group_levels[tier / STATIC_TIER], 1u << level);
    } else if body.layers != 0u {
        atomicAdd(&status.invalid_count, 1u);
        atomicMax(&status.inverted_first_invalid, ~id);
    }
}

@compute @workgroup_size(GROUP_SIZE)
fn count_boxes(group: Workgroup, @builtin(local_invocation_index) lane: u32) {
    var known_levels = 0u;
    if lane < 2u {
        atomicStore(&group_levels[lane], 0u);
        known_levels = atomicLoad(&status.levels[lane]);
    }
    workgroupBarrier();

    let id = item_index(group, lane);
    if id < box_count() {
        count_box(id);
    }
    if id == 0u {
        atomicStore(&status.excess_count, wanted_box_count() - box_count());
    }
    workgroupBarrier();

    // Few workgroups have a level that is new, and loads queue for a word far less than atomics do.
    if lane < 2u && (atomicLoad(&group_levels[lane]) & ~known_levels) != 0u {
        atomicOr(&status.levels[lane], atomicLoad(&group_levels[lane]));
    }
}
