// A box against one triangle. `shapes/cuboid.rs` is the CPU's twin, and explains each part.

#define_import_path gridworks::raygrid::shapes::cuboid

#import gridworks::constants::MIN_SPEED_BITS
#import gridworks::raygrid::shapes::contact::{
    Contact, Sweep, new_shadow, no_contact, no_way_out, shorter_way_out,
}
#import gridworks::raygrid::shapes::face::{
    Corners, Face, closest_point, height_of, is_zero, share_of, side_of, unit_or_zero,
}
#import gridworks::raygrid::vectors::{raygrid_max_element, raygrid_min_element}

struct Cuboid {
    x_axis: vec3f,
    y_axis: vec3f,
    z_axis: vec3f,
    half_size: vec3f,
}

struct ShadowOverlap {
    direction: vec3f,
    entry: Contact,
    leave: f32,
    way_out: Contact,
}

fn in_cuboid_space(cuboid: Cuboid, vector: vec3f) -> vec3f {
    return vec3(dot(cuboid.x_axis, vector), dot(cuboid.y_axis, vector), dot(cuboid.z_axis, vector));
}

fn cuboid_reach(cuboid: Cuboid, axis: vec3f) -> f32 {
    return dot(cuboid.half_size, abs(in_cuboid_space(cuboid, axis)));
}

fn add_shadow(
    overlap: ptr<function, ShadowOverlap>,
    cuboid: Cuboid,
    corners: Corners,
    axis: vec3f,
) {
    if is_zero(axis) {
        return;
    }
    let shadow = new_shadow(corners, axis, cuboid_reach(cuboid, axis));
    (*overlap).way_out = shorter_way_out(shadow, (*overlap).way_out);

    let velocity = dot(axis, (*overlap).direction);
    let side = side_of(velocity);
    let speed = max(abs(velocity), bitcast<f32>(MIN_SPEED_BITS));
    let at_low = side * shadow.low / speed;
    let at_high = side * shadow.high / speed;
    if min(at_low, at_high) > (*overlap).entry.distance {
        (*overlap).entry = Contact(min(at_low, at_high), 0.0, -side * axis);
    }
    (*overlap).leave = min((*overlap).leave, max(at_low, at_high));
}

fn sweep_cuboid(cuboid: Cuboid, face: Face, sweep: Sweep) -> Contact {
    let corners = face.corners;
    let at_start = Contact(0.0, 0.0, -sweep.direction);
    var overlap = ShadowOverlap(sweep.direction, at_start, sweep.last, no_way_out());
    add_shadow(&overlap, cuboid, corners, face.normal);

    for (var index = 0u; (index < 3u) & (overlap.entry.distance <= overlap.leave); index++) {
        let y_or_z = select(cuboid.z_axis, cuboid.y_axis, index == 1u);
        let side = select(y_or_z, cuboid.x_axis, index == 0u);
        add_shadow(&overlap, cuboid, corners, side);
        add_shadow(&overlap, cuboid, corners, unit_or_zero(cross(side, corners.b - corners.a)));
        add_shadow(&overlap, cuboid, corners, unit_or_zero(cross(side, corners.c - corners.b)));
        add_shadow(&overlap, cuboid, corners, unit_or_zero(cross(side, corners.a - corners.c)));
    }

    if overlap.entry.distance > overlap.leave {
        return no_contact();
    }
    if overlap.way_out.depth >= 0.0 {
        return overlap.way_out;
    }
    return overlap.entry;
}

fn sides_of(vector: vec3f) -> vec3f {
    return select(vec3(1.0), vec3(-1.0), vector < vec3(0.0));
}

// The middle of an edge's part within the box and a 1, or zeros if it has no such part.
fn middle_of_edge(cuboid: Cuboid, centre: vec3f, margin: f32, start: vec3f, end: vec3f) -> vec4f {
    let edge = in_cuboid_space(cuboid, end - start);
    let speeds = max(abs(edge), vec3(bitcast<f32>(MIN_SPEED_BITS)));
    let local_start = in_cuboid_space(cuboid, start - centre) * sides_of(edge);
    let half_size = cuboid.half_size + margin;
    let enter = max(raygrid_max_element((-half_size - local_start) / speeds), 0.0);
    let leave = min(raygrid_min_element((half_size - local_start) / speeds), 1.0);
    if enter > leave {
        return vec4(0.0);
    }
    return vec4(start + 0.5 * (enter + leave) * (end - start), 1.0);
}

fn point_on_cuboid(cuboid: Cuboid, face: Face, centre: vec3f, margin: f32) -> vec3f {
    let corners = face.corners;
    var sum = middle_of_edge(cuboid, centre, margin, corners.a, corners.b);
    sum += middle_of_edge(cuboid, centre, margin, corners.b, corners.c);
    sum += middle_of_edge(cuboid, centre, margin, corners.c, corners.a);
    if sum.w > 0.0 {
        return sum.xyz / sum.w;
    }

    let height = height_of(face, centre);
    let slopes = in_cuboid_space(cuboid, face.normal) * side_of(height);
    let drops = abs(slopes) * cuboid.half_size;
    let is_level = drops <= vec3(0.25 * margin);
    let lowest = select(-cuboid.half_size * sides_of(slopes), vec3(0.0), is_level);
    let to_lowest = lowest.x * cuboid.x_axis + lowest.y * cuboid.y_axis + lowest.z * cuboid.z_axis;
    let share = share_of(abs(height), drops.x + drops.y + drops.z);
    return closest_point(face, centre + share * to_lowest);
}
