//! The CUDA back end. It loads the driver at run time and takes kernels as PTX, so it needs no toolkit.

use crate::{Count, Device, GpuError, KernelSource, Memory, Recorder, Timing};
use bytemuck::Pod;
use cudarc::driver::{
    CudaContext, CudaFunction, CudaSlice, CudaStream, DevicePtr, DeviceRepr, DriverError, LaunchConfig, PushKernelArg,
    result, sys,
};
use std::sync::Arc;
use std::time::Instant;

/// An NVIDIA card and one stream on it.
#[derive(Clone)]
pub struct CudaDevice {
    stream: Arc<CudaStream>,
    memory: Memory,
}

/// A CUDA function made from a [`KernelSource`].
pub struct CudaKernel {
    function: CudaFunction,
    group_size: u32,
    items_per_group: u32,
    max_groups: u32,
}

/// Sends passes straight to the stream. After an error it sends no more, and [`Device::run`] returns that error.
pub struct CudaRecorder {
    device: CudaDevice,
    status: Result<(), DriverError>,
}

#[repr(transparent)]
struct ByValue<T>(T);

// SAFETY: a `Pod` value is plain bytes, which is how a kernel takes a struct.
unsafe impl<T: Pod> DeviceRepr for ByValue<T> {}

impl From<DriverError> for GpuError {
    fn from(error: DriverError) -> Self {
        Self::Driver(error.to_string())
    }
}

impl CudaDevice {
    /// Opens the card with this index.
    pub fn request(index: usize) -> Result<Self, GpuError> {
        let no_device = |cause| GpuError::NoDevice { backend: "CUDA", cause };
        // SAFETY: this only tries to load NVIDIA's driver library. Without it, every other call would panic.
        if !unsafe { sys::is_culib_present() } {
            return Err(no_device("NVIDIA's driver is not installed".into()));
        }
        let context = CudaContext::new(index).map_err(|error| no_device(error.to_string()))?;
        // SAFETY: tracking orders the uses of a buffer on different streams, and all of ours are on one.
        unsafe { context.disable_event_tracking() };
        Ok(Self { stream: context.new_stream()?, memory: Memory::default() })
    }

    /// The address of a range of bytes, which is checked to lie inside `storage`.
    fn address(&self, storage: &CudaSlice<u8>, offset_bytes: u64, bytes: u64) -> Result<sys::CUdeviceptr, DriverError> {
        assert!(offset_bytes + bytes <= storage.len() as u64, "a copy or clear reaches past its buffer");
        self.stream.context().bind_to_thread()?;
        Ok(storage.device_ptr(&self.stream).0 + offset_bytes)
    }
}

impl Device for CudaDevice {
    type Storage = CudaSlice<u8>;
    type Kernel = CudaKernel;
    type Recorder<'a> = CudaRecorder;

    fn name(&self) -> String {
        self.stream.context().name().unwrap_or_else(|_| "CUDA device".into())
    }

    fn max_buffer_bytes(&self) -> u64 {
        // Kernels count words in 32 bits.
        4 * u64::from(u32::MAX)
    }

    fn memory(&self) -> &Memory {
        &self.memory
    }

    fn for_job(&self) -> Self {
        Self { memory: Memory::default(), ..self.clone() }
    }

    fn compile(&self, source: &KernelSource) -> Result<CudaKernel, GpuError> {
        let label = source.label;
        let ptx = source.cuda.ptx.ok_or(GpuError::NoCudaKernel { label })?;
        let function = (self.stream.context().load_module(cudarc::nvrtc::Ptx::from_src(ptx)))
            .and_then(|module| module.load_function(source.ptx_entry()))
            .map_err(|error| GpuError::Compile { label, cause: error.to_string() })?;
        let (group_size, mut max_groups) = (source.cuda.group_size, u32::MAX);
        if source.cuda.is_strided {
            let count = sys::CUdevice_attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT;
            max_groups = self.stream.context().attribute(count)? as u32
                * function.occupancy_max_active_blocks_per_multiprocessor(group_size, 0, None)?;
        }
        let items_per_group = source.cuda.items_per_group.unwrap_or(source.items_per_group);
        Ok(CudaKernel { function, group_size, items_per_group, max_groups })
    }

    fn allocate(&self, label: &'static str, bytes: u64) -> Result<CudaSlice<u8>, GpuError> {
        self.stream.alloc_zeros(bytes as usize).map_err(|error| match error.0 {
            sys::CUresult::CUDA_ERROR_OUT_OF_MEMORY => GpuError::OutOfMemory { label, bytes },
            _ => error.into(),
        })
    }

    fn write(&self, storage: &CudaSlice<u8>, offset_bytes: u64, bytes: &[u8]) -> Result<(), GpuError> {
        let to = self.address(storage, offset_bytes, bytes.len() as u64)?;
        // SAFETY: the range lies in `storage`, and `bytes` outlives the wait below.
        unsafe { result::memcpy_htod_async(to, bytes, self.stream.cu_stream()) }?;
        Ok(self.stream.synchronize()?)
    }

    fn read(&self, storage: &CudaSlice<u8>, offset_bytes: u64, bytes: &mut [u8]) -> Result<(), GpuError> {
        let first = offset_bytes as usize;
        self.stream.memcpy_dtoh(&storage.slice(first..first + bytes.len()), bytes)?;
        Ok(self.stream.synchronize()?)
    }

    fn run<E: From<GpuError>>(&self, record: impl FnOnce(&mut CudaRecorder) -> Result<(), E>) -> Result<Timing, E> {
        let mark = || self.stream.record_event(Some(sys::CUevent_flags::CU_EVENT_DEFAULT)).map_err(GpuError::from);
        let start = Instant::now();
        let first = mark()?;
        let mut recorder = CudaRecorder { device: self.clone(), status: Ok(()) };
        record(&mut recorder)?;
        let last = mark()?;
        let gpu_ms = recorder.status.and_then(|()| first.elapsed_ms(&last)).map_err(GpuError::from)?;
        Ok(Timing { gpu_ms: Some(gpu_ms.into()), wall_ms: start.elapsed().as_secs_f64() * 1e3, launches: Vec::new() })
    }
}

impl CudaRecorder {
    fn send(&mut self, command: impl FnOnce(&CudaDevice) -> Result<(), DriverError>) {
        self.status = self.status.and_then(|()| command(&self.device));
    }
}

impl Recorder<CudaDevice> for CudaRecorder {
    fn launch<'a>(
        &mut self,
        kernel: &CudaKernel,
        count: impl Into<Count<'a, CudaDevice>>,
        params: &impl Pod,
        buffers: &[&CudaSlice<u8>],
    ) {
        // CUDA has no indirect launch. For a held count, the blocks past it find that out and return.
        let group_count = count.into().max().div_ceil(kernel.items_per_group).min(kernel.max_groups);
        if group_count == 0 {
            return;
        }
        self.send(|device| {
            let params = ByValue(*params);
            let mut launch = device.stream.launch_builder(&kernel.function);
            launch.arg(&params);
            for &buffer in buffers {
                launch.arg(buffer);
            }
            let config = LaunchConfig {
                grid_dim: (group_count, 1, 1),
                block_dim: (kernel.group_size, 1, 1),
                shared_mem_bytes: 0,
            };
            // SAFETY: by the contract of `KernelSource`, the kernel takes these arguments in this order and
            // checks its bounds against the parameters, for which its job has sized the buffers.
            unsafe { launch.launch(config) }.map(drop)
        });
    }

    fn clear(&mut self, storage: &CudaSlice<u8>, bytes: u64) {
        self.send(|device| {
            let start = device.address(storage, 0, bytes)?;
            // SAFETY: the range lies in `storage`, which is freed in the order of this same stream.
            unsafe { result::memset_d8_async(start, 0, bytes as usize, device.stream.cu_stream()) }
        });
    }

    fn copy(&mut self, from: &CudaSlice<u8>, to: &CudaSlice<u8>, bytes: u64) {
        self.send(|device| {
            let (from, to) = (device.address(from, 0, bytes)?, device.address(to, 0, bytes)?);
            // SAFETY: both ranges lie in their buffers, which are freed in the order of this same stream.
            unsafe { result::memcpy_dtod_async(to, from, bytes as usize, device.stream.cu_stream()) }
        });
    }
}
