// One query on its way through a scene, with its best hit so far. `shapes/probe.rs` is the CPU's
// twin, and explains each part.

#define_import_path gridworks::raygrid::shapes::probe

#import gridworks::constants::{
    CAST, CLOSEST_POINT, GRAZE_RUN_BITS, GRAZE_SHARE_BITS, MIN_APPROACH_BITS, RAYGRID_MISSED,
    ROUNDING_BITS, TAKES_POINTS, TAKES_SOLIDS,
}
#import gridworks::raygrid::shapes::contact::{Contact, Sweep, is_contact}
#import gridworks::raygrid::shapes::face::{
    Corners, Face, barycentrics_of, closest_point, covers, direction_or_up, height_of, is_zero,
    new_face, side_of, unit_or_zero,
}
#import gridworks::raygrid::shapes::meshes::{Mesh, corners_from, triangle_in}
#import gridworks::raygrid::shapes::query::{ShapeHit, ShapeQuery, no_shape_hit, range_of}
#import gridworks::raygrid::shapes::reach::{MeshFrame, Reach, reach_of_point, reach_of_solid}
#import gridworks::raygrid::shapes::solid::{
    Solid, new_solid, point_of_contact, shrunk, sweep_solid, thickened,
}
#import gridworks::raygrid::vectors::raygrid_max_element

struct TriangleId {
    instance: u32,
    triangle: u32,
    // Where its corners are. They are read again for the best hit, which spares registers.
    mesh: Mesh,
    slot: u32,
}

struct Probe {
    kind: u32,
    position: vec3f,
    direction: vec3f,
    solid: Solid,
    size: f32,
    range: f32,
    graze_depth: f32,
    start_depth: f32,
    // The best hit. Its distance is the limit for the keys of boxes, even before there is a hit.
    best: Contact,
    // Without a hit, both indices are RAYGRID_MISSED, which loses every tie.
    best_id: TriangleId,
}

// Whether the query is for a closest point. A kernel that takes only one sort knows that
// beforehand.
fn seeks_point(kind: u32) -> bool {
    return (TAKES_POINTS == 1u) & ((TAKES_SOLIDS == 0u) | (kind == CLOSEST_POINT));
}

fn forget_hit(probe: ptr<function, Probe>) {
    let range = (*probe).range;
    let solid_limit = select(0.0, range, (*probe).kind == CAST);
    let limit = select(solid_limit, range * range, seeks_point((*probe).kind));
    (*probe).best = Contact(limit, 0.0, vec3(0.0));
    (*probe).best_id.instance = RAYGRID_MISSED;
    (*probe).best_id.triangle = RAYGRID_MISSED;
}

fn new_probe(query: ShapeQuery) -> Probe {
    var probe: Probe;
    probe.kind = query.kind;
    probe.position = query.position;
    probe.range = range_of(query);
    if !seeks_point(query.kind) {
        if query.kind == CAST {
            probe.direction = unit_or_zero(query.direction);
        }
        probe.solid = new_solid(query);
        probe.size = query.shape.size.x + query.shape.size.y + query.shape.size.z;
        let rounding = bitcast<f32>(ROUNDING_BITS) * raygrid_max_element(abs(query.position));
        probe.graze_depth = bitcast<f32>(GRAZE_SHARE_BITS) * probe.size + 4.0 * rounding;
    }
    forget_hit(&probe);
    return probe;
}

// Lowers a search for a point to a little beyond the key of a hit that another kernel has found.
// That hit is then found again, even if this kernel rounds otherwise.
fn narrow_to(probe: ptr<function, Probe>, key: f32) {
    if seeks_point((*probe).kind) {
        let beyond = 1.02 * sqrt(key) + raygrid_max_element(abs((*probe).position)) / 4096.0;
        (*probe).best.distance = min((*probe).best.distance, beyond * beyond);
    }
}

fn has_hit(probe: ptr<function, Probe>) -> bool {
    return (*probe).best_id.triangle != RAYGRID_MISSED;
}

fn reach_of(probe: ptr<function, Probe>, frame: MeshFrame) -> Reach {
    if seeks_point((*probe).kind) {
        return reach_of_point(frame, (*probe).position);
    }
    return reach_of_solid(frame, (*probe).position, (*probe).solid, (*probe).direction);
}

fn rounding_of(corners: Corners, size: f32) -> f32 {
    let farthest = raygrid_max_element(max(max(abs(corners.a), abs(corners.b)), abs(corners.c)));
    return bitcast<f32>(ROUNDING_BITS) * (farthest + size);
}

fn is_better(probe: ptr<function, Probe>, contact: Contact, id: TriangleId) -> bool {
    let best = (*probe).best;
    let best_id = (*probe).best_id;
    let is_first_of_instance = (id.instance == best_id.instance) & (id.triangle < best_id.triangle);
    let is_first = (id.instance < best_id.instance) | is_first_of_instance;
    let wins_tie = select(contact.depth > best.depth, is_first, contact.depth == best.depth);
    return select(contact.distance < best.distance, wins_tie, contact.distance == best.distance);
}

fn keep_hit(probe: ptr<function, Probe>, contact: Contact, id: TriangleId) {
    (*probe).best = contact;
    (*probe).best_id = id;
}

// Keeps a triangle if it is the best hit of a shape so far. `key` is that of its box.
fn test_solid(probe: ptr<function, Probe>, face: Face, key: f32, id: TriangleId) {
    let is_cast = (*probe).kind == CAST;
    let direction = (*probe).direction;
    let rounding = rounding_of(face.corners, (*probe).size);
    var solid = thickened((*probe).solid, select(0.0, 2.0 * rounding, is_cast));
    var sweep = Sweep(direction, key, (*probe).best.distance, rounding);
    var first_contact: Contact;

    // The whole shape is swept, and then its core. The loop keeps that to one copy of the code.
    var is_core = false;
    loop {
        let contact = sweep_solid(solid, face, sweep);
        if !is_contact(contact) {
            return;
        }
        if is_core {
            break;
        }

        first_contact = contact;
        (*probe).start_depth = max((*probe).start_depth, select(0.0, contact.depth, is_cast));
        let is_slow = -dot(contact.normal, direction) < bitcast<f32>(MIN_APPROACH_BITS);
        let is_leaving = is_cast & (contact.distance == 0.0) & is_slow;
        if is_leaving | !is_better(probe, contact, id) {
            return;
        }
        if !is_cast {
            break;
        }

        let graze_depth = (*probe).graze_depth + 4.0 * rounding;
        solid = shrunk(solid, graze_depth);
        sweep.first = contact.distance;
        sweep.last = (*probe).range + bitcast<f32>(GRAZE_RUN_BITS) * graze_depth;
        is_core = true;
    }
    keep_hit(probe, first_contact, id);
}

// Keeps a triangle if it is the closest so far. `key` is the square of its distance.
fn test_point(probe: ptr<function, Probe>, key: f32, id: TriangleId) {
    let contact = Contact(key, 0.0, vec3(0.0));
    if is_better(probe, contact, id) {
        keep_hit(probe, contact, id);
    }
}

fn is_sunk(probe: ptr<function, Probe>) -> bool {
    return (*probe).start_depth > 0.5 * (*probe).graze_depth;
}

fn start_again(probe: ptr<function, Probe>) {
    (*probe).graze_depth += (*probe).start_depth;
    forget_hit(probe);
}

fn normal_towards_origin(face: Face, closest: vec3f) -> vec3f {
    let from_point = unit_or_zero(-closest);
    let from_face = direction_or_up(face.normal * side_of(height_of(face, vec3(0.0))));
    return select(from_point, from_face, covers(face, vec3(0.0)) | is_zero(from_point));
}

fn hit_of(probe: ptr<function, Probe>) -> ShapeHit {
    if !has_hit(probe) {
        return no_shape_hit(RAYGRID_MISSED);
    }
    let id = (*probe).best_id;
    let local = triangle_in(id.mesh, id.slot).corners;
    let face = new_face(corners_from(id.mesh, local, (*probe).position));
    var contact = (*probe).best;
    var place: vec3f;
    if seeks_point((*probe).kind) {
        place = closest_point(face, vec3(0.0));
        contact.distance = min(length(place), (*probe).range);
        contact.normal = normal_towards_origin(face, place);
    } else {
        let size = (*probe).size;
        let centre = contact.distance * (*probe).direction;
        let margin = bitcast<f32>(GRAZE_SHARE_BITS) * size + 8.0 * rounding_of(face.corners, size);
        place = point_of_contact((*probe).solid, face, centre, margin);
    }
    return ShapeHit(
        (*probe).position + place,
        contact.distance,
        contact.normal,
        contact.depth,
        barycentrics_of(face, place),
        id.triangle,
        id.instance,
    );
}
