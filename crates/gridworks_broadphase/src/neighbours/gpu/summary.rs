//! What an index on a GPU, and the queries since it was built, have had to leave out.

use crate::neighbours::error::NeighbourError;
use crate::neighbours::results::QueryFaults;
use bytemuck::{Pod, Zeroable};

/// The faults of a build on a GPU, and of all queries since, those in your own kernels included.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
pub struct NeighbourSummary {
    /// How many points were left out because their position is not valid.
    pub invalid_point_count: u32,
    /// The lowest index of such a point, inverted so that a cleared word starts a maximum.
    pub(super) inverted_first_invalid: u32,
    /// By how much a stored count of points was above its maximum.
    pub excess_point_count: u32,
    /// By how much a batch's stored count of queries was above its maximum.
    pub excess_query_count: u32,
    /// How many queries had a position that is not valid, or a radius or a k past its limit.
    pub invalid_query_count: u32,
    /// How many queries have stopped at the cap on their work.
    pub capped_count: u32,
    /// How many queries of batches have more neighbours within their radius than fit.
    pub overfull_count: u32,
}

impl NeighbourSummary {
    /// Checks that every point is in the index, and that every query has all of its neighbours.
    ///
    /// # Errors
    /// With the first fault that it has counted.
    pub fn check(&self) -> Result<(), NeighbourError> {
        let excess_count = self.excess_point_count.max(self.excess_query_count);
        if excess_count > 0 {
            return Err(NeighbourError::CountAboveMax { excess_count });
        }
        if self.invalid_point_count > 0 {
            return Err(NeighbourError::InvalidPoints {
                count: self.invalid_point_count,
                first: !self.inverted_first_invalid,
            });
        }
        let faults = QueryFaults {
            invalid_count: self.invalid_query_count,
            capped_count: self.capped_count,
            overfull_count: self.overfull_count,
        };
        faults.check()
    }
}
