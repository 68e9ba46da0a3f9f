//! A small paintball game, in which everything that is drawn is also what stops a ray or a shape.
//!
//! | File | Shows |
//! |---|---|
//! | `walking` | A capsule that slides along walls, with shape casts and overlap tests |
//! | `shooting` | Hitscan at the level and at skinned figures, with splats laid by closest points |
//! | `guards` | 1,000 sight lines in one batch, each of which ignores its own guard |
//! | `player` | A camera that a sphere cast keeps out of walls |
//!
//! All meshes and textures are made by this code. Without a window, an autopilot plays.

#![allow(
    clippy::type_complexity,
    reason = "that is what Bevy's systems look like"
)]

#[path = "../common/mod.rs"]
mod common;

mod animation;
mod autopilot;
mod figure;
mod guards;
mod hud;
mod level;
mod player;
mod rules;
mod shooting;
mod textures;
mod walking;

use bevy::prelude::*;
use bevy_gridworks::prelude::*;
use common::app::plain_app;

fn main() -> AppExit {
    plain_app("shooter", "Plays paintball with rays and shape casts.")
        .add_plugins(RayGridPlugin)
        .add_plugins((
            rules::plugin,
            level::plugin,
            player::plugin,
            autopilot::plugin,
            guards::plugin,
            walking::plugin,
            shooting::plugin,
            animation::plugin,
            hud::plugin,
        ))
        .run()
}
