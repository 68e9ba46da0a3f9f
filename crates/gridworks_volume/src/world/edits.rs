//! Edits a world with a brush, and takes its edits out or puts them back as patches.
//!
//! Start at [`Volume::edit`].

use super::column_rect::ColumnRect;
use super::patches::{Patch, PatchOrder, Patches};
use super::runs::{AIR, Run};
use super::shapes::{BoundedShape, VoxelShape};
use super::strokes::{Replaces, Stroke, columns_by_chunk};
use super::swatches::Swatches;
use super::volume::Volume;
use crate::error::VolumeError;
use crate::limits::MAX_EDIT_COLUMNS;
use crate::paint::Swatch;

/// What an edit does to the voxels of its [`VoxelShape`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Brush {
    /// Gives this id to all voxels, air included. It is that of a class, or of a building that the
    /// world has.
    Set(u16),
    /// Makes all voxels air. A liquid beside or above them then fills them, up to its own level.
    Clear,
    /// Gives this id to the voxels that are solid.
    Paint(u16),
    /// Gives this id to all voxels as [`Self::Set`] does, but it may be that of a new building.
    Building(u16),
}

/// What an edit has changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Edited {
    /// How many voxels have changed.
    pub voxel_count: u64,
    /// The columns within which the changes lie, or `None` if nothing has changed.
    pub columns: Option<ColumnRect>,
}

impl Edited {
    /// The outcome of an edit that has changed `voxel_count` voxels within `columns`.
    pub(super) fn new(voxel_count: u64, columns: ColumnRect) -> Self {
        Self {
            voxel_count,
            columns: Some(columns).filter(|_| voxel_count > 0),
        }
    }
}

impl Volume {
    /// Applies `brush` to the part of `shape` that lies in the world's [columns](Self::columns).
    ///
    /// # Errors
    /// Fails if the brush's id is neither of a class nor of a building, if a sphere is not finite
    /// or has a radius below 0, or if the shape covers more than [`MAX_EDIT_COLUMNS`] columns.
    /// Nothing has changed then.
    pub fn edit(&mut self, brush: Brush, shape: VoxelShape) -> Result<Edited, VolumeError> {
        let (id, replaces) = match brush {
            Brush::Set(id) => (self.check_known_id(id)?, Replaces::All),
            Brush::Paint(id) => (self.check_known_id(id)?, Replaces::Solid),
            Brush::Building(id) => (self.check_id(id)?, Replaces::All),
            Brush::Clear => (AIR, Replaces::All),
        };
        let shape = BoundedShape::new(shape)?;
        let mut columns = self.columns_to_edit(shape.columns())?;
        if columns.column_count() == 0 {
            return Ok(Edited::new(0, columns));
        }

        let may_flood = brush == Brush::Clear && self.has_liquids();
        let before = may_flood.then(|| self.clone());
        let strokes = columns_by_chunk(columns).filter_map(|column| {
            let heights = shape.heights_at(column);
            if heights.is_empty() {
                return None;
            }
            let runs = vec![Run::new(heights.start, heights.end, id)];
            Some(Stroke { column, runs })
        });
        let mut voxel_count = self.apply_strokes(strokes, replaces);

        if let Some(before) = before
            && voxel_count > 0
        {
            let flooded = self.flood(&before, &shape, columns);
            voxel_count = voxel_count + flooded.air_count - flooded.restored_count;
            columns = flooded.columns;
        }
        Ok(Edited::new(voxel_count, columns))
    }

    /// The part of `columns` that lies in the world. Fails if it is too large for one edit.
    pub(super) fn columns_to_edit(&self, columns: ColumnRect) -> Result<ColumnRect, VolumeError> {
        let columns = columns.intersection(self.columns());
        let count = columns.column_count();
        if count > MAX_EDIT_COLUMNS {
            return Err(VolumeError::EditTooLarge { count });
        }
        Ok(columns)
    }

    /// Undoes all edits, and gives the world the [`Self::swatches`] of another, in their order.
    /// That world's patches can then be set.
    ///
    /// # Errors
    /// Fails if a swatch is bad, or if the world uses their ids. Nothing has changed then.
    pub fn reset_edits(&mut self, swatches: &[Swatch]) -> Result<(), VolumeError> {
        let mut new_swatches = Swatches::default();
        for &swatch in swatches {
            new_swatches.push(swatch, &self.base.known_ids)?;
        }
        self.swatches = new_swatches;
        self.patches = Patches::default();
        Ok(())
    }

    /// Yields all that edits have changed: by chunks along Z within chunks along X, then row by
    /// row, then from the bottom up.
    pub fn patches(&self) -> impl Iterator<Item = Patch> {
        self.patches.iter()
    }

    /// Replaces all edits with `patches`, as [`Self::patches`] has given them.
    ///
    /// # Errors
    /// Fails if a patch is out of order, overlaps another, ends below its start, or has an id
    /// without a class. Nothing has changed then.
    pub fn set_patches(&mut self, patches: &[Patch]) -> Result<(), VolumeError> {
        self.check_patches(patches)?;
        self.patches = Patches::default();
        for in_chunk in patches.chunk_by(|first, second| first.chunk() == second.chunk()) {
            self.patches.replace_chunk(in_chunk[0].chunk(), in_chunk);
        }
        Ok(())
    }

    /// Fails unless `patches` could have come from [`Self::patches`].
    pub(super) fn check_patches(&self, patches: &[Patch]) -> Result<(), VolumeError> {
        let mut previous_top = None;
        for (index, patch) in patches.iter().enumerate() {
            let bottom = PatchOrder::of_bottom(patch);
            let follows_previous = previous_top.is_none_or(|top| top < bottom);
            if patch.bottom > patch.top || !follows_previous {
                return Err(VolumeError::BadPatch { index });
            }
            if patch.id != AIR {
                self.check_id(patch.id)?;
            }
            previous_top = Some(PatchOrder::of_top(patch));
        }
        Ok(())
    }

    /// Returns `id` if it has a look, as that of any building has in a world that can have some.
    fn check_id(&self, id: u16) -> Result<u16, VolumeError> {
        if self.look(id).is_none() {
            return Err(VolumeError::EditWithoutClass { id });
        }
        Ok(id)
    }

    /// Returns `id` if it is that of a class, of a swatch or of a building that the world has.
    pub(super) fn check_known_id(&self, id: u16) -> Result<u16, VolumeError> {
        self.check_id(id)?;
        let is_known = !self.rules().is_building(id)
            || self.base.known_ids.contains(id)
            || self.swatches.look(id).is_some()
            || self.patches().any(|patch| patch.id == id);
        if !is_known {
            return Err(VolumeError::EditWithUnknownBuilding { id });
        }
        Ok(id)
    }
}
