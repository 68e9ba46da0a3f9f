//! The compiled shaders that all canvases of a device share.

use super::shaders::{RESOLVE_LABEL, SPLAT_NARROW, SPLAT_WIDE, SplatSources, resolve_wgsl};
use crate::error::LodError;
use gridworks_gpu::wgpu::{self, Features, TextureFormat};
use gridworks_gpu::{Device, WgpuDevice, WgpuKernel};

/// The attachments of the render pass that a canvas is resolved in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Target {
    /// The format of the colour attachment, which takes linear light.
    pub color: TextureFormat,
    /// The format of the depth attachment, which is tested and written.
    pub depth: TextureFormat,
    /// The samples of each pixel, of which MSAA has more than 1.
    pub sample_count: u32,
}

/// The splatting kernels.
pub struct Pipelines {
    pub(super) splat: WgpuKernel,
    pub(super) splat_unbuilt: WgpuKernel,
    /// There is one pass with 64-bit atomics. Without them there is one for the depths and one for
    /// the colours.
    pub(super) splat_pass_count: u32,
}

impl Pipelines {
    /// Compiles the splatting kernels, with 64-bit atomics if the device has them. It fails if the
    /// device refuses one.
    pub fn new(device: &WgpuDevice) -> Result<Self, LodError> {
        let wide_atomics = Features::SHADER_INT64 | Features::SHADER_INT64_ATOMIC_MIN_MAX;
        if device.raw().features().contains(wide_atomics) {
            Self::with_kernels(device, &SPLAT_WIDE)
        } else {
            Self::without_wide_atomics(device)
        }
    }

    /// Compiles kernels that draw the same pictures with 32-bit atomics alone, in two passes. It
    /// fails if the device refuses one.
    pub fn without_wide_atomics(device: &WgpuDevice) -> Result<Self, LodError> {
        Self::with_kernels(device, &SPLAT_NARROW)
    }

    fn with_kernels(device: &WgpuDevice, sources: &SplatSources) -> Result<Self, LodError> {
        Ok(Self {
            splat: device.compile(&sources.nodes)?,
            splat_unbuilt: device.compile(&sources.unbuilt)?,
            splat_pass_count: sources.pass_count,
        })
    }
}

/// The pipeline that resolves a canvas into one kind of target.
pub struct Resolver(pub(super) wgpu::RenderPipeline);

impl Resolver {
    /// Compiles the pipeline. It fails if the device refuses it.
    pub fn new(device: &WgpuDevice, target: Target) -> Result<Self, LodError> {
        let wgsl = resolve_wgsl()?;
        let create = || create_resolver(device.raw(), &wgsl, target);
        Ok(Self(device.catch_compile_errors(RESOLVE_LABEL, create)?))
    }
}

fn create_resolver(device: &wgpu::Device, wgsl: &str, target: Target) -> wgpu::RenderPipeline {
    let module = device.create_shader_module(wgpu::ShaderModuleDescriptor {
        label: Some(RESOLVE_LABEL),
        source: wgpu::ShaderSource::Wgsl(wgsl.into()),
    });
    device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: Some(RESOLVE_LABEL),
        layout: None,
        vertex: wgpu::VertexState {
            module: &module,
            entry_point: None,
            compilation_options: Default::default(),
            buffers: &[],
        },
        primitive: Default::default(),
        depth_stencil: Some(wgpu::DepthStencilState {
            format: target.depth,
            depth_write_enabled: Some(true),
            depth_compare: Some(wgpu::CompareFunction::GreaterEqual),
            stencil: Default::default(),
            bias: Default::default(),
        }),
        multisample: wgpu::MultisampleState {
            count: target.sample_count,
            ..Default::default()
        },
        fragment: Some(wgpu::FragmentState {
            module: &module,
            entry_point: None,
            compilation_options: Default::default(),
            targets: &[Some(target.color.into())],
        }),
        multiview_mask: None,
        cache: None,
    })
}
