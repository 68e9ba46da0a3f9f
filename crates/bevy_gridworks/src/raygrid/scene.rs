//! The targets of one frame, in the main world and on Bevy's GPU.

use super::components::RayHit;
use super::level::Level;
use bevy::ecs::entity::EntityHashSet;
use bevy::prelude::*;
use gridworks_raygrid::{Hit, NO_OWNER, Ray, SCENE_BUFFER_COUNT, Scene};
use std::sync::Arc;

/// Every target as [`RayGridSystems::Place`](super::RayGridSystems::Place) last saw it.
///
/// A clone is cheap, and can go to a task. It dereferences to the engine-free scene, whose casts
/// give raw hits.
#[derive(Resource, Clone, Debug, Default, Deref)]
pub struct RayScene {
    #[deref]
    scene: Scene,
    /// In the order of their indices.
    entities: Arc<[Entity]>,
    /// The baked scene of each instance, if it has one.
    levels: Arc<[Option<Arc<Level>>]>,
    /// The targets' ancestors, and the entities that their nodes follow.
    relatives: Arc<EntityHashSet>,
}

impl RayScene {
    /// `entities` and `levels` have one item for each instance of `scene`.
    pub(super) fn new(
        scene: Scene,
        entities: Vec<Entity>,
        levels: Vec<Option<Arc<Level>>>,
        relatives: Arc<EntityHashSet>,
    ) -> Self {
        Self {
            scene,
            entities: entities.into(),
            levels: levels.into(),
            relatives,
        }
    }

    /// The entity of each instance that a raw hit can name. A baked scene has a further instance
    /// for each node that has moved. The order stays while no instance comes or goes.
    pub fn entities(&self) -> &[Entity] {
        &self.entities
    }

    /// The targets that no ray meets, because of their transform.
    pub(super) fn skipped_entities(&self) -> EntityHashSet {
        let instances = self.scene.skipped().iter();
        instances
            .map(|&instance| self.entity_of(instance))
            .collect()
    }

    pub(super) fn entity_of(&self, instance: u32) -> Entity {
        self.entities[instance as usize]
    }

    /// The indices of an entity's instances.
    fn instances_of(&self, entity: Entity) -> impl Iterator<Item = usize> + Clone {
        let entities = &self.entities;
        let first = entities.partition_point(|other| other.index() < entity.index());
        (first..entities.len()).take_while(move |&index| entities[index] == entity)
    }

    /// Whether an entity is a target, an ancestor of one, or stands for a node of one.
    pub(super) fn knows(&self, entity: Entity) -> bool {
        self.relatives.contains(&entity) || self.instances_of(entity).next().is_some()
    }

    /// The owner by which a raw cast ignores `entity` and its descendants.
    ///
    /// It is the entity's index, unless that now belongs to another entity or to none.
    pub fn owner_of(&self, entity: Option<Entity>) -> u32 {
        match entity {
            Some(entity) if self.knows(entity) => entity.index_u32(),
            _ => NO_OWNER,
        }
    }

    pub(super) fn level_of(&self, entity: Entity) -> Option<&Arc<Level>> {
        self.levels[self.instances_of(entity).next()?].as_ref()
    }

    /// Undoes [`Self::describe`], unless the hit's entity is no target.
    pub(super) fn raw_hit(&self, hit: &RayHit) -> Option<Hit> {
        let mut instances = self.instances_of(hit.entity);
        let first = instances.clone().next()?;
        let showing = instances.find(|&index| {
            let sections = self.scene.instances()[index].sections.as_ref();
            sections.is_none_or(|sections| sections.of(hit.triangle).layers != 0)
        });
        Some(Hit {
            normal: hit.normal,
            distance: hit.distance,
            barycentrics: hit.barycentrics.into(),
            triangle: hit.triangle,
            instance: showing.unwrap_or(first) as u32,
        })
    }

    /// Turns a raw hit of `ray` into one that names its entity and its point.
    pub(super) fn describe(&self, ray: &Ray, hit: Hit) -> RayHit {
        RayHit {
            entity: self.entity_of(hit.instance),
            distance: hit.distance,
            point: ray.origin + ray.direction * hit.distance,
            normal: hit.normal,
            triangle: hit.triangle,
            barycentrics: hit.barycentrics.into(),
        }
    }
}

/// In the render world: this frame's scene, for passes whose shaders import `gridworks::raygrid` or
/// include [`traversal_wgsl`](super::traversal_wgsl).
///
/// It holds the scene after [`RayGridSystems::Upload`](super::RayGridSystems::Upload), while there
/// is a [`BufferRays`](super::BufferRays) or
/// [`keeps_scene_on_gpu`](super::RayGridSettings::keeps_scene_on_gpu) is set. Its buffers change as
/// targets move, so bind them anew in each frame. A material binds
/// [`RaySceneBuffers`](super::RaySceneBuffers) instead.
#[derive(Resource, Default)]
pub struct GpuRayScene {
    buffers: Option<[wgpu::Buffer; SCENE_BUFFER_COUNT]>,
    entities: Arc<[Entity]>,
}

impl GpuRayScene {
    /// `buffers` hold `scene`.
    pub(super) fn new(buffers: [&wgpu::Buffer; SCENE_BUFFER_COUNT], scene: &RayScene) -> Self {
        Self {
            buffers: Some(buffers.map(Clone::clone)),
            entities: scene.entities.clone(),
        }
    }

    /// The buffers to bind as read-only storage, in this order. It is `None` while the scene is not
    /// on the GPU.
    pub fn buffers(&self) -> Option<&[wgpu::Buffer; SCENE_BUFFER_COUNT]> {
        self.buffers.as_ref()
    }

    /// The entity of each instance that a hit can name.
    pub fn entities(&self) -> &[Entity] {
        &self.entities
    }
}
