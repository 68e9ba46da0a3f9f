// What most of the flood's kernels share. `shape.rs` is the CPU's twin.

struct FieldParams {
    size: vec3u,
    item_count: u32,
    // 1 on the axes that wrap.
    wraps: vec3u,
    // The largest squared distance that counts.
    max_square: u32,
    shifts: vec2u,
    axis: u32,
    // The length of a jump, or the spacing of the texels that a pass solves.
    length: u32,
    // Where the input is labels: 1 to start from the sites, and 2 from the texels that are none.
    from_labels: u32,
    // Which image to write, or which channel to read.
    choice: u32,
    threshold: f32,
    padding: u32,
}

@group(0) @binding(0) var<uniform> params: FieldParams;

fn pack(texel: vec3u) -> u32 {
    return texel.x | (texel.y << params.shifts.x) | (texel.z << params.shifts.y);
}

fn unpack(site: u32) -> vec3u {
    let low = vec2(site) & ((vec2(1u) << params.shifts) - 1u);
    return vec3(low.x, low.y >> params.shifts.x, site >> params.shifts.y);
}

fn index_of(texel: vec3u) -> u32 {
    return texel.x + params.size.x * (texel.y + params.size.y * texel.z);
}

fn texel_at(index: u32) -> vec3u {
    let row = index / params.size.x;
    return vec3(index - row * params.size.x, row % params.size.y, row / params.size.y);
}

fn starts_at(label: u32) -> bool {
    return (label == NONE) == (params.from_labels == 2u);
}

// From a texel to a packed site, the short way round on the axes that wrap.
fn offset_to(texel: vec3u, site: u32) -> vec3i {
    let straight = vec3i(unpack(site)) - vec3i(texel);
    if WRAPS == 0u {
        return straight;
    }
    let goes_round = (params.wraps != vec3(0u)) & (2 * abs(straight) > vec3i(params.size));
    return straight - select(vec3(0), sign(straight) * vec3i(params.size), goes_round);
}

fn square_of(offset: vec3i) -> u32 {
    return u32(dot(offset, offset));
}

// Each is the square of a distance, then a site. Of two at one distance, the one that comes first in the grid is kept.
fn nearer(best: vec2u, other: vec2u) -> vec2u {
    return select(best, other, (other.x < best.x) | ((other.x == best.x) & (other.y < best.y)));
}
