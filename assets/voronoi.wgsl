#import bevy_sprite::mesh2d_vertex_output::VertexOutput

@group(#{MATERIAL_BIND_GROUP}) @binding(0) var labels: texture_2d<f32>;
@group(#{MATERIAL_BIND_GROUP}) @binding(1) var distances: texture_2d<f32>;

fn label_at(texel: vec2u) -> f32 {
    return textureLoad(labels, texel % textureDimensions(labels), 0).r;
}

@fragment
fn fragment(mesh: VertexOutput) -> @location(0) vec4f {
    let texel = vec2u(mesh.uv * vec2f(textureDimensions(labels)));
    let label = label_at(texel);
    let distance = textureLoad(distances, texel, 0).r;
    let is_border = label != label_at(texel + vec2(2u, 0u)) || label != label_at(texel + vec2(0u, 2u));
    let hue = 0.38 + 0.3 * cos(label * 2.4 + vec3(0.0, 2.1, 4.2));
    let color = mix(vec3(1.0), hue * exp(-distance / 80.0), saturate(distance - 3.0));
    return vec4(color * select(1.0, 0.1, is_border), 1.0);
}
