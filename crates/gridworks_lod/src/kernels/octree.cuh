// What the kernels of the build share. A point is a uint4: its position, then its colour. See octree.wgsl.
#pragma once

struct BuildParams {
    u32 point_count, max_leaf_points, voxel_capacity, color_filter, has_intensity, guide_count, stage;
};

struct alignas(16) NodeRecord {
    u32 first_point, point_end, first_stand_in, stand_in_end, children[8];
};

struct Status {
    u32 voxel_count, long_count;
    u32 child_counts[MAX_DEPTH], first_voxels[MAX_DEPTH], voxel_counts[MAX_DEPTH], crowded_counts[MAX_DEPTH];
};

// In the end of a voxel's range of samples: they are points, not voxels.
constexpr u32 FROM_POINTS = 0x80000000u;

// The Morton code of `level_count` levels of a position, 10 at most, from `level` on.
inline u32 interleave(uint4 point, u32 level, u32 level_count) {
    auto spread = [&](u32 along) {
        u32 bits = along << level >> (32 - level_count);
        bits = (bits | bits << 16) & 0x030000ffu;
        bits = (bits | bits << 8) & 0x0300f00fu;
        bits = (bits | bits << 4) & 0x030c30c3u;
        return (bits | bits << 2) & 0x09249249u;
    };
    return spread(point.x) | spread(point.y) << 1 | spread(point.z) << 2;
}

// Words 0 to 2 are the point's 96-bit Morton code, highest first. Word 3 is its colour.
inline u32 key_word(uint4 point, u32 word) {
    if (word == 3) return point.w;
    return interleave(point, 10 * word, 10) << (2 * word + 2) | interleave(point, 10 * word + 10, 2) >> (4 - 2 * word);
}

inline u32 octant_of(uint4 point, u32 level) {
    return point.x << level >> 31 | (point.y << level >> 31) << 1 | (point.z << level >> 31) << 2;
}

// In Morton order, and then by colour. The axis on which two points part first decides, and of several, the last.
inline bool is_before(uint4 a, uint4 b, bool if_equal) {
    u32 x = a.x ^ b.x, y = a.y ^ b.y, z = a.z ^ b.z, parting = __clz(x | y | z);
    if (parting == 32) return a.w == b.w ? if_equal : a.w < b.w;
    return __clz(z) == parting ? a.z < b.z : __clz(y) == parting ? a.y < b.y : a.x < b.x;
}
