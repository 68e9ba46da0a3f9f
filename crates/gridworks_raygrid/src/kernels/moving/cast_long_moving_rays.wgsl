// cast_long_moving_rays: one workgroup tests one ray against every triangle of the moving meshes,
// and then picks the best of its lanes' hits.
// Reads    0 params; 1 to 5 the scene; 6 rays; 7 outcomes, if params.has_outcomes; 8 queue: the
//          long rays
// Writes   7 outcomes
// Ensures  a ray whose loop is cut short even here is marked as unfinished

#import gridworks::constants::{GROUP_SIZE, RAYGRID_BAD_RAY, RAYGRID_MISSED, RAYGRID_UNFINISHED}
#import gridworks::prelude::{U32_MAX, Workgroup, group_index}
#import gridworks::raygrid::batch::params
#import gridworks::raygrid::box_tree::RAYGRID_NO_CHILD
#import gridworks::raygrid::grids::raygrid_triangles
#import gridworks::raygrid::long_rays::{LaneHit, begin_long_rays, outcomes, write_best_hit}
#import gridworks::raygrid::moving::meshes::{
    raygrid_moving_child, raygrid_moving_mesh_count, raygrid_moving_slot_count,
}
#import gridworks::raygrid::moving::walk::{
    raygrid_begin_moving_walk, raygrid_enter_mesh, raygrid_has_moving_hit, raygrid_moving_hit,
    raygrid_test_slot,
}
#import gridworks::raygrid::ray_filters::{filter_at, queue}
#import gridworks::raygrid::ray_input::ray_at
#import gridworks::raygrid::rays::{raygrid_is_valid, raygrid_no_hit, raygrid_with_finite_range}

// Finds the better of a ray's earlier outcome and its hits among one lane's share of the triangles.
//
// It is one flat loop, in which a turn either tests a triangle or enters a mesh.
fn cast_lane_share(ray_index: u32, lane: u32) -> LaneHit {
    let ray = ray_at(ray_index);
    if !raygrid_is_valid(ray) {
        return LaneHit(raygrid_no_hit(RAYGRID_BAD_RAY), 0.0);
    }
    var earlier = raygrid_no_hit(RAYGRID_MISSED);
    if params.has_outcomes != 0u {
        earlier = outcomes[ray_index];
    }

    let cast_filter = filter_at(ray_index);
    var walk = raygrid_begin_moving_walk(raygrid_with_finite_range(ray), earlier);
    var next_mesh = 0u;
    var slot = 0u;
    var slot_count = 0u;

    // The bound is never reached, but it gives a driver that cuts the loop short a way out that
    // says so.
    for (var turn = 0u; turn < U32_MAX; turn++) {
        if slot < slot_count {
            raygrid_test_slot(&walk, slot, cast_filter);
            slot += GROUP_SIZE;
        } else if next_mesh < raygrid_moving_mesh_count() {
            raygrid_enter_mesh(&walk, raygrid_moving_child(next_mesh), cast_filter, true);
            next_mesh++;
            slot = lane;
            let is_admitted = walk.next != RAYGRID_NO_CHILD;
            slot_count = select(0u, raygrid_moving_slot_count(walk.mesh), is_admitted);
        } else if raygrid_has_moving_hit(&walk) {
            return LaneHit(raygrid_moving_hit(&walk), walk.best.time);
        } else {
            return LaneHit(earlier, 0.0);
        }
    }
    return LaneHit(raygrid_no_hit(RAYGRID_UNFINISHED), 0.0);
}

@compute @workgroup_size(GROUP_SIZE)
fn cast_long_moving_rays(group: Workgroup, @builtin(local_invocation_index) lane: u32) {
    if group_index(group) >= begin_long_rays(lane) {
        return;
    }

    // This kernel has the list of bindings of `cast_rays`, so it names one that it has no use for.
    _ = raygrid_triangles[0].x;

    let ray_index = queue.words[group_index(group)];
    write_best_hit(ray_index, cast_lane_share(ray_index, lane), lane);
}
