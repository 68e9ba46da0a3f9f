// The children of a tree of boxes, and the stack with which to search one, nearest first. It binds
// no buffer. `box_tree/node.rs` is the CPU's twin, and describes the tree.

#define_import_path gridworks::raygrid::box_tree

#import gridworks::constants::{RAYGRID_COUNT_BITS, RAYGRID_LEAF_BIT, RAYGRID_STACK_DEPTH}

// A node is this many rows of four words: the children's low sides along x, y and z, their high
// sides, the children themselves, and padding.
const RAYGRID_NODE_ROWS: u32 = 8u;
const RAYGRID_HIGH_ROW: u32 = 3u;
const RAYGRID_CHILDREN_ROW: u32 = 6u;

// A leaf without slots.
const RAYGRID_NO_CHILD: u32 = RAYGRID_LEAF_BIT;

const RAYGRID_COUNT_MASK: u32 = (1u << RAYGRID_COUNT_BITS) - 1u;

// The low bits of a stack's entry: the places of up to three children, under a leading 1.
const RAYGRID_PLACES_BITS: u32 = 7u;
const RAYGRID_PLACES_MASK: u32 = (1u << RAYGRID_PLACES_BITS) - 1u;

// An entry for each node that has children left for later: the node's index with their places, and
// the bits of their least key. WGSL zeroes a stack whenever it is declared, so it is kept small.
// It is no struct, since FXC cannot write to an array in one at an index that varies.
alias RayGridStack = array<vec2u, RAYGRID_STACK_DEPTH>;

// A child that comes off a stack.
struct RayGridPopped {
    node: u32,
    // Which of the node's children it is, from 0 to 3.
    place: u32,
    // This is false if its key is beyond the limit. Its later siblings are then dropped too.
    is_wanted: bool,
}

fn raygrid_leaf(first_slot: u32, slot_count: u32) -> u32 {
    return RAYGRID_LEAF_BIT | (first_slot << RAYGRID_COUNT_BITS) | slot_count;
}

fn raygrid_is_leaf(child: u32) -> bool {
    return child >= RAYGRID_LEAF_BIT;
}

fn raygrid_first_slot(leaf: u32) -> u32 {
    return (leaf & ~RAYGRID_LEAF_BIT) >> RAYGRID_COUNT_BITS;
}

fn raygrid_slot_count(leaf: u32) -> u32 {
    return leaf & RAYGRID_COUNT_MASK;
}

// What is left of a leaf after its first slot.
fn raygrid_rest_of_leaf(leaf: u32) -> u32 {
    return leaf + RAYGRID_COUNT_MASK;
}

// Whether a child is a leaf that has no slots left.
fn raygrid_is_spent(child: u32) -> bool {
    return (child & (RAYGRID_LEAF_BIT | RAYGRID_COUNT_MASK)) == RAYGRID_LEAF_BIT;
}

fn raygrid_child_at(children: vec4u, place: u32) -> u32 {
    let pair = select(children.xy, children.zw, (place & 2u) != 0u);
    return select(pair.x, pair.y, (place & 1u) != 0u);
}

fn raygrid_sorted(keys: vec4u) -> vec4u {
    let lesser = min(keys.xz, keys.yw);
    let greater = max(keys.xz, keys.yw);
    let middle = vec2(max(lesser.x, lesser.y), min(greater.x, greater.y));
    return vec4(
        min(lesser.x, lesser.y),
        min(middle.x, middle.y),
        max(middle.x, middle.y),
        max(greater.x, greater.y),
    );
}

// Gives the child with the least key among those that the query meets, or RAYGRID_NO_CHILD, and
// stacks the others. `depth` counts the stack's entries. No key may be negative.
fn raygrid_choose_child(
    stack: ptr<function, RayGridStack>,
    depth: ptr<function, u32>,
    node: u32,
    children: vec4u,
    keys: vec4f,
    is_met: vec4<bool>,
) -> u32 {
    // A key gives up its sign, and its two lowest bits for the child's place.
    let unmet = 0xffffffffu;
    let placed_keys = (bitcast<vec4u>(keys) & vec4(0x7ffffffcu)) | vec4(0u, 1u, 2u, 3u);
    let sorted = raygrid_sorted(select(vec4(unmet), placed_keys, is_met));

    if sorted.y != unmet {
        var places = select(4u | (sorted.w & 3u), 1u, sorted.w == unmet);
        places = select(4u * places + (sorted.z & 3u), 1u, sorted.z == unmet);
        places = 4u * places + (sorted.y & 3u);
        (*stack)[*depth] = vec2((node << RAYGRID_PLACES_BITS) | places, sorted.y & ~3u);
        *depth += 1u;
    }
    return select(raygrid_child_at(children, sorted.x), RAYGRID_NO_CHILD, sorted.x == unmet);
}

// Takes the next child off a stack that is not empty.
fn raygrid_pop_child(
    stack: ptr<function, RayGridStack>,
    depth: ptr<function, u32>,
    limit: f32,
) -> RayGridPopped {
    let entry = (*stack)[*depth - 1u];
    let is_wanted = bitcast<f32>(entry.y) <= limit;
    let later_places = (entry.x & RAYGRID_PLACES_MASK) >> 2u;
    if is_wanted & (later_places != 1u) {
        let node_bits = entry.x & ~RAYGRID_PLACES_MASK;
        (*stack)[*depth - 1u] = vec2(node_bits | later_places, entry.y);
    } else {
        *depth -= 1u;
    }
    return RayGridPopped(entry.x >> RAYGRID_PLACES_BITS, entry.x & 3u, is_wanted);
}
