// Reads the caller's triangles in place. `moving/loose.rs` is the CPU's twin.
// Reads    0 params; 1 vertex_words; 2 index_words

#define_import_path gridworks::raygrid::moving::triangle_input

#import gridworks::constants::RAYGRID_MAX_COORDINATE_BITS
#import gridworks::raygrid::moving::boxes::box_around
#import gridworks::raygrid::moving::build::params
#import gridworks::raygrid::rays::RAYGRID_MAGNITUDE_BITS
#import gridworks::raygrid::triangle::RAYGRID_HUGE
#import gridworks::slice::slice_word

@group(0) @binding(1) var<storage, read> vertex_words: array<u32>;
// Without indices, the vertices are bound here too.
@group(0) @binding(2) var<storage, read> index_words: array<u32>;

const NAN_BITS: u32 = 0x7fc00000u;

struct InputTriangle {
    a: vec3f,
    b: vec3f,
    c: vec3f,
    // Whether it is finite and within range. If not, the corners mean nothing.
    is_good: bool,
}

// The bits of a corner in the mesh's space. An index that names no vertex gives NaNs.
fn corner_bits(corner: u32) -> vec3u {
    var vertex = corner;
    if params.is_indexed != 0u {
        vertex = index_words[slice_word(params.corners, corner)];
    }
    let is_vertex = vertex < params.vertices.max_count;
    let word = select(0u, slice_word(params.vertices, vertex), is_vertex);
    let step = u32(is_vertex);
    let bits = vec3(vertex_words[word], vertex_words[word + step], vertex_words[word + 2u * step]);
    return select(vec3(NAN_BITS), bits, is_vertex);
}

// It compares bits, since a device may assume that there is no NaN.
fn is_within_limit(bits: vec3u) -> bool {
    return all((bits & vec3(RAYGRID_MAGNITUDE_BITS)) <= vec3(RAYGRID_MAX_COORDINATE_BITS));
}

// All triangles that share a corner must get the same numbers for it. The `min` changes no product,
// but keeps a compiler from fusing it with the sum in one place and not in another.
fn axis_in_world(row: vec4f, local: vec3f) -> f32 {
    let products = min(row.xyz * local, vec3(RAYGRID_HUGE));
    return products.x + products.y + products.z + row.w;
}

fn in_world(bits: vec3u) -> vec3f {
    let local = bitcast<vec3f>(bits);
    return vec3(
        axis_in_world(params.rows[0], local),
        axis_in_world(params.rows[1], local),
        axis_in_world(params.rows[2], local),
    );
}

fn is_good_corner(local_bits: vec3u, world: vec3f) -> bool {
    return is_within_limit(local_bits) & is_within_limit(bitcast<vec3u>(world));
}

// A triangle in the world.
fn input_triangle(triangle: u32) -> InputTriangle {
    let a_bits = corner_bits(3u * triangle);
    let b_bits = corner_bits(3u * triangle + 1u);
    let c_bits = corner_bits(3u * triangle + 2u);
    let a = in_world(a_bits);
    let b = in_world(b_bits);
    let c = in_world(c_bits);
    let is_good = is_good_corner(a_bits, a) & is_good_corner(b_bits, b) & is_good_corner(c_bits, c);
    return InputTriangle(a, b, c, is_good);
}

// Whether a triangle goes into the tree. One whose corners are one point is unused room.
fn is_kept(triangle: InputTriangle) -> bool {
    let is_point = all(triangle.a == triangle.b) & all(triangle.a == triangle.c);
    return triangle.is_good & !is_point;
}

fn doubled_centre(triangle: InputTriangle) -> vec3f {
    let bounds = box_around(triangle.a, triangle.b, triangle.c);
    return bounds.low + bounds.high;
}
