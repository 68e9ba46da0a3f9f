// The twin of rays.wgsl, tree.wgsl and walk.wgsl, which give the reasons.
#pragma once
#include "vectors.cuh"

constexpr u32 NO_LEAF = U32_MAX;

struct alignas(16) Ray {
    Vec3 origin;
    float start;
    Vec3 direction;
    float end;
};

struct alignas(16) Hit {
    Vec3 normal;
    float distance;
    float2 barycentrics;
    u32 triangle, instance;
};

struct alignas(16) Node {
    Vec3 low;
    u32 layers;
    Vec3 high;
    u32 detail;
};

struct alignas(16) TreeHeader {
    u32 leaf_count;
    float slack;
    u32 padding[6];
};

struct alignas(16) Placement {
    float4 rows[3];
    Vec3 corner;
    u32 shift;
    Vec3 voxel_size;
    float margin;
    uint3 top_counts;
    u32 first_entry, instance, first_triangle, triangle_count, padding;
};

struct SceneBuffers {
    const Node* nodes;
    const Placement* placements;
    const u32* words;
    const uint4* cells;
    const float4* triangles;
};

inline Hit no_hit(u32 reason) { return {splat(0), 0, {0, 0}, reason, 0}; }

inline bool replaces(const Hit& hit, float end, u32 instance) { return hit.distance < end || hit.instance < instance; }

inline bool is_valid(const Ray& ray) {
    Vec3 origin = abs(ray.origin), direction = abs(ray.direction);
    float limit = __uint_as_float(MAX_COORDINATE_BITS);
    auto is_in_range = [&](Vec3 v) { return (v.x <= limit) & (v.y <= limit) & (v.z <= limit); };
    bool has_length = greatest(direction) >= __uint_as_float(MIN_DIRECTION_BITS);
    return is_in_range(origin) & is_in_range(direction) & has_length & (ray.start == ray.start) & (ray.end == ray.end);
}

inline Ray with_finite_range(Ray ray) {
    float limit = __uint_as_float(MAX_DISTANCE_BITS);
    return {ray.origin, fminf(fmaxf(ray.start, 0), limit), ray.direction, fminf(fmaxf(ray.end, -1), limit)};
}

struct Heading {
    Vec3 direction, inverse;
    float length;

    explicit Heading(Vec3 given) : length(greatest(abs(given))) {
        float min_slope = __uint_as_float(MIN_SLOPE_BITS);
        auto exact = [&](float own, float scaled) { return fabsf(own) == length ? copysignf(1, own) : scaled; };
        direction = map(given, given * reciprocal(length), exact);
        auto steep = [](float own, float least) { return fabsf(own) < least ? least : own; };
        inverse = reciprocal(map(direction, splat(min_slope), steep));
    }

    float2 clip(Vec3 low, Vec3 high) const {
        return {greatest(min(low * inverse, high * inverse)), least(max(low * inverse, high * inverse))};
    }
};

struct Search {
    u32 node, trail;

    u32 step(const SceneBuffers& scene, const Ray& ray, const Heading& heading, u32 layers) {
        TreeHeader header = load_rows((const TreeHeader*)scene.nodes);
        u32 index = node;
        Node box = load_rows(scene.nodes + index);
        Vec3 low = box.low - ray.origin, high = box.high - ray.origin;
        Vec3 padding = splat(header.slack * greatest(max(-low, high)));
        float2 inside = heading.clip(low - padding, high + padding);
        bool is_in_range = fmaxf(inside.x, ray.start * heading.length) <= fminf(inside.y, ray.end * heading.length);
        bool is_reached = is_in_range & ((box.layers & layers) != 0);
        if (is_reached & (index < header.leaf_count)) {
            float along = box.detail == 0 ? heading.inverse.x : box.detail == 1 ? heading.inverse.y : heading.inverse.z;
            node = 2 * index + (along < 0);
            trail = 2 * trail + 1;
            return NO_LEAF;
        }
        u32 levels = (__ffs(trail) - 1) & 31;
        node = trail == 0 ? 0 : (index >> levels) ^ 1;
        trail = (trail >> levels) ^ 1;
        return is_reached ? index - header.leaf_count : NO_LEAF;
    }

    u32 next_leaf(const SceneBuffers& scene, const Ray& ray, u32 layers, u32 max_nodes) {
        if (load_rows((const TreeHeader*)scene.nodes).leaf_count == 1) {
            node = 0;
            return __ldg(&scene.nodes[1].layers) & layers ? 0 : NO_LEAF;
        }
        Heading heading(ray.direction);
        u32 leaf = NO_LEAF;
#pragma unroll 1
        for (u32 turn = 0; (turn < max_nodes) & (node != 0) & (leaf == NO_LEAF); turn++)
            leaf = step(scene, ray, heading, layers);
        return leaf;
    }
};

struct Walk {
    // The probe.
    Vec3 origin, shear[3];
    float advance, per_length, range_start, range_end;
    // The best crossing.
    float2 barycentrics;
    float time;
    u32 triangle = MISSED;
    // In mirrored voxels.
    Vec3 start, velocity, inverse, at;
    float exit = 0, limit = 0;
    u32 first_entry, top_row, top_rows, top_shift, entry, shift, reference, place = NO_REFERENCES;

    void begin(const SceneBuffers& scene, const Ray& ray, u32 leaf) {
        Placement grid = load_rows(scene.placements + leaf);
        auto turned = [&](Vec3 v) {
            return Vec3{dot(xyz(grid.rows[0]), v), dot(xyz(grid.rows[1]), v), dot(xyz(grid.rows[2]), v)};
        };
        Vec3 local = turned(ray.origin - Vec3{grid.rows[0].w, grid.rows[1].w, grid.rows[2].w});
        Heading heading(turned(ray.direction));
        Vec3 direction = heading.direction;

        Vec3 counts = {float(grid.top_counts.x << grid.shift), float(grid.top_counts.y << grid.shift),
                       float(grid.top_counts.z << grid.shift)};
        float2 inside = heading.clip(grid.corner - local, fma(grid.voxel_size, counts, grid.corner - local));
        advance = fminf(fmaxf(fminf(inside.x, inside.y), 0), __uint_as_float(MAX_DISTANCE_BITS));
        Vec3 main = main_axis(abs(direction), 1);
        shear[2] = main * direction;
        shear[0] = fma(shear[2], splat(-dot(zxy(main), direction)), zxy(main));
        shear[1] = fma(shear[2], splat(-dot(yzx(main), direction)), yzx(main));
        origin = fma(direction, splat(advance), local);
        per_length = reciprocal(heading.length);
        range_start = ray.start;
        range_end = ray.end;
        time = __uint_as_float(0x7f800000);
        triangle = MISSED;

        Vec3 per_unit = reciprocal(grid.voxel_size), in_voxels = (origin - grid.corner) * per_unit;
        inverse = heading.inverse * grid.voxel_size;
        start = by_sign(inverse, -in_voxels, in_voxels);
        velocity = abs(direction) * per_unit;
        Vec3 last = by_sign(inverse, splat(0), counts), first = last - counts;
        float slack = __uint_as_float(RANGE_SLACK_BITS);
        exit = fmaxf(greatest((first - start) * abs(inverse)), ray.start * (1 - slack) * heading.length - advance);
        limit =
            fminf(least((last - start) * abs(inverse)), ray.end * (1 + slack) * heading.length - advance + grid.margin);
        at = min(max(fma(velocity, splat(exit), start), first + splat(0.5f)), last - splat(0.5f));
        first_entry = grid.first_entry;
        top_row = grid.top_counts.x;
        top_rows = grid.top_counts.y;
        top_shift = grid.shift;
        entry = 0;
    }

    bool is_walking() const { return (place != NO_REFERENCES) | (exit < limit); }

    float distance_at(float when) const { return __fmul_rn(__fadd_rn(when, advance), per_length); }

    void test(const SceneBuffers& scene, u32 tested) {
        const float4* corners = scene.triangles + 3 * u64(tested);
        Vec3 a = xyz(__ldg(corners)) - origin, b = xyz(__ldg(corners + 1)) - origin,
             c = xyz(__ldg(corners + 2)) - origin;
        auto sheared = [&](Vec3 column) { return Vec3{dot(a, column), dot(b, column), dot(c, column)}; };
        Vec3 x = sheared(shear[0]), y = sheared(shear[1]);
        Vec3 sides = zxy(x) * yzx(y) - zxy(y) * yzx(x);
        if ((least(sides) < 0) & (greatest(sides) > 0)) return;
        bool straddles = (fmaxf(least(x), least(y)) <= 0) & (fminf(greatest(x), greatest(y)) >= 0);
        Vec3 areas = abs(sides), weights = areas * reciprocal(areas.x + areas.y + areas.z), depths = sheared(shear[2]);
        // Without an area it is NaN, which is in no range.
        float when = fmaf(depths.z - depths.x, weights.z, fmaf(depths.y - depths.x, weights.y, depths.x));
        bool is_better = (when < time) | ((when == time) & (tested < triangle));
        if (straddles & (distance_at(when) >= range_start) & (distance_at(when) <= range_end) & is_better) {
            barycentrics = {weights.y, weights.z};
            time = when;
            triangle = tested;
            limit = fminf(limit, when);
        }
    }

    void move_to(const SceneBuffers& scene, u32 next_place) {
        place = next_place;
        if (place != NO_REFERENCES) reference = __ldg(scene.words + place);
    }

    void enter(const SceneBuffers& scene, uint4 cell) {
        move_to(scene, cell.w);
        auto far_side = [](u32 span, float rising) { return rising > 0 ? float(span >> 16) : -float(span & 0xffff); };
        Vec3 far = {far_side(cell.x, inverse.x), far_side(cell.y, inverse.y), far_side(cell.z, inverse.z)};
        Vec3 times = (far - start) * abs(inverse);
        exit = least(times);
        Vec3 within = min(max(fma(velocity, splat(exit), start), at), far - splat(0.5f)), beyond = far + splat(0.5f);
        at = {times.x > exit ? within.x : beyond.x, times.y > exit ? within.y : beyond.y,
              times.z > exit ? within.z : beyond.z};
    }

    void step(const SceneBuffers& scene) {
        u32 x = fabsf(at.x), y = fabsf(at.y), z = fabsf(at.z);
        if (entry == 0) {
            shift = top_shift;
            entry =
                __ldg(scene.words + (first_entry + (x >> shift) + top_row * ((y >> shift) + top_rows * (z >> shift))));
        }
        if (u32 levels = entry & 3) {
            shift -= levels;
            auto child = [&](u32 along) { return along >> shift & ((1 << levels) - 1); };
            entry = __ldg(scene.words + ((entry >> 2) + (child(x) | (child(y) | child(z) << levels) << levels)));
        }
        if ((entry & 3) == 0) {
            enter(scene, __ldg(scene.cells + (entry >> 2)));
            entry = 0;
        }
    }

    void test_next(const SceneBuffers& scene, bool any_hit) {
        if (place == NO_REFERENCES) return;
        u32 tested = reference & ~LAST_REFERENCE;
        move_to(scene, reference >= LAST_REFERENCE ? NO_REFERENCES : place + 1);
        test(scene, tested);
        if (any_hit & (triangle != MISSED)) stop();
    }

    void stop() {
        place = NO_REFERENCES;
        limit = exit;
    }

    Hit hit(const SceneBuffers& scene, u32 leaf) const {
        auto scaled = [](Vec3 v) { return v * reciprocal(fmaxf(greatest(abs(v)), 1e-37f)); };
        const float4* corners = scene.triangles + 3 * u64(triangle);
        Vec3 a = xyz(__ldg(corners)), own = scaled(cross(xyz(__ldg(corners + 1)) - a, xyz(__ldg(corners + 2)) - a));
        Placement grid = load_rows(scene.placements + leaf);
        Vec3 turned = scaled(
            fma(xyz(grid.rows[2]), splat(own.z), fma(xyz(grid.rows[1]), splat(own.y), xyz(grid.rows[0]) * own.x)));
        Vec3 normal = turned * rsqrtf(fmaxf(dot(turned, turned), 1e-30f));
        return {normal, fabsf(distance_at(time)), barycentrics, triangle - grid.first_triangle, grid.instance};
    }
};
