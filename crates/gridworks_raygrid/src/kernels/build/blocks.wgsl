// The blocks of two by two by two top cells that cover a triangle's bounds. `build/bin.rs` is the
// CPU's twin.

#define_import_path gridworks::raygrid::build::blocks

#import gridworks::raygrid::build::footprint::BoxRange
#import gridworks::raygrid::build::integers::position_in_box

// How many blocks cover a range of top cells along each axis.
fn block_counts(top_cells: BoxRange) -> vec3u {
    return (top_cells.last - top_cells.first) / 2u + 1u;
}

// The first top cell of one of those blocks.
fn first_cell_of_block(top_cells: BoxRange, block: u32) -> vec3u {
    return top_cells.first + 2u * position_in_box(block, block_counts(top_cells));
}
