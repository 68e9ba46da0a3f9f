//! Targets that change their shape: skins, morphs, and triangles in a user's GPU buffers.
//!
//! `content` reads a mesh that can be posed, and `poses` takes its pose in each frame. `buffers`
//! and `render` look after each [`BufferRayTarget`], in the two worlds. `targets` hands both kinds
//! to the scene.

pub(super) mod buffers;
pub(super) mod components;
pub(super) mod content;
pub(super) mod poses;
pub(super) mod render;
pub(super) mod targets;

use super::sets::RayGridSystems;
use crate::core::buffer_component::add_buffer_component;
use crate::core::channel::{add_channel, has_responses};
use bevy::mesh::skinning::SkinnedMeshInverseBindposes;
use bevy::prelude::*;
use components::BufferRayTarget;

/// Adds all but the systems that take the shapes, which go just ahead of placing the targets.
pub(super) fn add_systems(app: &mut App) {
    add_buffer_component::<BufferRayTarget>(app);
    add_channel::<buffers::TriangleRead>(app);
    app.init_resource::<poses::Poses>()
        .init_resource::<buffers::BufferMeshes>()
        .add_message::<AssetEvent<SkinnedMeshInverseBindposes>>();

    app.add_systems(
        PreUpdate,
        buffers::receive_copies
            .in_set(RayGridSystems::Receive)
            .run_if(has_responses::<buffers::TriangleRead>),
    );
}
