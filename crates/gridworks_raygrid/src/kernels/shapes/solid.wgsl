// A query's shape as it lies in the world. `shapes/solid.rs` is the CPU's twin, and explains each
// part.

#define_import_path gridworks::raygrid::shapes::solid

#import gridworks::constants::CUBOID
#import gridworks::raygrid::shapes::capsule::{Capsule, core_reach, separation_of, sweep_capsule}
#import gridworks::raygrid::shapes::contact::{Contact, Sweep}
#import gridworks::raygrid::shapes::cuboid::{Cuboid, cuboid_reach, point_on_cuboid, sweep_cuboid}
#import gridworks::raygrid::shapes::face::Face
#import gridworks::raygrid::shapes::query::ShapeQuery

struct Solid {
    is_cuboid: bool,
    // For a capsule, `half_size` holds its radius and half its length.
    cuboid: Cuboid,
}

fn new_solid(query: ShapeQuery) -> Solid {
    let q = query.rotation * inverseSqrt(dot(query.rotation, query.rotation));
    let x_axis = vec3(-q.y * q.y - q.z * q.z, q.x * q.y + q.w * q.z, q.x * q.z - q.w * q.y);
    let y_axis = vec3(q.x * q.y - q.w * q.z, -q.x * q.x - q.z * q.z, q.y * q.z + q.w * q.x);
    let z_axis = vec3(q.x * q.z + q.w * q.y, q.y * q.z - q.w * q.x, -q.x * q.x - q.y * q.y);
    let cuboid = Cuboid(
        vec3(1.0, 0.0, 0.0) + 2.0 * x_axis,
        vec3(0.0, 1.0, 0.0) + 2.0 * y_axis,
        vec3(0.0, 0.0, 1.0) + 2.0 * z_axis,
        query.shape.size,
    );
    return Solid(query.shape.kind == CUBOID, cuboid);
}

fn as_capsule(solid: Solid) -> Capsule {
    return Capsule(solid.cuboid.y_axis, solid.cuboid.half_size.y, solid.cuboid.half_size.x);
}

fn solid_reach(solid: Solid, axis: vec3f) -> f32 {
    let capsule = as_capsule(solid);
    let capsule_reach = core_reach(capsule, axis) + capsule.radius;
    return select(capsule_reach, cuboid_reach(solid.cuboid, axis), solid.is_cuboid);
}

// The shape with another thickness: all three sizes of a box, or the radius of a capsule.
fn with_thickness(solid: Solid, thickness: vec3f) -> Solid {
    let is_thickness = vec3(true, solid.is_cuboid, solid.is_cuboid);
    var changed = solid;
    changed.cuboid.half_size = select(solid.cuboid.half_size, thickness, is_thickness);
    return changed;
}

fn thickened(solid: Solid, least: f32) -> Solid {
    return with_thickness(solid, max(solid.cuboid.half_size, vec3(least)));
}

fn shrunk(solid: Solid, depth: f32) -> Solid {
    let half_size = solid.cuboid.half_size;
    return with_thickness(solid, half_size - min(vec3(depth), 0.5 * half_size));
}

fn sweep_solid(solid: Solid, face: Face, sweep: Sweep) -> Contact {
    if solid.is_cuboid {
        return sweep_cuboid(solid.cuboid, face, sweep);
    }
    return sweep_capsule(as_capsule(solid), face, sweep);
}

fn point_of_contact(solid: Solid, face: Face, centre: vec3f, margin: f32) -> vec3f {
    if solid.is_cuboid {
        return point_on_cuboid(solid.cuboid, face, centre, margin);
    }
    return separation_of(as_capsule(solid), face, centre, margin).point;
}
