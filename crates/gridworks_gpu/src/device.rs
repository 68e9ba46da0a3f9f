//! The traits that a job is written against, so that it runs on every back end.
//!
//! A [`Device`] makes buffers and kernels, and hands out a [`Recorder`] that takes passes over
//! them. Each names the other, so they share this file.

use crate::backend::Backend;
use crate::error::GpuError;
use crate::kernel::KernelSource;
use crate::memory::Memory;
use crate::params::Params;
use crate::timing::Timing;
use std::ops::Range;

/// Ranges of bytes in a device's buffers that a job wants to have read back.
pub type ReadRanges<'a, D> = Vec<(&'a <D as Device>::Storage, Range<u64>)>;

/// Keeps [`Device`] and [`Recorder`] to this crate. Another implementation would be handed the
/// jobs' kernels, and could launch them with any arguments.
pub trait Sealed {}

/// A GPU, through one back end. Clones are handles to the same device and the same [`Memory`].
///
/// [`Self::run`], [`Self::read`] and [`Self::read_all`] wait for the device, so in a browser they
/// fail with [`GpuError::CannotWait`].
pub trait Device: Sealed + Clone + Send + Sync + 'static {
    /// Untyped device memory. Jobs hold it through [`Buffer`](crate::Buffer).
    type Storage: Send + Sync;
    /// A compiled kernel.
    type Kernel: Send + Sync;
    /// What [`Self::submit`] and [`Self::run`] record with.
    type Recorder<'a>: Recorder<Self>;

    /// The back end, which is [`Backend::Wgpu`] or [`Backend::Cuda`].
    fn backend(&self) -> Backend;

    /// The name of the card.
    fn name(&self) -> String;

    /// The size of the largest buffer that a kernel can see all of.
    fn max_buffer_bytes(&self) -> u64;

    /// The bytes held by buffers made through this handle.
    fn memory(&self) -> &Memory;

    /// A handle to the same device that counts its memory from zero.
    fn for_job(&self) -> Self;

    /// Builds a kernel, unless a handle to this device has built it before.
    ///
    /// It fails if the compiler refuses the kernel, or if there is no version for this back end.
    fn compile(&self, source: &KernelSource) -> Result<Self::Kernel, GpuError>;

    /// Allocates storage with unspecified contents. It fails if the device has no room.
    fn allocate(&self, label: &'static str, bytes: u64) -> Result<Self::Storage, GpuError>;

    /// The size of `storage`.
    fn storage_bytes(storage: &Self::Storage) -> u64;

    /// Uploads `bytes`. They arrive ahead of everything in the next submission, even of passes
    /// that were recorded earlier.
    ///
    /// On CUDA it fails if they do not fit, or if the device has failed. There, an upload of more
    /// than 64 KiB may wait for the stream.
    fn write(
        &self,
        storage: &Self::Storage,
        offset_bytes: u64,
        bytes: &[u8],
    ) -> Result<(), GpuError>;

    /// Waits for submitted work, then fills `bytes` from `storage`. It fails if the device does.
    fn read(
        &self,
        storage: &Self::Storage,
        offset_bytes: u64,
        bytes: &mut [u8],
    ) -> Result<(), GpuError>;

    /// Waits for submitted work, then returns the words of each range. It fails if the device does.
    #[allow(clippy::disallowed_methods, reason = "it waits")]
    fn read_all(&self, ranges: &ReadRanges<Self>) -> Result<Vec<Vec<u32>>, GpuError> {
        let mut parts = Vec::with_capacity(ranges.len());
        for (storage, range) in ranges {
            let word_count = (range.end - range.start) as usize / size_of::<u32>();
            let mut words = vec![0u32; word_count];
            if word_count > 0 {
                self.read(storage, range.start, bytemuck::cast_slice_mut(&mut words))?;
            }
            parts.push(words);
        }
        Ok(parts)
    }

    /// Submits the passes that `record` records, without waiting. Later reads, and later work on
    /// the device's queue or stream, come after them.
    ///
    /// If `record` fails, nothing is submitted.
    fn submit<E: From<GpuError>>(
        &self,
        record: impl FnOnce(&mut Self::Recorder<'_>) -> Result<(), E>,
    ) -> Result<(), E>;

    /// Submits the passes that `record` records, and waits for them. It fails if `record` or the
    /// device does.
    ///
    /// Never call it on a renderer's device, whose frame it would stall.
    fn run<E: From<GpuError>>(
        &self,
        record: impl FnOnce(&mut Self::Recorder<'_>) -> Result<(), E>,
    ) -> Result<Timing, E>;
}

/// Takes a job's passes. Each pass sees the writes of those before it.
pub trait Recorder<D: Device>: Sealed {
    /// Runs `kernel` over `count` items.
    fn launch<'a>(
        &mut self,
        kernel: &D::Kernel,
        count: impl Into<Count<'a, D>>,
        params: &impl Params,
        buffers: &[&D::Storage],
    ) {
        self.launch_with_bytes(kernel, count.into(), &params.to_bytes(), buffers);
    }

    /// Runs `kernel` over `count` items, with parameters that are already laid out as bytes.
    fn launch_with_bytes(
        &mut self,
        kernel: &D::Kernel,
        count: Count<D>,
        params: &[u8],
        buffers: &[&D::Storage],
    );

    /// Zeroes the first `bytes` of `storage`.
    fn clear(&mut self, storage: &D::Storage, bytes: u64);

    /// Copies the first `bytes` of one buffer to the start of another.
    fn copy(&mut self, from: &D::Storage, to: &D::Storage, bytes: u64) {
        self.copy_range(from, 0, to, 0, bytes);
    }

    /// Copies `bytes` from an offset in one buffer to an offset in another. All three are multiples
    /// of 4. On wgpu, the buffers need `COPY_SRC` and `COPY_DST`, which a user's may lack.
    fn copy_range(
        &mut self,
        from: &D::Storage,
        from_offset: u64,
        to: &D::Storage,
        to_offset: u64,
        bytes: u64,
    );
}

/// How many items a pass covers.
pub enum Count<'a, D: Device> {
    /// A count that is known while recording.
    Known(u32),
    /// A count that an earlier pass leaves in a buffer, so that nothing is read back in between.
    Indirect {
        /// A buffer of `u32` words.
        storage: &'a D::Storage,
        /// The index of the word that holds the count.
        word: u32,
        /// A larger count is clamped to this.
        max: u32,
    },
}

impl<D: Device> Count<'_, D> {
    /// The most that the count can be.
    pub fn max(&self) -> u32 {
        match *self {
            Self::Known(count) => count,
            Self::Indirect { max, .. } => max,
        }
    }
}

// Deriving these two would require `D: Copy`.
impl<D: Device> Clone for Count<'_, D> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<D: Device> Copy for Count<'_, D> {}

impl<D: Device> From<u32> for Count<'_, D> {
    fn from(count: u32) -> Self {
        Self::Known(count)
    }
}
