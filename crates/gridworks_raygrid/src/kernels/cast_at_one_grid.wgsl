// cast_at_one_grid: `cast_rays` for plain rays at a scene of one leaf, such as a baked level. It
// keeps no search and no best hit, so more of its workgroups fit a card.
// Reads    0 params; 1 to 5 the scene; 6 rays
// Writes   7 outcomes; 8 queue: the long rays, which are not done after MAX_ROUNDS
// Expects  the queue's counters cleared to zero; the leaf to be in the batch's layers

#import gridworks::constants::{LANE_COUNT, RAYGRID_BAD_RAY, RAYGRID_MISSED, TURNS_PER_ROUND}
#import gridworks::raygrid::batch::params
#import gridworks::raygrid::ray_input::ray_at
#import gridworks::raygrid::rays::{
    RayGridHit, raygrid_is_valid, raygrid_no_hit, raygrid_with_finite_range,
}
#import gridworks::raygrid::take_rays::{
    MAX_ROUNDS, NOT_YET, NO_RAY, TAKING_ROUNDS, begin_taking, defer_the_rest, take_ray,
}
#import gridworks::raygrid::tree::raygrid_tree
#import gridworks::raygrid::walk::{
    raygrid_begin_walk, raygrid_best_hit, raygrid_is_walking, raygrid_no_walk, raygrid_take_turn,
}

@group(0) @binding(7) var<storage, read_write> outcomes: array<RayGridHit>;

const ONLY_LEAF: u32 = 0u;

@compute @workgroup_size(LANE_COUNT)
fn cast_at_one_grid(@builtin(local_invocation_index) lane: u32) {
    // This kernel has the list of bindings of `cast_rays`, so it names one that it has no use for.
    _ = raygrid_tree.header.slack;

    begin_taking(lane);
    let any_hit = params.any_hit != 0u;
    var current = NO_RAY;
    var walk = raygrid_no_walk();

    for (var round_index = 0u; round_index < MAX_ROUNDS; round_index++) {
        if !raygrid_is_walking(&walk) {
            if current != NO_RAY {
                var hit = raygrid_no_hit(RAYGRID_MISSED);
                if walk.best.triangle != RAYGRID_MISSED {
                    hit = raygrid_best_hit(&walk, ONLY_LEAF);
                }
                outcomes[current] = hit;
            }

            let index = take_ray(round_index >= TAKING_ROUNDS);
            if index == NO_RAY {
                return;
            }
            current = NO_RAY;
            if index != NOT_YET {
                let ray = ray_at(index);
                if raygrid_is_valid(ray) {
                    current = index;
                    walk = raygrid_begin_walk(raygrid_with_finite_range(ray), ONLY_LEAF);
                } else {
                    outcomes[index] = raygrid_no_hit(RAYGRID_BAD_RAY);
                }
            }
        }

        for (var turn = 0u; (turn < TURNS_PER_ROUND) & raygrid_is_walking(&walk); turn++) {
            raygrid_take_turn(&walk, any_hit);
        }
    }
    defer_the_rest(current);
}
