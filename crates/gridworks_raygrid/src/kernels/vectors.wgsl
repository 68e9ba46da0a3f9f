// Small operations on vectors.

#define_import_path gridworks::raygrid::vectors

fn raygrid_min_element(v: vec3f) -> f32 {
    return min(min(v.x, v.y), v.z);
}

fn raygrid_max_element(v: vec3f) -> f32 {
    return max(max(v.x, v.y), v.z);
}

// A dot product with its order of operations spelled out.
fn raygrid_dot(a: vec3f, b: vec3f) -> f32 {
    return fma(a.z, b.z, fma(a.y, b.y, a.x * b.x));
}

// Scales a vector so that its largest component is 1 or -1. Zero stays zero.
fn raygrid_scale_to_unit_cube(v: vec3f) -> vec3f {
    let size = raygrid_max_element(abs(v));
    return v * (1.0 / select(1.0, size, size > 0.0));
}
