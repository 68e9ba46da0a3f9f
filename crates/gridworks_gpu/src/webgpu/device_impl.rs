//! Implements [`Device`] for [`WgpuDevice`]. The calls that wait go on to `waiting`.

use super::buffers::create_buffer;
use super::device::WgpuDevice;
use super::kernel::WgpuKernel;
use super::recorder::WgpuRecorder;
use super::waiting::running;
use crate::backend::Backend;
use crate::device::{Device, ReadRanges, Sealed};
use crate::error::GpuError;
use crate::kernel::KernelSource;
use crate::memory::Memory;
use crate::timing::Timing;
use wgpu::BufferUsages;

impl Sealed for WgpuDevice {}

impl Device for WgpuDevice {
    type Storage = wgpu::Buffer;
    type Kernel = WgpuKernel;
    type Recorder<'a> = WgpuRecorder<'a>;

    fn backend(&self) -> Backend {
        Backend::Wgpu
    }

    fn name(&self) -> String {
        self.raw().adapter_info().name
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

    fn compile(&self, source: &KernelSource) -> Result<WgpuKernel, GpuError> {
        self.check()?;
        self.shared.kernels.get_or_compile(self.scopes(), source)
    }

    fn allocate(&self, label: &'static str, bytes: u64) -> Result<wgpu::Buffer, GpuError> {
        // The caller may draw and dispatch straight from a job's results. A uniform buffer
        // starts at a multiple of 64 bytes on NVIDIA's Vulkan, where any other may start at one of
        // 16, and every record of 32 bytes would then lie in two sectors of the cache.
        let usage = BufferUsages::STORAGE
            | BufferUsages::UNIFORM
            | BufferUsages::COPY_SRC
            | BufferUsages::COPY_DST
            | BufferUsages::VERTEX
            | BufferUsages::INDEX
            | BufferUsages::INDIRECT;
        self.check()?;
        create_buffer(self.scopes(), label, bytes, usage)
    }

    fn storage_bytes(storage: &wgpu::Buffer) -> u64 {
        storage.size()
    }

    fn write(
        &self,
        storage: &wgpu::Buffer,
        offset_bytes: u64,
        bytes: &[u8],
    ) -> Result<(), GpuError> {
        self.queue().write_buffer(storage, offset_bytes, bytes);
        Ok(())
    }

    #[allow(clippy::disallowed_methods, reason = "it waits")]
    fn read(
        &self,
        storage: &wgpu::Buffer,
        offset_bytes: u64,
        bytes: &mut [u8],
    ) -> Result<(), GpuError> {
        running::read(self, storage, offset_bytes, bytes)
    }

    #[allow(clippy::disallowed_methods, reason = "it waits")]
    fn read_all(&self, ranges: &ReadRanges<Self>) -> Result<Vec<Vec<u32>>, GpuError> {
        running::read_all(self, ranges)
    }

    fn submit<E: From<GpuError>>(
        &self,
        record: impl FnOnce(&mut WgpuRecorder<'_>) -> Result<(), E>,
    ) -> Result<(), E> {
        self.check()?;
        let mut encoder = self.create_encoder("gridworks.submit");
        record(&mut WgpuRecorder::new(self, &mut encoder))?;
        self.queue().submit([encoder.finish()]);
        Ok(())
    }

    #[allow(clippy::disallowed_methods, reason = "it waits")]
    fn run<E: From<GpuError>>(
        &self,
        record: impl FnOnce(&mut WgpuRecorder<'_>) -> Result<(), E>,
    ) -> Result<Timing, E> {
        running::run(self, record)
    }
}
