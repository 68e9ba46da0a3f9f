// The buffers that hold a scene's instances and their grids. `gpu/scene.rs` fills them.

#define_import_path gridworks::raygrid::grids

#import gridworks::constants::{RAYGRID_BINDING, RAYGRID_GROUP}
#import gridworks::raygrid::vectors::raygrid_scale_to_unit_cube

// All that a walk needs of the instance in one leaf of the tree.
struct RayGridPlacement {
    // Each holds a row of the inverse of the instance's matrix, then that axis of its translation.
    rows: array<vec4f, 3>,
    // The layout of the instance's grid.
    corner: vec3f,
    shift: u32,
    voxel_size: vec3f,
    margin: f32,
    top_counts: vec3u,
    // Where the grid's voxel map starts in `raygrid_words`.
    first_entry: u32,
    instance: u32,
    first_triangle: u32,
    triangle_count: u32,
    // The key of the instance's owner.
    key: u32,
    // The first row of its sections, or 0.
    sections: u32,
    // Where its surface starts in `raygrid_words`, or RAYGRID_NO_INDEX.
    surface: u32,
    padding: vec2u,
}

@group(RAYGRID_GROUP) @binding(RAYGRID_BINDING + 1u)
var<storage, read> raygrid_placements: array<RayGridPlacement>;

// Each grid's entries, then its references. Surfaces and images lie between the grids.
@group(RAYGRID_GROUP) @binding(RAYGRID_BINDING + 2u)
var<storage, read> raygrid_words: array<u32>;

@group(RAYGRID_GROUP) @binding(RAYGRID_BINDING + 3u)
var<storage, read> raygrid_cells: array<vec4u>;

// A triangle has a row for each axis, with its corners' coordinates. A ray reads the rows in the
// order of its own axes, and so need not swap any.
@group(RAYGRID_GROUP) @binding(RAYGRID_BINDING + 4u)
var<storage, read> raygrid_triangles: array<vec4f>;

// The unit normal in the world for a normal, of any length, of the instance in a leaf. Zero stays
// zero.
fn raygrid_normal_in_world(leaf: u32, normal: vec3f) -> vec3f {
    // The normal is scaled at each step, since the square of its length may not fit a float.
    let local_normal = raygrid_scale_to_unit_cube(normal);
    let placement = &raygrid_placements[leaf];
    let transformed = local_normal.x * (*placement).rows[0]
        + local_normal.y * (*placement).rows[1]
        + local_normal.z * (*placement).rows[2];
    let world_normal = raygrid_scale_to_unit_cube(transformed.xyz);
    // The square is at least 1 by now, unless the normal is zero.
    return world_normal * inverseSqrt(max(dot(world_normal, world_normal), 0.5));
}
