// Steers each boid by those that it sees (Reynolds, "Flocks, herds and schools", 1987).

#import gridworks::neighbours::{
    neighbours_index_of, neighbours_next_group, neighbours_next_in_group, neighbours_query_of,
    neighbours_within,
}
#import "flock/boid.wgsl"::{Boid, CRUISING_SPEED, Settings, course_at, place_in, section_at}

// A boid shies from any other that is nearer than this.
const ELBOW_ROOM: f32 = 1.8;

// How strongly each rule steers.
const SEPARATION: f32 = 120.0;
const ALIGNMENT: f32 = 5.0;
const COHESION: f32 = 24.0;
const HOMING: f32 = 0.9;
const FOLLOWING: f32 = 1.0;
const PACING: f32 = 0.3;

@group(0) @binding(0) var<uniform> settings: Settings;
@group(0) @binding(1) var<storage, read> boids: array<Boid>;
@group(0) @binding(2) var<storage, read_write> accelerations: array<vec3f>;

fn flocking(slot: u32, boid: Boid) -> vec3f {
    var count = 0.0;
    var offset_sum = vec3(0.0);
    var velocity_sum = vec3(0.0);
    var shove = vec3(0.0);

    var search = neighbours_within(neighbours_query_of(slot));
    while neighbours_next_group(&search) {
        while neighbours_next_in_group(&search) {
            let offset = search.found.position - boid.position;
            let distance = max(sqrt(search.found.distance_squared), 1e-3);
            count += 1.0;
            offset_sum += offset;
            velocity_sum += boids[search.found.index].velocity - boid.velocity;
            shove -= offset / distance * saturate(1.0 - distance / ELBOW_ROOM);
        }
    }
    let pull = (COHESION * offset_sum + ALIGNMENT * velocity_sum) / max(count, 1.0);
    return SEPARATION * shove + pull;
}

// Leads a boid along the ribbon, and back to it if it has strayed.
fn guidance(boid: Boid) -> vec3f {
    let angle = atan2(boid.position.z, boid.position.x);
    let section = section_at(settings, angle, 0.0);
    let offset = boid.position - section.middle;
    let across = vec2(
        dot(offset, section.wide_axis) / dot(section.wide_axis, section.wide_axis),
        dot(offset, section.thin_axis) / dot(section.thin_axis, section.thin_axis),
    );
    let inside = across / max(length(across), 1.0);
    let way_back = place_in(section, inside) - boid.position;
    let course = course_at(settings, angle, inside) - boid.velocity;
    return (FOLLOWING * course + HOMING * way_back / settings.scale) / settings.scale;
}

// Invocations take slots, not indices, so that those side by side look at the same boids.
@compute @workgroup_size(128)
fn steer(@builtin(global_invocation_id) id: vec3u) {
    let slot = id.x;
    if slot >= settings.count {
        return;
    }
    let index = neighbours_index_of(slot);
    let boid = boids[index];

    let pace = CRUISING_SPEED * normalize(boid.velocity) - boid.velocity;
    accelerations[index] = flocking(slot, boid) + guidance(boid) + PACING * pace;
}
