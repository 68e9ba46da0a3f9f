//! Builds grids for Bevy's meshes in the background, and gives their entities a [`RayTarget`].
//! A mesh that is hit in its pose gets a tree and a [`PosedRayTarget`] instead.

use super::asset::RayGridAsset;
use super::builder::RayGridBuilder;
use super::components::RayTarget;
use super::error::RayCastError;
use super::marked::{MarkedMesh, MarkedMeshes, MarkerChanges, VisitedEntities};
use super::moving::components::PosedRayTarget;
use super::moving::content::{Deformers, Posable, is_posable};
use super::triangles::Triangles;
use crate::core::job::Job;
use crate::core::reports::Reports;
use crate::core::tasks;
use bevy::ecs::entity::EntityHashSet;
use bevy::ecs::system::SystemParam;
use bevy::platform::collections::{HashMap, HashSet};
use bevy::prelude::*;
use bevy::tasks::Task;
use bevy::tasks::futures::check_ready;
use std::sync::Arc;

/// Marks a [`RayTarget`] or a [`PosedRayTarget`] that was made from its entity's mesh.
#[derive(Component)]
struct FromMesh;

/// A mesh, and whether rays follow its pose.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct BuildKey {
    mesh: AssetId<Mesh>,
    is_posed: bool,
}

/// What a task makes of a mesh.
enum Built {
    Grid(Box<RayGridAsset>),
    Posable(Posable),
}

/// What the entities with a mesh share once it is built.
enum Ready {
    Grid(Handle<RayGridAsset>),
    Posable(Arc<Posable>),
}

/// What has come of one mesh. While the mesh is loading, that is nothing.
#[derive(Default)]
struct MeshBuild {
    /// What the last task has finished.
    ready: Option<Ready>,
    task: Option<Task<Result<Built, RayCastError>>>,
    /// The mesh's latest content, until its task starts.
    waiting: Option<(Triangles, Option<Deformers>)>,
    fault: Option<RayCastError>,
}

impl MeshBuild {
    fn new(mesh: Option<&Mesh>, is_posed: bool) -> Self {
        let mut build = Self::default();
        if let Some(mesh) = mesh {
            build.read(mesh, is_posed);
        }
        build
    }

    fn read(&mut self, mesh: &Mesh, is_posed: bool) {
        self.waiting = None;
        self.fault = None;
        match Triangles::of(mesh) {
            Ok(triangles) => {
                self.waiting = Some((triangles, is_posed.then(|| Deformers::of(mesh))))
            }
            Err(error) => self.fault = Some(error),
        }
    }

    fn is_under_way(&self) -> bool {
        self.task.is_some() || self.waiting.is_some()
    }

    /// Takes the result of the task if it has ended, and returns whether it has.
    fn finish_task(&mut self, grids: &mut Assets<RayGridAsset>) -> bool {
        let Some(result) = self.task.as_mut().and_then(check_ready) else {
            return false;
        };
        self.task = None;
        match result {
            Ok(Built::Grid(grid)) => self.ready = Some(Ready::Grid(grids.add(*grid))),
            Ok(Built::Posable(posable)) => self.ready = Some(Ready::Posable(Arc::new(posable))),
            Err(error) => self.fault = Some(error),
        }
        true
    }

    /// Starts on the content that waits, unless a task is running. That one is let finish, or a
    /// mesh that changes in every frame would never get a grid.
    fn start_task(&mut self, builder: &RayGridBuilder) {
        if self.task.is_some() {
            return;
        }
        if let Some((triangles, deformers)) = self.waiting.take() {
            let builder = builder.shared();
            self.task = Some(tasks::spawn(move || match deformers {
                Some(deformers) => deformers.build(triangles).map(Built::Posable),
                None => triangles
                    .build_grid(&builder)
                    .map(Box::new)
                    .map(Built::Grid),
            }));
        }
    }
}

/// The build of each mesh that a `MeshRayTarget` applies to.
#[derive(Resource, Default)]
pub(super) struct MeshBuilds(HashMap<BuildKey, MeshBuild>);

impl MeshBuilds {
    /// Reads the mesh of `event` again if that has a build, and returns whether it did.
    fn handle_event(&mut self, event: &AssetEvent<Mesh>, meshes: &Assets<Mesh>) -> bool {
        let mut has_read = false;
        for key in keys_with_new_content(event) {
            if let Some(build) = self.0.get_mut(&key)
                && let Some(mesh) = meshes.get(key.mesh)
            {
                build.read(mesh, key.is_posed);
                has_read = true;
            }
        }
        has_read
    }

    /// Finishes and starts tasks, and returns whether any has ended.
    fn advance(
        &mut self,
        grids: &mut ResMut<Assets<RayGridAsset>>,
        builder: &RayGridBuilder,
    ) -> bool {
        let mut has_any_ended = false;
        for build in self.0.values_mut() {
            if build.is_under_way() {
                has_any_ended |= build.finish_task(grids);
                build.start_task(builder);
            }
        }
        has_any_ended
    }
}

/// The keys that the builds of an added or modified mesh may have.
fn keys_with_new_content(event: &AssetEvent<Mesh>) -> impl Iterator<Item = BuildKey> {
    let id = match event {
        AssetEvent::Added { id } | AssetEvent::Modified { id } => Some(*id),
        _ => None,
    };
    let keys_of = |mesh| [false, true].map(|is_posed| BuildKey { mesh, is_posed });
    id.into_iter().flat_map(keys_of)
}

/// Inserts and removes the targets that are made from meshes.
#[derive(SystemParam)]
pub(super) struct MeshTargets<'w, 's> {
    commands: Commands<'w, 's>,
    targets: Query<'w, 's, &'static RayTarget>,
    posed_targets: Query<'w, 's, &'static PosedRayTarget>,
    made_from_meshes: Query<'w, 's, Entity, With<FromMesh>>,
    reports: Res<'w, Reports>,
}

impl MeshTargets<'_, '_> {
    /// Gives each of `marked` the grid of its mesh, and drops all other builds and targets.
    fn update_all(
        &mut self,
        marked: &[MarkedMesh],
        builds: &mut MeshBuilds,
        meshes: &Assets<Mesh>,
    ) {
        let mut used_meshes = HashSet::new();
        let mut unmarked: EntityHashSet = self.made_from_meshes.iter().collect();
        for marked in marked {
            let is_made_from_mesh = unmarked.remove(&marked.entity);
            let has_users_target = self.targets.contains(marked.entity) && !is_made_from_mesh;
            if marked.is_inherited && has_users_target {
                continue;
            }

            let mesh = meshes.get(marked.mesh);
            let key = BuildKey {
                mesh: marked.mesh,
                is_posed: !marked.marker.rest_pose && mesh.is_some_and(is_posable),
            };
            used_meshes.insert(key);
            let entry = builds.0.entry(key);
            let build = entry.or_insert_with(|| MeshBuild::new(mesh, key.is_posed));
            self.update(marked.entity, build);
        }

        for entity in unmarked {
            self.remove(entity);
        }
        builds.0.retain(|key, _| used_meshes.contains(key));
    }

    fn update(&mut self, entity: Entity, build: &MeshBuild) {
        match &build.ready {
            Some(Ready::Grid(grid)) => self.insert(entity, grid),
            Some(Ready::Posable(posable)) => self.insert_posed(entity, posable),
            None => self.remove(entity),
        }
        if let Some(fault) = &build.fault {
            self.reports.error(Job::RayGrid, entity, fault.clone());
        }
    }

    fn insert(&mut self, entity: Entity, grid: &Handle<RayGridAsset>) {
        let is_current = self.targets.get(entity).is_ok_and(|old| old.0 == *grid);
        if !is_current {
            let target = RayTarget(grid.clone());
            self.replace::<PosedRayTarget>(entity, target);
        }
    }

    fn insert_posed(&mut self, entity: Entity, posable: &Arc<Posable>) {
        let old = self.posed_targets.get(entity);
        if !old.is_ok_and(|old| Arc::ptr_eq(&old.0, posable)) {
            self.replace::<RayTarget>(entity, PosedRayTarget(posable.clone()));
        }
    }

    /// Gives an entity `target`, in place of any of its own kind or the kind `Other`.
    fn replace<Other: Component>(&mut self, entity: Entity, target: impl Component) {
        let mut commands = self.commands.entity(entity);
        commands
            .try_remove::<Other>()
            .try_insert((target, FromMesh));
        self.reports.mended(Job::RayGrid, entity);
    }

    fn remove(&mut self, entity: Entity) {
        if self.targets.contains(entity) || self.made_from_meshes.contains(entity) {
            let mut entity = self.commands.entity(entity);
            entity.try_remove::<(RayTarget, PosedRayTarget, FromMesh)>();
        }
    }
}

pub(super) fn has_grids_to_build(
    mut markers: MarkerChanges,
    mut events: MessageReader<AssetEvent<Mesh>>,
    visited: Res<VisitedEntities>,
    builds: Res<MeshBuilds>,
) -> bool {
    let mut has_changes = markers.any(&visited);
    for event in events.read() {
        for key in keys_with_new_content(event) {
            has_changes |= builds.0.contains_key(&key);
        }
    }
    has_changes || builds.0.values().any(MeshBuild::is_under_way)
}

pub(super) fn build_grids(
    mut markers: MarkerChanges,
    mut events: MessageReader<AssetEvent<Mesh>>,
    marked: MarkedMeshes,
    meshes: Res<Assets<Mesh>>,
    builder: Res<RayGridBuilder>,
    mut visited: ResMut<VisitedEntities>,
    mut builds: ResMut<MeshBuilds>,
    mut grids: ResMut<Assets<RayGridAsset>>,
    mut targets: MeshTargets,
) {
    let mut has_changes = markers.any(&visited);
    for event in events.read() {
        has_changes |= builds.handle_event(event, &meshes);
    }
    has_changes |= builds.advance(&mut grids, &builder);

    // A frame that only waits for a task does not walk the hierarchy.
    if has_changes {
        targets.update_all(&marked.list(&mut visited), &mut builds, &meshes);
    }
}
