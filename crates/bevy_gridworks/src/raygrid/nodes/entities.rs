//! The entities that stand for the nodes of one target.

use crate::raygrid::level::Level;
use bevy::prelude::*;
use std::sync::Arc;

/// The entities of a level's nodes. Any of them may since have been despawned.
pub(in crate::raygrid) struct NodeEntities {
    pub level: Arc<Level>,
    /// The parent of the nodes that have none in the file.
    pub root: Entity,
    /// For each node, unless it was gone when the scene was found.
    pub nodes: Vec<Option<Entity>>,
    /// For each part, the entity that draws it.
    pub meshes: Vec<Option<Entity>>,
    /// The parent of `root` if the scene is drawn, and `None` if it was spawned for the target.
    pub holder: Option<Entity>,
}

/// Marks the root, the nodes and the meshes that a target follows.
#[derive(Component, Clone, Copy)]
pub(in crate::raygrid) struct LevelMember {
    pub target: Entity,
    /// The place of the entity among the nodes, if it is one.
    pub node: Option<usize>,
}
