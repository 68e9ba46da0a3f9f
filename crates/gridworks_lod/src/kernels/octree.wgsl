// What the kernels of the build share. A point is a vec4u: its position, then its colour.

struct BuildParams {
    point_count: u32,
    max_leaf_points: u32,
    voxel_capacity: u32,
    color_filter: u32,
    has_intensity: u32,
    guide_count: u32,
    // The level of the octree, or the word of the sort key, that this launch is about.
    stage: u32,
}

struct NodeRecord {
    first_point: u32,
    point_end: u32,
    first_stand_in: u32,
    stand_in_end: u32,
    // 0 where there is none.
    children: array<u32, 8>,
}

struct Status {
    // Counts the voxels that did not fit, too.
    voxel_count: u32,
    long_count: atomic<u32>,
    // For each level: the nodes one level down, its voxels, and those of them with many samples.
    child_counts: array<atomic<u32>, MAX_DEPTH>,
    first_voxels: array<u32, MAX_DEPTH>,
    voxel_counts: array<u32, MAX_DEPTH>,
    crowded_counts: array<atomic<u32>, MAX_DEPTH>,
}

// In the end of a voxel's range of samples: they are points, not voxels.
const FROM_POINTS: u32 = 0x80000000u;

@group(0) @binding(0) var<uniform> params: BuildParams;

// The Morton code of three numbers below 1024.
fn interleave(cell: vec3u) -> u32 {
    var spread = (cell | (cell << vec3(16u))) & vec3(0x030000ffu);
    spread = (spread | (spread << vec3(8u))) & vec3(0x0300f00fu);
    spread = (spread | (spread << vec3(4u))) & vec3(0x030c30c3u);
    spread = (spread | (spread << vec3(2u))) & vec3(0x09249249u);
    return spread.x | (spread.y << 1u) | (spread.z << 2u);
}

// Words 0 to 2 are the point's 96-bit Morton code, highest first. Word 3 is its colour, and its intensity comes last.
fn key_word(point: vec4u, word: u32) -> u32 {
    if word == 3u {
        return point.w;
    }
    let here = interleave((point.xyz << vec3(10u * word)) >> vec3(22u));
    let next = interleave((point.xyz << vec3(10u * word + 10u)) >> vec3(22u));
    return (here << (2u * word + 2u)) | (next >> (28u - 2u * word));
}

fn octant_of(position: vec3u, level: u32) -> u32 {
    return dot((position << vec3(level)) >> vec3(31u), vec3(1u, 2u, 4u));
}
