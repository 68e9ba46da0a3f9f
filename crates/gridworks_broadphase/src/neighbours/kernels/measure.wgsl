// Positions and distances, by rules that give the same bits on every device and on the CPU.

#define_import_path gridworks::neighbours::measure

#import gridworks::constants::{NEIGHBOURS_MAX_COORDINATE_BITS, NEIGHBOURS_MIN_COORDINATE_BITS}

// No point has this index or this slot.
const NEIGHBOURS_NONE: u32 = 0xffffffffu;
// Each coordinate of a point that is left out. It is beyond the radius of every query.
const NEIGHBOURS_NOWHERE: f32 = 6e18;
// A comparison with a limit that is this many times as large forgives any rounding.
const NEIGHBOURS_SLACK: f32 = 1.000001;

// A point that a query has found.
struct Neighbour {
    index: u32,
    distance_squared: f32,
}

// What a search looks for.
struct NeighbourProbe {
    position: vec3f,
    mask: u32,
    // Only points that come before this one are still wanted.
    bound: Neighbour,
}

// It tests bits, since a device may assume that there is no NaN.
fn neighbours_is_valid(position_bits: vec3u) -> bool {
    let sizes = position_bits & vec3(0x7fffffffu);
    return all(sizes <= vec3(NEIGHBOURS_MAX_COORDINATE_BITS));
}

// A valid position, with zero for each coordinate so small that a square could be subnormal.
fn neighbours_snapped(position_bits: vec3u) -> vec3f {
    let sizes = position_bits & vec3(0x7fffffffu);
    let is_tiny = sizes < vec3(NEIGHBOURS_MIN_COORDINATE_BITS);
    return bitcast<vec3f>(select(position_bits, vec3(0u), is_tiny));
}

// No value reaches the ceiling. It only keeps a compiler from fusing or reordering the steps.
fn neighbours_squared_length(offset: vec3f) -> f32 {
    let ceiling = 2e38f;
    let squares = min(offset * offset, vec3(ceiling));
    return min(squares.x + squares.y, ceiling) + squares.z;
}

// A little more than a probe's bound, and never zero. A quick test against it forgives rounding.
fn neighbours_loose_limit(probe: NeighbourProbe) -> f32 {
    return probe.bound.distance_squared * NEIGHBOURS_SLACK + 1e-37;
}

// Whether `first` is nearer than `second`, or as near and with a lower index.
fn neighbours_comes_before(first: Neighbour, second: Neighbour) -> bool {
    let is_nearer = first.distance_squared < second.distance_squared;
    let is_as_near = first.distance_squared == second.distance_squared;
    return is_nearer | (is_as_near & (first.index < second.index));
}
