//! What the 3D cameras want of a volume.

use crate::volume::components::PreloadsVolumes;
use crate::volume::settings::VolumeSettings;
use crate::volume::voxels::VolumeVoxels;
use bevy::camera::visibility::RenderLayers;
use bevy::ecs::query::QueryData;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use gridworks_volume::draw::{Detail, Viewer};

/// All that decides which chunks of a volume are shown.
#[derive(PartialEq)]
pub(super) struct View {
    pub viewers: Vec<Viewer>,
    pub detail: Detail,
}

#[derive(QueryData)]
struct CameraData {
    camera: &'static Camera,
    transform: &'static GlobalTransform,
    layers: Option<&'static RenderLayers>,
    preloads: Has<PreloadsVolumes>,
}

/// The 3D cameras, and how finely they are to be served.
#[derive(SystemParam)]
pub(crate) struct Cameras<'w, 's> {
    cameras: Query<'w, 's, CameraData, With<Camera3d>>,
    settings: Res<'w, VolumeSettings>,
}

impl Cameras<'_, '_> {
    /// The view of a volume that has these voxels and render layers.
    pub(super) fn view_of(&self, voxels: &VolumeVoxels, layers: Option<&RenderLayers>) -> View {
        let mut viewers = Vec::new();
        for camera in &self.cameras {
            if let Some(viewer) = viewer_of(&camera, voxels, layers.unwrap_or_default()) {
                viewers.push(viewer);
            }
        }
        let detail = Detail {
            cell_pixels: self.settings.max_cell_pixels,
            max_triangles: self.settings.max_triangles,
            view_distance: self.settings.view_distance,
        };
        View { viewers, detail }
    }
}

/// A camera in the voxel space of a volume, unless it needs no chunks of that volume.
fn viewer_of(
    data: &CameraDataItem,
    voxels: &VolumeVoxels,
    volume_layers: &RenderLayers,
) -> Option<Viewer> {
    let wants_chunks = data.camera.is_active || data.preloads;
    let shares_a_layer = data.layers.unwrap_or_default().intersects(volume_layers);
    if !wants_chunks || !shares_a_layer {
        return None;
    }

    let pixel_rows = data.camera.physical_viewport_size()?.y;
    let view_from_voxels = data.transform.affine().inverse() * voxels.world_from_voxels();
    if !view_from_voxels.is_finite() {
        return None;
    }
    Some(Viewer::new(
        data.camera.clip_from_view(),
        view_from_voxels.into(),
        pixel_rows as f32,
    ))
}
