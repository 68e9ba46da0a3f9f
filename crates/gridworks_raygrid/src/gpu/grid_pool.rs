//! The grids of a scene, one after another in three shared buffers: [`GridPool`].

use super::word_blocks::WordBlock;
use crate::grid::parts::{Cell, GridParts};
use crate::grid::ray_grid::{RayGrid, Triangle};
use crate::grid::voxel_map::Entry;
use bytemuck::Pod;
use glam::{Mat4, Vec4};
use gridworks_gpu::{Buffer, Device, GpuError};
use std::any::Any;
use std::collections::HashMap;
use std::sync::{Arc, Weak};

/// A number of items in each buffer of a [`GridPool`].
#[derive(Clone, Copy, Default)]
pub(super) struct ItemCounts {
    pub words: usize,
    pub cells: usize,
    pub triangles: usize,
}

impl ItemCounts {
    /// Adds the items that a grid takes.
    pub fn add_grid(&mut self, grid: &RayGrid) {
        for parts in grid.subgrids() {
            self.add_subgrid(parts);
        }
        self.triangles += grid.triangles.len();
    }

    /// Adds the items of one subgrid, which has no triangles of its own.
    fn add_subgrid(&mut self, parts: &GridParts) {
        self.words += parts.entries.len() + parts.references.len();
        self.cells += parts.cells.len();
    }

    pub fn bytes(self) -> usize {
        size_of::<u32>() * self.words
            + size_of::<Cell>() * self.cells
            + size_of::<Triangle>() * self.triangles
    }

    /// Half as many again, which leaves room for grids that come later.
    pub fn with_spare_room(self) -> Self {
        Self {
            words: self.words + self.words / 2,
            cells: self.cells + self.cells / 2,
            triangles: self.triangles + self.triangles / 2,
        }
    }
}

/// Tells grids apart by their address.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct GridId(usize);

impl GridId {
    pub fn of(grid: &Arc<RayGrid>) -> Self {
        Self(Arc::as_ptr(grid).addr())
    }
}

struct PooledGrid {
    /// How many items lie ahead of each subgrid in each buffer.
    starts: Vec<ItemCounts>,
    /// This keeps the grid's address from being used again.
    _allocation: Weak<RayGrid>,
}

struct PooledBlock {
    first_word: usize,
    /// This keeps the block's address from being used again.
    _allocation: Weak<dyn Any + Send + Sync>,
}

/// What a scene needs a pool to hold, each thing once.
pub(super) struct PoolContent<'a> {
    pub grids: Vec<&'a Arc<RayGrid>>,
    pub blocks: Vec<WordBlock<'a>>,
}

impl PoolContent<'_> {
    pub fn item_counts(&self) -> ItemCounts {
        let mut counts = ItemCounts::default();
        for grid in &self.grids {
            counts.add_grid(grid);
        }
        for block in &self.blocks {
            counts.words += block.word_count();
        }
        counts
    }
}

/// Grids one after another, with their indices moved to suit. What has been written never changes.
pub(super) struct GridPool<D: Device> {
    /// Each grid's entries, then its references, and each [`WordBlock`].
    pub words: Buffer<D, u32>,
    pub cells: Buffer<D, Cell>,
    /// Each triangle has a row for each axis, with its corners' coordinates.
    pub triangles: Buffer<D, Triangle>,
    /// How many of the first cells are left to the moving meshes, which do change.
    pub moving_rows: usize,
    filled: ItemCounts,
    grids: HashMap<GridId, PooledGrid>,
    /// By their addresses.
    blocks: HashMap<usize, PooledBlock>,
}

impl<D: Device> GridPool<D> {
    /// An empty pool with room for the `needed` items, and for as many of the `wanted` ones as the
    /// device allows. Its first `moving_rows` cells come on top of those.
    pub fn new(
        device: &D,
        needed: ItemCounts,
        wanted: ItemCounts,
        moving_rows: usize,
    ) -> Result<Self, GpuError> {
        Ok(Self {
            triangles: allocate(
                device,
                "gridworks.raygrid.triangles",
                needed.triangles,
                wanted.triangles,
            )?,
            cells: allocate(
                device,
                "gridworks.raygrid.cells",
                moving_rows + needed.cells,
                moving_rows + wanted.cells,
            )?,
            words: allocate(
                device,
                "gridworks.raygrid.words",
                needed.words,
                wanted.words,
            )?,
            moving_rows,
            filled: ItemCounts {
                cells: moving_rows,
                ..ItemCounts::default()
            },
            grids: HashMap::new(),
            blocks: HashMap::new(),
        })
    }

    /// How many rows a new pool leaves to moving meshes that need `row_count`. Unless they are the
    /// first, that is half as many again, as far as the `cell_count` of the grids allows.
    pub fn next_moving_rows(&self, device: &D, row_count: usize, cell_count: usize) -> usize {
        if self.moving_rows == 0 {
            return row_count;
        }
        let most_rows = max_capacity::<D, Cell>(device).saturating_sub(cell_count);
        (row_count + row_count / 2).min(most_rows).max(row_count)
    }

    pub fn is_empty(&self) -> bool {
        self.grids.is_empty()
    }

    fn contains(&self, grid: &Arc<RayGrid>) -> bool {
        self.grids.contains_key(&GridId::of(grid))
    }

    /// How many items lie ahead of a subgrid, which must be in the pool, in each buffer.
    pub fn start_of(&self, grid: &Arc<RayGrid>, subgrid: usize) -> ItemCounts {
        self.grids[&GridId::of(grid)].starts[subgrid]
    }

    /// The index of the first word of a block, which must be in the pool.
    pub fn start_of_block(&self, block: WordBlock) -> u32 {
        self.blocks[&block.address()].first_word as u32
    }

    /// How many items the pool would hold after [`Self::add_missing`].
    pub fn filled_with(&self, content: &PoolContent) -> ItemCounts {
        let mut filled = self.filled;
        for grid in &content.grids {
            if !self.contains(grid) {
                filled.add_grid(grid);
            }
        }
        for block in &content.blocks {
            if !self.blocks.contains_key(&block.address()) {
                filled.words += block.word_count();
            }
        }
        filled
    }

    pub fn has_room_for(&self, counts: ItemCounts) -> bool {
        counts.words <= self.words.capacity()
            && counts.cells <= self.cells.capacity()
            && counts.triangles <= self.triangles.capacity()
    }

    /// Uploads what is not in the pool yet. There must be room for it.
    pub fn add_missing(&mut self, device: &D, content: &PoolContent) -> Result<(), GpuError> {
        for grid in &content.grids {
            if !self.contains(grid) {
                self.append(device, grid)?;
            }
        }
        for &block in &content.blocks {
            if !self.blocks.contains_key(&block.address()) {
                self.append_block(device, block)?;
            }
        }
        Ok(())
    }

    fn append_block(&mut self, device: &D, block: WordBlock) -> Result<(), GpuError> {
        let first_word = self.filled.words;
        write_items(device, &self.words, first_word, &block.words_at(first_word))?;

        let pooled = PooledBlock {
            first_word,
            _allocation: block.allocation(),
        };
        self.blocks.insert(block.address(), pooled);
        self.filled.words += block.word_count();
        Ok(())
    }

    fn append(&mut self, device: &D, grid: &Arc<RayGrid>) -> Result<(), GpuError> {
        let mut start = self.filled;
        write_items(
            device,
            &self.triangles,
            start.triangles,
            &triangle_rows(grid),
        )?;

        let mut starts = Vec::with_capacity(grid.subgrids.len());
        for parts in grid.subgrids() {
            write_items(device, &self.words, start.words, &moved_words(parts, start))?;
            write_items(device, &self.cells, start.cells, &moved_cells(parts, start))?;
            starts.push(start);
            start.add_subgrid(parts);
        }

        let pooled = PooledGrid {
            starts,
            _allocation: Arc::downgrade(grid),
        };
        self.grids.insert(GridId::of(grid), pooled);
        self.filled.add_grid(grid);
        Ok(())
    }
}

fn triangle_rows(grid: &RayGrid) -> Vec<Triangle> {
    let rows_of = |&[a, b, c]: &Triangle| {
        let rows = Mat4::from_cols(a, b, c, Vec4::ZERO).transpose();
        [rows.x_axis, rows.y_axis, rows.z_axis]
    };
    grid.triangles.iter().map(rows_of).collect()
}

/// A grid's entries and references, as they must be when the grid lies at `start`.
fn moved_words(parts: &GridParts, start: ItemCounts) -> Vec<u32> {
    let mut words = [&parts.entries[..], &parts.references[..]].concat();
    let (entries, references) = words.split_at_mut(parts.entries.len());
    for entry in entries {
        *entry = Entry(*entry).moved(start.cells, start.words).0;
    }
    for reference in references {
        *reference += start.triangles as u32;
    }
    words
}

/// A grid's cells, as they must be when the grid lies at `start`.
fn moved_cells(parts: &GridParts, start: ItemCounts) -> Vec<Cell> {
    let reference_offset = (start.words + parts.entries.len()) as u32;
    let mut cells = parts.cells.clone();
    for cell in &mut cells {
        if cell.has_references() {
            cell.first_reference += reference_offset;
        }
    }
    cells
}

/// Makes a buffer that an [`Entry`] can index, with room for at least `needed_count` items and for
/// up to `wanted_count`.
fn allocate<D: Device, T: Pod>(
    device: &D,
    label: &'static str,
    needed_count: usize,
    wanted_count: usize,
) -> Result<Buffer<D, T>, GpuError> {
    let max_capacity = max_capacity::<D, T>(device);
    if needed_count > max_capacity {
        return Err(GpuError::TooLarge {
            label,
            bytes: Buffer::<D, T>::bytes_of(needed_count),
            limit: Buffer::<D, T>::bytes_of(max_capacity),
        });
    }
    Buffer::with_capacity(device, label, wanted_count.min(max_capacity))
}

fn max_capacity<D: Device, T: Pod>(device: &D) -> usize {
    Buffer::<D, T>::max_capacity(device).min(Entry::MAX_INDEX)
}

fn write_items<D: Device, T: Pod>(
    device: &D,
    buffer: &Buffer<D, T>,
    first_index: usize,
    items: &[T],
) -> Result<(), GpuError> {
    let offset_bytes = Buffer::<D, T>::bytes_of(first_index);
    device.write(buffer, offset_bytes, bytemuck::cast_slice(items))
}
