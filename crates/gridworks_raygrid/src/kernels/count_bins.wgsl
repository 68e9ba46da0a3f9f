// count_bins: one workgroup finds the bin of each of ITEMS_PER_GROUP rays, and counts the rays of
// each bin. It is the first half of a counting sort, which `order_rays` completes.
// Reads    0 params; 1 to 5 the scene; 6 rays
// Writes   7 outcomes: those of the rays in MISS_BIN; 8 queue: each ray's bin, and bin_counts
// Expects  the queue's counters cleared to zero
//
// Rays in flight together should read a part of the scene that fits the cache. Most of what a ray
// reads lies where it first comes near a triangle, which may be far from its origin. So it is taken
// through the empty top cells here, which are few, and binned by where that ends.

#import gridworks::constants::{GROUP_SIZE, ITEMS_PER_GROUP, RAYGRID_MISSED, RAYGRID_NO_REFERENCES}
#import gridworks::prelude::{Workgroup, group_index}
#import gridworks::raygrid::batch::{BIN_COUNT, MISS_BIN, Queue, params}
#import gridworks::raygrid::grids::{raygrid_cells, raygrid_triangles}
#import gridworks::raygrid::ray_input::ray_at
#import gridworks::raygrid::rays::{
    RayGridHit, RayGridRay, raygrid_is_valid, raygrid_no_hit, raygrid_with_finite_range,
}
#import gridworks::raygrid::tree::{
    RAYGRID_FROM_ROOT, RAYGRID_NO_LEAF, raygrid_next_leaf, raygrid_tree, raygrid_tree_node,
}
#import gridworks::raygrid::triangle::raygrid_distance_at
#import gridworks::raygrid::vectors::raygrid_max_element
#import gridworks::raygrid::voxel_map::{raygrid_entry_index, raygrid_entry_levels}
#import gridworks::raygrid::walk::{
    RayGridWalk, raygrid_begin_walk, raygrid_step_through, raygrid_top_entry,
}
#import gridworks::slice::slice_count

@group(0) @binding(7) var<storage, read_write> outcomes: array<RayGridHit>;
@group(0) @binding(8) var<storage, read_write> queue: Queue;

// Among more instances, the first that a ray reaches says little, and is dear to find.
const MAX_PROBED_LEAVES: u32 = 4u;
const MAX_PROBED_CELLS: u32 = 8u;

// For each bin, how many of the tile's rays it has.
var<workgroup> tile_bins: array<atomic<u32>, BIN_COUNT>;

// The unit vector along the first axis on which `size` is largest.
fn longest_axis(size: vec3f) -> vec3f {
    let is_longest = size == vec3(raygrid_max_element(size));
    let y_or_z = select(vec3(0.0, 0.0, 1.0), vec3(0.0, 1.0, 0.0), is_longest.y);
    return select(y_or_z, vec3(1.0, 0.0, 0.0), is_longest.x);
}

// Halves the scene's box along its longest side, once for each bit of the bin. Any bin before
// MISS_BIN is right, so a point that is not finite needs no care.
fn bin_of(point: vec3f) -> u32 {
    let root = raygrid_tree_node(1u);
    var size = root.high - root.low;
    var offset = point - root.low;
    // The leading 1 ends up as BIN_COUNT.
    var path = 1u;
    for (var bin_count = 1u; bin_count < BIN_COUNT; bin_count *= 2u) {
        let half_side = size * longest_axis(size) / 2.0;
        let is_upper = any((half_side > vec3(0.0)) & (offset > half_side));
        path = 2u * path + u32(is_upper);
        offset -= half_side * f32(is_upper);
        size -= half_side;
    }
    return min(path - BIN_COUNT, MISS_BIN - 1u);
}

// Takes a walk through the next few cells, while those are empty and fill whole top cells.
fn cross_empty_space(walk: ptr<function, RayGridWalk>) {
    for (var step = 0u; (step < MAX_PROBED_CELLS) & ((*walk).next_time < (*walk).end_time); step++) {
        let entry = raygrid_top_entry(walk);
        if raygrid_entry_levels(entry) != 0u {
            return;
        }
        let cell = raygrid_cells[raygrid_entry_index(entry)];
        if cell.w != RAYGRID_NO_REFERENCES {
            return;
        }
        raygrid_step_through(walk, cell);
    }
}

// The distance at which a ray first comes near a triangle, or less than 0 if it never does.
fn probe(given_ray: RayGridRay) -> f32 {
    if (raygrid_tree.header.leaf_count > MAX_PROBED_LEAVES) | !raygrid_is_valid(given_ray) {
        return 0.0;
    }

    let ray = raygrid_with_finite_range(given_ray);
    var search = RAYGRID_FROM_ROOT;
    while search.node != 0u {
        let leaf = raygrid_next_leaf(&search, ray, params.layers, 2u * MAX_PROBED_LEAVES);
        if leaf != RAYGRID_NO_LEAF {
            var walk = raygrid_begin_walk(ray, leaf);
            cross_empty_space(&walk);
            if walk.next_time < walk.end_time {
                return abs(raygrid_distance_at(walk.ray, walk.next_time));
            }
        }
    }
    return -1.0;
}

@compute @workgroup_size(GROUP_SIZE)
fn count_bins(group: Workgroup, @builtin(local_invocation_index) lane: u32) {
    // This kernel has the list of bindings of `cast_rays`, so it names one that it has no use for.
    _ = raygrid_triangles[0].x;

    let first = group_index(group) * ITEMS_PER_GROUP;
    let end = min(first + ITEMS_PER_GROUP, slice_count(params.rays, queue.ray_count));
    atomicStore(&tile_bins[lane], 0u);
    workgroupBarrier();

    for (var index = first + lane; index < end; index += GROUP_SIZE) {
        let ray = ray_at(index);
        let reach = probe(ray);
        var bin = MISS_BIN;
        if reach < 0.0 {
            outcomes[index] = raygrid_no_hit(RAYGRID_MISSED);
        } else {
            bin = bin_of(ray.origin + ray.direction * reach);
        }
        queue.words[index] = bin;
        atomicAdd(&tile_bins[bin], 1u);
    }
    workgroupBarrier();

    atomicAdd(&queue.bin_counts[lane], atomicLoad(&tile_bins[lane]));
}
