// The poses of one frame, which `moving/gpu/head.rs` writes, and the tasks that
// `moving/gpu/posing.rs` makes of them.
// Reads    0 params; 1 rows: the head; 2 tasks

#define_import_path gridworks::raygrid::moving::poses

#import gridworks::prelude::{Workgroup, group_index}
#import gridworks::raygrid::moving::rows::rows

struct PoseParams {
    // The first workgroup's task, and how many tasks the launch has.
    first_task: u32,
    task_count: u32,
}

// One workgroup's share of one pose: some of its vertices, or some nodes of one level.
struct PoseTask {
    first_item: u32,
    item_count: u32,
    // Where the pose goes in the scene's cells: the index of its root, and the row of its first
    // vertex.
    root: u32,
    first_vertex: u32,
    // Where the mesh at rest lies there.
    first_record: u32,
    slot_count: u32,
    first_rest_vertex: u32,
    first_children: u32,
    // Rows of the head. A morph has one: the row of its offsets in the cells, and its weight. A
    // joint has three: those of its matrix, each with that axis of its translation.
    first_morph: u32,
    first_joint: u32,
}

@group(0) @binding(0) var<uniform> params: PoseParams;
@group(0) @binding(2) var<storage, read> tasks: array<vec4u>;

// A workgroup beyond the last task gets no items.
fn task_of(group: Workgroup) -> PoseTask {
    let index = group_index(group);
    let task = tasks[params.first_task + min(index, params.task_count - 1u)];
    let item_count = select(0u, task.z, index < params.task_count);

    // The task names its mesh's record.
    let head = rows[task.x];
    let parts = rows[task.x + 1u];
    let pose = rows[task.x + 2u];
    return PoseTask(
        task.y,
        item_count,
        head.x,
        parts.x,
        parts.y,
        parts.w,
        pose.x,
        pose.y,
        pose.z,
        pose.w,
    );
}
