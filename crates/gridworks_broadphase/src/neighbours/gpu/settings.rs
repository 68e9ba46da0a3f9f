//! How an index is built on a GPU, and how much work it lets a query do.

use crate::neighbours::error::NeighbourError;
use crate::neighbours::limits::{MAX_COORDINATE, MAX_RADIUS, MAX_TESTS, MIN_GRID_RADIUS};
use crate::neighbours::query::{NeighbourBatch, checked_radius};

/// How an index on a GPU arranges its points. Both layouts find the same neighbours.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum IndexLayout {
    /// A tree of boxes. It answers any query at any density, and passes over whole regions that
    /// lack a query's layers.
    #[default]
    Tree,
    /// A grid without bounds. It is quicker to build and to search, but only within its radius.
    Grid {
        /// The largest radius of any query, which is also the side of a cell.
        radius: f32,
    },
}

/// How an index is built on a GPU.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct IndexSettings {
    /// How the points are arranged.
    pub layout: IndexLayout,
    /// The cap on a query's work, from 1 to [`MAX_TESTS`]. A query that has measured its distance
    /// to this many points and boxes stops, and says so. It keeps a clump from stalling a frame.
    ///
    /// A query for the nearest in a tree, which no clump slows, gets four times as many, up to the
    /// same limit. A batch searches a tree in that way.
    pub max_tests: u32,
}

impl IndexSettings {
    /// The default of [`Self::max_tests`].
    pub const DEFAULT_MAX_TESTS: u32 = 4096;

    /// The settings of a [grid](IndexLayout::Grid) for queries of up to `radius`.
    pub fn grid(radius: f32) -> Self {
        Self {
            layout: IndexLayout::Grid { radius },
            ..Self::default()
        }
    }

    /// Sets the cap on a query's work.
    pub fn with_max_tests(mut self, max_tests: u32) -> Self {
        self.max_tests = max_tests;
        self
    }

    /// Checks the settings, as a build does before it starts.
    ///
    /// # Errors
    /// If a grid's radius or the cap is past its limit.
    pub fn check(&self) -> Result<(), NeighbourError> {
        let max_tests = self.max_tests;
        if !(1..=MAX_TESTS).contains(&max_tests) {
            return Err(NeighbourError::BadMaxTests { max_tests });
        }
        if let IndexLayout::Grid { radius } = self.layout
            && !(MIN_GRID_RADIUS..=MAX_COORDINATE).contains(&radius)
        {
            return Err(NeighbourError::BadGridRadius { radius });
        }
        Ok(())
    }

    /// Checks that such an index can answer `batch`, as a batch does before it starts.
    ///
    /// # Errors
    /// If the batch is past a limit, or looks farther than a grid's radius.
    pub fn check_batch(&self, batch: NeighbourBatch) -> Result<(), NeighbourError> {
        batch.check()?;
        if checked_radius(batch.radius)? > self.max_radius() {
            return Err(NeighbourError::RadiusAboveGrid {
                radius: batch.radius,
                grid_radius: self.max_radius(),
            });
        }
        Ok(())
    }

    /// The largest radius of a query.
    pub(super) fn max_radius(&self) -> f32 {
        match self.layout {
            IndexLayout::Tree => MAX_RADIUS,
            IndexLayout::Grid { radius } => radius,
        }
    }
}

impl Default for IndexSettings {
    fn default() -> Self {
        Self {
            layout: IndexLayout::Tree,
            max_tests: Self::DEFAULT_MAX_TESTS,
        }
    }
}
