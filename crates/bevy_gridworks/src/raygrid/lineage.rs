//! What a target inherits from its ancestors, and which entities those are.
//!
//! Visibility is worked out here, and not read from `InheritedVisibility`, so that it is the same
//! in an app without a renderer. Start at [`Lineage::of`].

use super::components::{HitWhenHidden, RayLayers};
use super::scene::RayScene;
use bevy::ecs::entity::EntityHashSet;
use bevy::ecs::query::QueryData;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use gridworks_raygrid::{Hierarchy, ParentLink, RayGridError};
use std::sync::Arc;

/// Only a cycle of parents is deeper than this.
const MAX_DEPTH: usize = 1 << 16;

/// What an entity has itself or from its ancestors.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Inherited {
    layers: Option<RayLayers>,
    is_hidden: bool,
    is_hit_when_hidden: bool,
}

impl Inherited {
    /// The layers in which rays meet the entity.
    pub fn mask(self) -> u32 {
        if self.is_hidden && !self.is_hit_when_hidden {
            return 0;
        }
        self.layers.unwrap_or_default().0
    }

    /// What a child with these components gets.
    pub fn for_child(self, child: &OwnTraitsItem) -> Self {
        let is_hidden = match child.visibility {
            Some(Visibility::Hidden) => true,
            Some(Visibility::Visible) => false,
            Some(Visibility::Inherited) | None => self.is_hidden,
        };
        Self {
            layers: child.layers.copied().or(self.layers),
            is_hidden,
            is_hit_when_hidden: self.is_hit_when_hidden || child.is_hit_when_hidden,
        }
    }

    /// What holds for a thing that descends from two entities. The layers of `self` come first.
    pub fn joined_with(self, other: Self) -> Self {
        Self {
            layers: self.layers.or(other.layers),
            is_hidden: self.is_hidden || other.is_hidden,
            is_hit_when_hidden: self.is_hit_when_hidden || other.is_hit_when_hidden,
        }
    }
}

/// The components of one entity that its descendants inherit.
#[derive(QueryData)]
pub(super) struct OwnTraits {
    layers: Option<&'static RayLayers>,
    visibility: Option<&'static Visibility>,
    is_hit_when_hidden: Has<HitWhenHidden>,
    pub child_of: Option<&'static ChildOf>,
}

/// The filter for a change of any of the [`OwnTraits`], but for a removal.
pub(super) type ChangedTraits = Or<(
    Changed<RayLayers>,
    Changed<Visibility>,
    Added<HitWhenHidden>,
    Changed<ChildOf>,
)>;

/// That an entity has a parent.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct EntityLink {
    pub parent: Entity,
    pub child: Entity,
}

/// Looks up what entities inherit.
#[derive(SystemParam)]
pub(super) struct Lineage<'w, 's> {
    pub traits: Query<'w, 's, OwnTraits>,
}

impl Lineage<'_, '_> {
    /// What `entity` has itself or inherits. The links up to its root are added to `links`.
    pub fn of(&self, entity: Entity, links: &mut Vec<EntityLink>) -> Inherited {
        let mut inherited = Inherited::default();
        let mut inherits_visibility = true;
        let mut current = entity;
        for _ in 0..MAX_DEPTH {
            let Ok(own) = self.traits.get(current) else {
                break;
            };
            inherited.layers = inherited.layers.or(own.layers.copied());
            inherited.is_hit_when_hidden |= own.is_hit_when_hidden;
            if inherits_visibility {
                inherited.is_hidden = own.visibility == Some(&Visibility::Hidden);
                // As in Bevy, an ancestor without the component hides nothing below it.
                inherits_visibility = match own.visibility {
                    Some(visibility) => *visibility == Visibility::Inherited,
                    None => current == entity,
                };
            }

            let Some(&ChildOf(parent)) = own.child_of else {
                break;
            };
            let child = std::mem::replace(&mut current, parent);
            links.push(EntityLink { parent, child });
        }
        inherited
    }
}

/// The hierarchy of the last scene. Most frames only move targets, and so can keep it.
#[derive(Default)]
pub(super) struct Family {
    links: Vec<EntityLink>,
    /// Every entity that a link names.
    pub members: Arc<EntityHashSet>,
    pub hierarchy: Arc<Hierarchy>,
}

impl Family {
    /// Fails if the links have a cycle.
    pub fn update(&mut self, links: Vec<EntityLink>) -> Result<(), RayGridError> {
        if links == self.links {
            return Ok(());
        }

        let mut members = EntityHashSet::default();
        let mut parent_links = Vec::with_capacity(links.len());
        for &EntityLink { parent, child } in &links {
            members.extend([parent, child]);
            parent_links.push(ParentLink {
                parent: parent.index_u32(),
                child: child.index_u32(),
            });
        }
        self.hierarchy = Arc::new(Hierarchy::new(parent_links)?);
        self.members = Arc::new(members);
        self.links = links;
        Ok(())
    }
}

/// Lists the entities that have lost one of their [`OwnTraits`].
#[derive(SystemParam)]
pub(super) struct RemovedTraits<'w, 's> {
    layers: RemovedComponents<'w, 's, RayLayers>,
    visibilities: RemovedComponents<'w, 's, Visibility>,
    markers: RemovedComponents<'w, 's, HitWhenHidden>,
    parents: RemovedComponents<'w, 's, ChildOf>,
}

impl RemovedTraits<'_, '_> {
    /// Those since the last call. Read them all, so that none counts twice.
    pub fn read(&mut self) -> impl Iterator<Item = Entity> {
        let looks = self.visibilities.read().chain(self.markers.read());
        self.layers.read().chain(looks).chain(self.parents.read())
    }
}

/// Watches all that the targets of the last scene inherit.
#[derive(SystemParam)]
pub(super) struct LineageChanges<'w, 's> {
    changed: Query<'w, 's, Entity, ChangedTraits>,
    removed: RemovedTraits<'w, 's>,
    scene: Res<'w, RayScene>,
}

impl LineageChanges<'_, '_> {
    /// Whether any of that may have changed since the last call.
    pub fn any(&mut self) -> bool {
        let scene = &self.scene;
        let removed = self.removed.read();
        if removed.filter(|&entity| scene.knows(entity)).count() > 0 {
            return true;
        }
        !scene.entities().is_empty() && self.changed.iter().any(|entity| scene.knows(entity))
    }
}
