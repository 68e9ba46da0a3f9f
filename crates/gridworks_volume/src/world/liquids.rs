//! Lets liquids fill what has been dug beside or under them. Start at [`Volume::flood`].
//!
//! A liquid spreads from run to run through the air that edits have made, up to its own level. It
//! never enters air that has always been there, so it ends even in an endless world.

use super::column_rect::ColumnRect;
use super::patches::{PatchOrder, runs_of};
use super::runs::{AIR, Run, combine, count_voxels};
use super::shapes::BoundedShape;
use super::strokes::{Replaces, Stroke};
use super::volume::Volume;
use glam::IVec2;
use std::collections::BTreeMap;
use std::ops::Range;

const SIDES: [IVec2; 4] = [IVec2::X, IVec2::NEG_X, IVec2::Y, IVec2::NEG_Y];

/// A place at which a liquid touches what has been dug.
struct Inlet {
    column: IVec2,
    /// The voxels of `column` that are touched, with the liquid's id.
    touched: Run,
    /// The height just above the liquid's highest voxel where it comes from.
    level: i32,
}

/// A column that a flood has come to.
struct FloodedColumn {
    /// The air that has been dug, and is not filled yet.
    hollows: Vec<Run>,
    fill: Stroke,
}

/// What a flood has filled.
pub(super) struct Flooded {
    /// How many of the voxels were air before the edit too.
    pub air_count: u64,
    /// How many of the voxels were of the same liquid before the edit.
    pub restored_count: u64,
    /// The columns of the edit and of the flood.
    pub columns: ColumnRect,
}

impl Volume {
    pub(super) fn has_liquids(&self) -> bool {
        self.base.palette.has_liquids || self.swatches.has_liquids()
    }

    /// Lets liquids in where `shape` has just been cleared within `columns`. `before` is the world
    /// before that.
    pub(super) fn flood(
        &mut self,
        before: &Self,
        shape: &BoundedShape,
        columns: ColumnRect,
    ) -> Flooded {
        let mut inlets = Vec::new();
        for column in columns.columns() {
            self.add_inlets(column, shape, &mut inlets);
        }
        // The highest liquid goes first, so that a lower one finds nothing left to fill.
        inlets.sort_by_key(|inlet| -inlet.level);

        let mut reached = BTreeMap::new();
        for inlet in inlets {
            self.spread(inlet, before, &mut reached);
        }

        let mut flooded = Flooded {
            air_count: 0,
            restored_count: 0,
            columns,
        };
        let mut fills = Vec::new();
        for FloodedColumn { mut fill, .. } in reached.into_values() {
            fill.runs.sort_by_key(|run| run.bottom);
            flooded.add(&fill, before);
            fills.push(fill);
        }
        self.apply_strokes(fills.into_iter(), Replaces::All);
        flooded
    }

    /// Adds the places at which a liquid touches the part of `shape` in `column`.
    fn add_inlets(&self, column: IVec2, shape: &BoundedShape, inlets: &mut Vec<Inlet>) {
        let cleared = shape.heights_at(column);
        if cleared.is_empty() {
            return;
        }
        let mut add = |touched: Run, liquid: Run| {
            inlets.push(Inlet {
                column,
                touched,
                level: liquid.end,
            });
        };

        for liquid in self.liquids_at(column, cleared.end..cleared.end + 1) {
            add(Run::new(cleared.end - 1, cleared.end, liquid.id), liquid);
        }
        for side in SIDES {
            // What the shape has cleared of the neighbour is air, and need not be read.
            let mut dry = shape.heights_at(column + side);
            if dry.is_empty() {
                dry = cleared.end..cleared.end;
            }
            let below = cleared.start..dry.start.min(cleared.end);
            let above = dry.end.max(cleared.start)..cleared.end;
            for heights in [below, above] {
                for liquid in self.liquids_at(column + side, heights) {
                    add(liquid.within(&cleared), liquid);
                }
            }
        }
    }

    /// The whole runs of liquid in `column` that reach into `heights`.
    fn liquids_at(&self, column: IVec2, heights: Range<i32>) -> Vec<Run> {
        let is_liquid = |run: &Run| self.look(run.id).is_some_and(|look| look.is_liquid);
        // Most digging is dry, and a whole column costs a generator far more than a few voxels.
        if heights.is_empty() || !self.column_within(column, &heights).iter().any(is_liquid) {
            return Vec::new();
        }
        let mut runs = self.column(column);
        runs.retain(|run| is_liquid(run) && !run.within(&heights).is_empty());
        runs
    }

    /// Fills all hollows that the liquid can reach from `inlet` without rising above its level.
    fn spread(
        &self,
        inlet: Inlet,
        before: &Self,
        reached: &mut BTreeMap<PatchOrder, FloodedColumn>,
    ) {
        let mut pending = vec![(inlet.column, inlet.touched)];
        while let Some((column, touched)) = pending.pop() {
            let entry = reached.entry(PatchOrder::new(column, 0));
            let state = entry.or_insert_with(|| FloodedColumn {
                hollows: self.hollows(column, before),
                fill: Stroke {
                    column,
                    runs: Vec::new(),
                },
            });

            for hollow in &mut state.hollows {
                if hollow.within(&(touched.bottom..touched.end)).is_empty() {
                    continue;
                }
                let filled = Run::new(hollow.bottom, hollow.end.min(inlet.level), touched.id);
                hollow.bottom = filled.end;
                state.fill.runs.push(filled);
                for side in SIDES {
                    pending.push((column + side, filled));
                }
            }
        }
    }

    /// The air of `column` that edits have made: in the unedited world's voxels, or just now in
    /// those that were built.
    fn hollows(&self, column: IVec2, before: &Self) -> Vec<Run> {
        if !self.columns().contains(column) {
            return Vec::new();
        }
        let patches = runs_of(self.patches.of_column(column));
        let old_patches = runs_of(before.patches.of_column(column));
        combine(&patches, &old_patches, |id, _| match id {
            // A patch that clearing has removed was of something built in the air.
            Some(AIR) | None => Some(AIR),
            Some(_) => None,
        })
    }
}

impl Flooded {
    /// Counts in `fill`, by what its voxels were in the world `before` the edit.
    fn add(&mut self, fill: &Stroke, before: &Volume) {
        for run in &fill.runs {
            let mut old_runs = before.column_within(fill.column, &(run.bottom..run.end));
            self.air_count += count_voxels(&[*run]) - count_voxels(&old_runs);
            old_runs.retain(|old| old.id == run.id);
            self.restored_count += count_voxels(&old_runs);

            let column = ColumnRect::spanning(fill.column, fill.column);
            self.columns = self.columns.union(column);
        }
    }
}
