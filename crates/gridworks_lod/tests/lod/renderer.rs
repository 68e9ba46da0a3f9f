//! Draws an octree into a small picture, and reads that back.

use glam::DMat4;
use gridworks_gpu::{Buffer, Device, WgpuDevice, wgpu};
use gridworks_lod::LodError;
use gridworks_lod::draw::{
    Canvas, DrawSettings, Paint, Pipelines, Placed, Placement, ResidentOctree, Resolver, Target,
    Unbuilt, View,
};

/// The width and the height of a picture in pixels.
pub const SIDE: u32 = 128;
pub const NEAR_PLANE: f64 = 0.01;

const EXTENT: wgpu::Extent3d = wgpu::Extent3d {
    width: SIDE,
    height: SIDE,
    depth_or_array_layers: 1,
};
const TARGET: Target = Target {
    color: wgpu::TextureFormat::Rgba8UnormSrgb,
    depth: wgpu::TextureFormat::Depth32Float,
    sample_count: 1,
};

/// Red, green and blue in sRGB, then alpha.
pub type Pixel = [u8; 4];

/// The camera of every picture, which sees 90 degrees.
pub fn view() -> View {
    let field_of_view = 90f64.to_radians();
    View {
        clip_from_view: DMat4::perspective_infinite_reverse_rh(field_of_view, 1.0, NEAR_PLANE),
        size: [SIDE; 2],
    }
}

pub struct Renderer {
    device: WgpuDevice,
    pipelines: Pipelines,
    resolver: Resolver,
    /// The colours of the next pictures.
    pub paint: Paint,
    /// The depth of the black background that the next pictures are drawn over.
    pub background_depth: f32,
    /// The budget of the next pictures.
    pub sample_budget: u32,
}

impl Renderer {
    pub fn new(device: &WgpuDevice) -> Self {
        Self::with_pipelines(device, Pipelines::new(device).unwrap())
    }

    pub fn without_wide_atomics(device: &WgpuDevice) -> Self {
        Self::with_pipelines(device, Pipelines::without_wide_atomics(device).unwrap())
    }

    fn with_pipelines(device: &WgpuDevice, pipelines: Pipelines) -> Self {
        Self {
            device: device.clone(),
            pipelines,
            resolver: Resolver::new(device, TARGET).unwrap(),
            paint: Paint::default(),
            background_depth: 0.0,
            sample_budget: DrawSettings::default().sample_budget,
        }
    }

    /// Draws without eye-dome lighting, and returns the pixels row by row.
    pub fn picture(&mut self, octree: &ResidentOctree, placement: Placement) -> Vec<Pixel> {
        self.picture_with_unbuilt(octree, &[], placement)
    }

    /// Draws a live cloud without eye-dome lighting, and returns the pixels row by row.
    pub fn picture_with_unbuilt(
        &mut self,
        octree: &ResidentOctree,
        unbuilt: &[Unbuilt],
        placement: Placement,
    ) -> Vec<Pixel> {
        let color = self.texture(TARGET.color);
        let depth = self.texture(TARGET.depth);
        let pixel_count = (SIDE * SIDE) as usize;
        let pixels = Buffer::with_capacity(&self.device, "test.pixels", pixel_count).unwrap();

        let mut canvas = Canvas::new(&self.device).unwrap();
        let placed = Placed {
            octree,
            placement,
            paint: &self.paint,
            unbuilt,
        };
        let settings = DrawSettings {
            eye_dome: 0.0,
            sample_budget: self.sample_budget,
            ..Default::default()
        };
        let pipelines = &self.pipelines;
        let drawn = self.device.run(|recorder| {
            canvas.record(recorder, pipelines, (&view(), [0, 0]), &[placed], &settings)?;

            let mut pass = begin_pass(recorder.encoder(), &color, &depth, self.background_depth);
            canvas.resolve(&mut pass, &self.resolver);
            drop(pass);

            copy_pixels(recorder.encoder(), &color, &pixels);
            Ok::<_, LodError>(())
        });
        drawn.unwrap();
        pixels.read(pixel_count).unwrap()
    }

    fn texture(&self, format: wgpu::TextureFormat) -> wgpu::Texture {
        self.device.raw().create_texture(&wgpu::TextureDescriptor {
            label: Some("test.attachment"),
            size: EXTENT,
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format,
            usage: wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_SRC,
            view_formats: &[],
        })
    }
}

/// Begins a pass that clears the colour to 0 and the depth to `clear_depth`.
fn begin_pass<'a>(
    encoder: &'a mut wgpu::CommandEncoder,
    color: &wgpu::Texture,
    depth: &wgpu::Texture,
    clear_depth: f32,
) -> wgpu::RenderPass<'a> {
    let color_view = color.create_view(&Default::default());
    let depth_view = depth.create_view(&Default::default());
    encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        color_attachments: &[Some(wgpu::RenderPassColorAttachment {
            view: &color_view,
            depth_slice: None,
            resolve_target: None,
            ops: Default::default(),
        })],
        depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
            view: &depth_view,
            depth_ops: Some(wgpu::Operations {
                load: wgpu::LoadOp::Clear(clear_depth),
                store: wgpu::StoreOp::Store,
            }),
            stencil_ops: None,
        }),
        ..Default::default()
    })
}

fn copy_pixels(
    encoder: &mut wgpu::CommandEncoder,
    color: &wgpu::Texture,
    pixels: &Buffer<WgpuDevice, Pixel>,
) {
    let destination = wgpu::TexelCopyBufferInfo {
        buffer: pixels,
        layout: wgpu::TexelCopyBufferLayout {
            bytes_per_row: Some(4 * SIDE),
            ..Default::default()
        },
    };
    encoder.copy_texture_to_buffer(color.as_image_copy(), destination, EXTENT);
}
