//! Finds the bodies that have changed, by reading Bevy's tables a column at a time.
//!
//! A run of rows without a change is passed over at the speed of memory, and the others are shared
//! out to the threads that go on to search them. Start at [`BodyTables::changed_since`].

use super::body::BodyParts;
use super::components::{BroadphaseBox, BroadphaseSweep};
use bevy::camera::primitives::Aabb as DrawnBounds;
use bevy::ecs::change_detection::{ContiguousRef, MAX_CHANGE_AGE, Tick};
use bevy::ecs::query::QueryItem;
use bevy::ecs::system::{SystemChangeTick, SystemParam};
use bevy::prelude::*;
use rayon::prelude::*;
use std::ops::Range;

const ROWS_PER_TASK: usize = 1024;
/// Fewer rows are done before another thread has woken.
const MIN_PARALLEL_ROWS: usize = 4096;
/// How many ticks are compared at once, without a branch.
const TICKS_PER_STEP: usize = 128;

type Columns<T> = (
    Entity,
    Ref<'static, T>,
    Ref<'static, BroadphaseBox>,
    Option<Ref<'static, BroadphaseSweep>>,
    Option<Ref<'static, DrawnBounds>>,
    Has<ChildOf>,
);

/// All enabled bodies, each with its transform of the kind `T`.
#[derive(SystemParam)]
pub(super) struct BodyTables<'w, 's, T: Component + Clone> {
    query: Query<'w, 's, Columns<T>>,
    ticks: SystemChangeTick,
}

/// The components of one body.
pub(super) struct BodyRow<'a, T> {
    pub entity: Entity,
    pub transform: &'a T,
    pub parts: BodyParts<'a>,
    pub has_parent: bool,
}

impl<'a, T: Component + Clone> BodyRow<'a, T> {
    fn new(item: QueryItem<'a, '_, Columns<T>>) -> Self {
        let (entity, transform, shape, sweep, drawn_bounds, has_parent) = item;
        Self {
            entity,
            transform: transform.into_inner(),
            parts: BodyParts {
                shape: shape.into_inner(),
                sweep: sweep.map(Ref::into_inner),
                drawn_bounds: drawn_bounds.map(Ref::into_inner),
            },
            has_parent,
        }
    }
}

impl<T: Component + Clone> BodyTables<'_, '_, T> {
    pub fn get(&self, entity: Entity) -> Option<BodyRow<'_, T>> {
        self.query.get(entity).ok().map(BodyRow::new)
    }

    /// The bodies that have changed since this system last ran.
    pub fn changed(&self) -> ChangedBodies<'_, T> {
        self.changed_since(self.ticks.last_run())
    }

    pub fn changed_since(&self, start: Tick) -> ChangedBodies<'_, T> {
        let period = Period::new(start, self.ticks.this_run());
        let mut changed = ChangedBodies {
            period,
            runs: Vec::new(),
            single_rows: Vec::new(),
        };
        // An app that disables entities with a sparse component cannot be read by columns.
        let Ok(tables) = self.query.contiguous_iter() else {
            changed.single_rows = self.changed_rows(period);
            return changed;
        };

        for (entities, transforms, shapes, sweeps, drawn_bounds, has_parents) in tables {
            for first in (0..entities.len()).step_by(ROWS_PER_TASK) {
                let rows = first..entities.len().min(first + ROWS_PER_TASK);
                let run = Run {
                    entities: &entities[rows.clone()],
                    transforms: Column::new(Some(&transforms), &rows),
                    shapes: Column::new(Some(&shapes), &rows),
                    sweeps: Column::new(sweeps.as_ref(), &rows),
                    drawn_bounds: Column::new(drawn_bounds.as_ref(), &rows),
                    has_parents,
                };
                if run.ticks().into_iter().any(|ticks| period.holds_any(ticks)) {
                    changed.runs.push(run);
                }
            }
        }
        changed
    }

    fn changed_rows(&self, period: Period) -> Vec<BodyRow<'_, T>> {
        let mut rows = Vec::new();
        for item in &self.query {
            let (_, transform, shape, sweep, drawn_bounds, _) = &item;
            let ticks = [
                Some(transform.last_changed()),
                Some(shape.last_changed()),
                sweep.as_ref().map(Ref::last_changed),
                drawn_bounds.as_ref().map(Ref::last_changed),
            ];
            if ticks.into_iter().flatten().any(|tick| period.holds(tick)) {
                rows.push(BodyRow::new(item));
            }
        }
        rows
    }
}

/// The bodies that have changed within a period.
pub(super) struct ChangedBodies<'a, T> {
    period: Period,
    /// Each has a body that has changed.
    runs: Vec<Run<'a, T>>,
    single_rows: Vec<BodyRow<'a, T>>,
}

impl<T: Component + Clone> ChangedBodies<'_, T> {
    pub fn is_empty(&self) -> bool {
        self.runs.is_empty() && self.single_rows.is_empty()
    }

    pub fn is_worth_threads(&self) -> bool {
        let row_count: usize = self.runs.iter().map(|run| run.entities.len()).sum();
        row_count >= MIN_PARALLEL_ROWS
    }

    /// Visits each body once, with the notes of its task, and returns the notes of all tasks.
    pub fn visit<Notes: Default + Send>(
        &self,
        visit: impl Fn(&BodyRow<T>, &mut Notes) + Sync,
    ) -> Vec<Notes> {
        let visit_run = |run: &Run<T>| {
            let mut notes = Notes::default();
            for row in 0..run.entities.len() {
                if run.has_changed(row, self.period) {
                    visit(&run.row(row), &mut notes);
                }
            }
            notes
        };
        let mut all_notes: Vec<Notes> = if self.is_worth_threads() {
            self.runs.par_iter().map(visit_run).collect()
        } else {
            self.runs.iter().map(visit_run).collect()
        };

        let mut notes = Notes::default();
        for row in &self.single_rows {
            visit(row, &mut notes);
        }
        all_notes.push(notes);
        all_notes
    }
}

/// Some rows of one table.
struct Run<'a, T> {
    entities: &'a [Entity],
    transforms: Column<'a, T>,
    shapes: Column<'a, BroadphaseBox>,
    sweeps: Column<'a, BroadphaseSweep>,
    drawn_bounds: Column<'a, DrawnBounds>,
    has_parents: bool,
}

impl<'a, T: Clone> Run<'a, T> {
    #[inline]
    fn ticks(&self) -> [&'a [Tick]; 4] {
        [
            self.transforms.ticks,
            self.shapes.ticks,
            self.sweeps.ticks,
            self.drawn_bounds.ticks,
        ]
    }

    #[inline]
    fn has_changed(&self, row: usize, period: Period) -> bool {
        self.transforms.has_changed(row, period)
            || self.shapes.has_changed(row, period)
            || self.sweeps.has_changed(row, period)
            || self.drawn_bounds.has_changed(row, period)
    }

    #[inline]
    fn row(&self, row: usize) -> BodyRow<'a, T> {
        BodyRow {
            entity: self.entities[row],
            transform: &self.transforms.values[row],
            parts: BodyParts {
                shape: &self.shapes.values[row],
                sweep: self.sweeps.values.get(row),
                drawn_bounds: self.drawn_bounds.values.get(row),
            },
            has_parent: self.has_parents,
        }
    }
}

/// One component of a [`Run`]. It is empty if the table lacks that.
struct Column<'a, C> {
    values: &'a [C],
    /// When each value last changed.
    ticks: &'a [Tick],
}

impl<'a, C: Clone> Column<'a, C> {
    fn new(column: Option<&ContiguousRef<'a, C>>, rows: &Range<usize>) -> Self {
        let Some(column) = column else {
            return Self {
                values: &[],
                ticks: &[],
            };
        };
        Self {
            values: &ContiguousRef::clone(column).into_inner()[rows.clone()],
            ticks: &column.changed_ticks_slice()[rows.clone()],
        }
    }

    #[inline]
    fn has_changed(&self, row: usize, period: Period) -> bool {
        self.ticks.get(row).is_some_and(|&tick| period.holds(tick))
    }
}

/// The ticks after a start and up to now, by the rule of [`Tick::is_newer_than`].
#[derive(Clone, Copy)]
struct Period {
    now: u32,
    length: u32,
}

impl Period {
    fn new(start: Tick, now: Tick) -> Self {
        Self {
            now: now.get(),
            length: now.get().wrapping_sub(start.get()).min(MAX_CHANGE_AGE),
        }
    }

    #[inline]
    fn holds(self, tick: Tick) -> bool {
        self.now.wrapping_sub(tick.get()) < self.length
    }

    fn holds_any(self, ticks: &[Tick]) -> bool {
        for step in ticks.chunks(TICKS_PER_STEP) {
            let mut holds_any = false;
            for &tick in step {
                holds_any |= self.holds(tick);
            }
            if holds_any {
                return true;
            }
        }
        false
    }
}
