//! What can be asked of an index of points: one [`NeighbourQuery`], or a [`NeighbourBatch`].

use super::error::NeighbourError;
use super::limits::{MAX_COORDINATE, MAX_K, MAX_RADIUS, MIN_COORDINATE};
use glam::Vec3;

/// The layers of a point that has been given none: only the first.
pub const DEFAULT_LAYERS: u32 = 1;

/// Where one query looks, how far, and for which layers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct NeighbourQuery {
    /// The place from which distances are measured.
    pub position: Vec3,
    /// Only points at this distance or nearer count. It may be infinite.
    pub radius: f32,
    /// Only points in one of these layers count.
    pub mask: u32,
}

impl NeighbourQuery {
    /// A query for points in any layer, at any distance from `position`.
    pub fn at(position: Vec3) -> Self {
        Self {
            position,
            radius: f32::INFINITY,
            mask: u32::MAX,
        }
    }

    /// Sets how far the query looks.
    pub fn with_radius(mut self, radius: f32) -> Self {
        self.radius = radius;
        self
    }

    /// Sets the layers that the query looks for.
    pub fn with_mask(mut self, mask: u32) -> Self {
        self.mask = mask;
        self
    }
}

/// What a batch asks for each of its queries, on the CPU or on a GPU.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct NeighbourBatch {
    /// The most neighbours that a query gets, from 1 to [`MAX_K`]. They are always the nearest.
    pub k: u32,
    /// Only points at this distance or nearer count. It may be infinite.
    pub radius: f32,
    /// Only points in one of these layers count.
    pub mask: u32,
    /// Whether all points within the radius are wanted, so that a query with more than `k` is
    /// [marked](super::NeighbourCount::has_more) and reported.
    pub wants_all: bool,
}

impl NeighbourBatch {
    /// Asks for the `k` nearest points, at any distance.
    pub fn nearest(k: u32) -> Self {
        Self {
            k,
            radius: f32::INFINITY,
            mask: u32::MAX,
            wants_all: false,
        }
    }

    /// Asks for all points within `radius`, with room for `k` of them for each query.
    pub fn within(radius: f32, k: u32) -> Self {
        Self {
            k,
            radius,
            mask: u32::MAX,
            wants_all: true,
        }
    }

    /// Sets how far each query looks.
    pub fn with_radius(mut self, radius: f32) -> Self {
        self.radius = radius;
        self
    }

    /// Sets the layers that each query looks for.
    pub fn with_mask(mut self, mask: u32) -> Self {
        self.mask = mask;
        self
    }

    /// Checks the batch, as every back end does before it starts.
    ///
    /// # Errors
    /// If `k` or the radius is past its limit.
    pub fn check(&self) -> Result<(), NeighbourError> {
        if !(1..=MAX_K).contains(&self.k) {
            return Err(NeighbourError::BadK { k: self.k });
        }
        checked_radius(self.radius)?;
        Ok(())
    }

    /// How many neighbours a query must look for. One more than fit shows that there are more.
    pub(super) fn sought_count(&self) -> u32 {
        self.k + u32::from(self.wants_all)
    }
}

/// The finite radius that finds the same points as `radius`. It fails past the limit.
pub(super) fn checked_radius(radius: f32) -> Result<f32, NeighbourError> {
    if radius != f32::INFINITY && !(0.0..=MAX_RADIUS).contains(&radius) {
        return Err(NeighbourError::BadRadius { radius });
    }
    Ok(radius.min(MAX_RADIUS))
}

/// The position as every back end measures from it, or `None` if it is not valid.
#[inline]
pub(super) fn checked_position(position: Vec3) -> Option<Vec3> {
    let size = position.abs();
    if !size.cmple(Vec3::splat(MAX_COORDINATE)).all() {
        return None;
    }
    let is_tiny = size.cmplt(Vec3::splat(MIN_COORDINATE));
    Some(Vec3::select(is_tiny, Vec3::ZERO, position))
}
