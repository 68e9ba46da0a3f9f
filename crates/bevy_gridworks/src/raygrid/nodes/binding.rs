//! Gives the nodes of each target the entities that its [`RayNodes`] asks for, and takes away
//! those that no longer fit.

use super::bound::BoundNodes;
use super::drawn::{DrawnScenes, WaitingTarget};
use super::entities::{LevelMember, NodeEntities};
use super::spawned::spawn_nodes;
use crate::core::job::Job;
use crate::core::reports::Reports;
use crate::raygrid::asset::RayGridAsset;
use crate::raygrid::components::{RayNodes, RayTarget};
use crate::raygrid::error::RayCastError;
use crate::raygrid::gltf_labels::primitive_of;
use bevy::ecs::entity::EntityHashSet;
use bevy::ecs::query::QueryData;
use bevy::ecs::system::SystemParam;
use bevy::math::DMat3;
use bevy::platform::collections::HashSet;
use bevy::prelude::*;
use std::sync::Arc;

/// The names of the files whose targets wait for a drawn scene.
#[derive(Resource, Default)]
pub(in crate::raygrid) struct AwaitedFiles(HashSet<String>);

#[derive(QueryData)]
pub(in crate::raygrid) struct Target {
    entity: Entity,
    target: Option<&'static RayTarget>,
    choice: Option<&'static RayNodes>,
    transform: &'static GlobalTransform,
    bound: Option<&'static BoundNodes>,
}

type ChangedTarget = Or<(Changed<RayTarget>, Changed<RayNodes>)>;
type ChangedBinding = Or<(Changed<BoundNodes>, Changed<GlobalTransform>)>;

/// Watches all that decides which entities a target's nodes follow.
#[derive(SystemParam)]
pub(in crate::raygrid) struct BindingChanges<'w, 's> {
    targets: Query<'w, 's, (&'static RayTarget, Has<BoundNodes>), ChangedTarget>,
    former_targets: Query<'w, 's, (), (With<BoundNodes>, Without<RayTarget>)>,
    bound: Query<'w, 's, (&'static BoundNodes, &'static GlobalTransform)>,
    changed_bound: Query<'w, 's, Entity, (With<BoundNodes>, ChangedBinding)>,
    moved_members: Query<'w, 's, &'static LevelMember, Changed<GlobalTransform>>,
    transforms: Query<'w, 's, &'static GlobalTransform>,
    removed_choices: RemovedComponents<'w, 's, RayNodes>,
    asset_events: MessageReader<'w, 's, AssetEvent<RayGridAsset>>,
    assets: Res<'w, Assets<RayGridAsset>>,
}

impl BindingChanges<'_, '_> {
    /// Whether a target may need other entities than at the last call.
    fn any(&mut self) -> bool {
        let has_level = |id| {
            self.assets
                .get(id)
                .is_some_and(|asset| asset.level.is_some())
        };
        let mut has_any = self.removed_choices.read().count() > 0;
        for event in self.asset_events.read() {
            if let AssetEvent::Added { id } | AssetEvent::Modified { id } = event {
                has_any |= has_level(*id);
            }
        }
        for (target, is_bound) in &self.targets {
            has_any |= is_bound || has_level(target.0.id());
        }
        has_any |= !self.former_targets.is_empty();

        let of_moved_members = self.moved_members.iter().map(|member| member.target);
        let suspects = self.changed_bound.iter().chain(of_moved_members);
        for (bound, transform) in self.bound.iter_many(suspects) {
            has_any |= !stands_with(&bound.entities, transform, &self.transforms);
        }
        has_any
    }
}

/// Whether a scene is still there, and at the place of its target.
fn stands_with(
    entities: &NodeEntities,
    target: &GlobalTransform,
    transforms: &Query<&GlobalTransform>,
) -> bool {
    let is_at_target = |holder| transforms.get(holder) == Ok(target);
    transforms.contains(entities.root) && entities.holder.is_none_or(is_at_target)
}

pub(in crate::raygrid) fn has_nodes_to_bind(
    mut changes: BindingChanges,
    new_meshes: Query<&Mesh3d, Added<Mesh3d>>,
    awaited: Res<AwaitedFiles>,
) -> bool {
    let is_awaited = |mesh: &Mesh3d| awaited.file_of(mesh).is_some();
    changes.any() || (!awaited.0.is_empty() && new_meshes.iter().any(is_awaited))
}

impl AwaitedFiles {
    /// The name of a mesh's file, if a target waits for that.
    fn file_of(&self, mesh: &Mesh3d) -> Option<&str> {
        let file_name = primitive_of(&mesh.0)?.file_name;
        Some(self.0.get(file_name)?)
    }
}

pub(in crate::raygrid) fn bind_nodes(
    mut commands: Commands,
    mut changes: BindingChanges,
    targets: Query<Target, Or<(With<RayTarget>, With<BoundNodes>)>>,
    scenes: DrawnScenes,
    reports: Res<Reports>,
    mut awaited: ResMut<AwaitedFiles>,
) {
    let have_targets_changed = changes.any();
    let mut waiting = Vec::new();
    let mut taken_roots = EntityHashSet::default();
    for item in &targets {
        let asset = item.target.and_then(|target| changes.assets.get(&target.0));
        if let Some(bound) = item.bound {
            if still_fits(&item, &bound.entities, asset, &scenes) {
                taken_roots.insert(bound.entities.root);
                continue;
            }
            unbind(&mut commands, item.entity, &bound.entities);
        }
        if let Some(asset) = asset {
            waiting.extend(bind_or_wait(&mut commands, &item, asset, &reports));
        }
    }

    let file_names = waiting.iter().map(|target| &target.level.details.file_name);
    let file_names: HashSet<&String> = file_names.collect();
    awaited.0 = file_names.into_iter().cloned().collect();
    if waiting.is_empty() {
        return;
    }

    let mut meshes = Vec::new();
    for (entity, mesh) in &scenes.meshes {
        if have_targets_changed || mesh.is_added() {
            meshes.extend(awaited.file_of(&mesh).map(|file_name| (entity, file_name)));
        }
    }
    for (target, entities) in scenes.find(&waiting, &meshes, taken_roots) {
        bind(&mut commands, target, entities);
    }
}

fn still_fits(
    item: &TargetItem,
    entities: &NodeEntities,
    asset: Option<&RayGridAsset>,
    scenes: &DrawnScenes,
) -> bool {
    let level = asset.and_then(|asset| asset.level.as_ref());
    let kind = match entities.holder {
        Some(_) => RayNodes::Drawn,
        None => RayNodes::Spawned,
    };
    level.is_some_and(|level| Arc::ptr_eq(level, &entities.level))
        && item.choice.copied().unwrap_or_default() == kind
        && stands_with(entities, item.transform, &scenes.transforms)
}

/// Spawns a target's nodes if it asks for that, or else gives it back if it can follow a scene.
fn bind_or_wait<'a>(
    commands: &mut Commands,
    item: &TargetItem<'a, '_>,
    asset: &'a RayGridAsset,
    reports: &Reports,
) -> Option<WaitingTarget<'a>> {
    let level = asset.level.as_ref()?;
    let target_from_scene = asset.target_from_scene();
    match (item.choice.copied().unwrap_or_default(), target_from_scene) {
        // Bevy draws a scene in the axes and units of its file.
        (RayNodes::Drawn, Some(transform)) if transform.matrix3 == DMat3::IDENTITY => {
            return Some(WaitingTarget {
                entity: item.entity,
                level,
                transform: item.transform,
            });
        }
        (RayNodes::Spawned, Some(transform)) => {
            let entities = spawn_nodes(commands, level, item.entity, item.transform, transform);
            bind(commands, item.entity, entities);
        }
        (RayNodes::Spawned, None) => {
            reports.error(Job::RayGrid, item.entity, RayCastError::SurveyedNodes);
        }
        (RayNodes::Drawn | RayNodes::Fixed, _) => {}
    }
    None
}

fn bind(commands: &mut Commands, target: Entity, entities: NodeEntities) {
    let meshes = entities.meshes.iter().flatten();
    for &entity in meshes.chain([&entities.root]) {
        let member = LevelMember { target, node: None };
        commands.entity(entity).try_insert(member);
    }
    for (place, entity) in entities.nodes.iter().enumerate() {
        if let Some(entity) = entity {
            let node = Some(place);
            commands
                .entity(*entity)
                .try_insert(LevelMember { target, node });
        }
    }
    commands
        .entity(target)
        .try_insert(BoundNodes::new(entities));
}

fn unbind(commands: &mut Commands, target: Entity, entities: &NodeEntities) {
    commands.entity(target).try_remove::<BoundNodes>();
    if entities.holder.is_none() {
        commands.entity(entities.root).try_despawn();
    }
}
