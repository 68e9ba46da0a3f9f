// A grid's map and lists. `grid.rs` is the CPU's twin. The kernel's `params` hold the layout as `grid`.
// A cell is a vec4u: on each axis its first voxel in the low half and its end in the high one, then its list.

struct Layout {
    corner: vec3f,
    shift: u32,
    voxel_size: vec3f,
    margin: f32,
    top_counts: vec3u,
    padding: u32,
}

@group(0) @binding(1) var<storage, read> entries: array<u32>;
@group(0) @binding(2) var<storage, read> cells: array<vec4u>;
@group(0) @binding(3) var<storage, read> references: array<u32>;

fn voxel_counts() -> vec3u {
    return params.grid.top_counts << vec3(params.grid.shift);
}

fn owner(voxel: vec3u) -> vec4u {
    var shift = params.grid.shift;
    let top = voxel >> vec3(shift);
    var entry = entries[top.x + params.grid.top_counts.x * (top.y + params.grid.top_counts.y * top.z)];
    while (entry & 3u) != 0u {
        let levels = entry & 3u;
        shift -= levels;
        let child = (voxel >> vec3(shift)) & vec3((1u << levels) - 1u);
        entry = entries[(entry >> 2u) + (child.x | ((child.y | (child.z << levels)) << levels))];
    }
    return cells[entry >> 2u];
}

// The place in `references` after `place`, which holds `reference`.
fn next_place(place: u32, reference: u32) -> u32 {
    return select(place + 1u, NO_REFERENCES, reference >= LAST_REFERENCE);
}
