// Shares out a batch's rays among the lanes of `cast_rays`.
// Ensures  a workgroup takes at least params.rays_per_lane runs, while there are any
//
// A workgroup takes a run of rays from the queue at a time, and its lanes take single rays from
// that. If every lane went to the queue, all of the GPU would wait for one atomic.

#define_import_path gridworks::raygrid::take_rays

#import gridworks::constants::{LANE_COUNT, NODES_PER_ROUND, TURNS_PER_ROUND}
#import gridworks::raygrid::batch::params
#import gridworks::raygrid::ray_filters::queue
#import gridworks::slice::slice_count

// Software Vulkan ends an invocation's loops after 65,535 turns in all.
const MAX_ROUNDS: u32 = 60000u / (NODES_PER_ROUND + TURNS_PER_ROUND + 3u);

// After this many rounds, a workgroup that has had its share leaves the other rays to later ones.
const TAKING_ROUNDS: u32 = 1024u;

// What a lane gets in place of a ray's index: there are no more, or another lane is fetching them.
const NO_RAY: u32 = 0xffffffffu;
const NOT_YET: u32 = NO_RAY - 1u;

const RAYS_PER_RUN: u32 = LANE_COUNT;
// While a run is fetched, each lane may count one ray past the end of the last.
const CURSOR_STRIDE: u32 = 4u * RAYS_PER_RUN;
// This run lies past the end of every batch.
const NO_RUN: u32 = 0xffffffffu / CURSOR_STRIDE;

// The workgroup's run times CURSOR_STRIDE, plus how many of its rays are taken.
var<workgroup> cursor: atomic<u32>;
var<workgroup> fetched_run_count: atomic<u32>;
// How many rays the workgroups have to cast.
var<workgroup> ray_count: u32;

// Fetches the first run. Every lane must call it.
fn begin_taking(lane: u32) {
    if lane == 0u {
        let all_count = slice_count(params.rays, queue.ray_count);
        ray_count = select(all_count, queue.open_count, params.is_binned != 0u);
        atomicStore(&fetched_run_count, 1u);
        atomicStore(&cursor, atomicAdd(&queue.taken_count, 1u) * CURSOR_STRIDE);
    }
    workgroupBarrier();
}

// Takes the next run from the queue, unless `may_stop` and the workgroup has had its share.
fn fetch_run(may_stop: bool) -> u32 {
    let has_had_share = atomicAdd(&fetched_run_count, 1u) >= params.rays_per_lane;
    if may_stop & has_had_share {
        return NO_RUN;
    }
    return atomicAdd(&queue.taken_count, 1u);
}

// The index of the ray at a place in the queue, or NO_RAY.
fn ray_in_queue(place: u32) -> u32 {
    if place >= ray_count {
        return NO_RAY;
    }
    if params.is_binned != 0u {
        return queue.words[params.rays.max_count + place];
    }
    return place;
}

// Takes the index of the next ray, or returns NO_RAY or NOT_YET.
//
// The lane that finds the run used up fetches the next. The others do not wait for it, since lanes
// that run in step could then wait for ever.
fn try_to_take_ray(may_stop: bool) -> u32 {
    if atomicLoad(&cursor) % CURSOR_STRIDE > RAYS_PER_RUN {
        return NOT_YET;
    }
    var taken = atomicAdd(&cursor, 1u);
    if taken % CURSOR_STRIDE > RAYS_PER_RUN {
        return NOT_YET;
    }
    if taken % CURSOR_STRIDE == RAYS_PER_RUN {
        taken = fetch_run(may_stop) * CURSOR_STRIDE;
        atomicStore(&cursor, taken + 1u);
    }
    return ray_in_queue(taken / CURSOR_STRIDE * RAYS_PER_RUN + taken % CURSOR_STRIDE);
}

// Takes the index of the next ray, or returns NO_RAY or NOT_YET. It tries twice, since the lane
// that fetches a run mostly runs in step with those that wait for it.
fn take_ray(may_stop: bool) -> u32 {
    let index = try_to_take_ray(may_stop);
    if index == NOT_YET {
        return try_to_take_ray(may_stop);
    }
    return index;
}

// Hands a ray over to `cast_long_rays`.
fn defer_ray(index: u32) {
    if index != NO_RAY {
        let place = atomicAdd(&queue.long_count, 1u);
        queue.words[place] = index;
    }
}

// For a lane that is out of rounds: hands over its ray. Its workgroup still takes its whole share,
// so that no ray is left over. After NOT_YET, the lane that is fetching sees to that.
fn defer_the_rest(current: u32) {
    defer_ray(current);
    for (var index = take_ray(true); index < NOT_YET; index = take_ray(true)) {
        defer_ray(index);
    }
}
