//! The guards, who patrol, look along 1,000 sight lines in all, and shoot at a player whom they
//! see.

use crate::animation::Pose;
use crate::common::random::random_vec3;
use crate::figure::{HEAD, HEAD_CENTRE, Model, ModelAssets, Skeleton};
use crate::player::Player;
use crate::rules::{Health, LEVEL, Step};
use crate::shooting::Gun;
use crate::walking::Walker;
use bevy::diagnostic::FrameCount;
use bevy::prelude::*;
use bevy_gridworks::prelude::*;

const TEAM_COLOR: Color = Color::srgb(1.0, 0.16, 0.3);
const SPEED: f32 = 1.6;
const TURN_RATE: f32 = 5.0;
/// How long a guard goes on aiming after losing sight of the player.
const ALERT_SECONDS: f32 = 1.0;
/// How far a shot may stray, as a share of its distance.
const SPREAD: f32 = 0.22;

const LINES_PER_GUARD: usize = 100;
const SIGHT_RANGE: f32 = 11.0;
const FIELD_OF_VIEW: f32 = 1.1;
/// The lines dip, so that they end near the ground.
const SIGHT_PITCH: f32 = -0.145;
const CALM_COLOR: Color = Color::srgb(1.0, 0.9, 0.4);

/// The X and Z of the two ends of each guard's beat.
const BEATS: [[[f32; 2]; 2]; 10] = [
    [[-2.0, -3.0], [2.0, 1.0]],
    [[7.0, -1.0], [1.0, -3.0]],
    [[-9.0, -4.0], [-1.0, -2.0]],
    [[-10.0, 6.0], [-9.0, -7.0]],
    [[9.5, -7.5], [10.5, -2.5]],
    [[0.5, -18.0], [0.8, -5.0]],
    [[7.0, 5.0], [4.0, -3.0]],
    [[-8.0, -14.0], [-1.0, -15.0]],
    [[8.0, -21.0], [-2.0, -21.0]],
    [[3.0, -15.0], [10.0, -15.0]],
];

#[derive(Component)]
pub struct Guard {
    /// Its sight lines start at this one of the batch.
    first_line: usize,
    /// It walks to the second of these, and then they change places.
    beat: [Vec2; 2],
    alert_seconds: f32,
}

pub fn plugin(app: &mut App) {
    app.add_systems(Startup, spawn_guards)
        .add_systems(Update, notice_player.in_set(Step::Decide))
        .add_systems(Update, patrol_or_attack.in_set(Step::Act))
        .add_systems(Update, (draw_sight_lines, look).chain().in_set(Step::Show));
}

fn spawn_guards(mut commands: Commands, mut assets: ModelAssets) {
    let model = Model::new(TEAM_COLOR, &mut assets);
    for (index, beat) in BEATS.into_iter().enumerate() {
        let [x, z] = beat[0];
        let guard = Guard {
            first_line: index * LINES_PER_GUARD,
            beat: beat.map(Vec2::from),
            alert_seconds: 0.0,
        };
        let walker = Walker {
            obstacles: LEVEL,
            ..default()
        };
        let gun = Gun {
            trigger: None,
            color: TEAM_COLOR,
            scores: false,
            reload: Timer::from_seconds(0.7, TimerMode::Once),
        };
        // They drop onto whatever is below.
        let place = Transform::from_xyz(x, 1.6, z);
        let bundle = (guard, walker, gun, place, Health::new(3), Pose::default());
        model.spawn(&mut commands, bundle);
    }
    commands.spawn(RayBatch::default());
}

/// Aims the batch's rays. They start inside the guards' heads, so each ignores its own guard.
fn look(
    mut batch: Single<&mut RayBatch>,
    guards: Query<(Entity, &Guard, &Transform, &Skeleton, &Health)>,
    joints: Query<&GlobalTransform>,
) -> Result {
    let line_count = BEATS.len() * LINES_PER_GUARD;
    batch
        .rays
        .resize(line_count, Ray3d::new(Vec3::ZERO, Dir3::X));
    batch.filters.resize(line_count, default());

    for (entity, guard, transform, skeleton, health) in &guards {
        let head = joints.get(skeleton.joints[HEAD])?;
        let eye = head.transform_point(HEAD_CENTRE);
        let range = if health.is_down() { 0.0 } else { SIGHT_RANGE };
        let filter = RayFilter::default().within(0.0..=range).ignoring(entity);
        for line in 0..LINES_PER_GUARD {
            let yaw = FIELD_OF_VIEW * (line as f32 / (LINES_PER_GUARD - 1) as f32 - 0.5);
            let turn = transform.rotation * Quat::from_euler(EulerRot::YXZ, yaw, SIGHT_PITCH, 0.0);
            batch.rays[guard.first_line + line] = Ray3d::new(eye, turn * Dir3::NEG_Z);
            batch.filters[guard.first_line + line] = filter.clone();
        }
    }
    Ok(())
}

fn notice_player(
    mut guards: Query<&mut Guard>,
    results: Single<&RayBatchHits>,
    player: Single<(&Children, &Health), With<Player>>,
    time: Res<Time>,
) {
    let (parts, health) = *player;
    for mut guard in &mut guards {
        let lines = results.hits.iter().skip(guard.first_line);
        let mut hits = lines.take(LINES_PER_GUARD).flatten();
        if hits.any(|hit| parts.contains(&hit.entity)) && !health.is_down() {
            guard.alert_seconds = ALERT_SECONDS;
        } else {
            guard.alert_seconds -= time.delta_secs();
        }
    }
}

fn patrol_or_attack(
    mut guards: Query<(
        &mut Guard,
        &mut Walker,
        &mut Gun,
        &mut Pose,
        &mut Transform,
        &Health,
    )>,
    player: Single<&Transform, (With<Player>, Without<Guard>)>,
    frame: Res<FrameCount>,
    time: Res<Time>,
) {
    for (mut guard, mut walker, mut gun, mut pose, mut transform, health) in &mut guards {
        walker.wish = Vec3::ZERO;
        gun.trigger = None;
        pose.aim = None;
        if health.is_down() {
            continue;
        }

        let heading;
        if guard.alert_seconds > 0.0 {
            heading = (player.translation - transform.translation).normalize_or(Vec3::X);
            pose.aim = Some(heading.y.asin());
            let stray = random_vec3(guard.first_line as u64, frame.0) - 0.5;
            let direction = Dir3::new(heading + SPREAD * stray).unwrap_or(Dir3::X);
            gun.trigger = Some(Ray3d::new(transform.translation + 1.2 * Vec3::Y, direction));
        } else {
            if guard.beat[1].distance(transform.translation.xz()) < 0.5 {
                guard.beat.reverse();
            }
            let way = guard.beat[1] - transform.translation.xz();
            heading = Vec3::new(way.x, 0.0, way.y).normalize_or(Vec3::X);
            walker.wish = SPEED * heading;
        }

        let facing = Quat::from_rotation_y((-heading.x).atan2(-heading.z));
        let rotation = &mut transform.rotation;
        rotation.smooth_nudge(&facing, TURN_RATE, time.delta_secs());
    }
}

fn draw_sight_lines(
    batch: Single<(&RayBatch, &RayBatchHits)>,
    guards: Query<(&Guard, &Health)>,
    mut gizmos: Gizmos,
) {
    let (batch, results) = *batch;
    for (guard, health) in &guards {
        if health.is_down() {
            continue;
        }
        let is_alert = guard.alert_seconds > 0.0;
        let color = if is_alert { TEAM_COLOR } else { CALM_COLOR };
        let lines = batch.rays.iter().zip(&results.hits).skip(guard.first_line);
        for (ray, hit) in lines.take(LINES_PER_GUARD) {
            // The lines fade in, or their bundle would hide the guard's head.
            let end = ray.get_point(hit.map_or(SIGHT_RANGE, |hit| hit.distance));
            let end_color = color.with_alpha(0.18);
            gizmos.line_gradient(ray.origin, end, color.with_alpha(0.0), end_color);
        }
    }
}
