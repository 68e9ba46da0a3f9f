// What all kernels that voxelize a mesh share. A slab is some whole layers of bricks along Z. Its
// bricks are numbered with Y counting fastest, then X, and then Z.

#define_import_path gridworks::volume::mesh_slab

// `voxelize/kernels.rs` describes each field.
struct SlabParams {
    origin: vec3i,
    steps_per_unit: f32,
    grid_size: vec3u,
    triangle_count: u32,
    size: vec3u,
    first_layer: u32,
    brick_count: u32,
    marks_crossings: u32,
    id: u32,
    brick_capacity: u32,
    mask_capacity: u32,
}

// A bit for each voxel of a brick, in the order `x + 8 * y + 64 * z`.
struct Mask {
    quarters: array<vec4u, 4>,
}

@group(0) @binding(0) var<uniform> params: SlabParams;

fn is_empty(mask: Mask) -> bool {
    let in_any = mask.quarters[0] | mask.quarters[1] | mask.quarters[2] | mask.quarters[3];
    return all(in_any == vec4(0u));
}

fn is_full(mask: Mask) -> bool {
    let in_all = mask.quarters[0] & mask.quarters[1] & mask.quarters[2] & mask.quarters[3];
    return all(in_all == vec4(0xffffffffu));
}
