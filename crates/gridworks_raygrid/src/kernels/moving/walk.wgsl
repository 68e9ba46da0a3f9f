// One ray's walk through all of a scene's moving meshes, a turn at a time. `moving/cast.rs` and
// `box_tree/rays.rs` are the CPU's twins.
//
// Call `raygrid_begin_moving_walk`. Then call `raygrid_test_next_boxes` while
// `raygrid_is_among_boxes`, and `raygrid_test_next_slot` while `raygrid_is_in_leaf`, until neither
// holds. A turn has no loop. The stack and its depth are separate variables, so that all else can
// stay in registers.

#define_import_path gridworks::raygrid::moving::walk

#import gridworks::constants::{RAYGRID_MISSED, RAYGRID_TIME_SLACK_BITS}
#import gridworks::raygrid::box_tree::{
    RAYGRID_CHILDREN_ROW, RAYGRID_HIGH_ROW, RAYGRID_NODE_ROWS, RAYGRID_NO_CHILD, RayGridStack,
    raygrid_child_at, raygrid_choose_child, raygrid_first_slot, raygrid_is_leaf, raygrid_is_spent,
    raygrid_pop_child, raygrid_rest_of_leaf,
}
#import gridworks::raygrid::filter::{
    RayGridFilter, raygrid_admits, raygrid_meets_all_triangles, raygrid_stops_ray,
}
#import gridworks::raygrid::grids::raygrid_cells
#import gridworks::raygrid::heading::raygrid_heading
#import gridworks::raygrid::moving::meshes::{
    RayGridMovingMesh, raygrid_is_mesh, raygrid_is_node, raygrid_moving_mesh, raygrid_moving_root,
    raygrid_moving_triangle,
}
#import gridworks::raygrid::rays::{RayGridHit, RayGridRay, raygrid_is_hit}
#import gridworks::raygrid::triangle::{
    RAYGRID_HUGE, RayGridIntersection, RayGridShearedRay, raygrid_distance_at, raygrid_intersect,
    raygrid_main_axis_last, raygrid_may_intersect, raygrid_meets_back, raygrid_precedes,
    raygrid_shear_corners, raygrid_shear_ray,
}
#import gridworks::raygrid::vectors::raygrid_scale_to_unit_cube

// No child that stands for a mesh is 0.
const RAYGRID_NO_MESH: u32 = 0u;

struct RayGridMovingWalk {
    // The ray in the world. Its range ends at the best hit so far.
    ray: RayGridShearedRay,
    // The rest of its heading.
    inverse: vec3f,
    time_per_distance: f32,
    // The child to go to next, or what is left of the current leaf.
    next: u32,
    // The mesh that was entered last, and the child that stands for it.
    mesh: RayGridMovingMesh,
    mesh_child: u32,
    // Whether the filter must be asked about each of that mesh's triangles.
    is_filtered: bool,
    // The instance of the best hit so far, which may be a rigid one, or RAYGRID_MISSED.
    best_instance: u32,
    // Where that hit is, unless `best_child` is RAYGRID_NO_MESH.
    best_child: u32,
    best_slot: u32,
    best: RayGridIntersection,
}

// A walk that has ended without a hit.
fn raygrid_no_moving_walk() -> RayGridMovingWalk {
    var walk = RayGridMovingWalk();
    walk.next = RAYGRID_NO_CHILD;
    return walk;
}

// Starts to look for a better hit than `earlier`, which is the outcome among the rigid meshes. The
// ray must be valid, with a finite range.
fn raygrid_begin_moving_walk(ray: RayGridRay, earlier: RayGridHit) -> RayGridMovingWalk {
    let heading = raygrid_heading(ray.direction);
    var walk = raygrid_no_moving_walk();
    walk.ray = raygrid_shear_ray(ray, heading, 0.0);
    walk.ray.end = select(ray.end, earlier.distance, raygrid_is_hit(earlier));
    walk.inverse = heading.inverse;
    walk.time_per_distance = heading.time_per_distance;
    walk.next = raygrid_moving_root();
    walk.best_instance = select(RAYGRID_MISSED, earlier.instance, raygrid_is_hit(earlier));
    walk.best.time = RAYGRID_HUGE;
    return walk;
}

fn raygrid_is_in_leaf(walk: ptr<function, RayGridMovingWalk>) -> bool {
    return raygrid_is_leaf((*walk).next) & !raygrid_is_spent((*walk).next);
}

fn raygrid_is_among_boxes(walk: ptr<function, RayGridMovingWalk>, depth: u32) -> bool {
    return !raygrid_is_leaf((*walk).next) | (raygrid_is_spent((*walk).next) & (depth > 0u));
}

fn raygrid_has_walk_ended(walk: ptr<function, RayGridMovingWalk>, depth: u32) -> bool {
    return raygrid_is_spent((*walk).next) & (depth == 0u);
}

// Goes on at the root of the mesh that `child` stands for, unless the filter refuses that. Without
// `heeds_filter`, only its layers count.
fn raygrid_enter_mesh(
    walk: ptr<function, RayGridMovingWalk>,
    child: u32,
    cast_filter: RayGridFilter,
    heeds_filter: bool,
) {
    let mesh = raygrid_moving_mesh(child);
    var is_admitted = (mesh.layers & cast_filter.layers) != 0u;
    if heeds_filter & is_admitted {
        is_admitted = raygrid_admits(cast_filter, mesh.leaf);
        (*walk).is_filtered = !raygrid_meets_all_triangles(cast_filter, mesh.leaf);
    }
    (*walk).mesh = mesh;
    (*walk).mesh_child = child;
    (*walk).next = select(RAYGRID_NO_CHILD, mesh.root, is_admitted);
}

// The times at which the ray crosses the near and the far sides of four boxes along one axis.
struct RayGridSlabs {
    enter: vec4f,
    leave: vec4f,
}

fn raygrid_cross_slabs(low_row: u32, origin: f32, inverse: f32) -> RayGridSlabs {
    let near_offset = select(0u, RAYGRID_HIGH_ROW, inverse < 0.0);
    let near_sides = bitcast<vec4f>(raygrid_cells[low_row + near_offset]);
    let far_sides = bitcast<vec4f>(raygrid_cells[low_row + RAYGRID_HIGH_ROW - near_offset]);
    return RayGridSlabs((near_sides - origin) * inverse, (far_sides - origin) * inverse);
}

// Takes a child off the stack if need be, enters it if it is a mesh, and tests the boxes of a node.
fn raygrid_test_next_boxes(
    walk: ptr<function, RayGridMovingWalk>,
    stack: ptr<function, RayGridStack>,
    depth: ptr<function, u32>,
    cast_filter: RayGridFilter,
    heeds_filter: bool,
) {
    let ray = (*walk).ray;
    let end_time = ray.end * (*walk).time_per_distance;
    if raygrid_is_leaf((*walk).next) {
        let popped = raygrid_pop_child(stack, depth, end_time);
        if popped.is_wanted {
            let children = raygrid_cells[RAYGRID_NODE_ROWS * popped.node + RAYGRID_CHILDREN_ROW];
            (*walk).next = raygrid_child_at(children, popped.place);
        }
    }
    if raygrid_is_mesh((*walk).next) {
        raygrid_enter_mesh(walk, (*walk).next, cast_filter, heeds_filter);
    }

    let node = (*walk).next;
    if raygrid_is_node(node) {
        let row = RAYGRID_NODE_ROWS * node;
        let origin = raygrid_main_axis_last(ray.origin, ray.main_axis);
        let x = raygrid_cross_slabs(row, origin.x, (*walk).inverse.x);
        let y = raygrid_cross_slabs(row + 1u, origin.y, (*walk).inverse.y);
        let z = raygrid_cross_slabs(row + 2u, origin.z, (*walk).inverse.z);
        let children = raygrid_cells[row + RAYGRID_CHILDREN_ROW];

        // The slack of both times is taken off the first.
        let shortening = 1.0 - 2.0 * bitcast<f32>(RAYGRID_TIME_SLACK_BITS);
        let start_time = vec4(ray.start * (*walk).time_per_distance);
        let enter = max(max(x.enter, y.enter), max(z.enter, start_time)) * shortening;
        let leave = min(min(x.leave, y.leave), min(z.leave, vec4(end_time)));
        (*walk).next = raygrid_choose_child(stack, depth, node, children, enter, enter <= leave);
    }
}

// Keeps the ray's hit on the triangle in a slot of the current mesh, if it is the best so far, and
// returns whether it is.
fn raygrid_test_slot(
    walk: ptr<function, RayGridMovingWalk>,
    slot: u32,
    cast_filter: RayGridFilter,
) -> bool {
    let mesh = (*walk).mesh;
    let triangle = raygrid_moving_triangle(mesh, slot);
    let ray = (*walk).ray;
    let sheared = raygrid_shear_corners(ray, triangle.a, triangle.b, triangle.c);
    if !raygrid_may_intersect(sheared) {
        return false;
    }

    let found = raygrid_intersect(ray, sheared, triangle.index);
    let hit_distance = abs(raygrid_distance_at(ray, found.time));
    let beats_others = (hit_distance < ray.end) | (mesh.instance < (*walk).best_instance);
    let is_same_mesh = mesh.instance == (*walk).best_instance;
    let is_better = select(beats_others, raygrid_precedes(found, (*walk).best), is_same_mesh);
    var is_best = is_better & (found.triangle != RAYGRID_MISSED);
    if is_best & (*walk).is_filtered {
        let is_back = raygrid_meets_back(ray, sheared) != (mesh.is_mirrored != 0u);
        let barycentrics = found.barycentrics;
        is_best = raygrid_stops_ray(cast_filter, mesh.leaf, triangle.index, barycentrics, is_back);
    }

    if is_best {
        (*walk).ray.end = hit_distance;
        (*walk).best_instance = mesh.instance;
        (*walk).best_child = (*walk).mesh_child;
        (*walk).best_slot = slot;
        (*walk).best = found;
    }
    return is_best;
}

// Tests the next triangle of the current leaf. For `any_hit`, a hit ends the walk.
fn raygrid_test_next_slot(
    walk: ptr<function, RayGridMovingWalk>,
    depth: ptr<function, u32>,
    cast_filter: RayGridFilter,
    any_hit: bool,
) {
    let leaf = (*walk).next;
    (*walk).next = raygrid_rest_of_leaf(leaf);
    if raygrid_test_slot(walk, raygrid_first_slot(leaf), cast_filter) & any_hit {
        (*walk).next = RAYGRID_NO_CHILD;
        *depth = 0u;
    }
}

fn raygrid_has_moving_hit(walk: ptr<function, RayGridMovingWalk>) -> bool {
    return (*walk).best_child != RAYGRID_NO_MESH;
}

// The hit of a walk that has one.
fn raygrid_moving_hit(walk: ptr<function, RayGridMovingWalk>) -> RayGridHit {
    let mesh = raygrid_moving_mesh((*walk).best_child);
    let triangle = raygrid_moving_triangle(mesh, (*walk).best_slot);
    // The normal is scaled first, since the square of its length may not fit a float.
    let front = raygrid_scale_to_unit_cube(cross(triangle.b - triangle.a, triangle.c - triangle.a));
    let outward = select(front, -front, mesh.is_mirrored != 0u);
    let normal = outward * inverseSqrt(max(dot(outward, outward), 0.5));
    let barycentrics = (*walk).best.barycentrics;
    return RayGridHit(normal, (*walk).ray.end, barycentrics, triangle.index, mesh.instance);
}
