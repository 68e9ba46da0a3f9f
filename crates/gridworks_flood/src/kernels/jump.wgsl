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
    var rows: array<vec3u, STRIP_TEXELS + 2u>;
    var row_y = first_y;
    for (var i = 0u; i < STRIP_TEXELS + 2u; i++) {
        let y = first_y + (i - 1u) * length;
        row_y = select(row_y, y, y < params.height);
        rows[i] = vec3(site_at(xs.x, row_y), site_at(x, row_y), site_at(xs.y, row_y));
    }
    for (var i = 0u; i < STRIP_TEXELS; i++) {
        let y = first_y + i * length;
        if y < params.height {
            var best = nearest_of_row(vec2(U32_MAX), rows[i], x, y);
            best = nearest_of_row(best, rows[i + 1u], x, y);
            nearest[y * params.width + x] = nearest_of_row(best, rows[i + 2u], x, y).y;
        }
    }
}
