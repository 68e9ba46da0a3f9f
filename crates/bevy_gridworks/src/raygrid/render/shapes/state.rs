//! The kernels and buffers of shape queries on Bevy's GPU, and how a batch is recorded with them.

use crate::core::channel::Framed;
use crate::core::job::Job;
use crate::core::render::GpuState;
use crate::core::summaries::Summaries;
use crate::raygrid::render::pieces::Pieces;
use crate::raygrid::shapes::work::{ShapeRequest, shapes_of};
use gridworks_formats::Cause;
use gridworks_gpu::{Buffer, GpuError, Readback, ReadbackData, WgpuDevice, WgpuRecorder};
use gridworks_raygrid::{
    GpuScene, GpuShapeCaster, RayGridError, ShapeBatch, ShapeOutcome, ShapeQuery, ShapeSummary,
};

pub(super) struct GpuShapes {
    device: WgpuDevice,
    pub caster: GpuShapeCaster<WgpuDevice>,
    pub pieces: Pieces<PieceBuffers>,
    pub readback: Readback<ShapeRequest>,
    /// What was left out of the queries in users' buffers.
    pub summaries: Summaries<ShapeSummary>,
}

/// The buffers of as many queries of a batch as one recording can take.
pub(super) struct PieceBuffers {
    queries: Buffer<WgpuDevice, ShapeQuery>,
    outcomes: Buffer<WgpuDevice, ShapeOutcome>,
}

impl PieceBuffers {
    fn new(device: &WgpuDevice) -> Result<Self, GpuError> {
        Ok(Self {
            queries: Buffer::new(device, "gridworks.raygrid.shape_queries")?,
            outcomes: Buffer::new(device, "gridworks.raygrid.shape_outcomes")?,
        })
    }
}

impl GpuState for GpuShapes {
    const JOB: Job = Job::RayGrid;

    fn new(device: &WgpuDevice) -> Result<Self, Cause> {
        Ok(Self {
            device: device.clone(),
            caster: GpuShapeCaster::new(device)?,
            pieces: Pieces::new(),
            readback: Readback::new(device),
            summaries: Summaries::new(device),
        })
    }
}

impl GpuShapes {
    /// Whether there are outcomes to wait for, or buffers to free.
    pub fn has_batches_under_way(&self) -> bool {
        self.readback.pending_count() > 0 || self.pieces.holds_buffers()
    }

    /// Whether nothing is on its way back.
    pub fn is_idle(&self) -> bool {
        self.readback.pending_count() == 0 && !self.summaries.is_waiting()
    }

    /// Records a batch at `scene`, which holds the request's, and the copy that brings its outcomes
    /// back.
    pub fn record_batch(
        &mut self,
        recorder: &mut WgpuRecorder,
        scene: &GpuScene<WgpuDevice>,
        request: &Framed<ShapeRequest>,
    ) -> Result<(), RayGridError> {
        let shapes = shapes_of(&request.value.scene);
        let parts = request.value.queries.chunks(self.caster.max_queries());
        let new_piece = || PieceBuffers::new(&self.device);
        let pieces = self.pieces.take(parts.len(), new_piece)?;

        let mut sources = Vec::new();
        for (piece, queries) in pieces.iter_mut().zip(parts) {
            piece.queries.upload(queries)?;
            piece.outcomes.reserve(queries.len())?;
            let batch = ShapeBatch::new(&*piece.queries, &*piece.outcomes, queries.len());
            self.caster.record(recorder, scene, shapes, &batch)?;
            let bytes = Buffer::<WgpuDevice, ShapeOutcome>::bytes_of(queries.len());
            sources.push((&*piece.outcomes, bytes));
        }
        let context = request.value.clone();
        self.readback
            .request(recorder, request.frame, context, &sources)?;
        Ok(())
    }
}

/// Joins the outcomes of a batch's pieces. The CPU finishes any query that the GPU has not.
pub(super) fn read_outcomes(
    data: &ReadbackData<ShapeRequest>,
) -> Result<Vec<ShapeOutcome>, GpuError> {
    let mut outcomes = data.joined_parts()?;
    let request = &data.context;
    shapes_of(&request.scene).finish(&request.queries, &mut outcomes);
    Ok(outcomes)
}
