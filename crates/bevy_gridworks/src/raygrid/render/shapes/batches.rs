//! The batches of shape queries in the render graph, whose hits are read back.

use super::state::{GpuShapes, read_outcomes};
use crate::core::channel::{Channel, Framed, has_requests};
use crate::core::job::Job;
use crate::core::placement::fall_back_to_cpu;
use crate::core::render::{GpuRecorder, GpuSlot};
use crate::core::reports::Reports;
use crate::raygrid::render::state::GpuCasts;
use crate::raygrid::shapes::work::{ShapeRequest, ShapeWork};
use bevy::prelude::*;
use gridworks_gpu::WgpuRecorder;
use gridworks_raygrid::RayGridError;

pub(super) fn has_batches_to_answer(
    channel: Res<Channel<ShapeWork>>,
    slot: Res<GpuSlot<GpuShapes>>,
) -> bool {
    has_requests(channel) || slot.get().is_some_and(GpuShapes::has_batches_under_way)
}

pub(super) fn answer_batches(
    mut gpu: GpuRecorder<GpuCasts>,
    mut slot: ResMut<GpuSlot<GpuShapes>>,
    channel: Res<Channel<ShapeWork>>,
    reports: Res<Reports>,
) {
    if let Some(shapes) = slot.get_mut() {
        respond_to_finished_batches(shapes, &channel, &reports);
        shapes.pieces.begin_frame();
    }

    for request in channel.take_requests() {
        let is_recorded = match slot.get_mut() {
            Some(shapes) => {
                gpu.try_record(|casts, recorder| record(casts, shapes, recorder, &request))
            }
            None => false,
        };
        if !is_recorded {
            channel.send_response(request.frame, request.value.answer_on_cpu(&reports));
        }
    }
}

fn record(
    casts: &mut GpuCasts,
    shapes: &mut GpuShapes,
    recorder: &mut WgpuRecorder,
    request: &Framed<ShapeRequest>,
) -> Result<(), RayGridError> {
    casts.record_scene(recorder, &request.value.scene)?;
    shapes.record_batch(recorder, &casts.scene, request)
}

fn respond_to_finished_batches(
    shapes: &mut GpuShapes,
    channel: &Channel<ShapeWork>,
    reports: &Reports,
) {
    while let Some(data) = shapes.readback.take() {
        let request = &data.context;
        let response = match read_outcomes(&data) {
            Ok(outcomes) => request.response(&outcomes),
            Err(error) => {
                fall_back_to_cpu(reports, Job::RayGrid, &error);
                request.answer_on_cpu(reports)
            }
        };
        channel.send_response(data.frame, response);
    }
}
