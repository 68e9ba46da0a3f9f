//! Brings the bodies in the slots up to date with their entities, after a frame or a fixed tick.

use super::settings::BroadphaseSettings;
use super::slot_writer::SlotWriter;
use super::slots::{BodySlots, SlotHolders, Writes};
use super::tables::{BodyRow, BodyTables, ChangedBodies};
use bevy::ecs::change_detection::Tick;
use bevy::ecs::entity::EntityHashSet;
use bevy::ecs::system::{SystemChangeTick, SystemParam};
use bevy::prelude::*;

/// Whether fixed ticks are coming, which they do not while the game is paused.
pub(super) fn is_ticking(time: Option<&Time<Virtual>>) -> bool {
    time.is_some_and(|time| time.effective_speed() > 0.0)
}

/// Gathers bodies after transforms have propagated.
#[derive(SystemParam)]
pub(super) struct FrameGatherer<'w, 's> {
    pub tables: BodyTables<'w, 's, GlobalTransform>,
    holders: SlotHolders<'w, 's>,
    settings: Res<'w, BroadphaseSettings>,
    time: Option<Res<'w, Time<Virtual>>>,
}

impl FrameGatherer<'_, '_> {
    /// Gathers the bodies that have `changed`, and those that have come or gone.
    pub fn gather(&self, changed: &ChangedBodies<GlobalTransform>, slots: &mut BodySlots) {
        let ignores_z = self.settings.ignores_z;
        let mut touched = slots.update_holders(&self.holders);
        if slots.ignores_z != ignores_z {
            slots.ignores_z = ignores_z;
            touched.clone_from(&slots.entities);
        }

        let is_ticking = is_ticking(self.time.as_deref());
        let mut writer = SlotWriter::new(slots);
        let mut all_writes = changed.visit(
            #[inline(always)]
            |row, writes| {
                // SAFETY: each body is visited once.
                let Some(slot) = (unsafe { writer.shared_slot(row.entity) }) else {
                    return;
                };
                let is_left_to_ticks = is_ticking && *slot.follows_ticks;
                if !is_left_to_ticks {
                    slot.place(&row.parts, row.transform, ignores_z, writes);
                }
            },
        );

        let mut writes = Writes::default();
        for entity in touched {
            if let Some(row) = self.tables.get(entity)
                && let Some(slot) = writer.slot(entity)
            {
                slot.place(&row.parts, row.transform, ignores_z, &mut writes);
            }
        }
        all_writes.push(writes);
        slots.commit(all_writes);
    }
}

/// Gathers bodies at the end of a fixed tick.
#[derive(SystemParam)]
pub(super) struct TickGatherer<'w, 's> {
    tables: BodyTables<'w, 's, Transform>,
    holders: SlotHolders<'w, 's>,
    parents: Query<'w, 's, (Entity, Ref<'static, Transform>), (With<Children>, Changed<Transform>)>,
    children: Query<'w, 's, &'static Children>,
    transforms: TransformHelper<'w, 's>,
    now: SystemChangeTick,
}

/// The bodies that a fixed tick has moved.
pub(super) struct MovedBodies<'a> {
    pub changed: ChangedBodies<'a, Transform>,
    /// The bodies under an entity that has moved.
    carried: Vec<Entity>,
}

impl MovedBodies<'_> {
    pub fn is_empty(&self) -> bool {
        self.changed.is_empty() && self.carried.is_empty()
    }
}

impl TickGatherer<'_, '_> {
    /// The bodies that have moved since `start`. A change from before is a frame's.
    pub fn moved_since(&self, start: Tick) -> MovedBodies<'_> {
        let mut carried = Vec::new();
        let mut visited = EntityHashSet::new();
        for (parent, transform) in &self.parents {
            let changed = transform.last_changed();
            if !changed.is_newer_than(start, self.now.this_run()) || visited.contains(&parent) {
                continue;
            }
            for descendant in self.children.iter_descendants(parent) {
                if visited.insert(descendant) && self.tables.get(descendant).is_some() {
                    carried.push(descendant);
                }
            }
        }
        MovedBodies {
            changed: self.tables.changed_since(start),
            carried,
        }
    }

    /// Gathers the bodies that have `moved` or have just stopped, and those that have come or gone.
    pub fn gather(&self, moved: &MovedBodies, slots: &mut BodySlots) {
        let mut due = slots.update_holders(&self.holders);
        let ignores_z = slots.ignores_z;
        let none_moved = vec![false; slots.follows_ticks.len()];
        let moved_before = std::mem::replace(&mut slots.follows_ticks, none_moved);

        let mut writer = SlotWriter::new(slots);
        let mut all_writes = moved.changed.visit(|row, writes| {
            // SAFETY: each body is visited once.
            if let Some(slot) = unsafe { writer.shared_slot(row.entity) } {
                *slot.follows_ticks = true;
                slot.place(&row.parts, &self.transform_of(row), ignores_z, writes);
            }
        });
        for &entity in &moved.carried {
            if let Some(slot) = writer.slot(entity) {
                *slot.follows_ticks = true;
                due.push(entity);
            }
        }

        // Bodies that have just stopped are gathered once more, since frames have left them alone.
        for (slot, &has_moved) in slots.follows_ticks.iter().enumerate() {
            if moved_before[slot] && !has_moved {
                due.push(slots.entities[slot]);
            }
        }

        let mut writer = SlotWriter::new(slots);
        let mut writes = Writes::default();
        for entity in due {
            if let Some(row) = self.tables.get(entity)
                && let Some(slot) = writer.slot(entity)
            {
                slot.place(&row.parts, &self.transform_of(&row), ignores_z, &mut writes);
            }
        }
        all_writes.push(writes);
        slots.commit(all_writes);
    }

    /// Transforms do not propagate between ticks, so a child's is worked out from its ancestors.
    #[inline]
    fn transform_of(&self, row: &BodyRow<Transform>) -> GlobalTransform {
        if row.has_parent
            && let Ok(inherited) = self.transforms.compute_global_transform(row.entity)
        {
            return inherited;
        }
        GlobalTransform::from(*row.transform)
    }
}
