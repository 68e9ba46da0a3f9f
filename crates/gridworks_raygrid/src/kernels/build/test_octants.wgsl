// test_octants: one invocation finds the children that one reference goes to, if its node is split.
// Reads    0 params; 1 footprints; 2 nodes; 3 keys, the node of each reference; 4 references
// Writes   5 marks; 6 next_counts, the references that each becomes

#import gridworks::constants::GROUP_SIZE
#import gridworks::prelude::{Workgroup, item_index}
#import gridworks::raygrid::build::footprint::{Footprint, footprint_fits, touched_octants}
#import gridworks::raygrid::build::splitting::{SMALL_MARK, STAYING_MARK, params, unpack_node}

@group(0) @binding(1) var<storage, read> footprints: array<Footprint>;
@group(0) @binding(2) var<storage, read> nodes: array<vec4u>;
@group(0) @binding(3) var<storage, read> keys: array<u32>;
@group(0) @binding(4) var<storage, read> references: array<u32>;
@group(0) @binding(5) var<storage, read_write> marks: array<u32>;
@group(0) @binding(6) var<storage, read_write> next_counts: array<u32>;

@compute @workgroup_size(GROUP_SIZE)
fn test_octants(group: Workgroup, @builtin(local_invocation_index) lane: u32) {
    let index = item_index(group, lane);
    if index >= params.count {
        return;
    }
    var mark = STAYING_MARK;
    var next_count = 1u;
    let node = unpack_node(nodes[keys[index]]);
    if node.planned_depth > 0u {
        let footprint = footprints[references[index]];
        let child_shift = params.lattice.top_shift - params.depth - 1u;
        let octants = touched_octants(footprint, 2u * node.position, child_shift);
        mark = octants | select(0u, SMALL_MARK, footprint_fits(footprint, child_shift));
        next_count = countOneBits(octants);
    }
    marks[index] = mark;
    next_counts[index] = next_count;
}
