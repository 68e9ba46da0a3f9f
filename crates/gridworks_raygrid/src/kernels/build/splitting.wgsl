// The parameters of the kernels that bin and split, and the nodes of the octrees.
// `build/gpu/splitting.rs` and `build/lattice.rs` say what each parameter means.

#define_import_path gridworks::raygrid::build::splitting

struct Lattice {
    top_counts: vec3u,
    top_shift: u32,
    margin: vec3i,
    max_depth: u32,
    exponents: vec3i,
    origin: vec3u,
    scale: vec3u,
}

struct SplitParams {
    lattice: Lattice,
    depth_thresholds: array<vec4u, 3>,
    count: u32,
    searched_count: u32,
    depth: u32,
    first_node: u32,
    first_child: u32,
}

@group(0) @binding(0) var<uniform> params: SplitParams;

// A node of an octree. It has the index of its entry, and is stored as a vec4u.
struct OctreeNode {
    // Where the node is among the boxes of its level.
    position: vec3u,
    depth: u32,
    // How many levels are planned below the node. Once it has planned, 0 makes it a leaf.
    planned_depth: u32,
    reference_count: u32,
    // How many of the node's triangles are no larger than it is.
    small_count: u32,
}

// The words of a stored node, and those among them that are counted up with atomics.
const NODE_WORDS: u32 = 4u;
const REFERENCE_COUNT_WORD: u32 = 2u;
const SMALL_COUNT_WORD: u32 = 3u;

// A mark has a bit for each octant that a triangle touches, and this one if it is small there.
const SMALL_MARK: u32 = 0x100u;

// The mark of a reference whose node is not split.
const STAYING_MARK: u32 = 0x200u;

fn pack_node(node: OctreeNode) -> vec4u {
    let first_word = node.position.x | (node.position.y << 16u);
    let second_word = node.position.z | (node.depth << 16u) | (node.planned_depth << 24u);
    return vec4(first_word, second_word, node.reference_count, node.small_count);
}

fn unpack_node(words: vec4u) -> OctreeNode {
    let position = vec3(words.x & 0xffffu, words.x >> 16u, words.y & 0xffffu);
    return OctreeNode(position, (words.y >> 16u) & 0xffu, words.y >> 24u, words.z, words.w);
}

fn octant_position(octant: u32) -> vec3u {
    return (vec3(octant) >> vec3(0u, 1u, 2u)) & vec3(1u);
}
