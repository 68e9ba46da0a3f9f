//! Brings results back to the CPU without waiting, in order, each with the frame that it describes.
//!
//! Call [`Readback::request`] while recording, and [`Readback::take`] in later frames.

use super::device::WgpuDevice;
use super::recorder::WgpuRecorder;
use super::staging::{SpareStaging, Staging};
use crate::device::{Device, ReadRanges};
use crate::error::GpuError;
use bytemuck::Pod;
use std::collections::VecDeque;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

/// A queue of copies on their way to the CPU. `C` is whatever the caller needs to make sense of
/// one.
///
/// Copies arrive when the device is polled, which every submission does.
pub struct Readback<C> {
    pub(super) device: WgpuDevice,
    pub(super) pending: VecDeque<ReadbackData<C>>,
    spare: SpareStaging,
}

/// A copy that has arrived. It has one part for each buffer of its request.
pub struct ReadbackData<C> {
    /// The frame given to [`Readback::request`].
    pub frame: u32,
    /// The context given to [`Readback::request`].
    pub context: C,
    mapping: Mapping,
    device: WgpuDevice,
    /// The device's count of late answers when the copy was first seen to be mapped. That covers
    /// its whole submission, which one refused kernel or buffer makes worthless.
    late_count: OnceLock<u64>,
}

/// The staging buffer of one copy, which becomes the spare one when this is dropped.
struct Mapping {
    /// It is `None` only while this is dropped.
    staging: Option<Staging>,
    /// Where each part is in the staging buffer.
    parts: Vec<Range<u64>>,
    /// It is set once wgpu has mapped the buffer, or failed to.
    succeeded: Arc<OnceLock<bool>>,
    spare: SpareStaging,
}

impl<C> Readback<C> {
    /// Makes an empty queue.
    pub fn new(device: &WgpuDevice) -> Self {
        Self {
            device: device.clone(),
            pending: VecDeque::new(),
            spare: SpareStaging::default(),
        }
    }

    /// Makes a queue that borrows the device's spare buffer, and so need not be kept.
    pub(super) fn temporary(device: &WgpuDevice) -> Self {
        Self {
            spare: device.shared.spare_staging.clone(),
            ..Self::new(device)
        }
    }

    /// Copies the given number of bytes from the start of each buffer, as they are at this point of
    /// the recording. It fails if the device has no room for the copy.
    pub fn request(
        &mut self,
        recorder: &mut WgpuRecorder,
        frame: u32,
        context: C,
        sources: &[(&wgpu::Buffer, u64)],
    ) -> Result<(), GpuError> {
        let mut ranges = Vec::with_capacity(sources.len());
        for &(source, bytes) in sources {
            ranges.push((source, 0..bytes));
        }
        self.request_ranges(recorder, frame, context, &ranges)
    }

    /// Copies a range of bytes from each buffer, as they are at this point of the recording. It
    /// fails if the device has no room for the copy.
    pub fn request_ranges(
        &mut self,
        recorder: &mut WgpuRecorder,
        frame: u32,
        context: C,
        ranges: &ReadRanges<WgpuDevice>,
    ) -> Result<(), GpuError> {
        let mut parts = Vec::with_capacity(ranges.len());
        let mut total_bytes = 0u64;
        for (_, range) in ranges {
            let start = total_bytes.next_multiple_of(wgpu::MAP_ALIGNMENT);
            total_bytes = start + (range.end - range.start);
            parts.push(start..total_bytes);
        }
        let staging = self.staging_for(total_bytes.max(wgpu::MAP_ALIGNMENT))?;

        let encoder = recorder.encoder();
        for ((source, range), part) in ranges.iter().zip(&parts) {
            let bytes = part.end - part.start;
            encoder.copy_buffer_to_buffer(source, range.start, &staging.buffer, part.start, bytes);
        }
        let succeeded = Arc::new(OnceLock::new());
        let outcome = succeeded.clone();
        encoder.map_buffer_on_submit(&staging.buffer, wgpu::MapMode::Read, .., move |result| {
            // Nothing else sets it, so this cannot fail.
            let _ = outcome.set(result.is_ok());
        });

        let mapping = Mapping {
            staging: Some(staging),
            parts,
            succeeded,
            spare: self.spare.clone(),
        };
        self.pending.push_back(ReadbackData {
            frame,
            context,
            mapping,
            device: self.device.clone(),
            late_count: OnceLock::new(),
        });
        Ok(())
    }

    /// Takes the oldest copy, if it has arrived. Once the device is lost, none does.
    pub fn take(&mut self) -> Option<ReadbackData<C>> {
        let oldest = self.pending.front()?;
        // wgpu panics at reading a mapped buffer that has gone with its device.
        if !oldest.has_arrived() || self.device.is_lost() {
            return None;
        }
        self.pending.pop_front()
    }

    /// Whether every copy that is not taken yet has arrived.
    pub fn have_all_arrived(&self) -> bool {
        self.pending.iter().all(ReadbackData::has_arrived)
    }

    /// How many copies were requested and not yet taken.
    pub fn pending_count(&self) -> usize {
        self.pending.len()
    }

    fn staging_for(&self, bytes: u64) -> Result<Staging, GpuError> {
        match self.spare.take(bytes) {
            Some(staging) => Ok(staging),
            None => Staging::new(self.device.scopes(), self.device.memory(), bytes),
        }
    }
}

impl<C> ReadbackData<C> {
    /// The items copied from the request's buffer number `index`. It fails if the copy did.
    pub fn part<T: Pod>(&self, index: usize) -> Result<Vec<T>, GpuError> {
        self.first_of_part(index, usize::MAX)
    }

    /// The items copied from all of the request's buffers, in one list. It fails if the copy did.
    pub fn joined_parts<T: Pod>(&self) -> Result<Vec<T>, GpuError> {
        let mut items = Vec::new();
        for index in 0..self.mapping.parts.len() {
            let part = self.part(index)?;
            if index == 0 {
                // Most results have only one part, which this spares a copy.
                items = part;
            } else {
                items.extend(part);
            }
        }
        Ok(items)
    }

    /// The words copied from each of the request's buffers. It fails if the copy did.
    pub fn words(&self) -> Result<Vec<Vec<u32>>, GpuError> {
        let part_count = self.mapping.parts.len();
        (0..part_count).map(|index| self.part(index)).collect()
    }

    /// At most the first `count` items copied from the request's buffer number `index`. It fails if
    /// the copy did.
    pub fn first_of_part<T: Pod>(&self, index: usize, count: usize) -> Result<Vec<T>, GpuError> {
        self.device.check()?;
        let Some(buffer) = self.mapping.mapped_buffer() else {
            return Err(GpuError::Driver("a result could not be read back".into()));
        };
        let part = &self.mapping.parts[index];
        let part_bytes = (part.end - part.start) as usize;
        let wanted_bytes = part_bytes.min(count.saturating_mul(size_of::<T>()));
        let start = part.start as usize;

        let mapped = buffer.get_mapped_range(..);
        let bytes = &mapped[start..start + wanted_bytes];
        match bytemuck::try_cast_slice::<u8, T>(bytes) {
            Ok(items) => Ok(items.to_vec()),
            // This takes unaligned bytes too, but zeroes the vector before it fills it.
            Err(_) => Ok(bytemuck::pod_collect_to_vec(bytes)),
        }
    }

    /// Whether wgpu has mapped the copy. It is set once that has succeeded or failed.
    pub(super) fn succeeded(&self) -> &OnceLock<bool> {
        &self.mapping.succeeded
    }

    fn has_arrived(&self) -> bool {
        if self.succeeded().get().is_none() {
            return false;
        }
        let scopes = self.device.scopes();
        let late_count = self.late_count.get_or_init(|| scopes.late_count());
        scopes.have_answered(*late_count)
    }
}

impl Mapping {
    fn is_mapped(&self) -> bool {
        self.succeeded.get() == Some(&true)
    }

    fn mapped_buffer(&self) -> Option<&wgpu::Buffer> {
        match &self.staging {
            Some(staging) if self.is_mapped() => Some(&staging.buffer),
            _ => None,
        }
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        let staging = self.staging.take();
        if let Some(staging) = staging
            && self.is_mapped()
        {
            self.spare.give_back(staging);
        }
    }
}

#[cfg(test)]
#[allow(clippy::disallowed_methods, reason = "tests wait for their results")]
mod tests {
    use super::*;
    use crate::buffer::Buffer;
    use std::task::Poll;

    /// Leaves an error scope open, as a browser does, until the result is given its answer.
    fn answer_late(device: &WgpuDevice) -> Arc<OnceLock<Option<GpuError>>> {
        let answer = Arc::new(OnceLock::<Option<GpuError>>::new());
        let awaited = answer.clone();
        let future = std::future::poll_fn(move |_| match awaited.get() {
            Some(error) => Poll::Ready(error.clone()),
            None => Poll::Pending,
        });
        device.scopes().take_or_keep(Box::pin(future)).unwrap();
        answer
    }

    /// A readback whose one copy, of the word 7, is mapped.
    fn mapped_copy(device: &WgpuDevice) -> Readback<()> {
        let word = Buffer::from_slice(device, "test.word", &[7u32]).unwrap();
        let mut readback = Readback::new(device);
        let ran = device.run(|recorder| readback.request(recorder, 0, (), &[(&word, 4)]));
        ran.unwrap();
        readback
    }

    #[test]
    fn a_copy_arrives_after_the_answers_to_earlier_calls_and_not_to_later_ones() {
        let device = WgpuDevice::request().unwrap();
        let earlier = answer_late(&device);
        let mut readback = mapped_copy(&device);
        assert!(readback.take().is_none());

        let _later = answer_late(&device);
        earlier.set(None).unwrap();
        assert_eq!(readback.take().unwrap().part(0), Ok(vec![7u32]));
    }

    #[test]
    fn a_late_error_fails_the_copy_and_all_further_work() {
        let device = WgpuDevice::request().unwrap();
        let answer = answer_late(&device);
        let mut readback = mapped_copy(&device);
        assert_eq!(device.check(), Ok(()));

        let full = GpuError::OutOfMemory {
            label: "test.late",
            bytes: 4,
        };
        answer.set(Some(full.clone())).unwrap();
        assert_eq!(readback.take().unwrap().words(), Err(full.clone()));

        let other_handle = device.for_job();
        assert_eq!(other_handle.allocate("test.word", 4), Err(full.clone()));
        assert_eq!(other_handle.submit(|_| Ok(())), Err(full));
    }
}
