// fill_slots: one invocation copies one point into its slot, or counts it as not valid.
// Reads    0 params; 1 positions; 2 stored_counts; 3 layers; 5 indices, sorted
// Writes   4 summary (atomic); 6 built, its header and slots; 7 words, the slots' layers
// Ensures  a point that is left out, and each spare slot, lies nowhere

#import gridworks::constants::GROUP_SIZE
#import gridworks::neighbours::layout::NeighbourIndex
#import gridworks::neighbours::measure::{NEIGHBOURS_NONE, NEIGHBOURS_NOWHERE}
#import gridworks::neighbours::points::{Point, params, point_at, point_count, summary}
#import gridworks::prelude::{Workgroup, item_index}

@group(0) @binding(5) var<storage, read> indices: array<u32>;
@group(0) @binding(6) var<storage, read_write> built: NeighbourIndex;
@group(0) @binding(7) var<storage, read_write> words: array<u32>;

@compute @workgroup_size(GROUP_SIZE)
fn fill_slots(group: Workgroup, @builtin(local_invocation_index) lane: u32) {
    let slot = item_index(group, lane);
    if slot == 0u {
        var header = params.header;
        header.point_count = point_count();
        built.header = header;
    }
    if slot >= params.slot_capacity {
        return;
    }

    var index = NEIGHBOURS_NONE;
    var point: Point;
    if slot < point_count() {
        index = indices[slot];
        point = point_at(index);
    }
    if point.is_invalid {
        atomicAdd(&summary.invalid_point_count, 1u);
        atomicMax(&summary.inverted_first_invalid, ~index);
    }

    let position = select(point.position, vec3(NEIGHBOURS_NOWHERE), point.layers == 0u);
    built.items[slot] = vec4(bitcast<vec3u>(position), index);
    if params.header.layers_start != NEIGHBOURS_NONE {
        words[params.header.layers_start + slot] = point.layers;
    }
}
