// A ray's direction in the form that box tests need, and the slab test of a box. `heading.rs` is
// the CPU's twin.

#define_import_path gridworks::raygrid::heading

#import gridworks::constants::RAYGRID_MIN_SLOPE_BITS
#import gridworks::raygrid::vectors::{raygrid_max_element, raygrid_min_element}

// A direction whose largest component is 1 or -1. Times are distances along it.
struct RayGridHeading {
    direction: vec3f,
    // The reciprocal of each component, which is always finite.
    inverse: vec3f,
    // What the caller's direction was divided by, which turns a distance into a time.
    time_per_distance: f32,
}

// The times at which a line enters and leaves a box. It misses the box if `enter > leave`.
struct RayGridInterval {
    enter: f32,
    leave: f32,
}

fn raygrid_heading(given: vec3f) -> RayGridHeading {
    let time_per_distance = raygrid_max_element(abs(given));
    // A GPU's division need not give exactly 1 for the largest component.
    let is_largest = abs(given) == vec3(time_per_distance);
    let signs = select(vec3(1.0), vec3(-1.0), given < vec3(0.0));
    let direction = select(given * (1.0 / time_per_distance), signs, is_largest);

    let min_slope = vec3(bitcast<f32>(RAYGRID_MIN_SLOPE_BITS));
    let is_too_flat = abs(direction) < min_slope;
    let inverse = 1.0 / select(direction, min_slope, is_too_flat);
    return RayGridHeading(direction, inverse, time_per_distance);
}

// Clips a line from the origin to the box from `low` to `high`.
fn raygrid_clip(heading: RayGridHeading, low: vec3f, high: vec3f) -> RayGridInterval {
    let to_low = low * heading.inverse;
    let to_high = high * heading.inverse;
    let enter = raygrid_max_element(min(to_low, to_high));
    let leave = raygrid_min_element(max(to_low, to_high));
    return RayGridInterval(enter, leave);
}
