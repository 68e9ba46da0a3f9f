// Draws each grain as a ball within a triangle, and has Bevy light it.

#import bevy_pbr::mesh_types::MESH_FLAGS_SHADOW_RECEIVER_BIT
#import bevy_pbr::pbr_functions::{
    apply_pbr_lighting, calculate_view, main_pass_post_lighting_processing,
}
#import bevy_pbr::pbr_types::pbr_input_new
#import "sand/billboard.wgsl"::{clip_position, corner_of, grain_of, world_from_view}
#import "sand/grain.wgsl"::{noise, partner_count}

struct Ball {
    @builtin(position) position: vec4f,
    // It has a length of 1 at the outline.
    @location(0) offset: vec2f,
    @location(1) @interpolate(flat) middle: vec3f,
    @location(2) @interpolate(flat) color: vec3f,
    // The share of the sky that it sees.
    @location(3) @interpolate(flat) exposure: f32,
}

// Each of the three streams has its colour, and each grain a shade of that.
fn color_of(id: u32) -> vec3f {
    let streams = array(vec3(0.95, 0.55, 0.1), vec3(0.8, 0.1, 0.05), vec3(0.03, 0.42, 0.5));
    return streams[(id - 1u) % 3u] * (0.85 + 0.15 * noise(id, 2u));
}

@vertex
fn vertex(@builtin(instance_index) instance: u32, @location(0) numbers: vec3f) -> Ball {
    let grain = grain_of(instance, numbers);
    if grain.id == 0u {
        return Ball();
    }
    let corner = corner_of(numbers);
    let exposure = saturate(1.2 - f32(partner_count(grain)) / 10.0);
    return Ball(clip_position(grain, corner), corner, grain.position, color_of(grain.id), exposure);
}

@fragment
fn fragment(ball: Ball) -> @location(0) vec4f {
    let height_squared = 1.0 - dot(ball.offset, ball.offset);
    if height_squared < 0.0 {
        discard;
    }
    let normal = world_from_view(vec3(ball.offset, sqrt(height_squared)));

    var surface = pbr_input_new();
    surface.material.base_color = vec4(ball.color, 1.0);
    surface.material.perceptual_roughness = 0.55;
    surface.diffuse_occlusion = vec3(ball.exposure);
    surface.frag_coord = ball.position;
    surface.world_position = vec4(ball.middle + 0.5 * normal, 1.0);
    surface.world_normal = normal;
    surface.N = normal;
    surface.V = calculate_view(surface.world_position, false);
    surface.flags = MESH_FLAGS_SHADOW_RECEIVER_BIT;
    return main_pass_post_lighting_processing(surface, apply_pbr_lighting(surface));
}
