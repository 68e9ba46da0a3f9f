//! Triangles in the caller's GPU buffers, and what a build says of them.

use super::params::BuildParams;
use crate::error::RayGridError;
use crate::limits::MAX_TRIANGLES;
use bytemuck::{Pod, Zeroable};
use glam::Vec3;
use gridworks_gpu::{BufferSlice, Device};

/// Triangles in the caller's buffers, which are read in place, as a draw call would read them.
///
/// Three vertices make a triangle, or three indices if there are any. One or two that are left over
/// are ignored.
pub struct BufferTriangles<'a, D: Device> {
    /// The positions, of three `f32` each. With indices, the most that the count can be is used.
    pub vertices: BufferSlice<'a, D>,
    /// The `u32` indices of vertices.
    pub indices: Option<BufferSlice<'a, D>>,
}

impl<'a, D: Device> BufferTriangles<'a, D> {
    /// Triangles of three vertices each.
    pub fn new(vertices: BufferSlice<'a, D>) -> Self {
        Self {
            vertices,
            indices: None,
        }
    }

    /// Triangles of three indices each.
    pub fn indexed(vertices: BufferSlice<'a, D>, indices: BufferSlice<'a, D>) -> Self {
        Self {
            vertices,
            indices: Some(indices),
        }
    }

    /// Checks the slices, as recording does.
    ///
    /// # Errors
    /// If a buffer does not hold its slice, or there can be more than [`MAX_TRIANGLES`].
    pub fn check(&self, device: &D) -> Result<(), RayGridError> {
        self.params(device).map(drop)
    }

    /// The slice with three items for each triangle.
    pub(super) fn corners(&self) -> &BufferSlice<'a, D> {
        self.indices.as_ref().unwrap_or(&self.vertices)
    }

    /// The most triangles that there can be.
    pub(super) fn capacity(&self) -> u32 {
        self.corners().count.max() / 3
    }

    /// Checks the slices, and gives the parameters that describe them.
    pub(super) fn params(&self, device: &D) -> Result<BuildParams, RayGridError> {
        let count = self.capacity() as usize;
        if count > MAX_TRIANGLES {
            return Err(RayGridError::TooManyTriangles { count });
        }

        let label = "the triangles' vertices";
        let vertices = self.vertices.params::<Vec3>(device, label)?;
        let corners = match &self.indices {
            Some(indices) => indices.params::<u32>(device, "the triangles' indices")?,
            None => vertices,
        };
        Ok(BuildParams {
            vertices,
            corners,
            is_indexed: u32::from(self.indices.is_some()),
            ..BuildParams::default()
        })
    }
}

// Deriving these two would require `D: Copy`.
impl<D: Device> Clone for BufferTriangles<'_, D> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<D: Device> Copy for BufferTriangles<'_, D> {}

/// What was left out of some [`BufferTriangles`]. It is all zeros if nothing was.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
pub struct TriangleSummary {
    /// By how much a stored count of vertices or indices was above its maximum.
    pub excess_count: u32,
    /// How many triangles are not finite, lie too far out, or have an index that names no vertex.
    pub bad_count: u32,
}

impl TriangleSummary {
    /// Checks that every triangle can be hit.
    ///
    /// # Errors
    /// If a triangle was left out.
    pub fn check(self) -> Result<(), RayGridError> {
        let Self {
            excess_count,
            bad_count,
        } = self;
        if excess_count > 0 {
            return Err(RayGridError::CornersAboveMax { excess_count });
        }
        if bad_count > 0 {
            return Err(RayGridError::BadTriangles { bad_count });
        }
        Ok(())
    }
}
