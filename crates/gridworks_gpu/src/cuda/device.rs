//! The handle to an NVIDIA card and one stream on it, and the two ways to open one.

use super::driver::Driver;
use super::error::{no_device, opening_failed};
use super::graphs::Graphs;
use super::kernel::{CudaKernel, Modules};
use super::requirements::{check_card, require_driver};
use super::staging::SpareStaging;
use super::uploads::Uploads;
use crate::error::GpuError;
use crate::memory::Memory;
use crate::words::{CLEAR_WORDS, COPY_WORDS};
use cudarc::driver::{CudaContext, CudaStream};
use std::sync::{Arc, Mutex};

/// Kernels count words in 32 bits.
pub(super) const MAX_BUFFER_BYTES: u64 = 4 * u32::MAX as u64;

/// An NVIDIA card and one stream on it: the caller's, or one that Gridworks has made.
///
/// It may be used from any thread, and makes its context the current one there.
#[derive(Clone)]
pub struct CudaDevice {
    pub(super) shared: Arc<Shared>,
    pub(super) memory: Memory,
    pub(super) max_buffer_bytes: u64,
    pub(super) is_profiling: bool,
}

/// What all handles to one device share.
pub(super) struct Shared {
    pub driver: Driver,
    pub graphs: Mutex<Graphs>,
    pub modules: Mutex<Modules>,
    pub uploads: Uploads,
    pub upload_staging: SpareStaging,
    pub read_staging: SpareStaging,
    pub clear_words: CudaKernel,
    pub copy_words: CudaKernel,
    stream: Arc<CudaStream>,
}

impl Drop for Shared {
    #[allow(clippy::disallowed_methods, reason = "nothing is recorded after this")]
    fn drop(&mut self) {
        // Work that was only submitted still needs its modules, and uploads their sources. A drop
        // cannot report a failure.
        let _ = self.stream.synchronize();
    }
}

impl CudaDevice {
    /// Whether NVIDIA's driver library is installed.
    pub fn has_driver() -> bool {
        Driver::load().is_some()
    }

    /// Opens the card with this index, in its primary context, which the CUDA runtime and most
    /// libraries use too.
    ///
    /// It fails if the driver or the card is missing, or too old.
    pub fn request(index: usize) -> Result<Self, GpuError> {
        require_driver()?;
        let card_count = CudaContext::device_count().map_err(opening_failed)?;
        if index >= card_count as usize {
            return Err(no_device(format!(
                "there is no card {index}: the driver finds {card_count}, numbered from 0"
            )));
        }

        let context = CudaContext::new(index).map_err(opening_failed)?;
        // SAFETY: tracking orders the uses of a buffer on different streams, and all of ours are on
        // one.
        unsafe { context.disable_event_tracking() };
        let stream = context.new_stream().map_err(opening_failed)?;
        Self::on_stream(stream)
    }

    /// Works on the caller's stream, in order with the caller's work there. It fails if the driver
    /// or the card is too old.
    ///
    /// For a raw `CUstream` or `cudaStream_t`, see [`CudaContext::wrap_borrowed_stream`].
    pub fn on_stream(stream: Arc<CudaStream>) -> Result<Self, GpuError> {
        let driver = require_driver()?;
        let context = stream.context();
        check_card(&context.name()?, context.compute_capability()?)?;

        let mut modules = Modules::default();
        let clear_words = modules.load_kernel(context, &CLEAR_WORDS)?;
        let copy_words = modules.load_kernel(context, &COPY_WORDS)?;
        let shared = Shared {
            driver,
            graphs: Mutex::default(),
            modules: Mutex::new(modules),
            uploads: Uploads::default(),
            upload_staging: SpareStaging::default(),
            read_staging: SpareStaging::default(),
            clear_words,
            copy_words,
            stream,
        };
        Ok(Self {
            shared: Arc::new(shared),
            memory: Memory::default(),
            max_buffer_bytes: MAX_BUFFER_BYTES,
            is_profiling: false,
        })
    }

    /// A handle that makes no buffer larger than `bytes`, as a smaller device would.
    pub fn with_max_buffer_bytes(&self, bytes: u64) -> Self {
        Self {
            max_buffer_bytes: self.max_buffer_bytes.min(bytes),
            ..self.clone()
        }
    }

    /// A handle whose [`Device::run`](crate::Device::run) also times each launch, which adds some
    /// microseconds to each.
    pub fn profiling(&self) -> Self {
        Self {
            is_profiling: true,
            ..self.clone()
        }
    }

    /// The stream that all of the device's work goes to.
    pub fn stream(&self) -> &Arc<CudaStream> {
        &self.shared.stream
    }

    pub(super) fn context(&self) -> &Arc<CudaContext> {
        self.stream().context()
    }
}
