// merge_pairs: one invocation has one cell absorb its partner, if it has one.
// Reads    0 params; 1 partners
// Writes   2 cells and 3 lengths, in place; 4 references, new lists after all others; 5 counts
// Expects  room in references for a copy of all lists that are in use
//
// Where a new list lies depends on the order of the workgroups. Compression puts that right.

#import gridworks::constants::GROUP_SIZE
#import gridworks::prelude::{U32_MAX, Workgroup, item_index}
#import gridworks::raygrid::build::counts::BuildCounts
#import gridworks::raygrid::build::encoding::make_spans
#import gridworks::raygrid::build::merging::{NO_PARTNER, params}
#import gridworks::raygrid::voxel_map::{raygrid_high_sides, raygrid_low_sides}

@group(0) @binding(1) var<storage, read> partners: array<u32>;
@group(0) @binding(2) var<storage, read_write> cells: array<vec4u>;
@group(0) @binding(3) var<storage, read_write> lengths: array<u32>;
@group(0) @binding(4) var<storage, read_write> references: array<u32>;
@group(0) @binding(5) var<storage, read_write> counts: BuildCounts;

var<workgroup> group_added_count: atomic<u32>;
var<workgroup> group_saved_count: atomic<u32>;
var<workgroup> group_start: u32;

// The triangle at `cursor` in a list, or one after all others at its `end`.
fn triangle_at(cursor: u32, end: u32) -> u32 {
    var triangle = U32_MAX;
    if cursor < end {
        triangle = references[cursor];
    }
    return triangle;
}

// Writes each triangle of two ascending lists once, in order, and counts them.
fn write_union(starts: vec2u, list_lengths: vec2u, destination: u32) -> u32 {
    let ends = starts + list_lengths;
    var cursors = starts;
    var count = 0u;
    while any(cursors < ends) {
        let triangles = vec2(triangle_at(cursors.x, ends.x), triangle_at(cursors.y, ends.y));
        references[destination + count] = min(triangles.x, triangles.y);
        cursors += vec2u(triangles <= triangles.yx);
        count++;
    }
    return count;
}

@compute @workgroup_size(GROUP_SIZE)
fn merge_pairs(group: Workgroup, @builtin(local_invocation_index) lane: u32) {
    let index = item_index(group, lane);
    if lane == 0u {
        atomicStore(&group_added_count, 0u);
        atomicStore(&group_saved_count, 0u);
    }
    workgroupBarrier();

    var partner = NO_PARTNER;
    if index < params.count {
        partner = partners[index];
    }
    var list_lengths = vec2(0u);
    if partner != NO_PARTNER {
        list_lengths = vec2(lengths[index], lengths[partner]);
    }
    let needs_new_list = all(list_lengths > vec2(0u));
    let max_length = list_lengths.x + list_lengths.y;
    var offset_in_group = 0u;
    if needs_new_list {
        offset_in_group = atomicAdd(&group_added_count, max_length);
    }
    workgroupBarrier();

    // One atomic for the whole workgroup keeps the device from queueing for one word.
    if lane == 0u {
        let added_count = atomicLoad(&group_added_count);
        group_start = params.first_added_reference;
        if added_count > 0u {
            group_start += atomicAdd(&counts.added_reference_count, added_count);
        }
    }
    workgroupBarrier();

    if partner != NO_PARTNER {
        let lower = cells[index];
        let upper = cells[partner];
        var list_start = select(lower.w, upper.w, list_lengths.x == 0u);
        var list_length = max_length;
        if needs_new_list {
            list_start = group_start + offset_in_group;
            list_length = write_union(vec2(lower.w, upper.w), list_lengths, list_start);
            atomicAdd(&group_saved_count, max_length - list_length);
        }

        let spans = make_spans(raygrid_low_sides(lower.xyz), raygrid_high_sides(upper.xyz));
        cells[index] = vec4(spans, list_start);
        lengths[index] = list_length;
        cells[partner] = vec4(0u, 0u, 0u, index);
    }
    workgroupBarrier();

    if lane == 0u {
        let saved_count = atomicLoad(&group_saved_count);
        if saved_count > 0u {
            atomicAdd(&counts.saved_reference_count, saved_count);
        }
    }
}
