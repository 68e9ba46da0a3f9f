//! Makes a new [`RayScene`] in each frame in which a target changes.

use super::asset::RayGridAsset;
use super::components::{RayTarget, RayTargetPlacement};
use super::error::RayCastError;
use super::holes::materials::{MaterialChanges, Materials};
use super::level::Level;
use super::lineage::{EntityLink, Family, Lineage, LineageChanges};
use super::moving::targets::MovingTargets;
use super::nodes::bound::{BoundNodes, LevelPlace};
use super::nodes::entities::LevelMember;
use super::scene::RayScene;
use crate::core::changes::Changes;
use crate::core::geo::transform_of;
use crate::core::job::Job;
use crate::core::reports::Reports;
use crate::core::site::Site;
use bevy::ecs::query::QueryData;
use bevy::ecs::system::SystemParam;
use bevy::math::{Affine3A, DAffine3, DMat4};
use bevy::prelude::*;
use gridworks_raygrid::{Instance, RayGridError, Scene};
use std::sync::Arc;

pub(super) fn have_targets_changed(
    mut targets: Changes<RayTarget, Changed<GlobalTransform>>,
    moving: MovingTargets,
    mut nodes: NodeChanges,
    mut lineage: LineageChanges,
    mut materials: MaterialChanges,
    mut asset_events: MessageReader<AssetEvent<RayGridAsset>>,
    site: Res<Site>,
    mut last_site_revision: Local<u64>,
) -> bool {
    let has_site_moved = site.revision() != *last_site_revision;
    *last_site_revision = site.revision();

    // Each of these has to be called in every frame, to move its cursors on.
    let changes = [
        asset_events.read().count() > 0,
        targets.any(),
        moving.is_changed(),
        nodes.any(),
        lineage.any(),
        materials.any(),
    ];
    has_site_moved || changes.contains(&true)
}

/// Watches the nodes of baked scenes.
#[derive(SystemParam)]
pub(super) struct NodeChanges<'w, 's> {
    bindings: Changes<'w, 's, BoundNodes, Changed<GlobalTransform>>,
    moved: Query<'w, 's, (), (With<LevelMember>, Changed<GlobalTransform>)>,
}

impl NodeChanges<'_, '_> {
    fn any(&mut self) -> bool {
        self.bindings.any() || !self.moved.is_empty()
    }
}

#[derive(QueryData)]
#[query_data(mutable)]
pub(super) struct Target {
    entity: Entity,
    target: &'static RayTarget,
    transform: &'static GlobalTransform,
    shown_placement: Option<&'static RayTargetPlacement>,
    nodes: Option<&'static mut BoundNodes>,
}

/// One instance of the next scene.
pub(super) struct Placed {
    entity: Entity,
    instance: Instance,
    level: Option<Arc<Level>>,
}

/// Gathers the instances of one scene, and gives each what its entity has or inherits.
#[derive(SystemParam)]
pub(super) struct SceneBuilder<'w, 's> {
    lineage: Lineage<'w, 's>,
    materials: Materials<'w, 's>,
    transforms: Query<'w, 's, (&'static Transform, &'static GlobalTransform)>,
    placed: Local<'s, Vec<Placed>>,
    links: Local<'s, Vec<EntityLink>>,
    family: Local<'s, Family>,
}

impl SceneBuilder<'_, '_> {
    /// Adds the instance of a mesh that its entity's material draws.
    fn add_mesh(&mut self, entity: Entity, mut instance: Instance) {
        instance.owner = entity.index_u32();
        instance.layers = self.lineage.of(entity, &mut self.links).mask();
        instance.sections = self.materials.sections_of(entity, &instance);
        self.placed.push(Placed {
            entity,
            instance,
            level: None,
        });
    }

    /// Adds the instance of a baked scene, or those of its nodes if they have entities.
    fn add_level(
        &mut self,
        entity: Entity,
        mut instance: Instance,
        asset: &RayGridAsset,
        nodes: Option<Mut<BoundNodes>>,
    ) {
        let inherited = self.lineage.of(entity, &mut self.links);
        instance.owner = entity.index_u32();
        instance.layers = inherited.mask();
        instance.sections = asset.level.as_ref().map(|level| level.sections.clone());

        let placed = |instance| Placed {
            entity,
            instance,
            level: asset.level.clone(),
        };
        let Some(mut nodes) = nodes else {
            self.placed.push(placed(instance));
            return;
        };

        let place = LevelPlace {
            instance: &instance,
            inherited,
            anchor: asset.placement().anchor,
        };
        // A change of the component asks for another scene.
        let nodes = nodes.bypass_change_detection();
        let instances = nodes.instances(&place, &self.lineage, &self.transforms, &mut self.links);
        self.placed.extend(instances.into_iter().map(placed));
    }

    fn finish(&mut self) -> Result<RayScene, RayGridError> {
        self.materials.end();
        let mut placed = std::mem::take(&mut *self.placed);
        self.family.update(std::mem::take(&mut self.links))?;

        // A query's order changes whenever an entity gains a component, and the scene's must not.
        placed.sort_by_cached_key(|placed| placed.entity.index());
        let fields = placed
            .into_iter()
            .map(|one| (one.entity, one.instance, one.level));
        let (entities, instances, levels) = fields.collect();

        let scene = Scene::with_hierarchy(instances, self.family.hierarchy.clone())?;
        Ok(RayScene::new(
            scene,
            entities,
            levels,
            self.family.members.clone(),
        ))
    }
}

pub(super) fn place_targets(
    mut commands: Commands,
    targets: Query<Target>,
    moving: MovingTargets,
    mut builder: SceneBuilder,
    assets: Res<Assets<RayGridAsset>>,
    reports: Res<Reports>,
    mut site: ResMut<Site>,
    mut scene: ResMut<RayScene>,
) {
    builder.materials.begin();
    for item in targets {
        let entity = item.entity;
        let Some(asset) = assets.get(&item.target.0) else {
            continue;
        };
        let placement = place_mesh(
            commands.entity(entity),
            asset,
            item.shown_placement,
            &mut site,
        );
        let Some(entity_from_mesh) = placement else {
            continue;
        };

        let entity_from_grid = DMat4::from(entity_from_mesh * asset.frame.mesh_from_grid).as_mat4();
        let world_from_grid = item.transform.affine() * Affine3A::from_mat4(entity_from_grid);
        let instance = Instance {
            surface: asset.surface.clone(),
            ..Instance::new(asset.grid.clone(), world_from_grid)
        };
        match &asset.level {
            Some(level) => {
                let is_of_level =
                    |nodes: &Mut<BoundNodes>| Arc::ptr_eq(&nodes.entities.level, level);
                builder.add_level(entity, instance, asset, item.nodes.filter(is_of_level));
            }
            None => builder.add_mesh(entity, instance),
        }
    }
    for (entity, instance) in moving.instances() {
        builder.add_mesh(entity, instance);
    }

    match builder.finish() {
        Ok(new_scene) => {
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
