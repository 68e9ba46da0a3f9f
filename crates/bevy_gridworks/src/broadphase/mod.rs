//! Every pair of entities whose boxes overlap or touch.

mod node;
mod search;

use crate::shared::{Mailbox, add_frame_pass, add_job, share};
use crate::{Job, RunOn};
use bevy::prelude::*;
use gridworks_broadphase::{Aabb, DEFAULT_MAX_PAIRS};
use search::{Answer, Snapshot};
use serde::{Deserialize, Serialize};

/// Keeps [`Overlaps`] up to date with every [`BroadphaseBox`]. A frame in which no box changes costs no search.
///
/// Under `MinimalPlugins`, add `TransformPlugin` too.
#[derive(Default)]
pub struct BroadphasePlugin;

impl Plugin for BroadphasePlugin {
    fn build(&self, app: &mut App) {
        add_job(app, Job::Broadphase);
        share::<Mailbox<Answer>>(app)
            .init_resource::<Mailbox<Snapshot>>()
            .init_resource::<BroadphaseSettings>()
            .init_resource::<Overlaps>()
            .configure_sets(PostUpdate, BroadphaseSystems::Search.after(TransformSystems::Propagate))
            .add_systems(PreUpdate, search::receive_pairs.in_set(BroadphaseSystems::Receive))
            .add_systems(PostUpdate, search::search.in_set(BroadphaseSystems::Search));
        if let Some(render_app) = add_frame_pass::<node::Searches, _>(app, node::search_pairs) {
            render_app.init_resource::<node::Waiting>().add_systems(ExtractSchedule, node::extract_boxes);
        }
    }
}

/// Where the broad phase runs in a frame.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BroadphaseSystems {
    /// In `PreUpdate`: pairs from the GPU reach [`Overlaps`].
    Receive,
    /// In `PostUpdate`, after transforms propagate: takes the boxes, and on the CPU finds their pairs at once.
    Search,
}

/// How pairs are found.
#[derive(Resource, Clone, Debug, PartialEq, Reflect, Serialize, Deserialize)]
#[reflect(Resource, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct BroadphaseSettings {
    /// Where the search runs.
    pub run_on: RunOn,
    /// With more pairs than this, a search stops with an error and [`Overlaps`] stays as it was.
    pub max_pairs: u32,
}

impl Default for BroadphaseSettings {
    fn default() -> Self {
        Self { run_on: RunOn::default(), max_pairs: DEFAULT_MAX_PAIRS }
    }
}

/// A box in its entity's space. What is tested is the axis-aligned box around it in the world.
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect, Serialize, Deserialize)]
#[reflect(Component, Default, Serialize, Deserialize)]
#[require(Transform)]
pub struct BroadphaseBox {
    /// Its middle.
    pub center: Vec3,
    /// Half of each side, which may be infinite.
    pub half_size: Vec3,
}

impl Default for BroadphaseBox {
    fn default() -> Self {
        Self::cube(1.0)
    }
}

impl BroadphaseBox {
    /// A box around the entity's origin.
    pub fn new(size: Vec3) -> Self {
        Self { center: Vec3::ZERO, half_size: size / 2.0 }
    }

    /// A cube around the entity's origin.
    pub fn cube(side: f32) -> Self {
        Self::new(Vec3::splat(side))
    }

    fn in_world(&self, transform: &GlobalTransform) -> Aabb {
        let reach_along = |axis: usize| {
            let share = transform.affine().matrix3.col(axis).abs();
            // Zero times an infinite side would be a NaN.
            Vec3A::select(share.cmpeq(Vec3A::ZERO), Vec3A::ZERO, share * self.half_size[axis])
        };
        let (center, reach) =
            (transform.affine().transform_point3a(self.center.into()), (0..3).map(reach_along).sum::<Vec3A>());
        Aabb { min: (center - reach).into(), max: (center + reach).into() }
    }
}

/// The latest pairs. Each comes once, and their order is the same on every back end.
#[derive(Resource, Clone, Debug, Default, PartialEq, Reflect, Serialize, Deserialize)]
#[reflect(Resource, Default, Serialize, Deserialize)]
pub struct Overlaps {
    frame: Option<u32>,
    pairs: Vec<(Entity, Entity)>,
}

impl Overlaps {
    /// The `FrameCount` of the frame whose boxes they describe, or `None` before the first result.
    pub fn frame(&self) -> Option<u32> {
        self.frame
    }

    /// The entities as they were in that frame. Some may have been despawned since.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (Entity, Entity)> {
        self.pairs.iter().copied()
    }

    /// How many pairs there are.
    pub fn len(&self) -> usize {
        self.pairs.len()
    }

    /// Whether nothing overlaps.
    pub fn is_empty(&self) -> bool {
        self.pairs.is_empty()
    }
}
