// Tests two entries, and brings the pairs of a workgroup to the buffer `pairs`.
// Expects  each invocation to test one entry against others
// Ensures  no write past params.pair_capacity; pair_count still counts the pairs that did not fit;
//          over_limit is set before pair_count can wrap

#define_import_path gridworks::broadphase::pair_output

#import gridworks::broadphase::bodies::{accepts, body_at}
#import gridworks::broadphase::grid::Entry
#import gridworks::broadphase::params::params
#import gridworks::broadphase::sweep_buffers::{pairs, status}
#import gridworks::constants::{APPLIES_FILTERS, GROUP_SIZE, NEEDS_FILTER, STAGED_PER_LANE}

const STAGED_CAPACITY: u32 = STAGED_PER_LANE * GROUP_SIZE;

// Partners wait here, so that the workgroup claims room for all of its pairs with one atomic. Each
// lane has every GROUP_SIZE-th slot, and so needs no atomic for those. Where layers and radii have
// yet to allow a pair, NEEDS_FILTER is set.
var<workgroup> staged_partners: array<u32, STAGED_CAPACITY>;
// How many staged pairs the workgroup writes.
var<workgroup> staged_count: atomic<u32>;
// Where in `pairs` those go.
var<workgroup> staged_start: u32;

// The body whose partners this invocation finds.
var<private> own_id: u32;
var<private> next_slot: u32;

// Every lane must call it, ahead of a barrier, before any pair is tested.
fn clear_staged_pairs(lane: u32) {
    next_slot = lane;
    if lane == 0u {
        atomicStore(&staged_count, 0u);
    }
}

// Counts `count` more pairs, and returns where in `pairs` they start.
fn claim_pairs(count: u32) -> u32 {
    let start = atomicAdd(&status.pair_count, count);
    let allowed_count = params.max_pairs - min(start, params.max_pairs);
    if count > allowed_count {
        atomicStore(&status.over_limit, 1u);
    }
    return start;
}

fn write_pair(index: u32, partner: u32) {
    if index < params.pair_capacity {
        pairs[index] = vec2(min(own_id, partner), max(own_id, partner));
    }
}

// Stages a pair. Its filters are applied later, when most lanes have such work.
fn emit_pair(partner: u32, needs_filter: bool) {
    if next_slot < STAGED_CAPACITY {
        staged_partners[next_slot] = partner | select(0u, NEEDS_FILTER, needs_filter);
        next_slot += GROUP_SIZE;
    } else if !needs_filter || accepts(body_at(own_id), body_at(partner)) {
        write_pair(claim_pairs(1u), partner);
    }
}

// Emits this invocation's entry and another if they are a pair, and `other` is in the column that
// has this `tag`.
fn test_pair(entry: Entry, other: Entry, tag: u32) {
    // <=, not <: stacked boxes share a face exactly, and they must still be paired.
    let overlaps = all(entry.min <= other.max) & all(other.min <= entry.max);
    let other_tag = select(other.tag, other.tag & ~NEEDS_FILTER, APPLIES_FILTERS != 0u);
    if overlaps & (other_tag == tag) {
        let needs_filter = (APPLIES_FILTERS != 0u) & ((entry.tag | other.tag) >= NEEDS_FILTER);
        emit_pair(other.id, needs_filter);
    }
}

// Keeps those of this lane's staged partners that the filters allow.
fn filter_staged_pairs(lane: u32) {
    if next_slot == lane {
        return;
    }
    let body = body_at(own_id);
    let end = next_slot;
    next_slot = lane;
    for (var slot = lane; slot < end; slot += GROUP_SIZE) {
        let staged = staged_partners[slot];
        let partner = staged & ~NEEDS_FILTER;
        if staged == partner || accepts(body, body_at(partner)) {
            staged_partners[next_slot] = partner;
            next_slot += GROUP_SIZE;
        }
    }
}

// Writes the staged pairs that the filters allow and that fit. Every lane must call it.
fn flush_pairs(lane: u32) {
    if APPLIES_FILTERS != 0u {
        filter_staged_pairs(lane);
    }
    let lane_start = atomicAdd(&staged_count, next_slot / GROUP_SIZE);
    workgroupBarrier();

    if lane == 0u {
        let count = atomicLoad(&staged_count);
        staged_start = 0u;
        if count > 0u {
            staged_start = claim_pairs(count);
        }
    }
    workgroupBarrier();

    var index = staged_start + lane_start;
    for (var slot = lane; slot < next_slot; slot += GROUP_SIZE) {
        write_pair(index, staged_partners[slot]);
        index++;
    }
}
