//! Builds grids for Bevy's meshes in the background, and gives their entities a [`RayTarget`].

use super::asset::RayGridAsset;
use super::builder::RayGridBuilder;
use super::components::RayTarget;
use super::error::RayCastError;
use super::marked::{MarkedMesh, MarkedMeshes, MarkerChanges, VisitedEntities};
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

/// Marks a [`RayTarget`] that was made from its entity's mesh.
#[derive(Component)]
struct FromMesh;

/// What has come of one mesh. While the mesh is loading, that is nothing.
#[derive(Default)]
struct MeshBuild {
    /// The last grid that was finished.
    grid: Option<Handle<RayGridAsset>>,
    task: Option<Task<Result<RayGridAsset, RayCastError>>>,
    /// The mesh's latest content, until its task starts.
    waiting: Option<Triangles>,
    /// Whether the mesh has a skin or morph targets.
    is_posable: bool,
    fault: Option<RayCastError>,
}

impl MeshBuild {
    fn new(mesh: Option<&Mesh>) -> Self {
        let mut build = Self::default();
        if let Some(mesh) = mesh {
            build.read(mesh);
        }
        build
    }

    fn read(&mut self, mesh: &Mesh) {
        let has_skin = mesh.try_contains_attribute(Mesh::ATTRIBUTE_JOINT_WEIGHT);
        let has_morph_targets = mesh.try_has_morph_targets();
        self.is_posable = has_skin.unwrap_or(false) || has_morph_targets.unwrap_or(false);

        self.waiting = None;
        self.fault = None;
        match Triangles::of(mesh) {
            Ok(triangles) => self.waiting = Some(triangles),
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
            Ok(grid) => self.grid = Some(grids.add(grid)),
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
        if let Some(triangles) = self.waiting.take() {
            let builder = builder.shared();
            self.task = Some(tasks::spawn(move || triangles.build_grid(&builder)));
        }
    }
}

/// The build of each mesh that a `MeshRayTarget` applies to.
#[derive(Resource, Default)]
pub(super) struct MeshBuilds(HashMap<AssetId<Mesh>, MeshBuild>);

impl MeshBuilds {
    /// Reads the mesh of `event` again if that has a build, and returns whether it did.
    fn handle_event(&mut self, event: &AssetEvent<Mesh>, meshes: &Assets<Mesh>) -> bool {
        if let Some(id) = mesh_with_new_content(event)
            && let Some(build) = self.0.get_mut(&id)
            && let Some(mesh) = meshes.get(id)
        {
            build.read(mesh);
            return true;
        }
        false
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

fn mesh_with_new_content(event: &AssetEvent<Mesh>) -> Option<AssetId<Mesh>> {
    match event {
        AssetEvent::Added { id } | AssetEvent::Modified { id } => Some(*id),
        _ => None,
    }
}

/// Inserts and removes the targets that are made from meshes.
#[derive(SystemParam)]
pub(super) struct MeshTargets<'w, 's> {
    commands: Commands<'w, 's>,
    targets: Query<'w, 's, &'static RayTarget>,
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

            used_meshes.insert(marked.mesh);
            let entry = builds.0.entry(marked.mesh);
            let build = entry.or_insert_with(|| MeshBuild::new(meshes.get(marked.mesh)));
            self.update(marked, build);
        }

        for entity in unmarked {
            self.remove(entity);
        }
        builds.0.retain(|mesh, _| used_meshes.contains(mesh));
    }

    fn update(&mut self, marked: &MarkedMesh, build: &MeshBuild) {
        let entity = marked.entity;
        if build.is_posable && !marked.marker.rest_pose {
            self.remove(entity);
            let error = RayCastError::PosableMesh;
            self.reports.error(Job::RayGrid, entity, error);
            return;
        }

        match &build.grid {
            Some(grid) => self.insert(entity, grid),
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
            self.commands.entity(entity).try_insert((target, FromMesh));
            self.reports.mended(Job::RayGrid, entity);
        }
    }

    fn remove(&mut self, entity: Entity) {
        if self.targets.contains(entity) || self.made_from_meshes.contains(entity) {
            let mut entity = self.commands.entity(entity);
            entity.try_remove::<(RayTarget, FromMesh)>();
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
        if let Some(id) = mesh_with_new_content(event) {
            has_changes |= builds.0.contains_key(&id);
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
