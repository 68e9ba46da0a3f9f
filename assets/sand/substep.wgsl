// Moves each grain by one substep of the discrete element method (Cundall and Strack, "A discrete
// numerical model for granular assemblies", 1979).
//
// A contact pushes in proportion to its overlap, and a sideways spring holds it until it slips.
// Each grain adds up its own forces, so nothing needs an atomic. Grains do not spin.

#import "sand/grain.wgsl"::{
    GRAVITY, GROUND_PLACE, Grain, PLACE_COUNT, Settings, TOP_SPEED, contact_index, has_spring,
    pack_spring, partner_count, place_of_partner, spring_force,
}
#import "sand/ground.wgsl"::{Touch, touch_ground}

// These two are for a substep that takes a unit of time. Much more would be unstable.
const STIFFNESS: f32 = 0.2;
const DAMPING: f32 = 0.1;
// The share of both that acts sideways.
const SIDEWAYS_SHARE: f32 = 0.5;
const FRICTION: f32 = 0.22;

@group(0) @binding(0) var<uniform> settings: Settings;
@group(0) @binding(1) var field: texture_3d<f32>;
@group(0) @binding(2) var<storage, read> old_grains: array<Grain>;
@group(0) @binding(3) var<storage, read> partners: array<u32>;
@group(0) @binding(4) var<storage, read_write> grains: array<Grain>;
@group(0) @binding(5) var<storage, read_write> springs: array<vec2u>;

// What a grain reads of one partner.
struct Contact {
    place: u32,
    partner: u32,
    // The force of the sideways spring, which is zero if they did not touch.
    spring: vec3f,
}

fn load_spring(grain: Grain, slot: u32, place: u32) -> vec2u {
    var spring = vec2(0u);
    if has_spring(grain, place) {
        spring = springs[contact_index(settings, slot, place)];
    }
    return spring;
}

// Past the last partner it gives the last again, so that it can be called ahead of time.
fn load_partner(grain: Grain, slot: u32, number: u32) -> u32 {
    let place = place_of_partner(grain, min(number, max(partner_count(grain), 1u) - 1u));
    return partners[contact_index(settings, slot, place)];
}

// Returns the force on a grain with this `velocity` against another, and stretches their spring.
fn press(slot: u32, contact: Contact, touch: Touch, velocity: vec3f) -> vec3f {
    let seconds = settings.substep_seconds;
    let stiffness = STIFFNESS / (seconds * seconds);
    let damping = DAMPING / seconds;

    let parting_speed = dot(velocity, touch.normal);
    let push = max(stiffness * touch.overlap - damping * parting_speed, 0.0);

    var spring = contact.spring;
    let sliding = SIDEWAYS_SHARE * (velocity - parting_speed * touch.normal);
    spring -= dot(spring, touch.normal) * touch.normal + stiffness * seconds * sliding;

    var friction = spring - damping * sliding;
    if length(friction) > FRICTION * push {
        friction *= FRICTION * push / length(friction);
        spring = friction;
    }
    springs[contact_index(settings, slot, contact.place)] = pack_spring(spring, contact.partner);
    return push * touch.normal + friction;
}

@compute @workgroup_size(128)
fn substep(@builtin(global_invocation_id) id: vec3u) {
    let slot = id.x;
    if slot >= settings.count {
        return;
    }
    var grain = old_grains[slot];
    var force = -GRAVITY * (vec3(0.0, 1.0, 0.0) + grain.velocity / TOP_SPEED);
    var spring_bits = 0u;

    // This kernel mostly waits for memory. So a turn loads the grain and the spring for the next,
    // and the partner for the one after that.
    var partner = load_partner(grain, slot, 0u);
    var next_partner = load_partner(grain, slot, 1u);
    var next_other = old_grains[partner];
    var next_spring = load_spring(grain, slot, place_of_partner(grain, 0u));
    for (var number = 0u; number < partner_count(grain); number++) {
        let place = place_of_partner(grain, number);
        let other = next_other;
        let spring = next_spring;
        next_other = old_grains[next_partner];
        let later_partner = load_partner(grain, slot, number + 2u);
        next_spring = load_spring(grain, slot, place_of_partner(grain, number + 1u) % PLACE_COUNT);

        let offset = grain.position - other.position;
        let distance = length(offset);
        if distance < 1.0 {
            let contact = Contact(place, partner, spring_force(spring));
            let touch = Touch(offset / max(distance, 1e-6), 1.0 - distance);
            force += press(slot, contact, touch, grain.velocity - other.velocity);
            spring_bits |= 1u << place;
        }
        partner = next_partner;
        next_partner = later_partner;
    }

    let ground = touch_ground(field, settings, grain.position);
    if ground.overlap > 0.0 {
        let spring = spring_force(load_spring(grain, slot, GROUND_PLACE));
        force += press(slot, Contact(GROUND_PLACE, 0u, spring), ground, grain.velocity);
        spring_bits |= 1u << GROUND_PLACE;
    }

    grain.velocity += force * settings.substep_seconds;
    grain.position += grain.velocity * settings.substep_seconds;
    grain.contacts = insertBits(grain.contacts, spring_bits, 0u, PLACE_COUNT);
    grains[slot] = grain;
}
