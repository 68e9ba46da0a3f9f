// read_filters: one invocation looks up the owner that one ray ignores, and leaves the ray's filter
// in the queue, since `cast_rays` can bind no further buffer.
// Reads    0 params; 1 the tree; 2 the rays' filters
// Writes   3 queue: WORDS_PER_FILTER words for each ray

#import gridworks::constants::{GROUP_SIZE, WORDS_PER_FILTER}
#import gridworks::prelude::{Workgroup, item_index}
#import gridworks::raygrid::batch::{Queue, params}
#import gridworks::raygrid::families::raygrid_keys_of
#import gridworks::slice::{slice_count, slice_word}

@group(0) @binding(2) var<storage, read> filter_words: array<u32>;
@group(0) @binding(3) var<storage, read_write> queue: Queue;

@compute @workgroup_size(GROUP_SIZE)
fn read_filters(group: Workgroup, @builtin(local_invocation_index) lane: u32) {
    let index = item_index(group, lane);
    if index >= slice_count(params.rays, queue.ray_count) {
        return;
    }

    var layers = params.layers;
    var ignored_keys = vec2(0u);
    if index < params.filters.max_count {
        let word = slice_word(params.filters, index);
        layers &= filter_words[word];
        ignored_keys = raygrid_keys_of(filter_words[word + 1u]);
    }

    let place = params.first_filter + WORDS_PER_FILTER * index;
    queue.words[place] = layers;
    queue.words[place + 1u] = ignored_keys.x;
    queue.words[place + 2u] = ignored_keys.y;
}
