// What the broad phase's kernels share. `grid.rs` is the CPU's twin.
//
// Corners are compared as keys: integers in the order of the floats, with -0.0 equal to 0.0.
// A GPU may flush tiny floats or assume that there is no NaN; integers leave it no such freedom.

struct SweepParams {
    box_count: u32,
    bucket_count: u32,
    pair_capacity: u32,
    max_pairs: u32,
}

// Holds the bits of floats.
struct Aabb {
    min: array<i32, 3>,
    max: array<i32, 3>,
}

struct Grid {
    axes: array<u32, 3>,
    scale: array<f32, 3>,
}

// A box as keys, with the grid's order of axes.
struct Entry {
    min: vec3i,
    id: u32,
    max: vec3i,
    tag: u32,
}

struct Status {
    pair_count: atomic<u32>,
    over_limit: atomic<u32>,
    invalid_count: atomic<u32>,
    inverted_first_invalid: atomic<u32>,
    levels: atomic<u32>,
    crowded_count: atomic<u32>,
}

struct Span {
    low: vec3u,
    high: vec3u,
}

@group(0) @binding(0) var<uniform> params: SweepParams;

const INFINITY_KEY: i32 = 0x7f800000;

fn keys_of(bits: vec3i) -> vec3i {
    return select(bits, -(bits & vec3(0x7fffffff)), bits < vec3(0));
}

fn floats_of(keys: vec3i, limit: vec3f) -> vec3f {
    let size = bitcast<vec3f>(min(abs(keys), bitcast<vec3i>(limit)));
    return select(size, -size, keys < vec3(0));
}

fn turn(v: array<i32, 3>, axes: array<u32, 3>) -> vec3i {
    let sweep = axes[2];
    return select(select(vec3(v[0], v[1], v[2]), vec3(v[2], v[0], v[1]), sweep == 1u), vec3(v[1], v[2], v[0]), sweep == 0u);
}

fn entry_of(aabb: Aabb, id: u32, axes: array<u32, 3>) -> Entry {
    return Entry(keys_of(turn(aabb.min, axes)), id, keys_of(turn(aabb.max, axes)), 0u);
}

// The key of a NaN lies beyond that of an infinity.
fn is_valid(entry: Entry) -> bool {
    return all(entry.min <= entry.max) && all(entry.min >= vec3(-INFINITY_KEY)) && all(entry.max <= vec3(INFINITY_KEY));
}

// One rounded product and a floor: the same in every kernel, and it never reverses an order.
fn cells_of(keys: vec3i, scale: vec3f) -> vec3u {
    let reach = vec3(f32(CELL_REACH));
    let scaled = floats_of(keys, 2.0 * reach / max(scale, vec3(1e-25))) * scale;
    return vec3u(vec3i(floor(clamp(scaled, -reach, reach))) + 2 * i32(CELL_REACH));
}

fn span_of(entry: Entry, grid: Grid) -> Span {
    let scale = vec3(grid.scale[0], grid.scale[1], grid.scale[2]);
    return Span(cells_of(entry.min, scale), cells_of(entry.max, scale));
}

fn level_of(span: Span) -> u32 {
    var level = 0u;
    while any((span.high >> vec3(level)) - (span.low >> vec3(level)) > vec3(1u, 1u, SLABS_PER_CELL)) && level < 31u {
        level++;
    }
    return level;
}

fn scramble(value: u32) -> u32 {
    let mixed = (value ^ (value >> 15u)) * 0x2c1b3c6du;
    return mixed ^ (mixed >> 14u);
}

fn bucket_of(level: u32, cell: vec3u) -> u32 {
    let column_start = scramble((cell.x * 0x9e3779b1u) ^ (cell.y * 0x85ebca77u + level * 0xc2b2ae3du));
    return (column_start + cell.z) & (params.bucket_count - 1u);
}

fn column_tag(level: u32, column: vec2u) -> u32 {
    return level | ((column.x & 3u) << 5u) | ((column.y & 3u) << 7u);
}
