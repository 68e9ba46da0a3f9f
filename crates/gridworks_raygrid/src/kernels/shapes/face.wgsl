// A triangle with a frame in its plane, and the closest point on it. `shapes/face.rs` is the CPU's
// twin, and explains each part.

#define_import_path gridworks::raygrid::shapes::face

#import gridworks::constants::MIN_SQUARE_BITS

// Along the world's axes, measured from a query's position.
struct Corners {
    a: vec3f,
    b: vec3f,
    c: vec3f,
}

struct Face {
    corners: Corners,
    normal: vec3f,
    x_axis: vec3f,
    y_axis: vec3f,
    base: f32,
    apex: vec2f,
}

fn measured_from(corners: Corners, place: vec3f) -> Corners {
    return Corners(corners.a - place, corners.b - place, corners.c - place);
}

fn square_of(vector: vec3f) -> f32 {
    return dot(vector, vector);
}

fn is_zero(vector: vec3f) -> bool {
    return all(vector == vec3(0.0));
}

// -1 for a negative number, and otherwise 1.
fn side_of(value: f32) -> f32 {
    return select(1.0, -1.0, value < 0.0);
}

fn unit_or_zero(vector: vec3f) -> vec3f {
    let square = square_of(vector);
    let min_square = bitcast<f32>(MIN_SQUARE_BITS);
    return vector * select(inverseSqrt(max(square, min_square)), 0.0, square < min_square);
}

fn direction_or_up(direction: vec3f) -> vec3f {
    return select(direction, vec3(0.0, 1.0, 0.0), is_zero(direction));
}

// `part / whole`, held between 0 and 1. A GPU's division need not give exactly 1 at that end.
fn share_of(part: f32, whole: f32) -> f32 {
    let share = min(max(part, 0.0), whole) / max(whole, bitcast<f32>(MIN_SQUARE_BITS));
    return select(share, 1.0, (part >= whole) & (whole > 0.0));
}

fn share_along(start: vec3f, end: vec3f, place: vec3f) -> f32 {
    let edge = end - start;
    return share_of(dot(edge, place - start), square_of(edge));
}

fn new_face(corners: Corners) -> Face {
    let to_second = corners.b - corners.a;
    let to_third = corners.c - corners.a;
    let x_axis = unit_or_zero(to_second);
    let apex_x = dot(x_axis, to_third);
    let normal = unit_or_zero(cross(x_axis, to_third - apex_x * x_axis));
    let y_axis = cross(normal, x_axis);
    let apex = vec2(apex_x, dot(y_axis, to_third));
    return Face(corners, normal, x_axis, y_axis, dot(x_axis, to_second), apex);
}

fn height_of(face: Face, place: vec3f) -> f32 {
    return dot(face.normal, place - face.corners.a);
}

fn double_area(face: Face) -> f32 {
    return face.base * face.apex.y;
}

fn scaled_weights(face: Face, place: vec3f) -> vec2f {
    let offset = place - face.corners.a;
    let x = dot(face.x_axis, offset);
    let y = dot(face.y_axis, offset);
    return vec2(x * face.apex.y - y * face.apex.x, y * face.base);
}

fn covers(face: Face, place: vec3f) -> bool {
    let weights = scaled_weights(face, place);
    return (min(weights.x, weights.y) >= 0.0) & (weights.x + weights.y < double_area(face));
}

fn closer_to(place: vec3f, first: vec3f, second: vec3f) -> vec3f {
    return select(first, second, square_of(second - place) < square_of(first - place));
}

fn closest_on_edge(start: vec3f, end: vec3f, place: vec3f) -> vec3f {
    return start + share_along(start, end, place) * (end - start);
}

fn closest_point(face: Face, place: vec3f) -> vec3f {
    let on_first = closest_on_edge(face.corners.a, face.corners.b, place);
    let on_second = closest_on_edge(face.corners.b, face.corners.c, place);
    let on_third = closest_on_edge(face.corners.c, face.corners.a, place);
    let on_edges = closer_to(place, closer_to(place, on_first, on_second), on_third);
    return select(on_edges, place - height_of(face, place) * face.normal, covers(face, place));
}

fn squared_gap(place: vec2f, end: vec2f) -> f32 {
    let share = saturate(dot(place, end) / max(dot(end, end), bitcast<f32>(MIN_SQUARE_BITS)));
    let gap = place - share * end;
    return dot(gap, gap);
}

fn squared_distance(corners: Corners) -> f32 {
    let to_second = corners.b - corners.a;
    let to_third = corners.c - corners.a;
    let x_axis = unit_or_zero(to_second);
    let base = dot(x_axis, to_second);
    let apex_x = dot(x_axis, to_third);
    let rise = to_third - apex_x * x_axis;
    let y_axis = unit_or_zero(rise);
    let apex = vec2(apex_x, dot(y_axis, rise));

    let x = -dot(x_axis, corners.a);
    let off_x_axis = -corners.a - x * x_axis;
    let place = vec2(x, dot(y_axis, off_x_axis));
    let squared_height = square_of(off_x_axis - place.y * y_axis);

    let weights = vec2(place.x * apex.y - place.y * apex.x, place.y * base);
    let is_covered = (min(weights.x, weights.y) >= 0.0) & (weights.x + weights.y < base * apex.y);
    let past_base = place.x - min(max(place.x, 0.0), base);
    let to_first = past_base * past_base + place.y * place.y;
    let second = vec2(base, 0.0);
    let to_others = min(squared_gap(place - second, apex - second), squared_gap(place, apex));
    return squared_height + select(min(to_first, to_others), 0.0, is_covered);
}

fn miss_of_weights(corners: Corners, place: vec3f, weights: vec2f) -> f32 {
    let offset = weights.x * (corners.b - corners.a) + weights.y * (corners.c - corners.a);
    return square_of(corners.a + offset - place);
}

fn closer_weights(corners: Corners, place: vec3f, first: vec2f, second: vec2f) -> vec2f {
    let first_miss = miss_of_weights(corners, place, first);
    return select(first, second, miss_of_weights(corners, place, second) < first_miss);
}

fn barycentrics_of(face: Face, place: vec3f) -> vec2f {
    if covers(face, place) {
        return scaled_weights(face, place) / double_area(face);
    }
    let corners = face.corners;
    let second_share = share_along(corners.b, corners.c, place);
    let on_first = vec2(share_along(corners.a, corners.b, place), 0.0);
    let on_second = vec2(1.0 - second_share, second_share);
    let on_third = vec2(0.0, share_along(corners.a, corners.c, place));
    let on_first_two = closer_weights(corners, place, on_first, on_second);
    return closer_weights(corners, place, on_first_two, on_third);
}
