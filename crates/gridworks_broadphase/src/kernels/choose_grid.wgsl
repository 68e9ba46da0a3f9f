// choose_grid: one workgroup samples a body for each lane, and takes the cells, the sweep axis and
// the window from the sample's quantiles, which a few giants or strays cannot move. Meanwhile the
// other workgroups clear the buckets. `cpu/choose_grid.rs` is the CPU's twin, and explains the
// constants that they share.
// Reads    0 params; 1 boxes; 2 filters; 3 counts
// Writes   4 grid; 5 bucket_sizes; 6 status_words
// Ensures  scales that are finite and above zero; zero in every bucket, in the word after the last
//          and in the status

#import gridworks::broadphase::bodies::{Body, body_at, entry_of, takes_part}
#import gridworks::broadphase::box_count::box_count
#import gridworks::broadphase::grid::{
    GpuGrid, MAX_SCALED, NO_THIN_LEVEL, SCATTERING_STRIDES, cells_of, on_grid_axes, span_of,
}
#import gridworks::broadphase::keys::{floats_of, keys_of}
#import gridworks::broadphase::params::params
#import gridworks::broadphase::rod_levels::{
    choose_rod_levels, clear_level_counts, count_levels, has_many_rods, is_rod, max_element,
    width_of,
}
#import gridworks::constants::{
    GROUP_SIZE, ITEMS_PER_GROUP, MAX_FINER_LEVELS, MAX_WRAPS, SAMPLE_TRIES, STATUS_WORDS,
}
#import gridworks::prelude::{Workgroup, group_index, group_max, group_prefix}

const MAX_SAMPLED_COORDINATE: f32 = 1e30;
const CELL_SLACK: f32 = 1.03;
const MAX_CELL_ASPECT: f32 = 16.0;
const MIN_CELL_SIDE: f32 = 1e-20;
const RESOLVABLE_CELLS: f32 = 1048576.0;
const WINDOW_PER_MARGIN: f32 = 16.0;

// The measures of a lane that has found no body. They sort after all others.
const NO_BODY: f32 = 1e38;

// The rows of `quantiles`: four percentiles of the low corners, and one of the sides of the bodies
// that have a size.
const LOW_P2: u32 = 0u;
const LOW_P25: u32 = 1u;
const LOW_P75: u32 = 2u;
const LOW_P98: u32 = 3u;
const SIDE_P75: u32 = 4u;
const QUANTILE_COUNT: u32 = 5u;

// Three counts of lanes share one sum, with this many bits each.
const COUNT_BITS: u32 = 9u;

// A body has three measures of its low corner, and four of its sides.
const MEASURE_COUNT: u32 = 7u;

alias MeasureKeys = array<i32, MEASURE_COUNT>;
alias MeasureRanks = array<u32, MEASURE_COUNT>;

// What is known of one lane's body.
struct Measures {
    low: vec3f,
    // The size of the cells that the body needs is in w: its longest side, or a rod's width.
    sides: vec4f,
    has_body: bool,
    is_rod: bool,
}

// For each of a lane's measures, how many lanes come before it in ascending order.
struct Ranks {
    low: vec3u,
    sides: vec4u,
}

@group(0) @binding(4) var<storage, read_write> grid: GpuGrid;
@group(0) @binding(5) var<storage, read_write> bucket_sizes: array<vec4u>;
@group(0) @binding(6) var<storage, read_write> status_words: array<u32>;

// The keys of each measure of all lanes.
var<workgroup> sampled_keys: array<array<i32, GROUP_SIZE>, MEASURE_COUNT>;
// A row is no vector, since several lanes write it, and in a vector that is a race on Metal.
var<workgroup> quantiles: array<array<f32, 3>, QUANTILE_COUNT>;
// The sides of a body that is among the smallest.
var<workgroup> small_sides: vec3f;

fn quantile(row: u32) -> vec3f {
    return vec3(quantiles[row][0], quantiles[row][1], quantiles[row][2]);
}

fn max_position(values: vec3f) -> u32 {
    let y_or_z = select(2u, 1u, values.y > values.z);
    return select(y_or_z, 0u, values.x >= max(values.y, values.z));
}

fn keys_on_grid_axes(position: vec3f, sweep_axis: u32) -> vec3i {
    return on_grid_axes(keys_of(bitcast<vec3i>(position)), sweep_axis);
}

fn mix_bits(value: u32) -> u32 {
    let mixed = (value ^ (value >> 15u)) * 0x2c1b3c6du;
    return mixed ^ (mixed >> 14u);
}

// Picks bodies at random until one takes part, or the tries are used up.
fn sample_body(lane: u32) -> Body {
    let count = box_count();
    let try_count = select(SAMPLE_TRIES, 0u, count == 0u);
    var body: Body;
    for (var attempt = 0u; attempt < try_count && !takes_part(body); attempt++) {
        let random = mix_bits((lane + attempt * GROUP_SIZE) * 0x9e3779b1u);
        body = body_at(random % count);
    }
    return body;
}

fn measure(body: Body) -> Measures {
    let has_body = takes_part(body);
    // A sweep along z leaves the axes in their order.
    let entry = entry_of(body, 0u, 2u);
    let low = floats_of(entry.min, vec3(MAX_SAMPLED_COORDINATE));
    let high = floats_of(entry.max, vec3(MAX_SAMPLED_COORDINATE));
    let sides = abs(high - low);
    let longest = max_element(sides);
    let rod_width = max(width_of(sides), longest / f32(1u << MAX_FINER_LEVELS));
    let size = select(longest, rod_width, is_rod(sides));
    return Measures(
        select(vec3(NO_BODY), low, has_body),
        select(vec4(NO_BODY), vec4(sides, size), has_body),
        has_body,
        has_body && is_rod(sides),
    );
}

// If no lane has a body, nothing else writes these.
fn clear_results(lane: u32) {
    if lane < 3u * QUANTILE_COUNT {
        quantiles[lane / 3u][lane % 3u] = 0.0;
    } else if lane == 3u * QUANTILE_COUNT {
        small_sides = vec3(0.0);
    }
}

// For each of a lane's keys, how many come before it in the sorted run that its own is merged with.
// The binary searches go side by side, so that their loads wait together.
fn ranks_in_other_run(lane: u32, run_length: u32, keys: MeasureKeys) -> MeasureRanks {
    let run_start = (lane & ~(run_length - 1u)) ^ run_length;
    // Of equal keys, that of the earlier lane comes first. So each rank belongs to one lane.
    let wins_ties = i32(run_start < lane);

    var ranks: MeasureRanks;
    for (var span = run_length; span > 0u; span /= 2u) {
        // The last step is one again, since all of the run may come before.
        let step = max(span / 2u, 1u);
        for (var i = 0u; i < MEASURE_COUNT; i++) {
            let tried = sampled_keys[i][run_start + ranks[i] + step - 1u];
            ranks[i] += select(0u, step, tried < keys[i] + wins_ties);
        }
    }
    return ranks;
}

// Ranks each of a lane's measures among those of all lanes, by a merge sort. Every lane must call
// it.
fn ranks_of(lane: u32, measures: Measures) -> Ranks {
    let low = keys_of(bitcast<vec3i>(measures.low));
    // A side is not negative, so its bits are its key.
    let sides = bitcast<vec4i>(measures.sides);
    let keys = array(low.x, low.y, low.z, sides.x, sides.y, sides.z, sides.w);

    var ranks: MeasureRanks;
    for (var run_length = 1u; run_length != GROUP_SIZE; run_length *= 2u) {
        let run_start = lane & ~(run_length - 1u);
        for (var i = 0u; i < MEASURE_COUNT; i++) {
            sampled_keys[i][run_start + ranks[i]] = keys[i];
        }
        workgroupBarrier();

        let other_ranks = ranks_in_other_run(lane, run_length, keys);
        for (var i = 0u; i < MEASURE_COUNT; i++) {
            ranks[i] += other_ranks[i];
        }
        workgroupBarrier();
    }
    return Ranks(vec3(ranks[0], ranks[1], ranks[2]), vec4(ranks[3], ranks[4], ranks[5], ranks[6]));
}

// Stores those of a lane's measures that have the rank of a quantile.
fn store_quantiles(measures: Measures, ranks: Ranks, last_rank: u32, sized_count: u32) {
    let wanted_low_ranks = vec4(
        last_rank / 50u,
        last_rank / 4u,
        last_rank - last_rank / 4u,
        last_rank - last_rank / 50u,
    );
    if !measures.has_body {
        return;
    }
    for (var axis = 0u; axis < 3u; axis++) {
        for (var row = 0u; row < 4u; row++) {
            if ranks.low[axis] == wanted_low_ranks[row] {
                quantiles[row][axis] = measures.low[axis];
            }
        }
        if ranks.sides[axis] == last_rank - sized_count / 4u {
            quantiles[SIDE_P75][axis] = measures.sides[axis];
        }
    }
    if ranks.sides.w == last_rank / 32u {
        small_sides = min(measures.sides.xyz, vec3(measures.sides.w));
    }
}

// How far the middle half of the low corners spreads.
fn quartile_range() -> vec3f {
    return quantile(LOW_P75) - quantile(LOW_P25);
}

// For each axis, the widest side that is at most twice that at SIDE_P75. Every lane must call it.
fn widest_typical_sides(lane: u32, sides: vec3f) -> vec3f {
    let is_typical = sides <= 2.0 * quantile(SIDE_P75);
    // No side is negative, so their bits are in their order.
    let bits = select(vec3(0u), bitcast<vec3u>(sides), is_typical);
    return bitcast<vec3f>(group_max(lane, vec4(bits, 0u)).xyz);
}

// The sides of a cell of the typical level.
fn choose_cell_sides(widest_typical: vec3f, sized_count: u32) -> vec3f {
    let sides = CELL_SLACK * widest_typical;

    let thinnest_for_points = max_element(quartile_range()) / RESOLVABLE_CELLS;
    let thinnest_for_boxes = max_element(sides) / MAX_CELL_ASPECT;
    let thinnest = select(thinnest_for_points, thinnest_for_boxes, sized_count > 0u);
    return max(sides, vec3(max(thinnest, MIN_CELL_SIDE)));
}

// How many levels the smallest bodies need below the typical one. It is even.
fn choose_typical_level(cell_sides: vec3f) -> u32 {
    // Finer cells than this would lie where floats are further apart.
    let furthest = max(abs(quantile(LOW_P25)), abs(quantile(LOW_P75)));
    let resolvable = max(furthest / RESOLVABLE_CELLS, vec3(MIN_CELL_SIDE));

    let small_share = max_element(max(small_sides, resolvable) / cell_sides);
    let small_per_cell = u32(1.0 / clamp(small_share, 1e-6, 1.0));
    return min(firstLeadingBit(small_per_cell | 1u), MAX_FINER_LEVELS) & ~1u;
}

// The strides that lay the columns of most typical boxes one after another, if the table has room.
fn window_strides(cells: GpuGrid, cell_sides: vec3f) -> vec2u {
    let margin = (quantile(LOW_P98) - quantile(LOW_P2)) / WINDOW_PER_MARGIN + cell_sides;
    let low_keys = keys_on_grid_axes(quantile(LOW_P2) - margin, cells.sweep_axis);
    let high_keys = keys_on_grid_axes(quantile(LOW_P98) + margin, cells.sweep_axis);
    let low = cells_of(low_keys, cells) >> vec3(cells.typical_level);
    let high = cells_of(high_keys, cells) >> vec3(cells.typical_level);
    // With odd strides, columns start at different buckets each time the window wraps.
    let size = (high - low + 1u) | vec3(1u, 0u, 1u);

    let slab_count = f32(size.x) * f32(size.y) * f32(size.z);
    let fits = slab_count <= f32(MAX_WRAPS) * f32(params.bucket_count);
    let strides = vec2(size.z, size.z * size.x) << vec2(params.bucket_shift);
    return select(SCATTERING_STRIDES, strides, fits);
}

// The grid, still without levels for rods.
fn grid_from_quantiles(widest_typical: vec3f, sized_count: u32) -> GpuGrid {
    let cell_sides = choose_cell_sides(widest_typical, sized_count);
    let sweep_axis = max_position(quartile_range() / cell_sides);
    let level = choose_typical_level(cell_sides);
    let finest_per_cell = vec3(1.0, 1.0, f32(1u << params.slab_bits)) * f32(1u << level);
    let scale = finest_per_cell / bitcast<vec3f>(keys_on_grid_axes(cell_sides, sweep_axis));
    let max_coordinate = MAX_SCALED / max(scale, vec3(1.0));

    var chosen = GpuGrid(scale, sweep_axis, max_coordinate, level, vec2(0u), NO_THIN_LEVEL, 0u);
    chosen.typical_strides = window_strides(chosen, cell_sides);
    return chosen;
}

// Every lane must call it.
fn sample_and_choose(lane: u32) {
    let body = sample_body(lane);
    let measures = measure(body);
    clear_results(lane);
    clear_level_counts(lane);

    // Points say nothing of how large cells should be, so bodies with a size are counted apart.
    let has_size = measures.has_body && measures.sides.w > 0.0;
    let shifts = vec3(0u, COUNT_BITS, 2u * COUNT_BITS);
    let ones = vec3u(vec3(measures.has_body, has_size, measures.is_rod)) << shifts;
    let sum = group_prefix(lane, ones.x | ones.y | ones.z).total;
    let counts = (vec3(sum) >> shifts) & vec3((1u << COUNT_BITS) - 1u);
    let body_count = counts.x;
    let sized_count = counts.y;
    let rod_count = counts.z;

    let ranks = ranks_of(lane, measures);
    store_quantiles(measures, ranks, body_count - 1u, sized_count);
    workgroupBarrier();

    let widest_typical = widest_typical_sides(lane, measures.sides.xyz);
    var chosen = grid_from_quantiles(widest_typical, sized_count);
    let wants_rod_levels = has_many_rods(body_count, rod_count);
    if wants_rod_levels && measures.has_body {
        count_levels(span_of(entry_of(body, 0u, chosen.sweep_axis), chosen), measures.is_rod);
    }
    workgroupBarrier();

    if lane == 0u {
        if wants_rod_levels {
            let levels = choose_rod_levels(chosen, body_count, rod_count);
            chosen.thin_level = levels.x;
            chosen.rod_level = levels.y;
        }
        grid = chosen;
    }
}

// Clears one workgroup's part of the buckets, four to an item.
fn clear_buckets(part: u32, lane: u32) {
    for (var item = 0u; item < ITEMS_PER_GROUP; item += GROUP_SIZE) {
        let index = part * ITEMS_PER_GROUP + item + lane;
        if index <= params.bucket_count / 4u {
            bucket_sizes[index] = vec4(0u);
        }
    }
}

@compute @workgroup_size(GROUP_SIZE)
fn choose_grid(group: Workgroup, @builtin(local_invocation_index) lane: u32) {
    if group_index(group) > 0u {
        clear_buckets(group_index(group) - 1u, lane);
        return;
    }
    if lane < STATUS_WORDS {
        status_words[lane] = 0u;
    }
    sample_and_choose(lane);
}
