//! The shaders of the examples, checked without a device.

use gridworks_broadphase::neighbours::neighbours_wgsl;
use gridworks_gpu::testing::assert_translates;
use gridworks_gpu::wgpu::naga::valid::Capabilities;

/// Stands in for what the shaders import from Bevy, as far as they use it.
const BEVY_IMPORTS: &str = "
    const MESH_FLAGS_SHADOW_RECEIVER_BIT: u32 = 1u;

    struct VertexOutput {
        @builtin(position) position: vec4f,
        @location(0) uv: vec2f,
        @location(1) unclipped_depth: f32,
    }
    struct View { clip_from_world: mat4x4f, world_from_view: mat4x4f, world_position: vec3f }
    struct StandardMaterial { base_color: vec4f, perceptual_roughness: f32 }
    struct PbrInput {
        material: StandardMaterial,
        diffuse_occlusion: vec3f,
        frag_coord: vec4f,
        world_position: vec4f,
        world_normal: vec3f,
        N: vec3f,
        V: vec3f,
        flags: u32,
    }

    fn pbr_input_new() -> PbrInput {
        return PbrInput();
    }

    fn calculate_view(world_position: vec4f, is_orthographic: bool) -> vec3f {
        return world_position.xyz;
    }

    fn pbr_input_from_standard_material(in: VertexOutput, is_front: bool) -> PbrInput {
        return PbrInput();
    }

    fn apply_pbr_lighting(in: PbrInput) -> vec4f {
        return in.material.base_color;
    }

    fn main_pass_post_lighting_processing(in: PbrInput, color: vec4f) -> vec4f {
        return color;
    }
";

/// Stands in for what a material's vertex shader imports besides.
const BEVY_BINDINGS: &str = "
    struct Globals { time: f32 }

    @group(0) @binding(0) var<uniform> view: View;
    @group(0) @binding(1) var<uniform> globals: Globals;

    fn get_tag(instance: u32) -> u32 {
        return instance;
    }
";

/// Turns an example's shader into plain WGSL, with all of its optional lines.
fn without_bevy(shader: &str) -> String {
    let mut text = BEVY_IMPORTS.to_owned();
    let mut is_in_import_list = false;
    for line in shader.lines() {
        if line.starts_with("#import") {
            is_in_import_list = line.ends_with('{');
        } else if is_in_import_list {
            is_in_import_list = line != "}";
        } else if !line.starts_with("#ifdef") && line != "#endif" {
            text += &line.replace("#{MATERIAL_BIND_GROUP}", "3");
            text.push('\n');
        }
    }
    text
}

#[test]
fn the_materials_of_the_examples_are_portable() {
    let territory = without_bevy(include_str!("../../../assets/city/territory.wgsl"));
    assert_translates("examples.territory", &territory, Capabilities::empty());

    let voronoi = without_bevy(include_str!("../../../assets/voronoi.wgsl"));
    assert_translates("examples.voronoi", &voronoi, Capabilities::empty());
}

#[test]
fn the_materials_of_the_simulations_are_portable() {
    let boid = include_str!("../../../assets/flock/boid.wgsl");
    let grain = include_str!("../../../assets/sand/grain.wgsl").to_owned()
        + include_str!("../../../assets/sand/billboard.wgsl");
    for (label, shader, items) in [
        (
            "examples.birds",
            include_str!("../../../assets/flock/draw.wgsl"),
            boid,
        ),
        (
            "examples.grains",
            include_str!("../../../assets/sand/draw.wgsl"),
            &grain,
        ),
        (
            "examples.grain_shadows",
            include_str!("../../../assets/sand/shadow.wgsl"),
            &grain,
        ),
    ] {
        let text = without_bevy(&format!("{shader}{items}")) + BEVY_BINDINGS;
        assert_translates(label, &text, Capabilities::SHADER_FLOAT16_IN_FLOAT32);
    }
}

#[test]
fn the_passes_of_the_gpu_chain_are_portable() {
    let items = include_str!("../../../assets/gpu_chain/items.wgsl");
    for (label, shader) in [
        (
            "examples.emit",
            include_str!("../../../assets/gpu_chain/emit.wgsl"),
        ),
        (
            "examples.aim",
            include_str!("../../../assets/gpu_chain/aim.wgsl"),
        ),
        (
            "examples.draw",
            include_str!("../../../assets/gpu_chain/draw.wgsl"),
        ),
    ] {
        assert_translates(
            label,
            &(without_bevy(shader) + items),
            Capabilities::empty(),
        );
    }
}

#[test]
fn the_kernels_of_the_simulations_are_portable() {
    let boid = include_str!("../../../assets/flock/boid.wgsl");
    let grain = include_str!("../../../assets/sand/grain.wgsl").to_owned()
        + include_str!("../../../assets/sand/ground.wgsl");
    for (label, shader, items) in [
        (
            "examples.fly",
            include_str!("../../../assets/flock/fly.wgsl"),
            boid,
        ),
        (
            "examples.steer",
            include_str!("../../../assets/flock/steer.wgsl"),
            boid,
        ),
        (
            "examples.pour",
            include_str!("../../../assets/sand/pour.wgsl"),
            &grain,
        ),
        (
            "examples.measure",
            include_str!("../../../assets/sand/measure.wgsl"),
            &grain,
        ),
        (
            "examples.pair",
            include_str!("../../../assets/sand/pair.wgsl"),
            &grain,
        ),
        (
            "examples.substep",
            include_str!("../../../assets/sand/substep.wgsl"),
            &grain,
        ),
    ] {
        let text = neighbours_wgsl(1, 0) + &without_bevy(&format!("{shader}{items}"));
        // WebGPU has `pack2x16float`, but naga takes it for an extra.
        assert_translates(label, &text, Capabilities::SHADER_FLOAT16_IN_FLOAT32);
    }
}
