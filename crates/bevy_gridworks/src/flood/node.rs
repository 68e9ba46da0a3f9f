//! The flood in the render graph.

use super::DistanceField;
use super::update::Request;
use crate::Job;
use crate::shared::{GpuJob, Mailbox, Pass};
use bevy::ecs::entity::EntityHashMap;
use bevy::prelude::*;
use bevy::render::Extract;
use bevy::render::render_asset::RenderAssets;
use bevy::render::texture::GpuImage;
use gridworks_flood::{FieldImages, FloodError, GpuFlood, ImageWriter, flood};
use gridworks_formats::Cause;
use gridworks_gpu::{WgpuDevice, WgpuRecorder, wgpu};

/// Floods whose images are not on the GPU yet. Usually none waits past the frame of its request.
#[derive(Resource, Default)]
pub(super) struct Waiting {
    requests: EntityHashMap<Request>,
    field_count: usize,
}

pub(super) struct Floods {
    device: WgpuDevice,
    writer: ImageWriter,
    /// All uploads land before any pass, so each flood of a frame needs buffers of its own.
    floods: Vec<GpuFlood<WgpuDevice>>,
}

impl GpuJob for Floods {
    const JOB: Job = Job::Flood;

    fn new(device: &WgpuDevice) -> Result<Self, Cause> {
        Ok(Self { device: device.clone(), writer: ImageWriter::new(device)?, floods: Vec::new() })
    }
}

impl Floods {
    fn record(
        &mut self,
        recorder: &mut WgpuRecorder,
        slot: usize,
        request: &Request,
        images: [&GpuImage; 3],
    ) -> Result<(), FloodError> {
        while self.floods.len() <= slot {
            self.floods.push(GpuFlood::new(&self.device)?);
        }
        match self.floods[slot].upload(&request.sites) {
            Err(FloodError::Gpu(error)) if error.is_too_small() => self.upload_from_cpu(request, images),
            uploaded => {
                uploaded?;
                self.floods[slot].record(recorder, request.mode);
                let [site, label, distance] = images.map(|image| &*image.texture_view);
                self.writer.record(recorder, &self.floods[slot], FieldImages { site, label, distance });
            }
        }
        Ok(())
    }

    fn upload_from_cpu(&self, request: &Request, images: [&GpuImage; 3]) {
        for (samples, image) in <[_; 3]>::from(flood(&request.sites, request.mode).to_images()).iter().zip(images) {
            let (bytes, size) = (bytemuck::cast_slice::<_, u8>(samples), image.texture_descriptor.size);
            let bytes_per_row = Some((bytes.len() / size.height as usize) as u32);
            let layout = wgpu::TexelCopyBufferLayout { bytes_per_row, ..default() };
            self.device.queue().write_texture(image.texture.as_image_copy(), bytes, layout, size);
        }
    }
}

pub(super) fn extract_fields(
    outbox: Extract<Res<Mailbox<Request>>>,
    fields: Extract<Query<(), With<DistanceField>>>,
    mut waiting: ResMut<Waiting>,
) {
    waiting.requests.extend(outbox.take().into_iter().map(|request| (request.entity, request)));
    waiting.requests.retain(|&entity, _| fields.contains(entity));
    waiting.field_count = fields.count();
}

pub(super) fn flood_fields(mut pass: Pass<Floods>, mut waiting: ResMut<Waiting>, images: Res<RenderAssets<GpuImage>>) {
    if let Some(floods) = pass.state() {
        floods.floods.truncate(waiting.field_count);
    }
    let mut slot = 0;
    waiting.requests.retain(|&entity, request| {
        let fits = |image: &&GpuImage| image.size_2d() == request.sites.size().into();
        let [Some(site), Some(label), Some(distance)] = request.images.ids().map(|id| images.get(id).filter(fits))
        else {
            return true;
        };
        if let Some(Err(error)) =
            pass.record(|floods, recorder| floods.record(recorder, slot, request, [site, label, distance]))
        {
            pass.reports.error(Job::Flood, entity, error);
        }
        slot += 1;
        false
    });
}
