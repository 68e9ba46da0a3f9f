// One ray through a whole scene, for a shader that casts as it goes. Call `raygrid_nearest` or
// `raygrid_any`.

#import gridworks::constants::{RAYGRID_BAD_RAY, RAYGRID_MISSED, RAYGRID_UNFINISHED}
#import gridworks::raygrid::filter::{RayGridFilter, raygrid_admits, raygrid_layers_filter}
#import gridworks::raygrid::moving::meshes::raygrid_has_moving_meshes
#import gridworks::raygrid::moving::traverse::raygrid_cast_at_moving
#import gridworks::raygrid::rays::{
    RayGridHit, RayGridRay, raygrid_is_hit, raygrid_is_valid, raygrid_no_hit, raygrid_replaces,
    raygrid_with_finite_range,
}
#import gridworks::raygrid::surface::{RayGridSurface, raygrid_look_up_surface}
#import gridworks::raygrid::tree::{RAYGRID_FROM_ROOT, RAYGRID_NO_LEAF, raygrid_next_leaf}
#import gridworks::raygrid::walk::{
    raygrid_begin_filtered_walk, raygrid_best_hit, raygrid_is_walking, raygrid_take_turn,
}

// A ray that is not done after this many turns is reported as unfinished.
const RAYGRID_MAX_TURNS: u32 = 1u << 20u;

// The ray must be valid, with a finite range.
fn raygrid_cast_at_grids(
    whole_ray: RayGridRay,
    cast_filter: RayGridFilter,
    any_hit: bool,
) -> RayGridHit {
    var ray = whole_ray;
    var search = RAYGRID_FROM_ROOT;
    var best = raygrid_no_hit(RAYGRID_MISSED);
    var best_instance = RAYGRID_MISSED;

    // The state says when the search is done, not the end of a loop, which a driver may cut short.
    for (var turn = 0u; turn < RAYGRID_MAX_TURNS; turn++) {
        let leaf = raygrid_next_leaf(&search, ray, cast_filter.layers, RAYGRID_MAX_TURNS);
        if leaf != RAYGRID_NO_LEAF && raygrid_admits(cast_filter, leaf) {
            var walk = raygrid_begin_filtered_walk(ray, leaf, cast_filter);
            for (; (turn < RAYGRID_MAX_TURNS) & raygrid_is_walking(&walk); turn++) {
                raygrid_take_turn(&walk, any_hit);
            }
            if raygrid_is_walking(&walk) {
                break;
            }

            if walk.best.triangle != RAYGRID_MISSED {
                let hit = raygrid_best_hit(&walk, leaf);
                if raygrid_replaces(hit, ray.end, best_instance) {
                    best = hit;
                    best_instance = hit.instance;
                    ray.end = hit.distance;
                }
            }
        }

        let is_search_done = search.node == 0u;
        if is_search_done | (any_hit & raygrid_is_hit(best)) {
            return best;
        }
    }
    return raygrid_no_hit(RAYGRID_UNFINISHED);
}

fn raygrid_cast(given_ray: RayGridRay, cast_filter: RayGridFilter, any_hit: bool) -> RayGridHit {
    if !raygrid_is_valid(given_ray) {
        return raygrid_no_hit(RAYGRID_BAD_RAY);
    }

    let ray = raygrid_with_finite_range(given_ray);
    let hit = raygrid_cast_at_grids(ray, cast_filter, any_hit);
    let is_settled = (hit.triangle == RAYGRID_UNFINISHED) | (any_hit & raygrid_is_hit(hit));
    if is_settled | !raygrid_has_moving_meshes() {
        return hit;
    }
    return raygrid_cast_at_moving(ray, cast_filter, any_hit, hit, RAYGRID_MAX_TURNS);
}

// The nearest hit among the instances that are in one of `layers`.
fn raygrid_nearest(ray: RayGridRay, layers: u32) -> RayGridHit {
    return raygrid_cast(ray, raygrid_layers_filter(layers), false);
}

// Whichever hit is found first among the instances that are in one of `layers`.
fn raygrid_any(ray: RayGridRay, layers: u32) -> RayGridHit {
    return raygrid_cast(ray, raygrid_layers_filter(layers), true);
}

// The nearest hit that a filter from `raygrid_filter` allows.
fn raygrid_nearest_with(ray: RayGridRay, cast_filter: RayGridFilter) -> RayGridHit {
    return raygrid_cast(ray, cast_filter, false);
}

// Whichever hit is found first among those that a filter from `raygrid_filter` allows.
fn raygrid_any_with(ray: RayGridRay, cast_filter: RayGridFilter) -> RayGridHit {
    return raygrid_cast(ray, cast_filter, true);
}

// The smooth normal, the material and the texture coordinates at a hit.
fn raygrid_surface(hit: RayGridHit) -> RayGridSurface {
    return raygrid_look_up_surface(hit);
}
