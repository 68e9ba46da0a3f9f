//! The player's figure, the keys and the mouse that steer it, and the camera behind it.

use crate::animation::Pose;
use crate::common::output::is_headless;
use crate::figure::{Model, ModelAssets};
use crate::rules::{Health, LEVEL, Step};
use crate::shooting::Gun;
use crate::walking::Walker;
use bevy::input::mouse::AccumulatedMouseMotion;
use bevy::prelude::*;
use bevy::window::{CursorGrabMode, CursorOptions};
use bevy_gridworks::prelude::*;

const TEAM_COLOR: Color = Color::srgb(0.05, 0.6, 1.0);
const START: Vec3 = Vec3::new(-1.0, 0.0, 11.0);
const SPEED: f32 = 4.5;
const JUMP_SPEED: f32 = 7.5;
const RADIANS_PER_PIXEL: f32 = 0.0025;
const MAX_PITCH: f32 = 1.2;

/// The camera turns about a point this high above the player's feet.
const PIVOT_HEIGHT: f32 = 1.6;
/// Where the camera would be without walls, from that point and in its own axes.
const BOOM: Vec3 = Vec3::new(1.1, 0.45, 4.4);
const CAMERA_RADIUS: f32 = 0.2;

#[derive(Component)]
pub struct Player;

/// What the player is told to do, by a person or by the autopilot.
#[derive(Resource, Default)]
pub struct Controls {
    /// The way to walk in the world, with a length of up to 1.
    pub walk: Vec3,
    pub yaw: f32,
    pub pitch: f32,
    pub jumps: bool,
    pub fires: bool,
}

pub fn plugin(app: &mut App) {
    let read_input = read_input.run_if(not(is_headless));
    app.init_resource::<Controls>()
        .add_systems(Startup, spawn_player)
        .add_systems(Update, read_input.in_set(Step::Decide))
        .add_systems(Update, obey_controls.in_set(Step::Act))
        .add_systems(Update, follow_player.in_set(Step::Show));
}

fn spawn_player(mut commands: Commands, mut assets: ModelAssets) {
    let gun = Gun {
        trigger: None,
        color: TEAM_COLOR,
        scores: true,
        reload: Timer::from_seconds(0.2, TimerMode::Once),
    };
    let player = (
        Player,
        Walker::default(),
        Health::new(20),
        Pose::default(),
        Transform::from_translation(START),
        gun,
    );
    Model::new(TEAM_COLOR, &mut assets).spawn(&mut commands, player);

    let eye = Transform::from_translation(START + Vec3::Y * PIVOT_HEIGHT + BOOM);
    commands.spawn((Camera3d::default(), eye));
}

fn read_input(
    mut controls: ResMut<Controls>,
    mut cursor: Single<&mut CursorOptions>,
    keys: Res<ButtonInput<KeyCode>>,
    buttons: Res<ButtonInput<MouseButton>>,
    motion: Res<AccumulatedMouseMotion>,
) {
    if buttons.just_pressed(MouseButton::Left) {
        cursor.grab_mode = CursorGrabMode::Locked;
        cursor.visible = false;
    }
    if keys.just_pressed(KeyCode::Escape) {
        cursor.grab_mode = CursorGrabMode::None;
        cursor.visible = true;
    }
    if !cursor.visible {
        let turn = motion.delta * RADIANS_PER_PIXEL;
        controls.yaw -= turn.x;
        controls.pitch = (controls.pitch - turn.y).clamp(-MAX_PITCH, MAX_PITCH);
    }

    let held = |key| f32::from(keys.pressed(key));
    let right = held(KeyCode::KeyD) - held(KeyCode::KeyA);
    let back = held(KeyCode::KeyS) - held(KeyCode::KeyW);
    let walk = Vec3::new(right, 0.0, back).normalize_or_zero();
    controls.walk = Quat::from_rotation_y(controls.yaw) * walk;
    controls.jumps = keys.pressed(KeyCode::Space);
    controls.fires = buttons.pressed(MouseButton::Left);
}

fn obey_controls(
    player: Single<(&mut Walker, &mut Gun, &mut Pose, &mut Transform, &Health), With<Player>>,
    camera: Single<&GlobalTransform, With<Camera>>,
    controls: Res<Controls>,
) {
    let (mut walker, mut gun, mut pose, mut transform, health) = player.into_inner();
    gun.trigger = None;
    if health.is_down() {
        walker.wish = Vec3::ZERO;
        return;
    }

    transform.rotation = Quat::from_rotation_y(controls.yaw);
    pose.aim = Some(controls.pitch);
    walker.wish = SPEED * controls.walk;
    if controls.jumps && walker.is_on_ground {
        walker.upward_speed = JUMP_SPEED;
    }

    if controls.fires {
        gun.trigger = Some(line_of_fire(&camera, &transform));
    }
}

/// The ray through the crosshair. It starts beside the player, to hit nothing behind their back.
pub fn line_of_fire(camera: &GlobalTransform, player: &Transform) -> Ray3d {
    let sight = Ray3d::new(camera.translation(), camera.forward());
    let to_player = sight.direction.dot(player.translation - sight.origin);
    Ray3d::new(sight.get_point(to_player.max(0.0)), sight.direction)
}

/// Pushes a sphere from the player's head out to the camera's place, and stops where that does.
fn follow_player(
    mut camera: Single<&mut Transform, With<Camera>>,
    player: Single<&Transform, (With<Player>, Without<Camera>)>,
    controls: Res<Controls>,
    shapes: RayGridShapes,
) -> Result {
    let pivot = player.translation + Vec3::Y * PIVOT_HEIGHT;
    camera.rotation = Quat::from_euler(EulerRot::YXZ, controls.yaw, controls.pitch, 0.0);
    let (direction, length) = Dir3::new_and_length(camera.rotation * BOOM)?;

    let cast = ShapeQuery::cast(Sphere::new(CAMERA_RADIUS), pivot, direction);
    let hit = shapes.find(cast.within(length).in_layers(LEVEL));
    camera.translation = pivot + direction * hit.map_or(length, |hit| hit.distance);
    Ok(())
}
