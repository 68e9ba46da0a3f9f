// split_references: one invocation copies one reference, or hands it to the children of its node.
// Reads    0 params; 1 entries; 2 keys; 3 references; 4 marks; 5 offsets, of what each becomes
// Writes   6 next_keys; 7 next_references; 8 node_words, the counts of the children
// Ensures  references that are still in the order of their triangles

#import gridworks::constants::GROUP_SIZE
#import gridworks::prelude::{Workgroup, item_index}
#import gridworks::raygrid::build::splitting::{
    NODE_WORDS, REFERENCE_COUNT_WORD, SMALL_COUNT_WORD, SMALL_MARK, STAYING_MARK, params,
}
#import gridworks::raygrid::voxel_map::raygrid_entry_index

@group(0) @binding(1) var<storage, read> entries: array<u32>;
@group(0) @binding(2) var<storage, read> keys: array<u32>;
@group(0) @binding(3) var<storage, read> references: array<u32>;
@group(0) @binding(4) var<storage, read> marks: array<u32>;
@group(0) @binding(5) var<storage, read> offsets: array<u32>;
@group(0) @binding(6) var<storage, read_write> next_keys: array<u32>;
@group(0) @binding(7) var<storage, read_write> next_references: array<u32>;
@group(0) @binding(8) var<storage, read_write> node_words: array<atomic<u32>>;

@compute @workgroup_size(GROUP_SIZE)
fn split_references(group: Workgroup, @builtin(local_invocation_index) lane: u32) {
    let index = item_index(group, lane);
    if index >= params.count {
        return;
    }
    let node = keys[index];
    let triangle = references[index];
    let mark = marks[index];
    var offset = offsets[index];
    if mark == STAYING_MARK {
        next_keys[offset] = node;
        next_references[offset] = triangle;
        return;
    }

    let first_child = raygrid_entry_index(entries[node]);
    for (var octants = mark & ~SMALL_MARK; octants != 0u; octants &= octants - 1u) {
        let child = first_child + firstTrailingBit(octants);
        next_keys[offset] = child;
        next_references[offset] = triangle;
        offset++;

        atomicAdd(&node_words[NODE_WORDS * child + REFERENCE_COUNT_WORD], 1u);
        if (mark & SMALL_MARK) != 0u {
            atomicAdd(&node_words[NODE_WORDS * child + SMALL_COUNT_WORD], 1u);
        }
    }
}
