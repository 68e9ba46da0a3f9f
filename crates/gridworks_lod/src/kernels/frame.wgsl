// What splatting and resolving share. A pixel holds a colour, then the bits of a depth; 0 is empty.

struct Frame {
    // Clip z and w are `depth_terms.xy * view z + depth_terms.zw`.
    depth_terms: vec4f,
    size: vec2u,
    corner: vec2u,
    // How many pixels a length of 1 covers where the clip w is 1.
    pixels_per_unit: f32,
    eye_dome: f32,
    padding: vec2u,
}

@group(0) @binding(1) var<storage, read> frame: Frame;
