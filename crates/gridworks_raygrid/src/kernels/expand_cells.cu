// The twin of expand_cells.wgsl, which gives the contract. It takes the very same steps.
#include "prelude.cuh"

constexpr int UNBOUNDED = 0xffff;

struct Layout {
    float3 corner;
    u32 shift;
    float3 voxel_size;
    float margin;
    uint3 top_counts;
    u32 padding;
};

struct ExpandParams {
    Layout grid;
    u32 cell_count, axis, per_primitive, padding;
};

inline uint3 turn(uint3 v, u32 by) { return by == 1 ? uint3{v.y, v.z, v.x} : by == 2 ? uint3{v.z, v.x, v.y} : v; }

// With the axis of the pass first.
struct Box {
    int3 low, high;

    Box(uint3 spans, u32 axis) {
        auto [x, y, z] = turn(spans, axis);
        low = make_int3(x & 0xffff, y & 0xffff, z & 0xffff);
        high = make_int3(x >> 16, y >> 16, z >> 16);
    }
};

struct Growth {
    u32 voxels;
    bool is_full;
};

struct Pass {
    ExpandParams params;
    const u32* entries;
    const uint4* cells;
    const u32* references;
    const uint3* triangle_boxes;

    uint4 owner(uint3 voxel) const {
        u32 shift = params.grid.shift;
        auto index_in = [&](u32 row, u32 rows, u32 mask) {
            return (voxel.x >> shift & mask) + row * ((voxel.y >> shift & mask) + rows * (voxel.z >> shift & mask));
        };
        u32 entry = entries[index_in(params.grid.top_counts.x, params.grid.top_counts.y, U32_MAX)];
        while (u32 levels = entry & 3) {
            shift -= levels;
            entry = entries[(entry >> 2) + index_in(1 << levels, 1 << levels, (1 << levels) - 1)];
        }
        return cells[entry >> 2];
    }

    u32 triangle_at(u32 place) const { return place == NO_REFERENCES ? U32_MAX : references[place] & ~LAST_REFERENCE; }

    u32 after(u32 place) const { return references[place] >= LAST_REFERENCE ? NO_REFERENCES : place + 1; }

    Growth growth_of(uint4 cell, bool upper) const {
        Box own({cell.x, cell.y, cell.z}, params.axis);
        int3 at = {upper ? own.high.x : own.low.x - 1, own.low.y, own.low.z};
        if (u32(at.x) >= turn(params.grid.top_counts, params.axis).x << params.grid.shift) return {};
        int reach = UNBOUNDED, growth = UNBOUNDED, row_end = UNBOUNDED, steps = FACE_STEPS;
        while (at.z < own.high.z) {
            if (--steps < 0) return {};
            uint4 neighbour = owner(turn(make_uint3(at.x, at.y, at.z), 3 - params.axis));
            Box other({neighbour.x, neighbour.y, neighbour.z}, params.axis);
            reach = min(reach, upper ? other.high.x - own.high.x : own.low.x - other.low.x);
            growth = min(growth, reach);

            for (u32 place = neighbour.w, own_place = cell.w; place != NO_REFERENCES;) {
                if (--steps < 0) return {};
                u32 triangle = triangle_at(place), own_triangle = triangle_at(own_place);
                if (own_triangle < triangle) {
                    own_place = after(own_place);
                    continue;
                }
                place = after(place);
                if (own_triangle == triangle) continue;
                if (!params.per_primitive) return {};
                auto [low, high] = Box(triangle_boxes[triangle], params.axis);
                if (low.y < own.high.y && low.z < own.high.z && own.low.y < high.y && own.low.z < high.z) {
                    growth = min(growth, upper ? low.x - own.high.x : own.low.x - high.x);
                    if (growth <= 0) return {};
                }
            }

            at.y = other.high.y;
            row_end = min(row_end, other.high.z);
            if (at.y >= own.high.y) {
                at = {at.x, own.low.y, row_end};
                row_end = UNBOUNDED;
            }
        }
        return {u32(growth), growth == reach};
    }
};

KERNEL expand_cells(ExpandParams params, const u32* __restrict__ entries, const uint4* __restrict__ cells,
                    const u32* __restrict__ references, const uint3* __restrict__ triangle_boxes, uint4* grown,
                    u32* blocked_faces) {
    u32 index = item_index();
    if (index >= params.cell_count) return;
    Pass pass = {params, entries, cells, references, triangle_boxes};
    uint4 cell = cells[index];
    u32 blocked = blocked_faces[index], change = 0;
    for (u32 upper = 0; upper < 2; upper++) {
        u32 face = 1 << (2 * params.axis + upper);
        if (blocked & face) continue;
        Growth growth = pass.growth_of(cell, upper);
        change += upper ? growth.voxels << 16 : -growth.voxels;
        if (!growth.is_full) blocked |= face;
    }
    uint3 changes = turn({change, 0, 0}, 3 - params.axis);
    grown[index] = {cell.x + changes.x, cell.y + changes.y, cell.z + changes.z, cell.w};
    blocked_faces[index] = blocked;
}
