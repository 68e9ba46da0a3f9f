//! The main world's part: from a changed asset to new chunks. The old ones stay until those are ready.

use super::meshes::chunk_meshes;
use super::node::{Outcome, Request};
use super::{VolumeAsset, VolumeChunk, VolumeInput, VolumeSettings, VolumeVoxels, VoxelVolume};
use crate::Job;
use crate::shared::{Mailbox, Renderer, Reports};
use bevy::prelude::*;
use bevy::tasks::{AsyncComputeTaskPool, Task, futures::check_ready};
use gridworks_volume::{Columns, Volume, VolumeError};
use std::sync::Arc;

/// The CPU decides this many columns at a time, which bounds the memory that they take.
const BAND_TEXELS: usize = 1 << 22;

struct Built {
    volume: Volume,
    meshes: Vec<(Transform, Mesh)>,
}

enum Stage {
    OnGpu,
    OnCpu(Task<Result<Built, VolumeError>>),
    Done,
}

#[derive(Component)]
pub(super) struct Build {
    input: Arc<VolumeInput>,
    stage: Stage,
}

/// Makes runs and meshes of the columns from the GPU, or without them, decides those first.
fn start_on_cpu(input: Arc<VolumeInput>, bands: Option<Vec<Columns>>, is_drawn: bool, reports: Reports) -> Stage {
    Stage::OnCpu(AsyncComputeTaskPool::get().spawn(async move {
        let (VolumeInput { maps, rules, .. }, mut volume) = (&*input, Volume::new(input.maps.size()));
        match bands {
            Some(bands) => bands.into_iter().for_each(|band| volume.push_band(&band)),
            None => reports.timed(Job::Volume, || {
                let mut bands = maps.region().bands(BAND_TEXELS);
                bands.try_for_each(|band| Columns::build(maps, rules, band).map(|band| volume.push_band(&band)))
            })?,
        }
        Ok(Built { meshes: if is_drawn { chunk_meshes(&volume, &input) } else { Vec::new() }, volume })
    }))
}

pub(super) fn start_builds(
    mut commands: Commands,
    mut volumes: Query<(Entity, &VoxelVolume, Option<&mut Build>)>,
    assets: Res<Assets<VolumeAsset>>,
    materials: Option<Res<Assets<StandardMaterial>>>,
    settings: Res<VolumeSettings>,
    renderer: Renderer,
    outbox: Res<Mailbox<Request>>,
    inbox: Res<Mailbox<Outcome>>,
    reports: Res<Reports>,
) {
    for Outcome { entity, input, bands } in inbox.take() {
        let build = volumes.get_mut(entity).ok().and_then(|(.., build)| build);
        if let Some(mut build) = build.filter(|build| Arc::ptr_eq(&build.input, &input)) {
            build.stage = start_on_cpu(input, bands, materials.is_some(), reports.clone());
        }
    }
    for (entity, VoxelVolume(handle), build) in &volumes {
        let Some(VolumeAsset(input)) = assets.get(handle) else { continue };
        // A build is let finish, or maps that change in every frame would never be shown.
        if build.is_none_or(|build| matches!(build.stage, Stage::Done) && !Arc::ptr_eq(&build.input, input)) {
            let stage = if renderer.takes(settings.run_on) {
                outbox.post(Request { entity, input: input.clone() });
                Stage::OnGpu
            } else {
                start_on_cpu(input.clone(), None, materials.is_some(), reports.clone())
            };
            commands.entity(entity).try_insert(Build { input: input.clone(), stage });
        }
    }
}

pub(super) fn finish_builds(
    mut commands: Commands,
    mut builds: Query<(Entity, &mut Build)>,
    chunks: Query<(Entity, &ChildOf), With<VolumeChunk>>,
    mut meshes: Option<ResMut<Assets<Mesh>>>,
    mut materials: Option<ResMut<Assets<StandardMaterial>>>,
    reports: Res<Reports>,
) {
    for (entity, mut build) in &mut builds {
        let Stage::OnCpu(task) = &mut build.stage else { continue };
        let Some(result) = check_ready(task) else { continue };
        build.stage = Stage::Done;
        let Some(built) = reports.check(Job::Volume, entity, result) else { continue };

        despawn_chunks(&mut commands, &chunks, entity);
        if let (Some(meshes), Some(materials)) = (&mut meshes, &mut materials) {
            let material = MeshMaterial3d(materials.add(StandardMaterial { perceptual_roughness: 0.9, ..default() }));
            for (transform, mesh) in built.meshes {
                commands.spawn((VolumeChunk, ChildOf(entity), transform, Mesh3d(meshes.add(mesh)), material.clone()));
            }
        }
        commands
            .entity(entity)
            .try_insert(VolumeVoxels { volume: Arc::new(built.volume), voxel_size: build.input.voxel_size });
    }
}

pub(super) fn clear_volume(
    removal: On<Remove, VoxelVolume>,
    mut commands: Commands,
    chunks: Query<(Entity, &ChildOf), With<VolumeChunk>>,
) {
    despawn_chunks(&mut commands, &chunks, removal.entity);
    commands.entity(removal.entity).try_remove::<(Build, VolumeVoxels)>();
}

fn despawn_chunks(commands: &mut Commands, chunks: &Query<(Entity, &ChildOf), With<VolumeChunk>>, volume: Entity) {
    for (chunk, _) in chunks.iter().filter(|(_, child_of)| child_of.parent() == volume) {
        commands.entity(chunk).try_despawn();
    }
}
