// find_partners: one invocation decides whether one cell and the one past its upper face are
// better off as one.
// Reads    0 params; 1 entries; 2 cells; 3 lengths; 4 references
// Writes   5 partners; 6 is_wanted, 1 for each cell that is the partner of another
// Expects  is_wanted cleared to zero
// Ensures  the same partners as its twin on the CPU, `build/merge.rs`, which gives the method

#import gridworks::constants::{ALIGNED_ROUNDS, GROUP_SIZE, MAX_MERGED_REFERENCES}
#import gridworks::prelude::{Workgroup, item_index}
#import gridworks::raygrid::build::integers::{is_at_most_wide, multiply_wide, rotate_axes}
#import gridworks::raygrid::build::merging::{NO_PARTNER, is_gone, params}
#import gridworks::raygrid::voxel_map::{
    raygrid_child_index, raygrid_entry_index, raygrid_entry_levels, raygrid_high_sides,
    raygrid_low_sides, raygrid_top_index,
}

@group(0) @binding(1) var<storage, read> entries: array<u32>;
@group(0) @binding(2) var<storage, read> cells: array<vec4u>;
@group(0) @binding(3) var<storage, read> lengths: array<u32>;
@group(0) @binding(4) var<storage, read> references: array<u32>;
@group(0) @binding(5) var<storage, read_write> partners: array<u32>;
@group(0) @binding(6) var<storage, read_write> is_wanted: array<u32>;

// Two cells that share a face.
struct Pair {
    // The sides of the face.
    face: vec2u,
    // How far each cell reaches from the face.
    reaches: vec2u,
    // How many references each cell has.
    reference_counts: vec2u,
}

// Whether one cell with `count` references costs no more than the two.
fn gains_with(pair: Pair, count: u32) -> bool {
    let added = (count - pair.reference_counts) * pair.reaches;
    let saved = pair.reference_counts.x + pair.reference_counts.y + 1u - count;
    let loss = multiply_wide(pair.face.x + pair.face.y, added.x + added.y);
    let gain = multiply_wide(pair.face.x, pair.face.y * saved);
    return is_at_most_wide(loss, gain);
}

// How many different triangles two ascending lists have.
fn union_length(starts: vec2u, list_lengths: vec2u) -> u32 {
    let ends = starts + list_lengths;
    var cursors = starts;
    var count = list_lengths.x + list_lengths.y;
    while all(cursors < ends) {
        let triangles = vec2(references[cursors.x], references[cursors.y]);
        cursors += vec2u(triangles <= triangles.yx);
        count -= u32(triangles.x == triangles.y);
    }
    return count;
}

// The sides of a cell in proportion to the world, with that along the pass first.
fn weighted_sides(cell: vec4u) -> vec3u {
    let sides = raygrid_high_sides(cell.xyz) - raygrid_low_sides(cell.xyz);
    return rotate_axes(sides * params.weights, params.axis);
}

fn is_cheaper_merged(lower: vec4u, upper: vec4u, list_lengths: vec2u) -> bool {
    let max_count = list_lengths.x + list_lengths.y;
    if max_count > MAX_MERGED_REFERENCES {
        return false;
    }
    let sides = weighted_sides(lower);
    let pair = Pair(sides.yz, vec2(sides.x, weighted_sides(upper).x), list_lengths);
    if !gains_with(pair, max(list_lengths.x, list_lengths.y)) {
        return false;
    }
    return gains_with(pair, union_length(vec2(lower.w, upper.w), list_lengths));
}

// Whether a cell that starts at voxel `first` must wait for a later round.
fn is_misaligned(first: u32) -> bool {
    let alignment = countTrailingZeros(first);
    let is_on_top_plane = alignment >= params.shift;
    let is_early = params.round_number <= ALIGNED_ROUNDS;
    return is_early & is_on_top_plane & (alignment < params.shift + params.round_number);
}

// The cell that a voxel mapped to when the round began.
fn find_cell(voxel: vec3u) -> u32 {
    var shift = params.shift;
    var entry = entries[raygrid_top_index(voxel, params.top_counts.xy, shift)];
    while (raygrid_entry_levels(entry) != 0u) & (shift > 0u) {
        shift--;
        entry = entries[raygrid_child_index(entry, voxel, shift)];
    }
    return raygrid_entry_index(entry);
}

fn find_partner(index: u32) -> u32 {
    let cell = cells[index];
    let spans = rotate_axes(cell.xyz, params.axis);
    let first = raygrid_low_sides(spans);
    let end = raygrid_high_sides(spans).x;
    let voxel_count = rotate_axes(params.top_counts, params.axis).x << params.shift;
    if is_gone(cell) | is_misaligned(first.x) | (end == voxel_count) {
        return NO_PARTNER;
    }

    var neighbour_index = find_cell(rotate_axes(vec3(end, first.yz), 3u - params.axis));
    var neighbour = cells[neighbour_index];
    for (var axis = 0u; (axis < params.axis) & is_gone(neighbour); axis++) {
        neighbour_index = neighbour.w;
        neighbour = cells[neighbour_index];
    }

    // Two cells make a box only if they share the whole face.
    if any(rotate_axes(neighbour.xyz, params.axis).yz != spans.yz) {
        return NO_PARTNER;
    }
    let list_lengths = vec2(lengths[index], lengths[neighbour_index]);
    return select(NO_PARTNER, neighbour_index, is_cheaper_merged(cell, neighbour, list_lengths));
}

@compute @workgroup_size(GROUP_SIZE)
fn find_partners(group: Workgroup, @builtin(local_invocation_index) lane: u32) {
    let index = item_index(group, lane);
    if index >= params.count {
        return;
    }
    let partner = find_partner(index);
    partners[index] = partner;
    if partner != NO_PARTNER {
        is_wanted[partner] = 1u;
    }
}
