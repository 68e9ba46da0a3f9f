// cast_rays: one workgroup casts ray after ray, with twice as many under way as it has lanes.
// Reads    0 params; 1 to 5 the scene; 6 rays
// Writes   7 outcomes; 8 queue: the long rays, which are not done after MAX_TURNS
// Expects  the queue's counters cleared to zero; one of the `rays_as_` files in its library
//
// Rays differ widely in their work, so a lane whose walk has ended goes on with another (Aila and
// Laine, "Understanding the Efficiency of Ray Traversal on GPUs", 2009). But to finish one walk and
// prepare the next costs as much as two turns, and all other lanes would wait for it. So the lane
// only trades its result for a walk that lies ready in a slot. When all slots hold results, every
// lane serves one: it writes the hit, searches the tree or takes a new ray, and prepares a walk.
//
// Unless IS_FILTERED is 1, it heeds only the batch's layers, and has no code for sections, holes,
// sides or the rays' own filters.

#import gridworks::constants::{
    IS_FILTERED, LANE_COUNT, NODES_PER_SERVICE, RAYGRID_BAD_RAY, RAYGRID_MISSED, TURNS_PER_ROUND,
}
#import gridworks::raygrid::batch::params
#import gridworks::raygrid::filter::{raygrid_admits, raygrid_layers_filter}
#import gridworks::raygrid::ray_filters::filter_at
#import gridworks::raygrid::ray_input::ray_at
#import gridworks::raygrid::rays::{
    RayGridHit, raygrid_is_valid, raygrid_no_hit, raygrid_replaces, raygrid_with_finite_range,
}
#import gridworks::raygrid::slots::{
    WalkResult, leave_ready_walk, leave_result, ready_walk_in, result_in, task_in,
}
#import gridworks::raygrid::tasks::{
    Intake, NO_RAY, NO_TASK, Task, begin_tasks, defer_all, join_census, ray_in_queue, take_rays,
    tasks,
}
#import gridworks::raygrid::tree::{RAYGRID_FROM_ROOT, RAYGRID_NO_LEAF, raygrid_next_leaf}
#import gridworks::raygrid::walk::{
    RayGridWalk, raygrid_begin_filtered_walk, raygrid_begin_walk, raygrid_hit_at,
    raygrid_is_walking, raygrid_no_walk, raygrid_take_turn,
}

@group(0) @binding(7) var<storage, read_write> outcomes: array<RayGridHit>;

// These count the turns of all loops, of which software Vulkan allows an invocation 65,535. After
// TAKING_TURNS, a workgroup that has had its share leaves the other rays to later ones.
const MAX_TURNS: u32 = 40000u;
const TAKING_TURNS: u32 = 16000u;

// How many lanes have asked for a slot since the last service.
var<workgroup> claim_count: atomic<u32>;
// 1 once all slots hold results.
var<workgroup> is_service_due: u32;

// Writes the hit that a walk has found, if it is the task's best so far.
fn keep_best_hit(task: ptr<function, Task>, result: WalkResult) {
    let hit = raygrid_hit_at((*task).leaf, result.triangle, result.distance, result.barycentrics);
    let is_first = (*task).best_instance == RAYGRID_MISSED;
    if is_first | raygrid_replaces(hit, (*task).best_distance, (*task).best_instance) {
        outcomes[(*task).ray] = hit;
        (*task).best_distance = hit.distance;
        (*task).best_instance = hit.instance;
    }
    if params.any_hit != 0u {
        (*task).search.node = 0u;
    }
}

// Searches the tree for a while, and prepares a walk if that reaches a leaf. A bad ray is reported
// and goes no further. The ray is read anew each time, so that it takes no room meanwhile.
fn search_for_next_walk(task: ptr<function, Task>) -> RayGridWalk {
    let given_ray = ray_at((*task).ray);
    var ray = raygrid_with_finite_range(given_ray);
    ray.end = select((*task).best_distance, ray.end, (*task).best_instance == RAYGRID_MISSED);

    var cast_filter = raygrid_layers_filter(params.layers);
    if IS_FILTERED == 1u {
        cast_filter = filter_at((*task).ray);
    }

    var search = (*task).search;
    var leaf = RAYGRID_NO_LEAF;
    if raygrid_is_valid(given_ray) {
        leaf = raygrid_next_leaf(&search, ray, cast_filter.layers, NODES_PER_SERVICE);
    } else {
        outcomes[(*task).ray] = raygrid_no_hit(RAYGRID_BAD_RAY);
        search.node = 0u;
        (*task).best_instance = RAYGRID_BAD_RAY;
    }
    (*task).search = search;
    (*task).leaf = leaf;

    if leaf != RAYGRID_NO_LEAF {
        if IS_FILTERED == 0u {
            return raygrid_begin_walk(ray, leaf);
        }
        if raygrid_admits(cast_filter, leaf) {
            return raygrid_begin_filtered_walk(ray, leaf, cast_filter);
        }
    }
    return raygrid_no_walk();
}

// Turns the result in each slot into a ready walk, which may be an empty one. Every lane must call
// it.
fn serve_slots(lane: u32, may_stop: bool) -> Intake {
    let result = result_in(lane);
    var task = tasks[result.task];
    if result.triangle != RAYGRID_MISSED {
        keep_best_hit(&task, result);
    }

    let had_ray = task.ray != NO_RAY;
    let wants_ray = task.search.node == 0u;
    if had_ray & wants_ray & (task.best_instance == RAYGRID_MISSED) {
        outcomes[task.ray] = raygrid_no_hit(RAYGRID_MISSED);
    }

    let rank = join_census(wants_ray, had_ray);
    let taken = take_rays(lane, may_stop);
    if wants_ray {
        task = NO_TASK;
        if rank < taken.count {
            task.ray = ray_in_queue(taken.first_place + rank);
            task.search = RAYGRID_FROM_ROOT;
        }
    }

    var walk = raygrid_no_walk();
    if task.ray != NO_RAY {
        walk = search_for_next_walk(&task);
    }
    tasks[result.task] = task;
    leave_ready_walk(lane, result.task, walk);

    if lane == 0u {
        atomicStore(&claim_count, 0u);
        is_service_due = 0u;
    }
    workgroupBarrier();
    return taken;
}

@compute @workgroup_size(LANE_COUNT)
fn cast_rays(@builtin(local_invocation_index) lane: u32) {
    let any_hit = params.any_hit != 0u;
    var task = lane;
    var walk = raygrid_no_walk();
    begin_tasks(lane);
    leave_result(lane, LANE_COUNT + lane, walk);
    if lane == 0u {
        is_service_due = 1u;
    }

    for (var turn_count = 0u; turn_count < MAX_TURNS; turn_count += TURNS_PER_ROUND + 2u) {
        if workgroupUniformLoad(&is_service_due) != 0u {
            let served = serve_slots(lane, turn_count >= TAKING_TURNS);
            if served.busy_count == 0u {
                return;
            }
            turn_count += select(0u, NODES_PER_SERVICE + 1u, served.served_count > 0u);
        }

        if !raygrid_is_walking(&walk) {
            let slot = atomicAdd(&claim_count, 1u);
            if slot < LANE_COUNT {
                let next_task = task_in(slot);
                let next_walk = ready_walk_in(slot);
                leave_result(slot, task, walk);
                task = next_task;
                walk = next_walk;
            }
            if slot == LANE_COUNT - 1u {
                is_service_due = 1u;
            }
        }

        for (var turn = 0u; (turn < TURNS_PER_ROUND) & raygrid_is_walking(&walk); turn++) {
            raygrid_take_turn(&walk, any_hit);
        }
    }
    defer_all(lane);
}
