// find_curve_keys: one invocation finds one point's place along a Hilbert curve, in 64 bits.
// Reads    0 params; 1 positions; 2 stored_counts; 3 layers
// Writes   4 summary; 5 low_keys; 6 indices; 7 high_keys
// Ensures  points that are left out sort last
//
// Each octant has a curve that starts at the origin and never ends. A key is a float along it: the
// octant, the exponent of the largest coordinate, and 18 significant digits of the curve.
// So it needs no bounds, and a far point takes no precision from the others. The digits follow
// Skilling, "Programming the Hilbert curve" (2004).

#import gridworks::constants::{GROUP_SIZE, NEIGHBOURS_MIN_COORDINATE_BITS}
#import gridworks::neighbours::points::{point_at, point_count, reset_summary}
#import gridworks::prelude::{U32_MAX, Workgroup, item_index}

@group(0) @binding(5) var<storage, read_write> low_keys: array<u32>;
@group(0) @binding(6) var<storage, read_write> indices: array<u32>;
@group(0) @binding(7) var<storage, read_write> high_keys: array<u32>;

const FRACTION_BITS: u32 = 23u;
const EXPONENT_BIAS: u32 = 127u;
const MIN_EXPONENT: u32 = NEIGHBOURS_MIN_COORDINATE_BITS >> FRACTION_BITS;

// The digits are found in two halves of this many, with three bits each.
const HALF_DIGITS: u32 = 9u;
const HALF_BITS: u32 = 3u * HALF_DIGITS;

// Reflects the lower bits of x if `other` has `bit`, and otherwise swaps the two's lower bits.
fn turned(x: u32, other: u32, bit: u32) -> vec2u {
    let lower = bit - 1u;
    let swapped = (x ^ other) & lower;
    return vec2(x, other) ^ select(vec2(swapped), vec2(lower, 0u), (other & bit) != 0u);
}

// The Gray code of the digits from `top_bit` down. It turns the lower bits of `cell` to follow.
fn take_digits(cell: ptr<function, vec3u>, top_bit: u32) -> u32 {
    var code = 0u;
    for (var digit = 0u; digit < HALF_DIGITS; digit++) {
        let bit = top_bit >> digit;
        let is_set = (*cell & vec3(bit)) != vec3(0u);
        code = 8u * code + dot(vec3u(is_set), vec3(4u, 2u, 1u));

        let x = (*cell).x ^ select(0u, bit - 1u, is_set.x);
        let xy = turned(x, (*cell).y, bit);
        let xz = turned(xy.x, (*cell).z, bit);
        *cell = vec3(xz.x, xy.y, xz.y);
    }
    return code;
}

fn decode_gray(code: u32) -> u32 {
    var number = code;
    for (var step = 0u; step < 5u; step++) {
        number ^= number >> (1u << step);
    }
    return number;
}

// The low and the high word of the key.
fn key_of(position: vec3f) -> vec2u {
    let size = abs(position);
    let largest = max(size.x, max(size.y, size.z));
    let exponent = max(bitcast<u32>(largest) >> FRACTION_BITS, MIN_EXPONENT);
    let scale_exponent = 2u * EXPONENT_BIAS + 2u * HALF_DIGITS - 1u - exponent;
    var cell = vec3u(size * bitcast<f32>(scale_exponent << FRACTION_BITS));

    // Each leading digit of zero turns the axes by one.
    let turn_count = (255u - exponent) % 3u;
    cell = select(cell, cell.zxy, turn_count >= 1u);
    cell = select(cell, cell.zxy, turn_count >= 2u);

    let upper = decode_gray(take_digits(&cell, 1u << (2u * HALF_DIGITS - 1u)));
    let lower_code = take_digits(&cell, 1u << (HALF_DIGITS - 1u));
    let lower = decode_gray(lower_code ^ ((upper & 1u) << (HALF_BITS - 1u)));

    let octant = dot(vec3u(position < vec3(0.0)), vec3(4u, 2u, 1u));
    let scale = (octant << 7u) | (exponent - MIN_EXPONENT);
    let high = (scale << (2u * HALF_BITS - 32u)) | (upper >> (32u - HALF_BITS));
    return vec2((upper << HALF_BITS) | lower, high);
}

@compute @workgroup_size(GROUP_SIZE)
fn find_curve_keys(group: Workgroup, @builtin(local_invocation_index) lane: u32) {
    let index = item_index(group, lane);
    if index == 0u {
        reset_summary();
    }
    if index >= point_count() {
        return;
    }

    let point = point_at(index);
    let key = select(key_of(point.position), vec2(U32_MAX), point.layers == 0u);
    low_keys[index] = key.x;
    high_keys[index] = key.y;
    indices[index] = index;
}
