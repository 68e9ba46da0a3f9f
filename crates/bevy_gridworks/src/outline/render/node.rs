//! The systems that draw outlines in each camera's schedule, and free their memory afterwards.

use super::painter::{OutlinedView, Painter, Picture};
use super::parts::{ExtractedOutlines, Part};
use super::silhouettes::GpuAssets;
use super::viewpoint::Viewpoint;
use crate::core::job::Job;
use crate::core::render::{GpuRecorder, GpuSlot, GpuState};
use crate::core::reports::Reports;
use crate::flood::render::reused_flood::ReusedFlood;
use bevy::camera::visibility::RenderLayers;
use bevy::diagnostic::FrameCount;
use bevy::ecs::query::QueryData;
use bevy::prelude::*;
use bevy::render::camera::ExtractedCamera;
use bevy::render::renderer::ViewQuery;
use bevy::render::view::{ExtractedView, ViewTarget};
use gridworks_formats::Cause;
use gridworks_gpu::{GpuError, WgpuDevice, WgpuRecorder};

/// The outlines' state on the GPU.
///
/// A refused shader is a state here, and no error of [`GpuState::new`], since that would take the
/// fields out of the render graph too.
pub(super) enum GpuOutlines {
    Ready(Box<Painter>),
    /// The device has refused a shader, which is yet to be reported.
    JustRefused(GpuError),
    Refused,
}

impl GpuState for GpuOutlines {
    const JOB: Job = Job::Flood;

    fn new(device: &WgpuDevice) -> Result<Self, Cause> {
        let flood = ReusedFlood::new(device)?;
        match Painter::new(device, flood) {
            Ok(painter) => Ok(Self::Ready(Box::new(painter))),
            Err(error) => Ok(Self::JustRefused(error)),
        }
    }

    fn compile_kernels(device: &WgpuDevice) -> Result<(), Cause> {
        Self::new(device)?;
        Ok(gridworks_flood::compile_kernels(device)?)
    }
}

impl GpuOutlines {
    fn record(&mut self, recorder: &mut WgpuRecorder, view: &OutlinedView) {
        match self {
            Self::Ready(painter) => {
                if let Err(error) = painter.record(recorder, view) {
                    view.reports.error(Job::Flood, None, error);
                }
            }
            Self::JustRefused(error) => {
                view.reports.error(Job::Flood, None, error.clone());
                *self = Self::Refused;
            }
            Self::Refused => {}
        }
    }
}

/// The camera whose schedule is running.
#[derive(QueryData)]
pub(super) struct CameraView {
    view: &'static ExtractedView,
    camera: &'static ExtractedCamera,
    target: &'static ViewTarget,
    layers: Option<&'static RenderLayers>,
    is_2d: Has<Camera2d>,
}

impl CameraViewItem<'_, '_> {
    fn sees(&self, part: &Part) -> bool {
        part.is_2d == self.is_2d && part.layers.intersects(self.layers.unwrap_or_default())
    }

    /// Whether `other` draws to the same target, after this camera.
    fn is_followed_by(&self, other: &ExtractedCamera) -> bool {
        other.target == self.camera.target && other.order > self.camera.order
    }

    fn picture(&self, cameras: &Query<&ExtractedCamera>) -> Picture<'_> {
        let mut textures: Vec<&wgpu::TextureView> = vec![self.target.main_texture_view()];
        // A later camera goes on drawing into the multisampled texture, and resolves that over the
        // finished picture.
        if let Some(multisampled) = self.target.sampled_main_texture_view()
            && cameras.iter().any(|other| self.is_followed_by(other))
        {
            textures.push(multisampled);
        }
        Picture {
            viewport_corner: self.view.viewport.xy(),
            format: self.target.main_texture_format(),
            textures,
        }
    }
}

/// A run condition for a camera's schedule: whether that camera has outlines that it can draw.
pub(super) fn has_outlines_in_view(
    camera: ViewQuery<CameraView>,
    extracted: Res<ExtractedOutlines>,
    slot: Res<GpuSlot<GpuOutlines>>,
) -> bool {
    let camera = camera.into_inner();
    let is_refused = matches!(
        *slot,
        GpuSlot::Refused | GpuSlot::Ready(GpuOutlines::Refused)
    );
    let has_pixels = camera.view.viewport.zw().min_element() > 0;
    !is_refused && has_pixels && extracted.parts.iter().any(|part| camera.sees(part))
}

/// Paints the outlines that the current camera sees over its picture.
pub(super) fn draw_outlines(
    mut gpu: GpuRecorder<GpuOutlines>,
    camera: ViewQuery<CameraView>,
    cameras: Query<&ExtractedCamera>,
    extracted: Res<ExtractedOutlines>,
    assets: GpuAssets,
    reports: Res<Reports>,
    frame: Res<FrameCount>,
) {
    let camera = camera.into_inner();
    let seen_parts = extracted.parts.iter().filter(|part| camera.sees(part));
    let view = OutlinedView {
        viewpoint: Viewpoint::new(camera.view),
        parts: seen_parts.collect(),
        joints: &extracted.joints,
        assets: &assets,
        picture: camera.picture(&cameras),
        reports: &reports,
        frame: frame.0,
        compile_mode: gpu.compile_mode(),
    };
    gpu.record(|outlines, recorder| outlines.record(recorder, &view));
}

/// A run condition: whether outlines have left a mask or buffers that are no longer needed.
pub(super) fn has_unused_memory(slot: Res<GpuSlot<GpuOutlines>>, frame: Res<FrameCount>) -> bool {
    match slot.get() {
        Some(GpuOutlines::Ready(painter)) => painter.has_unused_memory(frame.0),
        _ => false,
    }
}

pub(super) fn free_unused_memory(
    mut slot: ResMut<GpuSlot<GpuOutlines>>,
    frame: Res<FrameCount>,
    reports: Res<Reports>,
) {
    if let Some(GpuOutlines::Ready(painter)) = slot.get_mut() {
        painter.free_unused_memory(frame.0, &reports);
    }
}
