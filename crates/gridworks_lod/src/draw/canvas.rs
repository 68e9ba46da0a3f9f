//! One view's buffer of the nearest sample in each pixel.
//!
//! [`Canvas::record`] fills it with a launch for each page of samples in sight and for each
//! unbuilt append, and [`Canvas::resolve`] draws it into a render pass.

use super::batch::Batch;
use super::paint::PALETTE_COLORS;
use super::pipelines::{Pipelines, Resolver};
use super::placed::Placed;
use super::select::select;
use super::settings::DrawSettings;
use super::shaders::{Draw, Frame, RESOLVE_LABEL, SAMPLES_PER_GROUP, SplatParams};
use super::unbuilt_draws::{UnbuiltDraw, list_unbuilt_draws};
use super::view::View;
use crate::error::LodError;
use crate::pages::PagePart;
use encase::ShaderType;
use glam::{DMat4, DVec3, UVec2, Vec4Swizzles};
use gridworks_gpu::{Buffer, Device, Params, Recorder, WgpuDevice, WgpuRecorder, wgpu};

/// A colour, then the bits of a depth.
type Pixel = [u32; 2];

/// A draw, and the buffers of the page that its samples are in.
struct PagedDraw<'a> {
    page: [&'a wgpu::Buffer; 2],
    draw: Draw,
}

/// One launch of the splatting kernel, which takes all draws of one page.
struct SplatLaunch<'a> {
    page: [&'a wgpu::Buffer; 2],
    first_draw: u32,
    draw_count: u32,
    group_count: u32,
}

/// The depth and colour of the nearest sample in each pixel.
///
/// Each view of a submission needs a canvas to itself.
pub struct Canvas {
    device: WgpuDevice,
    /// The bytes of a [`Frame`].
    frame: Buffer<WgpuDevice, u32>,
    draws: Buffer<WgpuDevice, Draw>,
    palettes: Buffer<WgpuDevice, [u32; PALETTE_COLORS]>,
    pixels: Buffer<WgpuDevice, Pixel>,
    viewport_corner: UVec2,
    viewport_size: UVec2,
}

impl Canvas {
    /// Makes a canvas, which takes its size from the first view. It fails if the device has no
    /// room.
    pub fn new(device: &WgpuDevice) -> Result<Self, LodError> {
        let frame_words = Frame::min_size().get() as usize / 4;
        Ok(Self {
            device: device.clone(),
            frame: Buffer::with_capacity(device, "gridworks.lod.frame", frame_words)?,
            draws: Buffer::new(device, "gridworks.lod.draws")?,
            palettes: Buffer::new(device, "gridworks.lod.palettes")?,
            pixels: Buffer::new(device, "gridworks.lod.pixels")?,
            viewport_corner: UVec2::ZERO,
            viewport_size: UVec2::ONE,
        })
    }

    /// Records the splatting of `octrees`, and returns the batches that it draws. `view_and_corner`
    /// is the camera, and the top left pixel of its viewport.
    ///
    /// It fails if the view's pixels do not fit in one buffer of the device.
    pub fn record(
        &mut self,
        recorder: &mut WgpuRecorder,
        pipelines: &Pipelines,
        view_and_corner: (&View, [u32; 2]),
        octrees: &[Placed],
        settings: &DrawSettings,
    ) -> Result<Vec<Batch>, LodError> {
        let (view, corner) = view_and_corner;
        let placed_nodes: Vec<_> = octrees
            .iter()
            .map(|placed| (placed.octree.nodes(), placed.placement))
            .collect();
        let batches = select(&placed_nodes, view, settings);
        let mut paged_draws = list_draws(&batches, octrees, view, settings);
        let launches = plan_launches(&mut paged_draws);
        let unbuilt_draws = list_unbuilt_draws(octrees, view, settings);

        let [width, height] = view.size;
        let pixel_count = width as usize * height as usize;
        self.pixels.reserve(pixel_count)?;
        self.upload_draws(&paged_draws, &unbuilt_draws, octrees)?;
        self.upload_frame(view, corner, settings)?;

        let pixel_bytes = Buffer::<WgpuDevice, Pixel>::bytes_of(pixel_count);
        recorder.clear(&self.pixels, pixel_bytes);
        for splat_pass in 0..pipelines.splat_pass_count {
            for launch in &launches {
                self.record_launch(recorder, pipelines, launch, splat_pass);
            }
            for (index, unbuilt) in unbuilt_draws.iter().enumerate() {
                let params = SplatParams {
                    first_draw: (paged_draws.len() + index) as u32,
                    draw_count: 1,
                    splat_pass,
                    unbuilt: unbuilt.params,
                };
                self.record_unbuilt(recorder, pipelines, unbuilt, &params);
            }
        }
        Ok(batches)
    }

    fn upload_draws(
        &mut self,
        paged_draws: &[PagedDraw],
        unbuilt_draws: &[UnbuiltDraw],
        octrees: &[Placed],
    ) -> Result<(), LodError> {
        let mut draws: Vec<Draw> = paged_draws.iter().map(|paged| paged.draw).collect();
        draws.extend(unbuilt_draws.iter().map(|unbuilt| unbuilt.draw));
        self.draws.upload(&draws)?;

        let palettes: Vec<_> = octrees.iter().map(|placed| placed.paint.palette).collect();
        self.palettes.upload(&palettes)?;
        Ok(())
    }

    fn upload_frame(
        &mut self,
        view: &View,
        corner: [u32; 2],
        settings: &DrawSettings,
    ) -> Result<(), LodError> {
        let clip_from_view = view.clip_from_view.as_mat4();
        let frame = Frame {
            clip_zw_slope: clip_from_view.z_axis.zw(),
            clip_zw_offset: clip_from_view.w_axis.zw(),
            size: view.size.into(),
            corner: corner.into(),
            pixels_per_unit: view.pixels_per_unit() as f32,
            eye_dome: settings.eye_dome,
        };
        self.device.write(&self.frame, 0, &frame.to_bytes())?;

        self.viewport_corner = frame.corner;
        self.viewport_size = frame.size;
        Ok(())
    }

    fn record_launch(
        &self,
        recorder: &mut WgpuRecorder,
        pipelines: &Pipelines,
        launch: &SplatLaunch,
        splat_pass: u32,
    ) {
        let params = SplatParams {
            first_draw: launch.first_draw,
            draw_count: launch.draw_count,
            splat_pass,
            ..Default::default()
        };
        let [samples, intensities] = launch.page;
        let buffers: [&wgpu::Buffer; 6] = [
            &self.frame,
            &self.draws,
            samples,
            &self.pixels,
            intensities,
            &self.palettes,
        ];
        recorder.launch(&pipelines.splat, launch.group_count, &params, &buffers);
    }

    fn record_unbuilt(
        &self,
        recorder: &mut WgpuRecorder,
        pipelines: &Pipelines,
        unbuilt: &UnbuiltDraw,
        params: &SplatParams,
    ) {
        let [samples, intensities] = unbuilt.points.samples.storages();
        let buffers: [&wgpu::Buffer; 7] = [
            &self.frame,
            &self.draws,
            samples,
            &self.pixels,
            intensities,
            &self.palettes,
            unbuilt.points.extent,
        ];
        recorder.launch(&pipelines.splat_unbuilt, unbuilt.count(), params, &buffers);
    }

    /// Draws the last splatting into `pass`, where it is nearer than what is there.
    pub fn resolve(&self, pass: &mut wgpu::RenderPass, resolver: &Resolver) {
        let descriptor = wgpu::BindGroupDescriptor {
            label: Some(RESOLVE_LABEL),
            layout: &resolver.0.get_bind_group_layout(0),
            entries: &[
                wgpu::BindGroupEntry {
                    binding: 1,
                    resource: self.frame.as_entire_binding(),
                },
                wgpu::BindGroupEntry {
                    binding: 2,
                    resource: self.pixels.as_entire_binding(),
                },
            ],
        };
        let bind_group = self.device.raw().create_bind_group(&descriptor);

        let corner = self.viewport_corner.as_vec2();
        let size = self.viewport_size.as_vec2();
        pass.set_viewport(corner.x, corner.y, size.x, size.y, 0.0, 1.0);
        pass.set_pipeline(&resolver.0);
        pass.set_bind_group(0, &bind_group, &[]);
        pass.draw(0..3, 0..1);
    }
}

/// Makes a draw for each page that each batch has samples in. Those of a page follow each other.
fn list_draws<'a>(
    batches: &[Batch],
    octrees: &[Placed<'a>],
    view: &View,
    settings: &DrawSettings,
) -> Vec<PagedDraw<'a>> {
    let mut paged_draws = Vec::new();
    for batch in batches {
        let placed = &octrees[batch.octree];
        let corner = placed.octree.nodes()[batch.node].corner;
        let fractions_from_node = DMat4::from_translation(DVec3::from(corner.map(f64::from)));
        let batch_draw = Draw {
            corner,
            splat_width: batch.splat_width() as f32 * settings.splat_scale,
            ..placed.draw(batch.octree, fractions_from_node, view)
        };
        let pages = placed.octree.pages_of(batch.of_points);
        for PagePart { page, range } in pages.parts(batch.samples.clone()) {
            let draw = Draw {
                first_sample: range.start,
                sample_end: range.end,
                ..batch_draw
            };
            paged_draws.push(PagedDraw {
                page: page.storages(),
                draw,
            });
        }
    }
    paged_draws.sort_by_key(|paged| paged.page);
    paged_draws
}

/// Plans a launch for each page, and gives each draw its workgroups in that launch.
fn plan_launches<'a>(paged_draws: &mut [PagedDraw<'a>]) -> Vec<SplatLaunch<'a>> {
    let mut launches = Vec::new();
    let mut first_draw = 0;
    for page_draws in paged_draws.chunk_by_mut(|a, b| a.page == b.page) {
        let mut group_count = 0;
        for PagedDraw { draw, .. } in page_draws.iter_mut() {
            draw.first_group = group_count;
            let sample_count = draw.sample_end - draw.first_sample;
            group_count += sample_count.div_ceil(SAMPLES_PER_GROUP);
        }

        let draw_count = page_draws.len() as u32;
        launches.push(SplatLaunch {
            page: page_draws[0].page,
            first_draw,
            draw_count,
            group_count,
        });
        first_draw += draw_count;
    }
    launches
}
