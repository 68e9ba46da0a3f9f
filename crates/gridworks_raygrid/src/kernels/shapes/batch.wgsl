// What every kernel of a batch of shape queries shares: its parameters, and the layout of its
// scratch space.
//
// That queue is an array of words. With room for n queries, the first n hold their indices in
// sorted order, and the next n those of the long queries. The counters follow.

#define_import_path gridworks::raygrid::shapes::batch

#import gridworks::constants::{LONG_COUNT_WORD, QUERY_COUNT_WORD, SUMMARY_WORD}
#import gridworks::slice::SliceParams

struct ShapeParams {
    queries: SliceParams,
    // 1 if the queries are taken in the order that the queue gives.
    is_sorted: u32,
}

@group(0) @binding(0) var<uniform> params: ShapeParams;

// The word of a query's kind, from its first word.
const KIND_WORD: u32 = 7u;

// How many queries there are, and how many of those are long.
const QUERY_COUNTER: u32 = QUERY_COUNT_WORD;
const LONG_COUNTER: u32 = LONG_COUNT_WORD;
// The members of a `ShapeSummary`.
const EXCESS_COUNTER: u32 = SUMMARY_WORD;
const BAD_COUNTER: u32 = SUMMARY_WORD + 1u;
const UNFINISHED_COUNTER: u32 = SUMMARY_WORD + 2u;
// In a sorted batch, how many queries seek a point. They come first.
const POINT_COUNTER: u32 = SUMMARY_WORD + 3u;
// In a sorted batch, the box around the queries: the greatest `ordered_bits` of their coordinates,
// and then of those negated.
const BOUNDS_COUNTER: u32 = SUMMARY_WORD + 4u;

fn long_query_word(index: u32) -> u32 {
    return params.queries.max_count + index;
}

fn counter_word(counter: u32) -> u32 {
    return 2u * params.queries.max_count + counter;
}
