//! Implements [`Device`] for [`CudaDevice`].

use super::device::CudaDevice;
use super::error::is_out_of_memory;
use super::kernel::CudaKernel;
use super::recorder::CudaRecorder;
use super::send::send;
use super::storage::CudaStorage;
use super::uploads::MAX_QUEUED_BYTES;
use super::waiting;
use crate::backend::Backend;
use crate::device::{Device, ReadRanges, Sealed};
use crate::error::GpuError;
use crate::kernel::KernelSource;
use crate::memory::Memory;
use crate::timing::Timing;
use std::sync::PoisonError;

impl Sealed for CudaDevice {}

impl Device for CudaDevice {
    type Storage = CudaStorage;
    type Kernel = CudaKernel;
    type Recorder<'a> = CudaRecorder;

    fn backend(&self) -> Backend {
        Backend::Cuda
    }

    fn name(&self) -> String {
        match self.context().name() {
            Ok(name) => name,
            Err(_) => "CUDA device".into(),
        }
    }

    fn max_buffer_bytes(&self) -> u64 {
        self.max_buffer_bytes
    }

    fn memory(&self) -> &Memory {
        &self.memory
    }

    fn for_job(&self) -> Self {
        Self {
            memory: Memory::default(),
            ..self.clone()
        }
    }

    fn compile(&self, source: &KernelSource) -> Result<CudaKernel, GpuError> {
        let modules = &self.shared.modules;
        let mut modules = modules.lock().unwrap_or_else(PoisonError::into_inner);
        modules.load_kernel(self.context(), source)
    }

    fn allocate(&self, label: &'static str, bytes: u64) -> Result<CudaStorage, GpuError> {
        match self.stream().alloc_zeros(bytes as usize) {
            Ok(slice) => Ok(CudaStorage::owning(slice)),
            Err(error) if is_out_of_memory(error) => Err(GpuError::OutOfMemory { label, bytes }),
            Err(error) => Err(error.into()),
        }
    }

    fn storage_bytes(storage: &CudaStorage) -> u64 {
        storage.bytes()
    }

    fn write(
        &self,
        storage: &CudaStorage,
        offset_bytes: u64,
        bytes: &[u8],
    ) -> Result<(), GpuError> {
        let address = storage.checked_address(offset_bytes, bytes.len() as u64)?;
        if bytes.is_empty() {
            return Ok(());
        }
        self.context().bind_to_thread()?;
        if bytes.len() <= MAX_QUEUED_BYTES {
            // SAFETY: the range lies in `storage`.
            unsafe { self.shared.uploads.queue(self.stream(), address, bytes) }
        } else {
            #[allow(
                clippy::disallowed_methods,
                reason = "the driver may wait for one this large"
            )]
            waiting::write(self, storage, offset_bytes, bytes)
        }
    }

    #[allow(clippy::disallowed_methods, reason = "it waits")]
    fn read(
        &self,
        storage: &CudaStorage,
        offset_bytes: u64,
        bytes: &mut [u8],
    ) -> Result<(), GpuError> {
        waiting::read(self, storage, offset_bytes, bytes)
    }

    fn read_all(&self, ranges: &ReadRanges<Self>) -> Result<Vec<Vec<u32>>, GpuError> {
        waiting::read_all(self, ranges)
    }

    fn submit<E: From<GpuError>>(
        &self,
        record: impl FnOnce(&mut CudaRecorder) -> Result<(), E>,
    ) -> Result<(), E> {
        let recorder = CudaRecorder::gather(self, record)?;
        send(self, &recorder, &[]).map_err(E::from)
    }

    #[allow(clippy::disallowed_methods, reason = "it waits")]
    fn run<E: From<GpuError>>(
        &self,
        record: impl FnOnce(&mut CudaRecorder) -> Result<(), E>,
    ) -> Result<Timing, E> {
        waiting::run(self, record)
    }
}
