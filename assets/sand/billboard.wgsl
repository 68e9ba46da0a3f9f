// The triangle that stands for a grain, which faces the camera or the sun.

#import bevy_pbr::mesh_functions::get_tag
#import bevy_pbr::mesh_view_bindings::view
#import "sand/grain.wgsl"::Grain

@group(#{MATERIAL_BIND_GROUP}) @binding(0) var<storage, read> grains: array<Grain>;

// `numbers` holds a vertex's grain within its instance, and its corner. A grain that has not been
// poured has the id 0.
fn grain_of(instance: u32, numbers: vec3f) -> Grain {
    let slot = get_tag(instance) + u32(numbers.x);
    if slot >= arrayLength(&grains) {
        return Grain();
    }
    return grains[slot];
}

// A corner of the triangle around a circle of radius 1.
fn corner_of(numbers: vec3f) -> vec2f {
    return array(vec2(0.0, 2.0), vec2(-1.7321, -1.0), vec2(1.7321, -1.0))[u32(numbers.y)];
}

fn world_from_view(offset: vec3f) -> vec3f {
    return (view.world_from_view * vec4(offset, 0.0)).xyz;
}

fn clip_position(grain: Grain, corner: vec2f) -> vec4f {
    let offset = world_from_view(vec3(0.5 * corner, 0.0));
    return view.clip_from_world * vec4(grain.position + offset, 1.0);
}
