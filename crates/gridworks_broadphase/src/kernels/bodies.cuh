// The caller's bodies, and the exact rule for a pair. `bodies.rs` is the CPU's twin.
#pragma once

#include "grid.cuh"

// These two hold the bits of floats.
struct alignas(8) Aabb {
    int min[3], max[3];
};

struct alignas(16) Traits {
    u32 layers, mask;
    int radius;
    u32 is_static;
};

// Corners and radius as keys.
struct Body {
    int min[3], max[3];
    Traits traits;
};

struct Bodies {
    const Aabb* __restrict__ boxes;
    const Traits* __restrict__ traits;
    u32 has_traits;

    Body at(u32 id) const {
        Aabb aabb = boxes[id];
        Body body = {{}, {}, has_traits ? traits[id] : Traits{1, U32_MAX, 0, 0}};
        body.traits.radius = key_of(body.traits.radius);
        EACH_AXIS {
            body.min[axis] = key_of(aabb.min[axis]);
            body.max[axis] = key_of(aabb.max[axis]);
        }
        return body;
    }
};

// It is present and valid. The key of a NaN lies beyond that of an infinity.
inline bool takes_part(const Body& body) {
    bool is_valid = (u32)body.traits.radius <= MAX_RADIUS_BITS;
    EACH_AXIS
        is_valid &=
            (-INFINITY_KEY <= body.min[axis]) & (body.min[axis] <= body.max[axis]) & (body.max[axis] <= INFINITY_KEY);
    return is_valid & (body.traits.layers != 0);
}

inline int moved(int key, float by) {
    return abs(key) == INFINITY_KEY ? key : key_of(__float_as_int(float_of(key, FLOAT_MAX) + by));
}

// Its bounds with the grid's order of axes, still without a tag.
inline Entry entry_of(const Body& body, u32 id, u32 sweep_axis) {
    Entry entry = {{}, id, {}, 0};
    EACH_AXIS {
        entry.min[axis] = turned(body.min, axis, sweep_axis);
        entry.max[axis] = turned(body.max, axis, sweep_axis);
    }
    if (body.traits.radius != 0) {
        EACH_AXIS {
            entry.min[axis] = moved(entry.min[axis], -__int_as_float(body.traits.radius));
            entry.max[axis] = moved(entry.max[axis], __int_as_float(body.traits.radius));
        }
    }
    return entry;
}

inline u64 mantissa_square(u32 bits, u32 shift) {
    u64 mantissa = ((bits & 0x7fffff) | 0x800000) >> min(shift, 31u);
    return mantissa * mantissa;
}

// Whether layers and radii allow a pair of two valid bodies whose bounds overlap.
inline bool accepts(const Body& a, const Body& b) {
    if (!(a.traits.layers & b.traits.mask) || !(b.traits.layers & a.traits.mask)) return false;
    u32 reach = __float_as_uint(__int_as_float(a.traits.radius) + __int_as_float(b.traits.radius));
    u64 square = 0;
    bool is_near = true;
    EACH_AXIS {
        int low = min(a.max[axis], b.max[axis]), high = max(a.min[axis], b.min[axis]);
        u32 gap = low < high ? __float_as_uint(float_of(high, FLOAT_MAX) - float_of(low, FLOAT_MAX)) : 0;
        u32 exponent = gap >> 23 & 0xff;
        is_near &= exponent <= reach >> 23;
        if (exponent != 0) square += mantissa_square(gap, (reach >> 23) - exponent);
    }
    return is_near && square <= mantissa_square(reach, 0);
}
