//! The build in the render graph: one cloud at a time, while each keeps its last octree on screen.

use super::wanted::{WantedOctree, WantedOctrees};
use crate::core::channel::{Channel, has_requests};
use crate::core::job::Job;
use crate::core::render::{GpuRecorder, GpuSlot, GpuState};
use crate::lod::build::work::{BuildInput, BuildResponse, OctreeBuild, counts_of};
use crate::lod::cloud_asset::CloudAsset;
use bevy::diagnostic::FrameCount;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use gridworks_formats::Cause;
use gridworks_gpu::{Readback, ReadbackData, WgpuDevice, WgpuRecorder};
use gridworks_lod::draw::ResidentOctree;
use gridworks_lod::{CloudFacts, GpuLod, GpuSamples, LodError, Status};

/// The places of a build's two buffers in its readback.
const STATUS_PART: usize = 0;
const NODES_PART: usize = 1;

pub(crate) struct BuiltOctrees {
    device: WgpuDevice,
    by_asset: HashMap<AssetId<CloudAsset>, BuiltOctree>,
    /// It is made for the first build. An upload needs no kernels, and works where they are
    /// refused.
    builder: Option<GpuLod<WgpuDevice>>,
    readback: Readback<BuildInput>,
}

struct BuiltOctree {
    octree: ResidentOctree,
    facts: CloudFacts,
}

impl GpuState for BuiltOctrees {
    const JOB: Job = Job::VoxelLod;

    fn new(device: &WgpuDevice) -> Result<Self, Cause> {
        Ok(Self {
            device: device.clone(),
            by_asset: HashMap::new(),
            builder: None,
            readback: Readback::new(device),
        })
    }

    fn compile_kernels(device: &WgpuDevice) -> Result<(), Cause> {
        GpuLod::new(device)?;
        Ok(())
    }

    fn salvage(self, render_world: &mut World) {
        for wanted in render_world.resource_mut::<WantedOctrees>().0.values_mut() {
            wanted.is_due = true;
        }
    }
}

impl BuiltOctrees {
    /// The last good octree of `asset`, and the facts of its points.
    pub fn shown(&self, asset: AssetId<CloudAsset>) -> Option<(&ResidentOctree, &CloudFacts)> {
        let built = self.by_asset.get(&asset)?;
        Some((&built.octree, &built.facts))
    }

    fn is_building(&self) -> bool {
        self.readback.pending_count() > 0
    }

    /// Uploads an octree or records its build. Returns a response unless that build is under way.
    fn start(
        &mut self,
        recorder: &mut WgpuRecorder,
        wanted: &mut WantedOctree,
    ) -> Option<BuildResponse> {
        wanted.is_due = false;
        let result = match &wanted.prebuilt {
            Some(octree) => ResidentOctree::upload(&self.device, octree),
            None => match self.record(recorder, &wanted.input) {
                Ok(()) => return None,
                Err(error) => Err(error),
            },
        };
        wanted.finished_version = Some(wanted.input.version);
        Some(self.finish(&wanted.input, result))
    }

    fn record(&mut self, recorder: &mut WgpuRecorder, input: &BuildInput) -> Result<(), LodError> {
        let points = &input.cloud.points;
        let point_count = input.settings.check_points(points)?;
        let builder = match &mut self.builder {
            Some(builder) => builder,
            None => self.builder.insert(GpuLod::new(&self.device)?),
        };

        let label = "gridworks.lod.unsorted";
        let unsorted = GpuSamples::from_slice(&self.device, label, points.as_slice())?;
        builder.record(recorder, unsorted.first(point_count), input.settings)?;

        let nodes = builder.nodes();
        let parts = [
            (builder.status(), Status::BYTES),
            (&**nodes, nodes.capacity_bytes()),
        ];
        self.readback.request(recorder, 0, input.clone(), &parts)?;
        Ok(())
    }

    /// Finishes the build that is under way, if its nodes have arrived.
    fn receive(&mut self, wanted: &mut WantedOctrees) -> Option<BuildResponse> {
        let data = self.readback.take()?;
        let input = &data.context;
        let result = self.take_octree(&data).transpose();

        if let Some(wanted) = wanted.0.get_mut(&input.asset) {
            match result {
                Some(_) => wanted.finished_version = Some(input.version),
                None => wanted.is_due = true,
            }
        }
        Some(self.finish(input, result?))
    }

    /// If the voxels did not fit, this makes room for another attempt and returns `None`.
    fn take_octree(
        &mut self,
        data: &ReadbackData<BuildInput>,
    ) -> Result<Option<ResidentOctree>, LodError> {
        let status = data.part::<Status>(STATUS_PART)?[0];
        let Some(builder) = &mut self.builder else {
            return Ok(None);
        };
        if status.voxel_count() > builder.voxels().capacity() {
            builder.reserve_voxels(status.voxel_count())?;
            return Ok(None);
        }

        let nodes = Status::nodes(&data.first_of_part(NODES_PART, status.node_count())?);
        let samples = builder.take_samples()?;
        Ok(Some(ResidentOctree::from_build(nodes, samples)))
    }

    fn finish(
        &mut self,
        input: &BuildInput,
        result: Result<ResidentOctree, LodError>,
    ) -> BuildResponse {
        let result = match result {
            Ok(octree) => {
                let counts = counts_of(octree.nodes());
                let facts = input.cloud.facts.clone();
                let built = BuiltOctree { octree, facts };
                self.by_asset.insert(input.asset, built);
                Ok(counts)
            }
            Err(error) => {
                if let Some(builder) = &mut self.builder {
                    // Frees what the attempt allocated. If even that fails, the next build reuses
                    // it.
                    drop(builder.take_samples());
                }
                Err(error)
            }
        };
        BuildResponse {
            asset: input.asset,
            version: input.version,
            result,
        }
    }
}

pub(super) fn has_octrees_to_build(
    channel: Res<Channel<OctreeBuild>>,
    wanted: Res<WantedOctrees>,
    slot: Res<GpuSlot<BuiltOctrees>>,
) -> bool {
    let has_work = match &*slot {
        GpuSlot::Unused => wanted.is_any_due(),
        GpuSlot::Ready(octrees) => wanted.is_any_due() || octrees.is_building(),
        GpuSlot::Refused => false,
    };
    has_work || has_requests(channel)
}

pub(super) fn build_octrees(
    mut gpu: GpuRecorder<BuiltOctrees>,
    mut wanted: ResMut<WantedOctrees>,
    channel: Res<Channel<OctreeBuild>>,
    frame: Res<FrameCount>,
) {
    for request in channel.take_requests() {
        wanted.apply(request.value);
    }

    if let Some(octrees) = gpu.state() {
        if let Some(response) = octrees.receive(&mut wanted) {
            channel.send_response(frame.0, response);
        }
        let by_asset = &mut octrees.by_asset;
        by_asset.retain(|asset, _| wanted.0.contains_key(asset));
        if octrees.is_building() {
            return;
        }
    }

    let Some(next) = wanted.next_due() else {
        return;
    };
    if !gpu.has_kernels() {
        return;
    }
    let response = gpu.record(|octrees, recorder| octrees.start(recorder, next));
    if let Some(response) = response.flatten() {
        channel.send_response(frame.0, response);
    }
}
