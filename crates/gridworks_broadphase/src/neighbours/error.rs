//! The ways in which an index of points, or a query of it, fails.

use super::limits::{MAX_COORDINATE, MAX_K, MAX_POINTS, MAX_RADIUS};
use gridworks_gpu::{GpuError, JobError};

/// Why some neighbours, or all, could not be found.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum NeighbourError {
    /// There are more points than [`MAX_POINTS`].
    #[error("there are {count} points, and the limit is {MAX_POINTS}")]
    TooManyPoints {
        /// How many points there are.
        count: usize,
    },
    /// A query asks for more neighbours than [`MAX_K`], or a batch for none.
    #[error("k is {k}, and must be from 1 to {MAX_K}")]
    BadK {
        /// How many neighbours were asked for.
        k: u32,
    },
    /// A radius is negative, a NaN, or finite and above [`MAX_RADIUS`].
    #[error("the radius is {radius}, and must be from 0 to {MAX_RADIUS:e}, or infinite")]
    BadRadius {
        /// The radius that was asked for.
        radius: f32,
    },
    /// A list of layers or masks does not have one for each point or query.
    #[error("there are {count} {name}, and there must be {needed_count}")]
    WrongLength {
        /// What the list holds.
        name: &'static str,
        /// How long it is.
        count: usize,
        /// How many points or queries there are.
        needed_count: usize,
    },
    /// Some points are not valid. The neighbours of all others are right.
    #[error(
        "{count} positions are not finite or lie beyond {MAX_COORDINATE:e}, and have no \
         neighbours; the first is that of point {first}"
    )]
    InvalidPoints {
        /// How many points were left out.
        count: u32,
        /// The lowest index of such a point.
        first: u32,
    },
    /// Some queries are not valid. All others have been answered.
    #[error(
        "{count} queries have no neighbours, because their position is not finite or lies beyond \
         {MAX_COORDINATE:e}, or their radius or k is past its limit"
    )]
    InvalidQueries {
        /// How many queries were refused.
        count: u32,
    },
    /// Some queries of a batch have more points within their radius than it has room for.
    #[error("{count} queries have more neighbours than fit, and got only the nearest; raise `k`")]
    NeighboursLeftOut {
        /// How many queries have more neighbours.
        count: u32,
    },
    /// Some queries on a GPU have hit the cap on their work, and may lack neighbours.
    #[error(
        "{count} queries stopped early, among too many points, and may lack neighbours; shrink \
         the radius or raise `max_tests`"
    )]
    Capped {
        /// How many queries stopped early.
        count: u32,
    },
    /// The device has failed, or a buffer is too small or too large.
    #[error(transparent)]
    Gpu(#[from] GpuError),
}

impl JobError for NeighbourError {
    fn device_error(&self) -> Option<&GpuError> {
        match self {
            Self::Gpu(error) => Some(error),
            _ => None,
        }
    }
}

/// Fails past [`MAX_POINTS`].
pub(super) fn check_point_count(count: usize) -> Result<(), NeighbourError> {
    if count > MAX_POINTS {
        return Err(NeighbourError::TooManyPoints { count });
    }
    Ok(())
}

/// Fails unless an optional list of `name` is `needed_count` long.
pub(super) fn check_length(
    name: &'static str,
    list: Option<&[u32]>,
    needed_count: usize,
) -> Result<(), NeighbourError> {
    match list {
        Some(list) if list.len() != needed_count => Err(NeighbourError::WrongLength {
            name,
            count: list.len(),
            needed_count,
        }),
        _ => Ok(()),
    }
}
