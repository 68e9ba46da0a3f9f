// The holes of an alpha-masked material. `AlphaMask` in gridworks_core is the CPU's twin.
//
// A mask has three rows: the columns of the matrix that transforms its coordinates; their
// translation, the factor and the cutoff; and its image's first word, width, height and modes. The
// modes are bytes: how u wraps, how v wraps, the set of coordinates, and 1 for the nearest texel.
// Without an image, the last row is zeros.

#define_import_path gridworks::raygrid::holes

#import gridworks::constants::{RAYGRID_MIRROR, RAYGRID_NO_INDEX, RAYGRID_REPEAT}
#import gridworks::raygrid::grids::raygrid_words
#import gridworks::raygrid::tree::raygrid_tree
#import gridworks::raygrid::vertices::{raygrid_alpha_at, raygrid_uv_at, raygrid_vertices_of}

// The alpha, from 0 to 255, of a texel.
fn raygrid_texel(image: vec4u, x: u32, y: u32) -> f32 {
    let index = y * image.y + x;
    let word = raygrid_words[image.x + index / 4u];
    return f32((word >> (8u * (index % 4u))) & 0xffu);
}

// The alpha, from 0 to 255, of an image at some coordinates.
fn raygrid_sample(image: vec4u, uv: vec2f) -> f32 {
    let wrap = vec2(image.w, image.w >> 8u) & vec2(0xffu);
    let repeats = wrap == vec2(RAYGRID_REPEAT);
    let mirrored = abs(uv - 2.0 * floor(uv / 2.0 + 0.5));
    let wrapped = select(select(uv, mirrored, wrap == vec2(RAYGRID_MIRROR)), uv - floor(uv), repeats);

    // Counted from the centre of the texel before the first, so that it is never negative.
    let place = clamp(wrapped, vec2(0.0), vec2(1.0)) * vec2f(image.yz) + 0.5;
    let next = min(vec2u(place), image.yz);
    let last = image.yz - vec2(1u);
    let first = select(next - vec2(1u), select(vec2(0u), last, repeats), next == vec2(0u));
    let second = select(next, select(last, vec2(0u), repeats), next > last);

    let fraction = place - vec2f(next);
    let is_nearest = (image.w >> 24u) != 0u;
    let weights = select(fraction, vec2f(fraction >= vec2(0.5)), is_nearest);

    let left = vec2(raygrid_texel(image, first.x, first.y), raygrid_texel(image, first.x, second.y));
    let right =
        vec2(raygrid_texel(image, second.x, first.y), raygrid_texel(image, second.x, second.y));
    let rows = left + (right - left) * weights.x;
    return rows.x + (rows.y - rows.x) * weights.y;
}

// Whether a point of the surface that starts at the word `surface` falls in a hole of the mask that
// starts at the row `mask`.
fn raygrid_is_hole(mask: u32, surface: u32, triangle: u32, barycentrics: vec2f) -> bool {
    let numbers = bitcast<vec4f>(raygrid_tree.rows[mask + 1u]);
    let image = raygrid_tree.rows[mask + 2u];

    var alpha = numbers.z;
    var uv = vec2(0.0);
    if surface != RAYGRID_NO_INDEX {
        let vertices = raygrid_vertices_of(surface, triangle);
        alpha *= raygrid_alpha_at(vertices, barycentrics);
        uv = raygrid_uv_at(vertices, (image.w >> 16u) & 0xffu, barycentrics);
    }

    var texture_alpha = 255.0;
    if image.y != 0u {
        let columns = bitcast<vec4f>(raygrid_tree.rows[mask]);
        texture_alpha = raygrid_sample(image, columns.xy * uv.x + columns.zw * uv.y + numbers.xy);
    }
    // A GPU's division need not make 255 exactly 1, and a cutoff of 1 must keep such a texel.
    return alpha * texture_alpha < numbers.w * 255.0;
}
