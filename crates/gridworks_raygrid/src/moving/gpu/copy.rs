//! Packs the triangles in a caller's buffers for a readback: [`TriangleCopier`].

use super::input::{BufferTriangles, TriangleSummary};
use super::sources::COPY_CORNERS;
use crate::error::RayGridError;
use crate::moving::pose::is_within_limit;
use glam::Vec3;
use gridworks_gpu::{Buffer, Device, Recorder};
use std::sync::Arc;

/// A copy starts with the count of corners that the caller has asked for.
const HEADER_WORDS: usize = 1;

const WORDS_PER_CORNER: usize = 3;

/// Copies triangles from buffers of any layout and usage into one that can be read back, for casts
/// on the CPU.
pub struct TriangleCopier<D: Device> {
    device: D,
    copy_corners: D::Kernel,
    copy: Buffer<D, u32>,
}

impl<D: Device> TriangleCopier<D> {
    /// Builds the kernel.
    ///
    /// # Errors
    /// If the device refuses it, or cannot allocate a buffer.
    pub fn new(device: &D) -> Result<Self, RayGridError> {
        Ok(Self {
            device: device.clone(),
            copy_corners: device.compile(&COPY_CORNERS)?,
            copy: Buffer::new(device, "gridworks.raygrid.triangle_copy")?,
        })
    }

    /// Records a copy, which lasts until the next. It returns how many of [`Self::words`] to read
    /// back, for [`TriangleCopy::from_words`].
    ///
    /// # Errors
    /// If the triangles fail their [check](BufferTriangles::check), or the device has no room.
    pub fn record(
        &mut self,
        recorder: &mut impl Recorder<D>,
        triangles: &BufferTriangles<D>,
    ) -> Result<usize, RayGridError> {
        let params = triangles.params(&self.device)?;
        let corner_capacity = params.corners.max_count;
        let word_count = HEADER_WORDS + WORDS_PER_CORNER * corner_capacity as usize;
        self.copy.reserve(word_count)?;

        let corners = triangles.corners();
        let buffers = [
            triangles.vertices.storage,
            corners.storage,
            corners.count_storage(),
            &self.copy,
        ];
        let lane_count = corner_capacity.max(1);
        recorder.launch(&self.copy_corners, lane_count, &params, &buffers);
        Ok(word_count)
    }

    /// The buffer that takes the copies.
    pub fn words(&self) -> &Buffer<D, u32> {
        &self.copy
    }
}

/// The triangles that a [`TriangleCopier`] has copied.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TriangleCopy {
    /// The triangles, for [`MovingMesh::from_triangles`](crate::MovingMesh::from_triangles). A
    /// corner whose index names no vertex is NaN.
    pub triangles: Arc<[[Vec3; 3]]>,
    /// What was left out, and how many of the triangles cannot be hit.
    pub summary: TriangleSummary,
}

impl TriangleCopy {
    /// Unpacks the words that were read back.
    pub fn from_words(words: &[u32]) -> Self {
        let Some((&wanted_count, corner_words)) = words.split_first() else {
            return Self::default();
        };
        let corner_count = (wanted_count as usize).min(corner_words.len() / WORDS_PER_CORNER);
        let triangle_words = &corner_words[..corner_count / 3 * 3 * WORDS_PER_CORNER];
        let triangles: &[[Vec3; 3]] = bytemuck::cast_slice(triangle_words);

        let is_good = |corner: Vec3| is_within_limit(corner.into());
        let is_bad = |corners: &&[Vec3; 3]| !corners.iter().copied().all(is_good);
        let summary = TriangleSummary {
            excess_count: wanted_count - corner_count as u32,
            bad_count: triangles.iter().filter(is_bad).count() as u32,
        };
        Self {
            triangles: triangles.into(),
            summary,
        }
    }
}
