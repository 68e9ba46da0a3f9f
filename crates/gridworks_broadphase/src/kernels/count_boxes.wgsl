// count_boxes: one invocation counts one box into its bucket, or as invalid.
// Reads    0 params; 1 boxes; 2 grid
// Writes   3 bucket_sizes (atomic); 4 places; 5 status
// Expects  bucket_sizes and status cleared to zero

@group(0) @binding(1) var<storage, read> boxes: array<Aabb>;
@group(0) @binding(2) var<storage, read> grid: Grid;
@group(0) @binding(3) var<storage, read_write> bucket_sizes: array<atomic<u32>>;
// Each box's place within its bucket.
@group(0) @binding(4) var<storage, read_write> places: array<u32>;
@group(0) @binding(5) var<storage, read_write> status: Status;

// Gathered in the workgroup, or every box would queue for the one word in `status`.
var<workgroup> group_levels: atomic<u32>;

fn count_box(id: u32) {
    let entry = entry_of(boxes[id], id, grid.axes);
    if !is_valid(entry) {
        atomicAdd(&status.invalid_count, 1u);
        atomicMax(&status.inverted_first_invalid, ~id);
        return;
    }
    let span = span_of(entry, grid);
    let level = level_of(span);
    places[id] = atomicAdd(&bucket_sizes[bucket_of(level, span.low >> vec3(level))], 1u);
    atomicOr(&group_levels, 1u << level);
}

@compute @workgroup_size(GROUP_SIZE)
fn count_boxes(at: Invocation) {
    if at.lane == 0u {
        atomicStore(&group_levels, 0u);
    }
    workgroupBarrier();
    if item_index(at) < params.box_count {
        count_box(item_index(at));
    }
    workgroupBarrier();
    if at.lane == 0u {
        atomicOr(&status.levels, atomicLoad(&group_levels));
    }
}
