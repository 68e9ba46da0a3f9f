//! The render pipelines of outlines, each made when it is first needed. Start at
//! [`Pipelines::get`].

use super::masks::MASK_FORMAT;
use super::shaders::{PAINT, SAMPLE_COUNT, SILHOUETTE};
use crate::core::compiling::{CompileMode, Compiling};
use crate::core::job::Job;
use crate::core::reports::Reports;
use crate::outline::error::OutlineError;
use bevy::mesh::{MeshVertexBufferLayoutRef, VertexBufferLayout};
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use gridworks_formats::Cause;
use gridworks_gpu::{GpuError, KernelSource, WgpuDevice};
use wgpu::{PrimitiveState, PrimitiveTopology, TextureFormat};

/// What tells one pipeline from another.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum PipelineKey {
    /// Draws a mesh into the mask.
    Mesh {
        layout: MeshVertexBufferLayoutRef,
        primitive: PrimitiveState,
        is_skinned: bool,
    },
    /// Draws a sprite into the mask.
    Sprite,
    /// Paints outlines over a texture.
    Paint {
        format: TextureFormat,
        sample_count: u32,
    },
}

/// A render pipeline with one bind group.
pub(super) struct Pipeline {
    label: &'static str,
    device: wgpu::Device,
    raw: wgpu::RenderPipeline,
}

impl Pipeline {
    /// Sets this pipeline and its resources in `pass`. `entries` must be just those that it uses.
    pub fn bind(&self, pass: &mut wgpu::RenderPass, entries: &[wgpu::BindGroupEntry]) {
        let bind_group = self.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: Some(self.label),
            layout: &self.raw.get_bind_group_layout(0),
            entries,
        });
        pass.set_pipeline(&self.raw);
        pass.set_bind_group(0, &bind_group, &[]);
    }
}

/// An entry for [`Pipeline::bind`] that binds a whole buffer.
pub(super) fn buffer_entry(binding: u32, buffer: &wgpu::Buffer) -> wgpu::BindGroupEntry<'_> {
    let resource = buffer.as_entire_binding();
    wgpu::BindGroupEntry { binding, resource }
}

/// The pipelines that have been needed so far.
pub(super) struct Pipelines {
    device: WgpuDevice,
    /// `None` stands for a pipeline that could not be made, so that it is tried only once.
    cache: HashMap<PipelineKey, Compiling<Option<Pipeline>>>,
}

impl Pipelines {
    pub fn new(device: &WgpuDevice) -> Self {
        Self {
            device: device.clone(),
            cache: HashMap::new(),
        }
    }

    /// The pipeline of `key`. It is `None` while that is being compiled, and if the device refuses
    /// it or its mesh lacks an attribute. Such a fault is reported once.
    pub fn get(
        &mut self,
        key: PipelineKey,
        mode: CompileMode,
        reports: &Reports,
    ) -> Option<&Pipeline> {
        let compiling = self.cache.entry(key).or_insert_with_key(|key| {
            let device = self.device.clone();
            let key = key.clone();
            let reports = reports.clone();
            Compiling::start(mode, move || match compile_pipeline(&device, &key) {
                Ok(pipeline) => Some(pipeline),
                Err(error) => {
                    reports.error(Job::Flood, None, error);
                    None
                }
            })
        });
        compiling.finished()?.as_ref()
    }
}

fn compile_pipeline(device: &WgpuDevice, key: &PipelineKey) -> Result<Pipeline, Cause> {
    let (source, recipe) = match *key {
        PipelineKey::Mesh {
            ref layout,
            primitive,
            is_skinned,
        } => (
            &SILHOUETTE,
            Recipe::for_mesh(layout, primitive, is_skinned)?,
        ),
        PipelineKey::Sprite => (&SILHOUETTE, Recipe::for_sprite()),
        PipelineKey::Paint {
            format,
            sample_count,
        } => (&PAINT, Recipe::for_painting(format, sample_count)),
    };
    let module = Module::compile(device, source)?;
    Ok(module.create_pipeline(recipe)?)
}

/// The parts of a pipeline's descriptor that differ from key to key.
struct Recipe {
    vertex_entry: &'static str,
    fragment_entry: &'static str,
    vertex_layout: Option<VertexBufferLayout>,
    primitive: PrimitiveState,
    target: wgpu::ColorTargetState,
    sample_count: u32,
}

impl Recipe {
    fn for_mesh(
        layout: &MeshVertexBufferLayoutRef,
        primitive: PrimitiveState,
        is_skinned: bool,
    ) -> Result<Self, OutlineError> {
        let mut vertex_entry = "rigid_vertex";
        let mut attributes = vec![Mesh::ATTRIBUTE_POSITION.at_shader_location(0)];
        if is_skinned {
            vertex_entry = "skinned_vertex";
            attributes.push(Mesh::ATTRIBUTE_JOINT_INDEX.at_shader_location(1));
            attributes.push(Mesh::ATTRIBUTE_JOINT_WEIGHT.at_shader_location(2));
        }
        let vertex_layout = layout.0.get_layout(&attributes);
        Ok(Self {
            vertex_entry,
            fragment_entry: "mesh_fragment",
            vertex_layout: Some(vertex_layout.map_err(OutlineError::MissingAttribute)?),
            primitive,
            target: MASK_FORMAT.into(),
            sample_count: SAMPLE_COUNT,
        })
    }

    fn for_sprite() -> Self {
        Self {
            vertex_entry: "sprite_vertex",
            fragment_entry: "sprite_fragment",
            vertex_layout: None,
            primitive: PrimitiveState {
                topology: PrimitiveTopology::TriangleStrip,
                ..default()
            },
            target: MASK_FORMAT.into(),
            sample_count: SAMPLE_COUNT,
        }
    }

    fn for_painting(format: TextureFormat, sample_count: u32) -> Self {
        Self {
            vertex_entry: "paint_vertex",
            fragment_entry: "paint_fragment",
            vertex_layout: None,
            primitive: PrimitiveState::default(),
            target: wgpu::ColorTargetState {
                format,
                blend: Some(wgpu::BlendState::ALPHA_BLENDING),
                write_mask: wgpu::ColorWrites::ALL,
            },
            sample_count,
        }
    }
}

/// A compiled file of vertex and fragment shaders.
struct Module {
    label: &'static str,
    device: WgpuDevice,
    raw: wgpu::ShaderModule,
}

impl Module {
    fn compile(device: &WgpuDevice, source: &KernelSource) -> Result<Self, GpuError> {
        let label = source.label;
        let descriptor = wgpu::ShaderModuleDescriptor {
            label: Some(label),
            source: wgpu::ShaderSource::Wgsl(source.module_text()?.into()),
        };
        let create = || device.raw().create_shader_module(descriptor);
        let raw = device.catch_compile_errors(label, create)?;
        let device = device.clone();
        Ok(Self { label, device, raw })
    }

    fn create_pipeline(&self, recipe: Recipe) -> Result<Pipeline, GpuError> {
        let label = self.label;
        let mut buffers = Vec::new();
        if let Some(layout) = &recipe.vertex_layout {
            buffers.push(wgpu::VertexBufferLayout {
                array_stride: layout.array_stride,
                step_mode: layout.step_mode,
                attributes: &layout.attributes,
            });
        }
        let descriptor = wgpu::RenderPipelineDescriptor {
            label: Some(label),
            layout: None,
            vertex: wgpu::VertexState {
                module: &self.raw,
                entry_point: Some(recipe.vertex_entry),
                compilation_options: default(),
                buffers: &buffers,
            },
            primitive: recipe.primitive,
            depth_stencil: None,
            multisample: wgpu::MultisampleState {
                count: recipe.sample_count,
                ..default()
            },
            fragment: Some(wgpu::FragmentState {
                module: &self.raw,
                entry_point: Some(recipe.fragment_entry),
                compilation_options: default(),
                targets: &[Some(recipe.target)],
            }),
            multiview_mask: None,
            cache: None,
        };

        let device = self.device.raw().clone();
        let create = || device.create_render_pipeline(&descriptor);
        let raw = self.device.catch_compile_errors(label, create)?;
        Ok(Pipeline { label, device, raw })
    }
}
