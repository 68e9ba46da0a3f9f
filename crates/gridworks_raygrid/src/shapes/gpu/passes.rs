//! A batch of shape queries on any GPU back end: its buffers, and the order of its kernels.
//!
//! A large batch is first sorted by kind and by place, so that the lanes of a warp read the same
//! boxes. One kernel then finds the closest points, and another, which needs twice the registers,
//! the casts and overlaps. Both leave the few queries that take too long to `finish_long_shapes`.

use super::sources::{
    BEGIN_SHAPES, COUNTER_COUNT, FIND_POINTS, FIND_SOLIDS, FINISH_LONG_SHAPES, LONG_COUNT_WORD,
    MEASURE_SHAPES, QUERY_COUNT_WORD, SUMMARY_WORD, ShapeParams, WRITE_SHAPE_KEYS,
};
use super::summary::ShapeSummary;
use super::tree_pool::TreePool;
use crate::error::RayGridError;
use crate::gpu::scene::GpuScene;
use crate::shapes::hit::ShapeOutcome;
use crate::shapes::query::ShapeQuery;
use crate::shapes::search::SceneShapes;
use gridworks_gpu::{Buffer, BufferSlice, Count, Device, Recorder, Sort};

/// Sorting a smaller batch costs more than it saves.
const MIN_SORTED_QUERIES: u32 = 1 << 14;

/// The most queries in one batch, at which the queue's words can still be counted in a `u32`.
const MAX_QUERIES: usize = 1 << 27;

/// Shape queries in a buffer, and the buffer for their outcomes. Both may belong to the caller.
pub struct ShapeBatch<'a, D: Device> {
    /// The [`ShapeQuery`]s, which are read in place.
    pub queries: BufferSlice<'a, D>,
    /// Another buffer, which takes a [`ShapeOutcome`] for each query, packed and in the queries'
    /// order. It needs room for as many as there can be. Those past the count are left as they
    /// were.
    pub outcomes: &'a D::Storage,
}

impl<'a, D: Device> ShapeBatch<'a, D> {
    /// A batch of `query_count` packed queries.
    pub fn new(queries: &'a D::Storage, outcomes: &'a D::Storage, query_count: usize) -> Self {
        // Recording refuses so many.
        let query_count = u32::try_from(query_count).unwrap_or(u32::MAX);
        Self {
            queries: BufferSlice::new(queries, query_count),
            outcomes,
        }
    }
}

/// The kernels for shape queries on a GPU, the trees of one scene's rigid meshes, and up to 21
/// bytes of scratch space for each query of the largest batch so far.
pub struct GpuShapeCaster<D: Device> {
    device: D,
    begin_shapes: D::Kernel,
    measure_shapes: D::Kernel,
    write_shape_keys: D::Kernel,
    find_points: D::Kernel,
    find_solids: D::Kernel,
    finish_long_shapes: D::Kernel,
    sort: Sort<D>,
    pool: TreePool<D>,
    keys: Buffer<D, u32>,
    /// The scratch space, which `kernels/shapes/batch.wgsl` lays out.
    queue: Buffer<D, u32>,
    summary: Buffer<D, ShapeSummary>,
    /// The queries of [`Self::find`].
    queries: Buffer<D, ShapeQuery>,
    /// The outcomes of [`Self::find`].
    outcomes: Buffer<D, ShapeOutcome>,
}

impl<D: Device> GpuShapeCaster<D> {
    /// Builds the kernels.
    ///
    /// # Errors
    /// If the device refuses a kernel, or cannot allocate the buffers.
    pub fn new(device: &D) -> Result<Self, RayGridError> {
        Ok(Self {
            device: device.clone(),
            begin_shapes: device.compile(&BEGIN_SHAPES)?,
            measure_shapes: device.compile(&MEASURE_SHAPES)?,
            write_shape_keys: device.compile(&WRITE_SHAPE_KEYS)?,
            find_points: device.compile(&FIND_POINTS)?,
            find_solids: device.compile(&FIND_SOLIDS)?,
            finish_long_shapes: device.compile(&FINISH_LONG_SHAPES)?,
            sort: Sort::new(device)?,
            pool: TreePool::new(device)?,
            keys: Buffer::new(device, "gridworks.raygrid.shape_keys")?,
            queue: Buffer::new(device, "gridworks.raygrid.shape_queue")?,
            summary: Buffer::new(device, "gridworks.raygrid.shape_summary")?,
            queries: Buffer::new(device, "gridworks.raygrid.shape_queries")?,
            outcomes: Buffer::new(device, "gridworks.raygrid.shape_outcomes")?,
        })
    }

    /// The most queries in one [`ShapeBatch`]: as many as one buffer holds, up to 2^27.
    pub fn max_queries(&self) -> usize {
        Buffer::<D, ShapeQuery>::max_capacity(&self.device).min(MAX_QUERIES)
    }

    /// The one [`ShapeSummary`] of the batch that was recorded last.
    pub fn summary(&self) -> &Buffer<D, ShapeSummary> {
        &self.summary
    }

    /// Records one batch. `scene` must have been updated to the scene of `shapes`. Any number of
    /// batches can go into one submission.
    ///
    /// Each rigid mesh's tree is built as `shapes` says, and uploaded, when it first appears.
    ///
    /// # Errors
    /// If the batch has more than [`Self::max_queries`], its buffers do not hold them, `scene`
    /// holds another scene, or the device has no room for the trees or the scratch space.
    pub fn record(
        &mut self,
        recorder: &mut impl Recorder<D>,
        scene: &GpuScene<D>,
        shapes: SceneShapes,
        batch: &ShapeBatch<D>,
    ) -> Result<(), RayGridError> {
        if !scene.holds(shapes.scene()) {
            return Err(RayGridError::OtherScene);
        }
        let params = self.check_batch(batch)?;
        let max_count = params.queries.max_count;
        let first_counter = 2 * max_count;
        self.pool.update(shapes)?;
        self.queue
            .reserve((first_counter + COUNTER_COUNT) as usize)?;

        let queue = &*self.queue;
        let counted_at = |word| Count::Indirect {
            storage: queue,
            word: first_counter + word,
            max: max_count,
        };
        let query_count = match batch.queries.count {
            Count::Known(count) => Count::Known(count),
            Count::Indirect { .. } => counted_at(QUERY_COUNT_WORD),
        };
        let buffers = [batch.queries.count_storage(), queue];
        recorder.launch(&self.begin_shapes, 1, &params, &buffers);

        if params.is_sorted == 1 {
            self.keys.reserve(max_count as usize)?;
            let buffers = [batch.queries.storage, &self.keys, queue];
            recorder.launch(&self.measure_shapes, query_count, &params, &buffers);
            recorder.launch(&self.write_shape_keys, query_count, &params, &buffers);
            let sort = &mut self.sort;
            sort.record(recorder, &self.keys, &self.queue, batch.queries.count)?;
        }

        let [tree, placements, _, cells, _] = scene.buffers();
        let buffers = [
            tree,
            placements,
            &self.pool.rows,
            cells,
            &self.pool.meshes,
            batch.queries.storage,
            batch.outcomes,
            queue,
        ];
        recorder.launch(&self.find_points, query_count, &params, &buffers);
        recorder.launch(&self.find_solids, query_count, &params, &buffers);
        // A cast that starts sunk in a surface takes two searches.
        for _ in 0..2 {
            let long_count = counted_at(LONG_COUNT_WORD);
            recorder.launch(&self.finish_long_shapes, long_count, &params, &buffers);
        }

        let summary_offset = Buffer::<D, u32>::bytes_of((first_counter + SUMMARY_WORD) as usize);
        let summary_bytes = self.summary.capacity_bytes();
        recorder.copy_range(queue, summary_offset, &self.summary, 0, summary_bytes);
        Ok(())
    }

    /// Checks a batch's buffers, and describes its queries for the kernels.
    fn check_batch(&self, batch: &ShapeBatch<D>) -> Result<ShapeParams, RayGridError> {
        let count = batch.queries.count.max() as usize;
        let limit = self.max_queries();
        if count > limit {
            return Err(RayGridError::TooManyShapeQueries { count, limit });
        }
        let label = "the batch's queries";
        let queries = batch.queries.params::<ShapeQuery>(&self.device, label)?;
        Buffer::<D, ShapeOutcome>::check_room("the batch's outcomes", batch.outcomes, count)?;
        Ok(ShapeParams {
            queries,
            is_sorted: u32::from(queries.max_count >= MIN_SORTED_QUERIES),
        })
    }

    /// Uploads any number of queries, answers them in as many batches as the device needs, and
    /// waits for their outcomes.
    ///
    /// # Errors
    /// If `scene` holds another scene than that of `shapes`, or the device fails or runs out of
    /// memory.
    pub fn find(
        &mut self,
        scene: &GpuScene<D>,
        shapes: SceneShapes,
        queries: &[ShapeQuery],
    ) -> Result<Vec<ShapeOutcome>, RayGridError> {
        // `record` borrows the whole caster, so these are moved out of it for the time being.
        let device = self.device.clone();
        let mut query_buffer = self.queries.take()?;
        let mut outcome_buffer = self.outcomes.take()?;

        let mut outcomes = Vec::with_capacity(queries.len());
        for piece in queries.chunks(self.max_queries()) {
            query_buffer.upload(piece)?;
            outcome_buffer.reserve(piece.len())?;
            let batch = ShapeBatch::new(&*query_buffer, &*outcome_buffer, piece.len());
            device.submit(|recorder| self.record(recorder, scene, shapes, &batch))?;
            outcomes.extend(outcome_buffer.read(piece.len())?);
        }

        self.queries = query_buffer;
        self.outcomes = outcome_buffer;
        Ok(outcomes)
    }
}
