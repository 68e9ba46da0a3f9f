//! The targets of a frame.

use super::{RayGridAsset, RayHit, RayLayers, RayTarget};
use crate::Job;
use crate::shared::{Changes, Reports};
use bevy::ecs::entity::EntityHashSet;
use bevy::prelude::*;
use gridworks_raygrid::{Hit, Instance, Ray, Scene};
use std::sync::Arc;

/// Every target as [`RayGridSystems::Place`](super::RayGridSystems::Place) last saw it. A clone is cheap, and can go to a task.
#[derive(Resource, Clone, Debug, Default, Deref)]
pub struct RayScene {
    #[deref]
    scene: Scene,
    entities: Arc<[Entity]>,
}

impl RayScene {
    /// The entity of each instance that a raw hit can name. The order stays while no target comes or goes.
    pub fn entities(&self) -> &[Entity] {
        &self.entities
    }

    pub(super) fn describe(
        &self,
        ray: &Ray,
        Hit { normal, distance, barycentrics, triangle, instance }: Hit,
    ) -> RayHit {
        let (entity, point) = (self.entities[instance as usize], ray.origin + ray.direction * distance);
        RayHit { entity, distance, point, normal, triangle, barycentrics: barycentrics.into() }
    }
}

pub(super) fn place_targets(
    targets: Query<(Entity, &RayTarget, &GlobalTransform, Option<&RayLayers>)>,
    mut changes: Changes<RayTarget, Or<(Changed<GlobalTransform>, Changed<RayLayers>)>>,
    mut unlayered: RemovedComponents<RayLayers>,
    mut asset_events: MessageReader<AssetEvent<RayGridAsset>>,
    assets: Res<Assets<RayGridAsset>>,
    reports: Res<Reports>,
    mut placed: ResMut<RayScene>,
) {
    if !(changes.any() | (unlayered.read().count() + asset_events.read().count() > 0)) {
        return;
    }
    let mut loaded: Vec<_> = (targets.iter())
        .filter_map(|(entity, target, transform, layers)| {
            let (grid, layers) = (assets.get(&target.0)?.grid.clone(), layers.copied().unwrap_or_default().0);
            Some((entity, Instance { grid, world_from_local: transform.affine(), layers }))
        })
        .collect();
    loaded.sort_by_cached_key(|(entity, _)| entity.index());
    let (entities, instances): (Vec<_>, _) = loaded.into_iter().unzip();
    let scene = Scene::new(instances).inspect_err(|error| reports.error(Job::RayGrid, None, error));
    let Ok(scene) = scene else { return };

    let skipped = |scene: &RayScene| scene.skipped().iter().map(|&index| scene.entities[index as usize]).collect();
    let new = RayScene { scene, entities: entities.into() };
    let [before, now]: [EntityHashSet; 2] = [&*placed, &new].map(skipped);
    for &entity in before.symmetric_difference(&now) {
        let fault = "its transform is not finite or has a scale of 0, so no ray hits it";
        reports.check(Job::RayGrid, entity, if now.contains(&entity) { Err(fault) } else { Ok(()) });
    }
    *placed = new;
}
