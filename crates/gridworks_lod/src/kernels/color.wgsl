// Colour arithmetic in integers. `color.rs` is the CPU's twin.

struct ColorTables {
    linear: array<u32, 256>,
    thresholds: array<u32, 256>,
}

// The halves of four 64-bit sums: weighted red, green and blue, then the weight. And those of a fifth.
// The `Random` filter keeps the best draw of its lottery in `low.x`, then the winner's colour and intensity.
struct Tally {
    low: vec4u,
    high: vec4u,
    intensity: vec2u,
}

// A copy, since lanes look up unrelated entries.
var<workgroup> tables: ColorTables;

fn light_of(color: u32) -> vec4u {
    return vec4(tables.linear[color & 0xffu], tables.linear[(color >> 8u) & 0xffu], tables.linear[(color >> 16u) & 0xffu], 1u);
}

fn add_tallies(a: Tally, b: Tally) -> Tally {
    let low = a.low + b.low;
    let intensity = a.intensity + b.intensity;
    return Tally(low, a.high + b.high + vec4u(low < b.low), intensity + vec2(0u, u32(intensity.x < b.intensity.x)));
}

fn better_draw(a: Tally, b: Tally) -> Tally {
    let more = b.low > a.low;
    let same = b.low == a.low;
    return Tally(select(a.low, b.low, more.x | (same.x & (more.y | (same.y & more.z)))), a.high, a.intensity);
}

// The colour, then the intensity.
fn mean_of(tally: Tally) -> vec2u {
    let weight_bits = select(32u - countLeadingZeros(tally.low.w), 64u - countLeadingZeros(tally.high.w), tally.high.w != 0u);
    let shift = max(weight_bits, 15u) - 15u;
    let sums = (tally.low >> vec4(shift)) | ((tally.high << vec4(1u)) << vec4(31u - shift));
    let light = sums.xyz / sums.w;
    var srgb = vec3(0u);
    for (var step = 128u; step > 0u; step /= 2u) {
        let tried = srgb + step;
        srgb = select(srgb, tried, vec3(tables.thresholds[tried.x], tables.thresholds[tried.y], tables.thresholds[tried.z]) <= light);
    }
    let intensity = (tally.intensity.x >> shift) | ((tally.intensity.y << 1u) << (31u - shift));
    return vec2(srgb.x | (srgb.y << 8u) | (srgb.z << 16u), min((intensity + sums.w / 2u) / sums.w, 0xffffu));
}

// `1 - distance`, from a root that is exact however loosely the device rounds.
fn weight_at(square: u32) -> u32 {
    let nearest = u32(sqrt(f32(square)) + 0.5);
    return CELL_STEPS - nearest + u32(nearest * nearest > square);
}

fn lottery(sample: vec4u) -> u32 {
    var hash = sample.w;
    for (var axis = 0u; axis < 3u; axis++) {
        hash = (hash ^ sample[axis]) * 0x9e3779b1u;
        hash = (hash ^ (hash >> 15u)) * 0x85ebca77u;
        hash ^= hash >> 13u;
    }
    return hash;
}
