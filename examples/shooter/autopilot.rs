//! Plays the game while there is no window, and says when there is enough action for a picture.

use crate::common::capture::Progress;
use crate::common::output::Output;
use crate::figure::{CHEST, HEAD, HEAD_CENTRE, Skeleton};
use crate::guards::Guard;
use crate::player::{Controls, Player, line_of_fire};
use crate::rules::{Health, LEVEL, Playing, Score, Step};
use bevy::prelude::*;
use bevy::time::TimeUpdateStrategy;
use bevy_gridworks::prelude::*;
use std::time::Duration;

/// The picture is taken at this headshot, or else after this long.
const PICTURED_HEADSHOT: u32 = 2;
const MAX_SECONDS: f32 = 8.0;
/// The length of a frame until then.
const STEP: Duration = Duration::from_millis(40);

/// The autopilot heads here, through the door.
const GOAL: Vec3 = Vec3::new(0.0, 0.0, -16.0);
const PACE: f32 = 0.3;
const TURN_RATE: f32 = 30.0;
/// It sprays the walls for this long, and then takes aim.
const SPRAYING_SECONDS: f32 = 3.2;

pub fn plugin(app: &mut App) {
    app.insert_resource(Progress {
        is_complete: false,
        needs_camera: false,
    })
    .add_systems(Update, start_clock.run_if(resource_added::<Playing>))
    .add_systems(Update, play.in_set(Step::Decide).run_if(is_in_control))
    .add_systems(Update, report_progress.in_set(Step::Show));
}

/// The autopilot holds its aim for the picture.
fn is_in_control(output: Res<Output>, progress: Res<Progress>) -> bool {
    output.headless && !progress.is_complete
}

/// For a picture, time stands still until it is told otherwise.
fn start_clock(mut strategy: ResMut<TimeUpdateStrategy>) {
    if matches!(*strategy, TimeUpdateStrategy::ManualDuration(_)) {
        *strategy = TimeUpdateStrategy::ManualDuration(STEP);
    }
}

fn report_progress(mut progress: ResMut<Progress>, score: Res<Score>, time: Res<Time>) {
    progress.is_complete =
        score.headshots >= PICTURED_HEADSHOT || time.elapsed_secs() > MAX_SECONDS;
}

fn play(
    mut controls: ResMut<Controls>,
    player: Single<&Transform, With<Player>>,
    camera: Single<&GlobalTransform, With<Camera>>,
    guards: Query<(&Skeleton, &Health), With<Guard>>,
    joints: Query<&GlobalTransform>,
    rays: RayGridCast,
    time: Res<Time>,
) -> Result {
    controls.walk = PACE * (GOAL - player.translation).clamp_length_max(1.0);
    let seconds = time.elapsed_secs();
    if seconds < SPRAYING_SECONDS {
        controls.yaw = 0.4 * (3.1 * seconds).sin();
        controls.pitch = -0.03 + 0.08 * (7.0 * seconds).sin();
        controls.fires = true;
        return Ok(());
    }

    // It aims at the nearest guard in front whom no wall hides: once at the chest, then at the
    // head.
    let eye = line_of_fire(&camera, &player).origin;
    let mut nearest: Option<Vec3> = None;
    for (skeleton, health) in &guards {
        let is_wounded = health.left < health.full;
        let joint = skeleton.joints[if is_wounded { HEAD } else { CHEST }];
        let offset = joints.get(joint)?.transform_point(HEAD_CENTRE) - eye;
        let (direction, distance) = Dir3::new_and_length(offset)?;
        let walls = rays.within(0.0..=distance).in_layers(LEVEL);
        let is_in_view = direction.z < -0.85 && walls.any(Ray3d::new(eye, direction)).is_none();
        let is_nearer = nearest.is_none_or(|nearest| distance < nearest.length());
        if is_in_view && is_nearer && !health.is_down() {
            nearest = Some(offset);
        }
    }

    let aim = nearest.unwrap_or(Vec3::NEG_Z).normalize();
    let yaw = (-aim.x).atan2(-aim.z);
    let step = time.delta_secs();
    controls.yaw.smooth_nudge(&yaw, TURN_RATE, step);
    controls.pitch.smooth_nudge(&aim.y.asin(), TURN_RATE, step);
    controls.fires = nearest.is_some() && camera.forward().angle_between(aim) < 0.015;
    Ok(())
}
