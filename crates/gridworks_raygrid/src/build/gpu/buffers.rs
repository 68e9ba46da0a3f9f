//! The buffers of a build, and the [`Workspace`] that holds them with the kernels.

use super::kernels::Kernels;
use crate::grid::parts::Cell;
use bytemuck::{Pod, Zeroable};
use glam::{IVec4, Vec3};
use gridworks_gpu::{Buffer, Device, GpuError, Recorder, Scan, Sort};
use std::mem::offset_of;

/// What a step of a build leaves for the host.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub(super) struct BuildCounts {
    /// The bounds of the triangles, as integers in the order of their floats. The bits of the
    /// lowest corner are inverted, so that it is a maximum too and starts from zero.
    pub inverted_low: [u32; 3],
    pub high: [u32; 3],
    /// The inverted index of the first triangle that is out of range, or zero.
    pub inverted_bad_triangle: u32,
    /// The caller's count of triangles, which may be above its maximum.
    pub wanted_triangle_count: u32,
    /// The sums of the step's first and second scan.
    pub totals: [u32; 2],
    /// The room that merging has taken for new lists so far.
    pub added_reference_count: u32,
    /// By how much merging has shortened the lists in use so far.
    pub saved_reference_count: u32,
}

/// The arrays of a grid while it is being built, and scratch space that the stages share.
pub(super) struct Buffers<D: Device> {
    pub counts: Buffer<D, BuildCounts>,
    /// A copy of the caller's triangles.
    pub corners: Buffer<D, [Vec3; 3]>,
    pub footprints: Buffer<D, [IVec4; 3]>,
    pub triangle_boxes: Buffer<D, [u32; 4]>,
    pub entries: Buffer<D, u32>,
    /// The nodes of the octrees, which then become the cells.
    pub cells: Buffer<D, Cell>,
    pub spare_cells: Buffer<D, Cell>,
    pub references: Buffer<D, u32>,
    pub spare_references: Buffer<D, u32>,
    /// While splitting, the node of each reference. Later on, scratch space.
    pub keys: Buffer<D, u32>,
    pub spare_keys: Buffer<D, u32>,
    /// While splitting, scratch space. Later on, the length of each cell's list.
    pub lengths: Buffer<D, u32>,
    /// Scratch space for what one kernel finds out about each item, and the next one acts on.
    pub marks: Buffer<D, u32>,
    /// Scratch space for counts, which a scan turns into offsets.
    pub offsets: Buffer<D, u32>,
}

impl<D: Device> Buffers<D> {
    pub fn new(device: &D) -> Result<Self, GpuError> {
        Ok(Self {
            counts: Buffer::new(device, "gridworks.raygrid.build.counts")?,
            corners: Buffer::new(device, "gridworks.raygrid.build.corners")?,
            footprints: Buffer::new(device, "gridworks.raygrid.build.footprints")?,
            triangle_boxes: Buffer::new(device, "gridworks.raygrid.build.triangle_boxes")?,
            entries: Buffer::new(device, ENTRIES_LABEL)?,
            cells: Buffer::new(device, CELLS_LABEL)?,
            spare_cells: Buffer::new(device, CELLS_LABEL)?,
            references: Buffer::new(device, REFERENCES_LABEL)?,
            spare_references: Buffer::new(device, REFERENCES_LABEL)?,
            keys: Buffer::new(device, "gridworks.raygrid.build.keys")?,
            spare_keys: Buffer::new(device, "gridworks.raygrid.build.keys")?,
            lengths: Buffer::new(device, "gridworks.raygrid.build.lengths")?,
            marks: Buffer::new(device, "gridworks.raygrid.build.marks")?,
            offsets: Buffer::new(device, "gridworks.raygrid.build.offsets")?,
        })
    }
}

pub(super) const ENTRIES_LABEL: &str = "gridworks.raygrid.build.entries";
pub(super) const CELLS_LABEL: &str = "gridworks.raygrid.build.cells";
pub(super) const REFERENCES_LABEL: &str = "gridworks.raygrid.build.references";

/// All that a build holds on its device. `splitting`, `merging` and `finishing` add its passes.
pub(super) struct Workspace<D: Device> {
    pub device: D,
    pub kernels: Kernels<D>,
    pub buffers: Buffers<D>,
    pub scan: Scan<D>,
    pub sort: Sort<D>,
}

impl<D: Device> Workspace<D> {
    pub fn new(device: &D) -> Result<Self, GpuError> {
        Ok(Self {
            device: device.clone(),
            kernels: Kernels::new(device)?,
            buffers: Buffers::new(device)?,
            scan: Scan::new(device)?,
            sort: Sort::new(device)?,
        })
    }

    /// Copies the sum of the last scan to one of [`BuildCounts::totals`].
    pub fn keep_total(&self, recorder: &mut impl Recorder<D>, index: usize) {
        let word_bytes = size_of::<u32>();
        let offset = (offset_of!(BuildCounts, totals) + index * word_bytes) as u64;
        let counts = &self.buffers.counts;
        recorder.copy_range(self.scan.total(), 0, counts, offset, word_bytes as u64);
    }
}

/// A buffer that is to get more room, and how much of it holds items that must stay.
pub(super) struct Growth {
    pub label: &'static str,
    pub kept_count: u32,
    pub needed_count: u64,
}

impl Growth {
    pub fn record<D: Device, T: Pod>(
        self,
        recorder: &mut impl Recorder<D>,
        device: &D,
        buffer: &mut Buffer<D, T>,
    ) -> Result<(), GpuError> {
        if self.needed_count <= buffer.capacity() as u64 {
            return Ok(());
        }
        check_indexable::<D, T>(self.label, self.needed_count, u32::MAX.into())?;
        let grown = Buffer::with_capacity(device, self.label, self.needed_count as usize)?;
        let kept_bytes = Buffer::<D, T>::bytes_of(self.kept_count as usize);
        recorder.copy(buffer, &grown, kept_bytes);
        *buffer = grown;
        Ok(())
    }
}

/// Fails if a buffer needs more items than its indices can name.
pub(super) fn check_indexable<D: Device, T: Pod>(
    label: &'static str,
    count: u64,
    max_count: u64,
) -> Result<(), GpuError> {
    if count <= max_count {
        return Ok(());
    }
    let item_bytes = Buffer::<D, T>::bytes_of(1);
    Err(GpuError::TooLarge {
        label,
        bytes: count * item_bytes,
        limit: max_count * item_bytes,
    })
}
