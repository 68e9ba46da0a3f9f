//! The casts of batches in the render graph, whose hits are read back.

use super::state::{GpuCasts, read_outcomes};
use crate::core::channel::{Channel, has_requests};
use crate::core::job::Job;
use crate::core::placement::fall_back_to_cpu;
use crate::core::render::{GpuRecorder, GpuSlot};
use crate::core::reports::Reports;
use crate::raygrid::work::BatchCast;
use bevy::prelude::*;

pub(super) fn has_batches_to_cast(
    channel: Res<Channel<BatchCast>>,
    slot: Res<GpuSlot<GpuCasts>>,
) -> bool {
    has_requests(channel) || slot.get().is_some_and(GpuCasts::has_batches_under_way)
}

pub(super) fn cast_batches(
    mut gpu: GpuRecorder<GpuCasts>,
    channel: Res<Channel<BatchCast>>,
    reports: Res<Reports>,
) {
    if let Some(casts) = gpu.state() {
        respond_to_finished_batches(casts, &channel, &reports);
        casts.pieces.begin_frame();
    }

    for request in channel.take_requests() {
        let is_recorded = gpu.try_record(|casts, recorder| casts.record_batch(recorder, &request));
        if !is_recorded {
            channel.send_response(request.frame, request.value.cast_on_cpu(&reports));
        }
    }
}

fn respond_to_finished_batches(
    casts: &mut GpuCasts,
    channel: &Channel<BatchCast>,
    reports: &Reports,
) {
    while let Some(data) = casts.readback.take() {
        let request = &data.context;
        let response = match read_outcomes(&data) {
            Ok(outcomes) => request.response(&outcomes),
            Err(error) => {
                fall_back_to_cpu(reports, Job::RayGrid, &error);
                request.cast_on_cpu(reports)
            }
        };
        channel.send_response(data.frame, response);
    }
}
