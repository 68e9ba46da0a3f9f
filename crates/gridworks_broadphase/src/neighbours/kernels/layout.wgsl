// What the kernels that build an index share with the functions that search it.

#define_import_path gridworks::neighbours::layout

#import gridworks::constants::{NEIGHBOURS_FANOUT, NEIGHBOURS_Y_STEP, NEIGHBOURS_Z_STEP}

struct NeighbourHeader {
    point_count: u32,
    is_flat: u32,
    max_tests: u32,
    max_radius: f32,
    // The word at which the points' layers start, or NEIGHBOURS_NONE if all are in the first.
    layers_start: u32,
    // The item at which a tree's nodes start.
    nodes_start: u32,
    // The node of a tree's first leaf, or 0 for a grid.
    first_leaf: u32,
    // The base 2 logarithm of the number of a grid's buckets.
    bucket_bits: u32,
    // How many of a grid's cells make a unit of length.
    cell_scale: f32,
}

struct NeighbourIndex {
    header: NeighbourHeader,
    // It starts the items on a line of the cache.
    padding: array<vec4u, 5>,
    // The position and the index of the point in each slot. A tree's nodes follow, as two items
    // each: the low corner with the lowest index, and the high corner with all layers.
    items: array<vec4u>,
}

struct NeighbourSummary {
    invalid_point_count: atomic<u32>,
    inverted_first_invalid: atomic<u32>,
    excess_point_count: atomic<u32>,
    excess_query_count: atomic<u32>,
    invalid_query_count: atomic<u32>,
    capped_count: atomic<u32>,
    overfull_count: atomic<u32>,
}

// The root is node 0, and each level follows the one above.
fn neighbours_first_child(node: u32) -> u32 {
    return NEIGHBOURS_FANOUT * node + 1u;
}

// The cell of a position. It never falls as a coordinate rises.
//
// Where floats are a cell apart or more, each is a cell of its own, so far points share no cells.
fn neighbours_cell(position: vec3f, cell_scale: f32) -> vec3u {
    let whole_from = vec3(8388608.0f);
    let scaled = position * cell_scale;
    let near_cell = vec3i(floor(clamp(scaled, -whole_from, whole_from)));
    let excess = bitcast<vec3i>(max(abs(scaled), whole_from)) - bitcast<vec3i>(whole_from);
    return bitcast<vec3u>(near_cell + select(excess, -excess, scaled < vec3(0.0)));
}

// Cells along x have consecutive buckets. Rows start at steps of two irrational fractions of the
// table, which spreads them evenly, so that no two cells of one query share a bucket.
fn neighbours_bucket(cell: vec3u, bucket_bits: u32) -> u32 {
    let fraction = cell.y * NEIGHBOURS_Y_STEP + cell.z * NEIGHBOURS_Z_STEP;
    let row_start = fraction >> (32u - bucket_bits);
    return (row_start + cell.x) & ((1u << bucket_bits) - 1u);
}
