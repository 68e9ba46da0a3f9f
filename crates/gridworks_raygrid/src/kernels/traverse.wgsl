// One ray through a whole scene, for a shader that casts as it goes.

const RAYGRID_MAX_TURNS: u32 = 1u << 20u;

fn raygrid_cast(given: RayGridRay, layers: u32, any_hit: bool) -> RayGridHit {
    if !raygrid_is_valid(given) {
        return raygrid_no_hit(RAYGRID_BAD_RAY);
    }
    var ray = raygrid_with_finite_range(given);
    var search = RAYGRID_FROM_ROOT;
    var best = raygrid_no_hit(RAYGRID_MISSED);
    var best_instance = RAYGRID_MISSED;
    // The state says when the search is done, and not the end of a loop, which a driver may cut short.
    for (var turn = 0u; turn < RAYGRID_MAX_TURNS; turn++) {
        let leaf = raygrid_next_leaf(&search, ray, layers, RAYGRID_MAX_TURNS);
        if leaf != RAYGRID_NO_LEAF {
            var walk = raygrid_begin_walk(ray, leaf);
            for (; (turn < RAYGRID_MAX_TURNS) & raygrid_is_walking(&walk); turn++) {
                raygrid_turn(&walk, any_hit);
            }
            if raygrid_is_walking(&walk) {
                break;
            }
            if walk.best.triangle != RAYGRID_MISSED {
                let hit = raygrid_hit(&walk, leaf);
                if raygrid_replaces(hit, ray.end, best_instance) {
                    best = hit;
                    best_instance = hit.instance;
                    ray.end = hit.distance;
                }
            }
        }
        if (search.node == 0u) | (any_hit & raygrid_is_hit(best)) {
            return best;
        }
    }
    return raygrid_no_hit(RAYGRID_UNFINISHED);
}

fn raygrid_nearest(ray: RayGridRay, layers: u32) -> RayGridHit {
    return raygrid_cast(ray, layers, false);
}

fn raygrid_any(ray: RayGridRay, layers: u32) -> RayGridHit {
    return raygrid_cast(ray, layers, true);
}

