//! Page-locked memory through which the data of a step goes to the card and comes back.
//!
//! The driver stages pageable memory itself, but on one thread, and with a wait for each copy.

use cudarc::driver::{CudaContext, result};
use std::ops::RangeInclusive;
use std::ptr::NonNull;
use std::sync::{Arc, Mutex};

/// Less than this gains nothing, and more would lock too much of the machine's memory.
const STAGED_BYTES: RangeInclusive<usize> = (64 << 10)..=(16 << 20);

/// Bytes of the host that the card can read and write directly.
pub(super) struct Staging {
    context: Arc<CudaContext>,
    bytes: NonNull<[u8]>,
}

// SAFETY: it owns its bytes, and the driver lets any thread free them.
unsafe impl Send for Staging {}

impl Staging {
    /// Returns `None` if the system locks no more memory.
    fn new(context: &Arc<CudaContext>, byte_count: usize) -> Option<Self> {
        context.bind_to_thread().ok()?;
        // SAFETY: the memory is zeroed below, before anything reads it.
        let start = unsafe { result::malloc_host(byte_count, 0) }.ok()?;
        let start = NonNull::new(start.cast::<u8>())?;
        // SAFETY: that many bytes have just been allocated.
        unsafe { start.write_bytes(0, byte_count) };
        Some(Self {
            context: context.clone(),
            bytes: NonNull::slice_from_raw_parts(start, byte_count),
        })
    }

    /// The bytes, which start at a page.
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        // SAFETY: they are initialised, and this is their only owner.
        unsafe { self.bytes.as_mut() }
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        if self.context.bind_to_thread().is_ok() {
            // SAFETY: it is from `malloc_host`, and the driver waits for any copy that still uses
            // it. A drop cannot report a failure.
            let _ = unsafe { result::free_host(self.bytes.as_ptr().cast()) };
        }
    }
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

    /// Keeps `staging`, with which the stream must be done.
    pub fn give_back(&self, staging: Staging) {
        if let Ok(mut spare) = self.0.lock() {
            *spare = Some(staging);
        }
    }
}
