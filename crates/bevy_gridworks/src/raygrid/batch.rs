//! Many rays at once: [`RayBatch`] with its hits, and [`BufferRays`].

use super::components::{RayHit, RayLayers};
use super::filters::{BackFaces, RayFilter};
use super::scene::RayScene;
use crate::core::buffer_component::BufferComponent;
use crate::core::gpu_slice::{GpuBuffer, GpuCount, GpuIndirect, GpuSlice};
use crate::core::job::Job;
use bevy::prelude::*;
use serde::{Deserialize, Serialize};
use std::fmt;
use std::ops::RangeInclusive;

/// Rays in world space. They are cast in each frame in which they or the targets change, and their
/// hits go to the entity's [`RayBatchHits`].
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_gridworks::prelude::*;
/// fn spawn(mut commands: Commands) {
///     let rays = [Dir3::X, Dir3::Z].map(|direction| Ray3d::new(Vec3::Y, direction));
///     commands.spawn(RayBatch {
///         range: 0.0..=100.0,
///         ..RayBatch::new(rays)
///     });
/// }
///
/// fn report(batch: Single<&RayBatchHits>) {
///     for hit in batch.hits.iter().flatten() {
///         println!("{} is {} away", hit.entity, hit.distance);
///     }
/// }
/// ```
#[derive(Component, Clone, Debug, PartialEq, Reflect, Serialize, Deserialize)]
#[reflect(Component, Default, Serialize, Deserialize)]
#[require(RayBatchHits)]
#[type_path = "bevy_gridworks::raygrid::batches"]
pub struct RayBatch {
    /// The rays to cast. One that is not finite is reported, and hits nothing.
    pub rays: Vec<Ray3d>,
    /// Only hits at these distances count.
    pub range: RangeInclusive<f32>,
    /// Only targets that are in one of these layers count.
    pub layers: RayLayers,
    /// Whether each ray takes the hit that is found first, and not the nearest. That is enough for
    /// lines of sight, and quicker.
    pub any_hit: bool,
    /// Whether triangles are hit from behind.
    #[reflect(default)]
    #[serde(default)]
    pub back_faces: BackFaces,
    /// What each ray may hit, in the order of the rays. Rays beyond its end have no filter.
    #[entities]
    #[reflect(default)]
    #[serde(default)]
    pub filters: Vec<RayFilter>,
}

impl RayBatch {
    /// A batch that looks for the nearest hits, at any distance and in all layers.
    pub fn new(rays: impl IntoIterator<Item = Ray3d>) -> Self {
        Self {
            rays: rays.into_iter().collect(),
            range: 0.0..=f32::INFINITY,
            layers: RayLayers::ALL,
            any_hit: false,
            back_faces: BackFaces::Hit,
            filters: Vec::new(),
        }
    }

    /// Adds a ray that has a filter.
    pub fn push(&mut self, ray: Ray3d, filter: RayFilter) {
        self.filters.resize(self.rays.len(), RayFilter::default());
        self.filters.push(filter);
        self.rays.push(ray);
    }

    /// Removes all rays and their filters.
    pub fn clear(&mut self) {
        self.rays.clear();
        self.filters.clear();
    }
}

impl Default for RayBatch {
    fn default() -> Self {
        Self::new([])
    }
}

/// The latest result of a [`RayBatch`].
///
/// Two results may arrive in one frame. An observer of `On<Insert, RayBatchHits>` gets every one.
#[derive(Component, Clone, Default, Reflect, Serialize, Deserialize)]
#[reflect(Component, Default, Serialize, Deserialize)]
#[non_exhaustive]
#[type_path = "bevy_gridworks::raygrid::batches"]
pub struct RayBatchHits {
    /// The `FrameCount` of the frame whose rays and targets it describes, or `None` before the
    /// first result.
    pub frame: Option<u32>,
    /// The hit of each ray of that frame, in the order of the rays.
    pub hits: Vec<Option<RayHit>>,
    /// The targets of that frame, for the surfaces of the hits.
    #[reflect(ignore)]
    #[serde(skip)]
    pub(super) scene: RayScene,
}

impl PartialEq for RayBatchHits {
    fn eq(&self, other: &Self) -> bool {
        self.frame == other.frame && self.hits == other.hits
    }
}

impl fmt::Debug for RayBatchHits {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter
            .debug_struct("RayBatchHits")
            .field("frame", &self.frame)
            .field("hits", &self.hits)
            .finish_non_exhaustive()
    }
}

/// Casts rays in every frame, without them or their hits leaving the GPU. That happens in
/// [`RayGridSystems::CastBuffers`](super::RayGridSystems::CastBuffers).
///
/// All buffers need `BufferUsages::STORAGE`. Rays that a stored count asks for beyond its maximum
/// are left out, and reported a few frames later.
///
/// ```
/// # use bevy::prelude::*;
/// use bevy::render::render_resource::{BufferDescriptor, BufferUsages};
/// use bevy::render::renderer::RenderDevice;
/// use bevy_gridworks::raygrid::{BufferRays, Outcome, Ray};
///
/// fn spawn(mut commands: Commands, device: Res<RenderDevice>) {
///     let [rays, hits] = [size_of::<Ray>(), size_of::<Outcome>()].map(|item_bytes| {
///         device.create_buffer(&BufferDescriptor {
///             label: None,
///             size: 1000 * item_bytes as u64,
///             usage: BufferUsages::STORAGE,
///             mapped_at_creation: false,
///         })
///     });
///     commands.spawn(BufferRays::new(rays, hits, 1000));
/// }
/// ```
#[derive(Component, Clone, Debug)]
pub struct BufferRays {
    /// Holds a [`Ray`](super::Ray) for each ray, which is a `RayGridRay` in WGSL. They are read
    /// fastest if the offset and the stride are multiples of 16 bytes.
    pub rays: GpuSlice,
    /// Takes an [`Outcome`](super::Outcome) for each ray, which is a `RayGridHit` in WGSL. Its
    /// instance is an index into [`RayScene::entities`](super::RayScene::entities).
    ///
    /// It needs room for as many as there can be rays. Those past the count are left as they were.
    pub hits: GpuBuffer,
    /// Takes the arguments with which to dispatch or draw over the outcomes, misses included.
    pub indirect: Option<GpuIndirect>,
    /// Only targets that are in one of these layers count.
    pub layers: RayLayers,
    /// Whether each ray takes the hit that is found first, and not the nearest.
    pub any_hit: bool,
    /// Whether triangles are hit from behind.
    pub back_faces: BackFaces,
    /// Holds a [`BufferRayFilter`](super::BufferRayFilter) for each ray: a `u32` of layers, and one
    /// for the entity that the ray ignores with its descendants. That is the entity's `index_u32`,
    /// or [`NO_OWNER`](super::NO_OWNER).
    ///
    /// It needs room for as many as there can be rays, and its own count is not read.
    pub filters: Option<GpuSlice>,
}

impl BufferRays {
    /// A cast of `count` packed rays that looks for the nearest hits in all layers.
    pub fn new(
        rays: impl Into<GpuBuffer>,
        hits: impl Into<GpuBuffer>,
        count: impl Into<GpuCount>,
    ) -> Self {
        Self::from_slice(GpuSlice::new(rays).with_count(count), hits)
    }

    /// A cast of the rays in a slice that looks for the nearest hits in all layers.
    pub fn from_slice(rays: GpuSlice, hits: impl Into<GpuBuffer>) -> Self {
        Self {
            rays,
            hits: hits.into(),
            indirect: None,
            layers: RayLayers::ALL,
            any_hit: false,
            back_faces: BackFaces::Hit,
            filters: None,
        }
    }

    /// Gives each ray its layers and an entity to ignore.
    pub fn with_filters(mut self, filters: GpuSlice) -> Self {
        self.filters = Some(filters);
        self
    }

    /// Asks for the arguments with which to dispatch or draw over the outcomes.
    pub fn with_indirect(mut self, indirect: GpuIndirect) -> Self {
        self.indirect = Some(indirect);
        self
    }
}

impl BufferComponent for BufferRays {
    const JOB: Job = Job::RayGrid;
    const NAME: &'static str = "`BufferRays`";

    fn has_raw_buffer(&self) -> bool {
        self.rays.has_raw_buffer()
            || self.hits.is_raw()
            || self.filters.as_ref().is_some_and(GpuSlice::has_raw_buffer)
            || self
                .indirect
                .as_ref()
                .is_some_and(GpuIndirect::has_raw_buffer)
    }
}
