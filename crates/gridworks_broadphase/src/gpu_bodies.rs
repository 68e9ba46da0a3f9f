//! A copy of the CPU's bodies in a GPU's buffers.
//!
//! [`GpuBodies`] uploads only the bodies that have changed, and scatters them with a kernel.

use crate::aabb::Aabb;
use crate::bodies::{Bodies, BodyFilter};
use crate::changes::{ChangedItems, Changes};
use crate::error::BroadphaseError;
use crate::gpu_input::BodySlices;
use crate::kernels::{SCATTER_WORDS, ScatterParams, words_of};
use bytemuck::Pod;
use gridworks_gpu::{Buffer, BufferSlice, Device, GpuError, Recorder};

const BOXES_LABEL: &str = "gridworks.broadphase.boxes";
const INDICES_LABEL: &str = "gridworks.broadphase.changed_indices";
const VALUES_LABEL: &str = "gridworks.broadphase.changed_values";

/// A copy of [`Bodies`] on a GPU, without their shapes.
///
/// A search of it pairs a body that has a shape by its box.
/// [`Found::keep_touching`](crate::Found::keep_touching) makes such pairs exact.
pub struct GpuBodies<D: Device> {
    device: D,
    scatter_words: D::Kernel,
    boxes: Buffer<D, Aabb>,
    filters: Buffer<D, BodyFilter>,
    /// False while all bodies are plain, and `filters` is not in use.
    has_filters: bool,
    body_count: usize,
}

impl<D: Device> GpuBodies<D> {
    /// Builds the kernel that applies changes, and uploads `bodies`.
    ///
    /// # Errors
    /// If the device fails, or has no room for the bodies.
    pub fn new(device: &D, bodies: &Bodies) -> Result<Self, BroadphaseError> {
        let mut gpu_bodies = Self {
            device: device.clone(),
            scatter_words: device.compile(&SCATTER_WORDS)?,
            boxes: Buffer::new(device, BOXES_LABEL)?,
            filters: Buffer::new(device, "gridworks.broadphase.filters")?,
            has_filters: false,
            body_count: 0,
        };
        gpu_bodies.upload(bodies)?;
        Ok(gpu_bodies)
    }

    /// Replaces all bodies. The new ones arrive ahead of all passes of the next submission.
    ///
    /// # Errors
    /// If the device fails, or has no room for the bodies. The copy is then empty.
    pub fn upload(&mut self, bodies: &Bodies) -> Result<(), BroadphaseError> {
        let body_count = bodies.boxes.len();
        self.body_count = 0;
        self.has_filters = !bodies.filters.is_empty();

        self.boxes.upload(&bodies.boxes)?;
        if bodies.filters.len() >= body_count {
            self.filters.upload(&bodies.filters)?;
        } else if self.has_filters {
            // A kernel needs a filter for every body.
            let ids = 0..body_count as u32;
            let filters: Vec<BodyFilter> = ids.map(|id| bodies.get(id).filter).collect();
            self.filters.upload(&filters)?;
        }

        self.body_count = body_count;
        Ok(())
    }

    /// Replaces all boxes, ahead of the [changes](Self::apply) that give their count.
    pub(crate) fn upload_boxes(&mut self, boxes: &[Aabb]) -> Result<(), GpuError> {
        self.boxes.upload(boxes)
    }

    /// Records `changes`, after whatever was recorded before.
    ///
    /// # Errors
    /// If the device fails, or has no room for the bodies. Then call [`Self::upload`] again.
    pub fn apply(
        &mut self,
        recorder: &mut impl Recorder<D>,
        changes: &Changes,
    ) -> Result<(), BroadphaseError> {
        if !self.has_filters {
            self.has_filters = true;
            self.filters
                .upload(&vec![BodyFilter::PLAIN; self.body_count])?;
        }

        if let Some(boxes) = &changes.all_boxes {
            // An upload to the old buffer would arrive ahead of the passes that still need it.
            self.boxes = Buffer::from_slice(&self.device, BOXES_LABEL, boxes)?;
        }

        let device = &self.device;
        let new_count = changes.body_count;
        let kept_count = self.body_count.min(new_count);
        grow(device, recorder, &mut self.boxes, kept_count, new_count)?;
        self.scatter(recorder, &changes.boxes, &self.boxes)?;
        grow(device, recorder, &mut self.filters, kept_count, new_count)?;
        self.scatter(recorder, &changes.filters, &self.filters)?;

        self.body_count = new_count;
        Ok(())
    }

    /// The buffers, as a search takes them.
    pub fn input(&self) -> BodySlices<'_, D> {
        // A search refuses so many.
        let count = u32::try_from(self.body_count).unwrap_or(u32::MAX);
        let mut input = BodySlices::from(BufferSlice::new(&*self.boxes, count));
        if self.has_filters {
            input.filters = Some(BufferSlice::new(&*self.filters, count));
        }
        input
    }

    /// Uploads changed values, and records the kernel that moves them to their places in `items`.
    fn scatter<T: Pod>(
        &self,
        recorder: &mut impl Recorder<D>,
        changed: &ChangedItems<T>,
        items: &Buffer<D, T>,
    ) -> Result<(), GpuError> {
        if changed.indices.is_empty() {
            return Ok(());
        }

        // The buffers are new each time, since several sets of changes may share a submission.
        let indices = Buffer::from_slice(&self.device, INDICES_LABEL, &changed.indices)?;
        let values = Buffer::from_slice(&self.device, VALUES_LABEL, &changed.values)?;
        let params = ScatterParams {
            word_count: words_of::<T>(changed.values.len()),
            words_per_item: words_of::<T>(1),
        };
        recorder.launch(
            &self.scatter_words,
            params.word_count,
            &params,
            &[&indices, &values, items],
        );
        Ok(())
    }
}

/// Makes room for `new_count` items. If that takes a new buffer, it records a copy of the first
/// `kept_count`.
fn grow<D: Device, T: Pod>(
    device: &D,
    recorder: &mut impl Recorder<D>,
    items: &mut Buffer<D, T>,
    kept_count: usize,
    new_count: usize,
) -> Result<(), GpuError> {
    if new_count <= items.capacity() {
        return Ok(());
    }

    let old_items = items.take()?;
    let max_capacity = Buffer::<D, T>::max_capacity(device);
    let roomy_capacity = (old_items.capacity() * 3 / 2).min(max_capacity);
    items.reserve(new_count.max(roomy_capacity))?;
    recorder.copy(&old_items, items, Buffer::<D, T>::bytes_of(kept_count));
    Ok(())
}
