// The launch parameters of every kernel of a search. `kernels.rs` describes each field.

#define_import_path gridworks::broadphase::params

#import gridworks::slice::SliceParams

struct SweepParams {
    boxes: SliceParams,
    filters: SliceParams,
    bucket_count: u32,
    bucket_shift: u32,
    slab_bits: u32,
    pair_capacity: u32,
    max_pairs: u32,
    has_filters: u32,
    max_iterations: u32,
    table_level: u32,
}

@group(0) @binding(0) var<uniform> params: SweepParams;
