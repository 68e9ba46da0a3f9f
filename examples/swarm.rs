//! Two flocks of sprites in 2D. They glow where they meet the other flock, and are counted as they
//! enter a turning gate, which is a trigger. Hawks watch the nearest bird of each flock, and the
//! cursor marks those nearest to it.

mod common;

use bevy::camera::ScalingMode;
use bevy::prelude::*;
use bevy::render::renderer::RenderAdapterInfo;
use bevy_egui::EguiPrimaryContextPass;
use bevy_gridworks::prelude::*;
use clap::Parser;
use common::adapter::is_software;
use common::app::{DARK, new_app};
use common::capture::Progress;
use common::output::Output;
use common::panel::{Panel, format_count};
use common::random::random;
use std::f32::consts::TAU;

const FLOCK_LAYERS: [u32; 2] = [0b001, 0b010];
const GATE_LAYER: u32 = 0b100;
const FLOCK_COLORS: [Color; 2] = [Color::srgb(0.25, 0.55, 0.95), Color::srgb(0.2, 0.75, 0.55)];
const TOUCHING_COLOR: Color = Color::srgb(1.0, 0.55, 0.15);
const GATE_COLOR: Color = Color::srgb(1.0, 0.9, 0.3);
const HAWK_COLOR: Color = Color::srgb(1.0, 0.35, 0.4);
const HAWK_COUNT: u32 = 7;
const BIRD_SPEED: f32 = 90.0;
const MARKED_COUNT: u32 = 200;
/// Where birds are marked while there is no cursor.
const DEFAULT_CURSOR: Vec2 = Vec2::new(-400.0, 0.0);

/// Finds the overlaps of a swarm.
#[derive(Parser, Resource, Clone)]
#[command(name = "swarm")]
struct Arguments {
    /// By default 100,000, or 10,000 on a driver that runs on the CPU.
    #[arg(long)]
    count: Option<u32>,
    #[command(flatten)]
    output: Output,
}

/// A body that circles the middle of its flock.
#[derive(Component)]
struct Bird {
    /// 0 for the left flock, and 1 for the right.
    flock: usize,
    orbit_radius: f32,
    phase: f32,
    is_in_gate: bool,
}

/// It circles both flocks, and is no body.
#[derive(Component)]
struct Hawk {
    phase: f32,
}

#[derive(Component, Default)]
struct Gate {
    passed_count: usize,
}

fn main() -> AppExit {
    let arguments = Arguments::parse();
    new_app(&arguments.output, default())
        .add_plugins(BroadphasePlugin)
        .insert_resource(BroadphaseSettings {
            ignores_z: true,
            ..default()
        })
        .insert_resource(DARK)
        .insert_resource(Progress {
            is_complete: true,
            needs_camera: true,
        })
        .insert_resource(arguments)
        .add_systems(Startup, setup)
        .add_systems(Update, (fly, turn_gate, hunt))
        .add_systems(Update, (paint_pairs, paint_near_cursor).chain())
        .add_systems(EguiPrimaryContextPass, show_panel)
        .run()
}

fn setup(mut commands: Commands, arguments: Res<Arguments>, adapter: Res<RenderAdapterInfo>) {
    let projection = OrthographicProjection {
        scaling_mode: ScalingMode::AutoMin {
            min_width: 1280.0,
            min_height: 720.0,
        },
        ..OrthographicProjection::default_2d()
    };
    commands.spawn((Camera2d, Projection::from(projection)));

    let default_count = if is_software(&adapter) {
        10_000
    } else {
        100_000
    };
    let bird_count = arguments.count.unwrap_or(default_count);
    let bird_side = 400.0 / (bird_count as f32).sqrt();
    for index in 0..bird_count {
        let flock = index as usize % 2;
        let layers_to_meet = FLOCK_LAYERS[1 - flock] | GATE_LAYER;
        commands.spawn((
            Bird {
                flock,
                orbit_radius: 140.0 + 95.0 * (random(0, index) + random(1, index)),
                phase: TAU * random(2, index),
                is_in_gate: false,
            },
            Sprite::from_color(FLOCK_COLORS[flock], Vec2::splat(bird_side)),
            BroadphaseBox::sphere(bird_side * 0.7).with_layers(FLOCK_LAYERS[flock], layers_to_meet),
        ));
    }

    commands
        .spawn((
            Gate::default(),
            Sprite::from_color(GATE_COLOR.with_alpha(0.12), Vec2::new(280.0, 36.0)),
            Transform::from_xyz(395.0, 0.0, -1.0),
            BroadphaseBox::fitted().with_layers(GATE_LAYER, u32::MAX),
            BroadphaseTrigger,
        ))
        .observe(enter_gate)
        .observe(leave_gate);

    for index in 0..HAWK_COUNT {
        let phase = TAU * index as f32 / HAWK_COUNT as f32;
        commands.spawn((
            Hawk { phase },
            Sprite::from_color(HAWK_COLOR, Vec2::splat(10.0)),
        ));
    }
}

fn turn_gate(mut gate: Single<&mut Transform, With<Gate>>, time: Res<Time>) {
    gate.rotation = Quat::from_rotation_z(0.6 + 0.2 * time.elapsed_secs());
}

fn enter_gate(
    entered: On<TriggerEntered>,
    mut gate: Single<&mut Gate>,
    mut birds: Query<&mut Bird>,
) {
    if let Ok(mut bird) = birds.get_mut(entered.other) {
        bird.is_in_gate = true;
        gate.passed_count += 1;
    }
}

fn leave_gate(left: On<TriggerLeft>, mut birds: Query<&mut Bird>) {
    if let Ok(mut bird) = birds.get_mut(left.other) {
        bird.is_in_gate = false;
    }
}

fn hunt(
    mut hawks: Query<(&Hawk, &mut Transform)>,
    bodies: BroadphaseQuery,
    time: Res<Time>,
    mut gizmos: Gizmos,
) -> Result {
    for (hawk, mut transform) in &mut hawks {
        let direction = Vec2::from_angle(hawk.phase + 0.1 * time.elapsed_secs());
        let position = (direction * Vec2::new(600.0, 345.0)).extend(1.0);
        transform.translation = position;
        for layer in FLOCK_LAYERS {
            let birds = bodies.near_point(position).within(400.0).in_layers(layer);
            if let Some(prey) = birds.nearest()?
                && let Some(center) = bodies.center_of(prey.entity)
            {
                gizmos.line(position, center, HAWK_COLOR);
            }
        }
    }
    Ok(())
}

fn fly(mut birds: Query<(&Bird, &mut Transform)>, time: Res<Time>) {
    birds.par_iter_mut().for_each(|(bird, mut transform)| {
        let side = if bird.flock == 0 { -1.0 } else { 1.0 };
        let center = Vec2::X * side * 160.0;
        let angle = bird.phase + side * time.elapsed_secs() * BIRD_SPEED / bird.orbit_radius;
        let position = center + Vec2::from_angle(angle) * bird.orbit_radius;
        transform.translation = position.extend(0.0);
    });
}

fn paint_pairs(mut birds: Query<(&Bird, &mut Sprite)>, overlaps: Res<Overlaps>) {
    for (bird, mut sprite) in &mut birds {
        sprite.color = if bird.is_in_gate {
            GATE_COLOR
        } else {
            FLOCK_COLORS[bird.flock]
        };
    }
    for (first, second) in overlaps.iter() {
        if let Ok(pair) = birds.get_many_mut([first, second]) {
            for (_, mut sprite) in pair {
                sprite.color = TOUCHING_COLOR;
            }
        }
    }
}

fn paint_near_cursor(
    mut birds: Query<&mut Sprite, With<Bird>>,
    bodies: BroadphaseQuery,
    camera: Single<(&Camera, &GlobalTransform)>,
    window: Option<Single<&Window>>,
) -> Result {
    let (camera, camera_transform) = *camera;
    let mut center = DEFAULT_CURSOR;
    if let Some(window) = window
        && let Some(cursor) = window.cursor_position()
        && let Ok(position) = camera.viewport_to_world_2d(camera_transform, cursor)
    {
        center = position;
    }

    for neighbour in bodies
        .near_point(center.extend(0.0))
        .k_nearest(MARKED_COUNT)?
    {
        if let Ok(mut sprite) = birds.get_mut(neighbour.entity) {
            sprite.color = Color::WHITE;
        }
    }
    Ok(())
}

fn show_panel(
    mut panel: Panel,
    mut settings: ResMut<BroadphaseSettings>,
    birds: Query<(), With<Bird>>,
    gate: Single<(Entity, &Gate)>,
    overlaps: Res<Overlaps>,
) {
    let (gate_entity, gate) = *gate;
    let bird_count = format_count(birds.count());
    let pair_count = format_count(overlaps.len());
    let inside_count = overlaps.partners(gate_entity).count();
    let passed_count = format_count(gate.passed_count);

    // The panel edits a copy, so that the settings count as changed only when they have.
    let mut run_on = settings.run_on;
    panel.show(|ui| {
        ui.label(format!("{bird_count} bodies, {pair_count} pairs"));
        ui.label(format!("{inside_count} in the gate, {passed_count} so far"));
        ui.horizontal(|ui| {
            for choice in [RunOn::RenderGraph, RunOn::SameStep, RunOn::Cpu] {
                ui.selectable_value(&mut run_on, choice, format!("{choice:?}"));
            }
        });
    });
    if settings.run_on != run_on {
        settings.run_on = run_on;
    }
}
