// A capsule or a sphere against one triangle. `shapes/capsule.rs` is the CPU's twin, and explains
// each part.

#define_import_path gridworks::raygrid::shapes::capsule

#import gridworks::constants::MAX_STEPS
#import gridworks::raygrid::shapes::contact::{
    Contact, Shadow, Sweep, new_shadow, no_contact, no_way_out, shorter_way_out,
}
#import gridworks::raygrid::shapes::face::{
    Corners, Face, covers, direction_or_up, height_of, measured_from, share_along, share_of,
    side_of, square_of, unit_or_zero,
}

struct Capsule {
    axis: vec3f,
    half_length: f32,
    radius: f32,
}

struct Separation {
    distance: f32,
    normal: vec3f,
    point: vec3f,
}

struct EdgeGap {
    point: vec3f,
    offset: vec3f,
    edge: vec3f,
}

fn core_reach(capsule: Capsule, axis: vec3f) -> f32 {
    return capsule.half_length * abs(dot(capsule.axis, axis));
}

fn gap_to_edge(capsule: Capsule, centre: vec3f, start: vec3f, end: vec3f) -> EdgeGap {
    let edge = end - start;
    let flat_edge = edge - capsule.axis * dot(capsule.axis, edge);
    let nearest_to_line = share_of(dot(flat_edge, centre - start), square_of(flat_edge));

    let place = dot(capsule.axis, start - centre + nearest_to_line * edge);
    let on_core = centre + capsule.axis * clamp(place, -capsule.half_length, capsule.half_length);
    let share = share_along(start, end, on_core);
    let on_edge = start + share * edge;
    let is_between_ends = (share > 0.0) & (share < 1.0);
    return EdgeGap(on_edge, on_core - on_edge, select(vec3(0.0), edge, is_between_ends));
}

fn narrower(first: EdgeGap, second: EdgeGap) -> EdgeGap {
    if square_of(second.offset) < square_of(first.offset) {
        return second;
    }
    return first;
}

fn shadow_across_edge(capsule: Capsule, corners: Corners, edge: vec3f) -> Shadow {
    let axis = unit_or_zero(cross(capsule.axis, edge));
    return new_shadow(corners, axis, core_reach(capsule, axis));
}

fn piercing(capsule: Capsule, face: Face, centre: vec3f, meeting: vec3f) -> Separation {
    let corners = measured_from(face.corners, centre);
    let a = corners.a;
    let b = corners.b;
    let c = corners.c;
    let normal = direction_or_up(face.normal);

    var way_out = no_way_out();
    way_out = shorter_way_out(new_shadow(corners, normal, core_reach(capsule, normal)), way_out);
    way_out = shorter_way_out(shadow_across_edge(capsule, corners, b - a), way_out);
    way_out = shorter_way_out(shadow_across_edge(capsule, corners, c - b), way_out);
    way_out = shorter_way_out(shadow_across_edge(capsule, corners, a - c), way_out);
    return Separation(-way_out.depth, way_out.normal, meeting);
}

fn separation_of(capsule: Capsule, face: Face, centre: vec3f, rounding: f32) -> Separation {
    let height = height_of(face, centre);
    let normal = face.normal * side_of(height);
    let slope = dot(normal, capsule.axis);
    let drop = abs(slope) * capsule.half_length;

    let share = share_of(abs(height), drop);
    let lowest = centre - capsule.axis * (share * capsule.half_length * side_of(slope));
    var meeting = lowest;
    if covers(face, lowest) {
        let clearance = abs(height) - drop;
        if clearance >= 0.0 {
            return Separation(clearance, normal, lowest - clearance * normal);
        }
    } else {
        let first = gap_to_edge(capsule, centre, face.corners.a, face.corners.b);
        let second = gap_to_edge(capsule, centre, face.corners.b, face.corners.c);
        let third = gap_to_edge(capsule, centre, face.corners.c, face.corners.a);
        let gap = narrower(narrower(first, second), third);

        let along = unit_or_zero(gap.edge);
        let offset = gap.offset - along * dot(along, gap.offset);
        let clearance = length(offset);
        if clearance > 0.5 * rounding {
            return Separation(clearance, offset / clearance, gap.point);
        }
        meeting = gap.point;
    }
    return piercing(capsule, face, centre, meeting);
}

fn sweep_capsule(capsule: Capsule, face: Face, sweep: Sweep) -> Contact {
    var contact = Contact(sweep.first, 0.0, vec3(0.0));
    for (var step_count = 0u; step_count < MAX_STEPS; step_count++) {
        let centre = contact.distance * sweep.direction;
        let separation = separation_of(capsule, face, centre, sweep.rounding);
        let gap = separation.distance - capsule.radius;
        contact.normal = separation.normal;
        if gap <= 0.0 {
            contact.depth = select(0.0, abs(gap), contact.distance == 0.0);
            break;
        }

        let approach = -dot(separation.normal, sweep.direction);
        if (gap > approach * (sweep.last - contact.distance)) | (approach <= 0.0) {
            return no_contact();
        }
        let advance = gap / approach;
        contact.distance = min(contact.distance + advance, sweep.last);
        if advance <= sweep.rounding {
            break;
        }
    }
    return contact;
}
