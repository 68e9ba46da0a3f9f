// The columns that boxes are sorted into. `gpu_grid.rs` describes them, and each field of the grid.

#define_import_path gridworks::broadphase::grid

#import gridworks::broadphase::params::params
#import gridworks::constants::{MAX_LEVEL, ROD_SLAB_BITS, STATIC_TIER, TIER_BITS}

// Adding this rounds to a whole number, which the float's bits then count.
const ROUNDER: f32 = 0x1p23f;
// No coordinate is more than this many cells from the origin.
const MAX_SCALED: f32 = 1e38;
// Strides that spread any plane of columns evenly over the table: one over the plastic number, and
// its square.
const SCATTERING_STRIDES: vec2u = vec2(0xc13fa9a9u, 0x91e10da5u);
// From the columns of one tier to those of the next.
const TIER_STRIDE: u32 = 0x9e3779b1u;
// The thin level of a grid without rods.
const NO_THIN_LEVEL: u32 = 2u * STATIC_TIER;

struct GpuGrid {
    scale: vec3f,
    sweep_axis: u32,
    max_coordinate: vec3f,
    typical_level: u32,
    typical_strides: vec2u,
    thin_level: u32,
    rod_level: u32,
}

// A body's bounds as keys, with the grid's order of axes.
struct Entry {
    min: vec3i,
    id: u32,
    max: vec3i,
    // Its `column_tag`, and NEEDS_FILTER if the body has a mask or a radius.
    tag: u32,
}

// An entry in a buffer. Whole vectors are one load each on every driver.
struct StoredEntry {
    min_and_id: vec4i,
    max_and_tag: vec4i,
}

// The cells of a box's corners.
struct Span {
    low: vec3u,
    high: vec3u,
}

fn unpack_entry(stored: StoredEntry) -> Entry {
    let low = stored.min_and_id;
    let high = stored.max_and_tag;
    return Entry(low.xyz, u32(low.w), high.xyz, u32(high.w));
}

// How far a box may reach past the cell of its low corner, in cells and in slabs.
fn max_reach() -> vec3u {
    return vec3(1u, 1u, 1u << params.slab_bits);
}

// Rotates the components so that the sweep axis is the last.
fn on_grid_axes(keys: vec3i, sweep_axis: u32) -> vec3i {
    let unless_along_x = select(keys, keys.zxy, sweep_axis == 1u);
    return select(unless_along_x, keys.yzx, sweep_axis == 0u);
}

// The finest cell of a position. Where floats lie further apart than cells, each float is a cell,
// so that boxes far away are told apart as well as any.
fn cells_of(keys: vec3i, grid: GpuGrid) -> vec3u {
    let magnitudes = bitcast<vec3f>(min(abs(keys), bitcast<vec3i>(grid.max_coordinate)));
    // The minimum keeps the product from being fused with the sum, in one kernel but not another.
    let scaled = min(magnitudes * grid.scale, vec3(MAX_SCALED));
    let from_origin = bitcast<vec3i>(scaled + ROUNDER) - bitcast<vec3i>(vec3(ROUNDER));
    let signed_cells = select(from_origin, -from_origin, keys < vec3(0));

    // Flipping the sign bit keeps the order, and puts the origin in the middle of the range.
    return bitcast<vec3u>(signed_cells) ^ vec3(0x80000000u);
}

fn span_of(entry: Entry, grid: GpuGrid) -> Span {
    return Span(cells_of(entry.min, grid), cells_of(entry.max, grid));
}

// Along which axes a box reaches further than the next cell on the grid of this level.
fn is_too_large(span: Span, level: u32) -> vec3<bool> {
    let reach = (span.high >> vec3(level)) - (span.low >> vec3(level));
    return reach > max_reach();
}

// Below the typical level only the even ones are used, since each costs every finer box a look.
fn used_level(level: u32, grid: GpuGrid) -> u32 {
    return level + (level & u32(level < grid.typical_level));
}

// The axis along which the rods of a level lie. It is 3 or more for a level of other boxes.
fn rod_axis(level: u32, grid: GpuGrid) -> u32 {
    return level - grid.thin_level - 1u;
}

// The level of a box that is too large for the thin level, and fits the rod level.
fn level_among_rods(span: Span, grid: GpuGrid) -> u32 {
    let is_long = vec3u(is_too_large(span, grid.thin_level));
    let is_rod = is_long.x + is_long.y + is_long.z == 1u;
    let axis = is_long.y + 2u * is_long.z;
    return select(grid.rod_level, grid.thin_level + 1u + axis, is_rod);
}

fn tier_of(span: Span, is_static: u32, grid: GpuGrid) -> u32 {
    var level = 0u;
    while any(is_too_large(span, level)) && level < MAX_LEVEL {
        level++;
    }

    if level > grid.thin_level && level <= grid.rod_level {
        level = level_among_rods(span, grid);
    } else {
        level = used_level(level, grid);
    }
    return level + select(0u, STATIC_TIER, is_static != 0u);
}

// The cell of a level that holds a finest one. Its z is the slab, and its x and y are the column.
fn cell_on_level(finest: vec3u, level: u32, grid: GpuGrid) -> vec3u {
    let axis = rod_axis(level, grid);
    if axis >= 3u {
        return finest >> vec3(level);
    }

    // The rods' own axis comes first.
    let whole_cells = bitcast<vec3i>(finest >> vec3(0u, 0u, params.slab_bits));
    let on_rod_axes = bitcast<vec3u>(on_grid_axes(whole_cells, (axis + 2u) % 3u));
    let slab_level = max(grid.thin_level + ROD_SLAB_BITS, grid.rod_level) - ROD_SLAB_BITS;
    return on_rod_axes >> vec3(grid.rod_level, grid.thin_level, slab_level);
}

// The bucket of one slab. Those of a column follow each other, and wrap around the table.
fn bucket_of(tier: u32, cell: vec3u, grid: GpuGrid) -> u32 {
    let is_typical = tier % STATIC_TIER == grid.typical_level;
    let strides = select(SCATTERING_STRIDES, grid.typical_strides, is_typical);
    let column_start = cell.x * strides.x + cell.y * strides.y + tier * TIER_STRIDE;
    return ((column_start >> params.bucket_shift) + cell.z) & (params.bucket_count - 1u);
}

// Tells a column from the others near it, and so a box from those that only share its bucket.
fn column_tag(tier: u32, column: vec2u) -> u32 {
    return tier | ((column.x & 3u) << TIER_BITS) | ((column.y & 3u) << (TIER_BITS + 2u));
}
