//! The broad phase's buffers and the order of its kernels, for every GPU back end.
//!
//! 1. `choose_grid` samples the bodies, and clears the buckets and the status.
//! 2. `count_boxes`, a scan and `place_boxes` sort them into the grid's buckets.
//! 3. `sweep` tests each box against its short runs.
//! 4. With filters, `fill_tables` and `sift_crowded` take the long runs that layers mostly exclude.
//! 5. `sweep_crowded` gives each box that still has long runs a whole workgroup.
//!
//! Start at [`GpuBroadphase::record`]; you submit the recording.

use crate::aabb::Aabb;
use crate::bodies::BodyFilter;
use crate::cpu::search;
use crate::error::{BroadphaseError, checked_box_count};
use crate::gpu_grid::{GpuGrid, TableSize};
use crate::gpu_input::BodySlices;
use crate::grid::Entry;
use crate::kernels::{
    CLEARED_PER_GROUP, SearchKernels, SweepParams, TABLE_LEVELS, WORD_BYTES, table_words,
};
use crate::pairs::pair::Pair;
use crate::results::Found;
use crate::status::{CROWDED_COUNT_WORD, PairSummary, Status, UNSIFTED_COUNT_WORD};
use gridworks_gpu::{Buffer, BufferSlice, Count, Device, GpuError, Recorder, Scan, SliceParams};

/// The work that crowded boxes may take for each body of a search, in iterations of a workgroup,
/// which are 256 tests each.
const ITERATIONS_PER_BODY: u32 = 8;
/// The further iterations of a search that stays on the GPU. A weak GPU ends them well before a
/// watchdog would.
const SPARE_ITERATIONS: u32 = 1 << 21;
/// How many pairs fit before the buffer has to grow.
pub(crate) const FIRST_PAIR_CAPACITY: usize = 1024;

/// Where a search stops.
#[derive(Clone, Copy)]
pub(crate) struct SearchLimits {
    /// How many pairs are stored. Any more are only counted.
    pub pair_capacity: u32,
    pub max_pairs: u32,
    /// The iterations for crowded boxes beyond [`ITERATIONS_PER_BODY`].
    pub spare_iterations: u32,
}

/// Buffers of the caller's, for pairs that stay on the GPU.
pub struct GpuOutput<'a, D: Device> {
    /// The buffer that takes each [`Pair`], in no fixed order.
    pub pairs: &'a D::Storage,
    /// How many pairs fit `pairs`.
    pub pair_capacity: u32,
    /// The buffer that takes one [`PairSummary`].
    pub summary: &'a D::Storage,
}

impl<'a, D: Device> GpuOutput<'a, D> {
    /// The count of pairs that a search leaves in the summary, for the passes that follow.
    pub fn pair_count(&self) -> Count<'a, D> {
        Count::Indirect {
            storage: self.summary,
            word: (PairSummary::PAIR_COUNT_OFFSET / WORD_BYTES) as u32,
            max: self.pair_capacity,
        }
    }
}

/// The kernels and buffers of the search on a GPU.
pub struct GpuBroadphase<D: Device> {
    pub(crate) device: D,
    pub(crate) kernels: SearchKernels<D>,
    pub(crate) scan: Scan<D>,
    /// Fills the binding of the filters where all bodies are plain.
    no_filters: Buffer<D, BodyFilter>,
    grid: Buffer<D, GpuGrid>,
    /// Where each bucket starts, and once that is used, where each body's pairs do.
    pub(crate) buckets: Buffer<D, u32>,
    /// Each box's place in its bucket, and once that is used, the list of crowded boxes.
    ///
    /// With filters, the list of unsifted boxes and the tables of layers follow, since a kernel can
    /// bind no further buffer.
    places: Buffer<D, u32>,
    entries: Buffer<D, Entry>,
    pub(crate) pairs: Buffer<D, Pair>,
    /// The pairs in the order of their first index, for a readback.
    pub(crate) grouped: Buffer<D, Pair>,
    pub(crate) status: Buffer<D, Status>,
    /// The parameters of the last search that wrote to `pairs`.
    pub(crate) last_params: SweepParams,
    /// How many pairs a readback copies.
    pub(crate) expected_pair_count: usize,
}

impl<D: Device> GpuBroadphase<D> {
    /// Builds the kernels, with room for 1,024 pairs.
    ///
    /// # Errors
    /// If the device fails or refuses a kernel.
    pub fn new(device: &D) -> Result<Self, BroadphaseError> {
        Ok(Self {
            device: device.clone(),
            kernels: SearchKernels::new(device)?,
            scan: Scan::new(device)?,
            no_filters: Buffer::new(device, "gridworks.broadphase.no_filters")?,
            grid: Buffer::new(device, "gridworks.broadphase.grid")?,
            buckets: Buffer::new(device, "gridworks.broadphase.buckets")?,
            places: Buffer::new(device, "gridworks.broadphase.places")?,
            entries: Buffer::new(device, "gridworks.broadphase.entries")?,
            pairs: Buffer::with_capacity(
                device,
                "gridworks.broadphase.pairs",
                FIRST_PAIR_CAPACITY,
            )?,
            grouped: Buffer::new(device, "gridworks.broadphase.grouped")?,
            status: Buffer::new(device, "gridworks.broadphase.status")?,
            last_params: SweepParams::default(),
            expected_pair_count: FIRST_PAIR_CAPACITY,
        })
    }

    /// Records a search, which leaves the bodies as they are.
    ///
    /// If [`Status::pair_count`] then exceeds the capacity of [`Self::pairs`], some are missing:
    /// call [`Self::reserve_pairs`] and record again. The work is bounded, whatever the bodies are,
    /// so the status may also say that they are [too crowded](BroadphaseError::TooCrowded).
    ///
    /// # Errors
    /// If there are too many boxes, a buffer of `input` is too short, or the device has no room.
    pub fn record<'a>(
        &mut self,
        recorder: &mut impl Recorder<D>,
        input: impl Into<BodySlices<'a, D>>,
        max_pairs: u32,
    ) -> Result<(), BroadphaseError> {
        let limits = SearchLimits {
            pair_capacity: self.pairs.capacity() as u32,
            max_pairs,
            spare_iterations: SPARE_ITERATIONS,
        };
        self.record_within(recorder, &input.into(), limits)
    }

    /// Records a search whose pairs go to [`Self::pairs`], and that stops at `limits`.
    pub(crate) fn record_within(
        &mut self,
        recorder: &mut impl Recorder<D>,
        input: &BodySlices<D>,
        limits: SearchLimits,
    ) -> Result<(), BroadphaseError> {
        let params = self.prepare(input, limits)?;
        self.record_sort(recorder, input, &params)?;
        self.record_sweep(recorder, input, &self.pairs, &params);
        self.last_params = params;
        Ok(())
    }

    /// Records a search whose pairs go to the caller's buffers. Its summary tells later passes
    /// whether any are missing, and [`Status::check`] tells the CPU why.
    ///
    /// # Errors
    /// If there are too many boxes, a buffer of `input` or `output` is too short, or the device has
    /// no room.
    pub fn record_into<'a>(
        &mut self,
        recorder: &mut impl Recorder<D>,
        input: impl Into<BodySlices<'a, D>>,
        output: &GpuOutput<D>,
        max_pairs: u32,
    ) -> Result<(), BroadphaseError> {
        let input = &input.into();
        let pair_capacity = output.pair_capacity;
        Buffer::<D, Pair>::check_room("the buffer of pairs", output.pairs, pair_capacity as usize)?;
        Buffer::<D, PairSummary>::check_room("the buffer of the summary", output.summary, 1)?;

        let limits = SearchLimits {
            pair_capacity,
            max_pairs,
            spare_iterations: SPARE_ITERATIONS,
        };
        let params = self.prepare(input, limits)?;
        self.record_sort(recorder, input, &params)?;
        self.record_sweep(recorder, input, output.pairs, &params);

        let buffers = [&*self.status, output.summary];
        recorder.launch(&self.kernels.summarize, 1, &params, &buffers);
        Ok(())
    }

    /// Checks the buffers of `input` and sizes the others, and returns parameters that fit both.
    fn prepare(
        &mut self,
        input: &BodySlices<D>,
        limits: SearchLimits,
    ) -> Result<SweepParams, BroadphaseError> {
        let box_capacity = checked_box_count(input.boxes.count.max() as usize)?;
        let TableSize {
            bucket_count,
            slab_bits,
        } = TableSize::new(box_capacity);
        let boxes = input
            .boxes
            .params::<Aabb>(&self.device, "the buffer of boxes")?;

        let mut filters = SliceParams::default();
        let mut place_words = box_capacity;
        if let Some(given_filters) = input.filters {
            let slice = BufferSlice {
                count: Count::Known(box_capacity),
                ..given_filters
            };
            filters = slice.params::<BodyFilter>(&self.device, "the buffer of filters")?;
            // The list of unsifted boxes, and the tables of layers.
            place_words += box_capacity;
            for level in 0..TABLE_LEVELS {
                place_words += table_words(box_capacity, level);
            }
        }
        self.entries.reserve(box_capacity as usize)?;
        self.places.reserve(place_words as usize)?;
        // The word after the last bucket is cleared as part of a vector. A readback needs a word
        // for each box.
        self.buckets
            .reserve(bucket_count.max(box_capacity) as usize + 4)?;

        Ok(SweepParams {
            boxes,
            filters,
            bucket_count,
            bucket_shift: u32::BITS - bucket_count.ilog2(),
            slab_bits,
            pair_capacity: limits.pair_capacity,
            max_pairs: limits.max_pairs,
            has_filters: u32::from(input.filters.is_some()),
            max_iterations: ITERATIONS_PER_BODY * box_capacity + limits.spare_iterations,
            table_level: 0,
        })
    }

    /// Records the passes that clear the status, choose the grid and sort the bodies into it.
    fn record_sort(
        &mut self,
        recorder: &mut impl Recorder<D>,
        input: &BodySlices<D>,
        params: &SweepParams,
    ) -> Result<(), GpuError> {
        let box_count = match input.boxes.count {
            Count::Known(0) => {
                recorder.clear(&self.status, self.status.capacity_bytes());
                return Ok(());
            }
            // One invocation must still report a stored count that is above this maximum.
            Count::Indirect { max: 0, .. } => Count::Known(1),
            count => count,
        };

        let boxes = input.boxes.storage;
        let filters = input.filter_storage(&self.no_filters);
        let counts = input.boxes.count_storage();
        let buffers = [
            boxes,
            filters,
            counts,
            &self.grid,
            &self.buckets,
            &self.status,
        ];
        // The first workgroup chooses the grid, and the others clear the buckets.
        let item_count = CLEARED_PER_GROUP + params.bucket_count / 4 + 1;
        recorder.launch(&self.kernels.choose_grid, item_count, params, &buffers);

        let buffers = [
            boxes,
            filters,
            counts,
            &self.grid,
            &self.buckets,
            &self.places,
            &self.status,
        ];
        recorder.launch(&self.kernels.count_boxes, box_count, params, &buffers);

        // The scan leaves the number of entries in the word after the last bucket.
        self.scan
            .record(recorder, &self.buckets, params.bucket_count + 1)?;

        let buffers = [
            boxes,
            filters,
            counts,
            &self.grid,
            &self.buckets,
            &self.places,
            &self.entries,
        ];
        recorder.launch(&self.kernels.place_boxes, box_count, params, &buffers);
        Ok(())
    }

    /// Records the passes that test the sorted bodies and write `pairs`.
    fn record_sweep(
        &self,
        recorder: &mut impl Recorder<D>,
        input: &BodySlices<D>,
        pairs: &D::Storage,
        params: &SweepParams,
    ) {
        let box_count = input.boxes.count;
        let buffers = [
            input.boxes.storage,
            input.filter_storage(&self.no_filters),
            &self.grid,
            &self.buckets,
            &self.entries,
            pairs,
            &self.status,
            &self.places,
        ];
        let listed_count = |word| Count::Indirect {
            storage: &*self.status,
            word,
            max: box_count.max(),
        };

        if let Some(filters) = input.filters {
            recorder.launch(&self.kernels.sweep_filtered, box_count, params, &buffers);
            self.record_layer_tables(recorder, filters.storage, params);
            let unsifted_count = listed_count(UNSIFTED_COUNT_WORD);
            recorder.launch(&self.kernels.sift_crowded, unsifted_count, params, &buffers);
        } else {
            recorder.launch(&self.kernels.sweep, box_count, params, &buffers);
        }

        let crowded_count = listed_count(CROWDED_COUNT_WORD);
        recorder.launch(&self.kernels.sweep_crowded, crowded_count, params, &buffers);
    }

    /// Records the passes that fill the tables of layers, from the finest level up.
    fn record_layer_tables(
        &self,
        recorder: &mut impl Recorder<D>,
        filters: &D::Storage,
        params: &SweepParams,
    ) {
        let buffers = [
            &*self.buckets,
            filters,
            &self.entries,
            &self.status,
            &self.places,
        ];
        for table_level in 0..TABLE_LEVELS {
            let word_count = table_words(params.boxes.max_count, table_level);
            let params = SweepParams {
                table_level,
                ..*params
            };
            recorder.launch(&self.kernels.fill_tables, word_count, &params, &buffers);
        }
    }

    /// Makes room for `pair_count` pairs, and for some more, since the count of a moving scene
    /// wavers.
    ///
    /// # Errors
    /// If the device has no room for the pairs.
    pub fn reserve_pairs(&mut self, pair_count: usize) -> Result<(), BroadphaseError> {
        let max_capacity = Buffer::<D, Pair>::max_capacity(&self.device);
        let roomy_capacity = (pair_count + pair_count / 4).min(max_capacity);
        self.pairs.reserve(roomy_capacity.max(pair_count))?;
        Ok(())
    }

    /// The pairs of the last search.
    pub fn pairs(&self) -> &Buffer<D, Pair> {
        &self.pairs
    }

    /// The one [`Status`] of the last search.
    pub fn status(&self) -> &Buffer<D, Status> {
        &self.status
    }

    /// Waits for the last search and reads its pairs. If they did not fit, it makes room and
    /// returns `None`: search again.
    ///
    /// # Errors
    /// If the search found too many pairs or too crowded bodies, or the device fails.
    pub fn read_pairs(&mut self, max_pairs: u32) -> Result<Option<Found>, BroadphaseError> {
        let status = self.status.read(1)?[0];
        let pair_count = status.pair_count(max_pairs)?;
        if pair_count > self.pairs.capacity() {
            self.reserve_pairs(pair_count)?;
            return Ok(None);
        }
        Ok(Some(Found {
            pairs: self.pairs.read(pair_count)?,
            invalid: status.invalid(),
        }))
    }

    /// Searches and waits, twice if the pairs did not fit the first time.
    ///
    /// Bodies that are too crowded for the GPU are read back and searched on the CPU. Their pairs
    /// are then only in the result, and not in [`Self::pairs`].
    ///
    /// # Errors
    /// If there are too many boxes or pairs, a buffer of `input` is too short, or the device fails.
    pub fn find_pairs<'a>(
        &mut self,
        input: impl Into<BodySlices<'a, D>>,
        max_pairs: u32,
    ) -> Result<Found, BroadphaseError> {
        let input = input.into();
        let device = self.device.clone();
        loop {
            device.run(|recorder| self.record(recorder, input, max_pairs))?;
            match self.read_pairs(max_pairs) {
                Ok(Some(found)) => return Ok(found),
                // The buffer has grown, and the next try will fit.
                Ok(None) => {}
                Err(BroadphaseError::TooCrowded) => {
                    let bodies = input.read(&device)?;
                    return search::find_pairs(&bodies, max_pairs);
                }
                Err(error) => return Err(error),
            }
        }
    }
}
