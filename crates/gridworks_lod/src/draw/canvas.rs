//! One view's buffer of nearest samples.

use super::{Batch, DrawSettings, Pipelines, ResidentOctree, Target, View, select};
use crate::LodError;
use bytemuck::{Pod, Zeroable};
use glam::{DMat4, DVec3};
use gridworks_gpu::{Buffer, GROUP_SIZE, Recorder, WgpuDevice, WgpuRecorder, wgpu};

/// Splats are wider than their spacing: a turned grid, and scattered points even more, would show gaps.
const VOXEL_OVERLAP: f64 = 1.75;
const POINT_OVERLAP: f64 = 2.6;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Frame {
    depth_terms: [f32; 4],
    size: [u32; 2],
    corner: [u32; 2],
    pixels_per_unit: f32,
    eye_dome: f32,
    padding: [u32; 2],
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct SplatParams {
    first_draw: u32,
    draw_count: u32,
    splat_pass: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Draw {
    clip_from_node: [f32; 16],
    corner: [u32; 3],
    splat_width: f32,
    first_sample: u32,
    sample_end: u32,
    first_group: u32,
    padding: u32,
}

/// An octree, and the matrix from its [`Point::position`](crate::Point::position)s to the view.
pub type Placed<'a> = (&'a ResidentOctree, DMat4);

/// The depth and colour of the nearest sample in each pixel. Each view of a submission needs its own.
pub struct Canvas {
    device: WgpuDevice,
    frame: Buffer<WgpuDevice, Frame>,
    draws: Buffer<WgpuDevice, Draw>,
    pixels: Buffer<WgpuDevice, [u32; 2]>,
    viewport: [[u32; 2]; 2],
}

impl Canvas {
    /// It takes its size from the first view.
    pub fn new(device: &WgpuDevice) -> Result<Self, LodError> {
        Ok(Self {
            device: device.clone(),
            frame: Buffer::new(device, "gridworks.lod.frame")?,
            draws: Buffer::new(device, "gridworks.lod.draws")?,
            pixels: Buffer::new(device, "gridworks.lod.pixels")?,
            viewport: [[0, 0], [1, 1]],
        })
    }

    /// Records the splatting, for a viewport whose top left pixel is `corner`. Returns what it draws.
    pub fn record(
        &mut self,
        recorder: &mut WgpuRecorder,
        pipelines: &Pipelines,
        (view, corner): (&View, [u32; 2]),
        octrees: &[Placed],
        settings: &DrawSettings,
    ) -> Result<Vec<Batch>, LodError> {
        let outlines: Vec<_> = octrees.iter().map(|&(octree, matrix)| (octree.nodes(), matrix)).collect();
        let mut pieces = Vec::new();
        let batches = select(&outlines, view, settings);
        for batch in &batches {
            let (octree, view_from_fractions) = octrees[batch.octree];
            // Relative to the node and joined in f64, so that nothing shakes far from the origin.
            let corner = octree.nodes()[batch.node].corner;
            let fractions_from_node = DMat4::from_translation(DVec3::from(corner.map(f64::from)));
            let overlap = if batch.of_points { POINT_OVERLAP } else { VOXEL_OVERLAP };
            let draw = Draw {
                clip_from_node: (view.clip_from_view * view_from_fractions * fractions_from_node)
                    .as_mat4()
                    .to_cols_array(),
                corner,
                splat_width: (batch.spacing * overlap) as f32 * settings.splat_scale,
                ..Zeroable::zeroed()
            };
            let parts = octree.pieces(batch.of_points, batch.samples.clone());
            pieces.extend(
                parts.map(|(page, part)| (&**page, Draw { first_sample: part.start, sample_end: part.end, ..draw })),
            );
        }
        pieces.sort_by_key(|&(page, _)| page);

        let (mut launches, mut first_draw) = (Vec::new(), 0);
        for draws in pieces.chunk_by_mut(|a, b| a.0 == b.0) {
            let mut group_count = 0;
            for (_, draw) in &mut *draws {
                draw.first_group = group_count;
                group_count += (draw.sample_end - draw.first_sample).div_ceil(GROUP_SIZE);
            }
            launches.push((
                draws[0].0,
                group_count,
                SplatParams { first_draw, draw_count: draws.len() as u32, splat_pass: 0 },
            ));
            first_draw += draws.len() as u32;
        }

        let (pixel_count, projection) = (view.size[0] as usize * view.size[1] as usize, view.clip_from_view.as_mat4());
        self.pixels.reserve(pixel_count)?;
        self.draws.upload(&pieces.iter().map(|&(_, draw)| draw).collect::<Vec<_>>())?;
        self.frame.upload(&[Frame {
            depth_terms: [projection.z_axis.z, projection.z_axis.w, projection.w_axis.z, projection.w_axis.w],
            size: view.size,
            corner,
            pixels_per_unit: view.pixels_per_unit() as f32,
            eye_dome: settings.eye_dome,
            padding: [0; 2],
        }])?;
        self.viewport = [corner, view.size];
        recorder.clear(&self.pixels, 8 * pixel_count as u64);
        for splat_pass in 0..pipelines.splat_pass_count {
            for &(page, group_count, params) in &launches {
                let params = SplatParams { splat_pass, ..params };
                recorder.launch(
                    &pipelines.splat,
                    group_count,
                    &params,
                    &[&self.frame, &self.draws, page, &self.pixels],
                );
            }
        }
        Ok(batches)
    }

    /// Draws the last splatting into `pass`, where it is nearer than what is there.
    pub fn resolve(&self, pass: &mut wgpu::RenderPass, pipelines: &mut Pipelines, target: Target) {
        let resolver = pipelines.resolver(target);
        let group = self.device.raw().create_bind_group(&wgpu::BindGroupDescriptor {
            label: Some("gridworks.lod.resolve"),
            layout: &resolver.get_bind_group_layout(0),
            entries: &[
                wgpu::BindGroupEntry { binding: 1, resource: self.frame.as_entire_binding() },
                wgpu::BindGroupEntry { binding: 2, resource: self.pixels.as_entire_binding() },
            ],
        });
        let [[x, y], [width, height]] = self.viewport.map(|pair| pair.map(|pixels| pixels as f32));
        pass.set_viewport(x, y, width, height, 0.0, 1.0);
        pass.set_pipeline(resolver);
        pass.set_bind_group(0, &group, &[]);
        pass.draw(0..3, 0..1);
    }
}

#[test]
fn structs_have_the_same_layout_in_wgsl() {
    use super::pipelines::SPLAT_WIDE;
    use gridworks_gpu::assert_layout;
    assert_layout!(SPLAT_WIDE, Frame { depth_terms, size, corner, pixels_per_unit, eye_dome, padding });
    assert_layout!(SPLAT_WIDE, SplatParams { first_draw, draw_count, splat_pass });
    assert_layout!(
        SPLAT_WIDE,
        Draw { clip_from_node, corner, splat_width, first_sample, sample_end, first_group, padding }
    );
}
