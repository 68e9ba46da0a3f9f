//! A million spheres that pour and settle into a pile, against a distance field.
//!
//! Start at `solver.rs`, which searches an index of neighbours twice in a frame and shares what it
//! finds among substeps. `ground.rs` makes the field. This file has only the view and the figures.

#[path = "../common/mod.rs"]
mod common;
mod ground;
mod pile;
mod solver;

use bevy::camera_controller::free_camera::FreeCamera;
use bevy::diagnostic::DiagnosticsStore;
use bevy::light::{CascadeShadowConfigBuilder, DirectionalLightShadowMap};
use bevy::prelude::*;
use bevy::render::diagnostic::RenderDiagnosticsPlugin;
use bevy::render::render_resource::AsBindGroup;
use bevy::render::renderer::RenderAdapterInfo;
use bevy::render::storage::ShaderBuffer;
use bevy::shader::ShaderRef;
use bevy_egui::EguiPrimaryContextPass;
use bevy_gridworks::prelude::*;
use clap::Parser;
use common::adapter::is_software;
use common::app::{DARK, new_app};
use common::bodies::spawn_bodies;
use common::capture::Progress;
use common::kernels::{GpuTimes, is_report_due};
use common::output::Output;
use common::panel::{Panel, format_count};
use ground::Ground;
use pile::{Gauges, Pile};

/// A grain is drawn within one triangle.
const CORNER_COUNT: u32 = 3;

/// A million spheres that pour and settle into a pile, all on the GPU.
#[derive(Parser, Resource)]
struct Arguments {
    /// How many grains there are; by default a million, or 6,000 on a software driver.
    #[arg(long, value_parser = clap::value_parser!(u32).range(1000..=2_000_000))]
    count: Option<u32>,
    #[command(flatten)]
    output: Output,
}

#[derive(Asset, AsBindGroup, TypePath, Clone)]
struct GrainMaterial {
    #[storage(0, read_only)]
    grains: Handle<ShaderBuffer>,
}

impl Material for GrainMaterial {
    fn vertex_shader() -> ShaderRef {
        "sand/draw.wgsl".into()
    }

    fn fragment_shader() -> ShaderRef {
        "sand/draw.wgsl".into()
    }

    fn prepass_vertex_shader() -> ShaderRef {
        "sand/shadow.wgsl".into()
    }
}

fn main() -> AppExit {
    let arguments = Arguments::parse();
    new_app(&arguments.output, default())
        .add_plugins((
            BroadphasePlugin,
            FloodPlugin,
            ground::plugin,
            solver::plugin,
        ))
        .add_plugins((
            MaterialPlugin::<GrainMaterial>::default(),
            RenderDiagnosticsPlugin,
        ))
        .insert_resource(arguments)
        .insert_resource(DARK)
        .add_systems(
            Startup,
            (spawn_pile, ground::spawn_ground, spawn_view).chain(),
        )
        .add_systems(Update, note_progress)
        .add_systems(EguiPrimaryContextPass, show_panel)
        .add_systems(Last, print_figures.run_if(is_report_due))
        .run()
}

fn spawn_pile(
    mut commands: Commands,
    arguments: Res<Arguments>,
    adapter: Res<RenderAdapterInfo>,
    mut buffers: ResMut<Assets<ShaderBuffer>>,
    mut meshes: ResMut<Assets<Mesh>>,
    mut materials: ResMut<Assets<GrainMaterial>>,
) {
    let default_count = if is_software(&adapter) {
        6000
    } else {
        1_000_000
    };
    let count = arguments.count.unwrap_or(default_count);
    let pile = Pile::spawn(&mut commands, &mut buffers, count);

    let grains = pile.grains[0].clone();
    let material = materials.add(GrainMaterial { grains });
    spawn_bodies(&mut commands, &mut meshes, material, count, CORNER_COUNT);
    commands.insert_resource(pile);
}

fn spawn_view(mut commands: Commands, pile: Res<Pile>) {
    let scale = pile.scale();
    let eye = Transform::from_translation(scale * Vec3::new(0.0, 125.0, 265.0));
    let controls = FreeCamera {
        walk_speed: 30.0 * scale,
        run_speed: 120.0 * scale,
        ..default()
    };
    let sky_light = AmbientLight {
        color: Color::srgb(0.75, 0.85, 1.0),
        brightness: 450.0,
        ..default()
    };
    let view = eye.looking_at(scale * Vec3::new(0.0, 12.0, 20.0), Vec3::Y);
    commands.spawn((Camera3d::default(), view, controls, sky_light));

    let sun = DirectionalLight {
        color: Color::srgb(1.0, 0.94, 0.85),
        illuminance: 6500.0,
        shadow_maps_enabled: true,
        shadow_depth_bias: 0.15,
        ..default()
    };
    let cascades = CascadeShadowConfigBuilder {
        num_cascades: 1,
        maximum_distance: 520.0 * scale,
        ..default()
    };
    let from_the_left = Transform::from_xyz(-1.0, 0.85, 0.55).looking_at(Vec3::ZERO, Vec3::Y);
    commands.spawn((sun, cascades.build(), from_the_left));
    commands.insert_resource(DirectionalLightShadowMap {
        size: if scale > 0.5 { 4096 } else { 1024 },
    });
}

/// Tells a screenshot when the field is there and the solver's shaders have loaded.
fn note_progress(
    ground: Option<Res<Ground>>,
    assets: Res<AssetServer>,
    mut progress: ResMut<Progress>,
) {
    let is_loaded = |path| assets.is_loaded_with_dependencies(&assets.load::<Shader>(path));
    progress.is_complete = ground.is_some() && solver::SHADERS.into_iter().all(is_loaded);
    progress.needs_camera = false;
}

fn describe_pile(gauges: &Gauges) -> String {
    format!(
        "deepest overlap {:.1}% of a grain, pile {:.1} grains high",
        100.0 * gauges.deepest_overlap,
        gauges.pile_height
    )
}

fn show_panel(mut panel: Panel, gauges: Res<Gauges>, diagnostics: Res<DiagnosticsStore>) {
    let count = format_count(gauges.count);
    let moving_count = format_count(gauges.moving_count);
    panel.show(|ui| {
        ui.label(format!("{count} grains, {moving_count} moving"));
        ui.label(describe_pile(&gauges));
        ui.label(GpuTimes::of(&diagnostics).to_string());
    });
}

fn print_figures(gauges: Res<Gauges>, diagnostics: Res<DiagnosticsStore>) {
    println!(
        "{} grains, {} moving: {}; {}",
        gauges.count,
        gauges.moving_count,
        GpuTimes::of(&diagnostics),
        describe_pile(&gauges)
    );
}
