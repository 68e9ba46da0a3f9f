//! The caller's buffers, which an index on a GPU reads and writes in place.

use gridworks_gpu::{BufferSlice, Device};

/// Points at any offset and stride in a GPU's buffers, with a count that may lie in one too.
pub struct PointSlices<'a, D: Device> {
    /// Three `f32` for each point, or two in 2D. Its count is that of the points.
    pub positions: BufferSlice<'a, D>,
    /// A `u32` for each point, with a bit for each layer that it is in. A point in none is not
    /// there at all, whatever its position. Without this, all are in the first layer.
    ///
    /// Its own count is not read: it needs room for as many items as there can be points.
    pub layers: Option<BufferSlice<'a, D>>,
    /// Whether positions, those of queries too, have only x and y.
    pub is_2d: bool,
}

impl<'a, D: Device> From<BufferSlice<'a, D>> for PointSlices<'a, D> {
    fn from(positions: BufferSlice<'a, D>) -> Self {
        Self {
            positions,
            layers: None,
            is_2d: false,
        }
    }
}

/// The queries of a batch on a GPU. By default, each point of the index is one.
pub struct QuerySlices<'a, D: Device> {
    /// A position for each query, of the same kind as the points'. With `None`, the queries are the
    /// index's own points, none of which is its own neighbour.
    pub positions: Option<BufferSlice<'a, D>>,
    /// A `u32` for each query, which narrows the batch's mask. A mask of 0 costs little.
    ///
    /// Its own count is not read: it needs room for as many items as there can be queries.
    pub masks: Option<BufferSlice<'a, D>>,
}

impl<D: Device> Default for QuerySlices<'_, D> {
    fn default() -> Self {
        Self {
            positions: None,
            masks: None,
        }
    }
}

/// Where a batch on a GPU writes. Each buffer is one of its own, with room for as many queries as
/// there can be.
pub struct BatchOutput<'a, D: Device> {
    /// `k` [`Neighbour`](crate::neighbours::Neighbour)s for each query, nearest first. Places that
    /// are left over hold [`Neighbour::NONE`](crate::neighbours::Neighbour::NONE).
    pub neighbours: &'a D::Storage,
    /// A [`NeighbourCount`](crate::neighbours::NeighbourCount) for each query.
    pub counts: &'a D::Storage,
}
