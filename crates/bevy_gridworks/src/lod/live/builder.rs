//! One live cloud that is built in the render graph.

use super::node::Inbox;
use super::track::{Post, Report};
use super::{Order, PointBuffer, Ticket};
use bevy::render::render_resource::{Buffer, BufferUsages};
use gridworks_core::PointCloud;
use gridworks_formats::Cause;
use gridworks_gpu::{Landed, Readback, WgpuDevice, WgpuRecorder};
use gridworks_lod::draw::ResidentOctree;
use gridworks_lod::live::{GpuLive, GpuPoints, LiveSettings, Staged};
use gridworks_lod::{CloudFacts, Node, Octree, Samples};
use std::collections::VecDeque;
use std::path::PathBuf;

/// A cloud frees its scratch space after this many frames without work.
const IDLE_FRAMES: u32 = 240;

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
    ticket: Ticket,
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
    /// What was appended since the last clearing, and whether there was more.
    kept: (Vec<PointCloud>, bool),
}

/// What a new builder must do to stand where one on a lost device stood.
#[derive(Default)]
pub(super) struct Backlog {
    steps: VecDeque<Step>,
    order_count: u64,
    has_lost_points: bool,
}

impl Backlog {
    /// Takes out the orders whose buffers are of the lost device. Returns whether points are lost, and then takes
    /// out the saves too, which would replace a whole file with a part.
    pub fn prune(&mut self, orders: &mut Vec<Order>) -> bool {
        let count_before = orders.len();
        orders.retain(|order| !matches!(order, Order::AppendBuffer(_)));
        let has_lost_points = std::mem::take(&mut self.has_lost_points) || orders.len() < count_before;
        if has_lost_points {
            orders.retain(|order| !matches!(order, Order::Save(..)));
            self.steps.retain(|step| !matches!(step, Step::Save(..)));
        }
        self.order_count += (count_before - orders.len()) as u64;
        has_lost_points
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
    pub(super) fn new(device: &WgpuDevice, settings: LiveSettings, backlog: Backlog) -> Result<Self, Cause> {
        Ok(Self {
            device: device.clone(),
            cloud: GpuLive::new(device, settings)?,
            settings,
            steps: backlog.steps,
            order_count: backlog.order_count,
            answers: Readback::new(device),
            saves: Vec::new(),
            idle_frames: 0,
            kept: Default::default(),
        })
    }

    pub(super) fn into_backlog(self) -> Backlog {
        let (points, has_more) = self.kept;
        let saves = self.saves.into_iter().map(|save| Step::Save(save.path, save.ticket));
        let (staged, steps): (Vec<_>, _) =
            self.steps.into_iter().partition(|step| matches!(step, Step::AppendStaged(_)));
        let steps = points.into_iter().map(Step::Append).chain(saves).chain(steps).collect();
        Backlog { steps, order_count: self.order_count, has_lost_points: has_more || !staged.is_empty() }
    }

    pub(super) fn shown(&self) -> (&ResidentOctree, &CloudFacts) {
        self.cloud.shown()
    }

    pub(super) fn has_work(&self, inbox: &Inbox) -> bool {
        self.idle_frames <= IDLE_FRAMES || !inbox.orders.is_empty() || self.settings != inbox.settings
    }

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

    fn take_step(&mut self, recorder: &mut WgpuRecorder, step: Step, inbox: &Inbox) -> Result<(), Cause> {
        match step {
            Step::Append(points) => {
                self.cloud.append(&points)?;
                if inbox.keeps_points { self.kept.0.push(points) } else { self.kept.1 = true }
            }
            Step::AppendStaged(points) => {
                self.cloud.append_staged(*points);
                self.kept.1 = true;
            }
            Step::Clear => inbox.post.cleared(self.cloud.clear(self.settings).map(|()| {
                (self.answers, self.kept) = (Readback::new(&self.device), Default::default());
            })),
            Step::Save(path, ticket) => {
                let ((octree, facts), mut pages) = (self.cloud.shown(), Readback::new(&self.device));
                octree.ask_all().into_iter().try_for_each(|part| pages.ask(recorder, 0, (), &vec![part]))?;
                self.saves.push(Save {
                    path,
                    ticket,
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

    pub(super) fn advance(&mut self, recorder: &mut WgpuRecorder, inbox: &mut Inbox) {
        let post = &inbox.post;
        if std::mem::replace(&mut self.settings, inbox.settings) != inbox.settings {
            self.cloud.change_settings(inbox.settings).unwrap_or_else(|error| post.fail(error));
        }
        let has_orders = !inbox.orders.is_empty();
        inbox.orders.drain(..).for_each(|order| self.take_in(recorder, order).unwrap_or_else(|cause| post.fail(cause)));
        while let Some(step) =
            self.steps.pop_front_if(|step| !matches!(step, Step::Save(..)) || self.cloud.is_settled())
        {
            self.take_step(recorder, step, inbox).unwrap_or_else(|cause| post.fail(cause));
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

    pub(super) fn report(&self) -> Report {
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
