//! The batches of entities in the render graph, whose lists are read back.

use super::gpu::{GpuBatches, exact_lists};
use super::work::{BatchRequest, BatchSearch};
use crate::core::channel::{Channel, Framed, has_requests};
use crate::core::job::Job;
use crate::core::placement::fall_back_to_cpu;
use crate::core::render::{GpuRecorder, GpuSlot, GpuState};
use crate::core::reports::Reports;
use bevy::prelude::*;
use gridworks_broadphase::neighbours::NeighbourError;
use gridworks_formats::Cause;
use gridworks_gpu::{Readback, WgpuDevice, WgpuRecorder};

pub(super) struct GraphBatches {
    batches: GpuBatches<WgpuDevice>,
    readback: Readback<BatchRequest>,
}

impl GpuState for GraphBatches {
    const JOB: Job = Job::Broadphase;

    fn new(device: &WgpuDevice) -> Result<Self, Cause> {
        Ok(Self {
            batches: GpuBatches::new(device)?,
            readback: Readback::new(device),
        })
    }
}

impl GraphBatches {
    fn record(
        &mut self,
        recorder: &mut WgpuRecorder,
        request: &Framed<BatchRequest>,
    ) -> Result<(), NeighbourError> {
        self.batches.record(recorder, &request.value)?;
        let results = self.batches.results(&request.value);
        let context = request.value.clone();
        self.readback
            .request_ranges(recorder, request.frame, context, &results)?;
        Ok(())
    }

    fn respond_to_finished(&mut self, channel: &Channel<BatchSearch>, reports: &Reports) {
        while let Some(data) = self.readback.take() {
            let request = &data.context;
            let found = match data.words() {
                Ok(parts) => exact_lists(request.search.k, parts),
                Err(error) => {
                    fall_back_to_cpu(reports, Job::Broadphase, &error);
                    None
                }
            };
            let found = found.map_or_else(|| request.answer_on_cpu(), Ok);
            channel.send_response(data.frame, request.response(found));
        }
    }
}

pub(super) fn has_batches_to_answer(
    channel: Res<Channel<BatchSearch>>,
    slot: Res<GpuSlot<GraphBatches>>,
) -> bool {
    has_requests(channel)
        || slot
            .get()
            .is_some_and(|state| state.readback.pending_count() > 0)
}

pub(super) fn answer_batches(
    mut gpu: GpuRecorder<GraphBatches>,
    channel: Res<Channel<BatchSearch>>,
    reports: Res<Reports>,
) {
    if let Some(state) = gpu.state() {
        state.respond_to_finished(&channel, &reports);
    }

    for request in channel.take_requests() {
        let is_recorded = gpu.try_record(|state, recorder| state.record(recorder, &request));
        if !is_recorded {
            let found = request.value.answer_on_cpu();
            channel.send_response(request.frame, request.value.response(found));
        }
    }
}
