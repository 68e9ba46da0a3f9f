// Lists the slots of a grid's cells around a query, a row along x at a time.

#define_import_path gridworks::neighbours::grid_walk

#import gridworks::constants::NEIGHBOURS_ONLY_TREE
#import gridworks::neighbours::bindings::{NeighbourRun, neighbours_index, neighbours_words}
#import gridworks::neighbours::layout::{neighbours_bucket, neighbours_cell}
#import gridworks::neighbours::measure::NEIGHBOURS_SLACK

struct NeighbourGridWalk {
    // The first cell of the next row.
    cell: vec3u,
    // How many cells a row has, and how many rows a plane.
    size: vec2u,
    // How many rows are left in this plane, and in all.
    plane_rows_left: u32,
    rows_left: u32,
    // How many buckets of the last row lie past the table's end, and so at its start.
    wrapped_count: u32,
    bucket_bits: u32,
}

fn neighbours_begin_grid(position: vec3f, radius: f32) -> NeighbourGridWalk {
    var reach = vec3(radius * NEIGHBOURS_SLACK);
    if neighbours_index.header.is_flat != 0u {
        reach.z = 0.0;
    }
    let cell_scale = neighbours_index.header.cell_scale;
    let first = neighbours_cell(position - reach, cell_scale);
    let size = neighbours_cell(position + reach, cell_scale) - first + 1u;
    let bucket_bits = neighbours_index.header.bucket_bits;
    return NeighbourGridWalk(first, size.xy, size.y, size.y * size.z, 0u, bucket_bits);
}

fn neighbours_has_rows(walk: NeighbourGridWalk) -> bool {
    return NEIGHBOURS_ONLY_TREE == 0u && (walk.rows_left | walk.wrapped_count) != 0u;
}

// The next row, which may be empty.
fn neighbours_next_row(walk: ptr<function, NeighbourGridWalk>) -> NeighbourRun {
    var first = 0u;
    var end = (*walk).wrapped_count;
    if end == 0u {
        first = neighbours_bucket((*walk).cell, (*walk).bucket_bits);
        end = first + (*walk).size.x;

        (*walk).cell.y += 1u;
        (*walk).rows_left -= 1u;
        (*walk).plane_rows_left -= 1u;
        if (*walk).plane_rows_left == 0u {
            (*walk).plane_rows_left = (*walk).size.y;
            (*walk).cell.y -= (*walk).size.y;
            (*walk).cell.z += 1u;
        }
    }

    let end_in_table = min(end, 1u << (*walk).bucket_bits);
    (*walk).wrapped_count = end - end_in_table;
    return NeighbourRun(neighbours_words[first], neighbours_words[end_in_table]);
}
