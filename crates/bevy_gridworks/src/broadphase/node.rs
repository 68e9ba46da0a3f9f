//! The search in the render graph.

use super::search::{Answer, Snapshot};
use crate::Job;
use crate::shared::{GpuJob, Mailbox, Pass};
use bevy::prelude::*;
use bevy::render::Extract;
use gridworks_broadphase::{Aabb, BroadphaseError, Found, GpuBroadphase, Pair, Status};
use gridworks_formats::Cause;
use gridworks_gpu::{Buffer, Landed, Readback, WgpuDevice, WgpuRecorder};
use std::collections::VecDeque;

/// The frames that have no answer yet, oldest first. They are kept so that one can be searched again.
#[derive(Resource, Default)]
pub(super) struct Waiting(VecDeque<Snapshot>);

pub(super) struct Searches {
    device: WgpuDevice,
    job: GpuBroadphase<WgpuDevice>,
    boxes: Buffer<WgpuDevice, Aabb>,
    /// One for each of the oldest of [`Waiting`], with the room for pairs that it had.
    readback: Readback<usize>,
}

impl GpuJob for Searches {
    const JOB: Job = Job::Broadphase;

    fn new(device: &WgpuDevice) -> Result<Self, Cause> {
        let boxes = Buffer::new(device, "gridworks.broadphase.boxes")?;
        Ok(Self { device: device.clone(), job: GpuBroadphase::new(device)?, boxes, readback: Readback::new(device) })
    }
}

impl Searches {
    fn record(
        &mut self,
        recorder: &mut WgpuRecorder,
        snapshot: &Snapshot,
        is_first: bool,
    ) -> Result<(), BroadphaseError> {
        if !is_first {
            // All uploads land before any pass, so each search of a frame needs a buffer of its own.
            self.boxes.take()?;
        }
        self.boxes.upload(&snapshot.boxes)?;
        self.job.record(recorder, &self.boxes, snapshot.boxes.len(), snapshot.max_pairs)?;
        let (status, pairs) = (self.job.status(), self.job.pairs());
        let sources = [(&**status, status.capacity_bytes()), (&**pairs, pairs.capacity_bytes())];
        Ok(self.readback.request(recorder, snapshot.frame, pairs.capacity(), &sources)?)
    }

    /// If the pairs did not fit, makes room and returns `None`.
    fn read(&mut self, landed: &Landed<usize>, max_pairs: u32) -> Result<Option<Found>, BroadphaseError> {
        let pair_count = landed.part::<Status>(0)?[0].pair_count(max_pairs)?;
        if pair_count > landed.context {
            return self.job.reserve_pairs(pair_count).map(|()| None);
        }
        Ok(Some(Found { pairs: landed.first_of_part::<Pair>(1, pair_count)?, invalid: None }))
    }
}

pub(super) fn extract_boxes(outbox: Extract<Res<Mailbox<Snapshot>>>, mut waiting: ResMut<Waiting>) {
    waiting.0.extend(outbox.take());
}

pub(super) fn search_pairs(mut pass: Pass<Searches>, mut waiting: ResMut<Waiting>, answers: Res<Mailbox<Answer>>) {
    let (waiting, reports) = (&mut waiting.0, pass.reports.clone());
    let mut recorded_count = 0;
    if let Some(searches) = pass.state() {
        while let Some(landed) = searches.readback.take() {
            match searches.read(&landed, waiting[0].max_pairs).transpose() {
                // This frame and the ones after it are searched again, so that none is lost or out of order.
                None => searches.readback = Readback::new(&searches.device),
                Some(Err(BroadphaseError::Gpu(_))) => {
                    answers.post_each(waiting.pop_front().map(|own| own.answer_on_cpu(&reports)))
                }
                Some(found) => answers.post_each(waiting.pop_front().map(|own| own.answer(found))),
            }
        }
        recorded_count = searches.readback.pending_count();
    }
    if recorded_count == waiting.len() {
        return;
    }
    let recorded = pass.record(|searches, recorder| {
        let mut fresh = waiting.range(recorded_count..).enumerate();
        let recorded = fresh.try_for_each(|(index, snapshot)| searches.record(recorder, snapshot, index == 0));
        recorded.inspect_err(|_| searches.readback = Readback::new(&searches.device))
    });
    if !matches!(recorded, Some(Ok(()))) {
        answers.post_each(waiting.drain(..).map(|snapshot| snapshot.answer_on_cpu(&reports)));
    }
}
