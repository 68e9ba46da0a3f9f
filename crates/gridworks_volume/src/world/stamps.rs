//! Copies the voxels of one world, usually a model, into another. Start at [`Volume::stamp`].

use super::column_rect::ColumnRect;
use super::edits::Edited;
use super::patches::Patch;
use super::runs::{AIR, Run, push_joined};
use super::strokes::{Replaces, Stroke, columns_by_chunk};
use super::swatches::Swatches;
use super::volume::Volume;
use crate::error::VolumeError;
use crate::limits::VOXEL_HEIGHTS;
use glam::{IVec2, IVec3, Vec3Swizzles};
use std::collections::{BTreeMap, BTreeSet};

/// Where a model is stamped into a world, and which ids its voxels get there.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Stamp {
    /// The point of the world's voxel space on which the model's origin comes to lie.
    pub origin: IVec3,
    /// How often the model is first turned by 90 degrees about the Y axis through its origin,
    /// anticlockwise as seen from above.
    pub quarter_turns: u32,
    /// The world's id for some of the model's. An id of 0 carves air out of the world.
    pub ids: BTreeMap<u16, u16>,
    /// Whether the model's other ids stay as they are, as suits a model with the world's classes.
    /// By default they become [`Swatch`](crate::Swatch)es, and so keep their colours.
    pub keeps_ids: bool,
}

impl Stamp {
    /// A stamp that puts the model's origin at `origin`, and keeps its colours.
    pub fn at(origin: IVec3) -> Self {
        Self {
            origin,
            ..Default::default()
        }
    }

    /// The world's column on which the model's `column` comes to lie.
    fn world_column(&self, column: IVec2) -> IVec2 {
        turned(column, self.quarter_turns).saturating_add(self.origin.xz())
    }

    /// The model's column that comes to lie on the world's `column`.
    fn model_column(&self, column: IVec2) -> IVec2 {
        let from_origin = column.saturating_sub(self.origin.xz());
        turned(from_origin, 4 - self.quarter_turns % 4)
    }

    /// What the model puts into the world's `column`, still with the model's ids.
    fn stroke(&self, model: &Volume, column: IVec2) -> Stroke {
        let mut runs = Vec::new();
        for run in model.column(self.model_column(column)) {
            let bottom = run.bottom.saturating_add(self.origin.y);
            let end = run.end.saturating_add(self.origin.y);
            push_joined(
                &mut runs,
                Run::new(bottom, end, run.id).within(&VOXEL_HEIGHTS),
            );
        }
        Stroke { column, runs }
    }
}

/// The column to which `quarter_turns` about the origin bring `column`.
fn turned(mut column: IVec2, quarter_turns: u32) -> IVec2 {
    for _ in 0..quarter_turns % 4 {
        column = IVec2::new(column.y, -1 - column.x);
    }
    column
}

impl Volume {
    /// Copies each voxel of `model` that is not air to one of this world, as an edit. The part
    /// beside the world's [columns](Self::columns) is left out.
    ///
    /// # Errors
    /// Fails if an id is not one that [`Brush::Set`](crate::Brush::Set) takes, if the world has no
    /// ids left for the model's colours, or if the model covers more than
    /// [`MAX_EDIT_COLUMNS`](crate::MAX_EDIT_COLUMNS) columns. Nothing has changed then.
    pub fn stamp(&mut self, model: &Self, stamp: &Stamp) -> Result<Edited, VolumeError> {
        let corner = stamp.world_column(model.columns().min);
        let opposite = stamp.world_column(model.columns().end - 1);
        let columns = self.columns_to_edit(ColumnRect::spanning(corner, opposite))?;
        if columns.column_count() == 0 {
            return Ok(Edited::new(0, columns));
        }

        let mut strokes = Vec::new();
        let mut model_ids = BTreeSet::new();
        for column in columns_by_chunk(columns) {
            let stroke = stamp.stroke(model, column);
            if !stroke.runs.is_empty() {
                model_ids.extend(stroke.runs.iter().map(|run| run.id));
                strokes.push(stroke);
            }
        }

        let mut swatches = self.swatches.clone();
        let mut world_ids = BTreeMap::new();
        for id in model_ids {
            world_ids.insert(id, self.stamped_id(id, model, stamp, &mut swatches)?);
        }
        self.check_new_swatches(&swatches)?;
        for run in strokes.iter_mut().flat_map(|stroke| &mut stroke.runs) {
            run.id = world_ids[&run.id];
        }

        self.swatches = swatches;
        let voxel_count = self.apply_strokes(strokes.into_iter(), Replaces::All);
        Ok(Edited::new(voxel_count, columns))
    }

    /// The id that the model's `id` gets in this world. It may be added to `swatches`.
    fn stamped_id(
        &self,
        id: u16,
        model: &Self,
        stamp: &Stamp,
        swatches: &mut Swatches,
    ) -> Result<u16, VolumeError> {
        match stamp.ids.get(&id) {
            Some(&AIR) => Ok(AIR),
            Some(&world_id) => self.check_known_id(world_id),
            None if stamp.keeps_ids => self.check_known_id(id),
            None => {
                let look = model.look(id).ok_or(VolumeError::EditWithoutClass { id })?;
                let heights = model.heights();
                let swatch = look.swatch(heights.start.midpoint(heights.end));
                swatches.id_of(swatch, &self.base.known_ids)
            }
        }
    }

    /// Fails if one of `swatches` would take the id of a building that an edit has put up.
    fn check_new_swatches(&self, swatches: &Swatches) -> Result<(), VolumeError> {
        let count = swatches.iter().count();
        if count == self.swatches().count() {
            return Ok(());
        }
        for Patch { id, .. } in self.patches() {
            if swatches.look(id).is_some() && self.swatches.look(id).is_none() {
                let limit = usize::from(u16::MAX - id);
                return Err(VolumeError::TooManySwatches { count, limit });
            }
        }
        Ok(())
    }
}
