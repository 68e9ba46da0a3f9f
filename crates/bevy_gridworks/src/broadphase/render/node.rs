//! The searches of entities in the render graph, whose pairs are read back.

use super::history::History;
use crate::broadphase::work::PairSearch;
use crate::core::channel::{Channel, has_requests};
use crate::core::job::Job;
use crate::core::placement::fall_back_to_cpu;
use crate::core::render::{GpuRecorder, GpuState};
use crate::core::reports::Reports;
use crate::core::summaries::Summaries;
use bevy::prelude::*;
use gridworks_broadphase::{Bodies, BroadphaseError, GpuBodies, GpuBroadphase, Status};
use gridworks_formats::Cause;
use gridworks_gpu::{JobError, Readback, WgpuDevice, WgpuRecorder};

pub(super) struct GpuSearcher {
    device: WgpuDevice,
    pub broadphase: GpuBroadphase<WgpuDevice>,
    /// What the searches of users' buffers have left out.
    pub summaries: Summaries<Status>,
    bodies: GpuBodies<WgpuDevice>,
    /// A copy for each of the oldest frames that wait. It is `None` while `bodies` are not those of
    /// the last of these frames.
    readback: Option<Readback<usize>>,
}

impl GpuState for GpuSearcher {
    const JOB: Job = Job::Broadphase;

    fn new(device: &WgpuDevice) -> Result<Self, Cause> {
        Ok(Self {
            device: device.clone(),
            broadphase: GpuBroadphase::new(device)?,
            summaries: Summaries::new(device),
            bodies: GpuBodies::new(device, &Bodies::default())?,
            readback: None,
        })
    }
}

impl GpuSearcher {
    /// Responds to each frame whose pairs have been read back. Returns how many frames are still on
    /// the GPU.
    fn receive(
        &mut self,
        history: &mut History,
        channel: &Channel<PairSearch>,
        reports: &Reports,
    ) -> usize {
        while let Some(readback) = &mut self.readback {
            let Some(data) = readback.take() else {
                return readback.pending_count();
            };
            let max_pairs = history.waiting[0].value.context.settings.max_pairs;
            match self.broadphase.take_pairs(&data, max_pairs) {
                Ok(Some(found)) => history.respond(Some(found), channel, reports),
                // The pairs did not fit. This frame and the ones after it are searched again, so
                // that none is lost or out of order.
                Ok(None) => self.readback = None,
                Err(error) => {
                    leave_to_cpu(&error, reports);
                    history.respond(None, channel, reports);
                }
            }
        }
        0
    }

    /// Records a search for each waiting frame that has none.
    fn record(
        &mut self,
        recorder: &mut WgpuRecorder,
        history: &History,
    ) -> Result<(), BroadphaseError> {
        let mut readback = match self.readback.take() {
            Some(readback) => readback,
            None => {
                self.bodies.upload(&history.bodies)?;
                Readback::new(&self.device)
            }
        };
        for request in history.waiting.range(readback.pending_count()..) {
            self.bodies.apply(recorder, &request.value.changes)?;
            let input = self.bodies.input();
            let max_pairs = request.value.context.settings.max_pairs;
            self.broadphase
                .record_for_readback(recorder, input, max_pairs)?;
            self.broadphase
                .request_pairs(recorder, &mut readback, request.frame)?;
        }
        self.readback = Some(readback);
        Ok(())
    }
}

/// The CPU takes over after any error. It finds a fault of the bodies again, and reports that.
fn leave_to_cpu(error: &BroadphaseError, reports: &Reports) {
    if let Some(gpu_error) = error.device_error() {
        fall_back_to_cpu(reports, Job::Broadphase, gpu_error);
    }
}

pub(super) fn has_frames_to_search(
    channel: Res<Channel<PairSearch>>,
    history: Res<History>,
) -> bool {
    has_requests(channel) || !history.waiting.is_empty()
}

pub(super) fn search_entities(
    mut gpu: GpuRecorder<GpuSearcher>,
    mut history: ResMut<History>,
    channel: Res<Channel<PairSearch>>,
    reports: Res<Reports>,
) {
    history.waiting.extend(channel.take_requests());
    let recorded_count = match gpu.state() {
        Some(searcher) => searcher.receive(&mut history, &channel, &reports),
        None => 0,
    };
    if recorded_count == history.waiting.len() {
        return;
    }

    let is_recorded = gpu.try_record(|searcher, recorder| searcher.record(recorder, &history));
    if is_recorded {
        return;
    }
    while !history.waiting.is_empty() {
        history.respond(None, &channel, &reports);
    }
}
