// bin_triangles: one invocation writes a reference for each touched top cell of one block.
// Reads    0 params; 1 ascending, the first block of each triangle; 2 footprints; 3 marks;
//          4 offsets, of each block's first reference
// Writes   5 keys, the node of each reference; 6 references; 7 node_words, their counts
// Ensures  references in the order of their triangles

#import gridworks::constants::GROUP_SIZE
#import gridworks::prelude::{Workgroup, item_index}
#import gridworks::raygrid::build::ascending::{ascending, run_holding}
#import gridworks::raygrid::build::blocks::first_cell_of_block
#import gridworks::raygrid::build::footprint::{Footprint, footprint_bounds}
#import gridworks::raygrid::build::splitting::{
    NODE_WORDS, REFERENCE_COUNT_WORD, octant_position, params,
}
#import gridworks::raygrid::voxel_map::raygrid_top_index

@group(0) @binding(2) var<storage, read> footprints: array<Footprint>;
@group(0) @binding(3) var<storage, read> marks: array<u32>;
@group(0) @binding(4) var<storage, read> offsets: array<u32>;
@group(0) @binding(5) var<storage, read_write> keys: array<u32>;
@group(0) @binding(6) var<storage, read_write> references: array<u32>;
@group(0) @binding(7) var<storage, read_write> node_words: array<atomic<u32>>;

@compute @workgroup_size(GROUP_SIZE)
fn bin_triangles(group: Workgroup, @builtin(local_invocation_index) lane: u32) {
    let index = item_index(group, lane);
    if index >= params.count {
        return;
    }
    let triangle = run_holding(index, params.searched_count);
    let top_cells = footprint_bounds(footprints[triangle], 0u);
    let first_cell = first_cell_of_block(top_cells, index - ascending[triangle]);

    var offset = offsets[index];
    for (var octants = marks[index]; octants != 0u; octants &= octants - 1u) {
        let top_cell = first_cell + octant_position(firstTrailingBit(octants));
        let node = raygrid_top_index(top_cell, params.lattice.top_counts.xy, 0u);
        keys[offset] = node;
        references[offset] = triangle;
        atomicAdd(&node_words[NODE_WORDS * node + REFERENCE_COUNT_WORD], 1u);
        offset++;
    }
}
