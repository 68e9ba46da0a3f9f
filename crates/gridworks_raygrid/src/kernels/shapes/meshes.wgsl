// Reads the trees of meshes for shape queries. `shapes/gpu/tree_pool.rs` fills the buffers of the
// rigid ones.

#define_import_path gridworks::raygrid::shapes::meshes

#import gridworks::constants::NO_ROW
#import gridworks::raygrid::grids::{raygrid_cells, raygrid_placements}
#import gridworks::raygrid::shapes::face::Corners
#import gridworks::raygrid::shapes::reach::MeshFrame

struct PlacedMesh {
    rows: array<vec4f, 3>,
    gradients: array<vec4f, 3>,
    extent: f32,
    nodes_row: u32,
    corners_row: u32,
    triangles_row: u32,
}

@group(0) @binding(3) var<storage, read> tree_rows: array<vec4u>;
@group(0) @binding(5) var<storage, read> placed_meshes: array<PlacedMesh>;

// The mesh that a query is in.
struct Mesh {
    // The index of its placement.
    leaf: u32,
    nodes_row: u32,
    corners_row: u32,
}

fn rigid_mesh(leaf: u32) -> Mesh {
    _ = raygrid_cells[0].x;
    return Mesh(leaf, placed_meshes[leaf].nodes_row, placed_meshes[leaf].corners_row);
}

fn frame_of(mesh: Mesh) -> MeshFrame {
    let placed = &placed_meshes[mesh.leaf];
    let translation = vec3((*placed).rows[0].w, (*placed).rows[1].w, (*placed).rows[2].w);
    let x = (*placed).gradients[0];
    let y = (*placed).gradients[1];
    let z = (*placed).gradients[2];
    return MeshFrame(translation, x.xyz, y.xyz, z.xyz, vec3(x.w, y.w, z.w), (*placed).extent);
}

fn instance_of(mesh: Mesh) -> u32 {
    return raygrid_placements[mesh.leaf].instance;
}

fn row_of(mesh: Mesh, row: u32) -> vec4u {
    return tree_rows[row];
}

// The corners in a slot, in the mesh's space.
fn corners_in(mesh: Mesh, slot: u32) -> Corners {
    let row = mesh.corners_row + 3u * slot;
    let a = bitcast<vec4f>(row_of(mesh, row));
    let b = bitcast<vec4f>(row_of(mesh, row + 1u));
    let c = bitcast<vec4f>(row_of(mesh, row + 2u));
    return Corners(a.xyz, b.xyz, c.xyz);
}

// The index in its mesh of the triangle in a slot.
fn triangle_in(mesh: Mesh, slot: u32) -> u32 {
    let first_row = placed_meshes[mesh.leaf].triangles_row;
    if first_row == NO_ROW {
        return slot;
    }
    return tree_rows[first_row + slot / 4u][slot % 4u];
}

// Takes corners from the mesh's space to the world's axes, and measures them from `position`.
fn corners_from(mesh: Mesh, corners: Corners, position: vec3f) -> Corners {
    let x = placed_meshes[mesh.leaf].rows[0];
    let y = placed_meshes[mesh.leaf].rows[1];
    let z = placed_meshes[mesh.leaf].rows[2];
    let offset = vec3(x.w, y.w, z.w) - position;
    return Corners(
        vec3(dot(x.xyz, corners.a), dot(y.xyz, corners.a), dot(z.xyz, corners.a)) + offset,
        vec3(dot(x.xyz, corners.b), dot(y.xyz, corners.b), dot(z.xyz, corners.b)) + offset,
        vec3(dot(x.xyz, corners.c), dot(y.xyz, corners.c), dot(z.xyz, corners.c)) + offset,
    );
}
