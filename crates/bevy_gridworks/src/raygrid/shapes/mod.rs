//! Shape casts, overlap tests and closest points at the targets, in the main world.

pub(super) mod components;
pub(super) mod query;
mod receive;
pub(super) mod single;
mod submit;
pub(super) mod work;

use super::sets::RayGridSystems;
use crate::core::buffer_component::add_buffer_component;
use crate::core::changes::resubmit_when_enabled;
use crate::core::channel::{add_channel, has_responses};
use bevy::prelude::*;

pub(super) fn add_shapes(app: &mut App) {
    resubmit_when_enabled::<components::ShapeBatch>(app);
    add_channel::<work::ShapeWork>(app);
    add_buffer_component::<components::BufferShapes>(app);

    app.add_systems(
        PreUpdate,
        receive::receive_shape_hits
            .in_set(RayGridSystems::Receive)
            .run_if(has_responses::<work::ShapeWork>),
    );
    app.add_systems(
        PostUpdate,
        submit::submit_shape_batches
            .in_set(RayGridSystems::Cast)
            .run_if(submit::is_any_shape_batch_due),
    );
}
