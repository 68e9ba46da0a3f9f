//! Records the passes that build an index of points on a GPU, and those of a batch of queries.
//!
//! Both layouts sort the points stably, so every run gives the same order. A grid sorts them by
//! hashed rows of cells (after Teschner and others 2003). A tree sorts them along a Hilbert curve
//! and packs them into full nodes (Kamel and Faloutsos 1993).

use super::buffers::{BatchOutput, PointSlices, QuerySlices};
use super::kernels::{BatchParams, BuildParams, Kernels, SHORT_LIST_CAPACITY};
use super::layout::{FANOUT, Plan};
use super::settings::{IndexLayout, IndexSettings};
use super::summary::NeighbourSummary;
use crate::neighbours::error::{NeighbourError, check_point_count};
use crate::neighbours::query::{NeighbourBatch, checked_radius};
use crate::neighbours::results::{Neighbour, NeighbourCount};
use bytemuck::Zeroable;
use gridworks_gpu::{
    Buffer, BufferSlice, Count, Device, GpuError, Recorder, Scan, SliceParams, Sort,
};

/// How many buffers a shader binds to search an index.
pub const INDEX_BUFFER_COUNT: usize = 3;

/// An index of points on a GPU, for batches and for your own kernels. It takes 40 to 60 bytes for
/// each point that there can be.
///
/// ```
/// use gridworks_broadphase::neighbours::{
///     BatchOutput, GpuNeighbours, IndexSettings, Neighbour, NeighbourBatch, NeighbourCount,
///     NeighbourError, QuerySlices,
/// };
/// use gridworks_gpu::{Buffer, BufferSlice, Device, WgpuDevice};
///
/// let device = WgpuDevice::request()?;
/// let points = [[0.0f32, 0.0, 0.0], [5.0, 0.0, 0.0], [0.0, 1.0, 0.0]];
/// let positions = Buffer::from_slice(&device, "example.positions", &points)?;
/// let nearest = Buffer::<_, Neighbour>::with_capacity(&device, "example.nearest", 3)?;
/// let counts = Buffer::<_, NeighbourCount>::with_capacity(&device, "example.counts", 3)?;
///
/// let mut index = GpuNeighbours::new(&device)?;
/// device.run(|recorder| {
///     let points = BufferSlice::<WgpuDevice>::new(&positions, 3);
///     index.record_build(recorder, points, IndexSettings::default())?;
///     let output = BatchOutput::<WgpuDevice> { neighbours: &nearest, counts: &counts };
///     index.record_batch(recorder, NeighbourBatch::nearest(1), QuerySlices::default(), output)
/// })?;
/// assert_eq!(nearest.read(1)?[0].index, 2);
/// # Ok::<(), NeighbourError>(())
/// ```
pub struct GpuNeighbours<D: Device> {
    device: D,
    kernels: Kernels<D>,
    scan: Scan<D>,
    sort: Sort<D>,
    /// The header, the point in each slot, and a tree's nodes.
    items: Buffer<D, [u32; 4]>,
    /// A grid's table of buckets, and the layers of each slot.
    words: Buffer<D, u32>,
    summary: Buffer<D, NeighbourSummary>,
    keys: Buffer<D, u32>,
    high_keys: Buffer<D, u32>,
    /// The index of the point in each slot.
    indices: Buffer<D, u32>,
    built: Option<Built>,
}

/// What a batch needs to know of the last build.
#[derive(Clone, Copy)]
struct Built {
    settings: IndexSettings,
    max_count: u32,
    is_2d: bool,
}

impl<D: Device> GpuNeighbours<D> {
    /// Builds the kernels.
    ///
    /// # Errors
    /// If the device refuses one, or has no room.
    pub fn new(device: &D) -> Result<Self, GpuError> {
        let no_faults = [NeighbourSummary::zeroed()];
        Ok(Self {
            device: device.clone(),
            kernels: Kernels::new(device)?,
            scan: Scan::new(device)?,
            sort: Sort::new(device)?,
            items: Buffer::new(device, "gridworks.neighbours.items")?,
            words: Buffer::new(device, "gridworks.neighbours.words")?,
            summary: Buffer::from_slice(device, "gridworks.neighbours.summary", &no_faults)?,
            keys: Buffer::new(device, "gridworks.neighbours.keys")?,
            high_keys: Buffer::new(device, "gridworks.neighbours.high_keys")?,
            indices: Buffer::new(device, "gridworks.neighbours.indices")?,
            built: None,
        })
    }

    /// Records the passes that replace the points, and start a new [summary](Self::summary).
    ///
    /// The index keeps a copy of the positions, so later passes may move the points while they
    /// search it.
    ///
    /// # Errors
    /// If the settings or the count are past a limit, a buffer is too short, or the device has no
    /// room. There is then no index until a build succeeds.
    pub fn record_build<'a>(
        &mut self,
        recorder: &mut impl Recorder<D>,
        points: impl Into<PointSlices<'a, D>>,
        settings: IndexSettings,
    ) -> Result<(), NeighbourError> {
        self.record_passes(recorder, &points.into(), settings, false)
    }

    /// Like [`Self::record_build`], but the summary goes on counting the faults of earlier queries.
    /// With it, one readback serves all substeps of a frame.
    ///
    /// # Errors
    /// As for a build.
    pub fn record_rebuild<'a>(
        &mut self,
        recorder: &mut impl Recorder<D>,
        points: impl Into<PointSlices<'a, D>>,
        settings: IndexSettings,
    ) -> Result<(), NeighbourError> {
        self.record_passes(recorder, &points.into(), settings, true)
    }

    /// Records a pass that finds the neighbours of each query in the index that was built last.
    ///
    /// # Errors
    /// If there is no index, the batch is past a limit, or a buffer is too short.
    pub fn record_batch(
        &self,
        recorder: &mut impl Recorder<D>,
        batch: NeighbourBatch,
        queries: QuerySlices<D>,
        output: BatchOutput<D>,
    ) -> Result<(), NeighbourError> {
        let built = self.built.ok_or(NeighbourError::NotBuilt)?;
        built.settings.check_batch(batch)?;
        let max_count = queries
            .positions
            .map_or(built.max_count, |slice| slice.count.max());
        check_point_count(max_count as usize)?;

        let mut params = BatchParams {
            has_masks: queries.masks.is_some().into(),
            masks: self.params_beside(queries.masks, max_count, "the buffer of masks")?,
            k: batch.k,
            sought_count: batch.sought_count(),
            radius: checked_radius(batch.radius)?,
            mask: batch.mask,
            ..BatchParams::default()
        };
        if let Some(positions) = queries.positions {
            let label = "the buffer of queries";
            params.positions = self.position_params(positions, built.is_2d, label)?;
            params.has_positions = 1;
        }
        self.check_output(&output, max_count, batch.k)?;

        let kernel = match (params.sought_count, built.settings.layout) {
            (..=SHORT_LIST_CAPACITY, IndexLayout::Tree) => &self.kernels.answer_short_tree_batch,
            (..=SHORT_LIST_CAPACITY, _) => &self.kernels.answer_short_batch,
            _ => &self.kernels.answer_batch,
        };
        // No binding can be left empty.
        let stand_in = &*self.words;
        let buffers = [
            &*self.items,
            &self.words,
            &self.summary,
            queries.positions.map_or(stand_in, |slice| slice.storage),
            queries
                .positions
                .map_or(stand_in, |slice| slice.count_storage()),
            queries.masks.map_or(stand_in, |slice| slice.storage),
            output.neighbours,
            output.counts,
        ];
        // Even without queries, one invocation reports a stored count above its maximum.
        recorder.launch(kernel, max_count.max(1), &params, &buffers);
        Ok(())
    }

    /// What a shader with [`neighbours_wgsl`](crate::neighbours::neighbours_wgsl) binds, in order,
    /// or `None` if there is no index. A build with more points may replace these buffers.
    pub fn buffers(&self) -> Option<[&D::Storage; INDEX_BUFFER_COUNT]> {
        self.built?;
        Some([&self.items, &self.words, &self.summary])
    }

    /// A buffer with one summary. Recording cannot know what will be left out, so read this back
    /// after the last query, and call [`NeighbourSummary::check`].
    pub fn summary(&self) -> &Buffer<D, NeighbourSummary> {
        &self.summary
    }

    fn record_passes(
        &mut self,
        recorder: &mut impl Recorder<D>,
        points: &PointSlices<D>,
        settings: IndexSettings,
        keeps_query_faults: bool,
    ) -> Result<(), NeighbourError> {
        self.built = None;
        let max_count = points.positions.count.max();
        check_point_count(max_count as usize)?;
        settings.check()?;

        let plan = Plan::new(max_count, points.layers.is_some(), points.is_2d, settings);
        let label = "the buffer of positions";
        let params = BuildParams {
            positions: self.position_params(points.positions, points.is_2d, label)?,
            layers: self.params_beside(points.layers, max_count, "the buffer of layers")?,
            slot_capacity: plan.slot_capacity,
            keeps_query_faults: keeps_query_faults.into(),
            header: plan.header,
        };
        self.items.reserve(plan.item_count as usize)?;
        self.words.reserve(plan.word_count as usize)?;
        self.keys.reserve(max_count as usize)?;
        self.indices.reserve(max_count as usize)?;

        match settings.layout {
            IndexLayout::Tree => self.sort_along_curve(recorder, points, &params)?,
            IndexLayout::Grid { .. } => self.sort_by_bucket(recorder, points, &params, &plan)?,
        }
        let buffers = self.build_buffers(points, [&self.indices, &self.items, &self.words]);
        recorder.launch(
            &self.kernels.fill_slots,
            plan.slot_capacity,
            &params,
            &buffers,
        );
        for level in plan.levels() {
            let count = level.node_count.next_multiple_of(FANOUT);
            recorder.launch(
                &self.kernels.bound_nodes,
                count,
                &level,
                &[&self.items, &self.words],
            );
        }

        self.built = Some(Built {
            settings,
            max_count,
            is_2d: points.is_2d,
        });
        Ok(())
    }

    fn sort_by_bucket(
        &mut self,
        recorder: &mut impl Recorder<D>,
        points: &PointSlices<D>,
        params: &BuildParams,
        plan: &Plan,
    ) -> Result<(), GpuError> {
        let count = points.positions.count;
        recorder.clear(
            &self.words,
            Buffer::<D, u32>::bytes_of(plan.table_words as usize),
        );
        let buffers = self.build_buffers(points, [&self.keys, &self.indices, &self.words]);
        recorder.launch(
            &self.kernels.find_buckets,
            count.max().max(1),
            params,
            &buffers,
        );
        self.scan.record(recorder, &self.words, plan.table_words)?;
        self.sort.record(recorder, &self.keys, &self.indices, count)
    }

    /// The keys have two words. A stable sort by the low one, and then by the high, orders both.
    fn sort_along_curve(
        &mut self,
        recorder: &mut impl Recorder<D>,
        points: &PointSlices<D>,
        params: &BuildParams,
    ) -> Result<(), GpuError> {
        let count = points.positions.count;
        self.high_keys.reserve(count.max() as usize)?;
        let buffers = self.build_buffers(points, [&self.keys, &self.indices, &self.high_keys]);
        recorder.launch(
            &self.kernels.find_curve_keys,
            count.max().max(1),
            params,
            &buffers,
        );
        self.sort
            .record(recorder, &self.keys, &self.indices, count)?;

        let stored_counts = points.positions.count_storage();
        let buffers = [stored_counts, &self.indices, &self.high_keys, &self.keys];
        recorder.launch(
            &self.kernels.gather_keys,
            count.max(),
            &params.positions,
            &buffers,
        );
        self.sort.record(recorder, &self.keys, &self.indices, count)
    }

    /// The buffers of a kernel that reads the caller's points, which end in three of its own.
    fn build_buffers<'a>(
        &'a self,
        points: &PointSlices<'a, D>,
        [first, second, third]: [&'a D::Storage; 3],
    ) -> [&'a D::Storage; 7] {
        // No binding can be left empty.
        let layers = points.layers.unwrap_or(points.positions);
        [
            points.positions.storage,
            points.positions.count_storage(),
            layers.storage,
            &self.summary,
            first,
            second,
            third,
        ]
    }

    fn position_params(
        &self,
        positions: BufferSlice<D>,
        is_2d: bool,
        label: &'static str,
    ) -> Result<SliceParams, GpuError> {
        if is_2d {
            positions.params::<[f32; 2]>(&self.device, label)
        } else {
            positions.params::<[f32; 3]>(&self.device, label)
        }
    }

    /// Checks an optional slice with a word for each of `max_count` other items.
    fn params_beside(
        &self,
        slice: Option<BufferSlice<D>>,
        max_count: u32,
        label: &'static str,
    ) -> Result<SliceParams, GpuError> {
        let Some(mut slice) = slice else {
            return Ok(SliceParams::default());
        };
        slice.count = Count::Known(max_count);
        slice.params::<u32>(&self.device, label)
    }

    fn check_output(
        &self,
        output: &BatchOutput<D>,
        max_count: u32,
        k: u32,
    ) -> Result<(), GpuError> {
        let row_count = max_count.max(1);
        let row_bytes = k * size_of::<Neighbour>() as u32;
        let rows = BufferSlice::new(output.neighbours, row_count);
        rows.params_for_size(&self.device, "the buffer of neighbours", row_bytes)?;
        let counts = BufferSlice::new(output.counts, row_count);
        counts.params::<NeighbourCount>(&self.device, "the buffer of counts")?;
        Ok(())
    }
}
