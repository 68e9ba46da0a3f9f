//! What one ray may hit: [`RayFilter`] and [`BackFaces`].

use super::components::RayLayers;
use bevy::ecs::entity::MapEntities;
use bevy::prelude::*;
use serde::{Deserialize, Serialize};
use std::ops::RangeInclusive;

/// Whether a ray hits a triangle that it meets from behind.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Reflect, Serialize, Deserialize)]
#[reflect(Default, Serialize, Deserialize)]
#[type_path = "bevy_gridworks::raygrid"]
pub enum BackFaces {
    /// Both sides of every triangle are hit.
    #[default]
    Hit,
    /// Only the fronts of triangles are hit, so a ray leaves a closed mesh unhindered.
    Cull,
    /// Only the sides that a triangle's material draws are hit. Without a material, both are.
    AsDrawn,
}

impl From<BackFaces> for gridworks_raygrid::BackFaces {
    fn from(back_faces: BackFaces) -> Self {
        match back_faces {
            BackFaces::Hit => Self::Hit,
            BackFaces::Cull => Self::Cull,
            BackFaces::AsDrawn => Self::AsDrawn,
        }
    }
}

/// Narrows what one ray of a [`RayBatch`](super::RayBatch) may hit, within what the batch allows.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_gridworks::prelude::*;
/// fn add_sight_line(batch: &mut RayBatch, agent: Entity, sight: Ray3d, reach: f32) {
///     batch.push(sight, RayFilter::default().within(0.0..=reach).ignoring(agent));
/// }
/// ```
#[derive(Clone, Debug, PartialEq, Reflect, MapEntities, Serialize, Deserialize)]
#[reflect(Default, Serialize, Deserialize)]
#[type_path = "bevy_gridworks::raygrid"]
pub struct RayFilter {
    /// Only hits at these distances count.
    pub range: RangeInclusive<f32>,
    /// Only targets that are in one of these layers count.
    pub layers: RayLayers,
    /// The ray passes through this entity and all of its descendants.
    #[entities]
    pub ignored: Option<Entity>,
}

impl Default for RayFilter {
    fn default() -> Self {
        Self {
            range: 0.0..=f32::INFINITY,
            layers: RayLayers::ALL,
            ignored: None,
        }
    }
}

impl RayFilter {
    /// Sets the distances at which hits count.
    pub fn within(self, range: RangeInclusive<f32>) -> Self {
        Self { range, ..self }
    }

    /// Sets the layers of the targets that count.
    pub fn in_layers(self, layers: RayLayers) -> Self {
        Self { layers, ..self }
    }

    /// Sets the entity that the ray passes through, with all of its descendants.
    pub fn ignoring(self, entity: Entity) -> Self {
        Self {
            ignored: Some(entity),
            ..self
        }
    }
}
