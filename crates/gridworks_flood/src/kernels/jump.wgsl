// jump: one invocation takes one step for a strip of STRIP_TEXELS texels, one step apart in a column.
// They share most of their neighbours: 18 loads serve 4 texels, where 4 invocations would need 36.
// Reads    0 params; 1 known, each texel's site so far, or its label in the first step
// Writes   2 nearest
// Ensures  of two sites at one distance, the one that comes first in the grid is kept

struct JumpParams {
    width: u32,
    height: u32,
    log_length: u32,
    item_count: u32,
    // As in field.wgsl.
    from_labels: u32,
}

@group(0) @binding(0) var<uniform> params: JumpParams;
@group(0) @binding(1) var<storage, read> known: array<u32>;
@group(0) @binding(2) var<storage, read_write> nearest: array<u32>;

fn site_at(x: u32, y: u32) -> u32 {
    let site = known[y * params.width + x];
    if FROM_LABELS == 0u {
        return site;
    }
    return select(NONE, (y << 16u) | x, (site == NONE) == (params.from_labels == 2u));
}

// Three sites, seen from the strip's first texel. NONE is further than any, and stays so along the strip.
struct Row {
    sites: vec3u,
    squares: vec3i,
    dys: vec3i,
}

fn row_of(sites: vec3u, x: u32, y: u32) -> Row {
    let is_none = sites == vec3(NONE);
    let dxs = vec3i(sites & vec3(0xffffu)) - i32(x);
    let dys = select(vec3i(sites >> vec3(16u)) - i32(y), vec3(0), is_none);
    return Row(sites, select(dxs * dxs + dys * dys, vec3(i32(NO_LIMIT)), is_none), dys);
}

// The squared distances from the texel `down` rows on, less the square of `down`, which all share.
fn keys_of(row: Row, down: u32) -> vec3i {
    return row.squares + row.dys * (-2 * i32(down));
}

@compute @workgroup_size(GROUP_SIZE)
fn jump(at: Invocation) {
    let item = item_index(at);
    if item >= params.item_count {
        return;
    }
    let length = 1u << params.log_length;
    let strip = item / params.width;
    let x = item - strip * params.width;
    let first_y = (strip >> params.log_length) * STRIP_TEXELS * length + (strip & (length - 1u));

    // A neighbour outside the field is replaced by one that is looked at anyway. A coordinate below zero has wrapped.
    let xs = select(vec2(x), vec2(x - length, x + length), vec2(x - length, x + length) < vec2(params.width));
    var rows: array<Row, STRIP_TEXELS + 2u>;
    var row_y = first_y;
    for (var i = 0u; i < STRIP_TEXELS + 2u; i++) {
        let y = first_y + (i - 1u) * length;
        row_y = select(row_y, y, y < params.height);
        rows[i] = row_of(vec3(site_at(xs.x, row_y), site_at(x, row_y), site_at(xs.y, row_y)), x, first_y);
    }
    for (var i = 0u; i < STRIP_TEXELS; i++) {
        let down = i * length;
        if first_y + down < params.height {
            let keys = array(keys_of(rows[i], down), keys_of(rows[i + 1u], down), keys_of(rows[i + 2u], down));
            let lows = min(min(keys[0], keys[1]), keys[2]);
            let least = vec3(min(min(lows.x, lows.y), lows.z));
            var sites = select(vec3(NONE), rows[i].sites, keys[0] == least);
            sites = select(sites, min(sites, rows[i + 1u].sites), keys[1] == least);
            sites = select(sites, min(sites, rows[i + 2u].sites), keys[2] == least);
            nearest[(first_y + down) * params.width + x] = min(min(sites.x, sites.y), sites.z);
        }
    }
}
