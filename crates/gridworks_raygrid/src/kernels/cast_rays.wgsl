// cast_rays: one invocation casts ray after ray. Rays differ widely in their work, so a lane that has finished one takes
// the next between rounds (Aila and Laine, "Understanding the Efficiency of Ray Traversal on GPUs", 2009).
// Reads    0 params; 1 to 5 the scene; 6 rays
// Writes   7 outcomes; 8 queue: the long rays, which are not done after MAX_ROUNDS
// Ensures  each lane takes at least params.rays_per_lane, while there are any

@group(0) @binding(6) var<storage, read> rays: array<RayGridRay>;
@group(0) @binding(7) var<storage, read_write> outcomes: array<RayGridHit>;
@group(0) @binding(8) var<storage, read_write> queue: Queue;

// Software Vulkan ends an invocation's loops after 65,535 turns in all.
const MAX_ROUNDS: u32 = 60000u / (NODES_PER_ROUND + TURNS_PER_ROUND + 3u);
// After this many, a lane that has had its share leaves the rest to later workgroups.
const TAKING_ROUNDS: u32 = 256u;

// U32_MAX if there is none left.
fn take_ray() -> u32 {
    let place = atomicAdd(&queue.taken_count, 1u);
    if place >= params.ray_count {
        return U32_MAX;
    }
    if params.is_binned != 0u {
        return queue.words[params.ray_count + place];
    }
    return place;
}

fn leave_for_later(index: u32) {
    if index != U32_MAX {
        queue.words[atomicAdd(&queue.long_count, 1u)] = index;
    }
}

@compute @workgroup_size(LANE_COUNT)
fn cast_rays() {
    var taken_count = 0u;
    let any_hit = params.any_hit != 0u;
    var index = U32_MAX;
    var search = RayGridSearch();
    var walk = raygrid_no_walk();
    var leaf = RAYGRID_NO_LEAF;
    // Of the hit so far, which is in `outcomes`.
    var distance = 0.0;
    var instance = RAYGRID_MISSED;
    for (var round = 0u; round < MAX_ROUNDS; round++) {
        if !raygrid_is_walking(&walk) {
            if walk.best.triangle != RAYGRID_MISSED {
                let hit = raygrid_hit(&walk, leaf);
                if raygrid_replaces(hit, distance, instance) {
                    outcomes[index] = hit;
                    distance = hit.distance;
                    instance = hit.instance;
                }
                search.node = select(search.node, 0u, any_hit);
                walk.best.triangle = RAYGRID_MISSED;
            }
            let is_new = search.node == 0u;
            if is_new {
                if (index != U32_MAX) & (instance == RAYGRID_MISSED) {
                    outcomes[index] = raygrid_no_hit(RAYGRID_MISSED);
                }
                if (round >= TAKING_ROUNDS) & (taken_count >= params.rays_per_lane) {
                    return;
                }
                index = take_ray();
                if index == U32_MAX {
                    return;
                }
                taken_count++;
                search = RAYGRID_FROM_ROOT;
                instance = RAYGRID_MISSED;
            }
            let given = rays[index];
            var ray = raygrid_with_finite_range(given);
            ray.end = select(distance, ray.end, is_new);
            distance = ray.end;
            if raygrid_is_valid(given) {
                leaf = raygrid_next_leaf(&search, ray, params.layers, NODES_PER_ROUND);
            } else {
                outcomes[index] = raygrid_no_hit(RAYGRID_BAD_RAY);
                search.node = 0u;
                index = U32_MAX;
                leaf = RAYGRID_NO_LEAF;
            }
            if leaf != RAYGRID_NO_LEAF {
                walk = raygrid_begin_walk(ray, leaf);
            }
        }
        for (var turn = 0u; (turn < TURNS_PER_ROUND) & raygrid_is_walking(&walk); turn++) {
            raygrid_turn(&walk, any_hit);
        }
    }

    leave_for_later(index);
    for (; taken_count < params.rays_per_lane; taken_count++) {
        leave_for_later(take_ray());
    }
}
