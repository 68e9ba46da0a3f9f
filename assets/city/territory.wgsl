// Paints a distance field on a lit floor: a hue for each label, rings by distance, and a line where labels meet.

#import bevy_pbr::{
    forward_io::VertexOutput,
    pbr_fragment::pbr_input_from_standard_material,
    pbr_functions::{apply_pbr_lighting, main_pass_post_lighting_processing},
}

@group(#{MATERIAL_BIND_GROUP}) @binding(100) var labels: texture_2d<f32>;
@group(#{MATERIAL_BIND_GROUP}) @binding(101) var distances: texture_2d<f32>;

fn label_at(texel: vec2i) -> f32 {
    return textureLoad(labels, clamp(texel, vec2(0), vec2i(textureDimensions(labels)) - 1), 0).x;
}

@fragment
fn fragment(in: VertexOutput, @builtin(front_facing) is_front: bool) -> @location(0) vec4f {
    let texel = vec2i(in.uv * vec2f(textureDimensions(labels) - 1u));
    let label = label_at(texel);
    let fineness = i32(textureDimensions(labels).x / 640u);
    var border = 0.0;
    for (var i = 0; i < 9; i++) {
        border += f32(label_at(texel + fineness * (vec2(i % 3, i / 3) - 1)) != label) / 4.0;
    }
    let distance = textureLoad(distances, texel, 0).x / f32(fineness);
    let hue = mix(vec3(0.01, 0.22, 0.24), vec3(0.16, 0.06, 0.36), fract(label * 0.618)) * (0.55 + fract(label * 0.37));
    let shade = (0.45 + 1.3 * exp(-distance / 22.0)) * (1.0 + 0.13 * sin(distance * 0.9));

    var surface = pbr_input_from_standard_material(in, is_front);
    surface.material.base_color = vec4(mix(hue * shade, vec3(0.55, 0.75, 0.85), min(border, 1.0)), 1.0);
    return main_pass_post_lighting_processing(surface, apply_pbr_lighting(surface));
}
