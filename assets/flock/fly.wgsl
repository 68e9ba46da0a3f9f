// Moves each boid as it has been steered. In the first frame, it places them along the ribbon.

#import "flock/boid.wgsl"::{Boid, Settings, TAU, course_at, noise, place_in, section_at}

@group(0) @binding(0) var<uniform> settings: Settings;
@group(0) @binding(1) var<storage, read> accelerations: array<vec3f>;
@group(0) @binding(2) var<storage, read_write> boids: array<Boid>;

fn new_boid(index: u32) -> Boid {
    let angle = TAU * noise(index, 0u);
    let turn = TAU * noise(index, 1u);
    let across = sqrt(noise(index, 2u)) * vec2(cos(turn), sin(turn));
    let position = place_in(section_at(settings, angle, 0.0), across);
    return Boid(position, course_at(settings, angle, across));
}

@compute @workgroup_size(128)
fn fly(@builtin(global_invocation_id) id: vec3u) {
    let index = id.x;
    if index >= settings.count {
        return;
    }

    var boid = boids[index];
    // The buffer starts as zeros, and no boid ever stands still.
    if all(boid.velocity == vec3(0.0)) {
        boid = new_boid(index);
    }
    boid.velocity += accelerations[index] * settings.step_seconds;
    boid.position += boid.velocity * settings.step_seconds;
    boids[index] = boid;
}
