//! Searches whose pairs come back to the CPU in one round trip, in ascending order.
//!
//! The size of the copy must be known before the count of pairs is, so it follows the counts of
//! earlier searches. Start at [`GpuBroadphase::record_for_readback`].

use crate::changes::Changes;
use crate::error::BroadphaseError;
use crate::gpu_bodies::GpuBodies;
use crate::gpu_input::BodySlices;
use crate::kernels::{MAX_SORTED_GROUP, SweepParams, WORD_BYTES};
use crate::limits::max_plain_pairs;
use crate::pairs::groups::sort_pairs;
use crate::pairs::pair::Pair;
use crate::passes::{FIRST_PAIR_CAPACITY, GpuBroadphase, SearchLimits};
use crate::results::Found;
use crate::status::Status;
use gridworks_gpu::{
    Buffer, Device, GpuError, Readback, ReadbackData, Recorder, WgpuDevice, WgpuRecorder,
};

/// The further iterations for crowded boxes where the CPU can take over. Past that, its tree is the
/// quicker way.
const SPARE_ITERATIONS_BESIDE_CPU: u32 = 1 << 14;

/// The part of a readback that holds the status.
const STATUS_PART: usize = 0;
/// The part of a readback that holds the pairs.
const PAIRS_PART: usize = 1;

impl<D: Device> GpuBroadphase<D> {
    /// Records a search for a caller that has the bodies on the CPU too.
    ///
    /// Unlike [`Self::record`], it soon gives up on a crowd that the CPU searches faster, and on
    /// more pairs than come back in little memory. If the search ends in
    /// [`BroadphaseError::TooCrowded`] or [`BroadphaseError::TooManyPairs`], search on the CPU.
    ///
    /// # Errors
    /// If there are too many boxes, a buffer of `input` is too short, or the device has no room.
    pub fn record_for_readback<'a>(
        &mut self,
        recorder: &mut impl Recorder<D>,
        input: impl Into<BodySlices<'a, D>>,
        max_pairs: u32,
    ) -> Result<(), BroadphaseError> {
        let input = input.into();
        let box_capacity = input.boxes.count.max() as usize;
        let limits = SearchLimits {
            pair_capacity: self.pairs.capacity() as u32,
            max_pairs: max_pairs.min(max_plain_pairs(box_capacity)),
            spare_iterations: SPARE_ITERATIONS_BESIDE_CPU,
        };
        self.record_within(recorder, &input, limits)
    }

    /// Submits any `changes` to `bodies` and a search of them, and waits for the pairs, which
    /// [`finish_sorting`] puts in order.
    ///
    /// If not all came back, it makes room and returns `None`: search again.
    pub(crate) fn search_once(
        &mut self,
        bodies: &mut GpuBodies<D>,
        changes: Option<Changes>,
        max_pairs: u32,
    ) -> Result<Option<Found>, BroadphaseError> {
        let device = self.device.clone();
        device.submit(|recorder| {
            if let Some(changes) = changes {
                bodies.apply(recorder, &changes)?;
            }
            self.record_for_readback(recorder, bodies.input(), max_pairs)?;
            self.record_pair_sort(recorder)?;
            Ok::<_, BroadphaseError>(())
        })?;

        let mut ranges = Vec::new();
        for (storage, bytes) in self.readback_sources() {
            ranges.push((storage, 0..bytes));
        }
        let mut parts = device.read_all(&ranges)?;

        let status_bytes = bytemuck::cast_slice(&parts[STATUS_PART]);
        let status: Status = bytemuck::pod_read_unaligned(status_bytes);
        let capacity = self.readback_capacity();
        let max_pairs = self.last_params.max_pairs;
        let Some(pair_count) = self.accept_readback(status, capacity, max_pairs)? else {
            return Ok(None);
        };

        let mut pairs = pairs_from_words(parts.swap_remove(PAIRS_PART));
        pairs.truncate(pair_count);
        Ok(Some(Found {
            pairs,
            invalid: status.invalid(),
        }))
    }

    /// How many pairs the next readback copies.
    fn readback_capacity(&self) -> usize {
        // A size that seldom changes lets CUDA send the same graph of launches again.
        let step = self.expected_pair_count.next_power_of_two().div_ceil(16);
        let rounded_count = self.expected_pair_count.next_multiple_of(step);
        self.pairs.capacity().min(rounded_count)
    }

    /// The buffers that a readback copies, each with its number of bytes.
    fn readback_sources(&self) -> [(&D::Storage, u64); 2] {
        let status_bytes = self.status.capacity_bytes();
        let pair_bytes = Buffer::<D, Pair>::bytes_of(self.readback_capacity());
        [(&self.status, status_bytes), (&self.pairs, pair_bytes)]
    }

    /// Records a counting sort of the last search's pairs by their first index, and then a sort of
    /// each short group by the second.
    fn record_pair_sort(&mut self, recorder: &mut impl Recorder<D>) -> Result<(), GpuError> {
        let capacity = self.readback_capacity();
        self.grouped.reserve(capacity)?;
        let box_count = self.last_params.boxes.max_count;
        if box_count == 0 {
            return Ok(());
        }

        let pair_capacity = capacity as u32;
        let params = SweepParams {
            pair_capacity,
            ..self.last_params
        };
        // The search is done with the buckets, so they now count each body's pairs.
        recorder.clear(&self.buckets, WORD_BYTES * u64::from(box_count));
        let buffers = [&*self.status, &self.pairs, &self.buckets];
        recorder.launch(&self.kernels.count_firsts, pair_capacity, &params, &buffers);

        self.scan.record(recorder, &self.buckets, box_count)?;

        let buffers = [&*self.status, &self.pairs, &self.buckets, &self.grouped];
        recorder.launch(&self.kernels.group_pairs, pair_capacity, &params, &buffers);

        let buffers = [&*self.status, &self.grouped, &self.buckets, &self.pairs];
        recorder.launch(&self.kernels.sort_groups, pair_capacity, &params, &buffers);
        Ok(())
    }

    /// Sizes the buffers and the next readback by a status that has come back with room for
    /// `capacity` pairs. It returns the count of pairs, or `None` if they did not fit.
    fn accept_readback(
        &mut self,
        status: Status,
        capacity: usize,
        max_pairs: u32,
    ) -> Result<Option<usize>, BroadphaseError> {
        let pair_count = match status.pair_count(max_pairs) {
            Ok(pair_count) => pair_count,
            Err(error) => {
                self.free_pairs()?;
                return Err(error);
            }
        };

        // The expected count sinks slowly, so that one crowded moment does not make every later
        // copy large.
        let with_room_to_grow = pair_count + pair_count / 4 + FIRST_PAIR_CAPACITY;
        let decayed = self.expected_pair_count - self.expected_pair_count / 64;
        self.expected_pair_count = with_room_to_grow.max(decayed);

        if pair_count > capacity {
            self.reserve_pairs(pair_count)?;
            return Ok(None);
        }
        Ok(Some(pair_count))
    }

    /// Shrinks the buffers of pairs. While the CPU finds the pairs, the GPU needs no room for them.
    fn free_pairs(&mut self) -> Result<(), GpuError> {
        if self.pairs.capacity() > FIRST_PAIR_CAPACITY {
            self.grouped.take()?;
            self.pairs.take()?;
            self.pairs.reserve(FIRST_PAIR_CAPACITY)?;
        }
        self.expected_pair_count = FIRST_PAIR_CAPACITY;
        Ok(())
    }
}

impl GpuBroadphase<WgpuDevice> {
    /// Has the search that was just recorded read back, for [`Self::take_pairs`].
    ///
    /// # Errors
    /// If the device has no room for the copy.
    pub fn request_pairs(
        &mut self,
        recorder: &mut WgpuRecorder,
        readback: &mut Readback<usize>,
        frame: u32,
    ) -> Result<(), GpuError> {
        self.record_pair_sort(recorder)?;
        let capacity = self.readback_capacity();
        readback.request(recorder, frame, capacity, &self.readback_sources())
    }

    /// Takes the pairs, in ascending order, from a copy that [`Self::request_pairs`] asked for.
    ///
    /// If not all pairs came back, it makes room and returns `None`: search again.
    ///
    /// # Errors
    /// If the search found too many pairs or too crowded bodies, or the device fails.
    pub fn take_pairs(
        &mut self,
        data: &ReadbackData<usize>,
        max_pairs: u32,
    ) -> Result<Option<Found>, BroadphaseError> {
        let status: Status = data.part(STATUS_PART)?[0];
        let capacity = data.context;
        let Some(pair_count) = self.accept_readback(status, capacity, max_pairs)? else {
            return Ok(None);
        };
        Ok(Some(Found {
            pairs: finish_sorting(data.first_of_part(PAIRS_PART, pair_count)?),
            invalid: status.invalid(),
        }))
    }
}

/// Sorts the groups that were too long for the GPU, if there are any.
pub(crate) fn finish_sorting(pairs: Vec<Pair>) -> Vec<Pair> {
    // Such a group reaches from one of these steps to the next.
    let step = MAX_SORTED_GROUP as usize / 2;
    for index in (step..pairs.len()).step_by(step) {
        if pairs[index - step][0] == pairs[index][0] {
            return sort_pairs(pairs);
        }
    }
    pairs
}

/// Takes words two at a time, without a copy if their allocation allows that.
fn pairs_from_words(words: Vec<u32>) -> Vec<Pair> {
    match bytemuck::try_cast_vec(words) {
        Ok(pairs) => pairs,
        Err((_, words)) => bytemuck::pod_collect_to_vec(&words),
    }
}
