// Rays and hits. `ray.rs` is the CPU's twin.

struct RayGridRay {
    origin: vec3f,
    start: f32,
    direction: vec3f,
    end: f32,
}

struct RayGridHit {
    normal: vec3f,
    distance: f32,
    barycentrics: vec2f,
    triangle: u32,
    instance: u32,
}

// A direction whose largest component is 1 or -1. Times are distances along it.
struct RayGridHeading {
    direction: vec3f,
    inverse: vec3f,
    // What the caller's direction was divided by.
    length: f32,
}

fn raygrid_is_hit(hit: RayGridHit) -> bool {
    return hit.triangle < RAYGRID_UNFINISHED;
}

fn raygrid_no_hit(reason: u32) -> RayGridHit {
    return RayGridHit(vec3(0.0), 0.0, vec2(0.0), reason, 0u);
}

fn raygrid_least(v: vec3f) -> f32 {
    return min(min(v.x, v.y), v.z);
}

fn raygrid_greatest(v: vec3f) -> f32 {
    return max(max(v.x, v.y), v.z);
}

// The first axis that is marked, or else the last.
fn raygrid_main_axis(marks: vec3<bool>) -> vec3f {
    return select(select(vec3(0.0, 0.0, 1.0), vec3(0.0, 1.0, 0.0), marks.y), vec3(1.0, 0.0, 0.0), marks.x);
}

// On the bits, since a device may assume that there is no NaN.
fn raygrid_is_valid(ray: RayGridRay) -> bool {
    let origin = bitcast<vec3u>(ray.origin) & vec3(0x7fffffffu);
    let direction = bitcast<vec3u>(ray.direction) & vec3(0x7fffffffu);
    let range = bitcast<vec2u>(vec2(ray.start, ray.end)) & vec2(0x7fffffffu);
    let is_in_range = all(max(origin, direction) <= vec3(RAYGRID_MAX_COORDINATE_BITS));
    return is_in_range & any(direction >= vec3(RAYGRID_MIN_DIRECTION_BITS)) & all(range <= vec2(0x7f800000u));
}

// The bits of floats above zero are in their order, infinity included.
fn raygrid_finite(distance: f32, if_negative: f32) -> f32 {
    let bits = bitcast<u32>(distance);
    return select(bitcast<f32>(min(bits & 0x7fffffffu, RAYGRID_MAX_DISTANCE_BITS)), if_negative, bits > 0x80000000u);
}

fn raygrid_with_finite_range(ray: RayGridRay) -> RayGridRay {
    return RayGridRay(ray.origin, raygrid_finite(ray.start, 0.0), ray.direction, raygrid_finite(ray.end, -1.0));
}

fn raygrid_heading(direction: vec3f) -> RayGridHeading {
    let length = raygrid_greatest(abs(direction));
    let scaled = select(direction / length, sign(direction), abs(direction) == vec3(length));
    let min_slope = vec3(bitcast<f32>(RAYGRID_MIN_SLOPE_BITS));
    return RayGridHeading(scaled, 1.0 / select(scaled, min_slope, abs(scaled) < min_slope), length);
}

// When a line from the origin enters a box and when it leaves.
fn raygrid_clip(heading: RayGridHeading, low: vec3f, high: vec3f) -> vec2f {
    let to_low = low * heading.inverse;
    let to_high = high * heading.inverse;
    return vec2(raygrid_greatest(min(to_low, to_high)), raygrid_least(max(to_low, to_high)));
}

