// One ray through a whole scene, for a shader that casts as it goes.

const RAYGRID_MAX_TURNS: u32 = 1u << 20u;

fn raygrid_cast(given: RayGridRay, layers: u32, any_hit: bool) -> RayGridHit {
    if !raygrid_is_valid(given) {
        return raygrid_no_hit(RAYGRID_BAD_RAY);
    }
    var ray = raygrid_with_finite_range(given);
    let heading = raygrid_heading(ray.direction);
    var search = RAYGRID_FROM_ROOT;
    var walk = raygrid_no_walk();
    var leaf = RAYGRID_NO_LEAF;
    var best = raygrid_no_hit(RAYGRID_MISSED);
    var best_instance = RAYGRID_MISSED;
    // One loop, so that a driver that cuts it short cannot pass off a part of the search as the whole.
    for (var turn = 0u; turn < RAYGRID_MAX_TURNS; turn++) {
        if raygrid_is_walking(&walk) {
            raygrid_turn(&walk, any_hit);
            continue;
        }
        if walk.best.triangle != RAYGRID_MISSED {
            let hit = raygrid_hit(&walk, leaf);
            if raygrid_replaces(hit, ray.end, best_instance) {
                best = hit;
                best_instance = hit.instance;
                ray.end = hit.distance;
            }
            walk.best.triangle = RAYGRID_MISSED;
        }
        if (search.node == 0u) | (any_hit & raygrid_is_hit(best)) {
            return best;
        }
        leaf = raygrid_search(&search, ray, heading, layers);
        if leaf != RAYGRID_NO_LEAF {
            walk = raygrid_begin_walk(ray, leaf);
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

