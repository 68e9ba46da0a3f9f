// The attributes of a surface's vertices. `gpu/word_blocks.rs` writes them.

#define_import_path gridworks::raygrid::vertices

#import gridworks::raygrid::grids::raygrid_words

// Where each attribute lies within a vertex.
const RAYGRID_UV_WORD: u32 = 3u;
const RAYGRID_ALPHA_WORD: u32 = 7u;

// The first word of each of a triangle's vertices, in the surface that starts at `first_word`.
fn raygrid_vertices_of(first_word: u32, triangle: u32) -> vec3u {
    let word = first_word + 3u * triangle;
    return vec3(raygrid_words[word], raygrid_words[word + 1u], raygrid_words[word + 2u]);
}

// The number at `offset` within each of three vertices.
fn raygrid_at_vertices(vertices: vec3u, offset: u32) -> vec3f {
    let words = vertices + vec3(offset);
    let bits = vec3(raygrid_words[words.x], raygrid_words[words.y], raygrid_words[words.z]);
    return bitcast<vec3f>(bits);
}

fn raygrid_interpolate(values: vec3f, barycentrics: vec2f) -> f32 {
    let steps = (values.yz - values.xx) * barycentrics;
    return values.x + steps.x + steps.y;
}

// The texture coordinates of set 0 or 1 at a point of a triangle.
fn raygrid_uv_at(vertices: vec3u, uv_set: u32, barycentrics: vec2f) -> vec2f {
    let offset = RAYGRID_UV_WORD + 2u * uv_set;
    let u = raygrid_interpolate(raygrid_at_vertices(vertices, offset), barycentrics);
    let v = raygrid_interpolate(raygrid_at_vertices(vertices, offset + 1u), barycentrics);
    return vec2(u, v);
}

fn raygrid_alpha_at(vertices: vec3u, barycentrics: vec2f) -> f32 {
    return raygrid_interpolate(raygrid_at_vertices(vertices, RAYGRID_ALPHA_WORD), barycentrics);
}
