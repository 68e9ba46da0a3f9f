//! Gives each entity a slot, which is its index in a search.

use super::components::{BroadphaseBox, BroadphaseSweep, BroadphaseTrigger, HasSlot};
use super::error::OverlapError;
use super::lazy_index::LazyIndex;
use super::pair_list::{NO_SLOT, SlotEntities};
use super::spare_lists::SpareLists;
use crate::core::job::Job;
use crate::core::reports::Reports;
use bevy::ecs::entity::EntityHashSet;
use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::query::{Allow, QueryData};
use bevy::prelude::*;
use gridworks_broadphase::neighbours::NeighbourIndex;
use gridworks_broadphase::{Bodies, BodyFilter, BodyTree, Dirty, Shape};
use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

/// Once one body in this many has moved, all boxes are copied in place of a list of them.
const BODIES_PER_LISTED_BOX: usize = 3;

/// Every body as of the last search. [`BroadphaseQuery`](super::BroadphaseQuery) reads it.
#[derive(Resource, Default)]
pub struct BodySlots {
    pub(crate) bodies: Bodies,
    pub(crate) entities: SlotEntities,
    /// The centre of each body, without any sweep.
    pub(super) centers: Vec<Vec3>,
    /// Whether each body has moved in the last fixed tick. Frames then leave it there, or
    /// interpolation would take it back in time.
    pub(super) follows_ticks: Vec<bool>,
    /// Whether each body is a trigger. It ends after the last slot that has ever held one.
    pub(super) is_trigger: Arc<Vec<bool>>,
    /// Whether each body has been despawned, disabled or removed since it was gathered.
    is_gone: Vec<bool>,
    /// The slots that have changed since the last search.
    pub(super) dirty: Dirty,
    pub(super) ignores_z: bool,
    /// Whether any body has ever been swept.
    pub(super) has_had_sweeps: bool,
    /// It rises whenever a body has changed.
    pub(super) version: u64,
    pub(super) tree: LazyIndex<BodyTree>,
    pub(super) points: LazyIndex<NeighbourIndex>,
    pub(super) spare_lists: SpareLists,
    pub(super) has_had_invalid_query: AtomicBool,
    pub(super) reports: Reports,
    pub(super) slot_by_entity_index: Vec<u32>,
    free_slots: BTreeSet<u32>,
    /// Entities that may have come or gone, in the order in which they did, so that slots are the
    /// same in every run.
    touched: Vec<Entity>,
    invalid: EntityHashSet,
}

/// An entity that has a slot or needs one.
#[derive(QueryData)]
pub(super) struct Holder {
    has_box: Has<BroadphaseBox>,
    is_trigger: Has<BroadphaseTrigger>,
    is_disabled: Has<Disabled>,
}

pub(super) type SlotHolders<'w, 's> = Query<'w, 's, Holder, (With<HasSlot>, Allow<Disabled>)>;

/// What one task has written to the slots.
#[derive(Default)]
pub(super) struct Writes {
    pub dirty: Dirty,
    /// Shapes that found no room, because they are the first of any body.
    pub first_shapes: Vec<(u32, Shape)>,
    pub has_sweeps: bool,
    pub invalid: Vec<Entity>,
    /// These may have been invalid until now.
    pub no_longer_absent: Vec<Entity>,
}

pub(super) fn add_slots(app: &mut App) {
    let mut earlier_bodies = app
        .world_mut()
        .query_filtered::<Entity, With<BroadphaseBox>>();
    let slots = BodySlots {
        touched: earlier_bodies.iter(app.world()).collect(),
        reports: app.world().resource::<Reports>().clone(),
        ..default()
    };
    app.insert_resource(slots)
        .add_observer(touch::<Add, BroadphaseBox>)
        .add_observer(touch::<Add, BroadphaseTrigger>)
        .add_observer(touch::<Remove, BroadphaseTrigger>)
        .add_observer(touch::<Remove, BroadphaseSweep>)
        .add_observer(touch::<Remove, Disabled>)
        .add_observer(mark_gone::<Remove, BroadphaseBox>)
        .add_observer(mark_gone::<Remove, HasSlot>)
        .add_observer(mark_gone::<Add, Disabled>);
}

fn touch<E: EntityEvent, C: Component>(event: On<E, C>, mut slots: ResMut<BodySlots>) {
    slots.touched.push(event.event_target());
}

/// Hides a body from queries at once, though it keeps its slot until the next search.
fn mark_gone<E: EntityEvent, C: Component>(event: On<E, C>, mut slots: ResMut<BodySlots>) {
    let entity = event.event_target();
    slots.touched.push(entity);
    if let Some(slot) = slots.slot_of(entity) {
        slots.is_gone[slot as usize] = true;
    }
}

/// Looks up the slots of entities.
pub(super) struct SlotFinder<'a> {
    slot_by_entity_index: &'a [u32],
    entities: &'a [Entity],
}

impl<'a> SlotFinder<'a> {
    #[inline]
    pub fn new(slot_by_entity_index: &'a [u32], entities: &'a [Entity]) -> Self {
        Self {
            slot_by_entity_index,
            entities,
        }
    }

    #[inline]
    pub fn slot_of(&self, entity: Entity) -> Option<u32> {
        let slot = *self.slot_by_entity_index.get(entity.index_u32() as usize)?;
        // An index that is used again belongs to another entity.
        if self.entities.get(slot as usize) == Some(&entity) {
            Some(slot)
        } else {
            None
        }
    }
}

impl BodySlots {
    #[inline]
    pub(crate) fn slot_of(&self, entity: Entity) -> Option<u32> {
        SlotFinder::new(&self.slot_by_entity_index, &self.entities).slot_of(entity)
    }

    /// The slot of `entity`, if that holds a body which is in a layer and has not gone.
    #[inline]
    pub(super) fn slot_in_use(&self, entity: Entity) -> Option<u32> {
        let slot = self.slot_of(entity)?;
        let is_in_layer = self.bodies.filters[slot as usize].layers != 0;
        (is_in_layer && !self.is_gone[slot as usize]).then_some(slot)
    }

    /// The entity in `slot`, unless it has gone since it was gathered.
    #[inline]
    pub(super) fn remaining_entity(&self, slot: u32) -> Option<Entity> {
        if *self.is_gone.get(slot as usize)? {
            return None;
        }
        Some(self.entities[slot as usize])
    }

    /// The layers of each slot.
    pub(super) fn layers(&self) -> Vec<u32> {
        self.bodies
            .filters
            .iter()
            .map(|filter| filter.layers)
            .collect()
    }

    /// `vector` without its z, if the bodies have none.
    #[inline]
    pub(super) fn flatten(&self, vector: Vec3) -> Vec3 {
        if self.ignores_z {
            vector.with_z(0.0)
        } else {
            vector
        }
    }

    /// Whether any slot has changed since the last search.
    pub(super) fn has_changed(&self) -> bool {
        !self.dirty.is_empty()
    }

    pub(super) fn has_touched_entities(&self) -> bool {
        !self.touched.is_empty()
    }

    pub(super) fn mark_all_changed(&mut self) {
        let slot_count = self.bodies.boxes.len() as u32;
        self.dirty.has_all_boxes = true;
        self.dirty.filters = (0..slot_count).collect();
    }

    /// Gives and takes the slots of the entities that have come or gone, and returns the entities.
    pub(super) fn update_holders(&mut self, holders: &SlotHolders) -> Vec<Entity> {
        let touched = std::mem::take(&mut self.touched);
        for &entity in &touched {
            let slot = self.slot_of(entity);
            let Ok(holder) = holders.get(entity) else {
                if let Some(slot) = slot {
                    self.free(slot);
                }
                continue;
            };
            if holder.has_box && !holder.is_disabled {
                let slot = slot.unwrap_or_else(|| self.allocate(entity));
                self.is_gone[slot as usize] = false;
                self.set_trigger(slot, holder.is_trigger);
            } else if let Some(slot) = slot
                && self.bodies.filters[slot as usize] != BodyFilter::ABSENT
            {
                self.reset(slot, entity);
            }
        }
        self.trim();
        touched
    }

    /// Takes in what the tasks have noted, and reports the bodies that are not valid.
    pub(super) fn commit(&mut self, all_writes: Vec<Writes>) {
        let moved_count: usize = all_writes.iter().map(|task| task.dirty.boxes.len()).sum();
        self.dirty.has_all_boxes |= moved_count * BODIES_PER_LISTED_BOX > self.entities.len();

        for writes in all_writes {
            if !self.dirty.has_all_boxes {
                self.dirty.boxes.extend(writes.dirty.boxes);
            }
            self.dirty.filters.extend(writes.dirty.filters);
            self.has_had_sweeps |= writes.has_sweeps;
            for (slot, shape) in writes.first_shapes {
                self.bodies.set_shape(slot, shape);
            }
            for entity in writes.invalid {
                let is_newly_invalid = self.invalid.insert(entity);
                if is_newly_invalid {
                    self.reports
                        .error(Job::Broadphase, entity, OverlapError::InvalidBody);
                }
            }
            for entity in writes.no_longer_absent {
                let was_invalid = self.invalid.remove(&entity);
                if was_invalid {
                    self.reports.mended(Job::Broadphase, entity);
                }
            }
        }

        if self.has_changed() {
            self.version += 1;
            self.tree.mark_stale();
            self.points.mark_stale();
        }
    }

    fn set_trigger(&mut self, slot: u32, is_trigger: bool) {
        let index = slot as usize;
        let was_trigger = self.is_trigger.get(index) == Some(&true);
        if is_trigger == was_trigger {
            return;
        }
        let flags = Arc::make_mut(&mut self.is_trigger);
        flags.resize(flags.len().max(index + 1), false);
        flags[index] = is_trigger;
        // Its pairs are told of with the next search.
        self.dirty.filters.push(slot);
    }

    fn allocate(&mut self, entity: Entity) -> u32 {
        let slot = match self.free_slots.pop_first() {
            Some(slot) => slot,
            None => {
                Arc::make_mut(&mut self.entities).push(Entity::PLACEHOLDER);
                self.resize_to_entities();
                self.entities.len() as u32 - 1
            }
        };
        let index = entity.index_u32() as usize;
        if index >= self.slot_by_entity_index.len() {
            self.slot_by_entity_index.resize(index + 1, NO_SLOT);
        }
        self.slot_by_entity_index[index] = slot;
        self.reset(slot, entity);
        slot
    }

    fn free(&mut self, slot: u32) {
        self.invalid.remove(&self.entities[slot as usize]);
        self.free_slots.insert(slot);
        self.set_trigger(slot, false);
        self.reset(slot, Entity::PLACEHOLDER);
    }

    /// Gives `slot` to `entity`, with a body that pairs with nothing.
    fn reset(&mut self, slot: u32, entity: Entity) {
        Arc::make_mut(&mut self.entities)[slot as usize] = entity;
        self.bodies.filters[slot as usize] = BodyFilter::ABSENT;
        if let Some(shape) = self.bodies.shapes.get_mut(slot as usize) {
            *shape = None;
        }
        self.follows_ticks[slot as usize] = false;
        self.dirty.boxes.push(slot);
        self.dirty.filters.push(slot);
    }

    /// Drops the free slots at the end, so that a search costs no more than the bodies that are
    /// left.
    fn trim(&mut self) {
        while let Some(&last) = self.free_slots.last()
            && last as usize + 1 == self.entities.len()
        {
            self.free_slots.pop_last();
            Arc::make_mut(&mut self.entities).pop();
        }
        self.resize_to_entities();
    }

    fn resize_to_entities(&mut self) {
        let slot_count = self.entities.len();
        self.bodies.resize(slot_count);
        self.centers.resize(slot_count, Vec3::ZERO);
        self.follows_ticks.resize(slot_count, false);
        self.is_gone.resize(slot_count, false);
    }
}
