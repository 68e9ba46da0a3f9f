//! Lets several threads write bodies into the slots. Start at [`SlotWriter::new`].

use super::body::PlacedBody;
use super::slots::{BodySlots, SlotFinder, Writes};
use bevy::prelude::*;
use gridworks_broadphase::{Aabb, BodyFilter, Shape};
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
    #[inline]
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
    /// Stores a body, and notes what that has changed. `None` stands for one that is not valid.
    #[inline(always)]
    pub fn store(self, placed: Option<PlacedBody>, writes: &mut Writes) {
        if placed.is_none() {
            writes.invalid.push(self.entity);
        } else if self.filter.layers == 0 {
            writes.no_longer_absent.push(self.entity);
        }

        let PlacedBody {
            body,
            shape,
            center,
        } = placed.unwrap_or(PlacedBody::ABSENT);
        let mut has_moved = *self.aabb != body.aabb || *self.center != center;
        match (self.shape, shape) {
            (Some(stored @ Some(_)), None) => {
                *stored = None;
                has_moved = true;
            }
            (Some(stored), Some(shape)) => has_moved |= store_shape(stored, shape),
            (None, Some(shape)) => {
                writes.first_shapes.push((self.slot, shape));
                has_moved = true;
            }
            (_, None) => {}
        }
        writes.has_sweeps |= shape.is_some_and(|shape| shape.sweep.seconds > 0.0);
        if has_moved {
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
