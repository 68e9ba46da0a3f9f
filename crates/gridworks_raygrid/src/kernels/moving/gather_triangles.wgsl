// gather_triangles: one invocation puts one triangle into its slot.
// Reads    0 params; 1 and 2 the triangles; 3 counts; 4 order, sorted along the curve
// Writes   5 rows: three corners in the world for each slot, each with the triangle's index;
//          6 summary

#import gridworks::constants::GROUP_SIZE
#import gridworks::prelude::{Workgroup, item_index}
#import gridworks::raygrid::moving::build::{TriangleCounts, params, slot_count}
#import gridworks::raygrid::moving::triangle_input::input_triangle

struct TriangleSummary {
    excess_count: u32,
    bad_count: u32,
}

@group(0) @binding(3) var<storage, read> counts: TriangleCounts;
@group(0) @binding(4) var<storage, read> order: array<u32>;
@group(0) @binding(5) var<storage, read_write> rows: array<vec4u>;
@group(0) @binding(6) var<storage, read_write> summary: TriangleSummary;

@compute @workgroup_size(GROUP_SIZE)
fn gather_triangles(group: Workgroup, @builtin(local_invocation_index) lane: u32) {
    let slot = item_index(group, lane);
    if slot == 0u {
        summary = TriangleSummary(counts.excess_count, counts.bad_count);
    }
    if slot >= slot_count(counts) {
        return;
    }

    let index = order[slot];
    let triangle = input_triangle(index);
    let row = params.first_vertex + 3u * slot;
    rows[row] = vec4(bitcast<vec3u>(triangle.a), index);
    rows[row + 1u] = vec4(bitcast<vec3u>(triangle.b), index);
    rows[row + 2u] = vec4(bitcast<vec3u>(triangle.c), index);
}
