//! Where a search on a GPU finds its bodies. It reads them in place.
//!
//! A search takes [`BodySlices`], or whatever converts into them: a `BufferSlice` of plain boxes,
//! or a [`GpuInput`] for packed arrays.

use crate::aabb::Aabb;
use crate::bodies::{Bodies, BodyFilter};
use crate::kernels::{GATHER_WORDS, GatherParams, WORD_BYTES, words_of};
use bytemuck::Pod;
use gridworks_gpu::{Buffer, BufferSlice, Count, Device, GpuError, Recorder};

/// Bodies at any offset and stride in a GPU's buffers, with a count that may lie in one too.
pub struct BodySlices<'a, D: Device> {
    /// An [`Aabb`] for each body. Its count is that of the bodies.
    pub boxes: BufferSlice<'a, D>,
    /// A [filter](BodyFilter) for each body, unless all are plain. It may share the boxes' buffer.
    /// Its own count is not read: it needs room for as many filters as there can be boxes.
    pub filters: Option<BufferSlice<'a, D>>,
}

/// A shorthand for the [`BodySlices`] of a known number of bodies that are packed from the start of
/// their buffers.
pub struct GpuInput<'a, D: Device> {
    /// An [`Aabb`] for each body.
    pub boxes: &'a D::Storage,
    /// A [filter](BodyFilter) for each body, unless all are plain.
    pub traits: Option<&'a D::Storage>,
    /// How many bodies there are.
    pub count: usize,
}

impl<'a, D: Device> BodySlices<'a, D> {
    /// What kernels bind as the filters, which is `stand_in` if all bodies are plain.
    pub(crate) fn filter_storage(&self, stand_in: &'a D::Storage) -> &'a D::Storage {
        match self.filters {
            Some(filters) => filters.storage,
            None => stand_in,
        }
    }

    /// Waits for the device, and copies the bodies to the CPU.
    pub(crate) fn read(&self, device: &D) -> Result<Bodies, GpuError> {
        let count = read_count(device, self.boxes.count)?;
        let boxes: Vec<Aabb> = read_items(device, self.boxes, count)?;
        let mut bodies = Bodies::from(boxes);
        if let Some(filters) = self.filters {
            bodies.filters = read_items::<D, BodyFilter>(device, filters, count)?;
        }
        Ok(bodies)
    }
}

impl<'a, D: Device> From<BufferSlice<'a, D>> for BodySlices<'a, D> {
    fn from(boxes: BufferSlice<'a, D>) -> Self {
        Self {
            boxes,
            filters: None,
        }
    }
}

impl<'a, D: Device> From<&BodySlices<'a, D>> for BodySlices<'a, D> {
    fn from(slices: &BodySlices<'a, D>) -> Self {
        *slices
    }
}

impl<'a, D: Device> From<&GpuInput<'a, D>> for BodySlices<'a, D> {
    fn from(input: &GpuInput<'a, D>) -> Self {
        // A search refuses so many.
        let count = u32::try_from(input.count).unwrap_or(u32::MAX);
        Self {
            boxes: BufferSlice::new(input.boxes, count),
            filters: input.traits.map(|filters| BufferSlice::new(filters, count)),
        }
    }
}

// Deriving these two would require `D: Copy`.
impl<D: Device> Clone for BodySlices<'_, D> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<D: Device> Copy for BodySlices<'_, D> {}

/// Returns a count, for which it waits if that lies in a buffer.
fn read_count<D: Device>(device: &D, count: Count<D>) -> Result<u32, GpuError> {
    match count {
        Count::Known(count) => Ok(count),
        Count::Indirect { storage, word, max } => {
            let slice = BufferSlice::new(storage, 1).with_offset(WORD_BYTES * u64::from(word));
            let stored_count: u32 = read_items(device, slice, 1)?[0];
            Ok(stored_count.min(max))
        }
    }
}

/// Waits for the device, and returns the first `count` items of a slice.
///
/// The caller's buffer may allow kernels to read it but not copies, so a kernel moves the words.
fn read_items<D: Device, T: Pod>(
    device: &D,
    mut slice: BufferSlice<D>,
    count: u32,
) -> Result<Vec<T>, GpuError> {
    const LABEL: &str = "gridworks.broadphase.read_bodies";
    slice.count = Count::Known(count);
    let params = GatherParams {
        items: slice.params::<T>(device, LABEL)?,
        word_count: words_of::<T>(count as usize),
        words_per_item: words_of::<T>(1),
    };

    let kernel = device.compile(&GATHER_WORDS)?;
    let copy = Buffer::<D, T>::with_capacity(device, LABEL, count as usize)?;
    device.submit(|recorder| {
        recorder.launch(&kernel, params.word_count, &params, &[slice.storage, &copy]);
        Ok::<_, GpuError>(())
    })?;
    copy.read(count as usize)
}
