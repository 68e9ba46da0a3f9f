// place_sites: one invocation puts one site's label on its texel.
// Reads    0 params; 1 points
// Writes   2 labels
// Expects  points inside the field; labels cleared by clear_labels

struct PlaceParams {
    width: u32,
    count: u32,
}

struct Site {
    texel: array<u32, 2>,
    label: u32,
}

@group(0) @binding(0) var<uniform> params: PlaceParams;
@group(0) @binding(1) var<storage, read> points: array<Site>;
@group(0) @binding(2) var<storage, read_write> labels: array<atomic<u32>>;

@compute @workgroup_size(GROUP_SIZE)
fn place_sites(at: Invocation) {
    if item_index(at) < params.count {
        let site = points[item_index(at)];
        atomicMin(&labels[site.texel[1] * params.width + site.texel[0]], site.label);
    }
}
