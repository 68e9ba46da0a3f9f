//! What a batch of shape queries on a GPU says of itself.

use crate::error::RayGridError;
use bytemuck::{Pod, Zeroable};

/// What was left out of a [`ShapeBatch`](crate::ShapeBatch). It is all zeros if nothing was.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
pub struct ShapeSummary {
    /// By how much a stored count of queries was above its maximum.
    pub excess_count: u32,
    /// How many queries were not valid.
    pub bad_count: u32,
    /// How many searches were ended early.
    pub unfinished_count: u32,
}

impl ShapeSummary {
    /// Checks that the whole batch was answered.
    ///
    /// # Errors
    /// If a query was left out, was not valid or is unfinished.
    pub fn check(self) -> Result<(), RayGridError> {
        if self.excess_count > 0 {
            return Err(RayGridError::CountAboveMax {
                excess_count: self.excess_count,
            });
        }
        if self.bad_count > 0 {
            return Err(RayGridError::BadShapeQuery);
        }
        if self.unfinished_count > 0 {
            return Err(RayGridError::UnfinishedShapeQuery);
        }
        Ok(())
    }
}
