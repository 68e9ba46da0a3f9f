// Draws a canvas over the viewport, with the depth of each pixel's sample.

@group(0) @binding(2) var<storage, read> pixels: array<vec2u>;

struct Resolved {
    @location(0) color: vec4f,
    @builtin(frag_depth) depth: f32,
}

@vertex
fn cover(@builtin(vertex_index) corner: u32) -> @builtin(position) vec4f {
    return vec4(vec2f(vec2(corner % 2u, corner / 2u)) * 4.0 - 1.0, 0.0, 1.0);
}

fn pixel_at(at: vec2i) -> vec2u {
    let inside = vec2u(clamp(at, vec2(0), vec2i(frame.size) - 1));
    return pixels[inside.y * frame.size.x + inside.x];
}

fn view_z(depth: f32) -> f32 {
    return (frame.depth_terms.z - depth * frame.depth_terms.w) / (depth * frame.depth_terms.y - frame.depth_terms.x);
}

// Eye-dome lighting. Steps in depth are measured in pixels, so that it looks alike at every scale.
fn light_at(at: vec2i, depth: f32) -> f32 {
    let own = view_z(depth);
    let unit_pixels = frame.pixels_per_unit / (frame.depth_terms.y * own + frame.depth_terms.w);
    var shade = 0.0;
    for (var side = 0; side < 4; side++) {
        let step = side % 2 * 2 - 1;
        let other = pixel_at(at + select(vec2(step, 0), vec2(0, step), side >= 2)).y;
        if other != 0u {
            let ahead = max((view_z(bitcast<f32>(other)) - own) * unit_pixels, 0.0);
            shade += ahead / (ahead + 12.0);
        }
    }
    return exp(-2.0 * frame.eye_dome * shade);
}

@fragment
fn resolve(@builtin(position) position: vec4f) -> Resolved {
    let at = vec2i(position.xy) - vec2i(frame.corner);
    let pixel = pixel_at(at);
    if pixel.y == 0u {
        discard;
    }
    let srgb = unpack4x8unorm(pixel.x).rgb;
    let color = select(pow((srgb + 0.055) / 1.055, vec3(2.4)), srgb / 12.92, srgb <= vec3(0.04045));
    let depth = bitcast<f32>(pixel.y);
    return Resolved(vec4(color * light_at(at, depth), 1.0), depth);
}
