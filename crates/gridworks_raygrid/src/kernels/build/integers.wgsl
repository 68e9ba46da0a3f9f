// Arithmetic that WGSL lacks.

#define_import_path gridworks::raygrid::build::integers

// A number of 64 bits.
struct Wide {
    high: u32,
    low: u32,
}

fn multiply_wide(a: u32, b: u32) -> Wide {
    let a_low = a & 0xffffu;
    let b_low = b & 0xffffu;
    let a_high = a >> 16u;
    let b_high = b >> 16u;
    let first_middle = a_high * b_low + ((a_low * b_low) >> 16u);
    let second_middle = a_low * b_high + (first_middle & 0xffffu);
    return Wide(a_high * b_high + (first_middle >> 16u) + (second_middle >> 16u), a * b);
}

fn is_at_most_wide(a: Wide, b: Wide) -> bool {
    return (a.high < b.high) | ((a.high == b.high) & (a.low <= b.low));
}

// Where item number `index` lies in a box of `counts` items, with x running fastest.
fn position_in_box(index: u32, counts: vec3u) -> vec3u {
    let row = index / counts.x;
    return vec3(index % counts.x, row % counts.y, row / counts.y);
}

// Rotates the components of a vector so that number `first_axis`, modulo 3, comes first.
fn rotate_axes(v: vec3u, first_axis: u32) -> vec3u {
    return select(select(v, v.yzx, first_axis == 1u), v.zxy, first_axis == 2u);
}
