//! Edits, kept as the differences that they have made from the maps.
//!
//! A [`Patch`] is a run of voxels that differs. [`Patches`] holds those of a world, chunk by chunk.

use super::chunks::CHUNK_SIDE;
use super::runs::{AIR, Run, combine};
use glam::IVec2;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

/// The place along X and Z of a square of [`CHUNK_SIDE`] columns, whose patches are kept together.
pub(super) type PatchChunk = [i32; 2];

/// The chunk that keeps the patches of `column`.
#[inline]
pub(super) fn patch_chunk_of(column: IVec2) -> PatchChunk {
    (column >> CHUNK_SIDE.ilog2()).into()
}

/// Voxels of one column that differ from the maps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Patch {
    /// The X of the column.
    pub x: i32,
    /// The Z of the column.
    pub z: i32,
    /// The height of the lowest voxel.
    pub bottom: i16,
    /// The height of the highest voxel.
    pub top: i16,
    /// The id that the voxels now have. 0 is air.
    pub id: u16,
}

impl Patch {
    /// The patch that puts `run` into `column`.
    pub(super) fn new(column: IVec2, run: Run) -> Self {
        Self {
            x: column.x,
            z: column.y,
            bottom: run.bottom as i16,
            top: (run.end - 1) as i16,
            id: run.id,
        }
    }

    pub(super) fn column(&self) -> IVec2 {
        IVec2::new(self.x, self.z)
    }

    pub(super) fn chunk(&self) -> PatchChunk {
        patch_chunk_of(self.column())
    }

    pub(super) fn run(&self) -> Run {
        Run::new(self.bottom.into(), i32::from(self.top) + 1, self.id)
    }

    /// Whether the patch comes before `column`, going row by row.
    fn is_before_column(&self, column: IVec2) -> bool {
        [self.z, self.x] < [column.y, column.x]
    }
}

/// A voxel's place in the order of a world's patches. The fields are compared from first to last.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct PatchOrder {
    chunk: PatchChunk,
    z: i32,
    x: i32,
    height: i32,
}

impl PatchOrder {
    pub fn new(column: IVec2, height: i32) -> Self {
        Self {
            chunk: patch_chunk_of(column),
            z: column.y,
            x: column.x,
            height,
        }
    }

    /// The place of the lowest voxel of `patch`.
    pub fn of_bottom(patch: &Patch) -> Self {
        Self::new(patch.column(), patch.bottom.into())
    }

    /// The place of the highest voxel of `patch`.
    pub fn of_top(patch: &Patch) -> Self {
        Self::new(patch.column(), patch.top.into())
    }
}

/// All patches of a world. Clones share them, and an edit copies only the chunks that it changes.
#[derive(Clone, Default)]
pub(super) struct Patches {
    /// Each chunk's patches: row by row, and then from the bottom up.
    chunks: Arc<BTreeMap<PatchChunk, Arc<[Patch]>>>,
    /// The heights of all patches that there have ever been.
    heights: Option<Range<i32>>,
}

/// The patches that one chunk has in two states of a world.
pub(super) struct ChunkVersions<'a> {
    pub left: &'a [Patch],
    pub right: &'a [Patch],
}

impl Patches {
    pub fn is_empty(&self) -> bool {
        self.chunks.is_empty()
    }

    /// Heights that hold every patch, or `None` if there has never been one.
    pub fn heights(&self) -> Option<&Range<i32>> {
        self.heights.as_ref()
    }

    /// Every patch, in [`PatchOrder`].
    pub fn iter(&self) -> impl Iterator<Item = Patch> {
        let chunks = self.chunks.values();
        chunks.flat_map(|patches| patches.iter().copied())
    }

    /// The patches in a chunk.
    #[inline]
    pub fn of_chunk(&self, key: PatchChunk) -> &[Patch] {
        match self.chunks.get(&key) {
            Some(patches) => patches,
            None => &[],
        }
    }

    /// The patches in one column. For many columns, [`Self::reader`] is quicker.
    #[inline]
    pub fn of_column(&self, at: IVec2) -> &[Patch] {
        let in_chunk = self.of_chunk(patch_chunk_of(at));
        &in_chunk[find_column(in_chunk, at)]
    }

    /// A reader for the patches of columns that mostly follow each other within a chunk.
    pub fn reader(&self) -> PatchReader<'_> {
        PatchReader {
            patches: self,
            chunk: None,
            in_chunk: &[],
        }
    }

    /// Each chunk that `self` (the left) and `other` (the right) do not share.
    pub fn unshared_chunks<'a>(&'a self, other: &'a Self) -> Vec<ChunkVersions<'a>> {
        let mut unshared = Vec::new();
        if Arc::ptr_eq(&self.chunks, &other.chunks) {
            return unshared;
        }

        for (index, left) in self.chunks.iter() {
            match other.chunks.get(index) {
                Some(right) if Arc::ptr_eq(left, right) => {}
                Some(right) => unshared.push(ChunkVersions { left, right }),
                None => unshared.push(ChunkVersions { left, right: &[] }),
            }
        }
        for (index, right) in other.chunks.iter() {
            if !self.chunks.contains_key(index) {
                unshared.push(ChunkVersions { left: &[], right });
            }
        }
        unshared
    }

    /// Replaces the patches of a chunk with `patches`, which must be sorted.
    pub fn replace_chunk(&mut self, key: PatchChunk, patches: &[Patch]) {
        for patch in patches {
            let run = patch.run();
            let heights = self.heights.get_or_insert(run.bottom..run.end);
            heights.start = heights.start.min(run.bottom);
            heights.end = heights.end.max(run.end);
        }

        let chunks = Arc::make_mut(&mut self.chunks);
        if patches.is_empty() {
            chunks.remove(&key);
        } else {
            chunks.insert(key, patches.into());
        }
    }
}

/// Finds the patches of one column after another, and looks a chunk up only on entering it.
pub(super) struct PatchReader<'a> {
    patches: &'a Patches,
    /// The chunk of the last column.
    chunk: Option<PatchChunk>,
    in_chunk: &'a [Patch],
}

impl<'a> PatchReader<'a> {
    #[inline]
    pub fn of_column(&mut self, at: IVec2) -> &'a [Patch] {
        let chunk = patch_chunk_of(at);
        if self.chunk != Some(chunk) {
            self.chunk = Some(chunk);
            self.in_chunk = self.patches.of_chunk(chunk);
        }
        &self.in_chunk[find_column(self.in_chunk, at)]
    }
}

/// Where the patches of the column `at` lie, or would lie, among the sorted ones of its chunk.
#[inline]
pub(super) fn find_column(in_chunk: &[Patch], at: IVec2) -> Range<usize> {
    let start = in_chunk.partition_point(|patch| patch.is_before_column(at));
    let mut end = start;
    while end < in_chunk.len() && in_chunk[end].column() == at {
        end += 1;
    }
    start..end
}

/// The runs of `column` with its `patches` laid over them.
pub(super) fn apply_patches(column: &[Run], patches: &[Patch]) -> Vec<Run> {
    combine(column, &runs_of(patches), patched_id)
}

/// The runs of the `patches` of one column. Those that take voxels away have the id [`AIR`].
pub(super) fn runs_of(patches: &[Patch]) -> Vec<Run> {
    patches.iter().map(Patch::run).collect()
}

fn patched_id(unedited_id: Option<u16>, patch_id: Option<u16>) -> Option<u16> {
    match patch_id.or(unedited_id) {
        Some(AIR) => None,
        id => id,
    }
}

/// The runs that turn the column `old` into `new` when they are applied as patches.
pub(super) fn changed_runs(old: &[Run], new: &[Run]) -> Vec<Run> {
    combine(old, new, changed_id)
}

fn changed_id(old_id: Option<u16>, new_id: Option<u16>) -> Option<u16> {
    if old_id == new_id {
        None
    } else {
        Some(new_id.unwrap_or(AIR))
    }
}
