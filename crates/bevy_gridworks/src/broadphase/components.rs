//! The broad phase's inputs.

use crate::core::buffer_component::BufferComponent;
use crate::core::gpu_slice::{GpuBuffer, GpuCount, GpuIndirect, GpuSlice};
use crate::core::job::Job;
use bevy::prelude::*;
use gridworks_broadphase::PairSummary;
use serde::{Deserialize, Serialize};

/// Enters an entity in the broad phase. It follows the entity's `GlobalTransform`.
///
/// ```
/// # use bevy_gridworks::prelude::*;
/// const BULLETS: u32 = 1 << 1;
/// let bullet = BroadphaseBox::sphere(0.1).with_layers(BULLETS, !BULLETS);
/// let wall = BroadphaseBox::fitted().with_static(true);
/// ```
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect, Serialize, Deserialize)]
#[reflect(Component, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[require(Transform, HasSlot)]
#[type_path = "bevy_gridworks::broadphase::shapes"]
pub struct BroadphaseBox {
    /// The shape, in the entity's space.
    pub shape: BodyShape,
    /// The centre of the shape, in the entity's space.
    pub center: Vec3,
    /// A distance that is added on every side, in the world's units.
    pub margin: f32,
    /// A bit for each layer that the body is in.
    pub layers: u32,
    /// The layers that the body pairs with. Each of a pair must be in the other's mask.
    pub mask: u32,
    /// Two static bodies are no pair, and are never compared. One may still be moved.
    pub is_static: bool,
    /// Whether the axis-aligned box in the world around the shape and its sweep stands in for them.
    /// That is quicker for a body that is turned or swept, but gives pairs that do not touch.
    pub is_bounds_only: bool,
}

/// What is tested of a [`BroadphaseBox`].
#[derive(Clone, Copy, Debug, PartialEq, Reflect, Serialize, Deserialize)]
#[non_exhaustive]
pub enum BodyShape {
    /// A box with these sides, which may be infinite. It turns and scales with the entity.
    Box(Vec3),
    /// A sphere of this radius, or in 2D a circle. The radius takes the entity's largest scale.
    Sphere(f32),
    /// The box around the entity's mesh or sprite, which turns with the entity. It pairs with
    /// nothing until that has loaded.
    Fitted,
    /// All within a radius of a line along the entity's y axis, as Bevy's capsules are.
    Capsule {
        /// It takes the larger of the entity's scales in x and z.
        radius: f32,
        /// The length of the line, without the round ends.
        length: f32,
    },
}

/// Moves a [`BroadphaseBox`] along the path that it is about to take, so that a fast body misses
/// nothing. It pairs with what it touches on the way, and
/// [`Overlaps::contacts`](super::Overlaps::contacts) says when.
///
/// All sweeps start at the same moment, so two bodies whose paths cross at different times are no
/// pair.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_gridworks::prelude::*;
/// fn fire(mut commands: Commands) {
///     let sweep = BroadphaseSweep {
///         velocity: Vec3::X * 300.0,
///         ..default()
///     };
///     commands.spawn((BroadphaseBox::sphere(0.1), sweep));
/// }
/// ```
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect, Serialize, Deserialize)]
#[reflect(Component, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[type_path = "bevy_gridworks::broadphase::shapes"]
pub struct BroadphaseSweep {
    /// The body's velocity in the world.
    pub velocity: Vec3,
    /// How far ahead to look. Below zero, the sweep starts where the body was that long ago.
    pub seconds: f32,
}

/// Makes a body a trigger, whose observers hear of each body that enters it or leaves it.
///
/// Once an app has had a trigger, only pairs with a trigger have
/// [`OverlapStarted`](super::OverlapStarted) and [`OverlapEnded`](super::OverlapEnded) messages,
/// unless [`reports_all_pairs`](super::BroadphaseSettings::reports_all_pairs) is set.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_gridworks::prelude::*;
/// fn spawn_zone(mut commands: Commands) {
///     commands
///         .spawn((BroadphaseBox::sphere(20.0), BroadphaseTrigger))
///         .observe(|entered: On<TriggerEntered>| println!("{} has come in", entered.other));
/// }
/// ```
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Reflect, Serialize, Deserialize)]
#[reflect(Component, Default, Serialize, Deserialize)]
#[type_path = "bevy_gridworks::broadphase"]
pub struct BroadphaseTrigger;

impl Default for BroadphaseSweep {
    fn default() -> Self {
        Self {
            velocity: Vec3::ZERO,
            seconds: 1.0 / 60.0,
        }
    }
}

impl Default for BroadphaseBox {
    fn default() -> Self {
        Self::cube(1.0)
    }
}

impl From<BodyShape> for BroadphaseBox {
    fn from(shape: BodyShape) -> Self {
        Self {
            shape,
            center: Vec3::ZERO,
            margin: 0.0,
            layers: 1,
            mask: u32::MAX,
            is_static: false,
            is_bounds_only: false,
        }
    }
}

impl BroadphaseBox {
    /// A box around the entity's origin, in the first layer, that pairs with all.
    pub fn new(size: Vec3) -> Self {
        BodyShape::Box(size).into()
    }

    /// A cube around the entity's origin, in the first layer, that pairs with all.
    pub fn cube(side: f32) -> Self {
        Self::new(Vec3::splat(side))
    }

    /// A sphere, or in 2D a circle, in the first layer, that pairs with all.
    pub fn sphere(radius: f32) -> Self {
        BodyShape::Sphere(radius).into()
    }

    /// A capsule along the entity's y axis, in the first layer, that pairs with all. Its `length`
    /// does not include the round ends.
    pub fn capsule(radius: f32, length: f32) -> Self {
        BodyShape::Capsule { radius, length }.into()
    }

    /// A box around the entity's mesh or sprite, in the first layer, that pairs with all.
    pub fn fitted() -> Self {
        BodyShape::Fitted.into()
    }

    /// Sets the layers that the body is in, and the `mask` of those that it pairs with.
    pub fn with_layers(self, layers: u32, mask: u32) -> Self {
        Self {
            layers,
            mask,
            ..self
        }
    }

    /// Grows the body on every side by `margin`, in the world's units.
    pub fn with_margin(self, margin: f32) -> Self {
        Self { margin, ..self }
    }

    /// Sets whether the body is static. Two static bodies are no pair.
    pub fn with_static(self, is_static: bool) -> Self {
        Self { is_static, ..self }
    }

    /// Sets whether only the axis-aligned box around the shape and its sweep is tested.
    pub fn with_bounds_only(self, is_bounds_only: bool) -> Self {
        Self {
            is_bounds_only,
            ..self
        }
    }
}

/// Keeps an entity in its slot while it is disabled or has no box, so that a pair of entities is
/// always the same pair of slots.
#[derive(Component, Default)]
pub(super) struct HasSlot;

/// Finds the pairs of boxes in a GPU buffer in every frame, and leaves them on the GPU.
///
/// It runs at [`BroadphaseSystems::SearchBuffers`](super::BroadphaseSystems::SearchBuffers), and
/// its boxes have nothing to do with entities. All buffers need `BufferUsages::STORAGE`. Boxes and
/// pairs that are left out are reported a few frames later.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy::render::render_resource::{BufferDescriptor, BufferUsages};
/// # use bevy::render::renderer::RenderDevice;
/// use bevy_gridworks::broadphase::{Aabb, BufferSearch, PairSummary};
///
/// fn spawn(mut commands: Commands, device: Res<RenderDevice>) {
///     let storage = |bytes: usize| {
///         device.create_buffer(&BufferDescriptor {
///             label: None,
///             size: bytes as u64,
///             usage: BufferUsages::STORAGE,
///             mapped_at_creation: false,
///         })
///     };
///     let boxes = storage(1000 * size_of::<Aabb>());
///     let pairs = storage(8000 * size_of::<UVec2>());
///     let summary = storage(size_of::<PairSummary>());
///     commands.spawn(BufferSearch::new(boxes, 1000, pairs, summary));
/// }
/// ```
#[derive(Component, Clone, Debug)]
pub struct BufferSearch {
    /// An [`Aabb`](super::Aabb) for each body, which is six `f32`. Its count is that of the bodies.
    pub boxes: GpuSlice,
    /// The [`BodyFilter`](super::BodyFilter) of each body, which may lie in the boxes' buffer. Its
    /// own count is not read. Without filters, all bodies are moving boxes that pair with all.
    pub filters: Option<GpuSlice>,
    /// Takes the pairs of indices as `vec2<u32>`, lower first, in no fixed order.
    pub pairs: GpuBuffer,
    /// Takes a [`PairSummary`], which says whether all pairs fitted and how many there are.
    pub summary: GpuBuffer,
    /// Takes the arguments with which to dispatch or draw over the pairs.
    pub indirect: Option<GpuIndirect>,
}

impl BufferSearch {
    /// A search of `count` packed boxes, in which all pair with all.
    pub fn new(
        boxes: impl Into<GpuBuffer>,
        count: impl Into<GpuCount>,
        pairs: impl Into<GpuBuffer>,
        summary: impl Into<GpuBuffer>,
    ) -> Self {
        Self::from_slice(GpuSlice::new(boxes).with_count(count), pairs, summary)
    }

    /// A search of the boxes in a slice, in which all pair with all.
    pub fn from_slice(
        boxes: GpuSlice,
        pairs: impl Into<GpuBuffer>,
        summary: impl Into<GpuBuffer>,
    ) -> Self {
        Self {
            boxes,
            filters: None,
            pairs: pairs.into(),
            summary: summary.into(),
            indirect: None,
        }
    }

    /// Gives each body its layers, mask, radius and static flag.
    pub fn with_filters(mut self, filters: impl Into<GpuSlice>) -> Self {
        self.filters = Some(filters.into());
        self
    }

    /// Asks for the arguments with which to dispatch or draw over the pairs.
    pub fn with_indirect(mut self, indirect: GpuIndirect) -> Self {
        self.indirect = Some(indirect);
        self
    }

    /// The count of the pairs in the buffer, for a job that has an item for each.
    pub fn pair_count(&self) -> GpuCount {
        GpuCount::stored(self.summary.clone(), PairSummary::PAIR_COUNT_OFFSET)
    }
}

impl BufferComponent for BufferSearch {
    const JOB: Job = Job::Broadphase;
    const NAME: &'static str = "`BufferSearch`";

    fn has_raw_buffer(&self) -> bool {
        self.boxes.has_raw_buffer()
            || self.filters.as_ref().is_some_and(GpuSlice::has_raw_buffer)
            || self.pairs.is_raw()
            || self.summary.is_raw()
            || self
                .indirect
                .as_ref()
                .is_some_and(GpuIndirect::has_raw_buffer)
    }
}
