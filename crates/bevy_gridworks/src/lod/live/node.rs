//! The render world's part: builds on the GPU, and copies of what the CPU has built.

use super::track::{Lives, Post, Report};
use super::{LiveId, Order, PointBuffer, Ticket};
use crate::lod::node::Octrees;
use crate::shared::{Mailbox, Pass};
use bevy::platform::collections::{HashMap, hash_map::Entry};
use bevy::prelude::*;
use bevy::render::Extract;
use bevy::render::render_resource::{Buffer, BufferUsages};
use gridworks_core::PointCloud;
use gridworks_formats::Cause;
use gridworks_gpu::{Landed, Readback, WgpuDevice, WgpuRecorder};
use gridworks_lod::draw::ResidentOctree;
use gridworks_lod::live::{CpuLive, GpuLive, GpuPoints, LiveSettings, Mirror, Staged};
use gridworks_lod::{CloudFacts, Node, Octree, Samples};
use std::collections::VecDeque;
use std::path::PathBuf;

/// A cloud frees its scratch space after this many frames without work.
const IDLE_FRAMES: u32 = 240;

struct Inbox {
    post: Post,
    settings: LiveSettings,
    orders: Vec<Order>,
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

/// An order that has been taken in.
enum Step {
    Append(PointCloud),
    AppendStaged(Box<Staged<WgpuDevice>>),
    Clear,
    Save(PathBuf, Ticket),
}

/// A save whose pages are on their way to the CPU.
struct Save {
    path: PathBuf,
    _ticket: Ticket,
    nodes: Vec<Node>,
    facts: CloudFacts,
    pages: Readback<()>,
    landed: Vec<Landed<()>>,
}

pub(crate) struct Builder {
    device: WgpuDevice,
    cloud: GpuLive<WgpuDevice>,
    settings: LiveSettings,
    /// A save holds up those behind it until all before it is built.
    steps: VecDeque<Step>,
    order_count: u64,
    answers: Readback<()>,
    saves: Vec<Save>,
    idle_frames: u32,
}

impl Shape {
    pub fn shown(&self) -> (&ResidentOctree, &CloudFacts) {
        match self {
            Self::Built(builder) => builder.cloud.shown(),
            Self::Mirrored(mirror) => mirror.shown(),
        }
    }

    fn new(device: &WgpuDevice, inbox: &Inbox) -> Result<Self, Cause> {
        if inbox.built.is_some() {
            return Ok(Self::Mirrored(Box::new(Mirror::new(device))));
        }
        Ok(Self::Built(Box::new(Builder {
            device: device.clone(),
            cloud: GpuLive::new(device, inbox.settings)?,
            settings: inbox.settings,
            steps: VecDeque::new(),
            order_count: 0,
            answers: Readback::new(device),
            saves: Vec::new(),
            idle_frames: 0,
        })))
    }

    fn has_work(&self, inbox: &Inbox) -> bool {
        match self {
            Self::Built(own) => {
                own.idle_frames <= IDLE_FRAMES || !inbox.orders.is_empty() || own.settings != inbox.settings
            }
            Self::Mirrored(mirror) => inbox.built.as_ref().is_some_and(|built| !mirror.shows(built)),
        }
    }
}

impl PointBuffer {
    fn checked(&self) -> Result<GpuPoints<'_, WgpuDevice>, Cause> {
        let check = |buffer: &Buffer, point_bytes: u64| match u64::from(self.count) * point_bytes {
            _ if !buffer.usage().contains(BufferUsages::COPY_SRC) => Err("a buffer of points lacks `COPY_SRC`".into()),
            bytes if bytes > buffer.size() => {
                Err(format!("{} points take {bytes} bytes, and their buffer has {}", self.count, buffer.size()))
            }
            _ => Ok(()),
        };
        check(&self.records, 16)?;
        self.intensities.iter().try_for_each(|intensities| check(intensities, 4))?;
        let (records, intensities) = (&*self.records, self.intensities.as_deref());
        Ok(GpuPoints { records, intensities, count: self.count, origin: self.origin, up: self.up })
    }
}

impl Builder {
    fn is_settled(&self) -> bool {
        self.steps.is_empty() && self.cloud.is_settled()
    }

    fn take_in(&mut self, recorder: &mut WgpuRecorder, order: Order) -> Result<(), Cause> {
        self.order_count += 1;
        self.steps.push_back(match order {
            Order::Append(points) => Step::Append(points),
            Order::AppendBuffer(points) => {
                Step::AppendStaged(Box::new(self.cloud.stage(recorder, &points.checked()?)?))
            }
            Order::Clear => Step::Clear,
            Order::Save(path, ticket) => Step::Save(path, ticket),
        });
        Ok(())
    }

    fn take_step(&mut self, recorder: &mut WgpuRecorder, step: Step, post: &Post) -> Result<(), Cause> {
        match step {
            Step::Append(points) => self.cloud.append(&points)?,
            Step::AppendStaged(points) => self.cloud.append_staged(*points),
            Step::Clear => {
                post.cleared(self.cloud.clear(self.settings).map(|()| self.answers = Readback::new(&self.device)))
            }
            Step::Save(path, _ticket) => {
                let ((octree, facts), mut pages) = (self.cloud.shown(), Readback::new(&self.device));
                octree.ask_all().into_iter().try_for_each(|part| pages.ask(recorder, 0, (), &vec![part]))?;
                self.saves.push(Save {
                    path,
                    _ticket,
                    nodes: octree.nodes().into(),
                    facts: facts.clone(),
                    pages,
                    landed: Vec::new(),
                });
            }
        }
        Ok(())
    }

    fn build(&mut self, recorder: &mut WgpuRecorder, post: &Post) -> Result<(), Cause> {
        let landed = self.answers.take();
        if self.cloud.is_settled() || (landed.is_none() && self.answers.pending_count() > 0) {
            return Ok(());
        }
        let answer = landed.map(|landed| landed.answer()).transpose()?.unwrap_or_default();
        self.cloud.advance(recorder, &answer).into_iter().for_each(|error| post.fail(error));
        let question = self.cloud.question();
        Ok(if question.is_empty() { Ok(()) } else { self.answers.ask(recorder, 0, (), &question) }?)
    }

    fn advance(&mut self, recorder: &mut WgpuRecorder, inbox: &mut Inbox) {
        let post = &inbox.post;
        if std::mem::replace(&mut self.settings, inbox.settings) != inbox.settings {
            self.cloud.change_settings(inbox.settings).unwrap_or_else(|error| post.fail(error));
        }
        let has_orders = !inbox.orders.is_empty();
        inbox.orders.drain(..).for_each(|order| self.take_in(recorder, order).unwrap_or_else(|cause| post.fail(cause)));
        while let Some(step) =
            self.steps.pop_front_if(|step| !matches!(step, Step::Save(..)) || self.cloud.is_settled())
        {
            self.take_step(recorder, step, post).unwrap_or_else(|cause| post.fail(cause));
        }
        if let Err(cause) = self.build(recorder, post) {
            post.fail(cause);
            self.cloud.abandon();
        }
        self.saves.extract_if(.., Save::has_landed).for_each(|save| save.write(post.clone()));

        self.idle_frames =
            if !has_orders && self.is_settled() && self.saves.is_empty() { self.idle_frames + 1 } else { 0 };
        if self.idle_frames > IDLE_FRAMES {
            self.cloud.rest().unwrap_or_else(|error| post.fail(error));
        }
    }

    fn report(&self) -> Report {
        let (counts, facts, skipped_count) =
            (self.cloud.counts(), self.cloud.shown().1.clone(), self.cloud.skipped_count());
        Report { counts, facts, skipped_count, settled_count: self.is_settled().then_some(self.order_count) }
    }
}

impl Save {
    fn has_landed(&mut self) -> bool {
        self.landed.extend(std::iter::from_fn(|| self.pages.take()));
        self.pages.pending_count() == 0
    }

    fn write(self, post: Post) {
        let Self { path, nodes, facts, landed, .. } = self;
        let write = move || match landed.into_iter().map(|page| page.part(0)).collect::<Result<Vec<_>, _>>() {
            Ok(answer) => post.save(&Octree::from_scattered(&nodes, &Samples::from_answer(&answer)), &facts, path),
            Err(error) => post.fail(error),
        };
        blocking::unblock(write).detach();
    }
}

pub(crate) fn extract_live_clouds(lives: Extract<Res<Lives>>, mut inboxes: ResMut<Inboxes>) {
    inboxes.0.clear();
    inboxes.0.extend(lives.0.iter().map(|(&id, live)| {
        let built = live.on_cpu.as_ref().map(|on_cpu| on_cpu.cloud.clone());
        let orders = if built.is_some() { Vec::new() } else { live.orders.take() };
        (id, Inbox { post: live.post.clone(), settings: live.settings, orders, built })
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
        advanced.and_then(Result::err).into_iter().for_each(|cause| inbox.post.fail(cause));
    }
}
