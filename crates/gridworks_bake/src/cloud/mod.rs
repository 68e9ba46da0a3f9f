//! Bakes point files of any total size into one `.vlod`.
//!
//! The tiles are read twice: to measure them, and then into sorted runs on disk. From the root down, a node
//! whose points fit the memory is built whole; any other is split within the runs, and voxelized from its
//! children. The file is the same as if all had been built at once.

mod runs;
mod tiles;
mod tree;
pub mod vlod;

pub use tiles::{Survey, list_tiles, survey};

use crate::{folder_of, write_whole};
use gridworks_core::UpAxis;
use gridworks_formats::points::PointOptions;
use gridworks_formats::{Cause, FileError};
use gridworks_lod::{BuildSettings, LodError, Octree, Point};
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

/// A point of a batch takes this much while it is sorted, voxelized and compressed.
const BYTES_PER_POINT: u64 = 96;
/// A thread that reads a tile takes this much. A quarter of the memory goes to those.
const BYTES_PER_READER: u64 = 64 << 20;

/// A `.cloud.ron` recipe: which tiles make one cloud, and how.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CloudRecipe {
    /// Point files, and folders of them.
    pub tiles: Vec<String>,
    /// See [`PointOptions::up`].
    pub up: Option<UpAxis>,
    /// See [`PointOptions::unit`].
    pub unit: f64,
    /// See [`PointOptions::columns`].
    pub columns: Option<String>,
    /// The shape and the colours of the octree.
    pub build: BuildSettings,
}

impl Default for CloudRecipe {
    fn default() -> Self {
        let PointOptions { up, unit, columns } = PointOptions::default();
        Self { tiles: Vec::new(), up, unit, columns, build: BuildSettings::default() }
    }
}

impl CloudRecipe {
    /// How its tiles are read.
    pub fn options(&self) -> PointOptions {
        PointOptions { up: self.up, unit: self.unit, columns: self.columns.clone() }
    }
}

/// The three parts of a bake, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// Counts in tiles.
    Measuring,
    /// Counts in points.
    Sorting,
    /// Counts in points.
    Building,
}

/// One bake. Only the tiles, `options` and `settings` have any bearing on the bytes that it writes.
pub struct Bake<'a> {
    /// From [`list_tiles`].
    pub tiles: &'a [PathBuf],
    /// How they are read.
    pub options: PointOptions,
    /// The shape and the colours of the octree.
    pub settings: BuildSettings,
    /// About the most memory to use.
    pub memory_bytes: u64,
    /// Where the sorted runs go: 16 bytes a point, unless all fit the memory. By default, beside the output.
    pub scratch: Option<&'a Path>,
    /// Builds one batch: [`Octree::build`], or the same on a GPU.
    pub build: &'a mut dyn FnMut(Vec<Point>, BuildSettings) -> Result<Octree, LodError>,
    /// Is told how much of a stage is done, and out of how much.
    pub progress: &'a dyn Fn(Stage, u64, u64),
}

impl Bake<'_> {
    /// Writes `output`, which stays as it was unless the bake gets to its end.
    pub fn run(mut self, output: &Path) -> Result<vlod::Header, FileError> {
        write_whole(output, |file| -> Result<_, Cause> {
            self.settings.check(0)?;
            let reader_count = (self.memory_bytes / 4 / BYTES_PER_READER) as usize;
            let batch_points = (self.memory_bytes / 4 * 3 / BYTES_PER_POINT).max(self.settings.max_leaf_points.into());
            let survey = survey(self.tiles, &self.options, reader_count, self.progress)?;

            let scratch = self.scratch.unwrap_or(folder_of(output));
            let mut runs = runs::Runs::new(survey.count, batch_points, scratch)?;
            survey.read_points(self.tiles, &self.options, reader_count, |points| {
                runs.extend(&points)?;
                (self.progress)(Stage::Sorting, runs.count(), survey.count);
                Ok(())
            })?;
            tree::write(&mut self, &survey, runs, batch_points, file)
        })
    }
}
