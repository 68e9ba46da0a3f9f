//! What comes out of a shape query: [`ShapeHit`] and [`ShapeOutcome`].
//!
//! `kernels/shapes/query.wgsl` is the GPU's twin.

use crate::error::RayGridError;
use crate::ray::{BAD_RAY, MISSED, UNFINISHED};
use bytemuck::{Pod, Zeroable};
use glam::Vec3;

/// Where a shape has met a triangle, or the closest point on one.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct ShapeHit {
    /// The point on the triangle, in world space.
    pub point: Vec3,
    /// How far a cast has moved its shape, or how far away the closest point is. It is 0 for an
    /// overlap.
    pub distance: f32,
    /// The unit vector that leads from the triangle towards the shape or the query's point. At an
    /// edge or a corner it is not the triangle's normal.
    pub normal: Vec3,
    /// How far the shape must move along `normal` to be clear of the triangle. It is 0 unless they
    /// overlap where the shape starts.
    pub depth: f32,
    /// The weights of the triangle's second and third corner in `point`.
    pub barycentrics: [f32; 2],
    /// The index of the triangle in its mesh.
    pub triangle: u32,
    /// The index of the instance in the scene.
    pub instance: u32,
}

/// What a batch gives for each shape query. Read it with [`Self::hit`].
///
/// In a buffer it is the 12 words of a [`ShapeHit`], in their order. Without a hit they are zero,
/// but for `triangle`: 2^32 - 1 for a miss, 2^32 - 2 for a bad query and 2^32 - 3 for an
/// unfinished one.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct ShapeOutcome(ShapeHit);

impl ShapeOutcome {
    pub(super) fn new(result: Result<Option<ShapeHit>, RayGridError>) -> Self {
        let reason = match result {
            Ok(Some(hit)) => return Self(hit),
            Ok(None) => MISSED,
            Err(_) => BAD_RAY,
        };
        Self(ShapeHit {
            triangle: reason,
            ..ShapeHit::zeroed()
        })
    }

    /// The query's hit, or `None` if it hit nothing.
    ///
    /// # Errors
    /// [`RayGridError::BadShapeQuery`] if the query was not valid, and
    /// [`RayGridError::UnfinishedShapeQuery`] if a GPU's driver ended its search early.
    #[inline]
    pub fn hit(&self) -> Result<Option<ShapeHit>, RayGridError> {
        match self.0.triangle {
            UNFINISHED => Err(RayGridError::UnfinishedShapeQuery),
            BAD_RAY => Err(RayGridError::BadShapeQuery),
            MISSED => Ok(None),
            _ => Ok(Some(self.0)),
        }
    }

    pub(super) fn is_unfinished(&self) -> bool {
        self.0.triangle == UNFINISHED
    }
}
