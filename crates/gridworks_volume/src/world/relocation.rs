//! Carries edits to other maps, or to another grid of voxels.
//!
//! Each patch keeps its place, and is cut into a piece for each new column that it covers. The
//! pieces in a column are then merged, and extended as their [`Footing`] says. Start at
//! [`Volume::set_relocated_patches`].

use super::column_rect::ColumnRect;
use super::footing::Footing;
use super::patches::{Patch, PatchOrder};
use super::runs::{Run, combine, push_joined};
use super::volume::Volume;
use crate::error::VolumeError;
use crate::limits::{MAX_RELOCATED_PATCHES, VOXEL_HEIGHTS};
use glam::{DAffine2, DVec2, IVec2};
use std::ops::Range;

/// The transform from the voxel space in which edits were made to that of another world.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Relocation {
    /// The transform of X and Z.
    pub columns: DAffine2,
    /// The factor by which Y is multiplied.
    pub height_scale: f64,
    /// The amount that is added to Y once it is scaled.
    pub height_shift: f64,
}

impl Relocation {
    /// The relocation in which each voxel keeps its coordinates.
    pub const NONE: Self = Self {
        columns: DAffine2::IDENTITY,
        height_scale: 1.0,
        height_shift: 0.0,
    };

    /// The new columns whose middles lie in the old column of `patch`, or else the one that holds
    /// its middle.
    ///
    /// Those outside `world` are left out, unless no column moves: a map that is cut down
    /// for a while then costs no edit.
    fn columns_of(&self, patch: &Patch, world: ColumnRect) -> Vec<IVec2> {
        if self.columns == DAffine2::IDENTITY {
            return vec![patch.column()];
        }
        let old_column = DVec2::new(patch.x.into(), patch.z.into());

        // The box around the old column, in the new space.
        let middle = self.columns.transform_point2(old_column + 0.5);
        let axes = self.columns.matrix2;
        let half_extent = (axes.x_axis.abs() + axes.y_axis.abs()) / 2.0;
        let around = ColumnRect {
            min: (middle - half_extent).floor().as_ivec2(),
            end: (middle + half_extent).ceil().as_ivec2(),
        };

        let old_from_new = self.columns.inverse();
        let mut columns = Vec::new();
        for candidate in around.intersection(world).columns() {
            let candidate_middle = candidate.as_dvec2() + 0.5;
            if old_from_new.transform_point2(candidate_middle).floor() == old_column {
                columns.push(candidate);
            }
        }

        let middle_column = middle.floor().as_ivec2();
        if columns.is_empty() && middle.is_finite() && world.contains(middle_column) {
            columns.push(middle_column);
        }
        columns
    }

    /// The heights of the new voxels whose middles lie in `patch`, or else of the one that holds
    /// its middle. They are whole numbers, but may be beyond those that a voxel can have.
    fn heights_of(&self, patch: &Patch) -> Range<f64> {
        let bottom = f64::from(patch.bottom) * self.height_scale + self.height_shift;
        let end = (f64::from(patch.top) + 1.0) * self.height_scale + self.height_shift;

        let covered = (bottom - 0.5).ceil()..(end - 0.5).ceil();
        if !covered.is_empty() {
            return covered;
        }
        let middle_voxel = bottom.midpoint(end).floor();
        middle_voxel..middle_voxel + 1.0
    }

    /// Fails if `patch_count` patches would grow to too many in `world`.
    fn check_growth(&self, patch_count: usize, world: ColumnRect) -> Result<(), VolumeError> {
        let world_column_count = world.column_count() as f64;
        let area_scale = self.columns.matrix2.determinant().abs();
        let columns_per_patch = area_scale.min(world_column_count);

        let count = (patch_count as f64 * columns_per_patch).round() as u64;
        if count > MAX_RELOCATED_PATCHES.max(patch_count as u64) {
            return Err(VolumeError::TooManyPatches { count });
        }
        Ok(())
    }
}

/// What became of edits that were carried to another world. Voxels are counted as they were before.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Relocated {
    /// The edited voxels that lie beside the world's maps, or beyond the heights that it can hold.
    pub outside_voxel_count: u64,
    /// The voxels outside that the world does not keep. Edits beside the maps are kept, unseen, if
    /// no column has moved.
    pub dropped_voxel_count: u64,
}

/// A patch's part in one new column.
struct Piece {
    column: IVec2,
    run: Run,
    footing: Footing,
}

impl Volume {
    /// Replaces all edits with the [`Self::patches`] and [`Self::footings`] of another world.
    /// Patches without a footing keep their heights.
    ///
    /// # Errors
    /// Fails if [`Self::set_patches`] would, or if the patches would grow to more than
    /// [`MAX_RELOCATED_PATCHES`]. Nothing has changed then.
    pub fn set_relocated_patches(
        &mut self,
        patches: &[Patch],
        footings: &[Footing],
        relocation: Relocation,
    ) -> Result<Relocated, VolumeError> {
        let nothing_moves = relocation == Relocation::NONE && footings.is_empty();
        if nothing_moves && self.contains_all(patches) {
            self.set_patches(patches)?;
            return Ok(Relocated::default());
        }
        self.check_patches(patches)?;
        relocation.check_growth(patches.len(), self.columns())?;

        let (mut pieces, relocated) = self.cut_into_pieces(patches, footings, relocation);
        pieces.sort_by_key(|piece| PatchOrder::new(piece.column, piece.run.bottom));

        let mut new_patches = Vec::with_capacity(pieces.len());
        for in_column in pieces.chunk_by(|first, second| first.column == second.column) {
            for run in self.merge_pieces(in_column) {
                new_patches.push(Patch::new(in_column[0].column, run));
            }
        }
        self.set_patches(&new_patches)?;
        Ok(relocated)
    }

    fn contains_all(&self, patches: &[Patch]) -> bool {
        patches
            .iter()
            .all(|patch| self.columns().contains(patch.column()))
    }

    /// Moves each patch to its new columns and heights, and counts the voxels that do not fit.
    fn cut_into_pieces(
        &self,
        patches: &[Patch],
        footings: &[Footing],
        relocation: Relocation,
    ) -> (Vec<Piece>, Relocated) {
        let mut pieces = Vec::new();
        let mut relocated = Relocated::default();
        for (index, patch) in patches.iter().enumerate() {
            let voxel_count = u64::from(patch.top.abs_diff(patch.bottom)) + 1;
            let columns = relocation.columns_of(patch, self.columns());
            let heights = relocation.heights_of(patch);
            let bottom = clamp_to_voxel_heights(heights.start);
            let end = clamp_to_voxel_heights(heights.end);
            if columns.is_empty() || bottom >= end {
                relocated.outside_voxel_count += voxel_count;
                relocated.dropped_voxel_count += voxel_count;
                continue;
            }

            let kept_share = f64::from(end - bottom) / (heights.end - heights.start);
            let kept_count = (voxel_count as f64 * kept_share).round() as u64;
            let cut_count = voxel_count - kept_count;
            let is_over_maps = self.columns().contains(columns[0]);
            relocated.outside_voxel_count += if is_over_maps { cut_count } else { voxel_count };
            relocated.dropped_voxel_count += cut_count;

            let run = Run::new(bottom, end, patch.id);
            let footing = footings.get(index).copied().unwrap_or_default();
            for column in columns {
                pieces.push(Piece {
                    column,
                    run,
                    footing,
                });
            }
        }
        (pieces, relocated)
    }

    /// The runs of the patches that `pieces` make in their one column.
    fn merge_pieces(&self, pieces: &[Piece]) -> Vec<Run> {
        let edits = resolve_overlaps(pieces.iter().map(|piece| piece.run).collect());

        // Read the column only if it is needed: a world from a function has to make its chunk.
        let has_footing = pieces
            .iter()
            .any(|piece| piece.footing != Footing::default());
        if !has_footing {
            return edits;
        }

        let unedited = self.unedited_column(pieces[0].column, &VOXEL_HEIGHTS);
        let mut extensions = Vec::new();
        for piece in pieces {
            self.push_extensions(piece.run, piece.footing, &unedited, &mut extensions);
        }
        // Where both have an id, that of the edit counts.
        combine(&edits, &resolve_overlaps(extensions), Option::or)
    }
}

/// Clamps the bottom or the end of a run to the heights that voxels can have.
fn clamp_to_voxel_heights(height: f64) -> i32 {
    (height as i32).clamp(VOXEL_HEIGHTS.start, VOXEL_HEIGHTS.end)
}

/// Makes one column of `runs`, which overlap where coarser voxels have joined columns. There the
/// highest id counts, so that what was built outlasts what was dug.
fn resolve_overlaps(mut runs: Vec<Run>) -> Vec<Run> {
    runs.retain(|run| !run.is_empty());
    runs.sort_by_key(|run| run.bottom);

    let mut column: Vec<Run> = Vec::new();
    for run in runs {
        let below_count = column.partition_point(|lower| lower.end <= run.bottom);
        let overlapped = column.split_off(below_count);
        for part in combine(&overlapped, &[run], Option::max) {
            push_joined(&mut column, part);
        }
    }
    column
}
