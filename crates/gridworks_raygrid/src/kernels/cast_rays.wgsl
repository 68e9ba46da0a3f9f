// cast_rays: one workgroup casts a run of rays. Rays differ widely in their work, so a lane that has finished one takes
// the next between rounds (Aila and Laine, "Understanding the Efficiency of Ray Traversal on GPUs", 2009).
// Reads    0 params; 1 to 5 the scene; 6 rays
// Writes   7 outcomes; 8 long_rays, those that are not done after MAX_ROUNDS
// Expects  long_rays.count cleared to zero

// Software Vulkan ends an invocation's loops after 65,535 turns in all.
const MAX_ROUNDS: u32 = 60000u / (NODES_PER_ROUND + TURNS_PER_ROUND + 3u);

var<workgroup> next_ray: atomic<u32>;

@compute @workgroup_size(LANE_COUNT)
fn cast_rays(at: Invocation) {
    let first = group_index(at) * params.rays_per_group;
    let end = min(first + params.rays_per_group, params.ray_count);
    if at.lane == 0u {
        atomicStore(&next_ray, first);
    }
    workgroupBarrier();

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
                index = atomicAdd(&next_ray, 1u);
                if index >= end {
                    break;
                }
                search = RAYGRID_FROM_ROOT;
                instance = RAYGRID_MISSED;
            }
            let given = rays[index];
            var ray = raygrid_with_finite_range(given);
            ray.end = select(distance, ray.end, is_new);
            distance = ray.end;
            if !raygrid_is_valid(given) {
                outcomes[index] = raygrid_no_hit(RAYGRID_BAD_RAY);
                search.node = 0u;
                index = U32_MAX;
            }
            let heading = raygrid_heading(ray.direction);
            leaf = RAYGRID_NO_LEAF;
            for (var turn = 0u; (turn < NODES_PER_ROUND) & (search.node != 0u) & (leaf == RAYGRID_NO_LEAF); turn++) {
                leaf = raygrid_search(&search, ray, heading, params.layers);
            }
            if leaf != RAYGRID_NO_LEAF {
                walk = raygrid_begin_walk(ray, leaf);
            }
        }
        for (var turn = 0u; (turn < TURNS_PER_ROUND) & raygrid_is_walking(&walk); turn++) {
            raygrid_turn(&walk, any_hit);
        }
    }

    if index == U32_MAX {
        index = atomicAdd(&next_ray, 1u);
    }
    for (; index < end; index = atomicAdd(&next_ray, 1u)) {
        long_rays.indices[atomicAdd(&long_rays.count, 1u)] = index;
    }
}
