//! Lets several threads write bodies into the slots. Start at [`SlotWriter::new`].

use super::body::{BodyParts, PlacedBody};
use super::slots::{BodySlots, SlotFinder, Writes};
use bevy::prelude::*;
use gridworks_broadphase::{Aabb, Body, BodyFilter, Shape};
use std::cell::Cell;

/// Gives threads different slots of the same bodies.
pub(super) struct SlotWriter<'a> {
    finder: SlotFinder<'a>,
    boxes: SharedSlice<'a, Aabb>,
    filters: SharedSlice<'a, BodyFilter>,
    /// It is empty until a body has had a shape.
    shapes: SharedSlice<'a, Option<Box<Shape>>>,
    centers: SharedSlice<'a, Vec3>,
    follows_ticks: SharedSlice<'a, bool>,
}

impl<'a> SlotWriter<'a> {
    pub fn new(slots: &'a mut BodySlots) -> Self {
        Self {
            finder: SlotFinder::new(&slots.slot_by_entity_index, &slots.entities),
            boxes: SharedSlice::new(&mut slots.bodies.boxes),
            filters: SharedSlice::new(&mut slots.bodies.filters),
            shapes: SharedSlice::new(&mut slots.bodies.shapes),
            centers: SharedSlice::new(&mut slots.centers),
            follows_ticks: SharedSlice::new(&mut slots.follows_ticks),
        }
    }

    /// The slot of `entity`, if it has one.
    pub fn slot(&mut self, entity: Entity) -> Option<SlotMut<'_>> {
        // SAFETY: the result borrows the whole writer.
        unsafe { self.shared_slot(entity) }
    }

    /// The slot of `entity`, if it has one, for one of several threads.
    ///
    /// # Safety
    /// Nothing else may hold the slot of `entity` while the result lives.
    #[inline(always)]
    pub unsafe fn shared_slot(&self, entity: Entity) -> Option<SlotMut<'_>> {
        let slot = self.finder.slot_of(entity)?;
        // SAFETY: a slot has one entity, which the caller has alone.
        unsafe {
            Some(SlotMut {
                slot,
                entity,
                aabb: self.boxes.item(slot),
                filter: self.filters.item(slot),
                shape: (!self.shapes.0.is_empty()).then(|| self.shapes.item(slot)),
                center: self.centers.item(slot),
                follows_ticks: self.follows_ticks.item(slot),
            })
        }
    }
}

/// All that one slot holds.
pub(super) struct SlotMut<'a> {
    slot: u32,
    entity: Entity,
    aabb: &'a mut Aabb,
    filter: &'a mut BodyFilter,
    /// `None` until a body has had a shape.
    shape: Option<&'a mut Option<Box<Shape>>>,
    center: &'a mut Vec3,
    /// Its item of [`BodySlots::follows_ticks`].
    pub follows_ticks: &'a mut bool,
}

impl SlotMut<'_> {
    /// Stores the body that `parts` make at `transform`, and notes what that has changed.
    #[inline(always)]
    pub fn place(
        self,
        parts: &BodyParts,
        transform: &GlobalTransform,
        ignores_z: bool,
        writes: &mut Writes,
    ) {
        let has_shape = self.shape.as_ref().is_some_and(|shape| shape.is_some());
        let was_plain = !has_shape && self.filter.layers != 0;
        if was_plain && let Some((body, center)) = parts.plain_in_world(transform, ignores_z) {
            self.store(body, center, false, writes);
        } else {
            self.place_any(parts, transform, ignores_z, writes);
        }
    }

    #[inline(never)]
    fn place_any(
        mut self,
        parts: &BodyParts,
        transform: &GlobalTransform,
        ignores_z: bool,
        writes: &mut Writes,
    ) {
        let placed = parts.in_world(transform, ignores_z);
        if placed.is_none() {
            writes.invalid.push(self.entity);
        } else if self.filter.layers == 0 {
            writes.no_longer_absent.push(self.entity);
        }

        let placed = placed.unwrap_or(PlacedBody::ABSENT);
        let has_other_shape = match (self.shape.take(), placed.shape) {
            (Some(stored), Some(shape)) => store_shape(stored, shape),
            (Some(stored), None) => stored.take().is_some(),
            (None, Some(shape)) => {
                writes.first_shapes.push((self.slot, shape));
                true
            }
            (None, None) => false,
        };
        writes.has_sweeps |= placed.shape.is_some_and(|shape| shape.sweep.seconds > 0.0);
        self.store(placed.body, placed.center, has_other_shape, writes);
    }

    #[inline(always)]
    fn store(self, body: Body, center: Vec3, has_other_shape: bool, writes: &mut Writes) {
        if has_other_shape || *self.center != center || *self.aabb != body.aabb {
            *self.aabb = body.aabb;
            *self.center = center;
            writes.dirty.boxes.push(self.slot);
        }
        if *self.filter != body.filter {
            *self.filter = body.filter;
            writes.dirty.filters.push(self.slot);
        }
    }
}

/// Returns whether the shape differs from the stored one.
fn store_shape(stored: &mut Option<Box<Shape>>, shape: Shape) -> bool {
    match stored {
        Some(stored) if **stored == shape => return false,
        Some(stored) => **stored = shape,
        None => *stored = Some(Box::new(shape)),
    }
    true
}

/// A slice of which threads change different items.
struct SharedSlice<'a, T>(&'a [Cell<T>]);

// SAFETY: it stands for a `&mut [T]`, and `item` asks that no two threads touch the same item.
unsafe impl<T: Send> Sync for SharedSlice<'_, T> {}

impl<'a, T> SharedSlice<'a, T> {
    fn new(items: &'a mut [T]) -> Self {
        Self(Cell::from_mut(items).as_slice_of_cells())
    }

    /// # Safety
    /// Nothing else may hold this item while the result lives.
    #[inline]
    #[allow(clippy::mut_from_ref, reason = "the caller has the item alone")]
    unsafe fn item(&self, index: u32) -> &mut T {
        // SAFETY: the cell allows writes, and the caller rules out any other reference.
        unsafe { &mut *self.0[index as usize].as_ptr() }
    }
}
