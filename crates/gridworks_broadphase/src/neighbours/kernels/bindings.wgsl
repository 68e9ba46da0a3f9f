// The buffers of an index, as a search binds them.

#define_import_path gridworks::neighbours::bindings

#import gridworks::constants::{NEIGHBOURS_BINDING, NEIGHBOURS_GROUP}
#import gridworks::neighbours::layout::{NeighbourIndex, NeighbourSummary}

@group(NEIGHBOURS_GROUP) @binding(NEIGHBOURS_BINDING)
var<storage, read> neighbours_index: NeighbourIndex;
// The first slot of each of a grid's buckets, and then the layers of each slot.
@group(NEIGHBOURS_GROUP) @binding(NEIGHBOURS_BINDING + 1u)
var<storage, read> neighbours_words: array<u32>;
@group(NEIGHBOURS_GROUP) @binding(NEIGHBOURS_BINDING + 2u)
var<storage, read_write> neighbours_summary: NeighbourSummary;

// The slots from `start` up to `end`.
struct NeighbourRun {
    start: u32,
    end: u32,
}
