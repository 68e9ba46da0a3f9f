//! Finds the scenes that Bevy has spawned from the files that targets were baked from.
//!
//! A target follows a scene of its file that stands at the same place. Bevy keeps no index on the
//! entity of a node, so nodes are told by their names and their parents. Start at
//! [`DrawnScenes::find`].

use super::entities::NodeEntities;
use crate::raygrid::gltf_labels::primitive_of;
use crate::raygrid::level::Level;
use bevy::ecs::entity::EntityHashSet;
use bevy::ecs::system::SystemParam;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use std::collections::VecDeque;
use std::sync::Arc;

/// A file and a place in the world, as the bits of its transform.
#[derive(PartialEq, Eq, Hash)]
struct PlacedFile<'a> {
    file_name: &'a str,
    place: [u32; 12],
}

impl<'a> PlacedFile<'a> {
    fn new(file_name: &'a str, transform: &GlobalTransform) -> Self {
        // Adding zero turns -0 into 0.
        let numbers = transform.affine().to_cols_array();
        Self {
            file_name,
            place: numbers.map(|number| (number + 0.0).to_bits()),
        }
    }
}

/// A target that follows no scene yet.
pub(super) struct WaitingTarget<'a> {
    pub entity: Entity,
    pub level: &'a Arc<Level>,
    pub transform: &'a GlobalTransform,
}

/// Three entities on the way up from a mesh, each the parent of the one before.
#[derive(Clone, Copy)]
struct SceneTop {
    node: Entity,
    root: Entity,
    holder: Entity,
}

#[derive(SystemParam)]
pub(in crate::raygrid) struct DrawnScenes<'w, 's> {
    pub meshes: Query<'w, 's, (Entity, Ref<'static, Mesh3d>)>,
    names: Query<'w, 's, &'static Name, Without<Mesh3d>>,
    parents: Query<'w, 's, &'static ChildOf>,
    children: Query<'w, 's, &'static Children>,
    pub transforms: Query<'w, 's, &'static GlobalTransform>,
}

impl DrawnScenes<'_, '_> {
    /// Pairs targets with the scenes that `meshes` belong to, but for those with a root in
    /// `taken_roots`.
    pub(super) fn find(
        &self,
        waiting: &[WaitingTarget],
        meshes: &[(Entity, &str)],
        mut taken_roots: EntityHashSet,
    ) -> Vec<(Entity, NodeEntities)> {
        let mut by_place: HashMap<PlacedFile, Vec<&WaitingTarget>> = HashMap::new();
        for target in waiting {
            let key = PlacedFile::new(&target.level.details.file_name, target.transform);
            by_place.entry(key).or_default().push(target);
        }

        let mut pairs = Vec::new();
        for &(mesh, file_name) in meshes {
            for top in self.possible_tops(mesh) {
                if taken_roots.contains(&top.root) {
                    break;
                }
                if let Ok(transform) = self.transforms.get(top.holder)
                    && let Some(targets) = by_place.get_mut(&PlacedFile::new(file_name, transform))
                    && let Some(target) = self.take_target(targets, top)
                {
                    taken_roots.insert(top.root);
                    pairs.push((target.entity, self.match_nodes(target.level, top)));
                    break;
                }
            }
        }
        pairs
    }

    fn possible_tops(&self, mesh: Entity) -> Vec<SceneTop> {
        let ancestors: Vec<Entity> = self.parents.iter_ancestors(mesh).collect();
        let windows = ancestors.array_windows();
        let tops = windows.map(|&[node, root, holder]| SceneTop { node, root, holder });
        tops.collect()
    }

    /// Takes one of `targets` if `top` is that of its scene. The scene's holder has the first turn.
    fn take_target<'a>(
        &self,
        targets: &mut Vec<&'a WaitingTarget<'a>>,
        top: SceneTop,
    ) -> Option<&'a WaitingTarget<'a>> {
        let holder = targets.iter().position(|one| one.entity == top.holder);
        let index = holder.unwrap_or(0);
        let level = targets.get(index)?.level;

        let name = self.names.get(top.node).ok()?;
        let mut nodes = level.details.nodes.iter().enumerate();
        let is_top =
            nodes.any(|(place, node)| node.parent.is_none() && level.entity_name(place) == *name);
        is_top.then(|| targets.swap_remove(index))
    }

    fn match_nodes(&self, level: &Arc<Level>, top: SceneTop) -> NodeEntities {
        let names: Vec<Name> = (0..level.details.nodes.len())
            .map(|place| level.entity_name(place))
            .collect();
        let mut name_counts: HashMap<&Name, usize> = HashMap::new();
        for name in &names {
            *name_counts.entry(name).or_default() += 1;
        }

        // Entities of one name and one parent stay in the order of the file.
        let mut by_parent: HashMap<(Entity, &Name), VecDeque<Entity>> = HashMap::new();
        let mut by_name: HashMap<&Name, Vec<Entity>> = HashMap::new();
        for entity in self.children.iter_descendants(top.root) {
            if let (Ok(name), Ok(child_of)) = (self.names.get(entity), self.parents.get(entity)) {
                let namesakes = by_parent.entry((child_of.parent(), name)).or_default();
                namesakes.push_back(entity);
                by_name.entry(name).or_default().push(entity);
            }
        }

        let mut nodes: Vec<Option<Entity>> = Vec::with_capacity(names.len());
        for (node, name) in level.details.nodes.iter().zip(&names) {
            let parent = node.parent.map_or(Some(top.root), |at| nodes[at as usize]);
            let mut entity =
                parent.and_then(|parent| by_parent.get_mut(&(parent, name))?.pop_front());

            // The game may have given it another parent before the target had loaded.
            if entity.is_none()
                && name_counts[name] == 1
                && let Some(&[only]) = by_name.get(name).map(Vec::as_slice)
            {
                entity = Some(only);
            }
            nodes.push(entity);
        }

        let parts = level.details.parts.iter();
        let meshes = parts.map(|part| self.mesh_of(nodes[part.node as usize]?, part.primitive));
        NodeEntities {
            level: level.clone(),
            root: top.root,
            meshes: meshes.collect(),
            nodes,
            holder: Some(top.holder),
        }
    }

    /// The child of a node's entity that draws one of its primitives.
    fn mesh_of(&self, node: Entity, primitive: u32) -> Option<Entity> {
        for (entity, mesh) in self.meshes.iter_many(self.children.get(node).ok()?) {
            if primitive_of(&mesh.0).is_some_and(|drawn| drawn.index == primitive) {
                return Some(entity);
            }
        }
        None
    }
}
