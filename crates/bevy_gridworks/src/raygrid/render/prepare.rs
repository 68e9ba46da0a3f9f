//! Keeps [`GpuRayScene`] equal to the extracted scene.

use super::extract::{ExtractedScene, SceneUse};
use super::state::GpuCasts;
use crate::core::job::Job;
use crate::core::render::{GpuRecorder, GpuSlot};
use crate::core::reports::Reports;
use crate::raygrid::scene::GpuRayScene;
use bevy::prelude::*;
use gridworks_raygrid::RayGridError;

pub(super) fn is_upload_due(
    extracted: Res<ExtractedScene>,
    gpu_scene: Res<GpuRayScene>,
    slot: Res<GpuSlot<GpuCasts>>,
) -> bool {
    // The scene is missing after a failed upload, a lost device or a reloaded shader.
    let is_missing = extracted.usage.needs_upload() && gpu_scene.buffers().is_none();
    let is_refused = matches!(*slot, GpuSlot::Refused);
    !is_refused && (extracted.is_changed() || is_missing)
}

pub(super) fn upload_scene(
    mut gpu: GpuRecorder<GpuCasts>,
    extracted: Res<ExtractedScene>,
    reports: Res<Reports>,
    mut gpu_scene: ResMut<GpuRayScene>,
) {
    *gpu_scene = GpuRayScene::default();
    let scene = &extracted.scene;
    match extracted.usage {
        SceneUse::Nothing => {
            // Nothing else would let go of the last grids. If this fails, they merely stay.
            if let Some(casts) = gpu.state() {
                casts.scene.update(scene).ok();
            }
        }
        SceneUse::Batches => {}
        SceneUse::Passes | SceneUse::Materials => {
            let result = gpu.record(|casts, recorder| {
                casts.scene.keep_surfaces(extracted.keeps_surfaces);
                casts.record_scene(recorder, scene)?;
                *gpu_scene = GpuRayScene::new(casts.scene.buffers(), scene);
                Ok::<_, RayGridError>(())
            });
            let Some(result) = result else {
                return;
            };
            reports.check(Job::RayGrid, None, result);
        }
    }
}
