// A sorted list of the nearest points so far, in blocks of four, which stays in registers.
//
// Nothing here loops over the blocks, since wgpu's guard against endless loops would keep a driver
// from unrolling that. With a constant capacity, a compiler drops the blocks that are not needed.

#define_import_path gridworks::neighbours::list

#import gridworks::constants::NEIGHBOURS_MAX_K
#import gridworks::neighbours::measure::{NEIGHBOURS_NONE, Neighbour}

const NEIGHBOURS_BLOCK_COUNT: u32 = NEIGHBOURS_MAX_K / 4u;

// The nearest points of one query.
struct NeighbourList {
    count: u32,
    // Whether the search has stopped at the cap on its tests, and so may have missed nearer points.
    is_capped: bool,
    k: u32,
    // At least k. Only the blocks below it are ever touched.
    capacity: u32,
    // The farthest point is in place 0, and the nearest in place k - 1. Any later place is zero,
    // before which nothing comes. The last block is spare.
    distances: array<vec4f, NEIGHBOURS_BLOCK_COUNT + 1u>,
    indices: array<vec4u, NEIGHBOURS_BLOCK_COUNT + 1u>,
}

fn neighbours_clear_block(list: ptr<function, NeighbourList>, block: u32, bound: Neighbour) {
    let places = vec4(0u, 1u, 2u, 3u) + 4u * block;
    let is_used = (places < vec4((*list).k)) & (places < vec4((*list).capacity));
    (*list).distances[block] = select(vec4(0.0), vec4(bound.distance_squared), is_used);
    (*list).indices[block] = select(vec4(0u), vec4(bound.index), is_used);
}

// An empty list for the `k` nearest of the points that come before `bound`.
fn neighbours_new_list(k: u32, capacity: u32, bound: Neighbour) -> NeighbourList {
    var list: NeighbourList;
    list.k = k;
    list.capacity = capacity;
    neighbours_clear_block(&list, 0u, bound);
    neighbours_clear_block(&list, 1u, bound);
    neighbours_clear_block(&list, 2u, bound);
    neighbours_clear_block(&list, 3u, bound);
    neighbours_clear_block(&list, 4u, bound);
    neighbours_clear_block(&list, 5u, bound);
    neighbours_clear_block(&list, 6u, bound);
    neighbours_clear_block(&list, 7u, bound);
    return list;
}

// Only a point that comes before this one gets into the list.
fn neighbours_bound_of(list: ptr<function, NeighbourList>) -> Neighbour {
    return Neighbour((*list).indices[0].x, (*list).distances[0].x);
}

fn neighbours_merge_in_block(list: ptr<function, NeighbourList>, block: u32, distance: f32) {
    if 4u * block < (*list).capacity {
        let distances = (*list).distances[block];
        let next_distances = vec4(distances.yzw, (*list).distances[block + 1u].x);
        (*list).distances[block] = max(next_distances, min(distances, vec4(distance)));
    }
}

// Inserts a squared distance without its index, which takes a quarter of the work. Only the list's
// bound means anything afterwards.
fn neighbours_merge_distance(list: ptr<function, NeighbourList>, distance: f32) {
    neighbours_merge_in_block(list, 0u, distance);
    neighbours_merge_in_block(list, 1u, distance);
    neighbours_merge_in_block(list, 2u, distance);
    neighbours_merge_in_block(list, 3u, distance);
    neighbours_merge_in_block(list, 4u, distance);
    neighbours_merge_in_block(list, 5u, distance);
    neighbours_merge_in_block(list, 6u, distance);
    neighbours_merge_in_block(list, 7u, distance);
}

fn neighbours_comes_before_each(found: Neighbour, distances: vec4f, indices: vec4u) -> vec4<bool> {
    let distance = vec4(found.distance_squared);
    return (distance < distances) | ((distance == distances) & (vec4(found.index) < indices));
}

// Moves each point that `found` comes before down by a place, and puts `found` into the gap.
fn neighbours_insert_in_block(list: ptr<function, NeighbourList>, block: u32, found: Neighbour) {
    if 4u * block < (*list).capacity {
        let distances = (*list).distances[block];
        let indices = (*list).indices[block];
        let next_distances = vec4(distances.yzw, (*list).distances[block + 1u].x);
        let next_indices = vec4(indices.yzw, (*list).indices[block + 1u].x);

        let is_replaced = neighbours_comes_before_each(found, distances, indices);
        let takes_next = neighbours_comes_before_each(found, next_distances, next_indices);
        let own_distances = select(distances, vec4(found.distance_squared), is_replaced);
        let own_indices = select(indices, vec4(found.index), is_replaced);
        (*list).distances[block] = select(own_distances, next_distances, takes_next);
        (*list).indices[block] = select(own_indices, next_indices, takes_next);
    }
}

fn neighbours_insert(list: ptr<function, NeighbourList>, found: Neighbour) {
    neighbours_insert_in_block(list, 0u, found);
    neighbours_insert_in_block(list, 1u, found);
    neighbours_insert_in_block(list, 2u, found);
    neighbours_insert_in_block(list, 3u, found);
    neighbours_insert_in_block(list, 4u, found);
    neighbours_insert_in_block(list, 5u, found);
    neighbours_insert_in_block(list, 6u, found);
    neighbours_insert_in_block(list, 7u, found);
    (*list).count += 1u;
}

// The point in a place, if that is in this block, and otherwise `other`.
fn neighbours_pick_from_block(
    list: ptr<function, NeighbourList>,
    block: u32,
    place: u32,
    other: Neighbour,
) -> Neighbour {
    var picked = other;
    if (4u * block < (*list).capacity) & (place / 4u == block) {
        let is_late = (place & 2u) != 0u;
        let distances = select((*list).distances[block].xy, (*list).distances[block].zw, is_late);
        let indices = select((*list).indices[block].xy, (*list).indices[block].zw, is_late);
        let is_odd = (place & 1u) != 0u;
        picked.distance_squared = select(distances.x, distances.y, is_odd);
        picked.index = select(indices.x, indices.y, is_odd);
    }
    return picked;
}

// The nearest point for a `rank` of 0, the next for 1, and so on below the list's count.
fn neighbours_get(list: ptr<function, NeighbourList>, rank: u32) -> Neighbour {
    let place = select(NEIGHBOURS_NONE, (*list).k - 1u - rank, rank < (*list).count);
    var picked = Neighbour(NEIGHBOURS_NONE, 3.4028234e38);
    picked = neighbours_pick_from_block(list, 0u, place, picked);
    picked = neighbours_pick_from_block(list, 1u, place, picked);
    picked = neighbours_pick_from_block(list, 2u, place, picked);
    picked = neighbours_pick_from_block(list, 3u, place, picked);
    picked = neighbours_pick_from_block(list, 4u, place, picked);
    picked = neighbours_pick_from_block(list, 5u, place, picked);
    picked = neighbours_pick_from_block(list, 6u, place, picked);
    return neighbours_pick_from_block(list, 7u, place, picked);
}
