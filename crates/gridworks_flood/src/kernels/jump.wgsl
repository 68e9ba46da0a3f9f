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
    from_labels: u32,
}

@group(0) @binding(0) var<uniform> params: JumpParams;
@group(0) @binding(1) var<storage, read> known: array<u32>;
@group(0) @binding(2) var<storage, read_write> nearest: array<u32>;

// A coordinate below zero has wrapped, and so is outside too.
fn site_at(x: u32, y: u32) -> u32 {
    var site = NONE;
    if x < params.width && y < params.height {
        site = known[y * params.width + x];
    }
    return select(site, (y << 16u) | x, params.from_labels != 0u && site != NONE);
}

// The best so far is the square of its distance, then the site.
fn nearer(best: vec2u, site: u32, x: u32, y: u32) -> vec2u {
    let dx = (site & 0x7fffu) - x;
    let dy = ((site >> 16u) & 0x7fffu) - y;
    // Only NONE has the top bit, which puts it behind every real distance.
    let square = dy * dy + (dx * dx + (site & 0x80000000u));
    return select(best, vec2(square, site), (square < best.x) | ((square == best.x) & (site < best.y)));
}

fn nearest_of_row(best: vec2u, row: vec3u, x: u32, y: u32) -> vec2u {
    return nearer(nearer(nearer(best, row.x, x, y), row.y, x, y), row.z, x, y);
}

fn row_at(x: u32, y: u32, length: u32) -> vec3u {
    return vec3(site_at(x - length, y), site_at(x, y), site_at(x + length, y));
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

    var rows: array<vec3u, STRIP_TEXELS + 2u>;
    for (var i = 0u; i < STRIP_TEXELS + 2u; i++) {
        rows[i] = row_at(x, first_y + (i - 1u) * length, length);
    }
    for (var i = 0u; i < STRIP_TEXELS; i++) {
        let y = first_y + i * length;
        if y < params.height {
            var best = nearest_of_row(vec2(U32_MAX, NONE), rows[i], x, y);
            best = nearest_of_row(best, rows[i + 1u], x, y);
            nearest[y * params.width + x] = nearest_of_row(best, rows[i + 2u], x, y).y;
        }
    }
}
