//! Keeps the chunks of one volume that the cameras need meshed, shown and up to date.
//!
//! A [`ChunkTree`] chooses the chunks. An old chunk stays in sight until its successor is ready.
//! Start at [`Drawing::update`].

use super::cameras::View;
use super::chunk::{Chunk, ChunkPart, Staleness};
use super::materials::ChunkMaterials;
use super::meshes::{MeshTask, MeshedChunk};
use crate::volume::asset::LoadedVolume;
use crate::volume::components::{VolumeChunk, VolumeProgress};
use crate::volume::snapshot::{ChangedColumns, Snapshot};
use crate::volume::voxels::VolumeVoxels;
use bevy::camera::visibility::{NoAutoAabb, RenderLayers};
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use gridworks_volume::draw::{ChunkTree, Selection};
use gridworks_volume::{ChunkKey, ColumnRect, Volume};
use std::sync::Arc;

/// The most chunks of one volume that are meshed at once. It also bounds what a frame uploads.
const MAX_TASKS: usize = 12;
/// Up to this many edited chunks are meshed by the next frame, and any others in their turn.
const MAX_URGENT_TASKS: usize = 16;

/// A chunk that is being meshed.
struct PendingChunk {
    task: MeshTask,
    /// What has happened since the task started.
    staleness: Staleness,
}

/// What the chunks were made from.
struct ChunkSource {
    loaded: Arc<LoadedVolume>,
    entity_from_voxels: Transform,
    snapshot: Snapshot,
}

impl ChunkSource {
    fn of(voxels: &VolumeVoxels) -> Self {
        Self {
            loaded: voxels.loaded.clone(),
            entity_from_voxels: voxels.entity_from_voxels,
            snapshot: Snapshot::of(voxels),
        }
    }

    fn columns(&self) -> ColumnRect {
        self.loaded.input.volume.columns()
    }
}

/// The chunks of the volume on the same entity.
#[derive(Component)]
pub(crate) struct Drawing {
    tree: ChunkTree,
    chunks: HashMap<ChunkKey, Chunk>,
    pending: HashMap<ChunkKey, PendingChunk>,
    source: ChunkSource,
    pub(super) materials: Arc<ChunkMaterials>,
    /// The render layers of the volume, which every chunk has too.
    pub(super) layers: Option<RenderLayers>,
    /// The view that the chunks are chosen for.
    pub(super) view: View,
}

// Following the volume.
impl Drawing {
    pub(super) fn new(
        voxels: &VolumeVoxels,
        materials: ChunkMaterials,
        layers: Option<RenderLayers>,
        view: View,
    ) -> Self {
        Self {
            tree: ChunkTree::new(voxels.columns()),
            chunks: HashMap::new(),
            pending: HashMap::new(),
            source: ChunkSource::of(voxels),
            materials: Arc::new(materials),
            layers,
            view,
        }
    }

    /// Whether the chunks come from the same version of the asset as `voxels`.
    pub(super) fn has_asset_of(&self, voxels: &VolumeVoxels) -> bool {
        Arc::ptr_eq(&self.source.loaded, &voxels.loaded)
    }

    /// Whether it has been told of all changes to `voxels`, and to their place in the entity.
    pub(super) fn is_of(&self, voxels: &VolumeVoxels) -> bool {
        self.has_asset_of(voxels)
            && self.source.entity_from_voxels == voxels.entity_from_voxels
            && self.source.snapshot.is_of(voxels)
    }

    /// Despawns all chunks, and starts again from the root of the tree.
    pub fn clear(&mut self, commands: &mut Commands) {
        for (_, chunk) in self.chunks.drain() {
            chunk.despawn(commands);
        }
        self.pending.clear();
        self.tree = ChunkTree::new(self.source.columns());
    }

    /// Removes the meshes that had their data only on a lost device, which Bevy would try to upload
    /// again, and despawns their chunks.
    pub(super) fn drop_lost_meshes(&mut self, commands: &mut Commands, meshes: &mut Assets<Mesh>) {
        for chunk in self.chunks.values() {
            for part in &chunk.parts {
                meshes.remove(part.mesh);
            }
        }
        self.clear(commands);
    }

    /// Marks the chunks whose voxels have changed. A world of another size or place has no use for
    /// the old ones at all.
    pub(super) fn follow(&mut self, voxels: &VolumeVoxels, commands: &mut Commands) {
        let mut before = std::mem::replace(&mut self.source, ChunkSource::of(voxels));
        if before.columns() != voxels.columns()
            || before.entity_from_voxels != voxels.entity_from_voxels
        {
            self.clear(commands);
            return;
        }
        self.mark_stale(&before.snapshot.advance(voxels));
    }

    pub(super) fn set_materials(&mut self, materials: ChunkMaterials) {
        self.materials = Arc::new(materials);
        self.mark_stale(&ChangedColumns::All);
    }

    pub(super) fn set_layers(&mut self, layers: Option<&RenderLayers>, commands: &mut Commands) {
        self.layers = layers.cloned();
        for chunk in self.chunks.values() {
            chunk.set_layers(layers, commands);
        }
    }

    fn mark_stale(&mut self, changes: &ChangedColumns) {
        let staleness = match changes {
            ChangedColumns::All => Staleness::Outdated,
            ChangedColumns::Within(_) => Staleness::Edited,
        };
        let world = self.source.columns();
        for (&key, chunk) in &mut self.chunks {
            if changes.affects(key, world) {
                chunk.staleness = staleness;
            }
        }
        for (&key, pending) in &mut self.pending {
            if changes.affects(key, world) {
                pending.staleness = staleness;
            }
        }
    }
}

// Meshing and showing chunks.
impl Drawing {
    /// Spawns the chunks that have been meshed as children of `entity`, shows those that the view
    /// needs, and starts on those that are missing or stale.
    pub(super) fn update(
        &mut self,
        entity: Entity,
        volume: &Volume,
        commands: &mut Commands,
        meshes: &mut Assets<Mesh>,
    ) -> VolumeProgress {
        for finished in self.take_finished() {
            self.install(finished, entity, commands, meshes);
        }

        let selection = self.tree.select(&self.view.viewers, self.view.detail);
        self.apply_selection(&selection, commands);
        self.start_tasks(volume, &selection.missing);

        VolumeProgress {
            is_settled: self.pending.is_empty(),
            chunk_count: selection.shown_count,
            triangles_in_view: selection.triangles_in_view,
            mesh_bytes: self.chunks.values().map(|chunk| chunk.mesh_bytes).sum(),
        }
    }

    /// Takes the results of the tasks that have ended. It waits for the urgent ones.
    fn take_finished(&mut self) -> Vec<FinishedChunk> {
        let mut all_finished = Vec::new();
        for (&key, pending) in &mut self.pending {
            if let Some(meshed) = pending.task.take_result() {
                all_finished.push(FinishedChunk {
                    key,
                    meshed,
                    staleness: pending.staleness,
                });
            }
        }
        for finished in &all_finished {
            self.pending.remove(&finished.key);
        }
        all_finished
    }

    /// Spawns a chunk in the place of its older version, unless the tree no longer wants it.
    fn install(
        &mut self,
        finished: FinishedChunk,
        volume: Entity,
        commands: &mut Commands,
        meshes: &mut Assets<Mesh>,
    ) {
        let key = finished.key;
        let meshed = finished.meshed;
        let is_wanted = self.tree.insert(key, meshed.built);
        if !is_wanted {
            return;
        }

        let mut chunk = Chunk {
            parts: Vec::with_capacity(meshed.parts.len()),
            mesh_bytes: meshed.mesh_bytes,
            staleness: finished.staleness,
            is_shown: false,
        };
        if let Some(old_chunk) = self.chunks.remove(&key) {
            chunk.is_shown = old_chunk.is_shown;
            old_chunk.despawn(commands);
        }

        let corner = key.columns(self.source.columns()).min.as_vec2();
        let voxels_from_chunk = Transform::from_xyz(corner.x, 0.0, corner.y);
        for part in meshed.parts {
            let mesh = meshes.add(part.mesh);
            let mut entity = commands.spawn((
                VolumeChunk {
                    level: key.level,
                    class: part.class,
                },
                ChildOf(volume),
                self.source.entity_from_voxels * voxels_from_chunk,
                chunk.visibility(),
                Mesh3d(mesh.clone()),
                meshed.bounds,
                NoAutoAabb,
            ));
            self.materials
                .insert_into(&mut entity, part.class, part.side);
            if let Some(layers) = &self.layers {
                entity.insert(layers.clone());
            }
            chunk.parts.push(ChunkPart {
                entity: entity.id(),
                mesh: mesh.id(),
            });
        }
        self.chunks.insert(key, chunk);
    }

    fn apply_selection(&mut self, selection: &Selection, commands: &mut Commands) {
        for key in &selection.revealed {
            if let Some(chunk) = self.chunks.get_mut(key) {
                chunk.set_shown(true, commands);
            }
        }
        for key in &selection.hidden {
            if let Some(chunk) = self.chunks.get_mut(key) {
                chunk.set_shown(false, commands);
            }
        }
        for key in &selection.dropped {
            if let Some(chunk) = self.chunks.remove(key) {
                chunk.despawn(commands);
            }
        }
    }

    /// Starts to mesh edited chunks, then outdated ones, and then the `missing` ones.
    fn start_tasks(&mut self, volume: &Volume, missing: &[ChunkKey]) {
        // A hidden chunk may stay stale until it is shown.
        let mut stale = Vec::new();
        for (&key, chunk) in &self.chunks {
            if chunk.is_shown && chunk.staleness != Staleness::Fresh {
                stale.push((chunk.staleness, key));
            }
        }
        stale.sort_unstable();

        for (index, &(staleness, key)) in stale.iter().enumerate() {
            if staleness == Staleness::Edited && index < MAX_URGENT_TASKS {
                let task = MeshTask::urgent(volume.clone(), key, self.materials.clone());
                self.add_task(key, task);
            } else {
                self.start_in_background(volume, key);
            }
        }
        for &key in missing {
            self.start_in_background(volume, key);
        }
    }

    /// Starts to mesh a chunk, unless that is under way or there are enough tasks.
    fn start_in_background(&mut self, volume: &Volume, key: ChunkKey) {
        if self.pending.len() < MAX_TASKS && !self.pending.contains_key(&key) {
            let task = MeshTask::in_background(volume.clone(), key, self.materials.clone());
            self.add_task(key, task);
        }
    }

    fn add_task(&mut self, key: ChunkKey, task: MeshTask) {
        let staleness = Staleness::Fresh;
        self.pending.insert(key, PendingChunk { task, staleness });
    }
}

/// A chunk that has been meshed, and is yet to be spawned.
struct FinishedChunk {
    key: ChunkKey,
    meshed: MeshedChunk,
    /// What has happened while it was meshed.
    staleness: Staleness,
}
