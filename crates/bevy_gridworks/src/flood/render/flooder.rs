//! The kernels, buffers and readbacks of all fields in the render graph.

use super::resolved_sites::ResolvedSites;
use super::reused_flood::ReusedFlood;
use super::textures::FieldTextures;
use crate::core::channel::Channel;
use crate::core::job::Job;
use crate::core::render::GpuState;
use crate::core::reports::Reports;
use crate::core::summaries::Summaries;
use crate::flood::source::Source;
use crate::flood::work::{FieldFlood, FieldRequest, FieldResponse};
use bevy::math::Affine3A;
use bevy::prelude::*;
use gridworks_flood::{Field, FieldReadback, FloodError, FloodRule, Outputs, Shape, SiteSummary};
use gridworks_formats::Cause;
use gridworks_gpu::{Readback, WgpuDevice, WgpuRecorder};

/// What turns the words of a readback into a response.
struct ReadbackContext {
    entity: Entity,
    shape: Shape,
    rule: FloodRule,
    world_from_texels: Affine3A,
}

/// One request whose textures are ready.
pub(super) struct ReadyField<'a> {
    pub request: &'a FieldRequest,
    pub textures: FieldTextures<'a>,
    /// The user's buffers, if the sites come from those.
    pub buffers: Option<ResolvedSites>,
    /// The main world's frame that the sites are from.
    pub sites_frame: u32,
}

/// Floods one field after another.
pub(super) struct GpuFlooder {
    pub flood: ReusedFlood,
    /// What was left out of the sites in users' buffers.
    pub summaries: Summaries<SiteSummary>,
    readback: Readback<ReadbackContext>,
}

impl GpuState for GpuFlooder {
    const JOB: Job = Job::Flood;

    fn new(device: &WgpuDevice) -> Result<Self, Cause> {
        Ok(Self {
            flood: ReusedFlood::new(device)?,
            summaries: Summaries::new(device),
            readback: Readback::new(device),
        })
    }

    fn compile_kernels(device: &WgpuDevice) -> Result<(), Cause> {
        Ok(gridworks_flood::compile_kernels(device)?)
    }
}

impl GpuFlooder {
    /// Records the flood of `field` into its images, and its readback if it wants values.
    pub fn record(
        &mut self,
        recorder: &mut WgpuRecorder,
        field: &ReadyField,
        render_frame: u32,
    ) -> Result<(), FloodError> {
        let request = field.request;
        let flood = self.flood.use_in(render_frame);
        match &request.source {
            Source::Known(sites) => flood.load(recorder, sites)?,
            Source::Rendered(mask) => {
                let image = field.textures.mask.expect("a ready field has its mask");
                // The image's own view may have another format than the threshold is meant for.
                let view = image.texture.create_view(&default());
                let channel = mask.channel as u32;
                flood.load_texture(recorder, &view, mask.shape, channel, mask.threshold)?;
            }
            Source::Buffer(_) => {
                let buffers = field
                    .buffers
                    .as_ref()
                    .expect("a ready field has its buffers");
                buffers.load(flood, recorder, request)?;
                self.summaries
                    .request(recorder, request.entity, flood.summary(), ())?;
            }
        }

        let mut views = Vec::new();
        for &(output, image) in &field.textures.outputs {
            views.push((output, &*image.texture_view));
        }
        let mut outputs = Outputs {
            images: &views,
            is_signed: request.is_signed,
            readback: None,
        };
        if request.wants_values {
            let context = ReadbackContext {
                entity: request.entity,
                shape: request.source.shape(),
                rule: request.rule,
                world_from_texels: request.world_from_texels,
            };
            outputs.readback = Some(FieldReadback {
                queue: &mut self.readback,
                frame: field.sites_frame,
                context,
            });
        }
        flood.record_outputs(recorder, request.rule, outputs)
    }

    pub fn is_reading_back(&self) -> bool {
        self.readback.pending_count() > 0
    }

    /// Sends each field that has been read back to the main world.
    pub fn respond(&mut self, channel: &Channel<FieldFlood>, reports: &Reports) {
        while let Some(data) = self.readback.take() {
            let ReadbackContext {
                entity,
                shape,
                rule,
                world_from_texels,
            } = data.context;
            match Field::from_readback(shape, rule, &data) {
                Ok(field) => {
                    let response = FieldResponse {
                        entity,
                        field,
                        world_from_texels,
                    };
                    channel.send_response(data.frame, response);
                }
                Err(error) => reports.error(Job::Flood, entity, error),
            }
        }
    }
}
