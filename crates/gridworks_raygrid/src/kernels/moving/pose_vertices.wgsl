// pose_vertices: one workgroup morphs and skins a run of one mesh's vertices. `moving/pose.rs` is
// the CPU's twin.
// Reads    0 params; 1 rows: the head, and the meshes at rest; 2 tasks
// Writes   1 rows: the vertices in the world
// Expects  checked poses, so that every vertex of a triangle is finite

#import gridworks::constants::{GROUP_SIZE, RAYGRID_REST_VERTEX_ROWS}
#import gridworks::prelude::Workgroup
#import gridworks::raygrid::moving::poses::{PoseTask, task_of}
#import gridworks::raygrid::moving::rows::rows

// One row of the weighted sum of four joints, whose matrices start at `joint_rows`.
fn blended_row(joint_rows: vec4u, weights: vec4f, row: u32) -> vec4f {
    return weights.x * bitcast<vec4f>(rows[joint_rows.x + row])
        + weights.y * bitcast<vec4f>(rows[joint_rows.y + row])
        + weights.z * bitcast<vec4f>(rows[joint_rows.z + row])
        + weights.w * bitcast<vec4f>(rows[joint_rows.w + row]);
}

fn posed_vertex(task: PoseTask, vertex: u32) -> vec3f {
    let rest_row = task.first_rest_vertex + RAYGRID_REST_VERTEX_ROWS * vertex;
    var position = bitcast<vec3f>(rows[rest_row].xyz);
    let joint_rows = task.first_joint + 3u * rows[rest_row + 1u];
    let weights = bitcast<vec4f>(rows[rest_row + 2u]);

    for (var row = task.first_morph; row < task.first_joint; row++) {
        let morph = rows[row];
        position += bitcast<f32>(morph.y) * bitcast<vec3f>(rows[morph.x + vertex].xyz);
    }

    let point = vec4(position, 1.0);
    return vec3(
        dot(blended_row(joint_rows, weights, 0u), point),
        dot(blended_row(joint_rows, weights, 1u), point),
        dot(blended_row(joint_rows, weights, 2u), point),
    );
}

@compute @workgroup_size(GROUP_SIZE)
fn pose_vertices(group: Workgroup, @builtin(local_invocation_index) lane: u32) {
    let task = task_of(group);
    for (var item = lane; item < task.item_count; item += GROUP_SIZE) {
        let vertex = task.first_item + item;
        rows[task.first_vertex + vertex] = vec4(bitcast<vec3u>(posed_vertex(task, vertex)), 0u);
    }
}
