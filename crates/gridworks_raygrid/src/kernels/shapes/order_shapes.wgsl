// Two kernels that make the keys by which queries are sorted: their sort of test, and then their
// place along a Morton curve. The curve fills the box of the queries, since that of a scene may be
// far larger.
//
// measure_shapes: one workgroup takes a tile of ITEMS_PER_GROUP queries.
// Reads    0 params; 1 query_words
// Writes   3 queue: the box around the queries, and how many of them seek a point
// Expects  those counters cleared to zero
//
// write_shape_keys: one invocation takes one query.
// Reads    0 params; 1 query_words; 3 queue: the box
// Writes   2 keys; 3 queue: each query's index

#import gridworks::constants::{CLOSEST_POINT, CUBOID, GROUP_SIZE, ITEMS_PER_GROUP}
#import gridworks::prelude::{Workgroup, group_index, item_index}
#import gridworks::raygrid::rays::RAYGRID_SIGN_BIT
#import gridworks::raygrid::shapes::batch::{
    BOUNDS_COUNTER, KIND_WORD, POINT_COUNTER, QUERY_COUNTER, counter_word, params,
}
#import gridworks::raygrid::shapes::query::is_in_range
#import gridworks::raygrid::vectors::raygrid_max_element
#import gridworks::slice::slice_word

@group(0) @binding(1) var<storage, read> query_words: array<u32>;
@group(0) @binding(2) var<storage, read_write> keys: array<u32>;
@group(0) @binding(3) var<storage, read_write> queue: array<atomic<u32>>;

// The word of a query's kind of shape, from its first word.
const SHAPE_KIND_WORD: u32 = 11u;

const PLACE_BITS: u32 = 30u;
const BOUND_COUNT: u32 = 6u;

var<workgroup> tile_bounds: array<atomic<u32>, BOUND_COUNT>;
var<workgroup> tile_point_count: atomic<u32>;

fn position_at(word: u32) -> vec3f {
    return bitcast<vec3f>(vec3(query_words[word], query_words[word + 1u], query_words[word + 2u]));
}

// Words that order as the floats do, and that are all above zero.
fn ordered_bits(values: vec3f) -> vec3u {
    let bits = bitcast<vec3u>(values);
    return select(bits | vec3(RAYGRID_SIGN_BIT), ~bits, bits >= vec3(RAYGRID_SIGN_BIT));
}

fn bounds_at(first_counter: u32) -> vec3f {
    let word = counter_word(first_counter);
    let x = atomicLoad(&queue[word]);
    let ordered = vec3(x, atomicLoad(&queue[word + 1u]), atomicLoad(&queue[word + 2u]));
    let is_positive = ordered >= vec3(RAYGRID_SIGN_BIT);
    return bitcast<vec3f>(select(~ordered, ordered - RAYGRID_SIGN_BIT, is_positive));
}

@compute @workgroup_size(GROUP_SIZE)
fn measure_shapes(group: Workgroup, @builtin(local_invocation_index) lane: u32) {
    // Both kernels have one list of bindings, so this one names that which it has no use for.
    _ = keys[0];
    if lane < BOUND_COUNT {
        atomicStore(&tile_bounds[lane], 0u);
        atomicStore(&tile_point_count, 0u);
    }
    workgroupBarrier();

    let first = group_index(group) * ITEMS_PER_GROUP;
    let end = min(first + ITEMS_PER_GROUP, atomicLoad(&queue[counter_word(QUERY_COUNTER)]));
    var high = vec3(0u);
    var negated_low = vec3(0u);
    var point_count = 0u;
    for (var index = first + lane; index < end; index += GROUP_SIZE) {
        let word = slice_word(params.queries, index);
        let position = position_at(word);
        point_count += u32(query_words[word + KIND_WORD] == CLOSEST_POINT);
        if is_in_range(vec4(position, 0.0)) {
            high = max(high, ordered_bits(position));
            negated_low = max(negated_low, ordered_bits(-position));
        }
    }
    for (var axis = 0u; axis < 3u; axis++) {
        atomicMax(&tile_bounds[axis], high[axis]);
        atomicMax(&tile_bounds[3u + axis], negated_low[axis]);
    }
    atomicAdd(&tile_point_count, point_count);
    workgroupBarrier();

    if lane < BOUND_COUNT {
        atomicMax(&queue[counter_word(BOUNDS_COUNTER + lane)], atomicLoad(&tile_bounds[lane]));
    } else if lane == BOUND_COUNT {
        atomicAdd(&queue[counter_word(POINT_COUNTER)], atomicLoad(&tile_point_count));
    }
}

// Halves a box along its longest side, once for each bit. Any place is right, so a bad query needs
// no care.
fn place_in_box(position: vec3f, low: vec3f, high: vec3f) -> u32 {
    var size = high - low;
    var offset = position - low;
    var place = 0u;
    for (var bit = 0u; bit < PLACE_BITS; bit++) {
        let is_longest = size == vec3(raygrid_max_element(size));
        let is_x = is_longest.x;
        let is_cut = vec3(is_x, !is_x & is_longest.y, !is_x & !is_longest.y);
        size = select(size, 0.5 * size, is_cut);
        let is_upper = is_cut & (offset > size);
        offset = select(offset, offset - size, is_upper);
        place = 2u * place + u32(any(is_upper));
    }
    return place;
}

@compute @workgroup_size(GROUP_SIZE)
fn write_shape_keys(group: Workgroup, @builtin(local_invocation_index) lane: u32) {
    let index = item_index(group, lane);
    if index >= atomicLoad(&queue[counter_word(QUERY_COUNTER)]) {
        return;
    }

    let word = slice_word(params.queries, index);
    let low = -bounds_at(BOUNDS_COUNTER + 3u);
    let place = place_in_box(position_at(word), low, bounds_at(BOUNDS_COUNTER));
    let solid_test = select(1u, 2u, query_words[word + SHAPE_KIND_WORD] == CUBOID);
    let test = select(solid_test, 0u, query_words[word + KIND_WORD] == CLOSEST_POINT);
    keys[index] = (test << PLACE_BITS) | place;
    atomicStore(&queue[index], index);
}
