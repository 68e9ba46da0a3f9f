// write_images: one invocation turns one texel's site into its three outputs.
// Reads    0 size; 1 nearest; 2 labels
// Writes   3 site_image; 4 label_image; 5 distance_image

@group(0) @binding(0) var<uniform> size: vec2u;
@group(0) @binding(1) var<storage, read> nearest: array<u32>;
@group(0) @binding(2) var<storage, read> labels: array<u32>;
@group(0) @binding(3) var site_image: texture_storage_2d<rg32float, write>;
@group(0) @binding(4) var label_image: texture_storage_2d<r32float, write>;
@group(0) @binding(5) var distance_image: texture_storage_2d<r32float, write>;

@compute @workgroup_size(GROUP_SIZE)
fn write_images(at: Invocation) {
    let item = item_index(at);
    if item >= size.x * size.y {
        return;
    }
    let texel = vec2(item % size.x, item / size.x);
    var output = vec4(vec3(bitcast<f32>(NO_SITE_BITS)), bitcast<f32>(NO_DISTANCE_BITS));
    let packed = nearest[item];
    if packed != NONE {
        let site = vec2(packed & 0xffffu, packed >> 16u);
        let offset = vec2i(site) - vec2i(texel);
        output = vec4(vec2f(site), f32(labels[site.y * size.x + site.x]), sqrt(f32(dot(offset, offset))));
    }
    textureStore(site_image, texel, output);
    textureStore(label_image, texel, output.zzzz);
    textureStore(distance_image, texel, output.wwww);
}
