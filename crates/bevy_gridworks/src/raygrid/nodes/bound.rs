//! A target whose nodes have entities, and the instances that it becomes: [`BoundNodes`].

use super::entities::NodeEntities;
use super::layout::Layout;
use crate::raygrid::lineage::{EntityLink, Inherited, Lineage};
use bevy::math::{Affine3A, DAffine3, DMat4, DVec3};
use bevy::prelude::*;
use gridworks_raygrid::Instance;

/// The entities that a target's nodes follow.
#[derive(Component)]
pub(in crate::raygrid) struct BoundNodes {
    pub entities: NodeEntities,
    /// It is `None` after a change, until the targets are placed again.
    layout: Option<Layout>,
}

/// What the instances of a target with nodes are made from.
pub(in crate::raygrid) struct LevelPlace<'a> {
    /// The target as a whole.
    pub instance: &'a Instance,
    pub inherited: Inherited,
    /// Where the grid's zero lies in the scene's space.
    pub anchor: DVec3,
}

impl BoundNodes {
    pub(super) fn new(entities: NodeEntities) -> Self {
        Self {
            entities,
            layout: None,
        }
    }

    pub(super) fn forget_layout(&mut self) {
        self.layout = None;
    }

    /// Whether the layout still holds if the node at `place` has this transform.
    pub(super) fn allows_transform(&self, place: usize, transform: &Transform) -> bool {
        let Some(layout) = &self.layout else {
            return false;
        };
        // A member of a scene that the target has left may have any place.
        match layout.is_mover.get(place) {
            Some(false) => self.entities.level.is_at_rest(place, transform),
            Some(true) | None => true,
        }
    }

    /// An instance for each group of nodes that move together. The links of all of the level's
    /// entities are added to `links`.
    pub fn instances(
        &mut self,
        place: &LevelPlace,
        lineage: &Lineage,
        transforms: &Query<(&Transform, &GlobalTransform)>,
        links: &mut Vec<EntityLink>,
    ) -> Vec<Instance> {
        let entities = &self.entities;
        let layout = match self.layout.take() {
            Some(layout) if layout.is_current(place.inherited, lineage, links) => layout,
            _ => {
                let layout = Layout::new(entities, place.inherited, lineage, transforms);
                layout.is_current(place.inherited, lineage, links);
                layout
            }
        };
        let layout = self.layout.insert(layout);
        links.extend(&layout.links);

        let scene_from_grid = DAffine3::from_translation(place.anchor);
        let mut instances = Vec::with_capacity(layout.groups.len());
        for group in &layout.groups {
            let (leader, leader_from_scene) = match group.mover {
                Some(node) => (entities.nodes[node], entities.level.node_from_scene[node]),
                None => (Some(entities.root), DAffine3::IDENTITY),
            };
            let Some(Ok((_, world_from_leader))) = leader.map(|leader| transforms.get(leader))
            else {
                continue;
            };

            let leader_from_grid = DMat4::from(leader_from_scene * scene_from_grid);
            let world_from_grid = world_from_leader.to_matrix().as_dmat4() * leader_from_grid;
            instances.push(Instance {
                world_from_local: Affine3A::from_mat4(world_from_grid.as_mat4()),
                layers: group.layers,
                sections: Some(group.sections.clone()),
                ..place.instance.clone()
            });
        }
        instances
    }
}
