//! The passes that outline one camera's view. Start at [`Painter::record`].
//!
//! Each group of parts takes three steps: its silhouettes are drawn into the mask, the mask is
//! flooded, and the outlines are painted over the picture.

use super::groups::{Group, group_parts};
use super::masks::Masks;
use super::parts::{Geometry, Part};
use super::pipelines::{PipelineKey, Pipelines, buffer_entry};
use super::shaders::{Canvas, LABEL_MASK, MaskArea, PartInstance, SAMPLE_COUNT};
use super::silhouettes::{GpuAssets, SilhouettePass};
use super::viewpoint::Viewpoint;
use crate::core::compiling::CompileMode;
use crate::core::reports::Reports;
use crate::flood::render::reused_flood::ReusedFlood;
use bevy::prelude::*;
use gridworks_flood::{FloodError, FloodRule, Shape, Side};
use gridworks_gpu::{Buffer, Count, Device, GpuError, WgpuDevice, WgpuKernel, WgpuRecorder};
use std::ops::Range;

/// One triangle covers the viewport.
const PAINT_VERTICES: Range<u32> = 0..3;

/// The outlines of one camera in one frame, and what they are painted on.
pub(super) struct OutlinedView<'a> {
    pub viewpoint: Viewpoint,
    /// The parts that the camera sees. Those of one root follow each other.
    pub parts: Vec<&'a Part>,
    pub joints: &'a [Mat4],
    pub assets: &'a GpuAssets<'a>,
    pub picture: Picture<'a>,
    pub reports: &'a Reports,
    /// The render world's `FrameCount`.
    pub frame: u32,
    pub compile_mode: CompileMode,
}

/// What a view's outlines are painted on.
pub(super) struct Picture<'a> {
    /// Where the camera's viewport starts in the textures.
    pub viewport_corner: UVec2,
    pub format: wgpu::TextureFormat,
    pub textures: Vec<&'a wgpu::TextureView>,
}

/// The shaders, masks and flood that all cameras share.
pub(super) struct Painter {
    device: WgpuDevice,
    pipelines: Pipelines,
    label_mask: WgpuKernel,
    masks: Masks,
    flood: ReusedFlood,
}

impl Painter {
    /// Compiles the kernel. It fails if the device refuses it.
    pub fn new(device: &WgpuDevice, flood: ReusedFlood) -> Result<Self, GpuError> {
        Ok(Self {
            device: device.clone(),
            pipelines: Pipelines::new(device),
            label_mask: device.compile(&LABEL_MASK)?,
            masks: Masks::default(),
            flood,
        })
    }

    pub fn has_unused_memory(&self, frame: u32) -> bool {
        self.masks.has_unused(frame) || self.flood.has_idle_buffers(frame)
    }

    pub fn free_unused_memory(&mut self, frame: u32, reports: &Reports) {
        self.masks.free_unused(frame);
        self.flood.free_idle_buffers(frame, reports);
    }

    /// Records all outlines of `view`. It fails if the device has no room, or refuses a kernel of
    /// the flood.
    pub fn record(
        &mut self,
        recorder: &mut WgpuRecorder,
        view: &OutlinedView,
    ) -> Result<(), FloodError> {
        // Without room for the whole viewport, areas that grow from frame to frame would each
        // allocate anew.
        let viewport_shape = shape_of(view.viewpoint.size)?;
        self.flood.use_in(view.frame).reserve(viewport_shape)?;

        let joints = Buffer::from_slice(&self.device, "gridworks.outline.joints", view.joints)?;
        for group in group_parts(&view.viewpoint, &view.parts) {
            let instances = self.upload_instances(&view.viewpoint, &group)?;
            self.draw_silhouettes(recorder, view, &group, &instances, &joints);
            self.flood_mask(recorder, view, &group)?;
            self.paint(recorder, view, &group, &instances)?;
        }
        Ok(())
    }

    fn upload_instances(
        &self,
        viewpoint: &Viewpoint,
        group: &Group,
    ) -> Result<Buffer<WgpuDevice, PartInstance>, GpuError> {
        let mut instances = Vec::with_capacity(group.parts.len());
        for part in &group.parts {
            instances.push(instance_of(part, viewpoint));
        }
        Buffer::from_slice(&self.device, "gridworks.outline.parts", &instances)
    }

    fn draw_silhouettes(
        &mut self,
        recorder: &mut WgpuRecorder,
        view: &OutlinedView,
        group: &Group,
        instances: &wgpu::Buffer,
        joints: &wgpu::Buffer,
    ) {
        let mask = self
            .masks
            .use_in(view.frame, self.device.raw(), view.viewpoint.size);
        let clear = wgpu::LoadOp::Clear(wgpu::Color::TRANSPARENT);
        let pass = SilhouettePass {
            pass: begin_pass(recorder, "gridworks.outline.mask", mask, clear),
            pipelines: &mut self.pipelines,
            assets: view.assets,
            reports: view.reports,
            compile_mode: view.compile_mode,
            instances,
            joints,
        };
        pass.draw(&group.parts);
    }

    /// Makes a site of each covered pixel in the group's area of the mask, and floods that area.
    fn flood_mask(
        &mut self,
        recorder: &mut WgpuRecorder,
        view: &OutlinedView,
        group: &Group,
    ) -> Result<(), FloodError> {
        let area = MaskArea {
            corner: group.area.min,
            size: group.area.size(),
        };
        let flood = self.flood.use_in(view.frame);
        flood.reserve(shape_of(area.size)?)?;

        let mask = self
            .masks
            .use_in(view.frame, self.device.raw(), view.viewpoint.size);
        let count = Count::Known(area.size.element_product());
        recorder.launch_with_textures(&self.label_mask, count, &area, &[flood.labels()], &[mask]);

        let rule = FloodRule {
            max_distance: Some(group.reach() as f32),
            ..default()
        };
        flood.record(recorder, rule, Side::Outside)
    }

    /// Paints the outlines of the last flood, which was that of `group`, over the picture.
    fn paint(
        &mut self,
        recorder: &mut WgpuRecorder,
        view: &OutlinedView,
        group: &Group,
        instances: &wgpu::Buffer,
    ) -> Result<(), GpuError> {
        let canvas = Canvas {
            size: group.area.size(),
            corner: view.picture.viewport_corner + group.area.min,
            max_squared_distance: group.reach().pow(2),
            sample_count: SAMPLE_COUNT as f32,
        };
        let canvas_buffer =
            Buffer::from_slice(&self.device, "gridworks.outline.canvas", &[canvas])?;
        let flood = self.flood.use_in(view.frame);
        let entries = [
            buffer_entry(0, instances),
            buffer_entry(1, &canvas_buffer),
            buffer_entry(2, flood.labels()),
            buffer_entry(3, flood.nearest()),
        ];

        let corner = canvas.corner.as_vec2();
        let size = canvas.size.as_vec2();
        for &texture in &view.picture.textures {
            let key = PipelineKey::Paint {
                format: view.picture.format,
                sample_count: texture.texture().sample_count(),
            };
            let Some(pipeline) = self.pipelines.get(key, view.compile_mode, view.reports) else {
                continue;
            };
            let mut pass = begin_pass(
                recorder,
                "gridworks.outline.paint",
                texture,
                wgpu::LoadOp::Load,
            );
            pass.set_viewport(corner.x, corner.y, size.x, size.y, 0.0, 1.0);
            pipeline.bind(&mut pass, &entries);
            pass.draw(PAINT_VERTICES, 0..1);
        }
        Ok(())
    }
}

fn shape_of(size: UVec2) -> Result<Shape, FloodError> {
    Shape::new([size.x, size.y, 1])
}

fn instance_of(part: &Part, viewpoint: &Viewpoint) -> PartInstance {
    let mut instance = PartInstance {
        clip_from_local: viewpoint.clip_from_part(part),
        uv_corners: Vec4::ZERO,
        color: part.outline.color.to_linear().to_vec4(),
        width: part.outline.width,
        glow: part.outline.glow,
        first_joint: 0,
        padding: 0,
    };
    match part.figure.geometry {
        Geometry::RigidMesh { .. } => {}
        Geometry::SkinnedMesh { first_joint, .. } => instance.first_joint = first_joint,
        Geometry::Sprite { uv_corners, .. } => instance.uv_corners = uv_corners,
    }
    instance
}

fn begin_pass<'a>(
    recorder: &'a mut WgpuRecorder,
    label: &str,
    target: &wgpu::TextureView,
    load: wgpu::LoadOp<wgpu::Color>,
) -> wgpu::RenderPass<'a> {
    let attachment = wgpu::RenderPassColorAttachment {
        view: target,
        depth_slice: None,
        resolve_target: None,
        ops: wgpu::Operations {
            load,
            store: wgpu::StoreOp::Store,
        },
    };
    let descriptor = wgpu::RenderPassDescriptor {
        label: Some(label),
        color_attachments: &[Some(attachment)],
        ..default()
    };
    recorder.encoder().begin_render_pass(&descriptor)
}
