// read_texture: one invocation marks one texel as a site of label 0 if its channel is above the threshold.
// Reads    0 params; 2 mask
// Writes   1 labels

@group(0) @binding(1) var<storage, read_write> labels: array<u32>;
@group(0) @binding(2) var mask: texture_2d<f32>;

@compute @workgroup_size(GROUP_SIZE)
fn read_texture(at: Invocation) {
    if item_index(at) < params.item_count {
        let value = textureLoad(mask, texel_at(item_index(at)).xy, 0)[params.choice];
        labels[item_index(at)] = select(NONE, 0u, value > params.threshold);
    }
}
