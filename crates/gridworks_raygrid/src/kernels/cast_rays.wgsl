// Casts a batch against one instance. Later instances replace only the hits that they beat.
//
// cast_rays:       one invocation takes one ray through the grid, unless that takes very long.
// cast_long_rays:  one workgroup tests one such ray against every triangle. One invocation would hold up
//                  the rest, and software Vulkan would cut its loop short.
// Reads    0 params; 1 entries; 2 cells; 3 references; 4 triangles; 5 rays
// Writes   6 hits; 7 long_rays
// Expects  long_rays.count cleared to zero

struct CastParams {
    grid: Layout,
    local_from_world: mat4x4f,
    ray_count: u32,
    triangle_count: u32,
    instance: u32,
    any_hit: u32,
}

struct LongRays {
    count: atomic<u32>,
    indices: array<u32>,
}

@group(0) @binding(0) var<uniform> params: CastParams;
@group(0) @binding(5) var<storage, read> rays: array<Ray>;
@group(0) @binding(6) var<storage, read_write> hits: array<Hit>;
@group(0) @binding(7) var<storage, read_write> long_rays: LongRays;

const MAX_STEPS: u32 = 50000u;

var<workgroup> long_count: u32;
var<workgroup> bests: array<Best, GROUP_SIZE>;

fn has_earlier_hit(index: u32) -> bool {
    return params.instance != 0u && hits[index].triangle < TOO_LONG;
}

fn local_ray(index: u32) -> Ray {
    let ray = rays[index];
    var local = Ray((params.local_from_world * vec4(ray.origin, 1.0)).xyz, ray.start, (params.local_from_world * vec4(ray.direction, 0.0)).xyz, ray.end);
    if has_earlier_hit(index) {
        local.end = hits[index].distance;
    }
    return local;
}

fn unit(v: vec3f) -> vec3f {
    // Scaled first, since the square of its length may not fit a float.
    let size = greatest(abs(v));
    return select(vec3(0.0), normalize(v / size), size > 0.0);
}

fn report(index: u32, probe: Probe, best: Best) {
    if best.triangle >= TOO_LONG {
        if params.instance == 0u || best.triangle == BAD_RAY {
            hits[index] = Hit(vec3(0.0), 0.0, vec2(0.0), best.triangle, 0u);
        }
        return;
    }
    let distance = max((best.time + probe.advance) / probe.length, 0.0);
    if !has_earlier_hit(index) || distance < hits[index].distance {
        let corners = triangles[best.triangle];
        let normal = unit(cross((corners[1] - corners[0]).xyz, (corners[2] - corners[0]).xyz));
        hits[index] = Hit(unit((vec4(normal, 0.0) * params.local_from_world).xyz), distance, best.barycentrics, best.triangle, params.instance);
    }
}

@compute @workgroup_size(GROUP_SIZE)
fn cast_rays(at: Invocation) {
    let index = item_index(at);
    if index >= params.ray_count {
        return;
    }
    if params.instance != 0u && (hits[index].triangle == BAD_RAY || (params.any_hit != 0u && has_earlier_hit(index))) {
        return;
    }
    let ray = local_ray(index);
    if !is_valid(rays[index]) || !is_valid(ray) {
        report(index, Probe(), Best(vec2(0.0), 0.0, BAD_RAY));
        return;
    }
    let probe = probe_of(ray);
    let best = traverse(probe, params.any_hit != 0u, MAX_STEPS);
    if best.triangle == TOO_LONG {
        long_rays.indices[atomicAdd(&long_rays.count, 1u)] = index;
    } else {
        report(index, probe, best);
    }
}

@compute @workgroup_size(GROUP_SIZE)
fn cast_long_rays(at: Invocation) {
    if at.lane == 0u {
        long_count = atomicLoad(&long_rays.count);
    }
    if group_index(at) >= workgroupUniformLoad(&long_count) {
        return;
    }
    // Both kernels have one list of bindings, so this one names those that it has no use for.
    _ = owner(vec3(0u)).w + references[0];
    let index = long_rays.indices[group_index(at)];
    let probe = probe_of(local_ray(index));
    var best = Best(vec2(0.0), probe.end, MISSED);
    for (var triangle = at.lane; triangle < params.triangle_count; triangle += GROUP_SIZE) {
        best = test_triangle(probe, triangle, best);
    }
    bests[at.lane] = best;
    workgroupBarrier();
    if at.lane == 0u {
        for (var lane = 1u; lane < GROUP_SIZE; lane++) {
            if is_better(bests[lane].time, bests[lane].triangle, best) {
                best = bests[lane];
            }
        }
        report(index, probe, best);
    }
}
