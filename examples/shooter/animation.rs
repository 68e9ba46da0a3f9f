//! Turns the figures' joints, so that they walk, aim and fall. Casts follow by themselves.

use crate::figure::{CHEST, ELBOWS, HEAD, HIP_HEIGHT, HIPS, KNEES, SHOULDERS, Skeleton, THIGHS};
use crate::rules::{Health, Step};
use crate::walking::Walker;
use bevy::prelude::*;
use std::f32::consts::{FRAC_PI_2, PI};

/// How far the cycle of two steps turns for each metre, in radians.
const PHASE_PER_METRE: f32 = 3.2;
const FULL_STRIDE_SPEED: f32 = 2.0;
/// How quickly a pose follows a change.
const BLEND_RATE: f32 = 9.0;

#[derive(Component, Default)]
pub struct Pose {
    /// The angle above the horizon at which the figure aims, if it does.
    pub aim: Option<f32>,
    phase: f32,
    // Each of these runs from 0 to 1.
    stride: f32,
    aiming: f32,
    fallen: f32,
}

pub fn plugin(app: &mut App) {
    app.add_systems(Update, animate.in_set(Step::Show));
}

fn animate(
    mut figures: Query<(&mut Pose, &Skeleton, &Walker, &Health)>,
    mut joints: Query<&mut Transform>,
    time: Res<Time>,
) -> Result {
    for (mut pose, skeleton, walker, health) in &mut figures {
        pose.advance(walker, health, time.delta_secs());
        for (index, &joint) in skeleton.joints.iter().enumerate() {
            joints.get_mut(joint)?.rotation = pose.rotation_of(index);
        }
        let bob = 0.03 * pose.stride * ((2.0 * pose.phase).cos() - 1.0);
        let hip_height = (HIP_HEIGHT + bob).lerp(0.22, pose.fallen);
        joints.get_mut(skeleton.joints[HIPS])?.translation.y = hip_height;
    }
    Ok(())
}

impl Pose {
    fn advance(&mut self, walker: &Walker, health: &Health, seconds: f32) {
        self.phase += PHASE_PER_METRE * walker.speed * seconds;
        let stride = (walker.speed / FULL_STRIDE_SPEED).min(1.0);
        let aiming = f32::from(self.aim.is_some() && !health.is_down());
        let fallen = f32::from(health.is_down());
        self.stride.smooth_nudge(&stride, BLEND_RATE, seconds);
        self.aiming.smooth_nudge(&aiming, BLEND_RATE, seconds);
        self.fallen.smooth_nudge(&fallen, BLEND_RATE / 2.0, seconds);
    }

    fn rotation_of(&self, joint: usize) -> Quat {
        let pitch = self.aim.unwrap_or(0.0) * self.aiming;
        match joint {
            HIPS => Quat::from_rotation_x(FRAC_PI_2 * self.fallen),
            CHEST => Quat::from_rotation_x(pitch / 2.0 - 0.1 * self.stride),
            HEAD => Quat::from_rotation_x(pitch / 2.0),
            _ => self.rotation_of_limb(joint, pitch),
        }
    }

    fn rotation_of_limb(&self, joint: usize, pitch: f32) -> Quat {
        let is_right = [SHOULDERS[1], ELBOWS[1], THIGHS[1], KNEES[1]].contains(&joint);
        let phase = self.phase + if is_right { PI } else { 0.0 };
        let swing = self.stride * phase.sin();
        let outwards = if is_right { 1.0 } else { -1.0 };

        if THIGHS.contains(&joint) {
            let spread = Quat::from_rotation_z(0.25 * outwards * self.fallen);
            return spread * Quat::from_rotation_x(0.65 * swing);
        }
        if KNEES.contains(&joint) {
            return Quat::from_rotation_x(-self.stride * (0.15 + phase.cos().max(0.0)));
        }
        if ELBOWS.contains(&joint) {
            return Quat::from_rotation_x(0.6 * (1.0 - self.fallen));
        }

        // The left hand reaches over to hold the gun.
        let spread = Quat::from_rotation_z(outwards * (0.1 + self.fallen));
        let hanging = spread * Quat::from_rotation_x(-0.5 * swing);
        let reach = Quat::from_rotation_y(if is_right { 0.05 } else { -0.8 });
        let raised = reach * Quat::from_rotation_x(1.05 + pitch / 2.0);
        hanging.slerp(raised, self.aiming)
    }
}
