// cast_long_rays: one workgroup tests one ray against every triangle of the instances that it
// reaches, and then picks the best of its lanes' hits.
// Reads    0 params; 1 to 5 the scene; 6 rays; 8 queue: the long rays
// Writes   7 outcomes
// Ensures  a ray whose loop is cut short even here is marked as unfinished
//
// A single invocation with such a ray would hold up the rest, and software Vulkan would cut its
// loop short.

#import gridworks::constants::{GROUP_SIZE, RAYGRID_BAD_RAY, RAYGRID_MISSED, RAYGRID_UNFINISHED}
#import gridworks::prelude::{U32_MAX, Workgroup, group_index}
#import gridworks::raygrid::filter::{RayGridFilter, raygrid_admits}
#import gridworks::raygrid::grids::{raygrid_cells, raygrid_placements}
#import gridworks::raygrid::heading::raygrid_heading
#import gridworks::raygrid::long_rays::{LaneHit, begin_long_rays, write_best_hit}
#import gridworks::raygrid::ray_filters::{filter_at, queue}
#import gridworks::raygrid::ray_input::ray_at
#import gridworks::raygrid::rays::{
    RayGridRay, raygrid_is_hit, raygrid_is_valid, raygrid_no_hit, raygrid_replaces,
    raygrid_with_finite_range,
}
#import gridworks::raygrid::tree::{RAYGRID_FROM_ROOT, RAYGRID_NO_LEAF, raygrid_test_node}
#import gridworks::raygrid::walk::{
    raygrid_begin_filtered_walk, raygrid_best_hit, raygrid_no_walk, raygrid_test_triangle,
}

// Finds the nearest hit among one lane's share of the triangles.
//
// It is one flat loop, in which a turn tests either a triangle or a node of the tree.
fn cast_lane_share(given_ray: RayGridRay, cast_filter: RayGridFilter, lane: u32) -> LaneHit {
    if !raygrid_is_valid(given_ray) {
        return LaneHit(raygrid_no_hit(RAYGRID_BAD_RAY), 0.0);
    }

    var ray = raygrid_with_finite_range(given_ray);
    let heading = raygrid_heading(ray.direction);
    var best = LaneHit(raygrid_no_hit(RAYGRID_MISSED), 0.0);
    // Until the end, a miss has an instance that loses every tie.
    best.hit.instance = RAYGRID_MISSED;
    var search = RAYGRID_FROM_ROOT;
    var walk = raygrid_no_walk();
    var leaf = RAYGRID_NO_LEAF;
    var next_triangle = 0u;
    var end_triangle = 0u;

    // The bound is never reached, but it gives a driver that cuts the loop short a way out that
    // says so.
    for (var turn = 0u; turn < U32_MAX; turn++) {
        if next_triangle < end_triangle {
            raygrid_test_triangle(&walk, next_triangle);
            next_triangle += GROUP_SIZE;
            continue;
        }

        if walk.best.triangle != RAYGRID_MISSED {
            let hit = raygrid_best_hit(&walk, leaf);
            if raygrid_replaces(hit, ray.end, best.hit.instance) {
                best = LaneHit(hit, walk.best.time);
                ray.end = hit.distance;
            }
            walk.best.triangle = RAYGRID_MISSED;
        }

        if search.node == 0u {
            best.hit.instance = select(0u, best.hit.instance, raygrid_is_hit(best.hit));
            return best;
        }

        leaf = raygrid_test_node(&search, ray, heading, cast_filter.layers);
        if leaf != RAYGRID_NO_LEAF && raygrid_admits(cast_filter, leaf) {
            walk = raygrid_begin_filtered_walk(ray, leaf, cast_filter);
            let first_triangle = raygrid_placements[leaf].first_triangle;
            next_triangle = first_triangle + lane;
            end_triangle = first_triangle + raygrid_placements[leaf].triangle_count;
        }
    }
    return LaneHit(raygrid_no_hit(RAYGRID_UNFINISHED), 0.0);
}

@compute @workgroup_size(GROUP_SIZE)
fn cast_long_rays(group: Workgroup, @builtin(local_invocation_index) lane: u32) {
    if group_index(group) >= begin_long_rays(lane) {
        return;
    }

    // This kernel has the list of bindings of `cast_rays`, so it names one that it has no use for.
    _ = raygrid_cells[0].w;

    let ray_index = queue.words[group_index(group)];
    let best = cast_lane_share(ray_at(ray_index), filter_at(ray_index), lane);
    write_best_hit(ray_index, best, lane);
}
