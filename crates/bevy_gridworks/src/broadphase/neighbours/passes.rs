//! Builds the indices in the render graph, and hands them to users' passes.

use super::components::BufferNeighbours;
use super::extract::ExtractedIndices;
use super::indices::{GpuIndices, ResolvedIndex};
use crate::core::job::Job;
use crate::core::render::{GpuRecorder, GpuSlot};
use crate::core::reports::Reports;
use crate::core::user_buffers::UserBuffers;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use bevy::render::render_resource::binding_types::{
    storage_buffer_read_only_sized, storage_buffer_sized,
};
use bevy::render::render_resource::{
    BindGroup, BindGroupEntries, BindGroupLayoutDescriptor, BindGroupLayoutEntries, Buffer,
    PipelineCache, ShaderStages,
};
use bevy::render::renderer::RenderContext;
use gridworks_broadphase::neighbours::{INDEX_BUFFER_COUNT, NeighbourError};

const LABEL: &str = "gridworks.neighbours.index";

/// Gives a system in the `RenderGraph` schedule the index of each [`BufferNeighbours`], by its
/// entity in the main world. Put that system after
/// [`BroadphaseSystems::IndexBuffers`](crate::broadphase::BroadphaseSystems).
///
/// Record your passes through [`Self::context`], and take no other `RenderContext`. They then stay
/// in order with each [rebuild](Self::rebuild).
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy::render::render_resource::{BindGroup, ComputePipeline};
/// # use bevy_gridworks::prelude::*;
/// #[derive(Resource)]
/// struct Solver {
///     index: Entity,
///     /// Its second bind group has `NeighbourPasses::bind_group_layout()`.
///     pipeline: ComputePipeline,
///     bodies: BindGroup,
/// }
///
/// fn solve(mut passes: NeighbourPasses, solver: Res<Solver>) {
///     for substep in 0..4 {
///         if substep == 2 {
///             passes.rebuild(solver.index);
///         }
///         let Some(index) = passes.bind_group(solver.index) else {
///             return;
///         };
///         let encoder = passes.context().command_encoder();
///         let mut pass = encoder.begin_compute_pass(&default());
///         pass.set_pipeline(&solver.pipeline);
///         pass.set_bind_group(0, &solver.bodies, &[]);
///         pass.set_bind_group(1, &index, &[]);
///         pass.dispatch_workgroups(1024, 1, 1);
///     }
/// }
/// ```
#[derive(SystemParam)]
pub struct NeighbourPasses<'w, 's> {
    gpu: GpuRecorder<'w, 's, GpuIndices>,
    buffers: UserBuffers<'w, 's>,
    extracted: Res<'w, ExtractedIndices>,
    cache: Res<'w, PipelineCache>,
}

impl<'w, 's> NeighbourPasses<'w, 's> {
    /// The layout of [`Self::bind_group`], for compute pipelines. `gridworks::neighbours` expects
    /// it as group 1, unless the shader def `NEIGHBOURS_GROUP` names another.
    pub fn bind_group_layout() -> BindGroupLayoutDescriptor {
        let read = storage_buffer_read_only_sized(false, None);
        let write = storage_buffer_sized(false, None);
        let entries =
            BindGroupLayoutEntries::sequential(ShaderStages::COMPUTE, (read, read, write));
        BindGroupLayoutDescriptor::new(LABEL, &entries)
    }

    /// What your own passes record with.
    pub fn context(&mut self) -> &mut RenderContext<'w, 's> {
        &mut self.gpu.context
    }

    /// The index of `entity`, for the rest of this frame. It is `None` while the component waits
    /// for a buffer or for its kernels, or has a fault that was reported.
    pub fn bind_group(&mut self, entity: Entity) -> Option<BindGroup> {
        let [items, words, summary] = self.buffers(entity)?;
        let entries = BindGroupEntries::sequential((
            items.as_entire_binding(),
            words.as_entire_binding(),
            summary.as_entire_binding(),
        ));
        let layout = self.cache.get_bind_group_layout(&Self::bind_group_layout());
        let device = self.gpu.context.render_device();
        Some(device.create_bind_group(LABEL, &layout, &entries))
    }

    /// The buffers of [`Self::bind_group`], for a group of your own. Bind them in order, from the
    /// binding that the shader def `NEIGHBOURS_BINDING` names. The last is written.
    pub fn buffers(&mut self, entity: Entity) -> Option<[Buffer; INDEX_BUFFER_COUNT]> {
        let buffers = self.gpu.state()?.buffers(entity)?;
        Some(buffers.map(|buffer| buffer.clone().into()))
    }

    /// Builds the index of `entity` again, from its points as the passes so far have left them, and
    /// answers its batch again. A fault is reported, and leaves no index for this frame.
    pub fn rebuild(&mut self, entity: Entity) {
        let Some(index) = self.extracted.0.get(&entity) else {
            return;
        };
        if let Err(error) = check_limits(index) {
            self.gpu.reports.error(Job::Broadphase, entity, error);
            return;
        }
        let resolved = ResolvedIndex::new(index, self.buffers.resolver());
        let Some(index) = self.buffers.accept(Job::Broadphase, entity, resolved) else {
            return;
        };
        let recorded = self
            .gpu
            .record(|indices, recorder| indices.record(recorder, entity, &index));
        if let Some(Err(error)) = recorded {
            self.gpu.reports.error(Job::Broadphase, entity, error);
        }
    }
}

/// A `k` past its limit is to be reported as that, and not as a buffer that is too short for it.
fn check_limits(index: &BufferNeighbours) -> Result<(), NeighbourError> {
    index.settings.check()?;
    match &index.batch {
        Some(batch) => index.settings.check_batch(batch.batch),
        None => Ok(()),
    }
}

pub(super) fn has_buffers_to_index(
    extracted: Res<ExtractedIndices>,
    slot: Res<GpuSlot<GpuIndices>>,
) -> bool {
    !extracted.0.is_empty() || slot.get().is_some_and(GpuIndices::is_busy)
}

pub(super) fn index_buffers(
    mut passes: NeighbourPasses,
    extracted: Res<ExtractedIndices>,
    reports: Res<Reports>,
) {
    // This comes first, so that an older summary cannot mend a fault of this frame.
    passes.gpu.record(|indices, recorder| {
        if let Err(error) = indices.begin_frame(recorder) {
            reports.error(Job::Broadphase, None, error);
        }
        indices.summaries.report(&reports);
    });
    for &entity in extracted.0.keys() {
        passes.rebuild(entity);
    }
}
