//! The shape queries in users' buffers, whose hits stay on the GPU.

use super::extract::ExtractedShapes;
use super::state::GpuShapes;
use crate::core::errors::BufferError;
use crate::core::job::Job;
use crate::core::render::{GpuRecorder, GpuSlot};
use crate::core::reports::Reports;
use crate::core::summaries::Summary;
use crate::core::user_buffers::{ResolvedIndirect, ResolvedSlice, Resolver, UserBuffers};
use crate::raygrid::render::extract::ExtractedScene;
use crate::raygrid::render::state::GpuCasts;
use crate::raygrid::scene::{GpuRayScene, RayScene};
use crate::raygrid::shapes::components::BufferShapes;
use crate::raygrid::shapes::work::shapes_of;
use bevy::prelude::*;
use bevy::render::render_resource::Buffer;
use gridworks_gpu::WgpuRecorder;
use gridworks_raygrid::{RayGridError, ShapeBatch, ShapeOutcome, ShapeQuery, ShapeSummary};

/// A [`BufferShapes`] whose buffers have been found and checked.
struct ResolvedShapes {
    entity: Entity,
    queries: ResolvedSlice,
    hits: Buffer,
    indirect: Option<ResolvedIndirect>,
}

impl ResolvedShapes {
    fn new(
        entity: Entity,
        asked: &BufferShapes,
        mut resolver: Resolver,
    ) -> Result<Self, BufferError> {
        let queries = resolver.input::<ShapeQuery>("queries", &asked.queries)?;
        let hits = resolver.output::<ShapeOutcome>("hits", &asked.hits, queries.max_count())?;
        Ok(Self {
            entity,
            queries,
            hits,
            indirect: resolver.optional_indirect(asked.indirect.as_ref())?,
        })
    }

    fn record(
        &self,
        casts: &GpuCasts,
        shapes: &mut GpuShapes,
        recorder: &mut WgpuRecorder,
        scene: &RayScene,
    ) -> Result<(), RayGridError> {
        let batch = ShapeBatch {
            queries: self.queries.as_slice(),
            outcomes: &*self.hits,
        };
        let caster = &mut shapes.caster;
        caster.record(recorder, &casts.scene, shapes_of(scene), &batch)?;
        if let Some(indirect) = &self.indirect {
            indirect.record(recorder, batch.queries.count)?;
        }
        let summaries = &mut shapes.summaries;
        Ok(summaries.request(recorder, self.entity, caster.summary(), ())?)
    }
}

impl Summary for ShapeSummary {
    const JOB: Job = Job::RayGrid;
    type Fault = RayGridError;
    type Limits = ();

    fn fault(self, (): ()) -> Option<RayGridError> {
        self.check().err()
    }
}

/// A run condition: whether there are queries, or the summary of earlier ones is on its way.
pub(super) fn has_buffers_to_answer(
    extracted: Res<ExtractedShapes>,
    slot: Res<GpuSlot<GpuShapes>>,
) -> bool {
    let state = slot.get();
    state.is_some_and(|shapes| shapes.summaries.is_waiting() || !extracted.0.is_empty())
}

pub(super) fn answer_buffers(
    mut gpu: GpuRecorder<GpuCasts>,
    mut slot: ResMut<GpuSlot<GpuShapes>>,
    mut buffers: UserBuffers,
    extracted: Res<ExtractedShapes>,
    extracted_scene: Res<ExtractedScene>,
    gpu_scene: Res<GpuRayScene>,
    reports: Res<Reports>,
) {
    let Some(shapes) = slot.get_mut() else {
        return;
    };
    // An upload that has failed has been reported.
    let has_scene = gpu_scene.buffers().is_some();
    if has_scene {
        for (entity, asked) in &extracted.0 {
            let resolved = ResolvedShapes::new(*entity, asked, buffers.resolver());
            let Some(resolved) = buffers.accept(Job::RayGrid, *entity, resolved) else {
                continue;
            };
            let scene = &extracted_scene.scene;
            let recorded =
                gpu.record(|casts, recorder| resolved.record(casts, shapes, recorder, scene));
            if let Some(Err(error)) = recorded {
                reports.error(Job::RayGrid, *entity, error);
            }
        }
    }
    shapes.summaries.report(&reports);
}
