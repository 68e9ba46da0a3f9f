// One ray through all of a scene's moving meshes, for a shader that casts as it goes.

#define_import_path gridworks::raygrid::moving::traverse

#import gridworks::constants::RAYGRID_UNFINISHED
#import gridworks::raygrid::box_tree::RayGridStack
#import gridworks::raygrid::filter::RayGridFilter
#import gridworks::raygrid::moving::walk::{
    raygrid_begin_moving_walk, raygrid_has_moving_hit, raygrid_has_walk_ended,
    raygrid_is_among_boxes, raygrid_is_in_leaf, raygrid_moving_hit, raygrid_test_next_boxes,
    raygrid_test_next_slot,
}
#import gridworks::raygrid::rays::{RayGridHit, RayGridRay, raygrid_no_hit}

// Gives the better of `earlier`, which is the outcome among the rigid meshes, and the ray's hit on
// the moving ones. The ray must be valid, with a finite range.
fn raygrid_cast_at_moving(
    ray: RayGridRay,
    cast_filter: RayGridFilter,
    any_hit: bool,
    earlier: RayGridHit,
    max_turns: u32,
) -> RayGridHit {
    var walk = raygrid_begin_moving_walk(ray, earlier);
    var stack: RayGridStack;
    var depth = 0u;
    for (var turn = 0u; (turn < max_turns) & !raygrid_has_walk_ended(&walk, depth); turn++) {
        for (; (turn < max_turns) & raygrid_is_among_boxes(&walk, depth); turn++) {
            raygrid_test_next_boxes(&walk, &stack, &depth, cast_filter, true);
        }
        for (; (turn < max_turns) & raygrid_is_in_leaf(&walk); turn++) {
            raygrid_test_next_slot(&walk, &depth, cast_filter, any_hit);
        }
    }

    // The state says when the walk is done, not the end of a loop, which a driver may cut short.
    if !raygrid_has_walk_ended(&walk, depth) {
        return raygrid_no_hit(RAYGRID_UNFINISHED);
    }
    if raygrid_has_moving_hit(&walk) {
        return raygrid_moving_hit(&walk);
    }
    return earlier;
}
