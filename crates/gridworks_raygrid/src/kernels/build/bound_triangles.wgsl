// bound_triangles: one invocation copies one triangle, and adds it to the bounds.
// Reads    0 params; 1 words, with the triangles; 2 stored_counts, with their count
// Writes   3 corners, nine words for each triangle; 4 counts
// Expects  counts cleared to zero

#import gridworks::constants::{GROUP_SIZE, MAX_COORDINATE_BITS}
#import gridworks::prelude::{Workgroup, group_max, item_index}
#import gridworks::raygrid::build::counts::BuildCounts
#import gridworks::slice::{
    SliceParams, slice_count, slice_count_word, slice_wanted_count, slice_word,
}

struct MeasureParams {
    triangles: SliceParams,
}

@group(0) @binding(0) var<uniform> params: MeasureParams;
@group(0) @binding(1) var<storage, read> words: array<u32>;
@group(0) @binding(2) var<storage, read> stored_counts: array<u32>;
@group(0) @binding(3) var<storage, read_write> corners: array<u32>;
@group(0) @binding(4) var<storage, read_write> counts: BuildCounts;

const SIGN_BIT: u32 = 0x80000000u;

// Turns the bits of floats into integers that are in the same order.
fn ordered_bits(bits: vec3u) -> vec3u {
    return select(bits | vec3(SIGN_BIT), ~bits, bits >= vec3(SIGN_BIT));
}

fn copy_corner(triangle: u32, corner: u32) -> vec3u {
    let source = slice_word(params.triangles, triangle) + 3u * corner;
    let bits = vec3(words[source], words[source + 1u], words[source + 2u]);
    let destination = 9u * triangle + 3u * corner;
    corners[destination] = bits.x;
    corners[destination + 1u] = bits.y;
    corners[destination + 2u] = bits.z;
    return bits;
}

@compute @workgroup_size(GROUP_SIZE)
fn bound_triangles(group: Workgroup, @builtin(local_invocation_index) lane: u32) {
    let index = item_index(group, lane);
    let stored_count = stored_counts[slice_count_word(params.triangles)];
    if index == 0u {
        counts.wanted_triangle_count = slice_wanted_count(params.triangles, stored_count);
    }

    // All of these are maxima, for which zero changes nothing.
    var inverted_low = vec3(0u);
    var high = vec3(0u);
    var inverted_bad_triangle = 0u;
    if index < slice_count(params.triangles, stored_count) {
        for (var corner = 0u; corner < 3u; corner++) {
            let bits = copy_corner(index, corner);
            inverted_low = max(inverted_low, ~ordered_bits(bits));
            high = max(high, ordered_bits(bits));
            // Infinities and NaNs have greater bits than any number.
            if any((bits & vec3(~SIGN_BIT)) > vec3(MAX_COORDINATE_BITS)) {
                inverted_bad_triangle = ~index;
            }
        }
    }

    let group_low = group_max(lane, vec4(inverted_low, inverted_bad_triangle));
    let group_high = group_max(lane, vec4(high, 0u));
    if lane < 3u {
        atomicMax(&counts.inverted_low[lane], group_low[lane]);
        atomicMax(&counts.high[lane], group_high[lane]);
    }
    if (lane == 0u) & (group_low.w != 0u) {
        atomicMax(&counts.inverted_bad_triangle, group_low.w);
    }
}
