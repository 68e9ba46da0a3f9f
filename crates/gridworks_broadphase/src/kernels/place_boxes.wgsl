// place_boxes: one invocation finds one body's place in the order of the buckets.
// Reads    0 params; 1 boxes; 2 filters; 3 counts; 4 grid; 5 bucket_starts; 6 places
// Writes   7 entry_halves
// Expects  room for one box; the sizes from count_boxes, scanned into bucket_starts
//
// Two neighbouring lanes write the halves of one entry. That is one whole sector to the memory,
// where two stores of one lane would each have it fetched first.

#import gridworks::broadphase::bodies::{body_at, entry_of, takes_part}
#import gridworks::broadphase::box_count::box_count
#import gridworks::broadphase::grid::{
    GpuGrid, bucket_of, cell_on_level, column_tag, span_of, tier_of,
}
#import gridworks::broadphase::params::params
#import gridworks::constants::{GROUP_SIZE, NEEDS_FILTER, STATIC_TIER}
#import gridworks::prelude::{U32_MAX, Workgroup, item_index}

// The destination of a lane that has no entry to write.
const NOWHERE: u32 = U32_MAX;

@group(0) @binding(4) var<storage, read> grid: GpuGrid;
@group(0) @binding(5) var<storage, read> bucket_starts: array<u32>;
@group(0) @binding(6) var<storage, read> places: array<u32>;
@group(0) @binding(7) var<storage, read_write> entry_halves: array<vec4u>;

var<workgroup> staged_halves: array<vec4u, 2u * GROUP_SIZE>;
// The index of each lane's entry.
var<workgroup> destinations: array<u32, GROUP_SIZE>;

@compute @workgroup_size(GROUP_SIZE)
fn place_boxes(group: Workgroup, @builtin(local_invocation_index) lane: u32) {
    let id = item_index(group, lane);
    let body = body_at(min(id, params.boxes.max_count - 1u));
    destinations[lane] = NOWHERE;
    if id < box_count() && takes_part(body) {
        let entry = entry_of(body, id, grid.sweep_axis);
        let span = span_of(entry, grid);
        let tier = tier_of(span, body.is_static, grid);
        let cell = cell_on_level(span.low, tier % STATIC_TIER, grid);
        let is_simple = body.mask == U32_MAX && body.radius == 0;
        let tag = column_tag(tier, cell.xy) | select(NEEDS_FILTER, 0u, is_simple);

        staged_halves[2u * lane] = vec4(bitcast<vec3u>(entry.min), id);
        staged_halves[2u * lane + 1u] = vec4(bitcast<vec3u>(entry.max), tag);
        destinations[lane] = bucket_starts[bucket_of(tier, cell, grid)] + places[id];
    }
    workgroupBarrier();

    for (var slot = lane; slot < 2u * GROUP_SIZE; slot += GROUP_SIZE) {
        let destination = destinations[slot / 2u];
        if destination != NOWHERE {
            entry_halves[2u * destination + slot % 2u] = staged_halves[slot];
        }
    }
}
