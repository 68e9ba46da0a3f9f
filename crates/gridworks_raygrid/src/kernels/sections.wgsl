// The sections of an instance's triangles. `scene/sections.rs` is the CPU's twin, and
// `gpu/tables.rs` writes the rows.
//
// An instance's rows are: a `RayGridSections`, the low and the high corner of its bounds, a row for
// each section, and then the marks of where sections start, for 64 triangles in each row.

#define_import_path gridworks::raygrid::sections

#import gridworks::raygrid::tree::raygrid_tree

struct RayGridSections {
    count: u32,
    // The first triangle that the marks cover, and how many sets of 32 there are.
    first_marked: u32,
    mark_count: u32,
    flags: u32,
}

struct RayGridSection {
    layers: u32,
    // The key of its owner.
    key: u32,
    // The first row of its mask, or 0.
    mask: u32,
    sides: u32,
    material: u32,
}

const RAYGRID_LEADING_ROWS: u32 = 3u;

fn raygrid_sections_at(first_row: u32) -> RayGridSections {
    let row = raygrid_tree.rows[first_row];
    return RayGridSections(row.x, row.y, row.z, row.w);
}

// The section of a triangle, among those from `first_row` on.
fn raygrid_section_of(first_row: u32, triangle: u32) -> RayGridSection {
    let sections = raygrid_sections_at(first_row);
    let first_section = first_row + RAYGRID_LEADING_ROWS;
    let offset = triangle - sections.first_marked;
    let is_before_marks = triangle < sections.first_marked;

    var index = select(sections.count - 1u, 0u, is_before_marks);
    if !is_before_marks & (offset / 32u < sections.mark_count) {
        let marks = raygrid_tree.rows[first_section + sections.count + offset / 64u];
        // The section of the triangle before these 32, and a bit for each that starts another.
        let starts = select(marks.xy, marks.zw, (offset & 32u) != 0u);
        index = starts.x + countOneBits(starts.y << (31u - offset % 32u));
    }

    let row = raygrid_tree.rows[first_section + index];
    return RayGridSection(row.x, row.y, row.z >> 2u, row.z & 3u, row.w);
}
