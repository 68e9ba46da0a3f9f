// test_blocks: one invocation finds the top cells of one block that the block's triangle touches.
// Reads    0 params; 1 ascending, the first block of each triangle; 2 footprints
// Writes   3 marks, a bit for each of those cells; 4 overlap_counts

#import gridworks::constants::GROUP_SIZE
#import gridworks::prelude::{Workgroup, item_index}
#import gridworks::raygrid::build::ascending::{ascending, run_holding}
#import gridworks::raygrid::build::blocks::first_cell_of_block
#import gridworks::raygrid::build::footprint::{
    ALL_OCTANTS, LOWER_OCTANTS, Footprint, footprint_bounds, octants_of_all_axes, touched_octants,
}
#import gridworks::raygrid::build::splitting::params

@group(0) @binding(2) var<storage, read> footprints: array<Footprint>;
@group(0) @binding(3) var<storage, read_write> marks: array<u32>;
@group(0) @binding(4) var<storage, read_write> overlap_counts: array<u32>;

@compute @workgroup_size(GROUP_SIZE)
fn test_blocks(group: Workgroup, @builtin(local_invocation_index) lane: u32) {
    let index = item_index(group, lane);
    if index >= params.count {
        return;
    }
    let triangle = run_holding(index, params.searched_count);
    let footprint = footprints[triangle];
    let top_cells = footprint_bounds(footprint, 0u);
    let first_cell = first_cell_of_block(top_cells, index - ascending[triangle]);

    // The block may stick out of the grid.
    let within_bounds = select(vec3(ALL_OCTANTS), LOWER_OCTANTS, first_cell == top_cells.last);
    let touched = touched_octants(footprint, first_cell, params.lattice.top_shift);
    let octants = touched & octants_of_all_axes(within_bounds);
    marks[index] = octants;
    overlap_counts[index] = countOneBits(octants);
}
