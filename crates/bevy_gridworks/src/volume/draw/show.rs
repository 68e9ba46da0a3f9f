//! The system that brings the drawing of each volume up to date.

use super::cameras::{Cameras, View};
use super::drawing::Drawing;
use super::materials::{ChunkMaterials, VolumeMaterials};
use crate::core::job::Job;
use crate::core::placement::Placement;
use crate::core::reports::{MemoryPart, Reports};
use crate::volume::components::VolumeProgress;
use crate::volume::voxels::VolumeVoxels;
use bevy::camera::visibility::RenderLayers;
use bevy::ecs::query::QueryData;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;

/// The GPU memory of all volumes' meshes, as the job's diagnostic last got it.
#[derive(Resource, Default)]
pub(crate) struct ReportedMeshBytes(u64);

/// What a volume is drawn from.
#[derive(QueryData)]
pub(crate) struct DrawnVolume {
    entity: Entity,
    voxels: &'static VolumeVoxels,
    materials: Option<Ref<'static, VolumeMaterials>>,
    layers: Option<&'static RenderLayers>,
}

impl DrawnVolumeItem<'_, '_> {
    /// Whether the asset has reloaded, the user's materials have come, changed or gone, or a stamp
    /// needs others.
    fn has_other_materials(&self, drawing: &Drawing) -> bool {
        let has_user_changed_them = match &self.materials {
            Some(materials) => materials.is_changed(),
            None => drawing.materials.has_user_materials(),
        };
        let has_other_swatches =
            !drawing.is_of(self.voxels) && !drawing.materials.suit_swatches_of(self.voxels);
        has_user_changed_them || has_other_swatches || !drawing.has_asset_of(self.voxels)
    }

    /// Whether other chunks may be needed than `drawing` has, or some are on their way.
    fn needs_update(&self, drawing: &Drawing, progress: &VolumeProgress, view: &View) -> bool {
        !progress.is_settled
            || drawing.view != *view
            || !drawing.is_of(self.voxels)
            || self.has_other_materials(drawing)
    }
}

/// A run condition: whether the app has the assets that chunks are made of.
pub(crate) fn can_draw(
    meshes: Option<Res<Assets<Mesh>>>,
    materials: Option<Res<Assets<StandardMaterial>>>,
    images: Option<Res<Assets<Image>>>,
) -> bool {
    meshes.is_some() && materials.is_some() && images.is_some()
}

/// A run condition: whether a volume is new, unsettled, changed, seen from elsewhere or gone.
pub(crate) fn has_chunks_to_update(
    volumes: Query<(DrawnVolume, Option<(&Drawing, &VolumeProgress)>)>,
    cameras: Cameras,
    placement: Placement,
    reported: Res<ReportedMeshBytes>,
) -> bool {
    let mut mesh_bytes = 0;
    for (volume, state) in &volumes {
        let Some((drawing, progress)) = state else {
            return true;
        };
        let view = cameras.view_of(volume.voxels, volume.layers);
        if volume.needs_update(drawing, progress, &view)
            || drawing.layers.as_ref() != volume.layers
            || placement.has_new_device()
        {
            return true;
        }
        mesh_bytes += progress.mesh_bytes;
    }
    mesh_bytes != reported.0
}

pub(crate) fn show_chunks(
    mut volumes: Query<(DrawnVolume, Option<(&mut Drawing, &mut VolumeProgress)>)>,
    cameras: Cameras,
    mut updater: DrawingUpdater,
    mut reported: ResMut<ReportedMeshBytes>,
) {
    let mut mesh_bytes = 0;
    for (volume, state) in &mut volumes {
        let view = cameras.view_of(volume.voxels, volume.layers);
        let Some((mut drawing, mut progress)) = state else {
            updater.start(&volume, view);
            continue;
        };
        let new_progress = updater.update(&volume, &mut drawing, *progress, view);
        progress.set_if_neq(new_progress);
        mesh_bytes += progress.mesh_bytes;
    }

    if mesh_bytes != reported.0 {
        reported.0 = mesh_bytes;
        let reports = &updater.reports;
        reports.memory(Job::Volume, MemoryPart::Meshes, mesh_bytes);
    }
}

/// Starts and updates drawings, with the entities and assets of their chunks.
#[derive(SystemParam)]
pub(crate) struct DrawingUpdater<'w, 's> {
    commands: Commands<'w, 's>,
    meshes: ResMut<'w, Assets<Mesh>>,
    materials: ResMut<'w, Assets<StandardMaterial>>,
    images: ResMut<'w, Assets<Image>>,
    placement: Placement<'w>,
    reports: Res<'w, Reports>,
}

impl DrawingUpdater<'_, '_> {
    fn start(&mut self, volume: &DrawnVolumeItem, view: View) {
        let materials = self.materials_of(volume);
        let mut drawing = Drawing::new(volume.voxels, materials, volume.layers.cloned(), view);
        let progress = drawing.update(
            volume.entity,
            volume.voxels,
            &mut self.commands,
            &mut self.meshes,
        );
        self.commands
            .entity(volume.entity)
            .try_insert((drawing, progress));
    }

    /// Tells `drawing` of all that has changed, and returns its progress after that.
    fn update(
        &mut self,
        volume: &DrawnVolumeItem,
        drawing: &mut Drawing,
        progress: VolumeProgress,
        view: View,
    ) -> VolumeProgress {
        if drawing.layers.as_ref() != volume.layers {
            drawing.set_layers(volume.layers, &mut self.commands);
        }
        let has_new_device = self.placement.has_new_device();
        if !has_new_device && !volume.needs_update(drawing, &progress, &view) {
            return progress;
        }

        if volume.has_other_materials(drawing) {
            drawing.set_materials(self.materials_of(volume));
        }
        if !drawing.is_of(volume.voxels) {
            drawing.follow(volume.voxels, &mut self.commands);
        }
        if has_new_device {
            drawing.drop_lost_meshes(&mut self.commands, &mut self.meshes);
        }
        drawing.view = view;
        self.reports.timed(Job::Volume, || {
            drawing.update(
                volume.entity,
                volume.voxels,
                &mut self.commands,
                &mut self.meshes,
            )
        })
    }

    fn materials_of(&mut self, volume: &DrawnVolumeItem) -> ChunkMaterials {
        ChunkMaterials::new(
            volume.voxels,
            volume.materials.as_deref(),
            &mut self.materials,
            &mut self.images,
        )
    }
}
