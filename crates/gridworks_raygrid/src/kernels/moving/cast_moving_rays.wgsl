// cast_moving_rays: one workgroup casts a tile of rays at the moving meshes.
// Reads    0 params; 1 to 5 the scene; 6 rays; 7 outcomes, if params.has_outcomes
// Writes   7 outcomes, where it finds a better one; 8 queue: the long rays, which are not done
//          after MAX_ROUNDS
// Expects  the queue's long_count cleared to zero
//
// Rays differ widely in their work, so a lane that has finished one takes the tile's next between
// rounds (Aila and Laine, "Understanding the Efficiency of Ray Traversal on GPUs", 2009).

#import gridworks::constants::{
    BOX_TURNS, IS_FILTERED, ITEMS_PER_GROUP, RAYGRID_BAD_RAY, RAYGRID_MISSED, SLOT_TURNS,
}
#import gridworks::prelude::{Workgroup, group_index}
#import gridworks::raygrid::batch::params
#import gridworks::raygrid::box_tree::RayGridStack
#import gridworks::raygrid::filter::raygrid_layers_filter
#import gridworks::raygrid::grids::raygrid_triangles
#import gridworks::raygrid::moving::walk::{
    RayGridMovingWalk, raygrid_begin_moving_walk, raygrid_has_moving_hit, raygrid_has_walk_ended,
    raygrid_is_among_boxes, raygrid_is_in_leaf, raygrid_moving_hit, raygrid_no_moving_walk,
    raygrid_test_next_boxes, raygrid_test_next_slot,
}
#import gridworks::raygrid::ray_filters::{filter_at, queue}
#import gridworks::raygrid::ray_input::ray_at
#import gridworks::raygrid::rays::{
    RayGridHit, raygrid_is_hit, raygrid_is_valid, raygrid_no_hit, raygrid_with_finite_range,
}
#import gridworks::slice::slice_count

@group(0) @binding(7) var<storage, read_write> outcomes: array<RayGridHit>;

// Software Vulkan ends an invocation's loops after 65,535 turns in all.
const MAX_ROUNDS: u32 = 60000u / (BOX_TURNS + SLOT_TURNS + 3u);

const NO_RAY: u32 = 0xffffffffu;

// The place in the queue of the tile's next ray.
var<workgroup> next_place: atomic<u32>;

// Takes the index of the next ray of a tile that ends at the place `end`, or returns NO_RAY.
fn take_ray(end: u32) -> u32 {
    let place = atomicAdd(&next_place, 1u);
    if place >= end {
        return NO_RAY;
    }
    if params.is_binned != 0u {
        return queue.words[params.rays.max_count + place];
    }
    return place;
}

// Starts a ray's walk, which has ended at once if its outcome is settled.
fn begin_ray(index: u32) -> RayGridMovingWalk {
    let ray = ray_at(index);
    var earlier = raygrid_no_hit(RAYGRID_MISSED);
    if params.has_outcomes != 0u {
        earlier = outcomes[index];
    }

    let needs_nearer_hit = raygrid_is_hit(earlier) & (params.any_hit == 0u);
    let is_open = needs_nearer_hit | (earlier.triangle == RAYGRID_MISSED);
    if is_open & raygrid_is_valid(ray) {
        return raygrid_begin_moving_walk(raygrid_with_finite_range(ray), earlier);
    }
    return raygrid_no_moving_walk();
}

fn finish_ray(index: u32, walk: ptr<function, RayGridMovingWalk>) {
    if raygrid_has_moving_hit(walk) {
        outcomes[index] = raygrid_moving_hit(walk);
    } else if params.has_outcomes == 0u {
        // Without earlier outcomes, only a bad ray has begun no walk, and so has no heading.
        let is_bad = (*walk).time_per_distance == 0.0;
        outcomes[index] = raygrid_no_hit(select(RAYGRID_MISSED, RAYGRID_BAD_RAY, is_bad));
    }
}

@compute @workgroup_size(ITEMS_PER_GROUP)
fn cast_moving_rays(group: Workgroup, @builtin(local_invocation_index) lane: u32) {
    // This kernel has the list of bindings of `cast_rays`, so it names one that it has no use for.
    _ = raygrid_triangles[0].x;

    let tile_size = ITEMS_PER_GROUP * params.rays_per_lane;
    let first = group_index(group) * tile_size;
    let end = min(first + tile_size, slice_count(params.rays, queue.ray_count));
    if lane == 0u {
        atomicStore(&next_place, first);
    }
    workgroupBarrier();

    var index = NO_RAY;
    var cast_filter = raygrid_layers_filter(params.layers);
    var walk = raygrid_no_moving_walk();
    var stack: RayGridStack;
    var depth = 0u;

    for (var round_index = 0u; round_index < MAX_ROUNDS; round_index++) {
        if raygrid_has_walk_ended(&walk, depth) {
            if index != NO_RAY {
                finish_ray(index, &walk);
            }
            index = take_ray(end);
            if index == NO_RAY {
                return;
            }
            walk = begin_ray(index);
            if IS_FILTERED != 0u {
                cast_filter = filter_at(index);
            }
        }

        for (var turn = 0u; (turn < BOX_TURNS) & raygrid_is_among_boxes(&walk, depth); turn++) {
            raygrid_test_next_boxes(&walk, &stack, &depth, cast_filter, IS_FILTERED != 0u);
        }
        for (var turn = 0u; (turn < SLOT_TURNS) & raygrid_is_in_leaf(&walk); turn++) {
            raygrid_test_next_slot(&walk, &depth, cast_filter, params.any_hit != 0u);
        }
    }

    // The lane is out of rounds, so `cast_long_moving_rays` gets its ray and any that are left.
    for (; index != NO_RAY; index = take_ray(end)) {
        let place = atomicAdd(&queue.long_count, 1u);
        queue.words[place] = index;
    }
}
