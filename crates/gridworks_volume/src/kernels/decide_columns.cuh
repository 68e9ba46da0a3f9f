// Decides which voxels each texel has.
#pragma once

#include "column.cuh"

struct DecideParams {
    Region region, stored;
    u32 map_size[2], shell, first_building_id, facade_class, roof_offset, coarse_scales, column_count;
};

struct Texel {
    int bottom, top;
    u32 id;
    bool present;
};

struct Maps {
    const DecideParams& params;
    const uint2* __restrict__ texels;
    const u32* __restrict__ scales;

    // A coordinate below zero has wrapped, and so is outside too.
    bool holds(u32 x, u32 y) const { return x < params.map_size[0] && y < params.map_size[1]; }

    Texel texel_at(u32 x, u32 y) const {
        const Region& stored = params.stored;
        uint2 packed =
            holds(x, y) ? __ldg(&texels[(y - stored.corner[1]) * stored.size[0] + (x - stored.corner[0])]) : uint2{};
        return {(short)packed.x, (int)packed.x >> 16, packed.y & 0xffff, packed.y > 0xffff};
    }

    u32 class_of(u32 id) const { return id < params.first_building_id ? id : params.facade_class; }

    u32 scale_of(Texel texel) const { return __ldg(&scales[min(texel.id, params.first_building_id)]); }

    u32 roof_id(u32 id) const { return id + (class_of(id) == params.facade_class ? params.roof_offset : 0); }

    Column outline(u32 x, u32 y) const {
        Texel own = texel_at(x, y);
        if (!own.present) return {};
        u32 scale = scale_of(own);
        bool wall = min(x, y) < scale || !holds(x + scale + 1, y + scale + 1);
#pragma unroll
        for (u32 i = 0; i < 9; i++) {
            Texel other = texel_at(x + (i % 3 - 1) * scale, y + (i / 3 - 1) * scale);
            wall |= (other.top != own.top) | (other.id != own.id);
        }
        u32 last = (u32)(own.top - own.bottom) / scale;
        return {own.bottom, last, 0, wall ? 0 : last, own.id, roof_id(own.id), last, scale};
    }

    // The texel that fills a column once scales are applied.
    Texel sampled(u32 x, u32 y) const {
        Texel source = texel_at(x, y);
        if (params.coarse_scales == 0 || !holds(x, y)) return source;
        auto first_of_block = [&](u32 scale) { return texel_at(x - x % scale, y - y % scale); };
        if (source.present) {
            Texel first = first_of_block(scale_of(source));
            if (first.present && class_of(first.id) == class_of(source.id)) source = first;
        }
        for (u32 rest = params.coarse_scales; rest != 0 && !source.present; rest ^= 1u << highest_bit(rest)) {
            Texel first = first_of_block(highest_bit(rest) + 1);
            if (first.present && scale_of(first) == highest_bit(rest) + 1) source = first;
        }
        // Raised by whole blocks first, so that the remainder is of a number above zero.
        u32 scale = scale_of(source);
        auto block_start = [&](int height) { return height - (int)((height + 32768 * scale) % scale); };
        return {max(block_start(source.bottom), -32768), min(block_start(source.top) + (int)scale - 1, 32767),
                source.id, source.present};
    }

    Column filled(u32 x, u32 y) const {
        Texel own = sampled(x, y);
        if (!own.present) return {};
        int low = own.bottom + 1, high = own.top - 1;
        bool hollow = params.shell == EXPOSED;
#pragma unroll 1
        for (u32 side = 0; side < 4 && hollow; side++) {
            u32 step = side % 2 * 2 - 1;
            Texel other = sampled(side < 2 ? x + step : x, side < 2 ? y : y + step);
            low = max(low, other.bottom);
            high = min(high, other.top);
            hollow = other.present && low <= high;
        }
        u32 last = own.top - own.bottom, hollow_first = hollow ? low - own.bottom : 0,
            hollow_count = hollow ? high - low + 1 : 0;
        return {
            own.bottom, last, hollow_first, hollow_count, own.id, roof_id(own.id), last - min(last, scale_of(own) - 1),
            1};
    }
};

KERNEL decide_columns(DecideParams params, const uint2* texels, const u32* scales, uint4* columns, u32* voxel_counts) {
    u32 index = item_index();
    if (index >= params.column_count) return;
    Maps maps = {params, texels, scales};
    uint2 texel = texel_of(params.region, index);
    Column column = params.shell == OUTLINE ? maps.outline(texel.x, texel.y) : maps.filled(texel.x, texel.y);
    columns[index] = pack_column(column);
    voxel_counts[index] = column.id == 0 ? 0 : column.last + 1 - column.hollow_count;
}
