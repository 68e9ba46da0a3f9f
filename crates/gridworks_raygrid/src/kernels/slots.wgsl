// The slots in which the tasks of `cast_rays` wait, one for each lane. A slot holds a walk that is
// ready to start, until a lane takes that and leaves the result of its last walk there.

#define_import_path gridworks::raygrid::slots

#import gridworks::constants::{IS_FILTERED, LANE_COUNT, RAYGRID_NO_INDEX}
#import gridworks::raygrid::ray_filters::filter_at
#import gridworks::raygrid::tasks::tasks
#import gridworks::raygrid::triangle::{RayGridShearedRay, raygrid_distance_at}
#import gridworks::raygrid::walk::{RayGridWalk, raygrid_no_walk}

// What a walk has found.
struct WalkResult {
    task: u32,
    // The index of the triangle among all of the scene's, or RAYGRID_MISSED.
    triangle: u32,
    distance: f32,
    barycentrics: vec2f,
}

// The slots' floats lie row by row, so that neighbouring lanes read neighbouring vectors.
const FLOAT_ROW_COUNT: u32 = 5u;
var<workgroup> slot_floats: array<vec4f, FLOAT_ROW_COUNT * LANE_COUNT>;
var<workgroup> slot_integers: array<vec4u, LANE_COUNT>;

// The bits of a ready walk's modes, above the shift of its top cells.
const MAIN_AXIS_SHIFT: u32 = 8u;
const FALLING_BIT: u32 = 1u << 10u;
const FILTERED_BIT: u32 = 1u << 11u;

fn leave_ready_walk(slot: u32, task: u32, walk: RayGridWalk) {
    let ray = walk.ray;
    slot_floats[slot] = vec4(ray.origin, ray.advance);
    slot_floats[LANE_COUNT + slot] = vec4(ray.slopes, ray.start, ray.end);
    slot_floats[2u * LANE_COUNT + slot] = vec4(walk.start_position, ray.distance_per_time);
    slot_floats[3u * LANE_COUNT + slot] = vec4(walk.time_per_voxel, walk.end_time);
    slot_floats[4u * LANE_COUNT + slot] = vec4(walk.next_position, walk.next_time);

    let modes = walk.top_shift
        | (ray.main_axis << MAIN_AXIS_SHIFT)
        | select(0u, FALLING_BIT, ray.main_sign < 0.0)
        | select(0u, FILTERED_BIT, walk.filtered_leaf != RAYGRID_NO_INDEX);
    let top_counts = walk.top_counts.x | (walk.top_counts.y << 16u);
    slot_integers[slot] = vec4(task, walk.first_entry, top_counts, modes);
}

fn task_in(slot: u32) -> u32 {
    return slot_integers[slot].x;
}

fn ready_walk_in(slot: u32) -> RayGridWalk {
    let integers = slot_integers[slot];
    let modes = integers.w;
    let origin_row = slot_floats[slot];
    let slopes_row = slot_floats[LANE_COUNT + slot];
    let start_row = slot_floats[2u * LANE_COUNT + slot];
    let speed_row = slot_floats[3u * LANE_COUNT + slot];
    let next_row = slot_floats[4u * LANE_COUNT + slot];

    var walk = raygrid_no_walk();
    walk.ray = RayGridShearedRay(
        origin_row.xyz,
        (modes >> MAIN_AXIS_SHIFT) & 3u,
        select(1.0, -1.0, (modes & FALLING_BIT) != 0u),
        slopes_row.xy,
        origin_row.w,
        start_row.w,
        slopes_row.z,
        slopes_row.w,
    );
    walk.start_position = start_row.xyz;
    walk.time_per_voxel = speed_row.xyz;
    walk.velocity = 1.0 / abs(speed_row.xyz);
    walk.end_time = speed_row.w;
    walk.next_position = next_row.xyz;
    walk.next_time = next_row.w;
    walk.first_entry = integers.y;
    walk.top_counts = vec2(integers.z & 0xffffu, integers.z >> 16u);
    walk.top_shift = modes & 31u;

    if IS_FILTERED == 1u && (modes & FILTERED_BIT) != 0u {
        walk.filtered_leaf = tasks[integers.x].leaf;
        walk.cast_filter = filter_at(tasks[integers.x].ray);
    }
    return walk;
}

fn leave_result(slot: u32, task: u32, walk: RayGridWalk) {
    let hit_distance = raygrid_distance_at(walk.ray, walk.best.time);
    slot_floats[slot] = vec4(walk.best.barycentrics, hit_distance, 0.0);
    slot_integers[slot] = vec4(task, walk.best.triangle, 0u, 0u);
}

fn result_in(slot: u32) -> WalkResult {
    let floats = slot_floats[slot];
    let integers = slot_integers[slot];
    return WalkResult(integers.x, integers.y, floats.z, floats.xy);
}
