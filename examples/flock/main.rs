//! A million boids that see and steer by each other, and never leave the GPU.
//!
//! Start at `flight.rs`, which has the index of neighbours and the two passes around it. The rules
//! are in `assets/flock/steer.wgsl`. This file has only the scene.

#[path = "../common/mod.rs"]
mod common;
mod flight;

use bevy::camera_controller::free_camera::FreeCamera;
use bevy::core_pipeline::tonemapping::Tonemapping;
use bevy::diagnostic::DiagnosticsStore;
use bevy::mesh::MeshVertexBufferLayoutRef;
use bevy::pbr::{MaterialPipeline, MaterialPipelineKey};
use bevy::prelude::*;
use bevy::render::diagnostic::RenderDiagnosticsPlugin;
use bevy::render::render_resource::{
    AsBindGroup, RenderPipelineDescriptor, SpecializedMeshPipelineError,
};
use bevy::render::renderer::RenderAdapterInfo;
use bevy::render::storage::ShaderBuffer;
use bevy::shader::ShaderRef;
use bevy_egui::EguiPrimaryContextPass;
use bevy_gridworks::prelude::*;
use clap::Parser;
use common::adapter::is_software;
use common::app::new_app;
use common::bodies::spawn_bodies;
use common::capture::Progress;
use common::kernels::{GpuTimes, is_report_due};
use common::output::Output;
use common::panel::{Panel, format_count};
use flight::Flock;

const DRAW_SHADER: &str = "flock/draw.wgsl";
/// A bird is two triangles.
const CORNER_COUNT: u32 = 6;

/// The colours of the sky, by the sine of their height above the horizon.
const SKY: [(f32, Srgba); 5] = [
    (-0.30, Srgba::rgb(0.93, 0.42, 0.30)),
    (-0.12, Srgba::rgb(1.0, 0.72, 0.42)),
    (0.06, Srgba::rgb(0.99, 0.84, 0.66)),
    (0.30, Srgba::rgb(0.62, 0.66, 0.80)),
    (0.70, Srgba::rgb(0.25, 0.34, 0.60)),
];

/// A million boids that see and steer by each other, all on the GPU.
#[derive(Parser, Resource)]
struct Arguments {
    /// How many boids there are; by default a million, or 20,000 on a software driver.
    #[arg(long, value_parser = clap::value_parser!(u32).range(1000..=4_000_000))]
    count: Option<u32>,
    #[command(flatten)]
    output: Output,
}

#[derive(Asset, AsBindGroup, TypePath, Clone)]
struct BirdMaterial {
    #[storage(0, read_only)]
    boids: Handle<ShaderBuffer>,
    #[uniform(1)]
    scale: f32,
}

impl Material for BirdMaterial {
    fn vertex_shader() -> ShaderRef {
        DRAW_SHADER.into()
    }

    fn fragment_shader() -> ShaderRef {
        DRAW_SHADER.into()
    }

    fn specialize(
        _pipeline: &MaterialPipeline,
        descriptor: &mut RenderPipelineDescriptor,
        _layout: &MeshVertexBufferLayoutRef,
        _key: MaterialPipelineKey<Self>,
    ) -> Result<(), SpecializedMeshPipelineError> {
        // A wing is seen from both sides.
        descriptor.primitive.cull_mode = None;
        Ok(())
    }
}

fn main() -> AppExit {
    let arguments = Arguments::parse();
    new_app(&arguments.output, default())
        .add_plugins((BroadphasePlugin, flight::plugin))
        .add_plugins((
            MaterialPlugin::<BirdMaterial>::default(),
            RenderDiagnosticsPlugin,
        ))
        .insert_resource(arguments)
        .add_systems(Startup, (spawn_flock, spawn_view).chain())
        .add_systems(Update, note_progress)
        .add_systems(EguiPrimaryContextPass, show_panel)
        .add_systems(Last, print_figures.run_if(is_report_due))
        .run()
}

fn spawn_flock(
    mut commands: Commands,
    arguments: Res<Arguments>,
    adapter: Res<RenderAdapterInfo>,
    mut buffers: ResMut<Assets<ShaderBuffer>>,
    mut meshes: ResMut<Assets<Mesh>>,
    mut materials: ResMut<Assets<BirdMaterial>>,
) {
    let default_count = if is_software(&adapter) {
        20_000
    } else {
        1_000_000
    };
    let count = arguments.count.unwrap_or(default_count);
    let flock = Flock::spawn(&mut commands, &mut buffers, count);

    let material = materials.add(BirdMaterial {
        boids: flock.boids.clone(),
        scale: flock.scale(),
    });
    spawn_bodies(&mut commands, &mut meshes, material, count, CORNER_COUNT);
    commands.insert_resource(flock);
}

fn spawn_view(
    mut commands: Commands,
    flock: Res<Flock>,
    mut meshes: ResMut<Assets<Mesh>>,
    mut materials: ResMut<Assets<StandardMaterial>>,
) {
    let scale = flock.scale();
    let eye = Transform::from_translation(scale * Vec3::new(40.0, -190.0, 610.0));
    let controls = FreeCamera {
        walk_speed: 60.0 * scale,
        run_speed: 240.0 * scale,
        ..default()
    };
    let view = eye.looking_at(scale * Vec3::new(0.0, 5.0, 60.0), Vec3::Y);
    commands.spawn((Camera3d::default(), Tonemapping::None, view, controls));

    let sky = StandardMaterial {
        unlit: true,
        cull_mode: None,
        ..default()
    };
    commands.spawn((
        Mesh3d(meshes.add(sky_mesh())),
        MeshMaterial3d(materials.add(sky)),
        Transform::from_scale(Vec3::splat(20_000.0)),
    ));
}

fn sky_mesh() -> Mesh {
    let gradient = UnevenSampleAutoCurve::new(SKY).expect("the sky has several colours");
    let mesh = Sphere::new(1.0).mesh().uv(32, 96);
    let positions = mesh.attribute(Mesh::ATTRIBUTE_POSITION);
    let mut colors = Vec::new();
    for &[_, height, _] in positions
        .and_then(|all| all.as_float3())
        .unwrap_or_default()
    {
        colors.push(LinearRgba::from(gradient.sample_clamped(height)).to_f32_array());
    }
    mesh.with_inserted_attribute(Mesh::ATTRIBUTE_COLOR, colors)
}

/// Tells a screenshot when the shaders have loaded.
fn note_progress(assets: Res<AssetServer>, mut progress: ResMut<Progress>) {
    let is_loaded = |path| assets.is_loaded_with_dependencies(&assets.load::<Shader>(path));
    progress.is_complete = [flight::FLY_SHADER, flight::STEER_SHADER]
        .into_iter()
        .all(is_loaded);
    progress.needs_camera = false;
}

fn show_panel(mut panel: Panel, flock: Res<Flock>, diagnostics: Res<DiagnosticsStore>) {
    panel.show(|ui| {
        ui.label(format!("{} boids", format_count(flock.count)));
        ui.label(GpuTimes::of(&diagnostics).to_string());
    });
}

fn print_figures(flock: Res<Flock>, diagnostics: Res<DiagnosticsStore>) {
    println!("{} boids: {}", flock.count, GpuTimes::of(&diagnostics));
}
