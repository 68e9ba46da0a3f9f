//! Loads the nodes of baked clouds as views ask for them.

use super::asset::{BakedCloud, Source};
use super::builds::publish_info;
use super::node::Octrees;
use super::scene::Library;
use super::{CloudAsset, StreamSettings, VoxelCloud, VoxelCloudInfo, VoxelCloudProgress, VoxelLodSettings};
use crate::shared::{Mailbox, Pass, Reports};
use crate::{GeoOrigin, Job};
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use bevy::render::Extract;
use bevy::tasks::{IoTaskPool, Task, futures::check_ready};
use gridworks_bake::cloud::vlod::{Entry, Header};
use gridworks_formats::{Cause, FileError};
use gridworks_gpu::WgpuDevice;
use gridworks_lod::GpuSamples;
use gridworks_lod::draw::{Content, Load, StreamedOctree};
use std::sync::Arc;

/// Enough to keep a disk busy, and few enough that a camera that turns away leaves little to finish.
const MAX_LOADS: usize = 32;

pub(super) struct Stream {
    pub source: Arc<BakedCloud>,
    pub octree: StreamedOctree<Entry>,
    /// Whether a view has looked at it since the last frame began.
    pub was_drawn: bool,
    memory_bytes: u64,
    loads: Vec<Task<(Load<Entry>, Result<Content<Entry>, Cause>)>>,
}

/// The baked clouds in use.
#[derive(Resource, Default)]
pub(super) struct Baked {
    clouds: HashMap<AssetId<CloudAsset>, Arc<BakedCloud>>,
    settings: StreamSettings,
}

pub(super) type Report = (AssetId<CloudAsset>, VoxelCloudProgress);

impl Stream {
    fn new(device: &WgpuDevice, source: &Arc<BakedCloud>, memory_bytes: u64) -> Self {
        let Header { root, facts, .. } = &source.header;
        let octree = StreamedOctree::new(device, (*root).into(), facts.has_intensity, memory_bytes);
        Self { source: source.clone(), octree, was_drawn: false, memory_bytes, loads: Vec::new() }
    }

    pub fn is_loading(&self) -> bool {
        !self.loads.is_empty()
    }

    fn advance(&mut self, server: &AssetServer, upload_bytes: u64, reports: &Reports) -> VoxelCloudProgress {
        let (was_loading, mut uploaded_bytes) = (self.is_loading(), 0);
        self.loads.retain_mut(|task| {
            let Some((load, content)) = (uploaded_bytes <= upload_bytes).then(|| check_ready(task)).flatten() else {
                return true;
            };
            let inserted = match content {
                Ok(content) => {
                    let sample_bytes = GpuSamples::<WgpuDevice>::sample_bytes(self.source.header.facts.has_intensity);
                    uploaded_bytes += content.samples.len() as u64 * sample_bytes;
                    self.octree.insert(load, &content).map_err(Cause::from)
                }
                Err(cause) => {
                    self.octree.give_up(load);
                    Err(cause)
                }
            };
            if let Err(cause) = inserted {
                reports.error(Job::VoxelLod, None, FileError::new(self.source.path.path(), cause));
            }
            false
        });
        for load in self.octree.next_loads(MAX_LOADS - self.loads.len()) {
            let (source, server) = (self.source.clone(), server.clone());
            self.loads.push(IoTaskPool::get().spawn(async move {
                let content = source.read(&server, load.child.key, load.level).await;
                (load, content)
            }));
        }
        // A node that has just arrived may have children that views will ask for.
        let is_settled = std::mem::take(&mut self.was_drawn) && !was_loading && self.loads.is_empty();
        VoxelCloudProgress { loading_count: self.loads.len(), is_settled, ..default() }
    }
}

fn baked<'a>(assets: &'a Assets<CloudAsset>, cloud: &VoxelCloud) -> Option<&'a Arc<BakedCloud>> {
    if let Source::Baked(baked) = &assets.get(&cloud.0)?.0 { Some(baked) } else { None }
}

pub(super) fn track_streams(
    mut commands: Commands,
    clouds: Query<(Entity, &VoxelCloud, Option<&VoxelCloudInfo>, Option<&VoxelCloudProgress>)>,
    assets: Res<Assets<CloudAsset>>,
    inbox: Res<Mailbox<Report>>,
    mut origin: ResMut<GeoOrigin>,
) {
    let latest: HashMap<_, _> = inbox.take().into_iter().collect();
    for (entity, cloud, shown_info, shown_progress) in &clouds {
        let Some(baked) = baked(&assets, cloud) else {
            shown_progress.inspect(|_| _ = commands.entity(entity).try_remove::<VoxelCloudProgress>());
            continue;
        };
        let Header { ref facts, node_count, voxel_count, root, .. } = baked.header;
        let [point_count, voxel_count, node_count] =
            [root.point_count, voxel_count, node_count].map(|count| count as usize);
        let info = VoxelCloudInfo { point_count, voxel_count, node_count, ..default() };
        publish_info(commands.entity(entity), Some(info), shown_info, facts, &mut origin);
        let progress = latest.get(&cloud.0.id()).or(shown_progress).copied().unwrap_or_default();
        if shown_progress != Some(&progress) {
            commands.entity(entity).try_insert(progress);
        }
    }
}

pub(super) fn extract_streams(
    clouds: Extract<Query<&VoxelCloud>>,
    assets: Extract<Res<Assets<CloudAsset>>>,
    settings: Extract<Res<VoxelLodSettings>>,
    mut in_use: ResMut<Baked>,
) {
    let clouds = clouds.iter().filter_map(|cloud| Some((cloud.0.id(), baked(&assets, cloud)?.clone())));
    *in_use = Baked { clouds: clouds.collect(), settings: settings.stream };
}

pub(super) fn stream_nodes(
    mut pass: Pass<Octrees>,
    in_use: Res<Baked>,
    server: Res<AssetServer>,
    outbox: Res<Mailbox<Report>>,
) {
    if !in_use.clouds.is_empty() && pass.state().is_none() {
        pass.record(|_, _| {});
    }
    let (reports, StreamSettings { memory_bytes, upload_bytes }) = (pass.reports.clone(), in_use.settings);
    let Some(Octrees { device, library: Library { streams, .. }, .. }) = pass.state() else { return };
    streams.retain(|asset, stream| {
        stream.memory_bytes == memory_bytes
            && in_use.clouds.get(asset).is_some_and(|source| Arc::ptr_eq(source, &stream.source))
    });
    for (&asset, source) in &in_use.clouds {
        let stream = streams.entry(asset).or_insert_with(|| Stream::new(device, source, memory_bytes));
        outbox.post((asset, stream.advance(&server, upload_bytes, &reports)));
    }
}
