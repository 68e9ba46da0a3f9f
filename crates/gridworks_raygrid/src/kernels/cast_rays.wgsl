// cast_rays: one invocation casts ray after ray, in rounds of a bounded amount of work.
// Reads    0 params; 1 to 5 the scene; 6 rays
// Writes   7 outcomes; 8 queue: the long rays, which are not done after MAX_ROUNDS
// Expects  the queue's counters cleared to zero; one of the `rays_as_` files in its library
//
// Unless IS_FILTERED is 1, it heeds only the batch's layers, and has no code for sections, holes,
// sides or the rays' own filters.
//
// Rays differ widely in their work, so a lane that has finished one takes the next between rounds
// (Aila and Laine, "Understanding the Efficiency of Ray Traversal on GPUs", 2009).

#import gridworks::constants::{
    IS_FILTERED, LANE_COUNT, NODES_PER_ROUND, RAYGRID_BAD_RAY, RAYGRID_MISSED, TURNS_PER_ROUND,
}
#import gridworks::raygrid::batch::params
#import gridworks::raygrid::filter::{raygrid_admits, raygrid_layers_filter}
#import gridworks::raygrid::ray_filters::filter_at
#import gridworks::raygrid::ray_input::ray_at
#import gridworks::raygrid::rays::{
    RayGridHit, raygrid_is_valid, raygrid_no_hit, raygrid_replaces, raygrid_with_finite_range,
}
#import gridworks::raygrid::take_rays::{
    MAX_ROUNDS, NOT_YET, NO_RAY, TAKING_ROUNDS, begin_taking, defer_the_rest, take_ray,
}
#import gridworks::raygrid::tree::{
    RAYGRID_FROM_ROOT, RAYGRID_NO_LEAF, RayGridSearch, raygrid_next_leaf,
}
#import gridworks::raygrid::walk::{
    RayGridWalk, raygrid_begin_filtered_walk, raygrid_begin_walk, raygrid_best_hit,
    raygrid_is_walking, raygrid_no_walk, raygrid_take_turn,
}

@group(0) @binding(7) var<storage, read_write> outcomes: array<RayGridHit>;

// The ray that a lane is working on. Its search and its walk are separate variables, since plain
// WGSL cannot pass a pointer to a member.
struct CurrentRay {
    // The index of the ray, or NO_RAY.
    index: u32,
    // The leaf of the tree whose instance is being walked.
    leaf: u32,
    // The distance and the instance of the best hit so far, which is in `outcomes`. Without one,
    // they are the end of the ray's range and RAYGRID_MISSED.
    best_distance: f32,
    best_instance: u32,
}

// Takes the intersection out of a walk that has ended, and writes it out if it is the best so far.
fn keep_best_hit(current: ptr<function, CurrentRay>, walk: ptr<function, RayGridWalk>) {
    let hit = raygrid_best_hit(walk, (*current).leaf);
    if raygrid_replaces(hit, (*current).best_distance, (*current).best_instance) {
        outcomes[(*current).index] = hit;
        (*current).best_distance = hit.distance;
        (*current).best_instance = hit.instance;
    }
    (*walk).best.triangle = RAYGRID_MISSED;
}

// Searches the tree for one round, and starts a walk if that reaches a leaf. A bad ray is reported
// and dropped. The ray is read anew each time, so that it holds no registers during a walk.
fn search_for_next_walk(
    current: ptr<function, CurrentRay>,
    search: ptr<function, RayGridSearch>,
    walk: ptr<function, RayGridWalk>,
    is_new_ray: bool,
) {
    let given_ray = ray_at((*current).index);
    var ray = raygrid_with_finite_range(given_ray);
    ray.end = select((*current).best_distance, ray.end, is_new_ray);
    (*current).best_distance = ray.end;

    var cast_filter = raygrid_layers_filter(params.layers);
    if IS_FILTERED == 1u {
        cast_filter = filter_at((*current).index);
    }

    if raygrid_is_valid(given_ray) {
        (*current).leaf = raygrid_next_leaf(search, ray, cast_filter.layers, NODES_PER_ROUND);
    } else {
        outcomes[(*current).index] = raygrid_no_hit(RAYGRID_BAD_RAY);
        (*search).node = 0u;
        (*current).index = NO_RAY;
        (*current).leaf = RAYGRID_NO_LEAF;
    }

    let leaf = (*current).leaf;
    if leaf != RAYGRID_NO_LEAF {
        if IS_FILTERED == 0u {
            *walk = raygrid_begin_walk(ray, leaf);
        } else if raygrid_admits(cast_filter, leaf) {
            *walk = raygrid_begin_filtered_walk(ray, leaf, cast_filter);
        }
    }
}

@compute @workgroup_size(LANE_COUNT)
fn cast_rays(@builtin(local_invocation_index) lane: u32) {
    begin_taking(lane);
    let any_hit = params.any_hit != 0u;
    var current = CurrentRay(NO_RAY, RAYGRID_NO_LEAF, 0.0, RAYGRID_MISSED);
    var search = RayGridSearch();
    var walk = raygrid_no_walk();

    for (var round_index = 0u; round_index < MAX_ROUNDS; round_index++) {
        if !raygrid_is_walking(&walk) {
            if walk.best.triangle != RAYGRID_MISSED {
                keep_best_hit(&current, &walk);
                search.node = select(search.node, 0u, any_hit);
            }

            let needs_new_ray = search.node == 0u;
            if needs_new_ray {
                if (current.index != NO_RAY) & (current.best_instance == RAYGRID_MISSED) {
                    outcomes[current.index] = raygrid_no_hit(RAYGRID_MISSED);
                }

                let index = take_ray(round_index >= TAKING_ROUNDS);
                if index == NO_RAY {
                    return;
                }
                current.index = select(index, NO_RAY, index == NOT_YET);
                current.best_instance = RAYGRID_MISSED;
                if index != NOT_YET {
                    search = RAYGRID_FROM_ROOT;
                }
            }

            if current.index != NO_RAY {
                search_for_next_walk(&current, &search, &walk, needs_new_ray);
            }
        }

        for (var turn = 0u; (turn < TURNS_PER_ROUND) & raygrid_is_walking(&walk); turn++) {
            raygrid_take_turn(&walk, any_hit);
        }
    }
    defer_the_rest(current.index);
}
