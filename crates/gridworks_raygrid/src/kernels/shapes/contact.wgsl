// What the tests of capsules and of boxes against a triangle share. `shapes/contact.rs` is the
// CPU's twin, and explains each part.

#define_import_path gridworks::raygrid::shapes::contact

#import gridworks::raygrid::shapes::face::{Corners, is_zero}

struct Sweep {
    direction: vec3f,
    first: f32,
    last: f32,
    rounding: f32,
}

struct Contact {
    // It is negative if there is no contact.
    distance: f32,
    depth: f32,
    normal: vec3f,
}

struct Shadow {
    axis: vec3f,
    low: f32,
    high: f32,
}

fn no_contact() -> Contact {
    return Contact(-1.0, 0.0, vec3(0.0));
}

fn is_contact(contact: Contact) -> bool {
    return contact.distance >= 0.0;
}

fn no_way_out() -> Contact {
    return Contact(0.0, 1e38, vec3(0.0, 1.0, 0.0));
}

fn new_shadow(corners: Corners, axis: vec3f, reach: f32) -> Shadow {
    let a = dot(axis, corners.a);
    let b = dot(axis, corners.b);
    let c = dot(axis, corners.c);
    return Shadow(axis, min(min(a, b), c) - reach, max(max(a, b), c) + reach);
}

fn shorter_way_out(shadow: Shadow, shortest: Contact) -> Contact {
    let depth = min(shadow.high, -shadow.low);
    let normal = select(-shadow.axis, shadow.axis, shadow.high <= -shadow.low);
    let is_shorter = !is_zero(shadow.axis) & (depth < shortest.depth);
    let new_depth = select(shortest.depth, depth, is_shorter);
    return Contact(0.0, new_depth, select(shortest.normal, normal, is_shorter));
}
