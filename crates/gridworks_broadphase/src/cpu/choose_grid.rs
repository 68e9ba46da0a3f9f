//! Chooses the cells, the sweep axis and the window for a set of bodies.
//!
//! All of them come from quantiles of a sample, which a few giants or strays cannot move.
//! `kernels/choose_grid.wgsl` is the GPU's twin. Start at [`choose_grid`].

use crate::bodies::Body;
use crate::grid::{Grid, SLABS_PER_CELL, bucket_count};
use glam::{UVec3, Vec3A};
use gridworks_core::random::Stream;
use gridworks_gpu::GROUP_SIZE;

/// Boxes far smaller than the typical one get cells that are up to 2^this times finer.
const MAX_FINER_LEVELS: u32 = 10;
/// A sample passes over this many absent bodies for each that it takes, at most.
pub(crate) const SAMPLE_TRIES: u32 = 16;
/// The window may go round the table this often. Any more, and hashing spreads the columns better.
pub(crate) const MAX_WRAPS: u32 = 16;

/// A sample's coordinates are clamped to this, so that their differences are finite.
const MAX_SAMPLED_COORDINATE: f32 = 1e30;
/// A cell is this much wider than a typical box, so that rounding moves none to a coarser level.
const CELL_SLACK: f32 = 1.03;
/// A cell is at most this many times as long as it is thin.
const MAX_CELL_ASPECT: f32 = 16.0;
/// No cell is thinner than this, which keeps the grid's scale finite.
const MIN_CELL_SIDE: f32 = 1e-20;
/// Floats tell this many cells apart within a length, with some bits to spare.
const RESOLVABLE_CELLS: f32 = 1048576.0;
/// Each side of the window has a margin of its width divided by this, and one cell.
const WINDOW_PER_MARGIN: f32 = 16.0;

/// The grid that suits `body_count` bodies, which must be no more than `MAX_BOXES`.
pub(crate) fn choose_grid(body_count: u32, body_at: impl Fn(u32) -> Body) -> Grid {
    let mut grid = Grid {
        scale: [1.0; 3],
        bucket_mask: bucket_count(body_count) - 1,
        ..Default::default()
    };
    let Some(sample) = Sample::take(body_count, body_at) else {
        return grid;
    };

    let cell_sides = sample.cell_sides();
    let spread_in_cells = sample.quartile_range() / cell_sides;
    grid.sweep_axis = spread_in_cells.max_position() as u32;
    grid.typical_level = sample.typical_level(cell_sides);

    let units_per_cell = Vec3A::new(1.0, 1.0, SLABS_PER_CELL as f32);
    let finest_per_cell = units_per_cell * (1 << grid.typical_level) as f32;
    grid.scale = (finest_per_cell / grid.on_grid_axes(cell_sides)).into();

    add_window(&mut grid, &sample, cell_sides);
    grid
}

/// Lays the window over all but the outermost 2% of the sample on each side, if the table has room.
fn add_window(grid: &mut Grid, sample: &Sample, cell_sides: Vec3A) {
    let last_rank = sample.last_rank();
    let first = sample.low_at(last_rank / 50);
    let last = sample.low_at(last_rank - last_rank / 50);
    let margin = (last - first) / WINDOW_PER_MARGIN + cell_sides;

    let low = grid.cells_of(grid.on_grid_axes(first - margin)) >> grid.typical_level;
    let high = grid.cells_of(grid.on_grid_axes(last + margin)) >> grid.typical_level;
    // Columns of an odd length start at different buckets each time the window wraps.
    let size = (high - low + 1) | UVec3::Z;

    let wraps = size.as_vec3().element_product() / grid.bucket_mask as f32;
    if wraps <= MAX_WRAPS as f32 {
        grid.window_corner = low.into();
        grid.window_size = size.into();
        if wraps > 2.0 {
            // A thin layer leaves most of its window empty, and is worth a larger table.
            grid.bucket_mask |= grid.bucket_mask << 1;
        }
    }
}

/// The bounds of some bodies that take part, picked at random. It is never empty.
struct Sample {
    /// For each axis, the coordinates of the low corners in ascending order.
    sorted_lows: [Vec<f32>; 3],
    /// The sides of each body.
    sides: Vec<Vec3A>,
}

impl Sample {
    /// Samples the bodies, or returns `None` if it comes upon none that takes part.
    fn take(body_count: u32, body_at: impl Fn(u32) -> Body) -> Option<Self> {
        let wanted_count = (body_count / 8 + 8).min(GROUP_SIZE) as usize;
        let attempt_count = (2 * body_count).min(SAMPLE_TRIES * GROUP_SIZE);
        let limit = Vec3A::splat(MAX_SAMPLED_COORDINATE);

        let mut lows = Vec::with_capacity(wanted_count);
        let mut sides = Vec::with_capacity(wanted_count);
        for attempt in 0..attempt_count {
            let body = body_at(Stream(0).bits(attempt) % body_count);
            if !body.takes_part() {
                continue;
            }

            let bounds = body.bounds();
            let low = Vec3A::from(bounds.min).clamp(-limit, limit);
            let high = Vec3A::from(bounds.max).clamp(-limit, limit);
            lows.push(low);
            sides.push(high - low);
            if lows.len() == wanted_count {
                break;
            }
        }

        if lows.is_empty() {
            return None;
        }
        Some(Self {
            sorted_lows: sort_each_axis(&lows),
            sides,
        })
    }

    fn last_rank(&self) -> usize {
        self.sides.len() - 1
    }

    /// Along each axis, the coordinate that has this rank among those of the low corners.
    fn low_at(&self, rank: usize) -> Vec3A {
        let [x, y, z] = &self.sorted_lows;
        Vec3A::new(x[rank], y[rank], z[rank])
    }

    fn lower_quartile(&self) -> Vec3A {
        self.low_at(self.last_rank() / 4)
    }

    fn upper_quartile(&self) -> Vec3A {
        self.low_at(self.last_rank() - self.last_rank() / 4)
    }

    /// How far the middle half of the low corners spreads.
    fn quartile_range(&self) -> Vec3A {
        self.upper_quartile() - self.lower_quartile()
    }

    /// The sides of a cell of the typical level.
    fn cell_sides(&self) -> Vec3A {
        // Points say nothing of how large cells should be.
        let sized = self.sides.iter().filter(|sides| sides.max_element() > 0.0);
        let sized_count = sized.count();

        // A side is typical up to twice the upper quartile among the bodies that have a size.
        let quartile_rank = self.last_rank() - sized_count / 4;
        let mut widest_typical = Vec3A::ZERO;
        for (axis, sides) in sort_each_axis(&self.sides).iter().enumerate() {
            let max_typical = 2.0 * sides[quartile_rank];
            let typical_count = sides.partition_point(|&side| side <= max_typical);
            widest_typical[axis] = sides[typical_count - 1];
        }
        let cell_sides = CELL_SLACK * widest_typical;

        let thinnest = if sized_count > 0 {
            cell_sides.max_element() / MAX_CELL_ASPECT
        } else {
            // If there is nothing but points, any small size will do.
            self.quartile_range().max_element() / RESOLVABLE_CELLS
        };
        cell_sides.max(Vec3A::splat(thinnest.max(MIN_CELL_SIDE)))
    }

    /// How many levels the smallest bodies need below the typical one. It is even.
    fn typical_level(&self, cell_sides: Vec3A) -> u32 {
        // Finer cells than this would lie where floats are further apart.
        let furthest = self.lower_quartile().abs().max(self.upper_quartile().abs());
        let resolvable = (furthest / RESOLVABLE_CELLS).max(Vec3A::splat(MIN_CELL_SIDE));

        // The share of a cell that each body takes, along the axis where that is largest.
        let mut shares = Vec::with_capacity(self.sides.len());
        for sides in &self.sides {
            shares.push((sides.max(resolvable) / cell_sides).max_element());
        }
        shares.sort_unstable_by(f32::total_cmp);

        let small_share = shares[self.last_rank() / 32];
        let small_per_cell = ((1.0 / small_share) as u32).max(1);
        small_per_cell.ilog2().min(MAX_FINER_LEVELS) & !1
    }
}

/// For each axis, the components of `vectors` in ascending order.
fn sort_each_axis(vectors: &[Vec3A]) -> [Vec<f32>; 3] {
    let mut sorted: [Vec<f32>; 3] = Default::default();
    for (axis, components) in sorted.iter_mut().enumerate() {
        *components = vectors.iter().map(|vector| vector[axis]).collect();
        components.sort_unstable_by(f32::total_cmp);
    }
    sorted
}
