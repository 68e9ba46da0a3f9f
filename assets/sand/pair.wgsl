// Lists each grain's partners for the next substeps, and moves it to its slot of the index.
//
// Partners then lie close together in memory. The springs of contacts that last are carried over.

#import gridworks::neighbours::{
    neighbours_index_of, neighbours_next_group, neighbours_next_in_group, neighbours_query_of,
    neighbours_within,
}
#import "sand/grain.wgsl"::{
    GROUND_PLACE, Grain, PLACE_COUNT, Settings, contact_index, has_spring, is_spring_to,
    with_partner,
}

@group(0) @binding(0) var<uniform> settings: Settings;
@group(0) @binding(1) var<storage, read> old_grains: array<Grain>;
@group(0) @binding(2) var<storage, read> old_springs: array<vec2u>;
@group(0) @binding(3) var<storage, read_write> grains: array<Grain>;
@group(0) @binding(4) var<storage, read_write> springs: array<vec2u>;
@group(0) @binding(5) var<storage, read_write> partners: array<u32>;

// The spring that a grain had to a partner, or zero. Both are named by their old slots.
fn old_spring(grain: Grain, old_slot: u32, old_partner: u32, likely_place: u32) -> vec2u {
    var places = grain.contacts & ((1u << GROUND_PLACE) - 1u);
    var place = select(firstTrailingBit(places), likely_place, has_spring(grain, likely_place));
    while places != 0u {
        let spring = old_springs[contact_index(settings, old_slot, place)];
        if is_spring_to(spring, old_partner) {
            return spring;
        }
        places ^= 1u << place;
        place = firstTrailingBit(places);
    }
    return vec2(0u);
}

@compute @workgroup_size(128)
fn pair(@builtin(global_invocation_id) id: vec3u) {
    let slot = id.x;
    if slot >= settings.count {
        return;
    }
    let old_slot = neighbours_index_of(slot);
    var grain = old_grains[old_slot];

    var count = 0u;
    var touching = 0u;
    var search = neighbours_within(neighbours_query_of(slot));
    while neighbours_next_group(&search) {
        while count < GROUND_PLACE && neighbours_next_in_group(&search) {
            let touches = search.found.distance_squared < 1.0;
            let place = select(GROUND_PLACE - 1u - (count - touching), touching, touches);
            partners[contact_index(settings, slot, place)] = search.found.slot;
            touching += u32(touches);
            count += 1u;
        }
    }

    var spring_bits = (1u << touching) - 1u;
    for (var place = 0u; place < touching; place++) {
        let contact = contact_index(settings, slot, place);
        let partner = partners[contact];
        let spring = old_spring(grain, old_slot, neighbours_index_of(partner), place);
        springs[contact] = with_partner(spring, partner);
    }
    if has_spring(grain, GROUND_PLACE) {
        let spring = old_springs[contact_index(settings, old_slot, GROUND_PLACE)];
        springs[contact_index(settings, slot, GROUND_PLACE)] = spring;
        spring_bits |= 1u << GROUND_PLACE;
    }
    grain.contacts = (((count << 8u) | touching) << PLACE_COUNT) | spring_bits;
    grains[slot] = grain;
}
