// place_boxes: one invocation copies one valid box to its place in the order of the buckets.
// Reads    0 params; 1 boxes; 2 grid; 3 bucket_starts; 4 places
// Writes   5 entries

@group(0) @binding(1) var<storage, read> boxes: array<Aabb>;
@group(0) @binding(2) var<storage, read> grid: Grid;
@group(0) @binding(3) var<storage, read> bucket_starts: array<u32>;
@group(0) @binding(4) var<storage, read> places: array<u32>;
@group(0) @binding(5) var<storage, read_write> entries: array<Entry>;

@compute @workgroup_size(GROUP_SIZE)
fn place_boxes(at: Invocation) {
    let id = item_index(at);
    if id >= params.box_count {
        return;
    }
    var entry = entry_of(boxes[id], id, grid.axes);
    if is_valid(entry) {
        let span = span_of(entry, grid);
        let level = level_of(span);
        let cell = span.low >> vec3(level);
        entry.tag = column_tag(level, cell.xy);
        entries[bucket_starts[bucket_of(level, cell)] + places[id]] = entry;
    }
}
