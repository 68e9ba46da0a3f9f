// Lets a workgroup whose lanes have shared one ray's triangles pick the best of their hits.
// Reads    8 queue: long_count
// Writes   7 outcomes

#define_import_path gridworks::raygrid::long_rays

#import gridworks::constants::RAYGRID_UNFINISHED
#import gridworks::prelude::U32_MAX
#import gridworks::raygrid::ray_filters::queue
#import gridworks::raygrid::rays::{RAYGRID_SIGN_BIT, RayGridHit, raygrid_is_hit}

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

// Gives the number of long rays. Every lane must call it first.
fn begin_long_rays(lane: u32) -> u32 {
    if lane == 0u {
        long_count = atomicLoad(&queue.long_count);
    }
    if lane < KEY_COUNT {
        atomicStore(&least_keys[lane], U32_MAX);
    }
    return workgroupUniformLoad(&long_count);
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

// Writes the best of the lanes' hits as a ray's outcome. Every lane must call it.
fn write_best_hit(ray_index: u32, best: LaneHit, lane: u32) {
    var is_best = has_least_key(true, 0u, distance_key(best.hit));
    is_best = has_least_key(is_best, 1u, best.hit.instance);
    is_best = has_least_key(is_best, 2u, ordered_bits(best.time));
    is_best = has_least_key(is_best, 3u, best.hit.triangle);
    is_best = has_least_key(is_best, 4u, lane);
    if is_best {
        outcomes[ray_index] = best.hit;
    }
}
