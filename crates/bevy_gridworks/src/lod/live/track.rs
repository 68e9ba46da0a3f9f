//! The main world's part: builds on the CPU, and news of each cloud.

use super::{LiveCloud, LiveCloudSaved, LiveId, Order};
use crate::lod::builds::publish_info;
use crate::lod::{VoxelCloudInfo, VoxelCloudProgress, VoxelLodSettings};
use crate::shared::{Mailbox, Renderer, Reports};
use crate::{GeoOrigin, Job};
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use bevy::tasks::{AsyncComputeTaskPool, Task, futures::check_ready};
use gridworks_lod::live::{CpuLive, LiveCounts, LiveSettings};
use gridworks_lod::{CloudFacts, LodError, Octree};
use std::path::PathBuf;
use std::sync::{Arc, Weak};

/// Every live cloud that has an entity or is being saved.
#[derive(Resource, Default)]
pub(crate) struct Lives(pub(super) HashMap<LiveId, Live>);

pub(super) struct Live {
    pub post: Post,
    pub settings: LiveSettings,
    pub keeps_points: bool,
    pub orders: Mailbox<Order>,
    /// `None` if it runs in the render graph.
    pub on_cpu: Option<OnCpu>,
    ticket: Weak<()>,
    report: Report,
}

pub(super) struct OnCpu {
    pub cloud: CpuLive,
    settings: LiveSettings,
    taken_count: u64,
    /// The work on its next state.
    task: Option<Task<CpuLive>>,
}

/// How far a cloud has come.
#[derive(Default)]
pub(crate) struct Report {
    pub counts: LiveCounts,
    pub facts: CloudFacts,
    pub skipped_count: u64,
    /// How many orders it has taken, if it is done with them all.
    pub settled_count: Option<u64>,
}

/// Where a cloud's news go.
#[derive(Clone)]
pub(super) struct Post {
    pub entity: Entity,
    pub reports: Reports,
    pub saved: Mailbox<LiveCloudSaved>,
}

impl Post {
    pub fn fail(&self, cause: impl std::fmt::Display) {
        self.reports.error(Job::VoxelLod, self.entity, cause);
    }

    /// Also lets the same error be reported again.
    pub fn cleared(&self, result: Result<(), LodError>) {
        self.reports.check(Job::VoxelLod, self.entity, result);
    }

    pub fn save(&self, octree: &Octree, facts: &CloudFacts, path: PathBuf) {
        match gridworks_bake::cloud::save(octree, facts, &path) {
            Ok(_) => self.saved.post(LiveCloudSaved { entity: self.entity, path }),
            Err(error) => self.fail(error),
        }
    }
}

fn carry_out(mut cloud: CpuLive, settings: LiveSettings, orders: Vec<Order>, post: &Post) -> CpuLive {
    cloud.change_settings(settings).unwrap_or_else(|error| post.fail(error));
    for run in orders.chunk_by(|a, b| matches!((a, b), (Order::Append(_), Order::Append(_)))) {
        match &run[0] {
            Order::Append(_) => {
                let sources =
                    run.iter().filter_map(|order| if let Order::Append(points) = order { Some(points) } else { None });
                cloud.append_each(sources).into_iter().for_each(|error| post.fail(error));
            }
            Order::AppendBuffer(_) => post.fail("a live cloud that runs on the CPU takes no GPU buffer"),
            Order::Clear => post.cleared(CpuLive::new(settings).map(|empty| cloud = empty)),
            Order::Save(path, _) => post.save(&cloud.octree(), cloud.facts(), path.clone()),
        }
    }
    cloud
}

impl Live {
    fn new(cloud: &LiveCloud, settings: LiveSettings, is_on_cpu: bool, post: Post) -> Option<Self> {
        let empty = CpuLive::new(settings).map_err(|error| post.fail(error)).ok()?;
        let on_cpu = is_on_cpu.then_some(OnCpu { cloud: empty, settings, taken_count: 0, task: None });
        let (orders, ticket) = (cloud.orders.clone(), Arc::downgrade(&cloud.ticket));
        Some(Self { post, settings, keeps_points: cloud.keeps_points, orders, on_cpu, ticket, report: default() })
    }

    fn run_on_cpu(&mut self) -> Option<()> {
        let OnCpu { cloud, settings, taken_count, task } = self.on_cpu.as_mut()?;
        if let Some(running) = task {
            *cloud = check_ready(running)?;
            (self.report.counts, self.report.facts) = (cloud.counts(), cloud.facts().clone());
        }
        let orders = self.orders.take();
        *taken_count += orders.len() as u64;
        let is_due = std::mem::replace(settings, self.settings) != self.settings || !orders.is_empty();
        self.report.settled_count = (!is_due).then_some(*taken_count);
        *task = is_due.then(|| {
            let (cloud, settings, post) = (cloud.clone(), self.settings, self.post.clone());
            let work = async move { post.reports.timed(Job::VoxelLod, || carry_out(cloud, settings, orders, &post)) };
            AsyncComputeTaskPool::get().spawn(work)
        });
        Some(())
    }
}

pub(crate) fn track_live_clouds(
    mut commands: Commands,
    clouds: Query<(Entity, &LiveCloud, Option<&VoxelCloudInfo>, Option<&VoxelCloudProgress>)>,
    settings: Res<VoxelLodSettings>,
    renderer: Renderer,
    (inbox, saved, reports): (Res<Mailbox<(LiveId, Report)>>, Res<Mailbox<LiveCloudSaved>>, Res<Reports>),
    mut messages: MessageWriter<LiveCloudSaved>,
    mut origin: ResMut<GeoOrigin>,
    mut lives: ResMut<Lives>,
) {
    messages.write_batch(saved.take());
    lives.0.retain(|_, live| live.ticket.strong_count() > 0);
    for (entity, cloud, ..) in &clouds {
        let own = cloud.settings(settings.build);
        if let Some(live) = lives.0.get_mut(&cloud.id) {
            (live.settings, live.keeps_points, live.post.entity) = (own, cloud.keeps_points, entity);
        } else {
            let post = Post { entity, reports: reports.clone(), saved: saved.clone() };
            lives.0.extend(
                Live::new(cloud, own, !renderer.takes_gpu_only(settings.run_on), post).map(|live| (cloud.id, live)),
            );
        }
    }
    lives.0.values_mut().for_each(|live| _ = live.run_on_cpu());
    for (id, report) in inbox.take() {
        lives.0.entry(id).and_modify(|live| live.report = report);
    }

    for (entity, cloud, shown_info, shown_progress) in &clouds {
        let Some(Live { report, .. }) = lives.0.get(&cloud.id) else { continue };
        let is_settled = report.settled_count == Some(cloud.order_count);
        let progress = VoxelCloudProgress { is_settled, skipped_count: report.skipped_count, ..default() };
        if shown_progress != Some(&progress) {
            commands.entity(entity).try_insert(progress);
        }
        let LiveCounts { point_count, voxel_count, node_count } = report.counts;
        let info = VoxelCloudInfo { point_count, voxel_count, node_count, ..default() };
        publish_info(commands.entity(entity), Some(info), shown_info, &report.facts, &mut origin);
    }
}
