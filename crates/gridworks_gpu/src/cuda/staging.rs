//! Page-locked memory through which the data of a step goes to the card and comes back.
//!
//! The driver stages pageable memory itself, but on one thread, and with a wait for each copy.

use cudarc::driver::{CudaContext, CudaEvent, CudaStream, DriverError, result};
use rayon::prelude::*;
use std::ops::RangeInclusive;
use std::ptr::NonNull;
use std::sync::{Arc, Mutex};

/// Less than this gains nothing, and more would lock too much of the machine's memory.
const STAGED_BYTES: RangeInclusive<usize> = (64 << 10)..=(16 << 20);

/// Copying less is not worth waking a thread for.
const BYTES_PER_TASK: usize = 1 << 16;

/// Bytes of the host that the card can read and write directly.
pub(super) struct Staging {
    context: Arc<CudaContext>,
    bytes: NonNull<[u8]>,
    /// It follows the last upload from the bytes.
    uploaded: CudaEvent,
}

// SAFETY: it owns its bytes, and the driver lets any thread free them.
unsafe impl Send for Staging {}

impl Staging {
    /// Returns `None` if the system locks no more memory.
    fn new(context: &Arc<CudaContext>, byte_count: usize) -> Option<Self> {
        context.bind_to_thread().ok()?;
        let uploaded = context.new_event(None).ok()?;
        // SAFETY: the memory is zeroed below, before anything reads it.
        let start = unsafe { result::malloc_host(byte_count, 0) }.ok()?;
        let start = NonNull::new(start.cast::<u8>())?;
        // SAFETY: that many bytes have just been allocated.
        unsafe { start.write_bytes(0, byte_count) };
        Some(Self {
            context: context.clone(),
            bytes: NonNull::slice_from_raw_parts(start, byte_count),
            uploaded,
        })
    }

    /// Queues an upload of `bytes`, once the stream is done with the last one.
    ///
    /// # Safety
    /// The device memory at `address` must have room for `bytes`, until `stream` has passed them.
    #[allow(clippy::disallowed_methods, reason = "it waits")]
    pub unsafe fn upload(
        &mut self,
        stream: &CudaStream,
        address: u64,
        bytes: &[u8],
    ) -> Result<(), DriverError> {
        self.uploaded.synchronize()?;
        let staged = &mut self.bytes_mut()[..bytes.len()];
        staged
            .par_chunks_mut(BYTES_PER_TASK)
            .zip(bytes.par_chunks(BYTES_PER_TASK))
            .for_each(|(to, from)| copy_past_cache(to, from));

        stream.context().bind_to_thread()?;
        // SAFETY: the caller vouches for the address, and the source is kept until the event.
        unsafe { result::memcpy_htod_async(address, staged, stream.cu_stream()) }?;
        self.uploaded.record(stream)
    }

    /// The bytes, which start at a page.
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        // SAFETY: they are initialised, and this is their only owner.
        unsafe { self.bytes.as_mut() }
    }
}

impl Drop for Staging {
    #[allow(
        clippy::disallowed_methods,
        reason = "nothing is recorded with it after this"
    )]
    fn drop(&mut self) {
        // Memory that an upload may still read is left to the driver. A drop cannot report that.
        if self.context.bind_to_thread().is_ok() && self.uploaded.synchronize().is_ok() {
            // SAFETY: it is from `malloc_host`, and nothing uses it any more.
            let _ = unsafe { result::free_host(self.bytes.as_ptr().cast()) };
        }
    }
}

/// Copies bytes straight to memory. The card reads those that lie in the cores' caches at half the
/// speed.
#[cfg(target_arch = "x86_64")]
fn copy_past_cache(to: &mut [u8], from: &[u8]) {
    use std::arch::x86_64::{__m128i, _mm_sfence, _mm_stream_si128};

    let (head, blocks, tail) = bytemuck::pod_align_to_mut::<u8, __m128i>(to);
    let (from_head, rest) = from.split_at(head.len());
    let (from_blocks, from_tail) = rest.split_at(size_of_val(blocks));
    head.copy_from_slice(from_head);
    tail.copy_from_slice(from_tail);
    for (block, bytes) in blocks.iter_mut().zip(from_blocks.as_chunks::<16>().0) {
        // SAFETY: the block is aligned, and nothing touches it before the fence below.
        unsafe { _mm_stream_si128(block, bytemuck::cast(*bytes)) };
    }
    // SAFETY: every x86-64 processor has it.
    unsafe { _mm_sfence() };
}

#[cfg(not(target_arch = "x86_64"))]
fn copy_past_cache(to: &mut [u8], from: &[u8]) {
    to.copy_from_slice(from);
}

/// Copies words that have been read back, on all threads.
pub(super) fn copy_words(words: &[u32]) -> Vec<u32> {
    const WORDS_PER_TASK: usize = BYTES_PER_TASK / size_of::<u32>();

    let mut copy = Vec::with_capacity(words.len());
    copy.spare_capacity_mut()[..words.len()]
        .par_chunks_mut(WORDS_PER_TASK)
        .zip(words.par_chunks(WORDS_PER_TASK))
        .for_each(|(to, from)| {
            to.write_copy_of_slice(from);
        });
    // SAFETY: all of those words have been written.
    unsafe { copy.set_len(words.len()) };
    copy
}

/// Keeps one [`Staging`] for the next copy, since locking memory takes milliseconds.
#[derive(Default)]
pub(super) struct SpareStaging(Mutex<Option<Staging>>);

impl SpareStaging {
    /// Room for `byte_count` bytes, or `None` if such a copy is not staged.
    pub fn take(&self, context: &Arc<CudaContext>, byte_count: usize) -> Option<Staging> {
        if !STAGED_BYTES.contains(&byte_count) {
            return None;
        }
        let spare = self.0.lock().ok()?.take();
        match spare {
            Some(staging) if staging.bytes.len() >= byte_count => Some(staging),
            _ => Staging::new(context, byte_count.next_power_of_two()),
        }
    }

    /// Keeps `staging`, to which the stream must have done writing.
    pub fn give_back(&self, staging: Staging) {
        if let Ok(mut spare) = self.0.lock() {
            *spare = Some(staging);
        }
    }
}

#[test]
fn a_copy_past_the_cache_is_whole_at_any_offset_and_length() {
    let source: Vec<u8> = (1..=80).collect();
    for start in 0..20 {
        for end in start..source.len() {
            let mut copy = vec![0; source.len()];
            copy_past_cache(&mut copy[start..end], &source[start..end]);
            assert_eq!(copy[start..end], source[start..end]);
        }
    }
}
