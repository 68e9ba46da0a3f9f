// How a mesh looks where a ray has hit it. `scene/surface.rs` is the CPU's twin.

#define_import_path gridworks::raygrid::surface

#import gridworks::constants::{RAYGRID_NO_INDEX, RAYGRID_NO_MATERIAL, RAYGRID_WORDS_PER_VERTEX}
#import gridworks::raygrid::grids::raygrid_normal_in_world
#import gridworks::raygrid::moving::meshes::{raygrid_moving_child, raygrid_moving_mesh}
#import gridworks::raygrid::moving::normals::raygrid_posed_normal
#import gridworks::raygrid::rays::{RayGridHit, raygrid_is_hit}
#import gridworks::raygrid::sections::raygrid_section_of
#import gridworks::raygrid::tree::raygrid_tree
#import gridworks::raygrid::vertices::{raygrid_at_vertices, raygrid_uv_at, raygrid_vertices_of}

struct RayGridSurface {
    normal: vec3f,
    material: u32,
    uv: vec2f,
}

// Takes a vertex's normal to the world. `row` is that of its instance, and `first_word` its own.
fn raygrid_vertex_normal(row: vec4u, first_word: u32, normal: vec3f) -> vec3f {
    if row.w == RAYGRID_NO_INDEX {
        return raygrid_normal_in_world(row.x, normal);
    }
    let child = raygrid_moving_child(row.w);
    let first_vertex_word = row.z + 3u * raygrid_moving_mesh(child).triangle_count;
    let vertex = (first_word - first_vertex_word) / RAYGRID_WORDS_PER_VERTEX;
    return raygrid_posed_normal(child, vertex, normal);
}

// The normal that is interpolated from a triangle's vertices, or else the hit's.
fn raygrid_smooth_normal(hit: RayGridHit, row: vec4u, vertices: vec3u) -> vec3f {
    let x = raygrid_at_vertices(vertices, 0u);
    let y = raygrid_at_vertices(vertices, 1u);
    let z = raygrid_at_vertices(vertices, 2u);
    let a = raygrid_vertex_normal(row, vertices.x, vec3(x.x, y.x, z.x));
    let b = raygrid_vertex_normal(row, vertices.y, vec3(x.y, y.y, z.y));
    let c = raygrid_vertex_normal(row, vertices.z, vec3(x.z, y.z, z.z));

    let blend = a + (b - a) * hit.barycentrics.x + (c - a) * hit.barycentrics.y;
    let square = dot(blend, blend);
    if square > 0.0 {
        return blend * inverseSqrt(square);
    }
    return hit.normal;
}

// How the mesh looks at a hit of this scene. What the mesh lacks, or all of it if the scene does
// not keep its surfaces, is the hit's normal, RAYGRID_NO_MATERIAL and zero.
fn raygrid_look_up_surface(hit: RayGridHit) -> RayGridSurface {
    var surface = RayGridSurface(hit.normal, RAYGRID_NO_MATERIAL, vec2(0.0));
    let first_instance = raygrid_tree.header.first_instance;
    if (first_instance == 0u) | !raygrid_is_hit(hit) {
        return surface;
    }

    // An instance's row has one of its leaves, its sections, its surface, and its index among the
    // moving meshes.
    let row = raygrid_tree.rows[first_instance + hit.instance];
    if row.y != 0u {
        surface.material = raygrid_section_of(row.y, hit.triangle).material;
    }
    if row.z != RAYGRID_NO_INDEX {
        let vertices = raygrid_vertices_of(row.z, hit.triangle);
        surface.uv = raygrid_uv_at(vertices, 0u, hit.barycentrics);
        if (row.x != RAYGRID_NO_INDEX) | (row.w != RAYGRID_NO_INDEX) {
            surface.normal = raygrid_smooth_normal(hit, row, vertices);
        }
    }
    return surface;
}
