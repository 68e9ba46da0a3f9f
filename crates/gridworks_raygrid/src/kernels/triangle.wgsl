// The watertight test of a ray against a triangle. `cpu/triangle.rs` is the CPU's twin, and gives
// the method.
//
// Shear the triangle, and call `raygrid_intersect` only if `raygrid_may_intersect`.

#define_import_path gridworks::raygrid::triangle

#import gridworks::constants::RAYGRID_MISSED
#import gridworks::raygrid::heading::RayGridHeading
#import gridworks::raygrid::rays::RayGridRay
#import gridworks::raygrid::vectors::{raygrid_max_element, raygrid_min_element}

// This is larger than any time or coordinate, and still finite.
const RAYGRID_HUGE: f32 = 3e38;

// A ray in the form that the triangle test needs.
struct RayGridShearedRay {
    // The point at time 0. It lies near the grid, where rounding stays within the grid's margin.
    // Its axes are in the order that `raygrid_main_axis_last` gives.
    origin: vec3f,
    // The axis along which the ray runs fastest, and 1 or -1 for its way along that.
    main_axis: u32,
    main_sign: f32,
    // How far the ray moves across for each step along that axis.
    slopes: vec2f,
    // The time that the ray takes from the caller's origin to `origin`.
    advance: f32,
    distance_per_time: f32,
    // The least and the greatest distance of a hit.
    start: f32,
    end: f32,
}

// A triangle in the space in which the ray runs from the origin along z. Each vector holds one
// number for each corner.
struct RayGridShearedTriangle {
    x: vec3f,
    y: vec3f,
    z: vec3f,
}

// Where a ray meets a triangle.
struct RayGridIntersection {
    barycentrics: vec2f,
    time: f32,
    // The index of the triangle among all of the scene's.
    triangle: u32,
}

// Swaps the main axis with z.
fn raygrid_main_axis_last(v: vec3f, main_axis: u32) -> vec3f {
    let is_x = main_axis == 0u;
    let is_y = main_axis == 1u;
    let x = select(v.x, v.z, is_x);
    let y = select(v.y, v.z, is_y);
    let z = select(select(v.z, v.y, is_y), v.x, is_x);
    return vec3(x, y, z);
}

// The axes in the order that `raygrid_main_axis_last` gives.
fn raygrid_swapped_axes(main_axis: u32) -> vec3u {
    return vec3(select(0u, 2u, main_axis == 0u), select(1u, 2u, main_axis == 1u), main_axis);
}

fn raygrid_advanced_origin(ray: RayGridRay, heading: RayGridHeading, advance: f32) -> vec3f {
    return fma(heading.direction, vec3(advance), ray.origin);
}

// Prepares a ray, and moves its origin along `heading` by the time `advance`.
fn raygrid_shear_ray(ray: RayGridRay, heading: RayGridHeading, advance: f32) -> RayGridShearedRay {
    let direction = heading.direction;
    let y_or_z = select(2u, 1u, abs(direction.y) == 1.0);
    let main_axis = select(y_or_z, 0u, abs(direction.x) == 1.0);
    let swapped = raygrid_main_axis_last(direction, main_axis);

    let origin = raygrid_main_axis_last(raygrid_advanced_origin(ray, heading, advance), main_axis);
    let main_sign = swapped.z;
    let slopes = swapped.xy * main_sign;
    return RayGridShearedRay(
        origin,
        main_axis,
        main_sign,
        slopes,
        advance,
        1.0 / heading.time_per_distance,
        ray.start,
        ray.end,
    );
}

// Shears a triangle that is given by its corners' coordinates on each of the ray's swapped axes.
//
// No ray slips between triangles as long as all that share a corner get the same numbers for it.
// But a compiler may fuse a product with a sum, or split an `fma`, and decide anew wherever this is
// inlined. The `min` changes no product, and stands between it and the sum, so that it is always
// rounded.
fn raygrid_shear_rows(
    ray: RayGridShearedRay,
    x: vec3f,
    y: vec3f,
    z: vec3f,
) -> RayGridShearedTriangle {
    let depths = z - ray.origin.z;
    let drift_x = min(ray.slopes.x * depths, vec3(RAYGRID_HUGE));
    let drift_y = min(ray.slopes.y * depths, vec3(RAYGRID_HUGE));
    return RayGridShearedTriangle(x - ray.origin.x - drift_x, y - ray.origin.y - drift_y, depths);
}

// Shears a triangle that is given by its corners.
fn raygrid_shear_corners(
    ray: RayGridShearedRay,
    first: vec3f,
    second: vec3f,
    third: vec3f,
) -> RayGridShearedTriangle {
    let a = raygrid_main_axis_last(first, ray.main_axis);
    let b = raygrid_main_axis_last(second, ray.main_axis);
    let c = raygrid_main_axis_last(third, ray.main_axis);
    return raygrid_shear_rows(ray, vec3(a.x, b.x, c.x), vec3(a.y, b.y, c.y), vec3(a.z, b.z, c.z));
}

// The ray's side of the edge opposite each corner comes from comparing these two products, which no
// fused subtraction can round unevenly.
fn raygrid_left_products(sheared: RayGridShearedTriangle) -> vec3f {
    return sheared.x.zxy * sheared.y.yzx;
}

fn raygrid_right_products(sheared: RayGridShearedTriangle) -> vec3f {
    return sheared.y.zxy * sheared.x.yzx;
}

// The first part of the test, which most triangles fail.
fn raygrid_may_intersect(sheared: RayGridShearedTriangle) -> bool {
    let left = raygrid_left_products(sheared);
    let right = raygrid_right_products(sheared);
    return !(any(left < right) & any(left > right));
}

// Whether the ray comes to a triangle that it intersects from behind.
fn raygrid_meets_back(ray: RayGridShearedRay, sheared: RayGridShearedTriangle) -> bool {
    // Swapping an axis with z mirrors the triangle, and so does a ray that runs against that.
    let is_mirrored = (ray.main_axis != 2u) != (ray.main_sign < 0.0);
    return any(raygrid_left_products(sheared) < raygrid_right_products(sheared)) != is_mirrored;
}

// Whether the ray lies within the bounds of a triangle whose sheared corners have these x and y.
fn raygrid_straddles_ray(x: vec3f, y: vec3f) -> bool {
    let starts_below = max(raygrid_min_element(x), raygrid_min_element(y)) <= 0.0;
    let ends_above = min(raygrid_max_element(x), raygrid_max_element(y)) >= 0.0;
    return starts_below & ends_above;
}

// The distance along the caller's ray at a time.
fn raygrid_distance_at(ray: RayGridShearedRay, time: f32) -> f32 {
    return (time + ray.advance) * ray.distance_per_time;
}

// The rest of the test. Unless the ray meets the triangle within its range, the intersection's
// triangle is RAYGRID_MISSED.
fn raygrid_intersect(
    ray: RayGridShearedRay,
    sheared: RayGridShearedTriangle,
    triangle: u32,
) -> RayGridIntersection {
    let left = raygrid_left_products(sheared);
    let right = raygrid_right_products(sheared);
    let areas = select(abs(left - right), vec3(0.0), left == right);
    let area = areas.x + areas.y + areas.z;
    let has_area = area > 0.0;
    let weights = areas.yz * (1.0 / select(1.0, area, has_area));

    let z = sheared.z;
    let time = ray.main_sign * fma(z.z - z.x, weights.y, fma(z.y - z.x, weights.x, z.x));
    let hit_distance = raygrid_distance_at(ray, time);
    let is_in_range = (hit_distance >= ray.start) & (hit_distance <= ray.end);

    // Products that round to a tie would let a sliver be hit anywhere along its line.
    let is_met = raygrid_straddles_ray(sheared.x, sheared.y) & has_area & is_in_range;
    return RayGridIntersection(weights, time, select(RAYGRID_MISSED, triangle, is_met));
}

// Whether `a` is earlier than `b`, or at the same time and on a triangle with a lower index.
fn raygrid_precedes(a: RayGridIntersection, b: RayGridIntersection) -> bool {
    let wins_tie = (a.time == b.time) & (a.triangle < b.triangle);
    return (a.time < b.time) | wins_tie;
}
