//! The kernels and buffers of shape queries on Bevy's GPU, and how a batch is recorded with them.

use crate::core::channel::Framed;
use crate::core::job::Job;
use crate::core::render::GpuState;
use crate::core::summaries::Summaries;
use crate::raygrid::shapes::work::{ShapeRequest, shapes_of};
use gridworks_formats::Cause;
use gridworks_gpu::{Buffer, GpuError, Readback, ReadbackData, WgpuDevice, WgpuRecorder};
use gridworks_raygrid::{
    GpuScene, GpuShapeCaster, RayGridError, ShapeBatch, ShapeOutcome, ShapeQuery, ShapeSummary,
};

pub(super) struct GpuShapes {
    device: WgpuDevice,
    pub caster: GpuShapeCaster<WgpuDevice>,
    /// All of a frame's uploads land before any of its passes, so no two of its pieces share
    /// buffers.
    pieces: Vec<PieceBuffers>,
    /// How many of `pieces` this frame has used so far.
    used_piece_count: usize,
    pub readback: Readback<RecordedBatch>,
    /// What was left out of the queries in users' buffers.
    pub summaries: Summaries<ShapeSummary>,
}

/// The buffers of as many queries of a batch as one recording can take.
struct PieceBuffers {
    queries: Buffer<WgpuDevice, ShapeQuery>,
    outcomes: Buffer<WgpuDevice, ShapeOutcome>,
}

/// A batch whose outcomes are on their way back, with a part for each of its pieces.
pub(super) struct RecordedBatch {
    pub request: ShapeRequest,
    piece_count: usize,
}

impl GpuState for GpuShapes {
    const JOB: Job = Job::RayGrid;

    fn new(device: &WgpuDevice) -> Result<Self, Cause> {
        Ok(Self {
            device: device.clone(),
            caster: GpuShapeCaster::new(device)?,
            pieces: Vec::new(),
            used_piece_count: 0,
            readback: Readback::new(device),
            summaries: Summaries::new(device),
        })
    }
}

impl GpuShapes {
    /// Whether there are outcomes to wait for, or buffers to free.
    pub fn has_batches_under_way(&self) -> bool {
        self.readback.pending_count() > 0 || !self.pieces.is_empty()
    }

    /// Whether nothing is on its way back.
    pub fn is_idle(&self) -> bool {
        self.readback.pending_count() == 0 && !self.summaries.is_waiting()
    }

    /// Frees the buffers that the last frame has not used, and offers this frame the others.
    pub fn begin_frame(&mut self) {
        self.pieces.truncate(self.used_piece_count);
        self.used_piece_count = 0;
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
        let first_piece = self.used_piece_count;
        let queries_of_pieces = request.value.queries.chunks(self.caster.max_queries());
        for queries in queries_of_pieces.clone() {
            let index = self.fill_piece(queries)?;
            let piece = &self.pieces[index];
            let batch = ShapeBatch::new(&*piece.queries, &*piece.outcomes, queries.len());
            self.caster.record(recorder, scene, shapes, &batch)?;
        }

        let mut sources = Vec::new();
        for (piece, queries) in self.pieces[first_piece..].iter().zip(queries_of_pieces) {
            let bytes = Buffer::<WgpuDevice, ShapeOutcome>::bytes_of(queries.len());
            sources.push((&*piece.outcomes, bytes));
        }
        let recorded = RecordedBatch {
            request: request.value.clone(),
            piece_count: sources.len(),
        };
        self.readback
            .request(recorder, request.frame, recorded, &sources)?;
        Ok(())
    }

    /// Uploads `queries` to the next piece, and gives its index.
    fn fill_piece(&mut self, queries: &[ShapeQuery]) -> Result<usize, GpuError> {
        let index = self.used_piece_count;
        if index == self.pieces.len() {
            self.pieces.push(PieceBuffers {
                queries: Buffer::new(&self.device, "gridworks.raygrid.shape_queries")?,
                outcomes: Buffer::new(&self.device, "gridworks.raygrid.shape_outcomes")?,
            });
        }
        self.used_piece_count += 1;
        self.pieces[index].queries.upload(queries)?;
        self.pieces[index].outcomes.reserve(queries.len())?;
        Ok(index)
    }
}

/// Joins the outcomes of a batch's pieces. The CPU finishes any query that the GPU has not.
pub(super) fn read_outcomes(
    data: &ReadbackData<RecordedBatch>,
) -> Result<Vec<ShapeOutcome>, GpuError> {
    let mut outcomes = Vec::new();
    for piece in 0..data.context.piece_count {
        outcomes.append(&mut data.part(piece)?);
    }
    let request = &data.context.request;
    shapes_of(&request.scene).finish(&request.queries, &mut outcomes);
    Ok(outcomes)
}
