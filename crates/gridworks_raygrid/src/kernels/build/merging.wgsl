// The parameters of the kernels that merge, and the cells as they see them.
// `build/gpu/merging.rs` says what each parameter means.
//
// A cell is a vec4u: its spans, and where its list starts. The list's length is kept apart. A cell
// that is gone has empty spans. If another has absorbed it, it holds the index of that one.

#define_import_path gridworks::raygrid::build::merging

struct MergeParams {
    top_counts: vec3u,
    shift: u32,
    weights: vec3u,
    axis: u32,
    count: u32,
    round_number: u32,
    first_added_reference: u32,
}

@group(0) @binding(0) var<uniform> params: MergeParams;

// The partner of a cell that merges with no neighbour.
const NO_PARTNER: u32 = 0xffffffffu;

fn is_gone(cell: vec4u) -> bool {
    return cell.x == 0u;
}
