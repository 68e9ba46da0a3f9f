//! The passes that outline one camera's view.

use super::extract::{Figure, Outlined, Part};
use super::pipelines::{Key, MASK_FORMAT, Pipelines, SAMPLE_COUNT};
use crate::Job;
use crate::flood::node::Floods;
use crate::shared::Pass;
use bevy::camera::visibility::RenderLayers;
use bevy::ecs::system::SystemParam;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use bevy::render::mesh::{RenderMesh, RenderMeshBufferInfo, allocator::MeshAllocator};
use bevy::render::render_asset::RenderAssets;
use bevy::render::renderer::ViewQuery;
use bevy::render::texture::GpuImage;
use bevy::render::view::{ExtractedView, ViewTarget};
use bytemuck::{Pod, Zeroable};
use gridworks_flood::{FloodRule, GpuFlood, Shape, Side};
use gridworks_formats::Cause;
use gridworks_gpu::{Buffer, Device, KernelSource, WgpuDevice, WgpuKernel, WgpuRecorder, constants, wgpu};

const LABEL_MASK: KernelSource =
    KernelSource::new("gridworks.outline.label_mask", constants![SAMPLE_COUNT], &[include_str!("label_mask.wgsl")]);
/// The mask numbers this many.
const PARTS_PER_FLOOD: usize = u16::MAX as usize;
/// Each reach has a flood of its own, since a thin outline would otherwise cut into a wide one beside it.
/// With more reaches than this, those within a factor of two share one.
const MAX_REACHES: usize = 4;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct GpuPart {
    clip_from_local: Mat4,
    corners: Vec4,
    color: Vec4,
    width: f32,
    glow: f32,
    first_joint: u32,
    padding: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Canvas {
    size: UVec2,
    corner: UVec2,
    max_square: u32,
    sample_count: f32,
}

pub(crate) struct Painter {
    device: WgpuDevice,
    pipelines: Pipelines,
    label_mask: WgpuKernel,
    /// For each size of viewport, and whether it was used since the last frame began.
    masks: HashMap<UVec2, (wgpu::TextureView, bool)>,
}

#[derive(SystemParam)]
pub(crate) struct Uploaded<'w> {
    meshes: Res<'w, RenderAssets<RenderMesh>>,
    allocator: Res<'w, MeshAllocator>,
    images: Res<'w, RenderAssets<GpuImage>>,
}

/// What the passes of one flood share.
struct Group<'a> {
    parts: &'a [&'a Part],
    buffer: Buffer<WgpuDevice, GpuPart>,
    joints: &'a wgpu::Buffer,
}

/// The pixels beyond a silhouette's own that an outline may tint.
fn reach(part: &Part) -> u32 {
    (part.outline.width + part.outline.glow).ceil() as u32 + 2
}

impl Painter {
    fn new(device: &WgpuDevice) -> Result<Self, Cause> {
        Ok(Self {
            device: device.clone(),
            pipelines: Pipelines::new(device.raw()),
            label_mask: device.compile(&LABEL_MASK)?,
            masks: default(),
        })
    }

    pub fn forget_unused(&mut self) {
        self.masks.retain(|_, (_, was_used)| std::mem::take(was_used));
    }

    fn mask(&mut self, size: UVec2) -> wgpu::TextureView {
        let descriptor = wgpu::TextureDescriptor {
            label: Some("gridworks.outline.mask"),
            size: wgpu::Extent3d { width: size.x, height: size.y, depth_or_array_layers: 1 },
            mip_level_count: 1,
            sample_count: SAMPLE_COUNT,
            dimension: wgpu::TextureDimension::D2,
            format: MASK_FORMAT,
            usage: wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::TEXTURE_BINDING,
            view_formats: &[],
        };
        let (mask, was_used) = self
            .masks
            .entry(size)
            .or_insert_with(|| (self.device.raw().create_texture(&descriptor).create_view(&default()), true));
        *was_used = true;
        mask.clone()
    }

    /// A part that is not on the GPU yet is left out.
    fn draw_part(
        &mut self,
        pass: &mut wgpu::RenderPass,
        group: &Group,
        number: u32,
        uploaded: &Uploaded,
    ) -> Option<Result<(), Cause>> {
        let (parts, instances) = ((0, group.buffer.as_entire_binding()), number..number + 1);
        let (id, first_joint) = match group.parts[number as usize].figure {
            Figure::Mesh(id, first_joint) => (id, first_joint),
            Figure::Sprite(id, _) => {
                let image = uploaded.images.get(id)?;
                let entries = [
                    parts,
                    (2, wgpu::BindingResource::TextureView(&image.texture_view)),
                    (3, wgpu::BindingResource::Sampler(&image.sampler)),
                ];
                return Some(self.pipelines.set(pass, Key::Sprite, &entries).map(|()| pass.draw(0..4, instances)));
            }
        };
        let (mesh, vertices) = (uploaded.meshes.get(id)?, uploaded.allocator.mesh_vertex_slice(&id)?);
        let (topology, is_skinned) = (mesh.primitive_topology(), first_joint.is_some());
        let key = Key::Mesh {
            layout: mesh.layout.clone(),
            topology,
            strip_format: mesh.index_format().filter(|_| topology.is_strip()),
            is_skinned,
        };
        let entries = [parts, (1, group.joints.as_entire_binding())];
        if let Err(cause) = self.pipelines.set(pass, key, &entries[..1 + usize::from(is_skinned)]) {
            return Some(Err(cause));
        }
        pass.set_vertex_buffer(0, *vertices.buffer.slice(..));
        if let RenderMeshBufferInfo::Indexed { count, index_format } = mesh.buffer_info {
            let indices = uploaded.allocator.mesh_index_slice(&id)?;
            pass.set_index_buffer(*indices.buffer.slice(..), index_format);
            pass.draw_indexed(indices.range.start..indices.range.start + count, vertices.range.start as i32, instances);
        } else {
            pass.draw(vertices.range.start..vertices.range.start + mesh.vertex_count, instances);
        }
        Some(Ok(()))
    }

    fn paint(
        &mut self,
        (recorder, job): (&mut WgpuRecorder, &mut GpuFlood<WgpuDevice>),
        (view, target): (&ExtractedView, &ViewTarget),
        group: &Group,
        uploaded: &Uploaded,
    ) -> Result<(), Cause> {
        let (corner, size) = (view.viewport.xy(), view.viewport.zw());
        job.reserve(Shape::new(size.extend(1).into())?)?;
        let mask = self.mask(size);
        let cleared =
            wgpu::RenderPassColorAttachment { view: &mask, depth_slice: None, resolve_target: None, ops: default() };
        let mut pass = begin_pass(recorder, "gridworks.outline.mask", cleared);
        let faults: Vec<_> = (0..group.parts.len() as u32)
            .filter_map(|number| self.draw_part(&mut pass, group, number, uploaded)?.err())
            .collect();
        drop(pass);

        let max_distance = group.parts.iter().map(|part| reach(part)).max().unwrap_or(0);
        recorder.launch_with_textures(
            &self.label_mask,
            size.element_product().into(),
            &size,
            &[job.labels()],
            &[&mask],
        );
        job.record(recorder, FloodRule { max_distance: Some(max_distance as f32), ..default() }, Side::Outside)?;

        let canvas = Canvas { size, corner, max_square: max_distance.pow(2), sample_count: SAMPLE_COUNT as f32 };
        let canvas = Buffer::from_slice(&self.device, "gridworks.outline.canvas", &[canvas])?;
        let buffers: [(u32, &wgpu::Buffer); 4] =
            [(0, &group.buffer), (4, &canvas), (5, job.labels()), (6, job.nearest())];
        let over = wgpu::RenderPassColorAttachment {
            view: target.main_texture_view(),
            depth_slice: None,
            resolve_target: None,
            ops: wgpu::Operations { load: wgpu::LoadOp::Load, ..default() },
        };
        let mut pass = begin_pass(recorder, "gridworks.outline.paint", over);
        pass.set_viewport(corner.x as f32, corner.y as f32, size.x as f32, size.y as f32, 0.0, 1.0);
        self.pipelines.set(
            &mut pass,
            Key::Paint(target.main_texture_format()),
            &buffers.map(|(binding, own)| (binding, own.as_entire_binding())),
        )?;
        pass.draw(0..3, 0..1);
        faults.into_iter().next().map_or(Ok(()), Err)
    }
}

fn begin_pass<'a>(
    recorder: &'a mut WgpuRecorder,
    label: &str,
    target: wgpu::RenderPassColorAttachment,
) -> wgpu::RenderPass<'a> {
    recorder.encoder().begin_render_pass(&wgpu::RenderPassDescriptor {
        label: Some(label),
        color_attachments: &[Some(target)],
        ..default()
    })
}

impl Part {
    fn on_gpu(&self, clip_from_world: Mat4) -> GpuPart {
        let (corners, first_joint) = match self.figure {
            Figure::Mesh(_, first_joint) => (Vec4::ZERO, first_joint),
            Figure::Sprite(_, corners) => (corners, None),
        };
        GpuPart {
            clip_from_local: first_joint.map_or(clip_from_world * self.world_from_local, |_| clip_from_world),
            corners,
            color: self.outline.color.to_linear().to_vec4(),
            width: self.outline.width,
            glow: self.outline.glow,
            first_joint: first_joint.unwrap_or(0),
            padding: 0,
        }
    }
}

pub(crate) fn draw_outlines(
    mut pass: Pass<Floods>,
    view: ViewQuery<(&ExtractedView, &ViewTarget, Option<&RenderLayers>, Has<Camera2d>)>,
    outlined: Res<Outlined>,
    uploaded: Uploaded,
) {
    let (view, target, layers, is_2d) = view.into_inner();
    let mut parts: Vec<_> = outlined
        .parts
        .iter()
        .filter(|part| part.is_2d == is_2d && part.layers.intersects(layers.unwrap_or_default()))
        .collect();
    if parts.is_empty() || view.viewport.zw().min_element() == 0 {
        return;
    }
    let view_from_world = view.world_from_view.to_matrix().inverse();
    let clip_from_world = view.clip_from_world.unwrap_or(view.clip_from_view * view_from_world);
    parts.sort_by_key(|part| std::cmp::Reverse(reach(part)));
    let are_many = parts.chunk_by(|a, b| reach(a) == reach(b)).count() > MAX_REACHES;
    let class = |part: &Part| if are_many { reach(part).ilog2() } else { reach(part) };
    let painted = pass.record(|Floods { device, job, painter, idle_frames, .. }, recorder| -> Result<(), Cause> {
        let painter = match painter {
            Some(painter) => painter,
            none => none.insert(Painter::new(device)?),
        };
        *idle_frames = 0;
        let joints = Buffer::from_slice(device, "gridworks.outline.joints", &outlined.joints)?;
        for parts in parts.chunk_by_mut(|a, b| class(a) == class(b)).flat_map(|all| all.chunks_mut(PARTS_PER_FLOOD)) {
            // From far to near, so that an edge that two share has the nearer one's colour.
            let depth = |part: &Part| (view_from_world * part.world_from_local.w_axis).z;
            parts.sort_by(|a, b| depth(a).total_cmp(&depth(b)));
            let on_gpu: Vec<_> = parts.iter().map(|part| part.on_gpu(clip_from_world)).collect();
            let group = Group {
                parts,
                buffer: Buffer::from_slice(device, "gridworks.outline.parts", &on_gpu)?,
                joints: &joints,
            };
            painter.paint((recorder, job), (view, target), &group, &uploaded)?;
        }
        Ok(())
    });
    painted.and_then(Result::err).into_iter().for_each(|cause| pass.reports.error(Job::Flood, None, cause));
}

#[test]
fn structs_have_the_same_layout_in_wgsl() {
    use GpuPart as Part;
    let source = KernelSource::new(
        "gridworks.outline.paint",
        &[],
        &[include_str!("silhouette.wgsl"), include_str!("paint.wgsl")],
    );
    gridworks_gpu::assert_layout!(source, Part { clip_from_local, corners, color, width, glow, first_joint, padding });
    gridworks_gpu::assert_layout!(source, Canvas { size, corner, max_square, sample_count });
}
