//! Records batches on any GPU: Bevy's, or one of the job's own.

use super::work::{BatchRequest, Points};
use crate::broadphase::spare_lists::ReusedLists;
use gridworks_broadphase::neighbours::{
    BatchOutput, GpuNeighbours, IndexSettings, MAX_TESTS, Neighbour, NeighbourCount,
    NeighbourError, Neighbourhoods, PointSlices, QuerySlices,
};
use gridworks_gpu::{Buffer, BufferSlice, Device, ReadRanges, Recorder};
use std::sync::{Arc, Weak};

pub(super) struct GpuBatches<D: Device> {
    pub device: D,
    index: GpuNeighbours<D>,
    neighbours: Buffer<D, Neighbour>,
    counts: Buffer<D, NeighbourCount>,
    /// The points that the index holds.
    indexed: Weak<Points>,
}

impl<D: Device> GpuBatches<D> {
    pub fn new(device: &D) -> Result<Self, NeighbourError> {
        Ok(Self {
            device: device.clone(),
            index: GpuNeighbours::new(device)?,
            neighbours: Buffer::new(device, "gridworks.broadphase.neighbours")?,
            counts: Buffer::new(device, "gridworks.broadphase.neighbour_counts")?,
            indexed: Weak::new(),
        })
    }

    /// Records a batch of at least one point. Read back its [results](Self::results) before the
    /// next one.
    pub fn record(
        &mut self,
        recorder: &mut impl Recorder<D>,
        request: &BatchRequest,
    ) -> Result<(), NeighbourError> {
        // After an error, the passes of the build may never be submitted.
        let indexed = std::mem::take(&mut self.indexed);
        let point_count = request.points.centers.len();
        self.neighbours
            .reserve(point_count * request.search.k as usize)?;
        self.counts.reserve(point_count)?;
        if indexed.as_ptr() != Arc::as_ptr(&request.points) {
            self.record_build(recorder, &request.points)?;
        }

        // The inputs' buffers are new each time, since several batches may share a submission.
        let masks =
            Buffer::from_slice(&self.device, "gridworks.broadphase.masks", &request.masks())?;
        let queries = QuerySlices {
            positions: None,
            masks: Some(BufferSlice::new(&*masks, point_count as u32)),
        };
        let output = BatchOutput {
            neighbours: &*self.neighbours,
            counts: &*self.counts,
        };
        self.index
            .record_batch(recorder, request.search.batch(), queries, output)?;
        self.indexed = Arc::downgrade(&request.points);
        Ok(())
    }

    fn record_build(
        &mut self,
        recorder: &mut impl Recorder<D>,
        points: &Points,
    ) -> Result<(), NeighbourError> {
        let device = &self.device;
        let centers = Buffer::from_slice(device, "gridworks.broadphase.centers", &points.centers)?;
        let layers = Buffer::from_slice(device, "gridworks.broadphase.layers", &points.layers)?;
        let count = points.centers.len() as u32;
        let slices = PointSlices {
            positions: BufferSlice::new(&*centers, count),
            layers: Some(BufferSlice::new(&*layers, count)),
            is_2d: false,
        };
        let settings = IndexSettings::default().with_max_tests(MAX_TESTS);
        self.index.record_build(recorder, slices, settings)
    }

    /// Where the neighbours of the last batch lie, and then its counts.
    pub fn results(&self, request: &BatchRequest) -> ReadRanges<'_, D> {
        let point_count = request.points.centers.len();
        let place_count = point_count * request.search.k as usize;
        vec![
            (
                &*self.neighbours,
                0..Buffer::<D, Neighbour>::bytes_of(place_count),
            ),
            (
                &*self.counts,
                0..Buffer::<D, NeighbourCount>::bytes_of(point_count),
            ),
        ]
    }
}

/// The lists from the words of a batch's results. It returns `None` if a clump has stopped any
/// query early, which leaves the batch to the CPU.
pub(super) fn exact_lists(k: u32, mut parts: Vec<Vec<u32>>) -> Option<ReusedLists> {
    let counts: Vec<NeighbourCount> = parts.pop()?.into_iter().map(NeighbourCount).collect();
    if counts.iter().any(|count| count.is_capped()) {
        return None;
    }
    let neighbours = match bytemuck::try_cast_vec(parts.pop()?) {
        Ok(neighbours) => neighbours,
        Err((_, words)) => bytemuck::pod_collect_to_vec(&words),
    };
    Some(Neighbourhoods::from_gpu(k, neighbours, counts).ok()?.into())
}
