//! Gives each entity a slot, which is its index in a search, and keeps the slots' bodies up to date.

use super::shapes::ABSENT;
use super::{BroadphaseBox, BroadphaseSettings, BroadphaseSweep};
use crate::Job;
use crate::shared::Reports;
use bevy::camera::primitives::Aabb as DrawnBounds;
use bevy::ecs::entity::EntityHashSet;
use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;
use bevy::utils::Parallel;
use gridworks_broadphase::{Aabb, Bodies, Body, Dirty, Index, Traits};
use std::collections::BTreeSet;
use std::marker::PhantomData;
use std::sync::OnceLock;

const NO_SLOT: u32 = u32::MAX;
/// Fewer bodies are not worth waking a thread for.
const BODIES_PER_TASK: usize = 2048;

/// Every body as of the last [`BroadphaseSystems::Search`](super::BroadphaseSystems::Search), for
/// [`BroadphaseQuery`](super::BroadphaseQuery).
#[derive(Resource, Default)]
pub struct Roster {
    pub(super) bodies: Bodies,
    /// Each slot's entity.
    pub(super) entities: Vec<Entity>,
    /// What has changed since the last search took it, and the slots that have another entity.
    pub(super) dirty: Dirty,
    pub(super) reassigned: Vec<u32>,
    pub(super) ignores_z: bool,
    /// Built for the first query after a change.
    pub(super) index: OnceLock<Index>,
    /// By an entity's index.
    slots: Vec<u32>,
    free: BTreeSet<u32>,
    /// Entities that may have come or gone, in the order in which they did, so that slots are the same in every run.
    touched: Vec<Entity>,
    invalid: EntityHashSet,
}

/// What one thread has found changed.
#[derive(Default)]
pub(super) struct Notes {
    dirty: Dirty,
    /// Entities whose box is not valid, or may just have become so again.
    checked: Vec<(Entity, bool)>,
}

/// Lets threads write to different slots of the same bodies.
#[derive(Clone, Copy)]
struct SharedBodies<'a>(*mut Aabb, *mut Traits, usize, PhantomData<&'a mut Bodies>);

// SAFETY: it stands for a `&mut Bodies`, and `write` asks that no two threads touch the same slot.
unsafe impl Send for SharedBodies<'_> {}
// SAFETY: as above.
unsafe impl Sync for SharedBodies<'_> {}

impl<'a> SharedBodies<'a> {
    fn new(Bodies { boxes, traits }: &'a mut Bodies) -> Self {
        Self(boxes.as_mut_ptr(), traits.as_mut_ptr(), boxes.len().min(traits.len()), PhantomData)
    }

    /// # Safety
    /// No other thread may be writing to `slot`.
    #[inline]
    unsafe fn write(&self, slot: u32, entity: Entity, body: Option<Body>, notes: &mut Notes) {
        assert!((slot as usize) < self.2);
        // SAFETY: the slot is within both arrays, which `self` borrows, and the caller has it alone.
        let (aabb, traits) = unsafe { (&mut *self.0.add(slot as usize), &mut *self.1.add(slot as usize)) };
        if body.is_none() || traits.layers == 0 {
            notes.checked.push((entity, body.is_some()));
        }
        let body = body.unwrap_or(ABSENT);
        notes.dirty.boxes.extend((std::mem::replace(aabb, body.aabb) != body.aabb).then_some(slot));
        notes.dirty.traits.extend((std::mem::replace(traits, body.traits) != body.traits).then_some(slot));
    }
}

pub(super) fn add_observers(app: &mut App) {
    fn touch<E: EntityEvent, C: Component>(event: On<E, C>, mut roster: ResMut<Roster>) {
        roster.touched.push(event.event_target());
    }
    let touched = app.world_mut().query_filtered::<Entity, With<BroadphaseBox>>().iter(app.world()).collect();
    app.insert_resource(Roster { touched, ..default() })
        .add_observer(touch::<Add, BroadphaseBox>)
        .add_observer(touch::<Remove, BroadphaseBox>)
        .add_observer(touch::<Remove, BroadphaseSweep>)
        .add_observer(touch::<Add, Disabled>)
        .add_observer(touch::<Remove, Disabled>);
}

fn slot_of(slots: &[u32], entities: &[Entity], entity: Entity) -> Option<u32> {
    slots.get(entity.index_u32() as usize).copied().filter(|&slot| entities.get(slot as usize) == Some(&entity))
}

impl Roster {
    pub(super) fn slot_of(&self, entity: Entity) -> Option<u32> {
        slot_of(&self.slots, &self.entities, entity)
    }

    pub(super) fn has_changed(&self) -> bool {
        !(self.dirty.boxes.is_empty() && self.dirty.traits.is_empty())
    }

    fn enter(&mut self, entity: Entity) {
        let (slot, index) = (self.free.pop_first().unwrap_or(self.entities.len() as u32), entity.index_u32() as usize);
        self.entities.resize(self.entities.len().max(slot as usize + 1), Entity::PLACEHOLDER);
        self.slots.resize(self.slots.len().max(index + 1), NO_SLOT);
        self.slots[index] = slot;
        self.assign(slot, entity);
    }

    fn leave(&mut self, slot: u32) {
        self.invalid.remove(&self.entities[slot as usize]);
        self.free.insert(slot);
        self.assign(slot, Entity::PLACEHOLDER);
    }

    fn assign(&mut self, slot: u32, entity: Entity) {
        self.bodies.resize(self.entities.len());
        (self.entities[slot as usize], self.bodies.traits[slot as usize]) = (entity, Traits::ABSENT);
        [&mut self.dirty.boxes, &mut self.dirty.traits, &mut self.reassigned]
            .into_iter()
            .for_each(|list| list.push(slot));
    }

    /// Free slots at the end go, so that a search costs no more than the bodies that are left.
    fn trim(&mut self) {
        while self.free.last().is_some_and(|&last| last as usize + 1 == self.entities.len()) {
            self.free.pop_last();
            self.entities.pop();
        }
        self.bodies.resize(self.entities.len());
    }
}

type Parts = (
    Entity,
    &'static BroadphaseBox,
    &'static GlobalTransform,
    (Option<&'static BroadphaseSweep>, Option<&'static DrawnBounds>),
);

pub(super) fn follow_entities(
    all: Query<Parts>,
    changed: Query<
        Parts,
        Or<(Changed<GlobalTransform>, Changed<BroadphaseBox>, Changed<BroadphaseSweep>, Changed<DrawnBounds>)>,
    >,
    settings: Res<BroadphaseSettings>,
    reports: Res<Reports>,
    mut roster: ResMut<Roster>,
    mut all_notes: Local<Parallel<Notes>>,
) {
    let roster = &mut *roster;
    let mut touched = std::mem::take(&mut roster.touched);
    for &entity in &touched {
        match (roster.slot_of(entity), all.contains(entity)) {
            (None, true) => roster.enter(entity),
            (Some(slot), false) => roster.leave(slot),
            _ => {}
        }
    }
    roster.trim();
    if std::mem::replace(&mut roster.ignores_z, settings.ignores_z) != settings.ignores_z {
        touched.clone_from(&roster.entities);
    }

    let (Roster { bodies, slots, entities, .. }, ignores_z) = (&mut *roster, settings.ignores_z);
    let shared = SharedBodies::new(bodies);
    let follow = |notes: &mut Notes, (entity, own, transform, extras): (Entity, &BroadphaseBox, _, _)| {
        if let Some(slot) = slot_of(slots, entities, entity) {
            // SAFETY: a slot has one entity, and neither loop below has an entity on two threads.
            unsafe { shared.write(slot, entity, own.in_world(transform, extras, ignores_z), notes) };
        }
    };
    all.iter_many(touched).for_each(|parts| follow(&mut all_notes.borrow_local_mut(), parts));
    // An idle frame wakes no thread.
    if !changed.is_empty() {
        let batches = bevy::ecs::batching::BatchingStrategy::new().min_batch_size(BODIES_PER_TASK);
        (changed.par_iter().batching_strategy(batches))
            .for_each_init(|| all_notes.borrow_local_mut(), |notes, parts| follow(notes, parts));
    }

    for Notes { dirty, checked } in all_notes.iter_mut() {
        roster.dirty.boxes.append(&mut dirty.boxes);
        roster.dirty.traits.append(&mut dirty.traits);
        for (entity, is_valid) in checked.drain(..) {
            if is_valid && roster.invalid.remove(&entity) {
                reports.check(Job::Broadphase, entity, Ok::<_, &str>(()));
            } else if !is_valid && roster.invalid.insert(entity) {
                reports.error(
                    Job::Broadphase,
                    entity,
                    "its box or transform holds a NaN or a negative size, so it pairs with nothing",
                );
            }
        }
    }
    if roster.has_changed() {
        roster.index.take();
    }
}
