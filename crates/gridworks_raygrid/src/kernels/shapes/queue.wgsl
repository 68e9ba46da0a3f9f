// The queries, the outcomes and the queue, as the kernels that search bind them.

#define_import_path gridworks::raygrid::shapes::queue

#import gridworks::constants::RAYGRID_UNFINISHED
#import gridworks::raygrid::shapes::batch::params
#import gridworks::raygrid::shapes::query::{Shape, ShapeHit, ShapeQuery, no_shape_hit}
#import gridworks::slice::slice_word

@group(0) @binding(6) var<storage, read> query_words: array<u32>;
@group(0) @binding(7) var<storage, read_write> outcomes: array<ShapeHit>;
@group(0) @binding(8) var<storage, read_write> queue: array<atomic<u32>>;

// Which search a long query waits for. Only a cast that starts sunk in a surface has a second.
const NO_SEARCH: u32 = 0u;
const FIRST_SEARCH: u32 = 1u;
const SECOND_SEARCH: u32 = 2u;

fn floats_at(word: u32) -> vec3f {
    return bitcast<vec3f>(vec3(query_words[word], query_words[word + 1u], query_words[word + 2u]));
}

fn query_at(index: u32) -> ShapeQuery {
    let word = slice_word(params.queries, index);
    return ShapeQuery(
        floats_at(word),
        bitcast<f32>(query_words[word + 3u]),
        floats_at(word + 4u),
        query_words[word + 7u],
        Shape(floats_at(word + 8u), query_words[word + 11u]),
        vec4(floats_at(word + 12u), bitcast<f32>(query_words[word + 15u])),
        query_words[word + 16u],
        query_words[word + 17u],
        vec2(0u),
    );
}

// The outcome of a long query for the time being. No better hit lies beyond the key `limit`.
fn waiting_outcome(search: u32, limit: f32, start_depth: f32) -> ShapeHit {
    var outcome = no_shape_hit(RAYGRID_UNFINISHED);
    outcome.instance = search;
    outcome.distance = limit;
    outcome.depth = start_depth;
    return outcome;
}

fn awaited_search(outcome: ShapeHit) -> u32 {
    return select(NO_SEARCH, outcome.instance, outcome.triangle == RAYGRID_UNFINISHED);
}
