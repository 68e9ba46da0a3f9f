//! Compiles kernels, once for each device, and turns a compiler's refusal into an error.

use super::error_scopes::ErrorScopes;
use crate::error::GpuError;
use crate::kernel::KernelSource;
use crate::wgsl::variant::Variant;
use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

/// A compute pipeline made from a [`KernelSource`]. Clones are handles to the same pipeline.
#[derive(Clone, Debug, PartialEq)]
pub struct WgpuKernel {
    pub(super) label: &'static str,
    pub(super) items_per_group: u32,
    pub(super) pipeline: wgpu::ComputePipeline,
    pub(super) layout: wgpu::BindGroupLayout,
}

/// All of a [`KernelSource`] that its pipeline depends on.
#[derive(Clone, PartialEq, Eq, Hash)]
struct KernelKey {
    label: &'static str,
    entry: &'static str,
    items_per_group: u32,
    text: String,
    is_trusted: bool,
}

impl KernelKey {
    fn new(device: &wgpu::Device, source: &KernelSource) -> Result<Self, GpuError> {
        let linked = source.link(Variant::of_device(device))?;
        Ok(Self {
            label: source.label,
            entry: source.entry(),
            items_per_group: source.items_per_group,
            text: linked.text(),
            // Nobody has vouched for a file that was edited after the build.
            is_trusted: source.is_trusted && !linked.is_edited,
        })
    }
}

/// What came of compiling one kernel, once that is done.
type Compiled = OnceLock<Result<WgpuKernel, GpuError>>;

/// The kernels of one device.
///
/// A refusal is kept too, since asking again would cost as much and end the same.
#[derive(Default)]
pub(super) struct KernelCache {
    kernels: Mutex<HashMap<KernelKey, Arc<Compiled>>>,
}

impl KernelCache {
    /// How many kernels have been asked for.
    pub fn count(&self) -> usize {
        let kernels = self.kernels.lock().unwrap_or_else(PoisonError::into_inner);
        kernels.len()
    }

    pub fn get_or_compile(
        &self,
        scopes: &ErrorScopes,
        source: &KernelSource,
    ) -> Result<WgpuKernel, GpuError> {
        let key = KernelKey::new(&scopes.device, source)?;
        let mut kernels = self.kernels.lock().unwrap_or_else(PoisonError::into_inner);
        let compiled = kernels.entry(key.clone()).or_default().clone();
        // Compiling goes on without the lock, so a thread waits only for the kernel that it needs.
        drop(kernels);

        let kernel = compiled.get_or_init(|| compile_linked(scopes, &key));
        kernel.clone()
    }
}

/// Compiles a kernel without a cache.
pub(super) fn compile(scopes: &ErrorScopes, source: &KernelSource) -> Result<WgpuKernel, GpuError> {
    compile_linked(scopes, &KernelKey::new(&scopes.device, source)?)
}

fn compile_linked(scopes: &ErrorScopes, key: &KernelKey) -> Result<WgpuKernel, GpuError> {
    scopes.catch_compile_errors(key.label, || {
        let pipeline = create_pipeline(&scopes.device, key);
        let layout = pipeline.get_bind_group_layout(0);
        WgpuKernel {
            label: key.label,
            items_per_group: key.items_per_group,
            pipeline,
            layout,
        }
    })
}

fn create_pipeline(device: &wgpu::Device, key: &KernelKey) -> wgpu::ComputePipeline {
    let label = Some(key.label);
    let descriptor = wgpu::ShaderModuleDescriptor {
        label,
        source: wgpu::ShaderSource::Wgsl(key.text.as_str().into()),
    };
    let checks = wgpu::ShaderRuntimeChecks {
        force_loop_bounding: !key.is_trusted,
        ..wgpu::ShaderRuntimeChecks::checked()
    };
    // SAFETY: bounds checks stay on. Only a source from `KernelSource::trusted`, whose loops end,
    // goes without the guard against endless ones.
    let module = unsafe { device.create_shader_module_trusted(descriptor, checks) };

    device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label,
        layout: None,
        module: &module,
        entry_point: Some(key.entry),
        compilation_options: wgpu::PipelineCompilationOptions {
            zero_initialize_workgroup_memory: !key.is_trusted,
            ..Default::default()
        },
        cache: None,
    })
}
