// Boxes for the kernels that build and refit trees. `box_tree/node.rs` is the CPU's twin.

#define_import_path gridworks::raygrid::moving::boxes

#import gridworks::constants::{BEYOND_BITS, SIZE_PADDING_BITS}
#import gridworks::raygrid::vectors::raygrid_max_element

struct Bounds {
    low: vec3f,
    high: vec3f,
}

// One step of an f32 at 1, 2^-23.
const F32_EPSILON: f32 = 1.0 / 8388608.0;

// A box that is inside out, so that nothing meets it and a union ignores it.
fn empty_box() -> Bounds {
    let beyond = vec3(bitcast<f32>(BEYOND_BITS));
    return Bounds(beyond, -beyond);
}

fn box_around(a: vec3f, b: vec3f, c: vec3f) -> Bounds {
    return Bounds(min(min(a, b), c), max(max(a, b), c));
}

fn box_union(a: Bounds, b: Bounds) -> Bounds {
    return Bounds(min(a.low, b.low), max(a.high, b.high));
}

// Widens a leaf's box to cover the rounding of the triangle test.
fn padded(bounds: Bounds) -> Bounds {
    let size = raygrid_max_element(bounds.high - bounds.low);
    let reach = max(abs(bounds.low), abs(bounds.high));
    let padding = size * bitcast<f32>(SIZE_PADDING_BITS) + reach * F32_EPSILON;
    return Bounds(bounds.low - padding, bounds.high + padding);
}
