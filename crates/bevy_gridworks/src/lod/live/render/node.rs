//! Advances each live cloud that has work: its builder on the GPU, or its copy of the CPU's octree.

use super::builder::GpuBuilder;
use super::extract::{BuiltBy, ExtractedCloud, ExtractedClouds};
use crate::core::channel::Channel;
use crate::core::job::Job;
use crate::core::render::{GpuRecorder, GpuSlot, GpuState};
use crate::lod::error::CloudError;
use crate::lod::live::reporter::Reporter;
use crate::lod::live::work::{GpuStatus, LiveBuild, LiveId, LiveResponse};
use bevy::diagnostic::FrameCount;
use bevy::platform::collections::HashMap;
use bevy::platform::collections::hash_map::Entry;
use bevy::prelude::*;
use bevy::render::render_asset::RenderAssets;
use bevy::render::storage::GpuShaderBuffer;
use gridworks_formats::Cause;
use gridworks_gpu::{JobError, WgpuDevice, WgpuRecorder};
use gridworks_lod::draw::{ResidentOctree, Unbuilt};
use gridworks_lod::live::{CpuLive, GpuLive, LiveSettings, Mirror};
use gridworks_lod::{CloudFacts, LodError};

/// The octrees of live clouds. A cloud has a builder or a mirror, and never both.
pub(crate) struct LiveOctrees {
    device: WgpuDevice,
    pub(super) builders: HashMap<LiveId, GpuBuilder>,
    mirrors: HashMap<LiveId, Mirror<WgpuDevice>>,
}

impl GpuState for LiveOctrees {
    const JOB: Job = Job::VoxelLod;

    fn new(device: &WgpuDevice) -> Result<Self, Cause> {
        Ok(Self {
            device: device.clone(),
            builders: HashMap::new(),
            mirrors: HashMap::new(),
        })
    }

    fn compile_kernels(device: &WgpuDevice) -> Result<(), Cause> {
        GpuLive::new(device, LiveSettings::default())?;
        Ok(())
    }
}

impl LiveOctrees {
    /// The last whole octree of a cloud, and the facts of its points.
    pub fn shown(&self, id: LiveId) -> Option<(&ResidentOctree, &CloudFacts)> {
        match self.builders.get(&id) {
            Some(builder) => Some(builder.shown()),
            None => Some(self.mirrors.get(&id)?.shown()),
        }
    }

    /// The points of a cloud that its shown octree lacks.
    pub fn unbuilt(&self, id: LiveId) -> Vec<Unbuilt<'_>> {
        match self.builders.get(&id) {
            Some(builder) => builder.unbuilt(),
            None => Vec::new(),
        }
    }

    fn has_work_on(&self, id: LiveId, cloud: &ExtractedCloud, frame: u32) -> bool {
        match &cloud.built_by {
            BuiltBy::Gpu => match self.builders.get(&id) {
                Some(builder) => builder.has_work(frame),
                None => true,
            },
            BuiltBy::Cpu(built) => match self.mirrors.get(&id) {
                Some(mirror) => !mirror.shows(built),
                None => true,
            },
            BuiltBy::Neither => false,
        }
    }

    fn has_unused(&self, clouds: &ExtractedClouds) -> bool {
        let mut ids = self.builders.keys().chain(self.mirrors.keys());
        ids.any(|id| !clouds.0.contains_key(id))
    }

    fn drop_unused(&mut self, clouds: &ExtractedClouds) {
        self.builders.retain(|id, _| clouds.0.contains_key(id));
        self.mirrors.retain(|id, _| clouds.0.contains_key(id));
    }

    fn build(
        &mut self,
        recorder: &mut WgpuRecorder,
        id: LiveId,
        cloud: &ExtractedCloud,
        assets: &RenderAssets<GpuShaderBuffer>,
        frame: u32,
    ) -> GpuStatus {
        let builder = match self.builders.entry(id) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => match GpuBuilder::new(&self.device, &cloud.operations) {
                Ok(builder) => entry.insert(builder),
                Err(error) => {
                    report_failed_start(error, &cloud.operations.reporter());
                    return GpuStatus::NeedsCpu;
                }
            },
        };
        builder.keeps_points = cloud.keeps_points;
        builder.advance(recorder, cloud.given_count, assets);
        builder.rest_if_idle(frame);

        if builder.needs_cpu() {
            // Dropping the builder returns the cloud's history to its queue.
            self.builders.remove(&id);
            return GpuStatus::NeedsCpu;
        }
        GpuStatus::Building(builder.progress())
    }

    fn mirror(&mut self, id: LiveId, built: &CpuLive) -> Result<(), LodError> {
        let entry = self.mirrors.entry(id);
        let mirror = entry.or_insert_with(|| Mirror::new(&self.device));
        mirror.update(built)
    }
}

/// The CPU takes over after any error here, since the cloud's saves must end.
fn report_failed_start(error: LodError, reporter: &Reporter) {
    let is_reported = match error.device_error() {
        Some(gpu_error) => reporter.fall_back_to_cpu(gpu_error),
        None => false,
    };
    if !is_reported {
        reporter.error(error);
    }
}

pub(super) fn has_live_clouds_to_build(
    clouds: Res<ExtractedClouds>,
    slot: Res<GpuSlot<LiveOctrees>>,
    frame: Res<FrameCount>,
) -> bool {
    for (&id, cloud) in &clouds.0 {
        let has_work = match &*slot {
            GpuSlot::Unused => !matches!(cloud.built_by, BuiltBy::Neither),
            GpuSlot::Ready(octrees) => octrees.has_work_on(id, cloud, frame.0),
            // The cloud has to be handed to the CPU.
            GpuSlot::Refused => matches!(cloud.built_by, BuiltBy::Gpu),
        };
        if has_work {
            return true;
        }
    }
    let octrees = slot.get();
    octrees.is_some_and(|octrees| octrees.has_unused(&clouds))
}

pub(super) fn build_live_clouds(
    mut gpu: GpuRecorder<LiveOctrees>,
    mut clouds: ResMut<ExtractedClouds>,
    assets: Res<RenderAssets<GpuShaderBuffer>>,
    channel: Res<Channel<LiveBuild>>,
    frame: Res<FrameCount>,
) {
    if let Some(octrees) = gpu.state() {
        octrees.drop_unused(&clouds);
    }

    for (&id, cloud) in &mut clouds.0 {
        if let Some(octrees) = gpu.state()
            && !octrees.has_work_on(id, cloud, frame.0)
        {
            continue;
        }
        match &cloud.built_by {
            BuiltBy::Gpu => {
                let status = gpu.record(|octrees, recorder| {
                    octrees.build(recorder, id, cloud, &assets, frame.0)
                });
                let status = status.unwrap_or(GpuStatus::NeedsCpu);
                if matches!(status, GpuStatus::NeedsCpu) {
                    cloud.built_by = BuiltBy::Neither;
                }
                channel.send_response(frame.0, LiveResponse { id, status });
            }
            BuiltBy::Cpu(built) => {
                let mirrored = gpu.record(|octrees, _| octrees.mirror(id, built));
                if let Some(Err(error)) = mirrored {
                    cloud.operations.reporter().error(error);
                }
            }
            BuiltBy::Neither => {}
        }
    }
}

/// Readies each cloud's queue for a new builder, and reports the points that were only on the old
/// device.
///
/// This is not [`GpuState::salvage`], since a queue may hold buffers of a device that was lost
/// before any live cloud had been built.
pub(super) fn restart_live_clouds(
    mut slot: ResMut<GpuSlot<LiveOctrees>>,
    clouds: Res<ExtractedClouds>,
) {
    // Each builder leaves its points in its cloud's queue. The slot may have been reset already.
    if let Some(octrees) = slot.get_mut() {
        octrees.builders.clear();
    }

    for cloud in clouds.0.values() {
        if matches!(cloud.built_by, BuiltBy::Gpu) {
            let lacks_points = cloud.operations.drop_device_points();
            if lacks_points {
                cloud.operations.reporter().error(CloudError::PointsLost);
            }
        }
    }
}
