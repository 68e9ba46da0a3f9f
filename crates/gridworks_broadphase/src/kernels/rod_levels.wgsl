// Chooses the thin level and the rod level of a grid, from a sampled body for each lane.

#define_import_path gridworks::broadphase::rod_levels

#import gridworks::broadphase::grid::{GpuGrid, NO_THIN_LEVEL, Span, used_level}
#import gridworks::broadphase::params::params
#import gridworks::constants::MAX_LEVEL

// A body is a rod if its length is more than this many times its width.
const MIN_ROD_ASPECT: f32 = 8.0;
// Rods get levels of their own if at least one sampled body in this many is one.
const MAX_BODIES_PER_ROD: u32 = 16u;
// One sampled body in this many may be too wide for the thin level. Every box near it must test it,
// so these have to be far fewer than the rods.
const BODIES_PER_WIDE_BODY: u32 = 4u * MAX_BODIES_PER_ROD;
// One sampled rod in this many may be too long for the rod level.
const RODS_PER_LONG_ROD: u32 = 64u;
// The rods of the three axes take the levels in between.
const MIN_LEVELS_TO_ROD_LEVEL: u32 = 4u;

const LEVEL_COUNT: u32 = MAX_LEVEL + 1u;
// Where the two histograms start.
const WIDTHS: u32 = 0u;
const LENGTHS: u32 = LEVEL_COUNT;

// For each level, how many bodies need it for their width, and how many rods for their length.
var<workgroup> level_counts: array<atomic<u32>, 2u * LEVEL_COUNT>;

fn max_element(values: vec3f) -> f32 {
    return max(max(values.x, values.y), values.z);
}

// The second longest side.
fn width_of(sides: vec3f) -> f32 {
    return max_element(min(sides, sides.yzx));
}

fn is_rod(sides: vec3f) -> bool {
    return max_element(sides) > MIN_ROD_ASPECT * width_of(sides);
}

fn has_many_rods(body_count: u32, rod_count: u32) -> bool {
    return rod_count * MAX_BODIES_PER_ROD > body_count;
}

// Every lane must call it, ahead of a barrier, before any level is counted.
fn clear_level_counts(lane: u32) {
    if lane < 2u * LEVEL_COUNT {
        atomicStore(&level_counts[lane], 0u);
    }
}

// The finest level on which so many finest cells surely reach no further than the next cell.
fn level_for(cell_count: u32) -> u32 {
    return select(min(firstLeadingBit(cell_count - 1u) + 1u, MAX_LEVEL), 0u, cell_count <= 1u);
}

fn count_levels(span: Span, counts_length: bool) {
    let sides = (span.high - span.low) >> vec3(0u, 0u, params.slab_bits);
    let shorter = min(sides, sides.yzx);
    let width = max(max(shorter.x, shorter.y), shorter.z);
    atomicAdd(&level_counts[WIDTHS + level_for(width)], 1u);
    if counts_length {
        let longest = max(max(sides.x, sides.y), sides.z);
        atomicAdd(&level_counts[LENGTHS + level_for(longest)], 1u);
    }
}

// The finest level of a histogram above which there are at most `max_count`.
fn level_for_all_but(histogram: u32, max_count: u32) -> u32 {
    var level = MAX_LEVEL;
    var count = atomicLoad(&level_counts[histogram + level]);
    while level > 0u && count <= max_count {
        level--;
        count += atomicLoad(&level_counts[histogram + level]);
    }
    return level;
}

// The thin level and the rod level, once all lanes have counted theirs.
fn choose_rod_levels(grid: GpuGrid, body_count: u32, rod_count: u32) -> vec2u {
    let widest = level_for_all_but(WIDTHS, body_count / BODIES_PER_WIDE_BODY);
    let thin_level = used_level(widest, grid);
    let longest = level_for_all_but(LENGTHS, rod_count / RODS_PER_LONG_ROD);
    let rod_level = max(longest, thin_level + MIN_LEVELS_TO_ROD_LEVEL);

    // Bodies as wide as the rods are long leave nothing to gain.
    if rod_level > min(longest + 1u, MAX_LEVEL) {
        return vec2(NO_THIN_LEVEL, 0u);
    }
    return vec2(thin_level, rod_level);
}
