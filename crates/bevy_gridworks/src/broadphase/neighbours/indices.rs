//! The indices in the render world, and how one is built from a user's buffers.

use super::components::{BufferNeighbourBatch, BufferNeighbours};
use crate::core::errors::BufferError;
use crate::core::job::Job;
use crate::core::render::GpuState;
use crate::core::summaries::{Summaries, Summary};
use crate::core::user_buffers::{ResolvedSlice, Resolver};
use bevy::ecs::entity::EntityHashMap;
use bevy::platform::collections::hash_map::Entry;
use bevy::prelude::*;
use bevy::render::render_resource::Buffer;
use gridworks_broadphase::neighbours::{
    BatchOutput, GpuNeighbours, INDEX_BUFFER_COUNT, IndexSettings, Neighbour, NeighbourBatch,
    NeighbourCount, NeighbourError, NeighbourSummary, PointSlices, QuerySlices,
};
use gridworks_formats::Cause;
use gridworks_gpu::{GpuError, WgpuDevice, WgpuRecorder, wgpu};

/// A [`BufferNeighbours`] whose buffers have been found and checked.
pub(super) struct ResolvedIndex {
    positions: ResolvedSlice,
    layers: Option<ResolvedSlice>,
    is_2d: bool,
    settings: IndexSettings,
    batch: Option<ResolvedBatch>,
}

struct ResolvedBatch {
    batch: NeighbourBatch,
    positions: Option<ResolvedSlice>,
    masks: Option<ResolvedSlice>,
    neighbours: Buffer,
    counts: Buffer,
}

impl ResolvedIndex {
    pub fn new(index: &BufferNeighbours, mut resolver: Resolver) -> Result<Self, BufferError> {
        let axis_count = if index.is_2d { 2 } else { 3 };
        let position_bytes = axis_count * size_of::<f32>() as u32;
        let positions = resolver.input_of_size("positions", &index.positions, position_bytes)?;
        let layers = resolver.input_beside::<u32>("layers", index.layers.as_ref(), &positions)?;
        let batch = index.batch.as_ref();
        let batch =
            batch.map(|batch| ResolvedBatch::new(batch, &positions, position_bytes, resolver));
        Ok(Self {
            batch: batch.transpose()?,
            positions,
            layers,
            is_2d: index.is_2d,
            settings: index.settings,
        })
    }
}

impl ResolvedBatch {
    fn new(
        batch: &BufferNeighbourBatch,
        points: &ResolvedSlice,
        position_bytes: u32,
        mut resolver: Resolver,
    ) -> Result<Self, BufferError> {
        let mut positions = None;
        if let Some(slice) = &batch.positions {
            positions = Some(resolver.input_of_size("batch.positions", slice, position_bytes)?);
        }
        let queries = positions.as_ref().unwrap_or(points);
        let masks = resolver.input_beside::<u32>("batch.masks", batch.masks.as_ref(), queries)?;

        let query_count = queries.max_count().max(1);
        let place_count = query_count.saturating_mul(batch.batch.k);
        Ok(Self {
            batch: batch.batch,
            positions,
            masks,
            neighbours: resolver.output::<Neighbour>(
                "neighbours",
                &batch.neighbours,
                place_count,
            )?,
            counts: resolver.output::<NeighbourCount>("counts", &batch.counts, query_count)?,
        })
    }

    fn record(
        &self,
        index: &GpuNeighbours<WgpuDevice>,
        recorder: &mut WgpuRecorder,
    ) -> Result<(), NeighbourError> {
        let queries = QuerySlices {
            positions: self.positions.as_ref().map(ResolvedSlice::as_slice),
            masks: self.masks.as_ref().map(ResolvedSlice::as_slice),
        };
        let output = BatchOutput::<WgpuDevice> {
            neighbours: &self.neighbours,
            counts: &self.counts,
        };
        index.record_batch(recorder, self.batch, queries, output)
    }
}

struct Index {
    gpu: GpuNeighbours<WgpuDevice>,
    /// Whether it has been built in this frame.
    is_current: bool,
}

/// The index of each entity that has a [`BufferNeighbours`].
pub(super) struct GpuIndices {
    device: WgpuDevice,
    indices: EntityHashMap<Index>,
    pub summaries: Summaries<NeighbourSummary>,
}

impl GpuState for GpuIndices {
    const JOB: Job = Job::Broadphase;

    fn new(device: &WgpuDevice) -> Result<Self, Cause> {
        // The device keeps the kernels, so no entity's index will have to compile them.
        GpuNeighbours::new(device)?;
        Ok(Self {
            device: device.clone(),
            indices: EntityHashMap::new(),
            summaries: Summaries::new(device),
        })
    }
}

impl GpuIndices {
    /// Whether there is an index, or the summary of an earlier one is on its way.
    pub fn is_busy(&self) -> bool {
        !self.indices.is_empty() || self.summaries.is_waiting()
    }

    /// Asks for the last frame's summaries, and drops each index that was not built in it.
    ///
    /// That waits until now, because a user's queries may come at any time in a frame.
    pub fn begin_frame(&mut self, recorder: &mut WgpuRecorder) -> Result<(), GpuError> {
        self.indices
            .retain(|_, index| std::mem::take(&mut index.is_current));
        for (&entity, index) in &self.indices {
            self.summaries
                .request(recorder, entity, index.gpu.summary(), ())?;
        }
        Ok(())
    }

    /// Records a build of the index of `entity`, and its batch.
    pub fn record(
        &mut self,
        recorder: &mut WgpuRecorder,
        entity: Entity,
        resolved: &ResolvedIndex,
    ) -> Result<(), NeighbourError> {
        let index = match self.indices.entry(entity) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert(Index {
                gpu: GpuNeighbours::new(&self.device)?,
                is_current: false,
            }),
        };
        let points = PointSlices {
            positions: resolved.positions.as_slice(),
            layers: resolved.layers.as_ref().map(ResolvedSlice::as_slice),
            is_2d: resolved.is_2d,
        };

        let was_current = std::mem::take(&mut index.is_current);
        if was_current {
            index
                .gpu
                .record_rebuild(recorder, points, resolved.settings)?;
        } else {
            index
                .gpu
                .record_build(recorder, points, resolved.settings)?;
        }
        if let Some(batch) = &resolved.batch {
            batch.record(&index.gpu, recorder)?;
        }
        index.is_current = true;
        Ok(())
    }

    /// The buffers of the index of `entity`, if that has been built in this frame.
    pub fn buffers(&self, entity: Entity) -> Option<[&wgpu::Buffer; INDEX_BUFFER_COUNT]> {
        let index = self.indices.get(&entity).filter(|index| index.is_current)?;
        index.gpu.buffers()
    }
}

impl Summary for NeighbourSummary {
    const JOB: Job = Job::Broadphase;
    type Fault = NeighbourError;
    type Limits = ();

    fn fault(self, _limits: ()) -> Option<NeighbourError> {
        self.check().err()
    }
}
