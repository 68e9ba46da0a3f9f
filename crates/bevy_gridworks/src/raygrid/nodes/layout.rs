//! Splits a level's triangles into groups that move together. Start at [`Layout::new`].
//!
//! A node that has left the transform or the parent that it was baked with is a *mover*. It takes
//! along those of its descendants that are at rest.

use super::entities::NodeEntities;
use crate::raygrid::level::LevelPart;
use crate::raygrid::lineage::{EntityLink, Inherited, Lineage};
use bevy::prelude::*;
use gridworks_raygrid::{ALL_LAYERS, Section, Sections};
use std::collections::BTreeMap;
use std::sync::Arc;

/// Triangles that move together.
pub(super) struct Group {
    /// The place of the node that they follow, or `None` for the root.
    pub mover: Option<usize>,
    pub layers: u32,
    pub sections: Arc<Sections>,
}

/// What has become of a level's nodes, but for the transforms of its movers.
pub(super) struct Layout {
    /// The first is that of the root, even if it is empty.
    pub groups: Vec<Group>,
    pub is_mover: Vec<bool>,
    /// What the target had inherited.
    target: Inherited,
    /// The root and each node with another parent, and what they had inherited.
    outposts: Vec<(Entity, Inherited)>,
    /// The links of all other nodes and of the meshes.
    pub links: Vec<EntityLink>,
}

/// Where a node that is still there stands.
#[derive(Clone, Copy)]
struct NodeState {
    entity: Entity,
    mover: Option<usize>,
    inherited: Inherited,
}

/// A part that rays can meet.
struct ShownPart<'a> {
    part: &'a LevelPart,
    owner: Entity,
    layers: u32,
}

impl Layout {
    pub fn new(
        entities: &NodeEntities,
        target: Inherited,
        lineage: &Lineage,
        transforms: &Query<(&Transform, &GlobalTransform)>,
    ) -> Self {
        let level = &entities.level;
        let mut layout = Self {
            groups: Vec::new(),
            is_mover: vec![false; entities.nodes.len()],
            target,
            outposts: Vec::new(),
            links: Vec::new(),
        };
        let root = NodeState {
            entity: entities.root,
            mover: None,
            inherited: layout.add_outpost(entities.root, lineage),
        };

        let mut states: Vec<Option<NodeState>> = Vec::with_capacity(entities.nodes.len());
        for (place, node) in level.details.nodes.iter().enumerate() {
            let parent = node.parent.map_or(Some(root), |at| states[at as usize]);
            let mut state = None;
            if let Some(entity) = entities.nodes[place]
                && let Ok((transform, _)) = transforms.get(entity)
            {
                let is_at_rest = level.is_at_rest(place, transform);
                state = layout.add_node(place, entity, parent, is_at_rest, lineage);
            }
            states.push(state);
        }

        layout.add_groups(entities, &states, lineage);
        layout
    }

    /// Whether nothing that the level inherits has changed. The links of the entities that pass
    /// that on are added to `links`.
    pub fn is_current(
        &self,
        target: Inherited,
        lineage: &Lineage,
        links: &mut Vec<EntityLink>,
    ) -> bool {
        let mut is_current = target == self.target;
        for &(entity, inherited) in &self.outposts {
            is_current &= lineage.of(entity, links) == inherited;
        }
        is_current
    }

    fn add_outpost(&mut self, entity: Entity, lineage: &Lineage) -> Inherited {
        let inherited = lineage.of(entity, &mut Vec::new());
        self.outposts.push((entity, inherited));
        self.target.joined_with(inherited)
    }

    fn add_node(
        &mut self,
        place: usize,
        entity: Entity,
        baked_parent: Option<NodeState>,
        is_at_rest: bool,
        lineage: &Lineage,
    ) -> Option<NodeState> {
        let own = lineage.traits.get(entity).ok()?;
        let parent = own.child_of.map(ChildOf::parent);
        let kept_parent = baked_parent.filter(|baked| Some(baked.entity) == parent);

        let mut mover = Some(place);
        let inherited = match kept_parent {
            Some(parent) => {
                if is_at_rest {
                    mover = parent.mover;
                }
                self.add_link(parent.entity, entity);
                parent.inherited.for_child(&own)
            }
            None => self.add_outpost(entity, lineage).for_child(&own),
        };
        self.is_mover[place] = mover == Some(place);
        Some(NodeState {
            entity,
            mover,
            inherited,
        })
    }

    fn add_link(&mut self, parent: Entity, child: Entity) {
        self.links.push(EntityLink { parent, child });
    }

    fn add_groups(
        &mut self,
        entities: &NodeEntities,
        states: &[Option<NodeState>],
        lineage: &Lineage,
    ) {
        let level = &entities.level;
        let mut parts_by_mover = BTreeMap::from([(None, Vec::new())]);
        for (index, part) in level.parts.iter().enumerate() {
            let Some(node) = states[level.details.parts[index].node as usize] else {
                continue;
            };

            let mut owner = node.entity;
            let mut inherited = node.inherited;
            if let Some(mesh) = entities.meshes[index] {
                let Ok(own) = lineage.traits.get(mesh) else {
                    continue;
                };
                if own.child_of == Some(&ChildOf(node.entity)) {
                    self.add_link(node.entity, mesh);
                    owner = mesh;
                    inherited = inherited.for_child(&own);
                }
            }

            let layers = inherited.mask();
            if layers != 0 {
                let shown = ShownPart {
                    part,
                    owner,
                    layers,
                };
                parts_by_mover.entry(node.mover).or_default().push(shown);
            }
        }

        let triangle_count = level.parts.last().map_or(0, |last| last.end_triangle);
        for (mover, parts) in parts_by_mover {
            self.groups.push(Group::new(mover, &parts, triangle_count));
        }
    }
}

impl Group {
    fn new(mover: Option<usize>, parts: &[ShownPart], triangle_count: u32) -> Self {
        let layers = parts.iter().fold(0, |union, shown| union | shown.layers);
        let gap = |first_triangle| Section {
            first_triangle,
            layers: 0,
            ..default()
        };

        let mut list = Vec::with_capacity(parts.len() + 2);
        let mut next_triangle = 0;
        let mut low = Vec3::MAX;
        let mut high = Vec3::MIN;
        for ShownPart {
            part,
            owner,
            layers: own_layers,
        } in parts
        {
            if part.section.first_triangle > next_triangle {
                list.push(gap(next_triangle));
            }
            list.push(Section {
                // Rays ask about no triangle of a level whose sections are all in all layers.
                layers: if *own_layers == layers {
                    ALL_LAYERS
                } else {
                    *own_layers
                },
                owner: owner.index_u32(),
                ..part.section.clone()
            });
            next_triangle = part.end_triangle;
            low = low.min(part.low);
            high = high.max(part.high);
        }
        if next_triangle < triangle_count {
            list.push(gap(next_triangle));
        }

        let has_gaps = list.len() > parts.len();
        let mut sections = Sections::new(list).expect("a level's parts are in order");
        if has_gaps && mover.is_some() {
            sections = sections.within(low, high);
        }
        Self {
            mover,
            layers,
            sections: Arc::new(sections),
        }
    }
}
