// A scene's moving meshes, which lie at the start of its cells as one tree in world space.
// `moving/gpu/head.rs` writes their records. Read nothing here unless `raygrid_has_moving_meshes`.

#define_import_path gridworks::raygrid::moving::meshes

#import gridworks::constants::{RAYGRID_INSTANCE_BIT, RAYGRID_LEAF_BIT, RAYGRID_MESH_ROWS}
#import gridworks::raygrid::box_tree::{RAYGRID_CHILDREN_ROW, RAYGRID_NODE_ROWS}
#import gridworks::raygrid::grids::raygrid_cells
#import gridworks::raygrid::tree::raygrid_tree

// The first two rows of a mesh's record.
struct RayGridMovingMesh {
    // The child at which a search of the mesh starts.
    root: u32,
    layers: u32,
    // Its index in `raygrid_placements`, for the filters.
    leaf: u32,
    // 1 if its triangles' corners run the other way round in the world than in the mesh.
    is_mirrored: u32,
    // The row of its first vertex in the world.
    first_vertex: u32,
    // The row of its first slot's record, which has three vertices and the triangle's index. If
    // this is 0, each slot has three vertices of its own, with the triangle's index beside each.
    first_record: u32,
    instance: u32,
    // How many triangles it has, unless they come from a buffer.
    triangle_count: u32,
}

struct RayGridMovingTriangle {
    a: vec3f,
    b: vec3f,
    c: vec3f,
    // Its index in its mesh.
    index: u32,
}

// The padding of the top level's root has the row of the first mesh's record, the number of meshes,
// and the child at which a search starts. That of a mesh's root has its number of slots.
const RAYGRID_PADDING_ROW: u32 = RAYGRID_CHILDREN_ROW + 1u;

fn raygrid_has_moving_meshes() -> bool {
    return raygrid_tree.header.has_moving_meshes != 0u;
}

fn raygrid_moving_mesh_count() -> u32 {
    return raygrid_cells[RAYGRID_PADDING_ROW].y;
}

// The child at which a search of all moving meshes starts.
fn raygrid_moving_root() -> u32 {
    return raygrid_cells[RAYGRID_PADDING_ROW].z;
}

// The child that stands for one of the moving meshes.
fn raygrid_moving_child(index: u32) -> u32 {
    let first_row = raygrid_cells[RAYGRID_PADDING_ROW].x;
    return RAYGRID_INSTANCE_BIT | (first_row + RAYGRID_MESH_ROWS * index);
}

fn raygrid_is_node(child: u32) -> bool {
    return child < RAYGRID_INSTANCE_BIT;
}

fn raygrid_is_mesh(child: u32) -> bool {
    return (child & (RAYGRID_LEAF_BIT | RAYGRID_INSTANCE_BIT)) == RAYGRID_INSTANCE_BIT;
}

// The mesh that a child of the top level stands for.
fn raygrid_moving_mesh(child: u32) -> RayGridMovingMesh {
    let row = child & ~RAYGRID_INSTANCE_BIT;
    let head = raygrid_cells[row];
    let parts = raygrid_cells[row + 1u];
    return RayGridMovingMesh(head.x, head.y, head.z, head.w, parts.x, parts.y, parts.z, parts.w);
}

fn raygrid_moving_slot_count(mesh: RayGridMovingMesh) -> u32 {
    return raygrid_cells[RAYGRID_NODE_ROWS * mesh.root + RAYGRID_PADDING_ROW].x;
}

fn raygrid_moving_triangle(mesh: RayGridMovingMesh, slot: u32) -> RayGridMovingTriangle {
    let has_records = mesh.first_record != 0u;
    var record = 3u * slot + vec4(0u, 1u, 2u, 0u);
    if has_records {
        record = raygrid_cells[mesh.first_record + slot];
    }
    let a = raygrid_cells[mesh.first_vertex + record.x];
    let b = raygrid_cells[mesh.first_vertex + record.y];
    let c = raygrid_cells[mesh.first_vertex + record.z];
    return RayGridMovingTriangle(
        bitcast<vec3f>(a.xyz),
        bitcast<vec3f>(b.xyz),
        bitcast<vec3f>(c.xyz),
        select(a.w, record.w, has_records),
    );
}
