//! Copies each [`BufferShapes`] to the render world.

use crate::raygrid::shapes::components::BufferShapes;
use bevy::prelude::*;
use bevy::render::Extract;

/// This frame's shape queries in users' buffers.
#[derive(Resource, Default)]
pub(super) struct ExtractedShapes(pub Vec<(Entity, BufferShapes)>);

pub(super) fn has_shapes_to_extract(
    shapes: Extract<Query<(), With<BufferShapes>>>,
    extracted: Res<ExtractedShapes>,
) -> bool {
    !shapes.is_empty() || !extracted.0.is_empty()
}

pub(super) fn extract_shapes(
    shapes: Extract<Query<(Entity, &BufferShapes)>>,
    mut extracted: ResMut<ExtractedShapes>,
) {
    extracted.0.clear();
    for (entity, asked) in &shapes {
        extracted.0.push((entity, asked.clone()));
    }
}
