// The two sweeps. A box is tested against the later boxes of its own level and all boxes of coarser ones,
// so each pair is found once, by its smaller or earlier box.
//
// sweep:          one invocation takes one box through the short runs that it meets.
// sweep_crowded:  one workgroup takes one box that met a long run through its long runs. One invocation
//                 would hold up the rest, and software Vulkan would cut its loop short.
// Reads    0 params; 1 grid; 2 bucket_starts; 3 entries
// Writes   4 pairs; 5 status; 6 crowded, the entries left for sweep_crowded
// Ensures  no write past params.pair_capacity; pair_count still counts the pairs that did not fit;
//          over_limit is set before pair_count can wrap

@group(0) @binding(1) var<storage, read> grid: Grid;
@group(0) @binding(2) var<storage, read> bucket_starts: array<u32>;
@group(0) @binding(3) var<storage, read> entries: array<Entry>;
@group(0) @binding(4) var<storage, read_write> pairs: array<vec2u>;
@group(0) @binding(5) var<storage, read_write> status: Status;
@group(0) @binding(6) var<storage, read_write> crowded: array<u32>;

const LONG_RUN: u32 = 128u;
const STAGED_CAPACITY: u32 = 1920u;

// Pairs wait here, so that the workgroup claims room for all of them with one atomic.
var<workgroup> staged: array<vec2u, STAGED_CAPACITY>;
var<workgroup> staged_count: atomic<u32>;
var<workgroup> staged_start: u32;
// The levels that hold a box; none once the limit is passed, which ends all work.
var<workgroup> levels: u32;

fn claim(count: u32) -> u32 {
    let start = atomicAdd(&status.pair_count, count);
    if count > params.max_pairs - min(start, params.max_pairs) {
        atomicStore(&status.over_limit, 1u);
    }
    return start;
}

fn emit(a: u32, b: u32) {
    let pair = vec2(min(a, b), max(a, b));
    let slot = atomicAdd(&staged_count, 1u);
    if slot < STAGED_CAPACITY {
        staged[slot] = pair;
        return;
    }
    let place = claim(1u);
    if place < params.pair_capacity {
        pairs[place] = pair;
    }
}

fn begin(lane: u32) {
    if lane == 0u {
        atomicStore(&staged_count, 0u);
        levels = select(atomicLoad(&status.levels), 0u, atomicLoad(&status.over_limit) != 0u);
    }
    workgroupBarrier();
}

fn flush(lane: u32) {
    workgroupBarrier();
    let count = min(atomicLoad(&staged_count), STAGED_CAPACITY);
    if lane == 0u {
        staged_start = claim(count);
    }
    workgroupBarrier();
    for (var slot = lane; slot < count && staged_start + slot < params.pair_capacity; slot += GROUP_SIZE) {
        pairs[staged_start + slot] = staged[slot];
    }
}

// Tests either the short runs or the long ones. Returns whether it passed over any.
fn sweep_box(own: Entry, long_runs: bool, lane: u32, stride: u32) -> bool {
    let span = span_of(own, grid);
    let own_level = own.tag % 32u;
    let entry_count = bucket_starts[params.bucket_count];
    var passed_over = false;
    for (var rest = levels >> own_level << own_level; rest != 0u; rest &= rest - 1u) {
        let level = firstTrailingBit(rest);
        let low = span.low >> vec3(level);
        let high = span.high >> vec3(level);
        // A box of this level starts at most one cell before the cells that it reaches.
        let first = low - min(low, vec3(1u, 1u, select(SLABS_PER_CELL, 0u, level == own_level)));
        var column = first.xy;
        while column.y <= high.y {
            let tag = column_tag(level, column);
            let first_bucket = bucket_of(level, vec3(column, first.z));
            let last_bucket = (first_bucket + high.z - first.z) & (params.bucket_count - 1u);
            let start = bucket_starts[first_bucket];
            // A run that wraps around the table wraps around the entries too.
            let end = bucket_starts[last_bucket + 1u] + select(0u, entry_count, last_bucket < first_bucket);
            if (end - start > LONG_RUN) != long_runs {
                passed_over = true;
            } else {
                for (var i = start + lane; i < end; i += stride) {
                    let other = entries[min(i, i - entry_count)];
                    let later = (own.min.z < other.min.z) | ((own.min.z == other.min.z) & (own.id < other.id));
                    // <=, not <: stacked boxes share a face exactly, and they must still be paired.
                    let overlaps = all(own.min <= other.max) & all(other.min <= own.max);
                    if overlaps & (other.tag == tag) & (later | (level != own_level)) {
                        emit(own.id, other.id);
                    }
                }
            }
            column = select(vec2(column.x + 1u, column.y), vec2(first.x, column.y + 1u), column.x == high.x);
        }
    }
    return passed_over;
}

@compute @workgroup_size(GROUP_SIZE)
fn sweep(at: Invocation) {
    begin(at.lane);
    let index = item_index(at);
    if index < bucket_starts[params.bucket_count] && sweep_box(entries[index], false, 0u, 1u) {
        crowded[atomicAdd(&status.crowded_count, 1u)] = index;
    }
    flush(at.lane);
}

@compute @workgroup_size(GROUP_SIZE)
fn sweep_crowded(at: Invocation) {
    begin(at.lane);
    if group_index(at) < atomicLoad(&status.crowded_count) {
        sweep_box(entries[crowded[group_index(at)]], true, at.lane, GROUP_SIZE);
    }
    flush(at.lane);
}
