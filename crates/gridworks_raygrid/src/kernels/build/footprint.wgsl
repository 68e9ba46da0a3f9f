// A triangle on the lattice, and the boxes that it touches. `build/footprint.rs` is the CPU's twin,
// and gives the method.

#define_import_path gridworks::raygrid::build::footprint

#import gridworks::constants::{CORNER_BITS, NORMAL_BITS}
#import gridworks::raygrid::build::splitting::params

// The corners of a triangle, in units.
struct Footprint {
    a: vec3i,
    b: vec3i,
    c: vec3i,
}

// The first and the last of a range of boxes, on each axis.
struct BoxRange {
    first: vec3u,
    last: vec3u,
}

// Along one axis, the sides of the lower and the upper half of a cube.
struct Halves {
    lows: vec2i,
    highs: vec2i,
}

// For each axis, the octants in the lower half of a cube. An octant's bit is x + 2y + 4z.
const LOWER_OCTANTS = vec3(0x55u, 0x33u, 0x0fu);
const ALL_OCTANTS: u32 = 0xffu;

fn footprint_low(footprint: Footprint) -> vec3i {
    return min(min(footprint.a, footprint.b), footprint.c);
}

fn footprint_high(footprint: Footprint) -> vec3i {
    return max(max(footprint.a, footprint.b), footprint.c);
}

// Whether the triangle is no larger than a box of 2^shift units each way.
fn footprint_fits(footprint: Footprint, shift: u32) -> bool {
    return all(footprint_high(footprint) - footprint_low(footprint) <= vec3(1i << shift));
}

// The boxes, `depth` levels below the top cells, that the triangle's bounds touch.
fn footprint_bounds(footprint: Footprint, depth: u32) -> BoxRange {
    let shift = vec3(params.lattice.top_shift - depth);
    let last_box = (params.lattice.top_counts << vec3(depth)) - 1u;
    let low = max(footprint_low(footprint) - params.lattice.margin, vec3(0));
    let high = footprint_high(footprint) + params.lattice.margin;
    return BoxRange(min(vec3u(low) >> shift, last_box), min(vec3u(high) >> shift, last_box));
}

// How many bits each value has beyond `bit_count`.
fn excess_bits(values: vec3u, bit_count: u32) -> vec3u {
    return vec3u(max(vec3i(firstLeadingBit(values | vec3(1u))) + 1 - i32(bit_count), vec3(0)));
}

fn octants_of_all_axes(octants: vec3u) -> u32 {
    return octants.x & octants.y & octants.z;
}

// The bits of the four `choices` that are picked.
fn join_octants(choices: vec4u, is_picked: vec4<bool>) -> u32 {
    let picked = select(vec4(0u), choices, is_picked);
    return picked.x | picked.y | picked.z | picked.w;
}

// For each half, the most that `factor` times a distance from `start` can be.
fn reach_of_halves(halves: Halves, factor: i32, start: i32) -> vec2i {
    return factor * (select(halves.highs, halves.lows, factor < 0) - start);
}

// The octants that the triangle's plane passes through.
fn octants_on_plane(corners: Footprint, normal: vec3i, x: Halves, y: Halves, z: Halves) -> u32 {
    let excess = excess_bits(vec3u(abs(normal)), NORMAL_BITS);
    let axis = normal >> vec3(max(max(excess.x, excess.y), excess.z));
    let to_b = dot(axis, corners.b - corners.a);
    let to_c = dot(axis, corners.c - corners.a);
    let triangle_low = vec4(min(min(to_b, to_c), 0));
    let triangle_high = vec4(max(max(to_b, to_c), 0));

    let a = corners.a;
    let most = reach_of_halves(x, axis.x, a.x).xyxy + reach_of_halves(y, axis.y, a.y).xxyy;
    let least = -reach_of_halves(x, -axis.x, a.x).xyxy - reach_of_halves(y, -axis.y, a.y).xxyy;
    let most_z = reach_of_halves(z, axis.z, a.z);
    let least_z = -reach_of_halves(z, -axis.z, a.z);

    let lower = (least + least_z.x <= triangle_high) & (most + most_z.x >= triangle_low);
    let upper = (least + least_z.y <= triangle_high) & (most + most_z.y >= triangle_low);
    let bits = vec4(1u, 2u, 4u, 8u);
    return join_octants(bits, lower) | (join_octants(bits, upper) << 4u);
}

// Which quadrants reach the inner side of an edge, with u running fastest.
fn quadrants_inside(start: vec2i, end: vec2i, winding: i32, u: Halves, v: Halves) -> vec4<bool> {
    let left = vec2(start.y - end.y, end.x - start.x);
    let inwards = select(left, -left, winding < 0);
    let u_reach = reach_of_halves(u, inwards.x, start.x);
    let v_reach = reach_of_halves(v, inwards.y, start.y);
    return u_reach.xyxy + v_reach.xxyy >= vec4(0);
}

// Which quadrants overlap a projected triangle. `winding` is negative if it runs clockwise.
fn quadrants_in_shadow(
    a: vec2i,
    b: vec2i,
    c: vec2i,
    winding: i32,
    u: Halves,
    v: Halves,
) -> vec4<bool> {
    return quadrants_inside(a, b, winding, u, v)
        & quadrants_inside(b, c, winding, u, v)
        & quadrants_inside(c, a, winding, u, v);
}

// The part of each half that lies from 0 to `extent`, without its lowest bits and a little wider.
fn shortened_halves(low: i32, high: i32, side: i32, extent: i32, dropped_bits: u32) -> Halves {
    let sides = vec4(low, low + side, high, high + side);
    let shortened = min(max(sides, vec4(0)), vec4(extent)) >> vec4(dropped_bits);
    return Halves(shortened.xy - 1, shortened.zw + 1);
}

// A bit for each of two by two by two boxes that the triangle touches. They have 2^shift units
// each way, and the first is at `position` among the boxes of that size.
fn touched_octants(footprint: Footprint, position: vec3u, shift: u32) -> u32 {
    let origin = footprint_low(footprint);
    let extent = footprint_high(footprint) - origin;
    let side = 1i << shift;
    let start = vec3i(position << vec3(shift)) - origin;
    let low = start - params.lattice.margin;
    let high = start + (side - 1) + params.lattice.margin;

    let has_lower = (low <= extent) & (high >= vec3(0));
    let has_upper = (low + side <= extent) & (high + side >= vec3(0));
    let lower_octants = select(vec3(0u), LOWER_OCTANTS, has_lower);
    let upper_octants = select(vec3(0u), LOWER_OCTANTS ^ vec3(ALL_OCTANTS), has_upper);

    let dropped_bits = excess_bits(vec3u(extent), CORNER_BITS);
    let a = (footprint.a - origin) >> dropped_bits;
    let b = (footprint.b - origin) >> dropped_bits;
    let c = (footprint.c - origin) >> dropped_bits;
    let x = shortened_halves(low.x, high.x, side, extent.x, dropped_bits.x);
    let y = shortened_halves(low.y, high.y, side, extent.y, dropped_bits.y);
    let z = shortened_halves(low.z, high.z, side, extent.z, dropped_bits.z);

    let normal = (b - a).yzx * (c - a).zxy - (b - a).zxy * (c - a).yzx;
    let along_x = quadrants_in_shadow(a.yz, b.yz, c.yz, normal.x, y, z);
    let along_y = quadrants_in_shadow(a.zx, b.zx, c.zx, normal.y, z, x);
    let along_z = quadrants_in_shadow(a.xy, b.xy, c.xy, normal.z, x, y);
    return octants_of_all_axes(lower_octants | upper_octants)
        & octants_on_plane(Footprint(a, b, c), normal, x, y, z)
        & join_octants(vec4(0x03u, 0x0cu, 0x30u, 0xc0u), along_x)
        & join_octants(vec4(0x05u, 0x50u, 0x0au, 0xa0u), along_y)
        & join_octants(vec4(0x11u, 0x22u, 0x44u, 0x88u), along_z);
}
