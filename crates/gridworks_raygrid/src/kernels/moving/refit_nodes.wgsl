// refit_nodes: one invocation finds the box of one child, in one level of a posed mesh's tree.
// Reads    0 params; 1 rows: the meshes at rest, their vertices in the world, and the level below;
//          2 tasks
// Writes   1 rows: the level's nodes

#import gridworks::constants::GROUP_SIZE
#import gridworks::prelude::Workgroup
#import gridworks::raygrid::box_tree::{
    RAYGRID_HIGH_ROW, RAYGRID_NODE_ROWS, RAYGRID_NO_CHILD, raygrid_child_at, raygrid_first_slot,
    raygrid_is_leaf, raygrid_slot_count,
}
#import gridworks::raygrid::moving::boxes::{Bounds, box_around, box_union, empty_box, padded}
#import gridworks::raygrid::moving::poses::{PoseTask, task_of}
#import gridworks::raygrid::moving::rows::rows
#import gridworks::raygrid::moving::write_nodes::write_nodes

fn vertex_at(task: PoseTask, vertex: u32) -> vec3f {
    return bitcast<vec3f>(rows[task.first_vertex + vertex].xyz);
}

fn leaf_box(task: PoseTask, leaf: u32) -> Bounds {
    let first_record = task.first_record + raygrid_first_slot(leaf);
    var bounds = empty_box();
    for (var index = 0u; index < raygrid_slot_count(leaf); index++) {
        let record = rows[first_record + index];
        let a = vertex_at(task, record.x);
        let b = vertex_at(task, record.y);
        let c = vertex_at(task, record.z);
        bounds = box_union(bounds, box_around(a, b, c));
    }
    return padded(bounds);
}

fn least_side(row: u32) -> f32 {
    let sides = bitcast<vec4f>(rows[row]);
    return min(min(sides.x, sides.y), min(sides.z, sides.w));
}

fn greatest_side(row: u32) -> f32 {
    let sides = bitcast<vec4f>(rows[row]);
    return max(max(sides.x, sides.y), max(sides.z, sides.w));
}

fn node_box(node: u32) -> Bounds {
    let low = node * RAYGRID_NODE_ROWS;
    let high = low + RAYGRID_HIGH_ROW;
    return Bounds(
        vec3(least_side(low), least_side(low + 1u), least_side(low + 2u)),
        vec3(greatest_side(high), greatest_side(high + 1u), greatest_side(high + 2u)),
    );
}

@compute @workgroup_size(GROUP_SIZE)
fn refit_nodes(group: Workgroup, @builtin(local_invocation_index) lane: u32) {
    let task = task_of(group);
    var child = RAYGRID_NO_CHILD;
    if lane / 4u < task.item_count {
        let children = rows[task.first_children + task.first_item + lane / 4u];
        child = raygrid_child_at(children, lane % 4u);
    }

    var bounds = empty_box();
    if !raygrid_is_leaf(child) {
        child += task.root;
        bounds = node_box(child);
    } else if child != RAYGRID_NO_CHILD {
        bounds = leaf_box(task, child);
    }
    let first_node = task.root + task.first_item;
    write_nodes(lane, first_node, task.item_count, child, bounds, task.slot_count);
}
