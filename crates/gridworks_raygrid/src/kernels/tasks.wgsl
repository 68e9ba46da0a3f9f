// The rays that a workgroup of `cast_rays` is working on, and how it takes more from the queue.
// Ensures  a workgroup takes at least params.rays_per_lane rays for each lane, while there are any

#define_import_path gridworks::raygrid::tasks

#import gridworks::constants::{LANE_COUNT, RAYGRID_MISSED}
#import gridworks::raygrid::batch::params
#import gridworks::raygrid::ray_filters::queue
#import gridworks::raygrid::tree::{RAYGRID_NO_LEAF, RayGridSearch}
#import gridworks::slice::KNOWN_COUNT

const NO_RAY: u32 = 0xffffffffu;

// One ray's way from instance to instance.
struct Task {
    // The index of the ray, or NO_RAY.
    ray: u32,
    search: RayGridSearch,
    // The leaf of the tree whose instance is being walked.
    leaf: u32,
    // The distance and the instance of the best hit so far, which is in `outcomes`. Without one,
    // the instance is RAYGRID_MISSED.
    best_distance: f32,
    best_instance: u32,
}

const NO_TASK = Task(NO_RAY, RayGridSearch(0u, 0u), RAYGRID_NO_LEAF, 0.0, RAYGRID_MISSED);

// Where a workgroup stands after it has gone to the queue.
struct Intake {
    // The places in the queue of the rays that it has just got.
    first_place: u32,
    count: u32,
    // How many rays it has taken in all, or NO_RAY once the queue is empty.
    taken_count: u32,
    // How many of its tasks have a ray, and how many of those have just been served.
    busy_count: u32,
    served_count: u32,
}

// Each lane walks one task, and as many again wait in the slots.
var<workgroup> tasks: array<Task, 2u * LANE_COUNT>;
var<workgroup> intake: Intake;
// Two counts of the tasks that are being served: those that want a ray, and above them in
// HAD_RAY_UNIT, those that have had one until now.
var<workgroup> census: atomic<u32>;

const HAD_RAY_UNIT: u32 = 1u << 16u;

// Every lane must call it, and a barrier must follow.
fn begin_tasks(lane: u32) {
    tasks[lane] = NO_TASK;
    tasks[LANE_COUNT + lane] = NO_TASK;
    if lane == 0u {
        intake = Intake(0u, 0u, 0u, 0u, 0u);
        atomicStore(&census, 0u);
    }
}

// It branches, so that a known count costs no load.
fn ray_count() -> u32 {
    if params.rays.count_word == KNOWN_COUNT {
        return params.rays.max_count;
    }
    return queue.ray_count;
}

// The index of the ray at a place in the queue.
fn ray_in_queue(place: u32) -> u32 {
    if params.is_binned != 0u {
        return queue.words[params.rays.max_count + place];
    }
    return place;
}

fn has_had_share(taken_count: u32) -> bool {
    return taken_count >= LANE_COUNT * params.rays_per_lane;
}

// Counts a task that is being served. If it wants a ray, this gives its rank among those that do.
fn join_census(wants_ray: bool, had_ray: bool) -> u32 {
    return atomicAdd(&census, u32(wants_ray) + HAD_RAY_UNIT * u32(had_ray)) % HAD_RAY_UNIT;
}

fn next_intake(may_stop: bool) -> Intake {
    let counts = atomicExchange(&census, 0u);
    let wanted_count = counts % HAD_RAY_UNIT;
    let continued_count = LANE_COUNT - wanted_count;

    var next = intake;
    next.count = 0u;
    let is_stopped = (next.taken_count == NO_RAY) | (may_stop & has_had_share(next.taken_count));
    if !is_stopped & (wanted_count > 0u) {
        next.first_place = atomicAdd(&queue.taken_count, wanted_count);
        let total = ray_count();
        next.count = min(wanted_count, total - min(next.first_place, total));
        next.taken_count = select(next.taken_count + next.count, NO_RAY, next.count < wanted_count);
    }

    next.served_count = continued_count + next.count;
    next.busy_count = next.busy_count + next.served_count - counts / HAD_RAY_UNIT;
    return next;
}

// Takes a ray for each task that has asked for one in the census, unless `may_stop` and the
// workgroup has had its share. Every lane must call it.
//
// One lane goes to the queue for all. Otherwise the whole GPU would wait for one atomic.
fn take_rays(lane: u32, may_stop: bool) -> Intake {
    workgroupBarrier();
    if lane == 0u {
        intake = next_intake(may_stop);
    }
    return workgroupUniformLoad(&intake);
}

// Hands a ray over to `cast_long_rays`.
fn defer_ray(index: u32) {
    if index != NO_RAY {
        let place = atomicAdd(&queue.long_count, 1u);
        queue.words[place] = index;
    }
}

// Hands over all of the workgroup's rays, and the rest of its share, so that no ray is left over.
fn defer_all(lane: u32) {
    defer_ray(tasks[lane].ray);
    defer_ray(tasks[LANE_COUNT + lane].ray);

    for (var taken = intake.taken_count; !has_had_share(taken); taken += LANE_COUNT) {
        let place = atomicAdd(&queue.taken_count, 1u);
        if place < ray_count() {
            defer_ray(ray_in_queue(place));
        }
    }
}
