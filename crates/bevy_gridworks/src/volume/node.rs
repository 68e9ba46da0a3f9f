//! The deciding of columns in the render graph: one band of rows a frame.

use super::VolumeInput;
use crate::Job;
use crate::shared::{GpuJob, Mailbox, Pass};
use bevy::prelude::*;
use bevy::render::Extract;
use gridworks_formats::Cause;
use gridworks_gpu::{Buffer, Readback, WgpuDevice, WgpuRecorder};
use gridworks_volume::{Column, Columns, GpuVolume, Region, VolumeError};
use std::collections::VecDeque;
use std::sync::Arc;

/// Keeps a frame's upload and readback to 100 MB.
const BAND_TEXELS: usize = 1 << 22;

pub(super) struct Request {
    pub entity: Entity,
    pub input: Arc<VolumeInput>,
}

pub(super) struct Outcome {
    pub entity: Entity,
    pub input: Arc<VolumeInput>,
    /// `None` if the GPU could not do it.
    pub bands: Option<Vec<Columns>>,
}

#[derive(Resource, Default)]
pub(super) struct Waiting(VecDeque<Request>);

pub(super) struct Lifts {
    device: WgpuDevice,
    job: GpuVolume<WgpuDevice>,
    readback: Readback<Region>,
    /// Of the oldest request: how many bands were recorded, and those that have come back.
    recorded_count: usize,
    bands: Vec<Columns>,
}

impl GpuJob for Lifts {
    const JOB: Job = Job::Volume;

    fn new(device: &WgpuDevice) -> Result<Self, Cause> {
        let (job, readback) = (GpuVolume::new(device)?, Readback::new(device));
        Ok(Self { device: device.clone(), job, readback, recorded_count: 0, bands: Vec::new() })
    }
}

impl Lifts {
    fn next_band(&self, input: &VolumeInput) -> Option<Region> {
        input.maps.region().bands(self.job.max_band_texels(&input.maps).min(BAND_TEXELS)).nth(self.recorded_count)
    }

    fn record(&mut self, recorder: &mut WgpuRecorder, input: &VolumeInput) -> Result<(), VolumeError> {
        let Some(band) = self.next_band(input) else { return Ok(()) };
        self.recorded_count += 1;
        self.job.upload(&input.maps, &input.rules, band)?;
        self.job.record_columns(recorder)?;
        let bytes = Buffer::<WgpuDevice, Column>::bytes_of(band.texel_count());
        Ok(self.readback.request(recorder, 0, band, &[(self.job.columns(), bytes)])?)
    }

    /// `None` if a band was lost.
    fn receive(&mut self) -> Option<()> {
        while let Some(landed) = self.readback.take() {
            self.bands.push(Columns::new(landed.context, landed.part(0).ok()?)?);
        }
        Some(())
    }

    fn finish(&mut self) -> Vec<Columns> {
        (self.readback, self.recorded_count) = (Readback::new(&self.device), 0);
        std::mem::take(&mut self.bands)
    }
}

pub(super) fn extract_maps(outbox: Extract<Res<Mailbox<Request>>>, mut waiting: ResMut<Waiting>) {
    waiting.0.extend(outbox.take());
}

pub(super) fn decide_columns(mut pass: Pass<Lifts>, mut waiting: ResMut<Waiting>, outbox: Res<Mailbox<Outcome>>) {
    let Some(Request { input, .. }) = waiting.0.front() else { return };
    let is_sound = match pass.state() {
        Some(lifts) if lifts.next_band(input).is_none() => match lifts.receive() {
            Some(()) if lifts.readback.pending_count() > 0 => return,
            received => received.is_some(),
        },
        _ => match pass.record(|lifts, recorder| lifts.record(recorder, input).ok().and_then(|()| lifts.receive())) {
            Some(Some(())) => return,
            _ => false,
        },
    };
    let bands = pass.state().map(Lifts::finish).filter(|_| is_sound);
    outbox.post_each(waiting.0.pop_front().map(|Request { entity, input }| Outcome { entity, input, bands }));
}
