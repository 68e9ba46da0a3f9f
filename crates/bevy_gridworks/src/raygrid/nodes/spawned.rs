//! Spawns an entity for each node of a level that is not drawn.

use super::entities::NodeEntities;
use crate::core::geo::transform_of;
use crate::raygrid::level::Level;
use bevy::math::DAffine3;
use bevy::prelude::*;
use std::sync::Arc;

/// Spawns the nodes below `target`, with the names and the hierarchy that Bevy would give them.
pub(super) fn spawn_nodes(
    commands: &mut Commands,
    level: &Arc<Level>,
    target: Entity,
    world_from_target: &GlobalTransform,
    target_from_scene: DAffine3,
) -> NodeEntities {
    let transform = transform_of(target_from_scene);
    let root = commands.spawn((
        Name::new(level.details.file_name.clone()),
        transform,
        // Transforms have been propagated in this frame already.
        *world_from_target * transform,
        Visibility::default(),
        ChildOf(target),
    ));
    let root = root.id();
    commands.entity(target).insert_if_new(Visibility::default());

    let mut nodes: Vec<Entity> = Vec::with_capacity(level.details.nodes.len());
    for (place, node) in level.details.nodes.iter().enumerate() {
        let parent = node.parent.map_or(root, |parent| nodes[parent as usize]);
        let scene_from_node = transform_of(level.node_from_scene[place].inverse());
        let entity = commands.spawn((
            level.entity_name(place),
            transform_of(node.parent_from_node),
            *world_from_target * transform * scene_from_node,
            Visibility::default(),
            ChildOf(parent),
        ));
        nodes.push(entity.id());
    }

    NodeEntities {
        level: level.clone(),
        root,
        nodes: nodes.into_iter().map(Some).collect(),
        meshes: vec![None; level.parts.len()],
        holder: None,
    }
}
