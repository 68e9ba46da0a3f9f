// The parameters of the kernels that flatten and compress. `build/gpu/finishing.rs` says what each
// of them means.

#define_import_path gridworks::raygrid::build::flattening

struct FlattenParams {
    count: u32,
    searched_count: u32,
    top_count: u32,
    max_levels: u32,
    first_node: u32,
}

@group(0) @binding(0) var<uniform> params: FlattenParams;
