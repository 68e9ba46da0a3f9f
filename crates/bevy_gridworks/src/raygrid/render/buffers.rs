//! The casts of users' buffers, whose hits stay on the GPU.

use super::extract::ExtractedCasts;
use super::state::GpuCasts;
use crate::core::errors::BufferError;
use crate::core::job::Job;
use crate::core::render::{GpuRecorder, GpuSlot};
use crate::core::reports::Reports;
use crate::core::summaries::Summary;
use crate::core::user_buffers::{ResolvedIndirect, ResolvedSlice, Resolver, UserBuffers};
use crate::raygrid::batch::BufferRays;
use crate::raygrid::scene::GpuRayScene;
use crate::raygrid::work::hit_query;
use bevy::prelude::*;
use bevy::render::render_resource::Buffer;
use gridworks_gpu::WgpuRecorder;
use gridworks_raygrid::{
    BackFaces, Batch, CastSummary, HitQuery, Outcome, Ray, RayFilter, RayGridError,
};

/// A [`BufferRays`] whose buffers have been found and checked.
struct ResolvedCast {
    rays: ResolvedSlice,
    hits: Buffer,
    indirect: Option<ResolvedIndirect>,
    query: HitQuery,
    layers: u32,
    filters: Option<ResolvedSlice>,
    back_faces: BackFaces,
}

impl ResolvedCast {
    fn new(cast: &BufferRays, mut resolver: Resolver) -> Result<Self, BufferError> {
        let rays = resolver.input::<Ray>("rays", &cast.rays)?;
        let filters =
            resolver.input_beside::<RayFilter>("filters", cast.filters.as_ref(), &rays)?;
        let hits = resolver.output::<Outcome>("hits", &cast.hits, rays.max_count())?;
        Ok(Self {
            rays,
            hits,
            indirect: resolver.optional_indirect(cast.indirect.as_ref())?,
            query: hit_query(cast.any_hit),
            layers: cast.layers.0,
            filters,
            back_faces: cast.back_faces.into(),
        })
    }

    fn record(
        &self,
        casts: &mut GpuCasts,
        recorder: &mut WgpuRecorder,
        entity: Entity,
    ) -> Result<(), RayGridError> {
        let rays = self.rays.as_slice();
        let batch = Batch {
            query: self.query,
            layers: self.layers,
            filters: self.filters.as_ref().map(ResolvedSlice::as_slice),
            back_faces: self.back_faces,
            ..Batch::from_slice(rays, &*self.hits)
        };
        casts.caster.record(recorder, &casts.scene, &batch)?;
        if let Some(indirect) = &self.indirect {
            indirect.record(recorder, rays.count)?;
        }
        let summary = casts.caster.summary();
        casts.summaries.request(recorder, entity, summary, ())?;
        Ok(())
    }
}

impl Summary for CastSummary {
    const JOB: Job = Job::RayGrid;
    type Fault = RayGridError;
    type Limits = ();

    fn fault(self, (): ()) -> Option<RayGridError> {
        self.check().err()
    }
}

/// A run condition: whether there is a cast, or the summary of an earlier one is on its way.
pub(super) fn has_buffers_to_cast(
    extracted: Res<ExtractedCasts>,
    slot: Res<GpuSlot<GpuCasts>>,
) -> bool {
    let is_waiting = slot.get().is_some_and(|casts| casts.summaries.is_waiting());
    is_waiting || !extracted.0.is_empty()
}

pub(super) fn cast_buffers(
    mut gpu: GpuRecorder<GpuCasts>,
    mut buffers: UserBuffers,
    extracted: Res<ExtractedCasts>,
    scene: Res<GpuRayScene>,
    reports: Res<Reports>,
) {
    // An upload that has failed has been reported.
    let has_scene = scene.buffers().is_some();
    if has_scene {
        for (entity, cast) in &extracted.0 {
            let resolved = ResolvedCast::new(cast, buffers.resolver());
            let Some(cast) = buffers.accept(Job::RayGrid, *entity, resolved) else {
                continue;
            };
            let recorded = gpu.record(|casts, recorder| cast.record(casts, recorder, *entity));
            if let Some(Err(error)) = recorded {
                reports.error(Job::RayGrid, *entity, error);
            }
        }
    }
    if let Some(casts) = gpu.state() {
        casts.summaries.report(&reports);
    }
}
