// expand_cells: one invocation grows both faces of one cell along `params.axis`.
// Reads    0 params; 1 entries; 2 cells, as they stood before the pass; 3 references;
//          4 triangle_boxes
// Writes   5 grown_cells, every cell; 6 blocked_faces, a bit for each face that has been stopped
// Expects  blocked_faces cleared to zero before the first pass
// Ensures  the very same boxes as its twin on the CPU, `build/expand.rs`, which gives the method

#import gridworks::constants::{GROUP_SIZE, LAST_REFERENCE, MAX_FACE_STEPS, NO_REFERENCES}
#import gridworks::prelude::{U32_MAX, Workgroup, item_index}
#import gridworks::raygrid::build::integers::rotate_axes
#import gridworks::raygrid::voxel_map::{
    raygrid_child_index, raygrid_entry_index, raygrid_entry_levels, raygrid_high_sides,
    raygrid_low_sides, raygrid_top_index,
}

struct ExpandParams {
    top_counts: vec3u,
    shift: u32,
    cell_count: u32,
    axis: u32,
    is_per_primitive: u32,
}

// A box of voxels in the axes of the pass: faces move along x, and extend along y and z.
struct Box {
    low: vec3i,
    high: vec3i,
}

// How far a face can move.
struct Growth {
    voxels: u32,
    // Whether that is as far as the neighbours reach, so that the face may grow again.
    is_full: bool,
}

@group(0) @binding(0) var<uniform> params: ExpandParams;
@group(0) @binding(1) var<storage, read> entries: array<u32>;
@group(0) @binding(2) var<storage, read> cells: array<vec4u>;
@group(0) @binding(3) var<storage, read> references: array<u32>;
@group(0) @binding(4) var<storage, read> triangle_boxes: array<vec4u>;
@group(0) @binding(5) var<storage, read_write> grown_cells: array<vec4u>;
@group(0) @binding(6) var<storage, read_write> blocked_faces: array<u32>;

// This is further than any face can grow.
const UNBOUNDED: i32 = 0xffff;

// This stands for the triangle after the last of a list, and is greater than any real one.
const END_OF_LIST: u32 = U32_MAX;

// The cell that a voxel maps to.
fn cell_at(voxel: vec3u) -> vec4u {
    var shift = params.shift;
    var entry = entries[raygrid_top_index(voxel, params.top_counts.xy, shift)];
    // The second test ends the loop even if a step of the build was never submitted.
    while (raygrid_entry_levels(entry) != 0u) & (raygrid_entry_levels(entry) <= shift) {
        shift -= raygrid_entry_levels(entry);
        entry = entries[raygrid_child_index(entry, voxel, shift)];
    }
    return cells[raygrid_entry_index(entry)];
}

// The triangle that a reference names, or END_OF_LIST for NO_REFERENCES.
fn triangle_at(reference_index: u32) -> u32 {
    var triangle = END_OF_LIST;
    if reference_index != NO_REFERENCES {
        triangle = references[reference_index] & ~LAST_REFERENCE;
    }
    return triangle;
}

// The index of the next reference in a list, or NO_REFERENCES after its last.
fn next_reference_index(reference_index: u32) -> u32 {
    let ends_list = references[reference_index] >= LAST_REFERENCE;
    return select(reference_index + 1u, NO_REFERENCES, ends_list);
}

fn to_pass_axes(v: vec3u) -> vec3u {
    return rotate_axes(v, params.axis);
}

fn to_grid_axes(v: vec3u) -> vec3u {
    return rotate_axes(v, 3u - params.axis);
}

fn box_of(spans: vec3u) -> Box {
    let rotated = to_pass_axes(spans);
    return Box(vec3i(raygrid_low_sides(rotated)), vec3i(raygrid_high_sides(rotated)));
}

fn triangle_box_of(triangle: u32) -> Box {
    return box_of(triangle_boxes[triangle].xyz);
}

// How many voxels a face of `cell_box` can move before it enters `other`.
fn distance_to_near_side(cell_box: Box, is_upper: bool, other: Box) -> i32 {
    return select(cell_box.low.x - other.high.x, other.low.x - cell_box.high.x, is_upper);
}

// How many voxels a face of `cell_box` can move before it leaves `other`.
fn distance_to_far_side(cell_box: Box, is_upper: bool, other: Box) -> i32 {
    return select(cell_box.low.x - other.low.x, other.high.x - cell_box.high.x, is_upper);
}

// Whether two boxes overlap as seen along the axis of the pass.
fn overlap_across(a: Box, b: Box) -> bool {
    return all(a.low.yz < b.high.yz) && all(b.low.yz < a.high.yz);
}

// How far a face can move. It visits the neighbours that cover the face in rows along y.
fn face_growth(cell: vec4u, is_upper: bool) -> Growth {
    let cell_box = box_of(cell.xyz);
    let next_layer = select(cell_box.low.x - 1, cell_box.high.x, is_upper);
    let voxel_counts = to_pass_axes(params.top_counts << vec3(params.shift));
    if u32(next_layer) >= voxel_counts.x {
        return Growth();
    }

    // The face may go no further than every neighbour reaches, and a triangle may stop it sooner.
    var reach = UNBOUNDED;
    var growth = UNBOUNDED;
    var voxel = vec3(next_layer, cell_box.low.yz);
    var row_end = UNBOUNDED;
    var steps_left = i32(MAX_FACE_STEPS);
    while voxel.z < cell_box.high.z && growth > 0 && steps_left >= 0 {
        steps_left--;
        let neighbour = cell_at(to_grid_axes(vec3u(voxel)));
        let neighbour_box = box_of(neighbour.xyz);
        reach = min(reach, distance_to_far_side(cell_box, is_upper, neighbour_box));
        growth = min(growth, reach);

        // Both lists ascend, so they are read side by side to find the triangles that are new.
        var cell_cursor = cell.w;
        var neighbour_cursor = neighbour.w;
        while neighbour_cursor != NO_REFERENCES && growth > 0 && steps_left >= 0 {
            steps_left--;
            let triangle = references[neighbour_cursor] & ~LAST_REFERENCE;
            let cell_triangle = triangle_at(cell_cursor);
            if cell_triangle < triangle {
                cell_cursor = next_reference_index(cell_cursor);
                continue;
            }
            neighbour_cursor = next_reference_index(neighbour_cursor);
            if cell_triangle == triangle {
                continue;
            }

            if params.is_per_primitive == 0u {
                return Growth();
            }
            let triangle_box = triangle_box_of(triangle);
            if overlap_across(triangle_box, cell_box) {
                growth = min(growth, distance_to_near_side(cell_box, is_upper, triangle_box));
            }
        }

        voxel.y = neighbour_box.high.y;
        row_end = min(row_end, neighbour_box.high.z);
        if voxel.y >= cell_box.high.y {
            voxel = vec3(voxel.x, cell_box.low.y, row_end);
            row_end = UNBOUNDED;
        }
    }

    if growth <= 0 || steps_left < 0 {
        return Growth();
    }
    return Growth(u32(growth), growth == reach);
}

@compute @workgroup_size(GROUP_SIZE)
fn expand_cells(group: Workgroup, @builtin(local_invocation_index) lane: u32) {
    let index = item_index(group, lane);
    if index >= params.cell_count {
        return;
    }
    let cell = cells[index];

    // This is added to the packed span, which has the lower face in its low half.
    var span_change = 0u;
    for (var side = 0u; side < 2u; side++) {
        let is_upper = side == 1u;
        let face_bit = 1u << (2u * params.axis + side);
        if (blocked_faces[index] & face_bit) == 0u {
            let growth = face_growth(cell, is_upper);
            span_change += select(0u - growth.voxels, growth.voxels << 16u, is_upper);
            blocked_faces[index] |= select(face_bit, 0u, growth.is_full);
        }
    }

    let span_changes = to_grid_axes(vec3(span_change, 0u, 0u));
    grown_cells[index] = cell + vec4(span_changes, 0u);
}
