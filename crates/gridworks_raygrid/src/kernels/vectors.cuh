// As much of WGSL's vec3f as the ray kernels use.
#pragma once
#include "prelude.cuh"

struct Vec3 {
    float x, y, z;
};

template <class Each> inline Vec3 map(Vec3 a, Vec3 b, Each each) {
    return {each(a.x, b.x), each(a.y, b.y), each(a.z, b.z)};
}

inline Vec3 splat(float value) { return {value, value, value}; }
inline Vec3 xyz(float4 v) { return {v.x, v.y, v.z}; }
inline Vec3 yzx(Vec3 v) { return {v.y, v.z, v.x}; }
inline Vec3 zxy(Vec3 v) { return {v.z, v.x, v.y}; }
inline Vec3 abs(Vec3 v) { return {fabsf(v.x), fabsf(v.y), fabsf(v.z)}; }
inline Vec3 min(Vec3 a, Vec3 b) {
    return map(a, b, [](float a, float b) { return fminf(a, b); });
}
inline Vec3 max(Vec3 a, Vec3 b) {
    return map(a, b, [](float a, float b) { return fmaxf(a, b); });
}
inline float least(Vec3 v) { return fminf(fminf(v.x, v.y), v.z); }
inline float greatest(Vec3 v) { return fmaxf(fmaxf(v.x, v.y), v.z); }

// The compiler never fuses these, so the same numbers always round alike: a corner, say, in every triangle that shares
// it.
inline Vec3 operator+(Vec3 a, Vec3 b) {
    return map(a, b, [](float a, float b) { return __fadd_rn(a, b); });
}
inline Vec3 operator*(Vec3 a, Vec3 b) {
    return map(a, b, [](float a, float b) { return __fmul_rn(a, b); });
}
inline Vec3 operator-(Vec3 v) { return {-v.x, -v.y, -v.z}; }
inline Vec3 operator-(Vec3 a, Vec3 b) { return a + -b; }
inline Vec3 operator*(Vec3 v, float scale) { return v * splat(scale); }
inline Vec3 fma(Vec3 a, Vec3 b, Vec3 c) { return {fmaf(a.x, b.x, c.x), fmaf(a.y, b.y, c.y), fmaf(a.z, b.z, c.z)}; }
inline float dot(Vec3 a, Vec3 b) { return fmaf(a.z, b.z, fmaf(a.y, b.y, __fmul_rn(a.x, b.x))); }
inline Vec3 cross(Vec3 a, Vec3 b) { return yzx(a) * zxy(b) - zxy(a) * yzx(b); }

// `if_above` on each axis on which `test` is above zero.
inline Vec3 by_sign(Vec3 test, Vec3 otherwise, Vec3 if_above) {
    return {test.x > 0 ? if_above.x : otherwise.x, test.y > 0 ? if_above.y : otherwise.y,
            test.z > 0 ? if_above.z : otherwise.z};
}

// The first axis on which `v` is `value`, or else the last.
inline Vec3 main_axis(Vec3 v, float value) {
    bool is_x = v.x == value, is_y = !is_x & (v.y == value);
    return {float(is_x), float(is_y), float(!is_x & !is_y)};
}

// One instruction, and within one step of a float, which the margins cover.
inline float reciprocal(float value) {
    float result;
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(value));
    return result;
}

inline Vec3 reciprocal(Vec3 v) { return {reciprocal(v.x), reciprocal(v.y), reciprocal(v.z)}; }

// A struct of whole 16-byte rows, in as few loads.
template <class T> inline T load_rows(const T* from) {
    T value;
#pragma unroll
    for (u32 row = 0; row < sizeof(T) / 16; row++) ((uint4*)&value)[row] = __ldg((const uint4*)from + row);
    return value;
}
