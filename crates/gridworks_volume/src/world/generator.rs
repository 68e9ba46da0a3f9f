//! A function from a voxel to its id, and how a column's runs are sampled from it.
//!
//! Start at [`Generator::new`].

use super::runs::{AIR, Run};
use glam::{IVec2, IVec3};
use std::ops::Range;
use std::sync::Arc;

/// Gives the runs of a column within some heights, from samples that are a step apart.
type ColumnSampler = dyn Fn(IVec2, Range<i32>, i32) -> Vec<Run> + Send + Sync;

/// The function that gives the voxels of an endless world, with 0 for air.
///
/// Nothing is stored, so it is called whenever voxels are needed, on any thread. It must give a
/// voxel the same id each time.
///
/// ```
/// use glam::IVec3;
/// use gridworks_volume::{Generator, Volume};
///
/// // Level ground, with a tunnel along the X axis.
/// let generator = Generator::new(-64..0, 0, |voxel| {
///     let is_in_tunnel = (voxel.y + 10).pow(2) + voxel.z.clamp(-9, 9).pow(2) < 16;
///     u16::from(!is_in_tunnel)
/// });
/// let world = Volume::from_generator(generator, &Default::default())?;
/// assert_eq!(world.id_at(IVec3::new(-1_000_000, -10, 0)), None);
/// assert_eq!(world.id_at(IVec3::new(-1_000_000, -1, 0)), Some(1));
/// # Ok::<(), gridworks_volume::VolumeError>(())
/// ```
#[derive(Clone)]
pub struct Generator {
    pub(super) heights: Range<i32>,
    pub(super) seed: u64,
    sampler: Arc<ColumnSampler>,
}

impl std::fmt::Debug for Generator {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter
            .debug_struct("Generator")
            .field("heights", &self.heights)
            .field("seed", &self.seed)
            .finish_non_exhaustive()
    }
}

impl Generator {
    /// A generator that asks `id_at` for each voxel within `heights`. All other voxels are air.
    ///
    /// `seed` tells this world from others, so that loading another's saved edits says that the
    /// maps differ.
    pub fn new(
        heights: Range<i32>,
        seed: u64,
        id_at: impl Fn(IVec3) -> u16 + Send + Sync + 'static,
    ) -> Self {
        let sampler = move |column: IVec2, heights: Range<i32>, step: i32| {
            sample_column(heights, step, |y| id_at(IVec3::new(column.x, y, column.y)))
        };
        Self {
            heights,
            seed,
            sampler: Arc::new(sampler),
        }
    }

    /// A generator in two steps: `column_at` takes an X and a Z, and returns the function from a Y
    /// to an id. What a column's voxels share, such as the ground's height, is then found once.
    ///
    /// `heights` and `seed` are those of [`Self::new`].
    pub fn by_column<Column: Fn(i32) -> u16>(
        heights: Range<i32>,
        seed: u64,
        column_at: impl Fn(IVec2) -> Column + Send + Sync + 'static,
    ) -> Self {
        let sampler = move |column: IVec2, heights: Range<i32>, step: i32| {
            sample_column(heights, step, column_at(column))
        };
        Self {
            heights,
            seed,
            sampler: Arc::new(sampler),
        }
    }

    /// The runs of `column` within `heights`. With a `step` above 1, thinner runs may be missed.
    pub(super) fn runs(&self, column: IVec2, heights: &Range<i32>, step: i32) -> Vec<Run> {
        let heights = heights.start.max(self.heights.start)..heights.end.min(self.heights.end);
        if heights.is_empty() {
            return Vec::new();
        }
        (self.sampler)(column, heights, step)
    }
}

/// An id that has been sampled, and its height.
#[derive(Clone, Copy)]
struct Sample {
    height: i32,
    id: u16,
}

/// Samples every `step`th of `heights`, and bisects wherever two samples differ. So a far chunk has
/// its grass and its lakes at their true heights.
#[inline]
fn sample_column(heights: Range<i32>, step: i32, id_at: impl Fn(i32) -> u16) -> Vec<Run> {
    let sample = |height| Sample {
        height,
        id: id_at(height),
    };
    let top = heights.end - 1;
    let mut runs = Vec::new();
    let mut bottom = heights.start;
    let mut lower = sample(bottom);

    while lower.height < top {
        let mut upper = sample(top.min(lower.height + step));
        if upper.id != lower.id {
            while upper.height - lower.height > 1 {
                let middle = sample(lower.height.midpoint(upper.height));
                if middle.id == lower.id {
                    lower = middle;
                } else {
                    upper = middle;
                }
            }
            if lower.id != AIR {
                runs.push(Run::new(bottom, upper.height, lower.id));
            }
            bottom = upper.height;
        }
        lower = upper;
    }

    if lower.id != AIR {
        runs.push(Run::new(bottom, heights.end, lower.id));
    }
    runs
}
