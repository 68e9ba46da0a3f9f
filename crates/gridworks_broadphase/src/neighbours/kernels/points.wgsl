// The caller's points, as the kernels that build an index read them.

#define_import_path gridworks::neighbours::points

#import gridworks::constants::NEIGHBOURS_DEFAULT_LAYERS
#import gridworks::neighbours::layout::{NeighbourHeader, NeighbourSummary}
#import gridworks::neighbours::measure::{NEIGHBOURS_NONE, neighbours_is_valid, neighbours_snapped}
#import gridworks::slice::{
    SliceParams, slice_count, slice_count_word, slice_wanted_count, slice_word,
}

struct BuildParams {
    positions: SliceParams,
    layers: SliceParams,
    slot_capacity: u32,
    keeps_query_faults: u32,
    @align(16) header: NeighbourHeader,
}

@group(0) @binding(0) var<uniform> params: BuildParams;
@group(0) @binding(1) var<storage, read> positions: array<u32>;
@group(0) @binding(2) var<storage, read> stored_counts: array<u32>;
@group(0) @binding(3) var<storage, read> layers: array<u32>;
@group(0) @binding(4) var<storage, read_write> summary: NeighbourSummary;

struct Point {
    position: vec3f,
    // None if the point is left out.
    layers: u32,
    // Whether it is left out although it is in a layer.
    is_invalid: bool,
}

fn point_count() -> u32 {
    return slice_count(params.positions, stored_counts[slice_count_word(params.positions)]);
}

fn point_at(index: u32) -> Point {
    let word = slice_word(params.positions, index);
    var bits = vec3(positions[word], positions[word + 1u], 0u);
    if params.header.is_flat == 0u {
        bits.z = positions[word + 2u];
    }
    var own_layers = NEIGHBOURS_DEFAULT_LAYERS;
    if params.header.layers_start != NEIGHBOURS_NONE {
        own_layers = layers[slice_word(params.layers, index)];
    }

    if !neighbours_is_valid(bits) {
        return Point(vec3(0.0), 0u, own_layers != 0u);
    }
    return Point(neighbours_snapped(bits), own_layers, false);
}

// One invocation of a build's first kernel calls this.
fn reset_summary() {
    let stored_count = stored_counts[slice_count_word(params.positions)];
    let excess_count = slice_wanted_count(params.positions, stored_count) - point_count();
    atomicStore(&summary.excess_point_count, excess_count);
    atomicStore(&summary.invalid_point_count, 0u);
    atomicStore(&summary.inverted_first_invalid, 0u);
    if params.keeps_query_faults == 0u {
        atomicStore(&summary.excess_query_count, 0u);
        atomicStore(&summary.invalid_query_count, 0u);
        atomicStore(&summary.capped_count, 0u);
        atomicStore(&summary.overfull_count, 0u);
    }
}
