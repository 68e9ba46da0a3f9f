//! The job's kernels and buffers on Bevy's GPU, and how a batch is cast with them.

use super::pieces::Pieces;
use crate::core::channel::Framed;
use crate::core::job::Job;
use crate::core::render::GpuState;
use crate::core::summaries::Summaries;
use crate::raygrid::moving::render::GpuTriangles;
use crate::raygrid::scene::{GpuRayScene, RayScene};
use crate::raygrid::work::BatchRequest;
use bevy::prelude::*;
use gridworks_formats::Cause;
use gridworks_gpu::{Buffer, GpuError, Readback, ReadbackData, WgpuDevice, WgpuRecorder};
use gridworks_raygrid::{
    BatchBuffers, CastSummary, GpuCaster, GpuScene, Outcome, RayGridError, TriangleCopier,
};

pub(super) struct GpuCasts {
    device: WgpuDevice,
    pub caster: GpuCaster<WgpuDevice>,
    pub scene: GpuScene<WgpuDevice>,
    pub triangles: GpuTriangles,
    pub pieces: Pieces<BatchBuffers<WgpuDevice>>,
    pub readback: Readback<BatchRequest>,
    /// What was left out of the rays in users' buffers.
    pub summaries: Summaries<CastSummary>,
}

impl GpuState for GpuCasts {
    const JOB: Job = Job::RayGrid;

    fn new(device: &WgpuDevice) -> Result<Self, Cause> {
        Ok(Self {
            device: device.clone(),
            caster: GpuCaster::new(device)?,
            scene: GpuScene::new(device)?,
            triangles: GpuTriangles::new(device),
            pieces: Pieces::new(),
            readback: Readback::new(device),
            summaries: Summaries::new(device),
        })
    }

    fn compile_kernels(device: &WgpuDevice) -> Result<(), Cause> {
        let mut casts = Self::new(device)?;
        casts.caster.compile_all()?;
        casts.scene.compile_all()?;
        TriangleCopier::new(device)?;
        Ok(())
    }

    /// Takes back the buffers that users were given, which also has the scene uploaded again.
    fn salvage(self, render_world: &mut World) {
        render_world.insert_resource(GpuRayScene::default());
    }
}

impl GpuCasts {
    /// Whether there are outcomes to wait for, or buffers to free.
    pub fn has_batches_under_way(&self) -> bool {
        self.readback.pending_count() > 0 || self.pieces.holds_buffers()
    }

    /// Uploads `scene`, and records the passes that give its moving targets their shapes.
    pub fn record_scene(
        &mut self,
        recorder: &mut WgpuRecorder,
        scene: &RayScene,
    ) -> Result<(), RayGridError> {
        self.triangles
            .record_update(recorder, &mut self.scene, scene)
    }

    /// Records the cast of a batch, and the copy that brings its outcomes back.
    pub fn record_batch(
        &mut self,
        recorder: &mut WgpuRecorder,
        request: &Framed<BatchRequest>,
    ) -> Result<(), RayGridError> {
        self.record_scene(recorder, &request.value.scene)?;

        let cast = request.value.as_cast();
        let parts = cast.pieces(self.caster.max_rays());
        let new_piece = || BatchBuffers::new(&self.device);
        let pieces = self.pieces.take(parts.clone().count(), new_piece)?;

        let mut sources = Vec::new();
        for (piece, part) in pieces.iter_mut().zip(parts) {
            let batch = piece.upload(&part)?;
            self.caster.record(recorder, &self.scene, &batch)?;
            let bytes = Buffer::<WgpuDevice, Outcome>::bytes_of(part.rays.len());
            sources.push((&**piece.outcomes(), bytes));
        }
        let context = request.value.clone();
        self.readback
            .request(recorder, request.frame, context, &sources)?;
        Ok(())
    }
}

/// Joins the outcomes of a batch's pieces. The CPU finishes any ray that the GPU has not.
pub(super) fn read_outcomes(data: &ReadbackData<BatchRequest>) -> Result<Vec<Outcome>, GpuError> {
    let mut outcomes = data.joined_parts()?;
    let request = &data.context;
    request.scene.finish(&request.as_cast(), &mut outcomes);
    Ok(outcomes)
}
