//! The broad phase's buffers and the order of its kernels, for every GPU back end.

use crate::grid::{CELL_REACH, Grid, SLABS_PER_CELL, bucket_count};
use crate::types::checked_box_count;
use crate::{Aabb, BroadphaseError, Found, InvalidBoxes, Pair};
use bytemuck::{Pod, Zeroable};
use gridworks_gpu::{Buffer, Count, Device, KernelSource, Recorder, Scan, constants};
use std::mem::offset_of;

const CONSTANTS: &[(&str, u32)] = constants![CELL_REACH, SLABS_PER_CELL];
const GRID: &str = include_str!("kernels/grid.wgsl");
const SWEEPS: &[&str] = &[GRID, include_str!("kernels/sweep.wgsl")];

const CHOOSE_GRID: KernelSource =
    KernelSource::new("gridworks.broadphase.choose_grid", CONSTANTS, &[GRID, include_str!("kernels/choose_grid.wgsl")]);
const COUNT_BOXES: KernelSource =
    KernelSource::new("gridworks.broadphase.count_boxes", CONSTANTS, &[GRID, include_str!("kernels/count_boxes.wgsl")]);
const PLACE_BOXES: KernelSource =
    KernelSource::new("gridworks.broadphase.place_boxes", CONSTANTS, &[GRID, include_str!("kernels/place_boxes.wgsl")]);
const SWEEP: KernelSource = KernelSource::new("gridworks.broadphase.sweep", CONSTANTS, SWEEPS);
const SWEEP_CROWDED: KernelSource =
    KernelSource::new("gridworks.broadphase.sweep_crowded", CONSTANTS, SWEEPS).per_group(1);

const FIRST_PAIR_CAPACITY: usize = 1024;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct SweepParams {
    box_count: u32,
    bucket_count: u32,
    pair_capacity: u32,
    max_pairs: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Entry {
    min: [i32; 3],
    id: u32,
    max: [i32; 3],
    tag: u32,
}

/// What a search left on the GPU beside its pairs.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Status {
    /// Counts the pairs that did not fit, too: more than the capacity means an overflow.
    pair_count: u32,
    over_limit: u32,
    invalid_count: u32,
    /// Inverted so that a cleared word is the start of a maximum.
    inverted_first_invalid: u32,
    levels: u32,
    crowded_count: u32,
}

impl Status {
    /// How many pairs there are, whether or not they fitted. `max_pairs` is the search's own.
    pub fn pair_count(&self, max_pairs: u32) -> Result<usize, BroadphaseError> {
        if self.over_limit == 0 {
            Ok(self.pair_count as usize)
        } else {
            Err(BroadphaseError::TooManyPairs { limit: max_pairs })
        }
    }

    /// The boxes that were left out.
    pub fn invalid(&self) -> Option<InvalidBoxes> {
        (self.invalid_count > 0)
            .then_some(InvalidBoxes { count: self.invalid_count, first: !self.inverted_first_invalid })
    }
}

/// The kernels and buffers of the search on a GPU.
pub struct GpuBroadphase<D: Device> {
    device: D,
    choose_grid: D::Kernel,
    count_boxes: D::Kernel,
    place_boxes: D::Kernel,
    sweep: D::Kernel,
    sweep_crowded: D::Kernel,
    scan: Scan<D>,
    grid: Buffer<D, Grid>,
    buckets: Buffer<D, u32>,
    /// Each box's place in its bucket, and once that is used, the list of crowded boxes.
    places: Buffer<D, u32>,
    entries: Buffer<D, Entry>,
    pairs: Buffer<D, Pair>,
    status: Buffer<D, Status>,
}

impl<D: Device> GpuBroadphase<D> {
    /// Builds the kernels, with room for 1,024 pairs.
    pub fn new(device: &D) -> Result<Self, BroadphaseError> {
        Ok(Self {
            device: device.clone(),
            choose_grid: device.compile(&CHOOSE_GRID)?,
            count_boxes: device.compile(&COUNT_BOXES)?,
            place_boxes: device.compile(&PLACE_BOXES)?,
            sweep: device.compile(&SWEEP)?,
            sweep_crowded: device.compile(&SWEEP_CROWDED)?,
            scan: Scan::new(device)?,
            grid: Buffer::new(device, "gridworks.broadphase.grid")?,
            buckets: Buffer::new(device, "gridworks.broadphase.buckets")?,
            places: Buffer::new(device, "gridworks.broadphase.places")?,
            entries: Buffer::new(device, "gridworks.broadphase.entries")?,
            pairs: Buffer::with_capacity(device, "gridworks.broadphase.pairs", FIRST_PAIR_CAPACITY)?,
            status: Buffer::new(device, "gridworks.broadphase.status")?,
        })
    }

    /// Records a search among the first `box_count` of `boxes`, which it leaves as they are.
    ///
    /// If [`Status::pair_count`] then exceeds the capacity of [`Self::pairs`], some are missing:
    /// call [`Self::reserve_pairs`] and record again.
    pub fn record(
        &mut self,
        recorder: &mut impl Recorder<D>,
        boxes: &Buffer<D, Aabb>,
        box_count: usize,
        max_pairs: u32,
    ) -> Result<(), BroadphaseError> {
        assert!(box_count <= boxes.capacity(), "`box_count` reaches past `boxes`");
        let box_count = checked_box_count(box_count)?;
        let bucket_count = bucket_count(box_count);
        self.entries.reserve(box_count as usize)?;
        self.places.reserve(box_count as usize)?;
        self.buckets.reserve(bucket_count as usize + 1)?;
        let params = SweepParams { box_count, bucket_count, pair_capacity: self.pairs.capacity() as u32, max_pairs };

        recorder.clear(&self.status, self.status.capacity_bytes());
        if box_count == 0 {
            return Ok(());
        }
        recorder.clear(&self.buckets, 4 * u64::from(bucket_count + 1));
        recorder.launch(&self.choose_grid, 1, &params, &[boxes, &self.grid]);
        recorder.launch(
            &self.count_boxes,
            box_count,
            &params,
            &[boxes, &self.grid, &self.buckets, &self.places, &self.status],
        );
        self.scan.record(recorder, &self.buckets, bucket_count + 1)?;
        recorder.launch(
            &self.place_boxes,
            box_count,
            &params,
            &[boxes, &self.grid, &self.buckets, &self.places, &self.entries],
        );

        let buffers: [&D::Storage; 6] =
            [&self.grid, &self.buckets, &self.entries, &self.pairs, &self.status, &self.places];
        let crowded =
            Count::Held { storage: &*self.status, word: offset_of!(Status, crowded_count) as u32 / 4, max: box_count };
        recorder.launch(&self.sweep, box_count, &params, &buffers);
        recorder.launch(&self.sweep_crowded, crowded, &params, &buffers);
        Ok(())
    }

    /// Makes room for `pair_count` pairs, and for some more, since the count of a moving scene wavers.
    pub fn reserve_pairs(&mut self, pair_count: usize) -> Result<(), BroadphaseError> {
        let roomy = (pair_count + pair_count / 4).min(Buffer::<D, Pair>::max_capacity(&self.device));
        Ok(self.pairs.reserve(roomy.max(pair_count))?)
    }

    /// The pairs of the last search.
    pub fn pairs(&self) -> &Buffer<D, Pair> {
        &self.pairs
    }

    /// The one [`Status`] of the last search.
    pub fn status(&self) -> &Buffer<D, Status> {
        &self.status
    }

    /// Waits for the last search. If its pairs did not fit, makes room and returns `None`.
    pub fn read_pairs(&mut self, max_pairs: u32) -> Result<Option<Found>, BroadphaseError> {
        let status = self.status.read(1)?[0];
        let pair_count = status.pair_count(max_pairs)?;
        if pair_count > self.pairs.capacity() {
            return self.reserve_pairs(pair_count).map(|()| None);
        }
        Ok(Some(Found { pairs: self.pairs.read(pair_count)?, invalid: status.invalid() }))
    }

    /// Searches and waits, twice if the pairs did not fit the first time.
    pub fn find_pairs(
        &mut self,
        boxes: &Buffer<D, Aabb>,
        box_count: usize,
        max_pairs: u32,
    ) -> Result<Found, BroadphaseError> {
        loop {
            self.device.clone().run(|recorder| self.record(recorder, boxes, box_count, max_pairs))?;
            if let Some(found) = self.read_pairs(max_pairs)? {
                return Ok(found);
            }
        }
    }
}

#[test]
fn structs_have_the_same_layout_in_wgsl() {
    use gridworks_gpu::assert_layout;
    assert_layout!(SWEEP, Aabb { min, max });
    assert_layout!(SWEEP, Grid { axes, scale });
    assert_layout!(SWEEP, Entry { min, id, max, tag });
    assert_layout!(SWEEP, SweepParams { box_count, bucket_count, pair_capacity, max_pairs });
    assert_layout!(
        SWEEP,
        Status { pair_count, over_limit, invalid_count, inverted_first_invalid, levels, crowded_count }
    );
}
