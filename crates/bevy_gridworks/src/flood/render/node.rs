//! The floods in the render graph: of known sites and of buffers before the cameras draw, and of a
//! camera's picture right after that camera.

use super::extract::{ExtractedSites, WaitingFields};
use super::flooder::{GpuFlooder, ReadyField};
use super::resolved_sites::ResolvedSites;
use super::textures::FieldTextures;
use crate::core::channel::{Channel, Framed, has_requests};
use crate::core::job::Job;
use crate::core::placement::fall_back_to_cpu;
use crate::core::render::{GpuRecorder, GpuSlot};
use crate::core::reports::Reports;
use crate::core::user_buffers::UserBuffers;
use crate::flood::source::Source;
use crate::flood::work::{FieldFlood, FieldRequest, FieldResponse};
use bevy::camera::NormalizedRenderTarget;
use bevy::diagnostic::FrameCount;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use bevy::render::camera::ExtractedCamera;
use bevy::render::render_asset::RenderAssets;
use bevy::render::renderer::{RenderQueue, ViewQuery};
use bevy::render::texture::GpuImage;
use gridworks_flood::{FloodError, Sites};

/// Records floods, and has the CPU do those that the device cannot.
#[derive(SystemParam)]
pub(super) struct FieldRecorder<'w, 's> {
    gpu: GpuRecorder<'w, 's, GpuFlooder>,
    channel: Res<'w, Channel<FieldFlood>>,
    queue: Res<'w, RenderQueue>,
    reports: Res<'w, Reports>,
    frame: Res<'w, FrameCount>,
}

impl FieldRecorder<'_, '_> {
    fn flood(&mut self, field: &ReadyField) {
        let frame = self.frame.0;
        let recorded = self
            .gpu
            .record(|flooder, recorder| flooder.record(recorder, field, frame));
        // If the device cannot run the job at all, the main world floods every field again.
        let Some(Err(error)) = recorded else {
            return;
        };

        if let Source::Known(sites) = &field.request.source
            && let FloodError::Gpu(gpu_error) = &error
        {
            let is_left_to_cpu = fall_back_to_cpu(&self.reports, Job::Flood, gpu_error);
            if is_left_to_cpu {
                self.flood_on_cpu(field, sites);
                return;
            }
        }
        self.reports.error(Job::Flood, field.request.entity, error);
    }

    fn flood_on_cpu(&self, field: &ReadyField, sites: &Sites) {
        let request = field.request;
        let flooded = gridworks_flood::flood(sites, request.rule, request.is_signed);
        field.textures.upload(&self.queue, &flooded);
        if request.wants_values {
            let response = FieldResponse {
                entity: request.entity,
                field: flooded,
                world_from_texels: request.world_from_texels,
            };
            self.channel.send_response(field.sites_frame, response);
        }
    }

    /// The main world's frame that is being drawn. That world has counted on by the time its count
    /// is extracted.
    fn drawn_frame(&self) -> u32 {
        self.frame.0.wrapping_sub(1)
    }

    /// Responds with what earlier frames have read back, and frees buffers that are idle.
    fn finish_earlier_floods(&mut self) {
        if let Some(flooder) = self.gpu.state() {
            flooder.respond(&self.channel, &self.reports);
            flooder.flood.free_idle_buffers(self.frame.0, &self.reports);
        }
    }
}

/// A run condition: whether a request has arrived, or one waits for its images.
pub(super) fn has_fields_to_flood(
    channel: Res<Channel<FieldFlood>>,
    waiting: Res<WaitingFields>,
) -> bool {
    has_requests(channel) || waiting.requests().any(FieldRequest::has_known_sites)
}

/// A run condition: whether earlier floods have left a readback, or buffers to free.
pub(super) fn has_floods_to_finish(slot: Res<GpuSlot<GpuFlooder>>, frame: Res<FrameCount>) -> bool {
    match slot.get() {
        Some(flooder) => flooder.is_reading_back() || flooder.flood.has_idle_buffers(frame.0),
        None => false,
    }
}

/// Takes in the requests, and floods each field of known sites whose images and kernels are on the
/// GPU.
pub(super) fn flood_fields(
    mut recorder: FieldRecorder,
    mut waiting: ResMut<WaitingFields>,
    images: Res<RenderAssets<GpuImage>>,
) {
    recorder.finish_earlier_floods();
    for request in recorder.channel.take_requests() {
        waiting.0.insert(request.value.entity, request);
    }

    let mut flooded_entities = Vec::new();
    for framed in waiting.0.values() {
        let request = &framed.value;
        if request.has_known_sites()
            && recorder.gpu.has_kernels()
            && let Some(textures) = FieldTextures::find(request, &images)
        {
            recorder.flood(&ReadyField {
                request,
                textures,
                buffers: None,
                sites_frame: framed.frame,
            });
            flooded_entities.push(request.entity);
        }
    }
    for entity in flooded_entities {
        waiting.0.remove(&entity);
    }
}

/// A run condition: whether a field has sites in buffers, or the summary of such is on its way.
pub(super) fn has_buffers_to_flood(
    extracted: Res<ExtractedSites>,
    slot: Res<GpuSlot<GpuFlooder>>,
) -> bool {
    let is_waiting = slot
        .get()
        .is_some_and(|flooder| flooder.summaries.is_waiting());
    is_waiting || !extracted.0.is_empty()
}

/// Floods each field whose sites lie in the user's buffers.
pub(super) fn flood_buffer_fields(
    mut recorder: FieldRecorder,
    mut user_buffers: UserBuffers,
    extracted: Res<ExtractedSites>,
    waiting: Res<WaitingFields>,
    images: Res<RenderAssets<GpuImage>>,
) {
    let sites_frame = recorder.drawn_frame();
    for (entity, sites) in &extracted.0 {
        // A field with a fault has sent no request.
        let Some(Framed { value: request, .. }) = waiting.0.get(entity) else {
            continue;
        };
        let resolved = ResolvedSites::new(sites, request.source.shape(), user_buffers.resolver());
        if let Some(buffers) = user_buffers.accept(Job::Flood, *entity, resolved)
            && let Some(textures) = FieldTextures::find(request, &images)
        {
            recorder.flood(&ReadyField {
                request,
                textures,
                buffers: Some(buffers),
                sites_frame,
            });
        }
    }
    if let Some(flooder) = recorder.gpu.state() {
        flooder.summaries.report(&recorder.reports);
    }
}

/// Whether `camera` draws the sites of `request`.
fn draws_sites(camera: &ExtractedCamera, request: &FieldRequest) -> bool {
    match &camera.target {
        Some(NormalizedRenderTarget::Image(target)) => {
            request.rendered_image() == Some(target.handle.id())
        }
        _ => false,
    }
}

/// A run condition for a camera's schedule: whether that camera draws the sites of any field.
pub(super) fn does_camera_draw_sites(
    camera: ViewQuery<&ExtractedCamera>,
    waiting: Res<WaitingFields>,
) -> bool {
    let camera = camera.into_inner();
    waiting
        .requests()
        .any(|request| draws_sites(camera, request))
}

/// Floods each field whose sites the current camera has just drawn.
pub(super) fn flood_rendered_fields(
    mut recorder: FieldRecorder,
    camera: ViewQuery<&ExtractedCamera>,
    waiting: Res<WaitingFields>,
    images: Res<RenderAssets<GpuImage>>,
) {
    let camera = camera.into_inner();
    let sites_frame = recorder.drawn_frame();
    for request in waiting.requests() {
        if draws_sites(camera, request)
            && let Some(textures) = FieldTextures::find(request, &images)
        {
            recorder.flood(&ReadyField {
                request,
                textures,
                buffers: None,
                sites_frame,
            });
        }
    }
}
