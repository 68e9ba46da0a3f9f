//! The quadtree of chunks over a world's columns.
//!
//! Every chunk has the same number of cells. At level 0 a cell is one column, and each level up
//! doubles its width. A coarse cell stands for the column in its middle.

use super::column_rect::ColumnRect;
use crate::texel::Texel;
use glam::{IVec2, UVec2};

/// A chunk has this many cells each way. At level 0 a cell is a column, and each level doubles it.
pub const CHUNK_SIDE: u32 = 64;

/// In an endless world, the chunks above this level are placeholders. They hold no voxels, and are
/// split only near a viewer.
const MAX_ENDLESS_LEVEL: u32 = 6;

/// A chunk is read with a rim of one cell all around, and then has this many cells each way.
const PADDED_SIDE: usize = CHUNK_SIDE as usize + 2;

/// The cells of a chunk and its rim.
pub(crate) const PADDED_CELL_COUNT: usize = PADDED_SIDE * PADDED_SIDE;

/// The index of a cell among those of a chunk and its rim, row by row. The rim lies at -1 and at
/// [`CHUNK_SIDE`].
#[inline]
pub(crate) fn padded_index(x: i32, z: i32) -> usize {
    let row = z as isize + 1;
    let column = x as isize + 1;
    (row * PADDED_SIDE as isize + column) as usize
}

/// Names a chunk by its level and its place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ChunkKey {
    /// How coarse the chunk is. Each of its cells is `2^level` columns wide.
    pub level: u32,
    /// The chunk's place along X and Z, counted in chunks of its level from the world's first
    /// column.
    pub index: [u32; 2],
}

impl ChunkKey {
    /// The chunk that covers all of a world of `size` columns.
    pub fn root(size: [u32; 2]) -> Self {
        let longer_side = size[0].max(size[1]);
        let chunks_across = longer_side.div_ceil(CHUNK_SIDE);
        Self {
            level: chunks_across.next_power_of_two().ilog2(),
            index: [0, 0],
        }
    }

    /// The chunk of level 0 that holds `column`.
    #[inline]
    pub fn holding(column: [u32; 2]) -> Self {
        Self {
            level: 0,
            index: [column[0] / CHUNK_SIDE, column[1] / CHUNK_SIDE],
        }
    }

    /// The heights of the chunk are rounded to multiples of this. It is a power of two.
    pub(crate) fn height_step(self) -> i32 {
        (self.step() as i32 / 2).max(1)
    }

    /// How many columns wide each cell of the chunk is.
    pub fn step(self) -> u32 {
        1 << self.level
    }

    /// Whether the chunk is too coarse to hold any voxel of a world that has the columns `world`.
    pub(crate) fn is_placeholder(self, world: ColumnRect) -> bool {
        self.level > MAX_ENDLESS_LEVEL && world == ColumnRect::ENDLESS
    }

    /// The columns of the chunk, in a world that has the columns `world`.
    pub fn columns(self, world: ColumnRect) -> ColumnRect {
        ColumnRect {
            min: world.min + self.corner().as_ivec2(),
            end: world.min + self.end(world.size()).as_ivec2(),
        }
    }

    /// The first column of the chunk, counted from the world's first.
    pub fn corner(self) -> UVec2 {
        UVec2::from(self.index) * CHUNK_SIDE * self.step()
    }

    /// The column just past the chunk's last one, in a world of `size` columns.
    pub fn end(self, size: [u32; 2]) -> UVec2 {
        let full_end = self.corner() + CHUNK_SIDE * self.step();
        full_end.min(size.into())
    }

    /// The chunks of the next finer level that lie in this one, in a world of `size` columns.
    pub fn children(self, size: [u32; 2]) -> impl Iterator<Item = Self> + Clone {
        let quadrant_count = if self.level == 0 { 0 } else { 4 };
        (0..quadrant_count)
            .map(move |quadrant| self.child(quadrant))
            .filter(move |child| child.corner().cmplt(size.into()).all())
    }

    /// The child in one of the four quadrants, which are counted row by row.
    fn child(self, quadrant: u32) -> Self {
        let [x, z] = self.index;
        Self {
            level: self.level - 1,
            index: [2 * x + quadrant % 2, 2 * z + quadrant / 2],
        }
    }

    /// Whether a change to `columns` can change the chunk's mesh, in a world that has the columns
    /// `world`.
    pub fn depends_on(self, columns: ColumnRect, world: ColumnRect) -> bool {
        if self.is_placeholder(world) {
            return false;
        }
        let corner = self.columns(world).min;
        let step = self.step() as i32;
        let rim_min = corner - step;
        let rim_end = corner + (CHUNK_SIDE as i32 + 1) * step;
        columns.intersects(rim_min, rim_end)
    }
}

/// The columns that a world's function is asked for: one for each cell of a chunk, and a rim of
/// its neighbours' cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ChunkArea {
    /// The chunk.
    pub key: ChunkKey,
    /// The size of the world, in columns.
    pub(crate) size: [u32; 2],
}

/// The texels of one layer in a [`ChunkArea`]. [`ChunkArea::layer`] makes it.
#[derive(Clone, Debug)]
pub struct ChunkLayer {
    pub(crate) texels: Vec<Texel>,
}

impl ChunkArea {
    /// Makes a layer by asking `texel` for each column of the area. A column must get the same
    /// answer in every chunk.
    pub fn layer(self, mut texel: impl FnMut(u32, u32) -> Texel) -> ChunkLayer {
        let texels = self.columns().map(|column| match column {
            Some([x, z]) => texel(x, z),
            None => Texel::default(),
        });
        ChunkLayer {
            texels: texels.collect(),
        }
    }

    /// [`Self::columns`] by their X and Z, in a world whose first column is `first`.
    pub(crate) fn columns_from(self, first: IVec2) -> impl Iterator<Item = Option<IVec2>> {
        let columns = self.columns();
        columns.map(move |column| Some(first + UVec2::from(column?).as_ivec2()))
    }

    /// Row by row, the column in the middle of each cell, or `None` for a cell outside the world.
    pub(crate) fn columns(self) -> impl Iterator<Item = Option<[u32; 2]>> {
        let step = self.key.step();
        let rim_min = self.key.corner().as_ivec2() - step as i32;
        (0..PADDED_CELL_COUNT).map(move |index| {
            let left = rim_min.x + (index % PADDED_SIDE) as i32 * step as i32;
            let top = rim_min.y + (index / PADDED_SIDE) as i32 * step as i32;
            let x = cell_middle(left, step, self.size[0])?;
            let z = cell_middle(top, step, self.size[1])?;
            Some([x, z])
        })
    }
}

/// Along one axis, the column that stands for a cell which is `step` wide from `start` on. It is
/// `None` if the cell starts outside the world.
#[inline]
fn cell_middle(start: i32, step: u32, world_side: u32) -> Option<u32> {
    // A start below zero wraps, and so is outside too.
    let start = start as u32;
    if start >= world_side {
        return None;
    }
    Some((start + step / 2).min(world_side - 1))
}
