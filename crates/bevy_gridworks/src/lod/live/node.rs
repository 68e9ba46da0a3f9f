//! The render world's part: builds on the GPU, and copies of what the CPU has built.

use super::builder::{Backlog, Builder};
use super::track::{Lives, Post, Report};
use super::{LiveId, Order};
use crate::lod::node::Octrees;
use crate::shared::{Mailbox, Pass};
use bevy::platform::collections::{HashMap, hash_map::Entry};
use bevy::prelude::*;
use bevy::render::Extract;
use gridworks_formats::Cause;
use gridworks_gpu::WgpuDevice;
use gridworks_lod::CloudFacts;
use gridworks_lod::draw::ResidentOctree;
use gridworks_lod::live::{CpuLive, LiveSettings, Mirror};

pub(super) struct Inbox {
    pub post: Post,
    pub settings: LiveSettings,
    pub keeps_points: bool,
    /// They pile up while the renderer has no device.
    pub orders: Vec<Order>,
    /// What its builder on a lost device has left.
    backlog: Backlog,
    /// What the CPU has built, if it does the building.
    built: Option<CpuLive>,
}

#[derive(Resource, Default)]
pub(crate) struct Inboxes(HashMap<LiveId, Inbox>);

/// A live cloud's octree on the GPU.
pub(crate) enum Shape {
    Built(Box<Builder>),
    Mirrored(Box<Mirror<WgpuDevice>>),
}

impl Shape {
    pub fn shown(&self) -> (&ResidentOctree, &CloudFacts) {
        match self {
            Self::Built(builder) => builder.shown(),
            Self::Mirrored(mirror) => mirror.shown(),
        }
    }

    fn new(device: &WgpuDevice, inbox: &mut Inbox) -> Result<Self, Cause> {
        if inbox.built.is_some() {
            return Ok(Self::Mirrored(Box::new(Mirror::new(device))));
        }
        Ok(Self::Built(Box::new(Builder::new(device, inbox.settings, std::mem::take(&mut inbox.backlog))?)))
    }

    fn has_work(&self, inbox: &Inbox) -> bool {
        match self {
            Self::Built(builder) => builder.has_work(inbox),
            Self::Mirrored(mirror) => inbox.built.as_ref().is_some_and(|built| !mirror.shows(built)),
        }
    }
}

impl Inboxes {
    /// Takes from the clouds of a lost device all that can be built again, and reports the rest.
    pub fn salvage(&mut self, mut shapes: HashMap<LiveId, Shape>) {
        for (id, inbox) in &mut self.0 {
            if let Some(Shape::Built(builder)) = shapes.remove(id) {
                inbox.backlog = builder.into_backlog();
            }
            if inbox.backlog.prune(&mut inbox.orders) {
                inbox
                    .post
                    .fail("the device was lost, and with it the points that were only there and any save under way");
            }
        }
    }
}

pub(crate) fn extract_live_clouds(lives: Extract<Res<Lives>>, mut inboxes: ResMut<Inboxes>) {
    let mut before = std::mem::take(&mut inboxes.0);
    inboxes.0.extend(lives.0.iter().map(|(&id, live)| {
        let built = live.on_cpu.as_ref().map(|on_cpu| on_cpu.cloud.clone());
        let (mut orders, backlog) = before.remove(&id).map(|old| (old.orders, old.backlog)).unwrap_or_default();
        if built.is_none() {
            orders.extend(live.orders.take());
        }
        let (post, settings, keeps_points) = (live.post.clone(), live.settings, live.keeps_points);
        (id, Inbox { post, settings, keeps_points, orders, backlog, built })
    }));
}

pub(crate) fn build_live_clouds(
    mut pass: Pass<Octrees>,
    mut inboxes: ResMut<Inboxes>,
    outbox: Res<Mailbox<(LiveId, Report)>>,
) {
    if let Some(octrees) = pass.state() {
        octrees.library.lives.retain(|id, _| inboxes.0.contains_key(id));
    }
    for (&id, inbox) in &mut inboxes.0 {
        let shape = pass.state().and_then(|octrees| octrees.library.lives.get(&id));
        if shape.is_some_and(|shape| !shape.has_work(inbox)) {
            continue;
        }
        let advanced = pass.record(|Octrees { device, library, .. }, recorder| -> Result<(), Cause> {
            let shape = match library.lives.entry(id) {
                Entry::Occupied(entry) => entry.into_mut(),
                Entry::Vacant(entry) => entry.insert(Shape::new(device, inbox)?),
            };
            match shape {
                Shape::Mirrored(mirror) => inbox.built.iter().try_for_each(|built| mirror.update(built))?,
                Shape::Built(builder) => {
                    builder.advance(recorder, inbox);
                    outbox.post((id, builder.report()));
                }
            }
            Ok(())
        });
        // Any that are left have no builder to go to, which is reported.
        inbox.orders.clear();
        advanced.and_then(Result::err).into_iter().for_each(|cause| inbox.post.fail(cause));
    }
}
