// Reads the trees of rigid and of moving meshes alike. `shapes/gpu/tree_pool.rs` fills the buffers
// of the rigid ones.

#define_import_path gridworks::raygrid::shapes::meshes

#import gridworks::constants::NO_ROW
#import gridworks::raygrid::box_tree::{RAYGRID_CHILDREN_ROW, RAYGRID_HIGH_ROW, RAYGRID_NODE_ROWS}
#import gridworks::raygrid::grids::{raygrid_cells, raygrid_placements}
#import gridworks::raygrid::moving::meshes::{RayGridMovingMesh, raygrid_moving_triangle}
#import gridworks::raygrid::shapes::face::{Corners, measured_from}
#import gridworks::raygrid::shapes::reach::{MeshFrame, Slabs, world_frame}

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
    is_moving: bool,
    // The index of its placement.
    leaf: u32,
    instance: u32,
    nodes_row: u32,
    // For a moving mesh, these are its `first_vertex` and its `first_record`.
    corners_row: u32,
    triangles_row: u32,
}

// A triangle in its mesh's space.
struct MeshTriangle {
    corners: Corners,
    // Its index in its mesh.
    index: u32,
}

fn rigid_mesh(leaf: u32) -> Mesh {
    let placed = &placed_meshes[leaf];
    return Mesh(
        false,
        leaf,
        raygrid_placements[leaf].instance,
        (*placed).nodes_row,
        (*placed).corners_row,
        (*placed).triangles_row,
    );
}

// The tree over the moving meshes, before the query has come to one of them.
fn moving_top_level() -> Mesh {
    return Mesh(true, 0u, 0u, 0u, 0u, 0u);
}

fn moving_mesh(moving: RayGridMovingMesh) -> Mesh {
    return Mesh(true, moving.leaf, moving.instance, 0u, moving.first_vertex, moving.first_record);
}

fn frame_of(mesh: Mesh) -> MeshFrame {
    if mesh.is_moving {
        return world_frame();
    }
    let placed = &placed_meshes[mesh.leaf];
    let translation = vec3((*placed).rows[0].w, (*placed).rows[1].w, (*placed).rows[2].w);
    let x = (*placed).gradients[0];
    let y = (*placed).gradients[1];
    let z = (*placed).gradients[2];
    return MeshFrame(translation, x.xyz, y.xyz, z.xyz, vec3(x.w, y.w, z.w), (*placed).extent);
}

fn children_of(mesh: Mesh, node: u32) -> vec4u {
    let row = mesh.nodes_row + RAYGRID_NODE_ROWS * node + RAYGRID_CHILDREN_ROW;
    if mesh.is_moving {
        return raygrid_cells[row];
    }
    return tree_rows[row];
}

// The sides of a node's children along one axis.
fn slabs_of(mesh: Mesh, node: u32, axis: u32) -> Slabs {
    let low_row = mesh.nodes_row + RAYGRID_NODE_ROWS * node + axis;
    let high_row = low_row + RAYGRID_HIGH_ROW;
    if mesh.is_moving {
        let low = bitcast<vec4f>(raygrid_cells[low_row]);
        return Slabs(low, bitcast<vec4f>(raygrid_cells[high_row]));
    }
    return Slabs(bitcast<vec4f>(tree_rows[low_row]), bitcast<vec4f>(tree_rows[high_row]));
}

fn triangle_in(mesh: Mesh, slot: u32) -> MeshTriangle {
    if mesh.is_moving {
        var moving: RayGridMovingMesh;
        moving.first_vertex = mesh.corners_row;
        moving.first_record = mesh.triangles_row;
        let posed = raygrid_moving_triangle(moving, slot);
        return MeshTriangle(Corners(posed.a, posed.b, posed.c), posed.index);
    }
    let row = mesh.corners_row + 3u * slot;
    let a = bitcast<vec4f>(tree_rows[row]);
    let b = bitcast<vec4f>(tree_rows[row + 1u]);
    let c = bitcast<vec4f>(tree_rows[row + 2u]);
    var index = slot;
    if mesh.triangles_row != NO_ROW {
        index = tree_rows[mesh.triangles_row + slot / 4u][slot % 4u];
    }
    return MeshTriangle(Corners(a.xyz, b.xyz, c.xyz), index);
}

// Takes corners from the mesh's space to the world's axes, and measures them from `position`.
fn corners_from(mesh: Mesh, corners: Corners, position: vec3f) -> Corners {
    if mesh.is_moving {
        return measured_from(corners, position);
    }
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
