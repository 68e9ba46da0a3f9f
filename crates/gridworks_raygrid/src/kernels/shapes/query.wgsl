// Shape queries and their hits. `shapes/query.rs` and `shapes/hit.rs` are the CPU's twins, and say
// what each member means.

#define_import_path gridworks::raygrid::shapes::query

#import gridworks::constants::{
    CAST, CLOSEST_POINT, CUBOID, MAX_RANGE_BITS, OVERLAP, RAYGRID_MAX_COORDINATE_BITS,
    RAYGRID_MIN_DIRECTION_BITS,
}
#import gridworks::raygrid::rays::{RAYGRID_INFINITY_BITS, RAYGRID_MAGNITUDE_BITS, RAYGRID_SIGN_BIT}

struct Shape {
    size: vec3f,
    kind: u32,
}

struct ShapeQuery {
    position: vec3f,
    max_distance: f32,
    direction: vec3f,
    kind: u32,
    shape: Shape,
    rotation: vec4f,
    layers: u32,
    ignored: u32,
    padding: vec2u,
}

struct ShapeHit {
    point: vec3f,
    distance: f32,
    normal: vec3f,
    depth: f32,
    barycentrics: vec2f,
    // Without a hit, this is RAYGRID_MISSED, RAYGRID_BAD_RAY or RAYGRID_UNFINISHED.
    triangle: u32,
    instance: u32,
}

fn no_shape_hit(reason: u32) -> ShapeHit {
    return ShapeHit(vec3(0.0), 0.0, vec3(0.0), 0.0, vec2(0.0), reason, 0u);
}

// Floats are compared by their bits here, since a device may assume that there is no NaN.
fn magnitudes_of(vector: vec4f) -> vec4u {
    return bitcast<vec4u>(vector) & vec4(RAYGRID_MAGNITUDE_BITS);
}

fn is_in_range(vector: vec4f) -> bool {
    return all(magnitudes_of(vector) <= vec4(RAYGRID_MAX_COORDINATE_BITS));
}

fn has_length(vector: vec4f) -> bool {
    return is_in_range(vector) & any(magnitudes_of(vector) >= vec4(RAYGRID_MIN_DIRECTION_BITS));
}

fn is_valid_query(query: ShapeQuery) -> bool {
    let range_bits = bitcast<u32>(query.max_distance) & RAYGRID_MAGNITUDE_BITS;
    let has_place = is_in_range(vec4(query.position, 0.0)) & (range_bits <= RAYGRID_INFINITY_BITS);

    let size = query.shape.size;
    let is_negative = bitcast<vec3u>(size) > vec3(RAYGRID_SIGN_BIT);
    let has_size = is_in_range(vec4(size, 0.0)) & !any(is_negative);
    let has_shape = (query.shape.kind <= CUBOID) & has_size & has_length(query.rotation);

    let is_cast = (query.kind == CAST) & has_shape & has_length(vec4(query.direction, 0.0));
    let is_overlap = (query.kind == OVERLAP) & has_shape;
    return has_place & (is_cast | is_overlap | (query.kind == CLOSEST_POINT));
}

fn range_of(query: ShapeQuery) -> f32 {
    let bits = bitcast<u32>(query.max_distance);
    return bitcast<f32>(select(min(bits, MAX_RANGE_BITS), 0u, bits >= RAYGRID_SIGN_BIT));
}
