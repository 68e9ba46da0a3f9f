// What both kernels of a batch bind, after the scene.

struct CastParams {
    ray_count: u32,
    rays_per_group: u32,
    layers: u32,
    any_hit: u32,
}

struct LongRays {
    count: atomic<u32>,
    indices: array<u32>,
}

@group(0) @binding(0) var<uniform> params: CastParams;
@group(0) @binding(6) var<storage, read> rays: array<RayGridRay>;
@group(0) @binding(7) var<storage, read_write> outcomes: array<RayGridHit>;
@group(0) @binding(8) var<storage, read_write> long_rays: LongRays;

