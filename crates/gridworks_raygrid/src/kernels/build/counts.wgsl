// What a step of a build leaves for the host. `build/gpu/buffers.rs` says what each member means.

#define_import_path gridworks::raygrid::build::counts

struct BuildCounts {
    inverted_low: array<atomic<u32>, 3>,
    high: array<atomic<u32>, 3>,
    inverted_bad_triangle: atomic<u32>,
    wanted_triangle_count: u32,
    totals: array<u32, 2>,
    added_reference_count: atomic<u32>,
    saved_reference_count: atomic<u32>,
}
