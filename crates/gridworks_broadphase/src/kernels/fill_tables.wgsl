// fill_tables: one invocation fills one word of one table of params.table_level, unless no box is
// left to sift.
// Reads    0 params; 1 bucket_starts; 2 filters; 3 entries; 4 status_words
// Writes   5 crowded
// Expects  the level below to be filled

#import gridworks::broadphase::body_filter::filter_at
#import gridworks::broadphase::grid::{StoredEntry, unpack_entry}
#import gridworks::broadphase::layer_tables::{table_count, table_word, tables_start}
#import gridworks::broadphase::params::params
#import gridworks::constants::{GROUP_SIZE, LAYER_COUNT, TABLE_FANOUT, UNSIFTED_COUNT_WORD}
#import gridworks::prelude::{Workgroup, item_index}

@group(0) @binding(1) var<storage, read> bucket_starts: array<u32>;
@group(0) @binding(3) var<storage, read> entries: array<StoredEntry>;
// As atomics, every invocation would queue for the one word that it reads.
@group(0) @binding(4) var<storage, read> status_words: array<u32>;
@group(0) @binding(5) var<storage, read_write> crowded: array<u32>;

// The layers of those of one table's entries whose mask has `layer`.
fn gather_entries(first: u32, layer: u32) -> u32 {
    let entry_count = bucket_starts[params.bucket_count];
    let end = min(first + TABLE_FANOUT, entry_count);
    var layers = 0u;
    for (var index = first; index < end; index++) {
        let body_filter = filter_at(unpack_entry(entries[index]).id);
        let has_layer = (body_filter.mask >> layer) & 1u;
        layers |= body_filter.layers * has_layer;
    }
    return layers;
}

// The union of the words for `layer` in the tables of `level` that lie under one table.
fn gather_tables(level: u32, first: u32, layer: u32) -> u32 {
    let end = min(first + TABLE_FANOUT, table_count(level));
    var layers = 0u;
    for (var table = first; table < end; table++) {
        layers |= crowded[table_word(level, table, layer)];
    }
    return layers;
}

@compute @workgroup_size(GROUP_SIZE)
fn fill_tables(group: Workgroup, @builtin(local_invocation_index) lane: u32) {
    let word = item_index(group, lane);
    let table = word / LAYER_COUNT;
    let layer = word % LAYER_COUNT;
    let level = params.table_level;
    if table >= table_count(level) || status_words[UNSIFTED_COUNT_WORD] == 0u {
        return;
    }

    let first_child = table * TABLE_FANOUT;
    var layers: u32;
    if level == 0u {
        layers = gather_entries(first_child, layer);
    } else {
        layers = gather_tables(level - 1u, first_child, layer);
    }
    crowded[tables_start(level) + word] = layers;
}
