//! Lays new runs over a world's columns. Every kind of edit ends here, at
//! [`Volume::apply_strokes`].
//!
//! The heights that a stroke reaches are worked out anew, and only what then differs from the
//! unedited world is kept. So an edit that is undone leaves nothing behind.

use super::chunks::CHUNK_SIDE;
use super::column_rect::ColumnRect;
use super::patches::{
    Patch, PatchChunk, apply_patches, changed_runs, find_column, patch_chunk_of, runs_of,
};
use super::runs::{AIR, Run, combine, count_voxels, push_joined};
use super::volume::Volume;
use glam::IVec2;

/// What an edit puts into one column.
pub(super) struct Stroke {
    pub column: IVec2,
    /// The new runs, from the bottom up. Those of [`AIR`] take voxels away.
    pub runs: Vec<Run>,
}

/// Which of the voxels under a stroke it changes.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Replaces {
    All,
    Solid,
}

impl Volume {
    /// Applies `strokes`, and returns how many voxels have changed. They must come chunk by chunk,
    /// and within each row by row, as from [`columns_by_chunk`].
    pub(super) fn apply_strokes(
        &mut self,
        strokes: impl Iterator<Item = Stroke>,
        replaces: Replaces,
    ) -> u64 {
        let mut strokes = strokes.peekable();
        let mut voxel_count = 0;
        while let Some(first) = strokes.peek() {
            let chunk = patch_chunk_of(first.column);
            let is_in_chunk = |stroke: &Stroke| patch_chunk_of(stroke.column) == chunk;
            let in_chunk = std::iter::from_fn(|| strokes.next_if(is_in_chunk));
            voxel_count += self.apply_in_chunk(chunk, in_chunk, replaces);
        }
        voxel_count
    }

    fn apply_in_chunk(
        &mut self,
        chunk: PatchChunk,
        strokes: impl Iterator<Item = Stroke>,
        replaces: Replaces,
    ) -> u64 {
        // Columns come in the order of the patches, so one pass over those builds the new list.
        let mut old_patches = self.patches.of_chunk(chunk);
        let mut new_patches = Vec::with_capacity(old_patches.len());
        let mut voxel_count = 0;

        for stroke in strokes {
            let in_column = find_column(old_patches, stroke.column);
            let column_patches = &old_patches[in_column.clone()];
            new_patches.extend_from_slice(&old_patches[..in_column.start]);
            old_patches = &old_patches[in_column.end..];
            voxel_count +=
                self.apply_in_column(&stroke, replaces, column_patches, &mut new_patches);
        }

        if voxel_count > 0 {
            new_patches.extend_from_slice(old_patches);
            self.patches.replace_chunk(chunk, &new_patches);
        }
        voxel_count
    }

    /// Adds to `new_patches` those that a column with `old_patches` has after `stroke`. Returns how
    /// many voxels change.
    fn apply_in_column(
        &self,
        stroke: &Stroke,
        replaces: Replaces,
        old_patches: &[Patch],
        new_patches: &mut Vec<Patch>,
    ) -> u64 {
        let (Some(lowest), Some(highest)) = (stroke.runs.first(), stroke.runs.last()) else {
            new_patches.extend_from_slice(old_patches);
            return 0;
        };
        let heights = lowest.bottom..highest.end;

        let unedited = self.unedited_column(stroke.column, &heights);
        let mut before = Vec::new();
        for run in apply_patches(&unedited, old_patches) {
            push_joined(&mut before, run.within(&heights));
        }
        let after = combine(&before, &stroke.runs, |old_id, new_id| {
            self.stroked_id(old_id, new_id, replaces)
        });

        // This run only marks the heights, so its id plays no part.
        let reach = [Run::new(heights.start, heights.end, AIR)];
        let out_of_reach = combine(&runs_of(old_patches), &reach, |id, reached| {
            id.filter(|_| reached.is_none())
        });
        for run in combine(&out_of_reach, &changed_runs(&unedited, &after), Option::or) {
            new_patches.push(Patch::new(stroke.column, run));
        }
        count_voxels(&changed_runs(&before, &after))
    }

    /// What a stroke's `new_id` makes of one voxel. `None` stands for air, and for no stroke.
    fn stroked_id(
        &self,
        old_id: Option<u16>,
        new_id: Option<u16>,
        replaces: Replaces,
    ) -> Option<u16> {
        let is_replaced = replaces == Replaces::All || old_id.is_some_and(|id| self.is_solid(id));
        match new_id {
            Some(AIR) if is_replaced => None,
            Some(id) if is_replaced => Some(id),
            _ => old_id,
        }
    }
}

/// Yields the columns of `rect`, which lies in a world, chunk by chunk and within each row by row.
pub(super) fn columns_by_chunk(rect: ColumnRect) -> impl Iterator<Item = IVec2> {
    let side = CHUNK_SIDE as i32;
    let first = patch_chunk_of(rect.min);
    let last = patch_chunk_of(rect.end - 1);
    let chunks = ColumnRect::spanning(first.into(), last.into());
    chunks.columns().flat_map(move |chunk| {
        let min = chunk * side;
        let end = min + side;
        rect.intersection(ColumnRect { min, end }).columns()
    })
}
