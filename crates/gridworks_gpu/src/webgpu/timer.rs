//! GPU times, from timestamp queries.

use super::device::create_buffer;
use super::{Readback, WgpuDevice, WgpuRecorder};
use crate::{Device, GpuError, Timing};

/// A start, an end, and labelled marks in between.
pub(super) struct Timestamps {
    queries: wgpu::QuerySet,
    ticks: wgpu::Buffer,
    labels: Vec<&'static str>,
    ms_per_tick: f64,
}

impl Timestamps {
    /// `None` on a device without timers.
    pub fn new(device: &WgpuDevice, capacity: u32) -> Result<Option<Self>, GpuError> {
        if !device.raw().features().contains(wgpu::Features::TIMESTAMP_QUERY) {
            return Ok(None);
        }
        let label = "gridworks.timestamps";
        let usage = wgpu::BufferUsages::QUERY_RESOLVE | wgpu::BufferUsages::COPY_SRC;
        Ok(Some(Self {
            queries: device.raw().create_query_set(&wgpu::QuerySetDescriptor {
                label: Some(label),
                ty: wgpu::QueryType::Timestamp,
                count: capacity,
            }),
            ticks: create_buffer(device.raw(), label, u64::from(capacity) * 8, usage)?,
            labels: Vec::new(),
            ms_per_tick: f64::from(device.queue().get_timestamp_period()) / 1e6,
        }))
    }

    pub fn begin(&mut self, encoder: &mut wgpu::CommandEncoder) {
        self.labels.clear();
        self.write(encoder, 0);
    }

    pub fn mark(&mut self, encoder: &mut wgpu::CommandEncoder, label: &'static str) {
        if u64::from(self.count()) * 8 < self.ticks.size() {
            self.labels.push(label);
            self.write(encoder, self.labels.len() as u32);
        }
    }

    pub fn end(&mut self, encoder: &mut wgpu::CommandEncoder) {
        self.write(encoder, self.count() - 1);
        encoder.resolve_query_set(&self.queries, 0..self.count(), &self.ticks, 0);
    }

    pub fn read(&self, device: &WgpuDevice) -> Result<Timing, GpuError> {
        let mut ticks = vec![0u64; self.count() as usize];
        device.read(&self.ticks, 0, bytemuck::cast_slice_mut(&mut ticks))?;
        let launches = self.labels.iter().zip(ticks.windows(2)).map(|(&label, span)| (label, self.ms_across(span)));
        Ok(Timing { gpu_ms: Some(self.ms_across(&ticks)), wall_ms: 0.0, launches: launches.collect() })
    }

    fn ms_across(&self, ticks: &[u64]) -> f64 {
        ticks[ticks.len() - 1].saturating_sub(ticks[0]) as f64 * self.ms_per_tick
    }

    fn count(&self) -> u32 {
        self.labels.len() as u32 + 2
    }

    // A pass boundary is the one place where every back end can take a timestamp.
    fn write(&self, encoder: &mut wgpu::CommandEncoder, index: u32) {
        let writes = wgpu::ComputePassTimestampWrites {
            query_set: &self.queries,
            beginning_of_pass_write_index: None,
            end_of_pass_write_index: Some(index),
        };
        encoder.begin_compute_pass(&wgpu::ComputePassDescriptor {
            label: Some("gridworks.timestamp"),
            timestamp_writes: Some(writes),
        });
    }
}

/// Times passes in an encoder that someone else submits, without ever waiting for them.
pub struct FrameTimer {
    timestamps: Option<Timestamps>,
    readback: Readback<()>,
}

impl FrameTimer {
    /// On a device without timers, the result measures nothing.
    pub fn new(device: &WgpuDevice) -> Result<Self, GpuError> {
        Ok(Self { timestamps: Timestamps::new(device, 2)?, readback: Readback::new(device) })
    }

    /// Times what `record` records.
    pub fn span<T>(
        &mut self,
        recorder: &mut WgpuRecorder,
        frame: u32,
        record: impl FnOnce(&mut WgpuRecorder) -> T,
    ) -> T {
        let Some(timestamps) = &mut self.timestamps else {
            return record(recorder);
        };
        timestamps.begin(recorder.encoder());
        let result = record(recorder);
        timestamps.end(recorder.encoder());
        // A device with no room for 16 bytes loses a measurement; the job reports its own errors.
        let _ = self.readback.request(recorder, frame, (), &[(&timestamps.ticks, 16)]);
        result
    }

    /// The frame and the milliseconds of the oldest span that has arrived.
    pub fn take(&mut self) -> Option<(u32, f64)> {
        let landed = self.readback.take()?;
        Some((landed.frame, self.timestamps.as_ref()?.ms_across(&landed.part(0).ok()?)))
    }
}
