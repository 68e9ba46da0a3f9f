// What the buffers of the sand example hold. Lengths are in grains' diameters, and a grain's mass
// is 1, so that a force is an acceleration.

// A grain has this many places for contacts. The last is for the ground.
const PLACE_COUNT: u32 = 16u;
const GROUND_PLACE: u32 = PLACE_COUNT - 1u;

const GRAVITY: f32 = 45.0;
// The air lets no grain fall faster.
const TOP_SPEED: f32 = 45.0;

struct Grain {
    position: vec3f,
    // Counted from 1, in the order of pouring. It stays with the grain through every sort.
    id: u32,
    velocity: vec3f,
    // A bit for each place whose contact has a spring, and above those two counts of 8 bits: of
    // the partners that touched when they were listed, and of all partners.
    contacts: u32,
}

// `Settings` in `solver.rs` says what these are.
struct Settings {
    field_corner: vec3f,
    texel_size: f32,
    capacity: u32,
    count: u32,
    poured_count: u32,
    stream_size: u32,
    spout_height: f32,
    fallen_distance: f32,
    substep_seconds: f32,
}

// `Gauges` in `solver.rs` says what these are. The last two are floats that are not negative.
struct Gauges {
    count: u32,
    moving_count: atomic<u32>,
    deepest_overlap: atomic<u32>,
    pile_height: atomic<u32>,
}

fn partner_count(grain: Grain) -> u32 {
    return grain.contacts >> (PLACE_COUNT + 8u);
}

fn touching_count(grain: Grain) -> u32 {
    return extractBits(grain.contacts, PLACE_COUNT, 8u);
}

// Partners that touch fill the places from the front, and the others from the back. Grains side by
// side then do the costly part of their work at the same time.
fn place_of_partner(grain: Grain, number: u32) -> u32 {
    let from_the_back = GROUND_PLACE - 1u - (number - touching_count(grain));
    return select(from_the_back, number, number < touching_count(grain));
}

fn has_spring(grain: Grain, place: u32) -> bool {
    return (grain.contacts & (1u << place)) != 0u;
}

// Where a grain's contact lies in the buffers. Grains side by side then read words side by side.
fn contact_index(settings: Settings, slot: u32, place: u32) -> u32 {
    return place * settings.capacity + slot;
}

// A spring is three half floats of force, and the low bits of the partner's slot.
fn pack_spring(force: vec3f, partner: u32) -> vec2u {
    let weights = force / GRAVITY;
    return vec2(pack2x16float(weights.xy), pack2x16float(vec2(weights.z, 0.0)) | (partner << 16u));
}

fn spring_force(spring: vec2u) -> vec3f {
    return GRAVITY * vec3(unpack2x16float(spring.x), unpack2x16float(spring.y).x);
}

fn is_spring_to(spring: vec2u, partner: u32) -> bool {
    return spring.y >> 16u == (partner & 0xffffu);
}

fn with_partner(spring: vec2u, partner: u32) -> vec2u {
    return vec2(spring.x, (spring.y & 0xffffu) | (partner << 16u));
}

// A number from -1 to 1 that depends only on a grain's id and on `salt`.
fn noise(id: u32, salt: u32) -> f32 {
    var bits = (id * 4u + salt) * 0x9e3779b9u;
    bits = (bits ^ (bits >> 16u)) * 0x85ebca6bu;
    bits = (bits ^ (bits >> 13u)) * 0xc2b2ae35u;
    return f32(bits >> 8u) / 8388608.0 - 1.0;
}
