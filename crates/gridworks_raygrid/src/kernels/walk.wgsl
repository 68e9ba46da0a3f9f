// One ray's walk through one instance's grid, a turn at a time. `cpu/walk.rs` is the CPU's twin.
//
// Call `raygrid_begin_walk`, then `raygrid_take_turn` while `raygrid_is_walking`. A turn has no
// loop, so lanes that run in step never wait for another's long list or deep voxel map.

#define_import_path gridworks::raygrid::walk

#import gridworks::constants::{
    RAYGRID_BOUNDED_SECTIONS, RAYGRID_LAST_REFERENCE, RAYGRID_MAX_DISTANCE_BITS, RAYGRID_MISSED,
    RAYGRID_NO_INDEX, RAYGRID_NO_REFERENCES, RAYGRID_RANGE_SLACK_BITS,
}
#import gridworks::raygrid::filter::{RayGridFilter, raygrid_meets_all_triangles, raygrid_stops_ray}
#import gridworks::raygrid::grids::{
    RayGridPlacement, raygrid_cells, raygrid_normal_in_world, raygrid_placements, raygrid_triangles,
    raygrid_words,
}
#import gridworks::raygrid::heading::{raygrid_clip, raygrid_heading}
#import gridworks::raygrid::rays::{RayGridHit, RayGridRay}
#import gridworks::raygrid::sections::raygrid_sections_at
#import gridworks::raygrid::tree::raygrid_tree
#import gridworks::raygrid::triangle::{
    RAYGRID_HUGE, RayGridIntersection, RayGridShearedRay, RayGridShearedTriangle,
    raygrid_advanced_origin, raygrid_distance_at, raygrid_intersect, raygrid_may_intersect,
    raygrid_meets_back, raygrid_precedes, raygrid_shear_ray, raygrid_shear_rows,
    raygrid_swapped_axes,
}
#import gridworks::raygrid::vectors::{raygrid_dot, raygrid_max_element, raygrid_min_element}
#import gridworks::raygrid::voxel_map::{
    raygrid_child_index, raygrid_entry_index, raygrid_entry_levels, raygrid_high_sides,
    raygrid_low_sides, raygrid_top_index,
}

// No entry that names a block is 0.
const RAYGRID_NO_BLOCK: u32 = 0u;

// How far one ray has come through one grid, and the best intersection so far.
//
// Positions are measured in voxels, and mirrored so that the ray rises on every axis.
struct RayGridWalk {
    ray: RayGridShearedRay,
    best: RayGridIntersection,
    // The position at time 0.
    start_position: vec3f,
    velocity: vec3f,
    // The reciprocal of the velocity, but negative on the axes that are mirrored.
    time_per_voxel: vec3f,
    // A position in the next cell, and the time at which the ray gets there.
    next_position: vec3f,
    next_time: f32,
    // When the ray leaves the grid or its range, or meets the best intersection.
    end_time: f32,
    // The top level of the grid's voxel map.
    first_entry: u32,
    top_counts: vec2u,
    top_shift: u32,
    // The entry of a block that the lookup has yet to descend into, or RAYGRID_NO_BLOCK. The block
    // covers 2^shift voxels each way.
    block: u32,
    shift: u32,
    // The next reference of the current cell's list, which is loaded ahead of its test, and its
    // index in `raygrid_words`. That is RAYGRID_NO_REFERENCES once the list is done.
    reference: u32,
    reference_index: u32,
    // The leaf whose triangles `cast_filter` is asked about, or RAYGRID_NO_INDEX if all count.
    filtered_leaf: u32,
    cast_filter: RayGridFilter,
}

// A walk that has ended without an intersection.
fn raygrid_no_walk() -> RayGridWalk {
    var walk = RayGridWalk();
    walk.best = RayGridIntersection(vec2(0.0), RAYGRID_HUGE, RAYGRID_MISSED);
    walk.reference_index = RAYGRID_NO_REFERENCES;
    walk.filtered_leaf = RAYGRID_NO_INDEX;
    return walk;
}

// Multiplies a vector by the inverse of an instance's matrix.
fn raygrid_vector_to_local(placement: RayGridPlacement, vector: vec3f) -> vec3f {
    let x = raygrid_dot(placement.rows[0].xyz, vector);
    let y = raygrid_dot(placement.rows[1].xyz, vector);
    let z = raygrid_dot(placement.rows[2].xyz, vector);
    return vec3(x, y, z);
}

// Takes a ray into an instance's space.
fn raygrid_ray_to_local(placement: RayGridPlacement, ray: RayGridRay) -> RayGridRay {
    let translation = vec3(placement.rows[0].w, placement.rows[1].w, placement.rows[2].w);
    let origin = raygrid_vector_to_local(placement, ray.origin - translation);
    let direction = raygrid_vector_to_local(placement, ray.direction);
    return RayGridRay(origin, ray.start, direction, ray.end);
}

// Starts a walk through the instance in one leaf of the tree, in which all triangles count.
fn raygrid_begin_walk(world_ray: RayGridRay, leaf: u32) -> RayGridWalk {
    let placement = raygrid_placements[leaf];
    let ray = raygrid_ray_to_local(placement, world_ray);
    let heading = raygrid_heading(ray.direction);

    // The ray is moved up to the grid, where its rounding stays within the margin.
    let voxel_counts = vec3f(placement.top_counts << vec3(placement.shift));
    let low = placement.corner - ray.origin;
    let inside = raygrid_clip(heading, low, fma(placement.voxel_size, voxel_counts, low));
    let time_to_grid = min(inside.enter, inside.leave);
    let advance = clamp(time_to_grid, 0.0, bitcast<f32>(RAYGRID_MAX_DISTANCE_BITS));
    var walk = raygrid_no_walk();
    walk.ray = raygrid_shear_ray(ray, heading, advance);

    let is_rising = heading.inverse > vec3(0.0);
    let origin = raygrid_advanced_origin(ray, heading, advance);
    let origin_in_voxels = (origin - placement.corner) * (1.0 / placement.voxel_size);
    walk.start_position = select(-origin_in_voxels, origin_in_voxels, is_rising);
    walk.time_per_voxel = heading.inverse * placement.voxel_size;
    walk.velocity = 1.0 / abs(walk.time_per_voxel);

    // These are worked out as the exit of a cell on the boundary is, so no step leaves the grid.
    let far_sides = select(vec3(0.0), voxel_counts, is_rising);
    let near_sides = far_sides - voxel_counts;
    let enter_times = (near_sides - walk.start_position) * abs(walk.time_per_voxel);
    let leave_times = (far_sides - walk.start_position) * abs(walk.time_per_voxel);

    let slack = bitcast<f32>(RAYGRID_RANGE_SLACK_BITS);
    let range_start = ray.start * (1.0 - slack) * heading.time_per_distance - advance;
    let range_end = ray.end * (1.0 + slack) * heading.time_per_distance - advance;
    walk.next_time = max(raygrid_max_element(enter_times), range_start);
    walk.end_time = min(raygrid_min_element(leave_times), range_end + placement.margin);

    let first_position = walk.start_position + walk.velocity * walk.next_time;
    walk.next_position = min(max(first_position, near_sides + 0.5), far_sides - 0.5);

    walk.first_entry = placement.first_entry;
    walk.top_counts = placement.top_counts.xy;
    walk.top_shift = placement.shift;
    return walk;
}

// Narrows a ray's range to the bounds of the sections in a leaf, if they have any.
fn raygrid_within_sections(world_ray: RayGridRay, leaf: u32) -> RayGridRay {
    let first_row = raygrid_placements[leaf].sections;
    var narrowed = world_ray;
    if first_row == 0u {
        return narrowed;
    }

    if (raygrid_sections_at(first_row).flags & RAYGRID_BOUNDED_SECTIONS) != 0u {
        let placement = raygrid_placements[leaf];
        let ray = raygrid_ray_to_local(placement, world_ray);
        let heading = raygrid_heading(ray.direction);
        let low = bitcast<vec3f>(raygrid_tree.rows[first_row + 1u].xyz) - ray.origin;
        let high = bitcast<vec3f>(raygrid_tree.rows[first_row + 2u].xyz) - ray.origin;
        let slack = bitcast<f32>(RAYGRID_RANGE_SLACK_BITS);
        let padding = placement.margin + slack * raygrid_max_element(max(-low, high));

        let inside = raygrid_clip(heading, low - padding, high + padding);
        let max_distance = bitcast<f32>(RAYGRID_MAX_DISTANCE_BITS);
        narrowed.start = clamp(inside.enter / heading.time_per_distance, ray.start, max_distance);
        narrowed.end = min(max(inside.leave / heading.time_per_distance, -1.0), ray.end);
    }
    return narrowed;
}

// Starts a walk through the instance in one leaf of the tree, which heeds the instance's sections
// and the cast's filter.
fn raygrid_begin_filtered_walk(
    world_ray: RayGridRay,
    leaf: u32,
    cast_filter: RayGridFilter,
) -> RayGridWalk {
    var walk = raygrid_begin_walk(raygrid_within_sections(world_ray, leaf), leaf);
    // The bounds choose the cells, and leave the choice of hits to the ray's own range.
    walk.ray.start = world_ray.start;
    walk.ray.end = world_ray.end;

    let meets_all = raygrid_meets_all_triangles(cast_filter, leaf);
    walk.filtered_leaf = select(leaf, RAYGRID_NO_INDEX, meets_all);
    walk.cast_filter = cast_filter;
    return walk;
}

fn raygrid_is_walking(walk: ptr<function, RayGridWalk>) -> bool {
    let is_in_list = (*walk).reference_index != RAYGRID_NO_REFERENCES;
    let has_next_cell = (*walk).next_time < (*walk).end_time;
    return is_in_list | has_next_cell;
}

// A triangle that a walk has begun to test.
struct RayGridCandidate {
    sheared: RayGridShearedTriangle,
    // Its index among all of the scene's, or RAYGRID_MISSED if the ray is known to miss it.
    triangle: u32,
}

// `axes` are the ray's, from `raygrid_swapped_axes`.
fn raygrid_begin_test(ray: RayGridShearedRay, axes: vec3u, triangle: u32) -> RayGridCandidate {
    let rows = vec3(3u * triangle) + axes;
    let x = raygrid_triangles[rows.x].xyz;
    let y = raygrid_triangles[rows.y].xyz;
    let z = raygrid_triangles[rows.z].xyz;
    let sheared = raygrid_shear_rows(ray, x, y, z);
    let may_intersect = raygrid_may_intersect(sheared);
    return RayGridCandidate(sheared, select(RAYGRID_MISSED, triangle, may_intersect));
}

// Keeps the ray's hit on a candidate, if it has one that comes before the best.
fn raygrid_finish_test(walk: ptr<function, RayGridWalk>, candidate: RayGridCandidate) {
    let ray = (*walk).ray;
    let found = raygrid_intersect(ray, candidate.sheared, candidate.triangle);
    var is_hit = (found.triangle != RAYGRID_MISSED) & raygrid_precedes(found, (*walk).best);

    let leaf = (*walk).filtered_leaf;
    if is_hit & (leaf != RAYGRID_NO_INDEX) {
        let index = candidate.triangle - raygrid_placements[leaf].first_triangle;
        let is_back = raygrid_meets_back(ray, candidate.sheared);
        is_hit = raygrid_stops_ray((*walk).cast_filter, leaf, index, found.barycentrics, is_back);
    }

    if is_hit {
        (*walk).best = found;
        (*walk).end_time = min((*walk).end_time, found.time);
    }
}

// Keeps the ray's hit on a triangle, if it has one that comes before the best.
fn raygrid_test_triangle(walk: ptr<function, RayGridWalk>, triangle: u32) {
    let axes = raygrid_swapped_axes((*walk).ray.main_axis);
    let candidate = raygrid_begin_test((*walk).ray, axes, triangle);
    if candidate.triangle != RAYGRID_MISSED {
        raygrid_finish_test(walk, candidate);
    }
}

// Moves to a reference of a list and loads it, or ends the list for RAYGRID_NO_REFERENCES.
fn raygrid_move_to_reference(walk: ptr<function, RayGridWalk>, reference_index: u32) {
    (*walk).reference_index = reference_index;
    if reference_index != RAYGRID_NO_REFERENCES {
        (*walk).reference = raygrid_words[reference_index];
    }
}

// Begins the test of the next triangle of the current list, if there is one and no candidate yet.
fn raygrid_try_next_triangle(
    walk: ptr<function, RayGridWalk>,
    axes: vec3u,
    candidate: ptr<function, RayGridCandidate>,
) {
    let is_in_list = (*walk).reference_index != RAYGRID_NO_REFERENCES;
    if is_in_list & ((*candidate).triangle == RAYGRID_MISSED) {
        let reference = (*walk).reference;
        let ends_list = reference >= RAYGRID_LAST_REFERENCE;
        let next_index = select((*walk).reference_index + 1u, RAYGRID_NO_REFERENCES, ends_list);
        raygrid_move_to_reference(walk, next_index);
        *candidate = raygrid_begin_test((*walk).ray, axes, reference & ~RAYGRID_LAST_REFERENCE);
    }
}

// Takes up the list of the next cell, and finds where the ray leaves that cell.
fn raygrid_step_through(walk: ptr<function, RayGridWalk>, cell: vec4u) {
    raygrid_move_to_reference(walk, cell.w);

    let is_rising = (*walk).time_per_voxel > vec3(0.0);
    let low_sides = vec3f(raygrid_low_sides(cell.xyz));
    let high_sides = vec3f(raygrid_high_sides(cell.xyz));
    let far_sides = select(-low_sides, high_sides, is_rising);

    let exit_times = (far_sides - (*walk).start_position) * abs((*walk).time_per_voxel);
    let exit_time = raygrid_min_element(exit_times);

    // No step goes against the ray, and one axis always moves on, so the walk ends.
    let exit_position = (*walk).start_position + (*walk).velocity * exit_time;
    let within_cell = min(max(exit_position, (*walk).next_position), far_sides - 0.5);
    let stays_within = exit_times > vec3(exit_time);
    (*walk).next_position = select(far_sides + 0.5, within_cell, stays_within);
    (*walk).next_time = exit_time;
}

// The entry of the top cell that the next cell is in.
fn raygrid_top_entry(walk: ptr<function, RayGridWalk>) -> u32 {
    let voxel = vec3u(abs((*walk).next_position));
    let top_index = raygrid_top_index(voxel, (*walk).top_counts, (*walk).top_shift);
    return raygrid_words[(*walk).first_entry + top_index];
}

// Descends one block of the voxel map towards the next cell, and steps through that cell if this
// finds it. Otherwise the lookup goes on in the next turn.
fn raygrid_look_up_next_cell(walk: ptr<function, RayGridWalk>) {
    let voxel = vec3u(abs((*walk).next_position));
    var entry = (*walk).block;
    if entry == RAYGRID_NO_BLOCK {
        (*walk).shift = (*walk).top_shift;
        entry = raygrid_top_entry(walk);
    }

    let levels = raygrid_entry_levels(entry);
    if levels != 0u {
        (*walk).shift -= levels;
        entry = raygrid_words[raygrid_child_index(entry, voxel, (*walk).shift)];
    }

    if raygrid_entry_levels(entry) == 0u {
        raygrid_step_through(walk, raygrid_cells[raygrid_entry_index(entry)]);
        entry = RAYGRID_NO_BLOCK;
    }
    (*walk).block = entry;
}

// Goes on towards the next cell if the list is done, and then tests up to two triangles. For
// `any_hit`, a hit ends the walk.
//
// Few triangles pass the first part of the test, but among lanes that run in step one mostly does.
// So a turn has the second part only once.
fn raygrid_take_turn(walk: ptr<function, RayGridWalk>, any_hit: bool) {
    if (*walk).reference_index == RAYGRID_NO_REFERENCES {
        raygrid_look_up_next_cell(walk);
    }

    let axes = raygrid_swapped_axes((*walk).ray.main_axis);
    var candidate = RayGridCandidate(RayGridShearedTriangle(), RAYGRID_MISSED);
    raygrid_try_next_triangle(walk, axes, &candidate);
    raygrid_try_next_triangle(walk, axes, &candidate);
    if candidate.triangle != RAYGRID_MISSED {
        raygrid_finish_test(walk, candidate);
        if any_hit & ((*walk).best.triangle != RAYGRID_MISSED) {
            (*walk).reference_index = RAYGRID_NO_REFERENCES;
            (*walk).end_time = (*walk).next_time;
        }
    }
}

// The hit, in the world, on a triangle of the instance in `leaf`. The triangle's index is among all
// of the scene's.
fn raygrid_hit_at(leaf: u32, triangle: u32, hit_distance: f32, barycentrics: vec2f) -> RayGridHit {
    let x = raygrid_triangles[3u * triangle];
    let y = raygrid_triangles[3u * triangle + 1u];
    let z = raygrid_triangles[3u * triangle + 2u];
    let corner = vec3(x.x, y.x, z.x);
    let first_edge = vec3(x.y, y.y, z.y) - corner;
    let second_edge = vec3(x.z, y.z, z.z) - corner;
    let normal = raygrid_normal_in_world(leaf, cross(first_edge, second_edge));

    let placement = &raygrid_placements[leaf];
    let index = triangle - (*placement).first_triangle;
    return RayGridHit(normal, abs(hit_distance), barycentrics, index, (*placement).instance);
}

// The hit, in the world, of a walk through `leaf` that has found an intersection.
fn raygrid_best_hit(walk: ptr<function, RayGridWalk>, leaf: u32) -> RayGridHit {
    let best = (*walk).best;
    let hit_distance = raygrid_distance_at((*walk).ray, best.time);
    return raygrid_hit_at(leaf, best.triangle, hit_distance, best.barycentrics);
}
