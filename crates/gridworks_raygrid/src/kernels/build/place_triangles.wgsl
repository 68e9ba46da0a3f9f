// place_triangles: one invocation places one triangle on the lattice, and counts its blocks.
// Reads    0 params; 1 corners
// Writes   2 footprints; 3 blocks_of_triangles
// Ensures  the very same corners as its twin on the CPU, `build/lattice.rs`, which gives the method

#import gridworks::constants::GROUP_SIZE
#import gridworks::prelude::{Workgroup, item_index}
#import gridworks::raygrid::build::blocks::block_counts
#import gridworks::raygrid::build::footprint::{Footprint, footprint_bounds}
#import gridworks::raygrid::build::integers::multiply_wide
#import gridworks::raygrid::build::splitting::params

@group(0) @binding(1) var<storage, read> corners: array<u32>;
@group(0) @binding(2) var<storage, read_write> footprints: array<Footprint>;
@group(0) @binding(3) var<storage, read_write> blocks_of_triangles: array<u32>;

// How many whole steps of 2^exponents make the floats with these bits, modulo 2^32.
fn count_steps(bits: vec3u, exponents: vec3i) -> vec3u {
    let mantissas = (bits & vec3(0x7fffffu)) | vec3(0x800000u);
    let shifts = vec3i((bits >> vec3(23u)) & vec3(0xffu)) - 150 - exponents;
    let distances = vec3u(abs(shifts));
    let bounded = min(distances, vec3(31u));
    let shifted = select(mantissas >> bounded, mantissas << bounded, shifts >= vec3(0));
    let steps = select(vec3(0u), shifted, distances == bounded);
    return select(steps, vec3(0u) - steps, bits >= vec3(0x80000000u));
}

// The unit that holds the corner whose floats start at `word`.
fn place(word: u32) -> vec3i {
    let bits = vec3(corners[word], corners[word + 1u], corners[word + 2u]);
    let offset = count_steps(bits, params.lattice.exponents) - params.lattice.origin;
    let x = multiply_wide(offset.x, params.lattice.scale.x);
    let y = multiply_wide(offset.y, params.lattice.scale.y);
    let z = multiply_wide(offset.z, params.lattice.scale.z);
    return vec3i(vec3(x.high, y.high, z.high));
}

@compute @workgroup_size(GROUP_SIZE)
fn place_triangles(group: Workgroup, @builtin(local_invocation_index) lane: u32) {
    let index = item_index(group, lane);
    if index >= params.count {
        return;
    }
    let first_word = 9u * index;
    let footprint = Footprint(place(first_word), place(first_word + 3u), place(first_word + 6u));
    footprints[index] = footprint;

    let blocks = block_counts(footprint_bounds(footprint, 0u));
    blocks_of_triangles[index] = blocks.x * blocks.y * blocks.z;
}
