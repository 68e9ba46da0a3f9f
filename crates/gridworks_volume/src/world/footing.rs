//! How patches meet the ground, so that they can follow it when the maps change.
//!
//! A patch holds only what differed from its maps. If it merely kept its place, then where the
//! ground now lies a little higher a pit would get a lid, and where it lies lower a wall would
//! float. So a patch that met the surface is extended to the new one.

use super::patches::Patch;
use super::runs::Run;
use super::volume::Volume;
use crate::limits::VOXEL_HEIGHTS;
use bytemuck::{Pod, Zeroable};

/// How a [`Patch`] meets the ground of the maps that it was made on. By default it does not.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
pub struct Footing(u8);

impl Footing {
    /// The patch takes the place of the ground's top voxel, and no other patch lies on it.
    const REACHES_SURFACE: u8 = 1;
    /// The patch is solid, and lies on ground that is not edited.
    const STANDS_ON_GROUND: u8 = 2;

    fn has(self, flag: u8) -> bool {
        self.0 & flag != 0
    }
}

impl Volume {
    /// The footing of each patch that [`Self::patches`] yields, in the same order.
    pub fn footings(&self) -> Vec<Footing> {
        let patches: Vec<Patch> = self.patches().collect();
        let mut footings = Vec::with_capacity(patches.len());
        for in_column in patches.chunk_by(|first, second| first.column() == second.column()) {
            let unedited = self.unedited_column(in_column[0].column(), &VOXEL_HEIGHTS);
            for index in 0..in_column.len() {
                footings.push(self.footing_of(in_column, index, &unedited));
            }
        }
        footings
    }

    /// The footing of patch number `index` among those of one column.
    fn footing_of(&self, in_column: &[Patch], index: usize, unedited: &[Run]) -> Footing {
        let run = in_column[index].run();
        let has_patch_above =
            index + 1 < in_column.len() && in_column[index + 1].run().bottom == run.end;
        let has_patch_below = index > 0 && in_column[index - 1].run().end == run.bottom;

        let ends_at_surface =
            self.is_ground(unedited, run.end - 1) && !self.is_ground(unedited, run.end);
        let stands_on_ground = self.is_solid(run.id) && self.is_ground(unedited, run.bottom - 1);

        let mut flags = 0;
        if ends_at_surface && !has_patch_above {
            flags |= Footing::REACHES_SURFACE;
        }
        if stands_on_ground && !has_patch_below {
            flags |= Footing::STANDS_ON_GROUND;
        }
        Footing(flags)
    }

    /// Adds to `extensions` the runs that give `patch` its `footing` again in the column
    /// `unedited`. Some of them may be empty.
    pub(super) fn push_extensions(
        &self,
        patch: Run,
        footing: Footing,
        unedited: &[Run],
        extensions: &mut Vec<Run>,
    ) {
        if footing.has(Footing::REACHES_SURFACE)
            && let Some(upward) = self.extension_to_surface(patch, unedited)
        {
            extensions.push(upward);
        }
        if footing.has(Footing::STANDS_ON_GROUND)
            && let Some(downward) = self.extension_to_ground(patch, unedited)
        {
            extensions.push(downward);
        }
    }

    /// The run that extends `patch` up through the ground that its top now lies in. Another class
    /// on that ground, such as a new house, is left alone.
    fn extension_to_surface(&self, patch: Run, unedited: &[Run]) -> Option<Run> {
        let ground_index = self.find_solid_run(unedited, patch.end - 1)?;
        let ground = unedited[ground_index];

        let mut surface = ground.end;
        for run in &unedited[ground_index + 1..] {
            if run.bottom != surface || self.class_of(run.id) != self.class_of(ground.id) {
                break;
            }
            surface = run.end;
        }
        let end = surface.min(VOXEL_HEIGHTS.end);
        Some(Run::new(patch.end, end, patch.id))
    }

    /// The run that extends `patch` down to the solid ground under it, if there is any.
    fn extension_to_ground(&self, patch: Run, unedited: &[Run]) -> Option<Run> {
        let ground = unedited
            .iter()
            .rfind(|run| run.bottom < patch.bottom && self.is_solid(run.id))?;
        let bottom = ground.end.max(VOXEL_HEIGHTS.start);
        Some(Run::new(bottom, patch.bottom, patch.id))
    }

    /// The index of the solid run of `column` that holds `height`.
    fn find_solid_run(&self, column: &[Run], height: i32) -> Option<usize> {
        column
            .iter()
            .position(|run| run.holds(height) && self.is_solid(run.id))
    }

    fn is_ground(&self, column: &[Run], height: i32) -> bool {
        self.find_solid_run(column, height).is_some()
    }

    /// The class of a voxel's id. Unlike that of a texel, the id may be of a roof.
    fn class_of(&self, id: u16) -> Option<u16> {
        Some(self.look(id)?.class)
    }
}
