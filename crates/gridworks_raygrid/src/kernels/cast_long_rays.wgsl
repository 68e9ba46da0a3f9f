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
#import gridworks::raygrid::ray_filters::{filter_at, queue}
#import gridworks::raygrid::ray_input::ray_at
#import gridworks::raygrid::rays::{
    RAYGRID_SIGN_BIT, RayGridHit, RayGridRay, raygrid_is_hit, raygrid_is_valid, raygrid_no_hit,
    raygrid_replaces, raygrid_with_finite_range,
}
#import gridworks::raygrid::tree::{RAYGRID_FROM_ROOT, RAYGRID_NO_LEAF, raygrid_test_node}
#import gridworks::raygrid::walk::{
    raygrid_begin_filtered_walk, raygrid_best_hit, raygrid_no_walk, raygrid_test_triangle,
}

@group(0) @binding(7) var<storage, read_write> outcomes: array<RayGridHit>;

// The lanes' hits are compared by this many keys, one after another.
const KEY_COUNT: u32 = 5u;

var<workgroup> long_count: u32;
var<workgroup> least_keys: array<atomic<u32>, KEY_COUNT>;

// The best hit of one lane. Its time tells apart hits whose distances round alike.
struct LaneHit {
    hit: RayGridHit,
    time: f32,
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

// A key that orders as the float does.
fn ordered_bits(value: f32) -> u32 {
    let magnitude = bitcast<u32>(abs(value));
    return select(RAYGRID_SIGN_BIT + magnitude, RAYGRID_SIGN_BIT - magnitude, value < 0.0);
}

// A key that orders hits by distance. An unfinished ray comes before them all, and a miss after.
fn distance_key(hit: RayGridHit) -> u32 {
    let key_without_hit = select(U32_MAX, 0u, hit.triangle == RAYGRID_UNFINISHED);
    return select(key_without_hit, ordered_bits(hit.distance), raygrid_is_hit(hit));
}

// Whether this lane is a candidate, and has the least key of all that are. Every lane must call it,
// with a new `key_index` each time. It has no loop that could be cut short.
fn has_least_key(is_candidate: bool, key_index: u32, key: u32) -> bool {
    if is_candidate {
        atomicMin(&least_keys[key_index], key);
    }
    workgroupBarrier();
    return is_candidate & (atomicLoad(&least_keys[key_index]) == key);
}

@compute @workgroup_size(GROUP_SIZE)
fn cast_long_rays(group: Workgroup, @builtin(local_invocation_index) lane: u32) {
    if lane == 0u {
        long_count = atomicLoad(&queue.long_count);
    }
    if lane < KEY_COUNT {
        atomicStore(&least_keys[lane], U32_MAX);
    }
    if group_index(group) >= workgroupUniformLoad(&long_count) {
        return;
    }

    // This kernel has the list of bindings of `cast_rays`, so it names one that it has no use for.
    _ = raygrid_cells[0].w;

    let ray_index = queue.words[group_index(group)];
    let best = cast_lane_share(ray_at(ray_index), filter_at(ray_index), lane);

    var is_best = has_least_key(true, 0u, distance_key(best.hit));
    is_best = has_least_key(is_best, 1u, best.hit.instance);
    is_best = has_least_key(is_best, 2u, ordered_bits(best.time));
    is_best = has_least_key(is_best, 3u, best.hit.triangle);
    is_best = has_least_key(is_best, 4u, lane);
    if is_best {
        outcomes[ray_index] = best.hit;
    }
}
