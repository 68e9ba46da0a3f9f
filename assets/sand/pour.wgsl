// Adds this frame's grains below three spouts that circle the middle, and resets the gauges.

#import "sand/grain.wgsl"::{Gauges, Grain, Settings, TOP_SPEED, noise}

const STREAM_COUNT: u32 = 3u;
// A stream falls in layers this far apart, as `solver.rs` knows too.
const LAYER_SPACING: f32 = 1.125;
// The seeds of a sunflower with this spacing never overlap.
const SEED_SPACING: f32 = 0.7;
const GOLDEN_ANGLE: f32 = 2.3999632;
const TAU: f32 = 6.2831853;

@group(0) @binding(0) var<uniform> settings: Settings;
@group(0) @binding(1) var<storage, read_write> grains: array<Grain>;
@group(0) @binding(2) var<storage, read_write> gauges: Gauges;

fn around(angle: f32, radius: f32) -> vec3f {
    return radius * vec3(cos(angle), 0.0, sin(angle));
}

fn new_grain(number: u32) -> Grain {
    let layer_size = STREAM_COUNT * settings.stream_size;
    let layer = number / layer_size;
    let stream = number % STREAM_COUNT;
    let seed = f32(number % layer_size / STREAM_COUNT);

    let progress = f32(layer * layer_size) / f32(settings.capacity);
    let stream_radius = SEED_SPACING * sqrt(f32(settings.stream_size));
    let orbit_angle = TAU * (f32(stream) / f32(STREAM_COUNT) + 0.8 * progress);
    let spout = around(orbit_angle, mix(3.6, 1.4, progress) * stream_radius);
    let seed_angle = GOLDEN_ANGLE * seed + TAU * noise(layer, 3u);
    let offset = around(seed_angle, SEED_SPACING * sqrt(seed + 0.5));
    let height = settings.spout_height - settings.fallen_distance + f32(layer) * LAYER_SPACING;

    let id = number + 1u;
    let scatter = 2.0 * vec3(noise(id, 0u), 0.0, noise(id, 1u));
    let velocity = scatter - vec3(0.0, TOP_SPEED, 0.0);
    return Grain(spout + offset + vec3(0.0, height, 0.0), id, velocity, 0u);
}

@compute @workgroup_size(128)
fn pour(@builtin(global_invocation_id) id: vec3u) {
    if id.x == 0u {
        gauges.count = settings.count;
        atomicStore(&gauges.moving_count, 0u);
        atomicStore(&gauges.deepest_overlap, 0u);
        atomicStore(&gauges.pile_height, 0u);
    }
    if id.x < settings.poured_count {
        let number = settings.count - settings.poured_count + id.x;
        grains[number] = new_grain(number);
    }
}
