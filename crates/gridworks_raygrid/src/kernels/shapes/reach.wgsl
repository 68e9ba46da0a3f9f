// A query as it tests the boxes of one mesh. `shapes/reach.rs` is the CPU's twin, and explains each
// part.

#define_import_path gridworks::raygrid::shapes::reach

#import gridworks::constants::{BOX_ROUNDING_BITS, MIN_SPEED_BITS}
#import gridworks::raygrid::shapes::cuboid::sides_of
#import gridworks::raygrid::shapes::solid::{Solid, solid_reach}
#import gridworks::raygrid::vectors::{raygrid_max_element, raygrid_min_element}

// The key of a box that a shape never meets.
const UNMET: f32 = 3e38;

struct MeshFrame {
    translation: vec3f,
    x_gradient: vec3f,
    y_gradient: vec3f,
    z_gradient: vec3f,
    scales: vec3f,
    extent: f32,
}

struct Reach {
    origin: vec3f,
    half_size: vec3f,
    weights: vec3f,
    // The square of the mesh's scale if that is the same in every direction, and otherwise 0.
    even_scale: f32,
}

// The sides of four boxes along one axis.
struct Slabs {
    low: vec4f,
    high: vec4f,
}

fn world_frame() -> MeshFrame {
    let x_axis = vec3(1.0, 0.0, 0.0);
    return MeshFrame(vec3(0.0), x_axis, x_axis.yxz, x_axis.zyx, vec3(1.0), 0.0);
}

fn along_gradients(frame: MeshFrame, vector: vec3f) -> vec3f {
    let x = dot(frame.x_gradient, vector);
    return vec3(x, dot(frame.y_gradient, vector), dot(frame.z_gradient, vector));
}

fn stretch_of(frame: MeshFrame) -> f32 {
    let xy = abs(dot(frame.x_gradient, frame.y_gradient));
    let yz = abs(dot(frame.y_gradient, frame.z_gradient));
    let zx = abs(dot(frame.z_gradient, frame.x_gradient));
    return sqrt(1.0 + xy + yz + zx - min(min(xy, yz), zx));
}

fn reach_of_point(frame: MeshFrame, position: vec3f) -> Reach {
    let rounding = bitcast<f32>(BOX_ROUNDING_BITS);
    let offset = position - frame.translation;
    let margin = rounding * (raygrid_max_element(abs(offset)) + frame.extent);
    let weights = frame.scales * ((1.0 - rounding) / stretch_of(frame));
    let scale = raygrid_max_element(frame.scales);
    let is_even = raygrid_min_element(weights) >= scale * (1.0 - 2.0 * rounding);
    if frame.extent == 0.0 {
        // A GPU's division by 1 need not be exact.
        return Reach(offset, vec3(0.0), weights, 1.0);
    }
    let origin = along_gradients(frame, offset) / frame.scales;
    return Reach(origin, margin / frame.scales, weights, select(0.0, scale * scale, is_even));
}

fn reach_of_solid(frame: MeshFrame, position: vec3f, solid: Solid, direction: vec3f) -> Reach {
    let extents = vec3(
        solid_reach(solid, frame.x_gradient),
        solid_reach(solid, frame.y_gradient),
        solid_reach(solid, frame.z_gradient),
    );
    let velocity = along_gradients(frame, direction);
    let speeds = max(abs(velocity), vec3(bitcast<f32>(MIN_SPEED_BITS)));

    var reach = reach_of_point(frame, position);
    reach.half_size += extents * (1.0 + bitcast<f32>(BOX_ROUNDING_BITS)) / frame.scales;
    reach.weights = frame.scales * sides_of(velocity) / speeds;
    return reach;
}

fn key_of_box(reach: Reach, is_point: bool, low: vec3f, high: vec3f) -> f32 {
    let to_low = low - reach.origin - reach.half_size;
    let to_high = high - reach.origin + reach.half_size;
    if is_point {
        let gaps = max(max(to_low, -to_high), vec3(0.0)) * reach.weights;
        return dot(gaps, gaps);
    }

    let at_low = to_low * reach.weights;
    let at_high = to_high * reach.weights;
    let first = max(raygrid_max_element(min(at_low, at_high)), 0.0);
    let enter = first * (1.0 - bitcast<f32>(BOX_ROUNDING_BITS));
    return select(UNMET, enter, enter <= raygrid_min_element(max(at_low, at_high)));
}

// Slabs from the query's box, weighted.
fn weighted_slabs(slabs: Slabs, origin: f32, half_size: f32, weight: f32) -> Slabs {
    let to_low = slabs.low - origin - half_size;
    let to_high = slabs.high - origin + half_size;
    return Slabs(to_low * weight, to_high * weight);
}

// A point's box is only its margin, which also covers the rounding of these sums.
fn squared_gaps(slabs: Slabs, origin: f32, margin: f32, weight: f32) -> vec4f {
    let outside = max(slabs.low - (origin + margin), (origin - margin) - slabs.high);
    let gaps = max(outside, vec4(0.0)) * weight;
    return gaps * gaps;
}

fn keys_of_boxes(reach: Reach, is_point: bool, on_x: Slabs, on_y: Slabs, on_z: Slabs) -> vec4f {
    if is_point {
        return squared_gaps(on_x, reach.origin.x, reach.half_size.x, reach.weights.x)
            + squared_gaps(on_y, reach.origin.y, reach.half_size.y, reach.weights.y)
            + squared_gaps(on_z, reach.origin.z, reach.half_size.z, reach.weights.z);
    }

    let x = weighted_slabs(on_x, reach.origin.x, reach.half_size.x, reach.weights.x);
    let y = weighted_slabs(on_y, reach.origin.y, reach.half_size.y, reach.weights.y);
    let z = weighted_slabs(on_z, reach.origin.z, reach.half_size.z, reach.weights.z);
    let first = max(max(min(x.low, x.high), min(y.low, y.high)), min(z.low, z.high));
    let enter = max(first, vec4(0.0)) * (1.0 - bitcast<f32>(BOX_ROUNDING_BITS));
    let leave = min(min(max(x.low, x.high), max(y.low, y.high)), max(z.low, z.high));
    return select(vec4(UNMET), enter, enter <= leave);
}
