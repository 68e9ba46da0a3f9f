// What the kernels that build a tree from nothing share. `box_tree/morton.rs` is the CPU's twin.

#define_import_path gridworks::raygrid::moving::build

#import gridworks::constants::LEAF_WINDOW
#import gridworks::prelude::div_ceil
#import gridworks::slice::SliceParams

struct BuildParams {
    vertices: SliceParams,
    // The slice with three items for each triangle: the indices, or without those the vertices.
    corners: SliceParams,
    // Each holds a row of the transform's matrix, then that axis of its translation.
    rows: array<vec4f, 3>,
    is_indexed: u32,
    // Where the tree goes in the scene's cells: its root's index, and the row of its first corner.
    root: u32,
    first_vertex: u32,
    // The boxes of the leaves are the lowest level of a pyramid, and start at this power of two.
    // Box `n` above them is the union of the boxes `2n` and `2n + 1`.
    pyramid_width: u32,
}

// What the build knows of the triangles once it has their keys.
struct TriangleCounts {
    excess_count: u32,
    bad_count: u32,
    triangle_count: u32,
    // How many are bad, or have all their corners at one point.
    left_out_count: u32,
}

// The same counts while they are made, and the box of the triangles' doubled centres. All is
// cleared to zero before a build.
struct BuildState {
    excess_count: u32,
    bad_count: atomic<u32>,
    triangle_count: u32,
    left_out_count: atomic<u32>,
    // The complement of each low side's ordered bits, so that both sides only ever rise.
    low_keys: array<atomic<u32>, 3>,
    high_keys: array<atomic<u32>, 3>,
}

@group(0) @binding(0) var<uniform> params: BuildParams;

// The triangles that are left out sort to the end, and get no slot.
fn slot_count(counts: TriangleCounts) -> u32 {
    return counts.triangle_count - counts.left_out_count;
}

fn leaf_count(counts: TriangleCounts) -> u32 {
    let slots = slot_count(counts);
    return select(0u, div_ceil(slots - 1u, LEAF_WINDOW) + 1u, slots > 0u);
}

// A key that orders as the float does, and the float of such a key.
fn key_of_float(value: vec3f) -> vec3u {
    let bits = bitcast<vec3u>(value);
    return select(bits | vec3(0x80000000u), ~bits, bits >= vec3(0x80000000u));
}

fn float_of_key(key: vec3u) -> vec3f {
    return bitcast<vec3f>(select(~key, key & vec3(0x7fffffffu), key >= vec3(0x80000000u)));
}
