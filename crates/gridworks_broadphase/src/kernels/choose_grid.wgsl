// choose_grid: one workgroup samples a box for each lane, and takes the cells and the sweep axis from
// the sample's quartiles, which a few giants or strays cannot move.
// Reads    0 params; 1 boxes
// Writes   2 grid
// Expects  at least one box
// Ensures  scales that are finite and above zero

@group(0) @binding(1) var<storage, read> boxes: array<Aabb>;
@group(0) @binding(2) var<storage, read_write> grid: Grid;

const LAST: f32 = 1e38;

var<workgroup> lows: array<vec3f, GROUP_SIZE>;
var<workgroup> sides: array<vec3f, GROUP_SIZE>;
var<workgroup> lower_low: array<f32, 3>;
var<workgroup> upper_low: array<f32, 3>;
var<workgroup> upper_side: array<f32, 3>;
var<workgroup> widest_typical: array<atomic<u32>, 3>;

fn earlier(other: vec3f, own: vec3f, wins_ties: bool) -> vec3u {
    return vec3u(select(other < own, other <= own, wins_ties));
}

@compute @workgroup_size(GROUP_SIZE)
fn choose_grid(at: Invocation) {
    let entry = entry_of(boxes[scramble(at.lane * 0x9e3779b1u) % params.box_count], 0u, array(0u, 1u, 2u));
    let valid = is_valid(entry);
    let finite_low = floats_of(entry.min, vec3(1e30));
    let low = select(vec3(LAST), finite_low, valid);
    let side = select(vec3(LAST), abs(floats_of(entry.max, vec3(1e30)) - finite_low), valid);
    lows[at.lane] = low;
    sides[at.lane] = side;
    if at.lane < 3u {
        lower_low[at.lane] = 0.0;
        upper_low[at.lane] = 0.0;
        upper_side[at.lane] = 0.0;
        atomicStore(&widest_typical[at.lane], 0u);
    }
    let sample_count = group_prefix(at.lane, u32(valid)).total;

    var low_rank = vec3(0u);
    var side_rank = vec3(0u);
    for (var other = 0u; other < GROUP_SIZE; other++) {
        low_rank += earlier(lows[other], low, other < at.lane);
        side_rank += earlier(sides[other], side, other < at.lane);
    }
    for (var axis = 0u; axis < 3u; axis++) {
        if valid && low_rank[axis] == sample_count / 4u {
            lower_low[axis] = low[axis];
        }
        if valid && low_rank[axis] == sample_count * 3u / 4u {
            upper_low[axis] = low[axis];
        }
        if valid && side_rank[axis] == sample_count * 3u / 4u {
            upper_side[axis] = side[axis];
        }
    }
    workgroupBarrier();
    for (var axis = 0u; axis < 3u; axis++) {
        if side[axis] <= 2.0 * upper_side[axis] {
            atomicMax(&widest_typical[axis], bitcast<u32>(side[axis]));
        }
    }
    workgroupBarrier();
    if at.lane != 0u {
        return;
    }

    var cells: vec3f;
    var spreads: vec3f;
    for (var axis = 0u; axis < 3u; axis++) {
        let resolvable = max(abs(lower_low[axis]), abs(upper_low[axis])) / 1048576.0;
        cells[axis] = max(max(1.03 * bitcast<f32>(atomicLoad(&widest_typical[axis])), resolvable), 1e-20);
        spreads[axis] = upper_low[axis] - lower_low[axis];
    }
    cells = max(cells, vec3(max(max(cells.x, cells.y), cells.z) / 16.0));
    spreads /= cells;
    let sweep = select(select(2u, 1u, spreads.y > spreads.z), 0u, spreads.x >= max(spreads.y, spreads.z));
    let u = (sweep + 1u) % 3u;
    let v = (sweep + 2u) % 3u;
    grid = Grid(array(u, v, sweep), array(1.0 / cells[u], 1.0 / cells[v], f32(SLABS_PER_CELL) / cells[sweep]));
}
