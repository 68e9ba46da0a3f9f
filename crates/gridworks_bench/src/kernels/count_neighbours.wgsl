// count_neighbours: one invocation visits the neighbours of one point, and writes how many it has.
// Reads    0 radius; 1, 2 the index, whose public functions go ahead of this text
// Writes   3 the index's summary; 4 counts

@group(0) @binding(0) var<uniform> radius: f32;
@group(0) @binding(4) var<storage, read_write> counts: array<u32>;

@compute @workgroup_size(256)
fn count_neighbours(@builtin(global_invocation_id) id: vec3u) {
    let slot = id.x;
    if slot >= neighbours_point_count() {
        return;
    }

    var query = neighbours_query_of(slot);
    query.radius = radius;
    var search = neighbours_within(query);
    var count = 0u;
    while neighbours_next_group(&search) {
        while neighbours_next_in_group(&search) {
            count += 1u;
        }
    }
    counts[neighbours_index_of(slot)] = count;
}
