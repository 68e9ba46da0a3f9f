// One ray through one grid. `cast.rs` is the CPU's twin.

struct Ray {
    origin: vec3f,
    start: f32,
    direction: vec3f,
    end: f32,
}

struct Hit {
    normal: vec3f,
    distance: f32,
    barycentrics: vec2f,
    triangle: u32,
    instance: u32,
}

// A ray that starts near the grid, where its rounding stays within the margin, and whose direction's
// largest component is 1 or -1. Times are distances along that.
struct Probe {
    origin: vec3f,
    direction: vec3f,
    inverse: vec3f,
    // Its columns shear space so that the ray runs from the origin along the third.
    shear: mat3x3f,
    // A distance along the caller's ray is `(time + advance) / length`.
    advance: f32,
    length: f32,
    start: f32,
    end: f32,
}

// Until there is a hit, its time is the end of the range.
struct Best {
    barycentrics: vec2f,
    time: f32,
    triangle: u32,
}

@group(0) @binding(4) var<storage, read> triangles: array<array<vec4f, 3>>;

fn least(v: vec3f) -> f32 {
    return min(min(v.x, v.y), v.z);
}

fn greatest(v: vec3f) -> f32 {
    return max(max(v.x, v.y), v.z);
}

// On the bits, since a device may assume that there is no NaN.
fn is_valid(ray: Ray) -> bool {
    let origin = bitcast<vec3u>(ray.origin) & vec3(0x7fffffffu);
    let direction = bitcast<vec3u>(ray.direction) & vec3(0x7fffffffu);
    let range = bitcast<vec2u>(vec2(ray.start, ray.end)) & vec2(0x7fffffffu);
    return all(max(origin, direction) <= vec3(MAX_COORDINATE_BITS)) && any(direction >= vec3(MIN_DIRECTION_BITS)) && all(range <= vec2(0x7f800000u));
}

// The bits of floats above zero are in their order, infinity included.
fn finite_distance(distance: f32, if_negative: f32) -> f32 {
    let bits = bitcast<u32>(distance);
    return select(bitcast<f32>(min(bits & 0x7fffffffu, MAX_DISTANCE_BITS)), if_negative, bits > 0x80000000u);
}

// When a line enters the grid and when it leaves.
fn clip(origin: vec3f, inverse: vec3f) -> vec2f {
    let to_corner = params.grid.corner - origin;
    let low = to_corner * inverse;
    let high = (to_corner + params.grid.voxel_size * vec3f(voxel_counts())) * inverse;
    return vec2(greatest(min(low, high)), least(max(low, high)));
}

fn probe_of(ray: Ray) -> Probe {
    let sizes = abs(ray.direction);
    let length = greatest(sizes);
    let main = select(select(vec3(0.0, 0.0, 1.0), vec3(0.0, 1.0, 0.0), sizes.y == length), vec3(1.0, 0.0, 0.0), sizes.x == length);
    let direction = select(ray.direction / length, sign(ray.direction), sizes == vec3(length));
    let min_slope = vec3(bitcast<f32>(MIN_SLOPE_BITS));
    let inverse = 1.0 / select(direction, min_slope, abs(direction) < min_slope);
    let inside = clip(ray.origin, inverse);
    let advance = clamp(min(inside.x, inside.y), 0.0, bitcast<f32>(MAX_DISTANCE_BITS));
    let along = main * direction;
    let shear = mat3x3(main.zxy - along * dot(main.zxy, direction), main.yzx - along * dot(main.yzx, direction), along);
    let range = vec2(finite_distance(ray.start, 0.0), finite_distance(ray.end, -1.0)) * length - advance;
    return Probe(ray.origin + direction * advance, direction, inverse, shear, advance, length, range.x, range.y);
}

fn is_better(time: f32, triangle: u32, best: Best) -> bool {
    return (time < best.time) | ((time == best.time) & (triangle < best.triangle));
}

// Spelled out, so that a corner comes out the same in every triangle that shares it.
fn sheared(v: vec3f, column: vec3f) -> f32 {
    return fma(v.z, column.z, fma(v.y, column.y, v.x * column.x));
}

fn test_triangle(probe: Probe, triangle: u32, best: Best) -> Best {
    let a = triangles[triangle][0].xyz - probe.origin;
    let b = triangles[triangle][1].xyz - probe.origin;
    let c = triangles[triangle][2].xyz - probe.origin;
    // From here on, a vector holds one number for each corner.
    let x = vec3(sheared(a, probe.shear[0]), sheared(b, probe.shear[0]), sheared(c, probe.shear[0]));
    let y = vec3(sheared(a, probe.shear[1]), sheared(b, probe.shear[1]), sheared(c, probe.shear[1]));
    // Each edge's side comes from comparing two products, which no fused subtraction can round unevenly.
    let left = x.zxy * y.yzx;
    let right = y.zxy * x.yzx;
    if any(left < right) & any(left > right) {
        return best;
    }
    // Products that round to a tie would let a sliver be hit anywhere along its line.
    let straddles = (max(least(x), least(y)) <= 0.0) & (min(greatest(x), greatest(y)) >= 0.0);
    let areas = select(abs(left - right), vec3(0.0), left == right);
    let area = areas.x + areas.y + areas.z;
    if !(straddles & (area > 0.0)) {
        return best;
    }
    let weights = areas.yz / area;
    let depth = dot(a, probe.shear[2]);
    let time = depth + dot(vec2(dot(b, probe.shear[2]), dot(c, probe.shear[2])) - depth, weights);
    if (time >= probe.start) & is_better(time, triangle, best) {
        return Best(weights, time, triangle);
    }
    return best;
}

// Gives up with a `triangle` of TOO_LONG once it has taken `max_steps` turns of its loops.
fn traverse(probe: Probe, any_hit: bool, max_steps: u32) -> Best {
    var best = Best(vec2(0.0), probe.end, MISSED);
    let inside = clip(probe.origin, probe.inverse);
    let enter = max(inside.x, probe.start);
    if enter > min(inside.y, probe.end) {
        return best;
    }
    let origin = probe.origin - params.grid.corner;
    let start = origin / params.grid.voxel_size;
    let velocity = probe.direction / params.grid.voxel_size;
    let rising = probe.inverse > vec3(0.0);
    let last = vec3f(voxel_counts() - 1u);

    var voxel = vec3i(clamp(start + velocity * enter, vec3(0.0), last));
    var steps = 0u;
    loop {
        let cell = owner(vec3u(voxel));
        let far = vec3i(select(cell.xyz & vec3(0xffffu), cell.xyz >> vec3(16u), rising));
        let times = (vec3f(far) * params.grid.voxel_size - origin) * probe.inverse;
        let exit = least(times);
        let next = select(vec3i(clamp(start + velocity * exit, vec3(0.0), last)), far - vec3i(!rising), times <= vec3(exit));
        // No step goes against the ray, and one axis always moves on, so the walk ends.
        voxel = select(min(voxel, next), max(voxel, next), rising);

        // The lookup turns its own loop up to 5 times.
        steps += 8u;
        for (var place = cell.w; place != NO_REFERENCES && steps < max_steps; steps++) {
            let reference = references[place];
            place = next_place(place, reference);
            best = test_triangle(probe, reference & ~LAST_REFERENCE, best);
        }
        if (steps >= max_steps) | (best.time <= exit) | (any_hit & (best.triangle != MISSED)) | any(vec3u(voxel) >= voxel_counts()) {
            break;
        }
    }
    best.triangle = select(best.triangle, TOO_LONG, steps >= max_steps);
    return best;
}
