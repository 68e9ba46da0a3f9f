// The buffers of an index, as a search binds them.

#define_import_path gridworks::neighbours::bindings

#import gridworks::constants::{NEIGHBOURS_BINDING, NEIGHBOURS_GROUP, NEIGHBOURS_ONLY_TREE}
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

// A kernel that is built for trees alone saves the registers of a grid's walk.
fn neighbours_is_grid() -> bool {
    return NEIGHBOURS_ONLY_TREE == 0u && neighbours_index.header.first_leaf == 0u;
}
