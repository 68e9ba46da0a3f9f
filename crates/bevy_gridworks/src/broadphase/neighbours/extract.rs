//! Copies each [`BufferNeighbours`] to the render world.

use super::components::BufferNeighbours;
use bevy::ecs::entity::EntityIndexMap;
use bevy::prelude::*;
use bevy::render::Extract;

/// This frame's indices of users' buffers, by their entities in the main world.
#[derive(Resource, Default)]
pub(super) struct ExtractedIndices(pub EntityIndexMap<BufferNeighbours>);

pub(super) fn has_indices_to_extract(
    indices: Extract<Query<(), With<BufferNeighbours>>>,
    extracted: Res<ExtractedIndices>,
) -> bool {
    !indices.is_empty() || !extracted.0.is_empty()
}

pub(super) fn extract_indices(
    indices: Extract<Query<(Entity, &BufferNeighbours)>>,
    mut extracted: ResMut<ExtractedIndices>,
) {
    extracted.0.clear();
    for (entity, index) in &indices {
        extracted.0.insert(entity, index.clone());
    }
}
