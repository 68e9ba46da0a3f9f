//! A material of any type, as a value that chunks can be given.

use bevy::prelude::*;
use std::sync::Arc;

/// A [`Material`] of any type, with whatever else an entity that has it needs.
#[derive(Clone)]
pub(super) struct ErasedMaterial(Arc<dyn Fn(&mut EntityCommands) + Send + Sync>);

impl ErasedMaterial {
    pub fn new<M: Material>(material: Handle<M>) -> Self {
        Self::of_bundle(MeshMaterial3d(material))
    }

    pub fn of_bundle(bundle: impl Bundle + Clone) -> Self {
        Self(Arc::new(move |entity: &mut EntityCommands| {
            entity.insert(bundle.clone());
        }))
    }

    pub fn insert_into(&self, entity: &mut EntityCommands) {
        (self.0)(entity);
    }
}
