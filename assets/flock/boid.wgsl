// What the buffers of the flock example hold, and the ribbon in the sky that the flock follows.

const TAU: f32 = 6.2831853;
const CRUISING_SPEED: f32 = 26.0;
const RING_RADIUS: f32 = 230.0;

struct Boid {
    position: vec3f,
    velocity: vec3f,
}

// `Settings` in `flight.rs` says what these are.
struct Settings {
    count: u32,
    scale: f32,
    seconds: f32,
    step_seconds: f32,
}

// A cut through the ribbon, which is an ellipse.
struct Section {
    middle: vec3f,
    wide_axis: vec3f,
    thin_axis: vec3f,
}

// The ribbon is a ring that slowly heaves and twists.
fn section_at(settings: Settings, angle: f32, seconds_ahead: f32) -> Section {
    let time = (settings.seconds + seconds_ahead) / settings.scale;
    let outwards = vec3(cos(angle), 0.0, sin(angle));
    let up = vec3(0.0, 1.0, 0.0);
    let radius = RING_RADIUS + 45.0 * sin(3.0 * angle - 0.21 * time);
    let height = 60.0 * sin(2.0 * angle - 0.13 * time) + 22.0 * sin(5.0 * angle - 0.4 * time);
    let twist = 1.5 * angle - 0.1 * time + 0.6 * sin(4.0 * angle - 0.3 * time);
    let width = 72.0 + 24.0 * sin(3.0 * angle + 1.0 - 0.3 * time);
    return Section(
        settings.scale * (radius * outwards + height * up),
        settings.scale * width * (cos(twist) * outwards + sin(twist) * up),
        settings.scale * 17.0 * (cos(twist) * up - sin(twist) * outwards),
    );
}

// A place in a section. On the ribbon's surface, `across` has a length of 1.
fn place_in(section: Section, across: vec2f) -> vec3f {
    return section.middle + across.x * section.wide_axis + across.y * section.thin_axis;
}

// The velocity that takes a boid around the ring, and keeps its place across the ribbon.
fn course_at(settings: Settings, angle: f32, across: vec2f) -> vec3f {
    let seconds = 0.25 * settings.scale;
    let turn = CRUISING_SPEED * seconds / (RING_RADIUS * settings.scale);
    let here = place_in(section_at(settings, angle, 0.0), across);
    return (place_in(section_at(settings, angle + turn, seconds), across) - here) / seconds;
}

// A number from 0 to 1 that depends only on a boid's index and on `salt`.
fn noise(index: u32, salt: u32) -> f32 {
    var bits = (index * 4u + salt) * 0x9e3779b9u;
    bits = (bits ^ (bits >> 16u)) * 0x85ebca6bu;
    bits = (bits ^ (bits >> 13u)) * 0xc2b2ae35u;
    return f32(bits >> 8u) / 16777216.0;
}
