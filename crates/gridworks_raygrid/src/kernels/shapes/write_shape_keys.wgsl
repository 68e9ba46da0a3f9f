// write_shape_keys: one invocation gives one query the key by which it is sorted. That is its sort of
// test, and then its place along a Morton curve through the scene's box.
// Reads    0 params; 1 the scene's tree; 2 query_words; 4 the moving meshes
// Writes   3 keys; 5 queue: each query's index
//
// Any order is right, so a bad query needs no care.

#import gridworks::constants::{CLOSEST_POINT, CUBOID, GROUP_SIZE}
#import gridworks::prelude::{Workgroup, item_index}
#import gridworks::raygrid::grids::raygrid_cells
#import gridworks::raygrid::shapes::batch::{KIND_WORD, QUERY_COUNTER, counter_word, params}
#import gridworks::raygrid::tree::raygrid_tree_node
#import gridworks::raygrid::vectors::raygrid_max_element
#import gridworks::slice::slice_word

@group(0) @binding(2) var<storage, read> query_words: array<u32>;
@group(0) @binding(3) var<storage, read_write> keys: array<u32>;
@group(0) @binding(5) var<storage, read_write> queue: array<u32>;

// The word of a query's kind of shape, from its first word.
const SHAPE_KIND_WORD: u32 = 11u;

const PLACE_BITS: u32 = 30u;

// Halves a box along its longest side, once for each bit.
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
    if index >= queue[counter_word(QUERY_COUNTER)] {
        return;
    }
    _ = raygrid_cells[0].x;

    let word = slice_word(params.queries, index);
    let bits = vec3(query_words[word], query_words[word + 1u], query_words[word + 2u]);
    let root = raygrid_tree_node(1u);
    let place = place_in_box(bitcast<vec3f>(bits), root.low, root.high);

    let solid_test = select(1u, 2u, query_words[word + SHAPE_KIND_WORD] == CUBOID);
    let test = select(solid_test, 0u, query_words[word + KIND_WORD] == CLOSEST_POINT);
    keys[index] = (test << PLACE_BITS) | place;
    queue[index] = index;
}
