//! The handle to a wgpu device: making one, and noticing that it has failed.

use super::buffers::{create_buffer, create_staging_buffer};
use super::error_scopes::ErrorScopes;
use super::fold_count::FOLD_COUNT;
use super::kernel::{KernelCache, WgpuKernel, compile};
use super::staging::SpareStaging;
use crate::browser::IN_BROWSER;
use crate::error::GpuError;
use crate::indirect::IndirectArgs;
use crate::memory::Memory;
use std::sync::{Arc, OnceLock, mpsc};
use wgpu::BufferUsages;

/// A wgpu device and its queue: a renderer's, or one that Gridworks has opened.
#[derive(Clone)]
pub struct WgpuDevice {
    pub(super) shared: Arc<Shared>,
    pub(super) memory: Memory,
    pub(super) max_buffer_bytes: u64,
    pub(super) is_profiling: bool,
}

/// What all handles to one device share.
pub(super) struct Shared {
    pub scopes: ErrorScopes,
    queue: wgpu::Queue,
    pub kernels: KernelCache,
    pub fold_count: WgpuKernel,
    /// The arguments of an indirect dispatch, which `fold_count` writes.
    pub indirect_groups: wgpu::Buffer,
    pub spare_staging: SpareStaging,
    /// Why a device that Gridworks has opened has stopped working.
    pub first_fault: Arc<OnceLock<String>>,
}

impl WgpuDevice {
    /// Works on a device that the caller owns, such as Bevy's.
    ///
    /// Clones of the result, and [`Device::for_job`](crate::Device::for_job), share its compiled
    /// kernels, so make one for each device. It fails if the device cannot build compute kernels,
    /// or has no room.
    pub fn new(device: wgpu::Device, queue: wgpu::Queue) -> Result<Self, GpuError> {
        let limits = device.limits();
        // Kernels index with 32 bits, and drivers compute byte offsets in as many.
        let max_buffer_bytes = limits
            .max_storage_buffer_binding_size
            .min(limits.max_buffer_size)
            .min(u32::MAX.into());

        let scopes = ErrorScopes::new(device);
        let fold_count = compile(&scopes, &FOLD_COUNT)?;
        let indirect_groups = create_buffer(
            &scopes,
            "gridworks.indirect_groups",
            size_of::<IndirectArgs>() as u64,
            BufferUsages::STORAGE | BufferUsages::INDIRECT,
        )?;
        let shared = Shared {
            scopes,
            queue,
            kernels: KernelCache::default(),
            fold_count,
            indirect_groups,
            spare_staging: SpareStaging::default(),
            first_fault: Arc::default(),
        };
        Ok(Self {
            shared: Arc::new(shared),
            memory: Memory::default(),
            max_buffer_bytes,
            is_profiling: false,
        })
    }

    /// A handle that makes no buffer larger than `bytes`, as a smaller device would.
    pub fn with_max_buffer_bytes(&self, bytes: u64) -> Self {
        Self {
            max_buffer_bytes: bytes.min(self.max_buffer_bytes),
            ..self.clone()
        }
    }

    /// A handle whose [`Device::run`](crate::Device::run) also times each launch, which adds a
    /// little to the total.
    pub fn profiling(&self) -> Self {
        Self {
            is_profiling: true,
            ..self.clone()
        }
    }

    /// Whether the device's driver runs on the CPU.
    pub fn is_software(&self) -> bool {
        self.raw().adapter_info().device_type == wgpu::DeviceType::Cpu
    }

    /// How many kernels the handles to this device have compiled, or are compiling.
    pub fn kernel_count(&self) -> usize {
        self.shared.kernels.count()
    }

    /// The wgpu device behind this handle.
    pub fn raw(&self) -> &wgpu::Device {
        &self.shared.scopes.device
    }

    /// The queue that all of the device's work goes to.
    pub fn queue(&self) -> &wgpu::Queue {
        &self.shared.queue
    }

    /// Runs `create`, which makes shader modules and pipelines, and fails with the compiler's
    /// message if one is refused.
    ///
    /// Otherwise wgpu would hand the refusal to the device's owner, which for Bevy ends the app.
    /// That includes the internal errors of a platform's compiler, such as FXC.
    pub fn catch_compile_errors<T>(
        &self,
        label: &'static str,
        create: impl FnOnce() -> T,
    ) -> Result<T, GpuError> {
        self.check()?;
        self.scopes().catch_compile_errors(label, create)
    }

    /// Fails if a browser has refused a kernel or a buffer after the call that made it returned.
    /// Outside a browser that call itself fails, and this one never does.
    ///
    /// Work that uses such a kernel or buffer does nothing. So from then on, compiling, allocating,
    /// submitting and reading back fail with the same error, on every handle. To start again, make
    /// another device with [`Self::new`].
    pub fn check(&self) -> Result<(), GpuError> {
        self.scopes().check()
    }

    /// Whether the device is lost. A browser does not say, and its readbacks fail instead.
    pub fn is_lost(&self) -> bool {
        if IN_BROWSER {
            return false;
        }
        // wgpu tells only a device's owner of its loss, but it also refuses at once to map a buffer
        // of a lost device.
        let Ok(probe) = create_staging_buffer(self.scopes(), wgpu::MAP_ALIGNMENT) else {
            return false;
        };
        let (sender, receiver) = mpsc::channel();
        probe.map_async(wgpu::MapMode::Read, .., move |result| {
            // A working device answers later, when the receiver has gone.
            let _ = sender.send(result);
        });
        matches!(receiver.try_recv(), Ok(Err(_)))
    }

    pub(super) fn scopes(&self) -> &ErrorScopes {
        &self.shared.scopes
    }

    pub(super) fn create_encoder(&self, label: &'static str) -> wgpu::CommandEncoder {
        let descriptor = wgpu::CommandEncoderDescriptor { label: Some(label) };
        self.raw().create_command_encoder(&descriptor)
    }
}
