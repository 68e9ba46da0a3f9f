//! Makes a new [`RayScene`] in each frame in which a target changes.

use super::asset::RayGridAsset;
use super::components::{RayTarget, RayTargetPlacement};
use super::error::RayCastError;
use super::layers::{InheritedLayers, LayerChanges};
use super::scene::RayScene;
use crate::core::changes::Changes;
use crate::core::geo::transform_of;
use crate::core::job::Job;
use crate::core::reports::Reports;
use crate::core::site::Site;
use bevy::math::{Affine3A, DAffine3, DMat4};
use bevy::prelude::*;
use gridworks_raygrid::{Instance, Scene};

pub(super) fn have_targets_changed(
    mut targets: Changes<RayTarget, Changed<GlobalTransform>>,
    mut layers: LayerChanges,
    mut asset_events: MessageReader<AssetEvent<RayGridAsset>>,
    site: Res<Site>,
    mut last_site_revision: Local<u64>,
) -> bool {
    let has_site_moved = site.revision() != *last_site_revision;
    *last_site_revision = site.revision();

    // Each of these has to be called in every frame, to move its cursors on.
    let has_new_assets = asset_events.read().count() > 0;
    let has_new_layers = layers.any();
    let has_new_targets = targets.any();
    has_site_moved || has_new_assets || has_new_layers || has_new_targets
}

pub(super) fn place_targets(
    mut commands: Commands,
    targets: Query<(
        Entity,
        &RayTarget,
        &GlobalTransform,
        Option<&RayTargetPlacement>,
    )>,
    layers: InheritedLayers,
    assets: Res<Assets<RayGridAsset>>,
    reports: Res<Reports>,
    mut site: ResMut<Site>,
    mut scene: ResMut<RayScene>,
) {
    let mut placed = Vec::new();
    for (entity, target, transform, shown_placement) in &targets {
        let Some(asset) = assets.get(&target.0) else {
            continue;
        };
        let placement = place_mesh(commands.entity(entity), asset, shown_placement, &mut site);
        let Some(entity_from_mesh) = placement else {
            continue;
        };

        let entity_from_grid = DMat4::from(entity_from_mesh * asset.frame.mesh_from_grid).as_mat4();
        let world_from_grid = transform.affine() * Affine3A::from_mat4(entity_from_grid);
        let instance = Instance {
            layers: layers.of(entity).0,
            ..Instance::new(asset.grid.clone(), world_from_grid)
        };
        placed.push((entity, instance));
    }

    // A query's order changes whenever an entity gains a component, and the scene's must not.
    placed.sort_by_cached_key(|(entity, _)| entity.index());
    let (entities, instances) = placed.into_iter().unzip();
    match Scene::new(instances) {
        Ok(instances) => {
            let new_scene = RayScene::new(instances, entities);
            report_skipped_targets(&scene, &new_scene, &reports);
            *scene = new_scene;
        }
        Err(error) => reports.error(Job::RayGrid, None, error),
    }
}

/// Gives the transform from the space of an asset's mesh to its entity's, and keeps the entity's
/// [`RayTargetPlacement`] equal to it. It is `None` while a mesh in map coordinates has no place.
fn place_mesh(
    mut entity: EntityCommands,
    asset: &RayGridAsset,
    shown_placement: Option<&RayTargetPlacement>,
    site: &mut Site,
) -> Option<DAffine3> {
    let Some(survey) = &asset.frame.survey else {
        if shown_placement.is_some() {
            site.forget(entity.id(), Job::RayGrid);
            entity.try_remove::<RayTargetPlacement>();
        }
        return Some(DAffine3::IDENTITY);
    };

    let entity_from_survey = site.place(entity.id(), Job::RayGrid, survey.footprint.clone())?;
    let entity_from_mesh = entity_from_survey * DAffine3::from_translation(survey.anchor);
    let placement = RayTargetPlacement(transform_of(entity_from_mesh));
    if shown_placement != Some(&placement) {
        entity.try_insert(placement);
    }
    Some(entity_from_mesh)
}

/// Reports each target whose transform has gone bad, and notes each whose transform is mended.
fn report_skipped_targets(old_scene: &RayScene, new_scene: &RayScene, reports: &Reports) {
    let skipped_before = old_scene.skipped_entities();
    let skipped_now = new_scene.skipped_entities();
    for &entity in skipped_before.difference(&skipped_now) {
        reports.mended(Job::RayGrid, entity);
    }
    for &entity in skipped_now.difference(&skipped_before) {
        reports.error(Job::RayGrid, entity, RayCastError::InvalidTransform);
    }
}
