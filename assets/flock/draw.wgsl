// Draws each boid as a bird of two beating wings, which catch the low sun.

#import bevy_pbr::mesh_functions::get_tag
#import bevy_pbr::mesh_view_bindings::{globals, view}
#import "flock/boid.wgsl"::{Boid, TAU, noise}

const WINGSPAN: f32 = 1.1;
const TOWARDS_SUN: vec3f = vec3(-0.8, -0.15, -0.58);
const PLUMAGE: vec3f = vec3(0.012, 0.01, 0.035);
const SUNLIGHT: vec3f = vec3(0.75, 0.16, 0.06);
const HAZE: vec3f = vec3(0.3, 0.22, 0.36);

struct Wing {
    @builtin(position) position: vec4f,
    @location(0) @interpolate(flat) color: vec3f,
}

@group(#{MATERIAL_BIND_GROUP}) @binding(0) var<storage, read> boids: array<Boid>;
@group(#{MATERIAL_BIND_GROUP}) @binding(1) var<uniform> scale: f32;

// `numbers` holds the vertex's bird within this instance, and its corner.
@vertex
fn vertex(@builtin(instance_index) instance: u32, @location(0) numbers: vec3f) -> Wing {
    let index = get_tag(instance) + u32(numbers.x);
    if index >= arrayLength(&boids) {
        return Wing();
    }
    let boid = boids[index];
    let corner = u32(numbers.y);

    let forwards = normalize(boid.velocity);
    let right = normalize(cross(forwards, vec3(0.0, 1.0, 0.0)));
    let up = cross(right, forwards);
    let beat = 0.25 + 0.7 * sin(TAU * (noise(index, 3u) + 3.0 * globals.time));
    let outwards = select(-1.0, 1.0, corner < 3u) * cos(beat) * right + sin(beat) * up;

    // A wing runs from the beak and the tail to its tip.
    let outline = array(vec2(0.0, 0.28), vec2(0.0, -0.12), vec2(0.5, -0.2))[corner % 3u];
    let position = boid.position + WINGSPAN * (outline.x * outwards + outline.y * forwards);

    let glint = pow(abs(dot(forwards, TOWARDS_SUN)), 6.0) * abs(sin(beat));
    let haze = smoothstep(300.0, 1100.0, distance(position, view.world_position) / scale);
    let color = mix(PLUMAGE + glint * SUNLIGHT, HAZE, haze);
    return Wing(view.clip_from_world * vec4(position, 1.0), color);
}

@fragment
fn fragment(wing: Wing) -> @location(0) vec4f {
    return vec4(wing.color, 1.0);
}
