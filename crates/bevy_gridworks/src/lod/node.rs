//! The build in the render graph: one cloud at a time, while each keeps its last octree on screen.

use super::CloudAsset;
use super::builds::{Builds, Order, Outcome, Stage, counts};
use super::streams::Stream;
use crate::Job;
use crate::shared::{GpuJob, Mailbox, Pass};
use bevy::ecs::entity::EntityHashMap;
use bevy::math::{DMat3, DMat4, DVec3};
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use bevy::render::Extract;
use gridworks_core::UpAxis;
use gridworks_formats::Cause;
use gridworks_gpu::{Buffer, Landed, Readback, WgpuDevice, WgpuRecorder};
use gridworks_lod::draw::{Canvas, Pipelines, ResidentOctree};
use gridworks_lod::{GpuLod, LodError, Octree, RootCube, Status};
use std::sync::Arc;

/// Every cloud in use, with its order while it has one for the GPU, and its octree if the CPU built that.
#[derive(Resource, Default)]
pub(super) struct Wanted(HashMap<AssetId<CloudAsset>, Option<(Order, Option<Arc<Octree>>)>>);

pub(super) struct Resident {
    pub octree: ResidentOctree,
    /// From a point's position to survey coordinates with y up.
    pub survey_from_fractions: DMat4,
}

pub(super) struct Octrees {
    pub device: WgpuDevice,
    pub pipelines: Pipelines,
    pub resident: HashMap<AssetId<CloudAsset>, Resident>,
    pub streams: HashMap<AssetId<CloudAsset>, Stream>,
    /// Each view's canvas, and whether it has drawn since the last frame began.
    pub canvases: EntityHashMap<(Canvas, bool)>,
    job: GpuLod<WgpuDevice>,
    readback: Readback<(AssetId<CloudAsset>, Order)>,
    /// The last version of each cloud that was built or refused.
    done: HashMap<AssetId<CloudAsset>, u64>,
}

impl GpuJob for Octrees {
    const JOB: Job = Job::VoxelLod;

    fn new(device: &WgpuDevice) -> Result<Self, Cause> {
        Ok(Self {
            device: device.clone(),
            pipelines: Pipelines::new(device)?,
            resident: default(),
            streams: default(),
            canvases: default(),
            job: GpuLod::new(device)?,
            readback: Readback::new(device),
            done: default(),
        })
    }
}

fn survey_from_fractions(cube: &RootCube, up: UpAxis) -> DMat4 {
    let [x, y, z] = DVec3::AXES.map(|axis| up.to_y_up(axis));
    DMat4::from_mat3(DMat3::from_cols(x, y, z)) * cube.own_from_fractions()
}

/// A cloud's octree, whether built or streamed, and its [`Resident::survey_from_fractions`].
pub(super) fn drawable<'a>(
    resident: &'a HashMap<AssetId<CloudAsset>, Resident>,
    streams: &'a HashMap<AssetId<CloudAsset>, Stream>,
    asset: AssetId<CloudAsset>,
) -> Option<(&'a ResidentOctree, DMat4)> {
    let streamed = |stream: &'a Stream| {
        (stream.octree.resident(), survey_from_fractions(&stream.source.header.cube, stream.source.header.up))
    };
    resident
        .get(&asset)
        .map(|built| (&built.octree, built.survey_from_fractions))
        .or_else(|| streams.get(&asset).map(streamed))
}

impl Octrees {
    fn record(
        &mut self,
        recorder: &mut WgpuRecorder,
        asset: AssetId<CloudAsset>,
        order: &Order,
    ) -> Result<(), LodError> {
        let points = &order.cloud.points;
        self.job.record(
            recorder,
            &Buffer::from_slice(&self.device, "gridworks.lod.unsorted", points)?,
            points.len(),
            order.settings,
        )?;
        let (status, nodes) = (self.job.status(), self.job.nodes());
        let sources = [(&**status, status.capacity_bytes()), (&**nodes, nodes.capacity_bytes())];
        Ok(self.readback.request(recorder, 0, (asset, order.clone()), &sources)?)
    }

    /// If the voxels did not fit, makes room and returns `None`.
    fn read<C>(&mut self, landed: &Landed<C>) -> Result<Option<ResidentOctree>, LodError> {
        let status = landed.part::<Status>(0)?[0];
        if status.voxel_count() > self.job.voxels().capacity() {
            return self.job.reserve_voxels(status.voxel_count()).map(|()| None);
        }
        let nodes = Status::nodes(&landed.first_of_part(1, status.node_count())?);
        Ok(Some(ResidentOctree::from_build(nodes, self.job.take_samples()?)))
    }

    fn finish(
        &mut self,
        asset: AssetId<CloudAsset>,
        order: &Order,
        built: Result<ResidentOctree, LodError>,
    ) -> Outcome {
        self.done.insert(asset, order.version);
        if built.is_err() {
            // Frees what the attempt allocated. If even that fails, the next build reuses it.
            let _ = self.job.take_samples();
        }
        let result = built.map(|octree| {
            let info = counts(octree.nodes());
            self.resident.insert(
                asset,
                Resident { octree, survey_from_fractions: survey_from_fractions(&order.cloud.cube, order.cloud.up) },
            );
            info
        });
        Outcome { asset, version: order.version, result }
    }
}

pub(super) fn extract_builds(builds: Extract<Res<Builds>>, mut wanted: ResMut<Wanted>) {
    wanted.0.clear();
    wanted.0.extend(builds.by_asset.iter().map(|(&asset, build)| match &build.stage {
        Stage::ForGpu => (asset, Some((build.order.clone(), None))),
        Stage::Built(octree) => (asset, Some((build.order.clone(), Some(octree.clone())))),
        Stage::OnCpu(_) | Stage::Failed => (asset, None),
    }));
}

pub(super) fn build_octrees(mut pass: Pass<Octrees>, wanted: Res<Wanted>, outbox: Res<Mailbox<Outcome>>) {
    if let Some(octrees) = pass.state() {
        if let Some(landed) = octrees.readback.take() {
            let ((asset, order), built) = (&landed.context, octrees.read(&landed).transpose());
            outbox.post_each(built.map(|built| octrees.finish(*asset, order, built)));
        }
        octrees.resident.retain(|asset, _| wanted.0.contains_key(asset));
        // A cloud that the GPU refused comes back with the same version once the CPU has built it.
        octrees.done.retain(|asset, _| wanted.0.get(asset).is_some_and(Option::is_some));
        octrees.canvases.retain(|_, (_, has_drawn)| std::mem::take(has_drawn));
        if octrees.readback.pending_count() > 0 {
            return;
        }
    }

    let done = pass.state().map(|octrees| &octrees.done);
    let orders = wanted.0.iter().filter_map(|(asset, order)| Some((*asset, order.as_ref()?)));
    let due = orders.filter(|(asset, (order, _))| done.and_then(|done| done.get(asset)) != Some(&order.version));
    // The cloud that was built longest ago goes first, so that one that always changes starves no other.
    let Some((asset, (order, octree))) = due.min_by_key(|(asset, _)| done.and_then(|done| done.get(asset))) else {
        return;
    };
    pass.record(|octrees, recorder| {
        let built = match octree {
            Some(octree) => Some(ResidentOctree::upload(&octrees.device, octree)),
            None => octrees.record(recorder, asset, order).err().map(Err),
        };
        outbox.post_each(built.map(|built| octrees.finish(asset, order, built)));
    });
}
