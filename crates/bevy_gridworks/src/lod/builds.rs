//! The main world's part: which clouds need an octree, and how far each has come.

use super::asset::Source;
use super::{CloudAsset, VoxelCloud, VoxelCloudInfo, VoxelLodSettings};
use crate::shared::{Mailbox, Renderer, Reports};
use crate::{GeoOrigin, Job};
use bevy::platform::collections::{HashMap, HashSet};
use bevy::prelude::*;
use bevy::tasks::{AsyncComputeTaskPool, Task, futures::check_ready};
use gridworks_lod::{BuildSettings, Cloud, CloudFacts, LodError, Node, Octree};
use std::sync::Arc;

/// One version of an asset's octree.
#[derive(Clone)]
pub(super) struct Order {
    pub version: u64,
    pub cloud: Arc<Cloud>,
    pub settings: BuildSettings,
}

pub(super) enum Stage {
    ForGpu,
    OnCpu(Task<Result<Octree, LodError>>),
    /// Built on the CPU, for the render world to upload.
    Built(Arc<Octree>),
    Failed,
}

pub(super) struct Build {
    pub order: Order,
    pub stage: Stage,
    /// Of the last good octree, without its bounds.
    info: Option<VoxelCloudInfo>,
}

#[derive(Resource, Default)]
pub(super) struct Builds {
    pub by_asset: HashMap<AssetId<CloudAsset>, Build>,
    last_version: u64,
}

/// What became of an [`Order`] in the render world.
pub(super) struct Outcome {
    pub asset: AssetId<CloudAsset>,
    pub version: u64,
    pub result: Result<VoxelCloudInfo, LodError>,
}

pub(super) fn counts(nodes: &[Node]) -> VoxelCloudInfo {
    let voxel_count = nodes.last().map_or(0, |last| last.stand_ins.end as usize);
    VoxelCloudInfo {
        point_count: nodes.first().map_or(0, |root| root.points.len()),
        voxel_count,
        node_count: nodes.len(),
        ..default()
    }
}

impl Order {
    fn start_on_cpu(&self, reports: &Reports) -> Stage {
        let (Self { cloud, settings, .. }, reports) = (self.clone(), reports.clone());
        let build = async move { reports.timed(Job::VoxelLod, || Octree::build(cloud.points.clone(), settings)) };
        Stage::OnCpu(AsyncComputeTaskPool::get().spawn(build))
    }
}

impl Build {
    /// Takes in what the GPU or the CPU has finished. Returns whether that was good, or else why not.
    fn advance(&mut self, outcome: Option<&Outcome>, reports: &Reports) -> Option<Result<(), LodError>> {
        if let Some(Outcome { result: Ok(info), .. }) = outcome {
            self.info = Some(*info);
        }
        let result = match (&mut self.stage, outcome.filter(|outcome| outcome.version == self.order.version)) {
            (Stage::OnCpu(task), _) => check_ready(task)?.map(|octree| {
                (self.info, self.stage) = (Some(counts(&octree.nodes)), Stage::Built(Arc::new(octree)));
            }),
            (Stage::ForGpu, Some(Outcome { result: Err(LodError::Gpu(error)), .. })) if error.is_too_small() => {
                self.stage = self.order.start_on_cpu(reports);
                return None;
            }
            (_, outcome) => outcome?.result.clone().map(drop),
        };
        Some(result.inspect_err(|_| self.stage = Stage::Failed))
    }
}

pub(super) fn track_clouds(
    mut commands: Commands,
    clouds: Query<(Entity, &VoxelCloud, Option<&VoxelCloudInfo>)>,
    assets: Res<Assets<CloudAsset>>,
    settings: Res<VoxelLodSettings>,
    renderer: Renderer,
    inbox: Res<Mailbox<Outcome>>,
    reports: Res<Reports>,
    mut origin: ResMut<GeoOrigin>,
    mut builds: ResMut<Builds>,
) {
    let (Builds { by_asset, last_version }, outcomes) = (&mut *builds, inbox.take());
    let mut seen = HashSet::new();
    for (entity, VoxelCloud(handle), shown_info) in &clouds {
        let Some(CloudAsset(Source::Points(cloud))) = assets.get(handle) else { continue };
        let old = by_asset.get(&handle.id());
        let is_current = |old: &Build| Arc::ptr_eq(&old.order.cloud, cloud) && old.order.settings == settings.build;
        // A build on the CPU is let finish, or points that change in every frame would never be shown.
        if old.is_none_or(|old| !is_current(old) && !matches!(old.stage, Stage::OnCpu(_))) {
            *last_version += 1;
            let order = Order { version: *last_version, cloud: cloud.clone(), settings: settings.build };
            let stage = if renderer.takes(settings.run_on) { Stage::ForGpu } else { order.start_on_cpu(&reports) };
            by_asset.insert(handle.id(), Build { order, stage, info: old.and_then(|old| old.info) });
        }
        let Some(build) = by_asset.get_mut(&handle.id()) else { continue };
        let outcome = outcomes.iter().rfind(|outcome| outcome.asset == handle.id());
        if let Some(result) = seen.insert(handle.id()).then(|| build.advance(outcome, &reports)).flatten() {
            reports.check(Job::VoxelLod, entity, result);
        }

        publish_info(commands.entity(entity), build.info, shown_info, &cloud.facts, &mut origin);
    }
    by_asset.retain(|asset, _| seen.contains(asset));
}

/// Gives an entity `counts` with its cloud's bounds in the world. The first cloud with any sets the origin.
pub(super) fn publish_info(
    mut entity: EntityCommands,
    counts: Option<VoxelCloudInfo>,
    shown: Option<&VoxelCloudInfo>,
    &CloudFacts { bounds, up, .. }: &CloudFacts,
    origin: &mut ResMut<GeoOrigin>,
) {
    if let (None, Some(bounds)) = (origin.0, bounds) {
        **origin = GeoOrigin::for_data(bounds, up);
    }
    let [a, b] = bounds.map_or_else(default, |bounds| [bounds.min, bounds.max].map(|at| origin.to_world(at, up)));
    match counts.map(|counts| VoxelCloudInfo { min: a.min(b), max: a.max(b), ..counts }) {
        info if info.as_ref() == shown => {}
        Some(info) => _ = entity.try_insert(info),
        None => _ = entity.try_remove::<VoxelCloudInfo>(),
    }
}
