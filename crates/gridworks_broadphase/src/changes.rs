//! Keeps copies of [`Bodies`] up to date, on a GPU or anywhere else, with only what has changed.
//!
//! The caller notes changed indices in a [`Dirty`], and [`Changes::new`] adds their values.

use crate::aabb::Aabb;
use crate::bodies::{Bodies, BodyFilter};
use crate::shapes::shape::Shape;
use glam::Vec3;
use rayon::prelude::*;
use std::borrow::Cow;

/// Fewer values are not worth waking a thread for.
const VALUES_PER_TASK: usize = 1 << 12;

/// The indices of the bodies that have changed, in any order. A new body is in both lists.
#[derive(Clone, Debug, Default)]
pub struct Dirty {
    /// The bodies whose box or [shape](Bodies::shapes) has changed.
    pub boxes: Vec<u32>,
    /// Whether every box and shape counts as changed, so that `boxes` may stay empty. Once a third
    /// of them have, that is quicker than a list.
    pub has_all_boxes: bool,
    /// The bodies whose [filter](BodyFilter) has changed.
    pub filters: Vec<u32>,
}

impl Dirty {
    /// Whether no body has changed.
    pub fn is_empty(&self) -> bool {
        self.boxes.is_empty() && !self.has_all_boxes && self.filters.is_empty()
    }
}

/// The bodies that have changed, with their new values.
#[derive(Clone, Debug, Default)]
pub struct Changes {
    /// How many bodies there are after the changes.
    pub(crate) body_count: usize,
    /// Every box, in place of the changed ones.
    pub(crate) all_boxes: Option<Vec<Aabb>>,
    pub(crate) boxes: ChangedItems<Aabb>,
    pub(crate) filters: ChangedItems<BodyFilter>,
    /// The shapes of those among the changed boxes that have one. No GPU gets them.
    shapes: ChangedItems<Shape>,
}

impl Changes {
    /// Takes the values of the `dirty` bodies from `bodies`. Indices past the last are ignored.
    pub fn new(bodies: &Bodies, dirty: &Dirty) -> Self {
        let mut changes = Self::of_listed(bodies, dirty);
        if dirty.has_all_boxes {
            let boxes = bodies.boxes.par_iter().with_min_len(VALUES_PER_TASK);
            changes.all_boxes = Some(boxes.copied().collect());
        }
        if !bodies.shapes.is_empty() {
            changes.shapes = ChangedItems::of_shapes(bodies, &changes.moved_indices());
        }
        changes
    }

    /// The changes for a GPU alone, whose caller uploads the boxes itself if
    /// [all](Dirty::has_all_boxes) have changed.
    pub(crate) fn of_listed(bodies: &Bodies, dirty: &Dirty) -> Self {
        let body_count = bodies.boxes.len();
        let listed_boxes: &[u32] = if dirty.has_all_boxes {
            &[]
        } else {
            &dirty.boxes
        };
        Self {
            body_count,
            all_boxes: None,
            boxes: ChangedItems::new(listed_boxes, body_count, |id| bodies.get(id).aabb),
            filters: ChangedItems::new(&dirty.filters, body_count, |id| bodies.get(id).filter),
            shapes: ChangedItems::default(),
        }
    }

    /// The bodies whose box or shape has changed.
    fn moved_indices(&self) -> Cow<'_, [u32]> {
        match self.all_boxes {
            Some(_) => (0..self.body_count as u32).collect(),
            None => Cow::Borrowed(&self.boxes.indices),
        }
    }

    /// Brings a copy of the bodies up to date.
    pub fn apply(&self, copy: &mut Bodies) {
        copy.resize(self.body_count);
        if let Some(boxes) = &self.all_boxes {
            copy.boxes.copy_from_slice(boxes);
        }
        self.boxes.apply(&mut copy.boxes);
        self.filters.apply(&mut copy.filters);
        if !self.shapes.indices.is_empty() || !copy.shapes.is_empty() {
            self.shapes.apply_shapes(&self.moved_indices(), copy);
        }
    }

    /// How many bytes [`GpuBodies::apply`](crate::GpuBodies::apply) uploads for the changes.
    pub fn bytes(&self) -> usize {
        let all_boxes = self.all_boxes.as_deref().unwrap_or_default();
        size_of_val(all_boxes) + self.boxes.bytes() + self.filters.bytes()
    }
}

/// New values for some items of an array.
#[derive(Clone, Debug)]
pub(crate) struct ChangedItems<T> {
    pub indices: Vec<u32>,
    /// The value for each of `indices`.
    pub values: Vec<T>,
}

impl<T> Default for ChangedItems<T> {
    fn default() -> Self {
        Self {
            indices: Vec::new(),
            values: Vec::new(),
        }
    }
}

impl<T: Copy + Send> ChangedItems<T> {
    /// Looks up the value of each of `dirty_indices` that is below `item_count`.
    fn new(dirty_indices: &[u32], item_count: usize, value_at: impl Fn(u32) -> T + Sync) -> Self {
        let mut indices = dirty_indices.to_vec();
        indices.retain(|&index| (index as usize) < item_count);
        let values = indices
            .par_iter()
            .with_min_len(VALUES_PER_TASK)
            .map(|&index| value_at(index))
            .collect();
        Self { indices, values }
    }

    fn apply(&self, items: &mut [T]) {
        for (&index, &value) in self.indices.iter().zip(&self.values) {
            items[index as usize] = value;
        }
    }

    fn bytes(&self) -> usize {
        size_of_val(self.indices.as_slice()) + size_of_val(self.values.as_slice())
    }
}

impl ChangedItems<Shape> {
    /// The shapes of those among `dirty_indices` that have one, in that order.
    fn of_shapes(bodies: &Bodies, dirty_indices: &[u32]) -> Self {
        let mut indices = dirty_indices.to_vec();
        indices.retain(|&index| bodies.shape(index).is_some());
        let no_shape = Shape::sphere(Vec3::ZERO, 0.0);
        let shape_at = |index| *bodies.shape(index).unwrap_or(&no_shape);
        Self::new(&indices, bodies.boxes.len(), shape_at)
    }

    /// Stores the shapes, and makes the other bodies among `dirty_indices` plain. Those must have
    /// the order that [`Self::of_shapes`] was given.
    fn apply_shapes(&self, dirty_indices: &[u32], copy: &mut Bodies) {
        let mut next = 0;
        for &index in dirty_indices {
            if self.indices.get(next) == Some(&index) {
                copy.store_shape(index, Some(&self.values[next]));
                next += 1;
            } else {
                copy.store_shape(index, None);
            }
        }
    }
}
