//! A volume on the CPU: chunks of columns, each column a list of runs.

use crate::Columns;
use glam::{IVec2, IVec3};
use rayon::prelude::*;

/// A chunk has this many columns each way.
pub const CHUNK_SIDE: u32 = 64;

/// Voxels of one id, one above the other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Run {
    /// The height of the lowest.
    pub bottom: i16,
    /// The height of the highest.
    pub top: i16,
    /// The id of them all.
    pub id: u16,
    /// Solid, but left out by the shell: it is not drawn, and hides the faces next to it.
    pub hidden: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
struct Chunk {
    /// Where each column ends in `runs`. Rows that are not yet filled have no entries.
    ends: Vec<u32>,
    runs: Vec<Run>,
}

/// A voxel world. Voxel `(x, y, z)` is at column `x` and row `z` of the maps, at height `y`.
#[derive(Clone, Debug, PartialEq)]
pub struct Volume {
    size: [u32; 2],
    chunks: Vec<Chunk>,
    filled_rows: u32,
    voxel_count: u64,
}

impl Volume {
    /// A world of `size` columns that holds nothing yet.
    pub fn new(size: [u32; 2]) -> Self {
        let chunk_count = size.map(|side| side.div_ceil(CHUNK_SIDE) as usize).into_iter().product();
        Self { size, chunks: vec![Chunk::default(); chunk_count], filled_rows: 0, voxel_count: 0 }
    }

    /// Fills the next rows.
    ///
    /// # Panics
    /// Unless `band` is of whole rows, and starts at the first one that is not yet filled.
    pub fn push_band(&mut self, band: &Columns) {
        let ([width, height], first_row) = (band.region.size, self.filled_rows);
        assert!(band.region.corner == [0, first_row] && width == self.size[0] && first_row + height <= self.size[1]);
        let across = self.chunk_counts()[0];
        self.chunks.par_iter_mut().enumerate().for_each(|(index, chunk)| {
            let [x, z] = [index as u32 % across, index as u32 / across].map(|along| along * CHUNK_SIDE);
            for row in z.max(first_row)..(z + CHUNK_SIDE).min(first_row + height) {
                let columns = &band.columns[(row - first_row) as usize * width as usize..][..width as usize];
                for x in x..x + CHUNK_SIDE {
                    columns.get(x as usize).inspect(|column| column.push_runs(&mut chunk.runs));
                    chunk.ends.push(chunk.runs.len() as u32);
                }
            }
        });
        self.filled_rows += height;
        self.voxel_count += band.voxel_count();
    }

    /// Whether every row is filled.
    pub fn is_complete(&self) -> bool {
        self.filled_rows == self.size[1]
    }

    /// Columns along X and along Z.
    pub fn size(&self) -> [u32; 2] {
        self.size
    }

    /// Chunks along X and along Z.
    pub fn chunk_counts(&self) -> [u32; 2] {
        self.size.map(|side| side.div_ceil(CHUNK_SIDE))
    }

    /// How many voxels the shell keeps.
    pub fn voxel_count(&self) -> u64 {
        self.voxel_count
    }

    /// The runs of the column at X and Z, from the bottom up. There are none outside the maps.
    pub fn column(&self, at: IVec2) -> &[Run] {
        let [x, z] = at.as_uvec2().to_array();
        if x >= self.size[0] || z >= self.filled_rows {
            return &[];
        }
        let chunk = &self.chunks[(z / CHUNK_SIDE * self.chunk_counts()[0] + x / CHUNK_SIDE) as usize];
        let index = (z % CHUNK_SIDE * CHUNK_SIDE + x % CHUNK_SIDE) as usize;
        let start = index.checked_sub(1).map_or(0, |before| chunk.ends[before]);
        &chunk.runs[start as usize..chunk.ends[index] as usize]
    }

    /// The id of the voxel at `at`, whether or not the shell keeps it, or `None` in air.
    pub fn id_at(&self, at: IVec3) -> Option<u16> {
        let runs = self.column(IVec2::new(at.x, at.z));
        runs.iter().find(|run| (run.bottom.into()..=run.top.into()).contains(&at.y)).map(|run| run.id)
    }

    /// The height of the highest voxel in the column at X and Z.
    pub fn top(&self, at: IVec2) -> Option<i16> {
        self.column(at).last().map(|run| run.top)
    }
}
