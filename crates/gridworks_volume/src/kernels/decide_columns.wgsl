// decide_columns: one invocation decides which voxels one texel has. `cpu.rs` is the CPU's twin.
// Reads    0 params; 1 texels, those of `params.stored`; 2 scales, with the classes, by id
// Writes   3 columns; 4 voxel_counts, one for each column
// Expects  `params.stored` to reach the largest scale beyond `params.region`, or the maps' edge

#import gridworks::constants::{EXPOSED, GROUP_SIZE, OUTLINE}
#import gridworks::prelude::{Workgroup, item_index}
#import gridworks::volume::column::{Column, RegionParams, pack_column, signed_low_half}

const LOWEST_HEIGHT: i32 = -32768;
const HIGHEST_HEIGHT: i32 = 32767;

struct DecideParams {
    // The texels whose columns are decided.
    region: RegionParams,
    // The texels that are on the device: `region`, and a margin of neighbours.
    stored: RegionParams,
    map_size: vec2u,
    shell: u32,
    // The id of the last entry of `scales`, which stands for all higher ids.
    last_id: u32,
    facade_class: u32,
    roof_offset: u32,
    // Bit `scale - 1` is set for each scale above 1 that a class has.
    coarse_scales: u32,
    column_count: u32,
    // A height at which the blocks of every scale start.
    datum: i32,
}

// In a buffer the fields are the four 16-bit halves of a vec2u, in this order.
struct Texel {
    bottom: i32,
    top: i32,
    id: u32,
    present: bool,
}

// The heights that are left out of a column, numbered from 0 at its bottom.
struct Hollow {
    first: u32,
    count: u32,
}

@group(0) @binding(0) var<uniform> params: DecideParams;
@group(0) @binding(1) var<storage, read> texels: array<vec2u>;
@group(0) @binding(2) var<storage, read> scales: array<u32>;
@group(0) @binding(3) var<storage, read_write> columns: array<vec4u>;
@group(0) @binding(4) var<storage, read_write> voxel_counts: array<u32>;

fn unpack_texel(packed: vec2u) -> Texel {
    let bottom = signed_low_half(packed.x);
    let top = i32(packed.x) >> 16u;
    let id = packed.y & 0xffffu;
    let present = packed.y > 0xffffu;
    return Texel(bottom, top, id, present);
}

// A texel outside the maps is empty. A coordinate below zero has wrapped, and so is outside too.
fn texel_at(at: vec2u) -> Texel {
    var packed = vec2(0u);
    if all(at < params.map_size) {
        let in_stored = at - params.stored.corner;
        packed = texels[in_stored.y * params.stored.size.x + in_stored.x];
    }
    return unpack_texel(packed);
}

fn class_of(id: u32) -> u32 {
    return scales[min(id, params.last_id)] >> 16u;
}

fn scale_of(texel: Texel) -> u32 {
    return scales[min(texel.id, params.last_id)] & 0xffffu;
}

fn roof_id(id: u32) -> u32 {
    let has_roof = class_of(id) == params.facade_class;
    return id + select(0u, params.roof_offset, has_roof);
}

// Whether `Outline` keeps the whole column: near the edge of the maps, and where one of the eight
// texels that are `scale` away has another top or id.
fn is_wall(at: vec2u, texel: Texel, scale: u32) -> bool {
    let is_near_edge = any(at < vec2(scale)) || any(at + scale + 1u >= params.map_size);
    var keeps_all = is_near_edge;
    for (var i = 0u; i < 9u; i++) {
        let neighbour = texel_at(at - scale + vec2(i % 3u, i / 3u) * scale);
        keeps_all |= (neighbour.top != texel.top) | (neighbour.id != texel.id);
    }
    return keeps_all;
}

// The column at `at` in the `Outline` shell.
fn outline_column(at: vec2u) -> Column {
    let texel = texel_at(at);
    if !texel.present {
        return Column();
    }
    let scale = scale_of(texel);
    let keeps_all = is_wall(at, texel, scale);
    let last = u32(texel.top - texel.bottom) / scale;

    var column: Column;
    column.bottom = texel.bottom;
    column.last = last;
    column.hollow_first = 0u;
    column.hollow_count = select(last, 0u, keeps_all);
    column.id = texel.id;
    column.roof_id = roof_id(texel.id);
    column.roof_first = last;
    column.step = scale;
    return column;
}

// The first texel of the block of `scale` texels each way that holds `at`.
fn first_of_block(at: vec2u, scale: u32) -> Texel {
    return texel_at(at - at % scale);
}

// Rounds the heights of `texel` outward to whole blocks of its scale.
fn rounded_to_blocks(texel: Texel) -> Texel {
    let scale = scale_of(texel);
    let heights = vec2(texel.bottom, texel.top);
    // Raised by whole blocks first, so that the remainder is of a number above zero.
    let raised = vec2u(heights - params.datum - LOWEST_HEIGHT * i32(scale));
    let block_starts = heights - vec2i(raised % scale);

    let bottom = max(block_starts.x, LOWEST_HEIGHT);
    let top = min(block_starts.y + i32(scale) - 1, HIGHEST_HEIGHT);
    return Texel(bottom, top, texel.id, texel.present);
}

// The texel that fills the column at `at` once scales are applied.
fn scaled_texel(at: vec2u) -> Texel {
    var texel = texel_at(at);
    if params.coarse_scales == 0u || any(at >= params.map_size) {
        return texel;
    }

    if texel.present {
        let first = first_of_block(at, scale_of(texel));
        if first.present && class_of(first.id) == class_of(texel.id) {
            texel = first;
        }
    }

    // An empty texel is filled by the coarsest block that covers it.
    var untried_scales = params.coarse_scales;
    while untried_scales != 0u && !texel.present {
        let coarsest_bit = firstLeadingBit(untried_scales);
        let scale = coarsest_bit + 1u;
        let first = first_of_block(at, scale);
        if first.present && scale_of(first) == scale {
            texel = first;
        }
        untried_scales ^= 1u << coarsest_bit;
    }
    return rounded_to_blocks(texel);
}

// The step to one of the four neighbours: -X, +X, -Z or +Z. A step of -1 wraps.
fn step_to_side(side: u32) -> vec2u {
    let direction = side % 2u * 2u - 1u;
    return select(vec2(direction, 0u), vec2(0u, direction), side >= 2u);
}

// The heights that the `Exposed` shell leaves out, which have a voxel on all six sides.
fn hollow_of(at: vec2u, texel: Texel) -> Hollow {
    var lowest = texel.bottom + 1;
    var highest = texel.top - 1;
    var is_hollow = params.shell == EXPOSED;
    for (var side = 0u; side < 4u && is_hollow; side++) {
        let neighbour = scaled_texel(at + step_to_side(side));
        lowest = max(lowest, neighbour.bottom);
        highest = min(highest, neighbour.top);
        is_hollow = neighbour.present && lowest <= highest;
    }

    let first = select(0u, u32(lowest - texel.bottom), is_hollow);
    let count = select(0u, u32(highest - lowest + 1), is_hollow);
    return Hollow(first, count);
}

// The column at `at` in the `Exposed` or the `Solid` shell.
fn filled_column(at: vec2u) -> Column {
    let texel = scaled_texel(at);
    if !texel.present {
        return Column();
    }
    let hollow = hollow_of(at, texel);
    let last = u32(texel.top - texel.bottom);
    let roof_depth = scale_of(texel);

    var column: Column;
    column.bottom = texel.bottom;
    column.last = last;
    column.hollow_first = hollow.first;
    column.hollow_count = hollow.count;
    column.id = texel.id;
    column.roof_id = roof_id(texel.id);
    column.roof_first = last - min(last, roof_depth - 1u);
    column.step = 1u;
    return column;
}

fn voxel_count(column: Column) -> u32 {
    return select(column.last + 1u - column.hollow_count, 0u, column.id == 0u);
}

@compute @workgroup_size(GROUP_SIZE)
fn decide_columns(group: Workgroup, @builtin(local_invocation_index) lane: u32) {
    let index = item_index(group, lane);
    if index >= params.column_count {
        return;
    }
    let width = params.region.size.x;
    let at = params.region.corner + vec2(index % width, index / width);

    var column: Column;
    if params.shell == OUTLINE {
        column = outline_column(at);
    } else {
        column = filled_column(at);
    }
    columns[index] = pack_column(column);
    voxel_counts[index] = voxel_count(column);
}
