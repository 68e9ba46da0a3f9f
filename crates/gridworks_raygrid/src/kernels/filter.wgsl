// Decides which instances and triangles a cast meets. `scene/filter.rs` is the CPU's twin.
//
// Only `raygrid_filter` has a loop, of up to 32 turns.

#define_import_path gridworks::raygrid::filter

#import gridworks::constants::{
    RAYGRID_BACK_SIDE, RAYGRID_CULL_BACK_FACES, RAYGRID_DRAWN_FACES, RAYGRID_FRONT_SIDE,
    RAYGRID_HIT_BACK_FACES, RAYGRID_SOLID_SECTIONS,
}
#import gridworks::raygrid::families::raygrid_keys_of
#import gridworks::raygrid::grids::raygrid_placements
#import gridworks::raygrid::holes::raygrid_is_hole
#import gridworks::raygrid::sections::{RayGridSection, raygrid_section_of, raygrid_sections_at}

// What a cast may hit. Make one with `raygrid_filter`.
struct RayGridFilter {
    layers: u32,
    // The keys of the ignored owner and its descendants.
    first_ignored: u32,
    ignored_count: u32,
    back_faces: u32,
}

// The filter of a cast that only has layers.
fn raygrid_layers_filter(layers: u32) -> RayGridFilter {
    return RayGridFilter(layers, 0u, 0u, RAYGRID_HIT_BACK_FACES);
}

// The filter of a cast that meets `layers`, and passes through all that the owner `ignored` or one
// of its descendants owns.
fn raygrid_filter(layers: u32, ignored: u32, back_faces: u32) -> RayGridFilter {
    let keys = raygrid_keys_of(ignored);
    return RayGridFilter(layers, keys.x, keys.y, back_faces);
}

fn raygrid_ignores(cast_filter: RayGridFilter, key: u32) -> bool {
    return key - cast_filter.first_ignored < cast_filter.ignored_count;
}

// Whether a cast does not ignore the owner of the instance in a leaf. Its layers are left to the
// tree.
fn raygrid_admits(cast_filter: RayGridFilter, leaf: u32) -> bool {
    return !raygrid_ignores(cast_filter, raygrid_placements[leaf].key);
}

// Whether a cast meets all triangles of the instance in a leaf, and need not ask about each.
fn raygrid_meets_all_triangles(cast_filter: RayGridFilter, leaf: u32) -> bool {
    let first_row = raygrid_placements[leaf].sections;
    var heeds_sections = false;
    if first_row != 0u {
        let is_solid = (raygrid_sections_at(first_row).flags & RAYGRID_SOLID_SECTIONS) != 0u;
        heeds_sections = !is_solid | (cast_filter.ignored_count != 0u);
    }
    return !heeds_sections & (cast_filter.back_faces == RAYGRID_HIT_BACK_FACES);
}

fn raygrid_has_section(cast_filter: RayGridFilter, section: RayGridSection) -> bool {
    let is_in_layers = (section.layers & cast_filter.layers) != 0u;
    return is_in_layers & !raygrid_ignores(cast_filter, section.key);
}

// Whether a triangle of the mesh in a leaf is in the cast's layers, and has no owner that the cast
// ignores.
fn raygrid_has_triangle(cast_filter: RayGridFilter, leaf: u32, triangle: u32) -> bool {
    let first_row = raygrid_placements[leaf].sections;
    if first_row == 0u {
        return true;
    }
    return raygrid_has_section(cast_filter, raygrid_section_of(first_row, triangle));
}

// Whether a ray that meets a triangle of the mesh in a leaf at these barycentrics, on its back or
// on its front, has hit it.
fn raygrid_stops_ray(
    cast_filter: RayGridFilter,
    leaf: u32,
    triangle: u32,
    barycentrics: vec2f,
    is_back: bool,
) -> bool {
    var stops = !is_back | (cast_filter.back_faces != RAYGRID_CULL_BACK_FACES);
    let first_row = raygrid_placements[leaf].sections;
    if stops & (first_row != 0u) {
        let section = raygrid_section_of(first_row, triangle);
        let only_other_side = select(RAYGRID_BACK_SIDE, RAYGRID_FRONT_SIDE, is_back);
        let is_drawn = section.sides != only_other_side;
        let is_side_hit = is_drawn | (cast_filter.back_faces != RAYGRID_DRAWN_FACES);
        stops = is_side_hit & raygrid_has_section(cast_filter, section);

        if stops & (section.mask != 0u) {
            let surface = raygrid_placements[leaf].surface;
            stops = !raygrid_is_hole(section.mask, surface, triangle, barycentrics);
        }
    }
    return stops;
}
