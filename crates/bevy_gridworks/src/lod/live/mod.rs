//! Clouds that grow as the game runs.

mod builder;
mod node;
mod track;

pub(super) use node::{Inboxes, Shape, build_live_clouds, extract_live_clouds};
pub(super) use track::{Lives, Report, track_live_clouds};

use crate::shared::Mailbox;
use bevy::math::DVec3;
use bevy::prelude::*;
use bevy::render::render_resource::Buffer;
use gridworks_core::{Bounds, PointCloud, UpAxis};
use gridworks_lod::live::LiveSettings;
use gridworks_lod::{BuildSettings, MAX_POINTS};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// A cloud that takes points as they come, and builds only the nodes that they touch.
///
/// It is placed, styled and picked like a [`VoxelCloud`](super::VoxelCloud). Its methods take effect in order, some
/// frames later. [`VoxelLodSettings::run_on`](super::VoxelLodSettings::run_on) is read once, when it is spawned.
#[derive(Component, Reflect)]
#[reflect(Component, Default)]
#[require(Transform, Visibility)]
pub struct LiveCloud {
    /// An append that would pass this is refused whole, with an error.
    pub max_points: usize,
    /// Opposite corners of where points are expected, read at the start and at each [`Self::clear`].
    ///
    /// The root grows around points outside it, but that builds every node again.
    pub expected: Option<[DVec3; 2]>,
    /// Keeps what [`Self::append`] is given in main memory too, to build it again if the device is lost.
    pub keeps_points: bool,
    #[reflect(ignore)]
    id: LiveId,
    #[reflect(ignore)]
    orders: Mailbox<Order>,
    #[reflect(ignore)]
    order_count: u64,
    #[reflect(ignore)]
    ticket: Ticket,
}

/// Tells a new component from the one that its entity had before.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct LiveId(u64);

impl Default for LiveId {
    fn default() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Relaxed))
    }
}

enum Order {
    Append(PointCloud),
    AppendBuffer(PointBuffer),
    Clear,
    Save(PathBuf, Ticket),
}

/// Each save holds a clone, and the cloud's points are kept while any does, even if its entity is gone.
type Ticket = Arc<()>;

/// Points in GPU buffers of your own, which need `BufferUsages::COPY_SRC`.
///
/// They are copied in this frame's render graph, at [`VoxelLodSystems::Append`](super::VoxelLodSystems::Append).
#[derive(Clone, Debug)]
pub struct PointBuffer {
    /// 16 bytes a point: x, y and z as f32, then a byte each of red, green, blue and class.
    ///
    /// A point that is not finite marks a ray without a return. It is left out, and counted.
    pub records: Buffer,
    /// A u32 for each point, up to 65,535.
    pub intensities: Option<Buffer>,
    /// How many points to take from the start.
    pub count: u32,
    /// Is added to every position, in f64.
    pub origin: DVec3,
    /// The axis that points up.
    pub up: UpAxis,
}

impl PointBuffer {
    /// With y up, no origin and no intensities.
    pub fn new(records: Buffer, count: u32) -> Self {
        Self { records, intensities: None, count, origin: DVec3::ZERO, up: UpAxis::Y }
    }
}

/// Says that a [`LiveCloud::save`] is done. One that fails sends a [`GridworksError`](crate::GridworksError) instead.
#[derive(Message, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct LiveCloudSaved {
    /// The cloud.
    pub entity: Entity,
    /// The file.
    pub path: PathBuf,
}

impl Default for LiveCloud {
    fn default() -> Self {
        Self::capped(MAX_POINTS)
    }
}

impl LiveCloud {
    /// One that takes no more than `max_points`.
    pub fn capped(max_points: usize) -> Self {
        let (id, orders, ticket) = default();
        Self { max_points, expected: None, keeps_points: true, id, orders, order_count: 0, ticket }
    }

    /// Sets [`Self::expected`].
    pub fn expecting(self, corners: [DVec3; 2]) -> Self {
        Self { expected: Some(corners), ..self }
    }

    /// Adds points: a [`PointCloud`], or a `Vec` of positions.
    pub fn append(&mut self, points: impl Into<PointCloud>) {
        self.order(Order::Append(points.into()));
    }

    /// Adds points that stay on the GPU. The cloud must run in the render graph.
    pub fn append_buffer(&mut self, points: PointBuffer) {
        self.order(Order::AppendBuffer(points));
    }

    /// Removes every point.
    pub fn clear(&mut self) {
        self.order(Order::Clear);
    }

    /// Writes all points so far as a `.vlod`, in the background. An old file stays until the new one is whole.
    pub fn save(&mut self, path: impl Into<PathBuf>) {
        self.order(Order::Save(path.into(), self.ticket.clone()));
    }

    pub(super) fn id(&self) -> LiveId {
        self.id
    }

    fn order(&mut self, order: Order) {
        self.orders.post(order);
        self.order_count += 1;
    }

    fn settings(&self, build: BuildSettings) -> LiveSettings {
        let expected = self.expected.and_then(Bounds::around);
        LiveSettings { build, max_points: self.max_points, expected }
    }
}
