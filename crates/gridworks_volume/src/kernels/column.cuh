// What the volume's kernels share. On the device, `Column` is eight 16-bit halves of a uint4.
#pragma once

struct Region {
    u32 corner[2], size[2];
};

struct Column {
    int bottom;
    u32 last, hollow_first, hollow_count, id, roof_id, roof_first, step;
};

inline uint4 pack_column(Column own) {
    return {(own.bottom & 0xffff) | own.last << 16, own.hollow_first | own.hollow_count << 16,
            own.id | own.roof_id << 16, own.roof_first | own.step << 16};
}

inline Column unpack_column(uint4 packed) {
    return {(short)packed.x,   packed.x >> 16, packed.y & 0xffff, packed.y >> 16,
            packed.z & 0xffff, packed.z >> 16, packed.w & 0xffff, packed.w >> 16};
}

inline uint2 texel_of(Region region, u32 column) {
    return {region.corner[0] + column % region.size[0], region.corner[1] + column / region.size[0]};
}
