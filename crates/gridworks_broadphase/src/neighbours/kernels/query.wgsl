// The points of an index, and the queries that can be made of it.

#define_import_path gridworks::neighbours::query

#import gridworks::neighbours::bindings::neighbours_index
#import gridworks::neighbours::measure::{NEIGHBOURS_NONE, NEIGHBOURS_NOWHERE}

struct NeighbourQuery {
    position: vec3f,
    // Only points at this distance or nearer count.
    radius: f32,
    // Only points in one of these layers count.
    mask: u32,
    // The index of a point that does not count, or NEIGHBOURS_NONE.
    excluded: u32,
    // The slot of a point near the position, or NEIGHBOURS_NONE. It only saves time.
    slot: u32,
}

// How many points the index was built from. Each has a slot, even if it was left out.
fn neighbours_point_count() -> u32 {
    return neighbours_index.header.point_count;
}

// The index of the point in a slot. Points in slots close together mostly lie close together.
fn neighbours_index_of(slot: u32) -> u32 {
    return neighbours_index.items[slot].w;
}

// A query for points in any layer, as far from `position` as the index allows.
fn neighbours_query_at(position: vec3f) -> NeighbourQuery {
    let radius = neighbours_index.header.max_radius;
    return NeighbourQuery(position, radius, 0xffffffffu, NEIGHBOURS_NONE, NEIGHBOURS_NONE);
}

// The same around the point in a slot, which is not its own neighbour. It finds nothing for a point
// that was left out, or for a slot past the last.
fn neighbours_query_of(slot: u32) -> NeighbourQuery {
    var query = neighbours_query_at(vec3(NEIGHBOURS_NOWHERE));
    query.slot = 0u;
    if slot < neighbours_point_count() {
        let item = neighbours_index.items[slot];
        query.position = bitcast<vec3f>(item.xyz);
        query.excluded = item.w;
        query.slot = slot;
    }
    return query;
}
