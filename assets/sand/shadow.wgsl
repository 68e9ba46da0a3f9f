// Gives each grain a shadow. It is a plain triangle, with the area of the grain's outline.

#import bevy_pbr::prepass_io::VertexOutput
#import "sand/billboard.wgsl"::{clip_position, corner_of, grain_of}

@vertex
fn vertex(@builtin(instance_index) instance: u32, @location(0) numbers: vec3f) -> VertexOutput {
    let grain = grain_of(instance, numbers);
    var out: VertexOutput;
    if grain.id != 0u {
        out.position = clip_position(grain, 0.78 * corner_of(numbers));
    }
#ifdef UNCLIPPED_DEPTH_ORTHO_EMULATION
    out.unclipped_depth = out.position.z;
    out.position.z = min(out.position.z, 1.0);
#endif
    return out;
}
