// box_triangles: one invocation finds the voxels that one triangle's bounds touch.
// Reads    0 params, with the depth of the last level; 1 footprints
// Writes   2 triangle_boxes, as spans

#import gridworks::constants::GROUP_SIZE
#import gridworks::prelude::{Workgroup, item_index}
#import gridworks::raygrid::build::encoding::make_spans
#import gridworks::raygrid::build::footprint::{Footprint, footprint_bounds}
#import gridworks::raygrid::build::splitting::params

@group(0) @binding(1) var<storage, read> footprints: array<Footprint>;
@group(0) @binding(2) var<storage, read_write> triangle_boxes: array<vec4u>;

@compute @workgroup_size(GROUP_SIZE)
fn box_triangles(group: Workgroup, @builtin(local_invocation_index) lane: u32) {
    let index = item_index(group, lane);
    if index >= params.count {
        return;
    }
    let voxels = footprint_bounds(footprints[index], params.depth);
    triangle_boxes[index] = vec4(make_spans(voxels.first, voxels.last + 1u), 0u);
}
