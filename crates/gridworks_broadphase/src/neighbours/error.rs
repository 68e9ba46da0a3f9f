//! The ways in which an index of points, or a query of it, fails.

use super::limits::{MAX_COORDINATE, MAX_K, MAX_POINTS, MAX_RADIUS, MAX_TESTS, MIN_GRID_RADIUS};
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
    /// A grid's radius is a NaN, or past its limits.
    #[error(
        "the grid's radius is {radius}, and must be from {MIN_GRID_RADIUS:e} to {MAX_COORDINATE:e}"
    )]
    BadGridRadius {
        /// The radius that was asked for.
        radius: f32,
    },
    /// A batch looks farther than the grid that it searches was built for.
    #[error(
        "the radius is {radius}, and the grid's is only {grid_radius}; widen it, or use a tree"
    )]
    RadiusAboveGrid {
        /// The batch's radius.
        radius: f32,
        /// The grid's radius.
        grid_radius: f32,
    },
    /// The cap on a query's work is 0, or above [`MAX_TESTS`].
    #[error("`max_tests` is {max_tests}, and must be from 1 to {MAX_TESTS}")]
    BadMaxTests {
        /// The cap that was asked for.
        max_tests: u32,
    },
    /// An index on a GPU is searched before any build of it has succeeded.
    #[error("the index has not been built")]
    NotBuilt,
    /// A count of points or queries that lies in a buffer is above the most that it may be.
    #[error("a stored count is {excess_count} above its maximum; those items are left out")]
    CountAboveMax {
        /// How many points or queries were left out.
        excess_count: u32,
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
