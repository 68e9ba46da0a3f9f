//! One ray at meshes, voxel worlds and broad-phase bodies together. Start at [`WorldCast`].

#[cfg(feature = "broadphase")]
use crate::broadphase::queries::BroadphaseQuery;
#[cfg(feature = "raygrid")]
use crate::raygrid::{
    cast::RayGridCast,
    components::{RayHit, RayLayers},
};
#[cfg(feature = "volume")]
use crate::volume::voxels::{VolumeHit, VolumeVoxels};
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use serde::{Deserialize, Serialize};

/// A ray for a [`WorldCast`], and what it may hit. A `Ray3d` converts into one that may hit
/// anything.
#[derive(Clone, Copy, Debug, PartialEq, Reflect, Serialize, Deserialize)]
#[reflect(Default, Serialize, Deserialize)]
#[non_exhaustive]
#[type_path = "bevy_gridworks"]
pub struct WorldRay {
    /// The ray, in world space.
    pub ray: Ray3d,
    /// The greatest distance of a hit.
    pub max_distance: f32,
    /// Only meshes whose `RayLayers` have one of these bits count.
    pub mesh_layers: u32,
    /// Only bodies whose layers have one of these bits count.
    pub body_layers: u32,
    /// Neither this entity nor its descendants count.
    pub ignored: Option<Entity>,
}

impl WorldRay {
    /// A ray without an end that may hit anything.
    pub fn new(ray: Ray3d) -> Self {
        Self {
            ray,
            max_distance: f32::INFINITY,
            mesh_layers: u32::MAX,
            body_layers: u32::MAX,
            ignored: None,
        }
    }

    /// Sets the greatest distance of a hit.
    pub fn within(mut self, max_distance: f32) -> Self {
        self.max_distance = max_distance;
        self
    }

    /// Narrows the ray to the meshes whose `RayLayers` have one of the bits of `layers`.
    pub fn in_mesh_layers(mut self, layers: u32) -> Self {
        self.mesh_layers = layers;
        self
    }

    /// Narrows the ray to the bodies whose layers have one of the bits of `layers`.
    pub fn in_body_layers(mut self, layers: u32) -> Self {
        self.body_layers = layers;
        self
    }

    /// Lets the ray pass `entity` and its descendants, such as the character that casts it.
    pub fn ignoring(mut self, entity: Entity) -> Self {
        self.ignored = Some(entity);
        self
    }
}

impl Default for WorldRay {
    fn default() -> Self {
        Self::new(Ray3d::new(Vec3::ZERO, Dir3::NEG_Z))
    }
}

impl From<Ray3d> for WorldRay {
    fn from(ray: Ray3d) -> Self {
        Self::new(ray)
    }
}

/// Where the ray of a [`WorldCast`] has met something.
#[derive(Clone, Copy, Debug, PartialEq, Reflect)]
#[non_exhaustive]
#[type_path = "bevy_gridworks"]
pub struct WorldHit {
    /// The entity of the mesh, the voxel world or the body.
    pub entity: Entity,
    /// How far the hit is from the ray's origin. It is 0 if that lies within a voxel or a body.
    pub distance: f32,
    /// Where the hit is, in world space.
    pub point: Vec3,
    /// The unit normal of the surface. Within a voxel or a body, it points back along the ray.
    pub normal: Vec3,
    /// What kind of thing was hit, with all that its own job says of the hit.
    pub target: WorldTarget,
}

/// What a [`WorldHit`] lies on. Each kind needs the cargo feature of its job.
#[derive(Clone, Copy, Debug, PartialEq, Reflect)]
#[non_exhaustive]
#[type_path = "bevy_gridworks"]
pub enum WorldTarget {
    /// A triangle of a ray target.
    #[cfg(feature = "raygrid")]
    Mesh(RayHit),
    /// A solid voxel of a voxel world.
    #[cfg(feature = "volume")]
    Voxel(VolumeHit),
    /// A body of the broad phase.
    #[cfg(feature = "broadphase")]
    Body,
}

/// Casts a ray at the meshes, the voxel worlds and the broad phase's bodies, and gives the nearest
/// hit of all. It asks whichever of those three plugins the app has, on the calling thread.
///
/// It reads every `VolumeVoxels`, so a system that also edits one needs a `ParamSet`.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_gridworks::prelude::*;
/// fn aim(world: WorldCast, camera: Single<(Entity, &GlobalTransform), With<Camera>>) {
///     let (player, eye) = *camera;
///     let ray = WorldRay::new(Ray3d::new(eye.translation(), eye.forward()));
///     if let Some(hit) = world.nearest(ray.within(50.0).ignoring(player)) {
///         info!("{} at {}", hit.entity, hit.point);
///     }
/// }
/// ```
#[derive(SystemParam)]
pub struct WorldCast<'w, 's> {
    #[cfg(feature = "raygrid")]
    meshes: Option<RayGridCast<'w>>,
    #[cfg(feature = "volume")]
    volumes: Query<'w, 's, (Entity, &'static VolumeVoxels)>,
    #[cfg(feature = "broadphase")]
    bodies: Option<BroadphaseQuery<'w>>,
    #[cfg(any(feature = "volume", feature = "broadphase"))]
    parents: Query<'w, 's, &'static ChildOf>,
    /// With meshes alone, nothing else has the second lifetime.
    #[cfg(not(any(feature = "volume", feature = "broadphase")))]
    _state: Local<'s, ()>,
}

impl WorldCast<'_, '_> {
    /// The nearest hit of `ray`. At one distance, a mesh comes before a voxel, and that before a
    /// body. A ray that is not finite hits nothing.
    pub fn nearest(&self, ray: impl Into<WorldRay>) -> Option<WorldHit> {
        self.nearest_filtered(ray, |_| true)
    }

    /// What [`Self::nearest`] gives, among the entities that pass `filter`.
    pub fn nearest_filtered(
        &self,
        ray: impl Into<WorldRay>,
        filter: impl Fn(Entity) -> bool,
    ) -> Option<WorldHit> {
        let mut search = Search {
            ray: ray.into(),
            nearest: None,
        };
        #[cfg(feature = "raygrid")]
        self.search_meshes(&mut search, &filter);
        #[cfg(feature = "volume")]
        self.search_volumes(&mut search, &filter);
        #[cfg(feature = "broadphase")]
        self.search_bodies(&mut search, &filter);
        search.nearest
    }

    #[cfg(feature = "raygrid")]
    fn search_meshes(&self, search: &mut Search, filter: impl Fn(Entity) -> bool) {
        let Some(meshes) = &self.meshes else {
            return;
        };
        let ray = search.ray;
        let in_range = meshes.within(0.0..=ray.max_distance);
        let mut casting = in_range.in_layers(RayLayers(ray.mesh_layers));
        if let Some(ignored) = ray.ignored {
            casting = casting.ignoring(ignored);
        }
        if let Some(hit) = casting.filter(filter).nearest(ray.ray) {
            search.offer(hit.entity, hit.distance, hit.normal, WorldTarget::Mesh(hit));
        }
    }

    #[cfg(feature = "volume")]
    fn search_volumes(&self, search: &mut Search, filter: impl Fn(Entity) -> bool) {
        for (entity, voxels) in &self.volumes {
            let ray = search.ray;
            if self.is_ignored(entity, &ray) || !filter(entity) {
                continue;
            }
            if let Some(hit) = voxels.cast_ray(ray.ray, ray.max_distance) {
                let normal = hit.normal.normalize_or(-*ray.ray.direction);
                search.offer(entity, hit.distance, normal, WorldTarget::Voxel(hit));
            }
        }
    }

    #[cfg(feature = "broadphase")]
    fn search_bodies(&self, search: &mut Search, filter: impl Fn(Entity) -> bool) {
        let Some(bodies) = &self.bodies else {
            return;
        };
        let ray = search.ray;
        let counts = |entity| !self.is_ignored(entity, &ray) && filter(entity);
        if let Some(hit) = bodies.cast_ray(ray.ray, ray.max_distance, ray.body_layers, counts) {
            search.offer(hit.entity, hit.distance, hit.normal, WorldTarget::Body);
        }
    }

    #[cfg(any(feature = "volume", feature = "broadphase"))]
    fn is_ignored(&self, entity: Entity, ray: &WorldRay) -> bool {
        let Some(ignored) = ray.ignored else {
            return false;
        };
        let mut ancestors = self.parents.iter_ancestors(entity);
        entity == ignored || ancestors.any(|ancestor| ancestor == ignored)
    }
}

/// A ray whose range ends at its nearest hit so far.
struct Search {
    ray: WorldRay,
    nearest: Option<WorldHit>,
}

impl Search {
    /// Takes a hit if it is nearer than all before it.
    fn offer(&mut self, entity: Entity, distance: f32, normal: Vec3, target: WorldTarget) {
        if self.nearest.is_none() || distance < self.ray.max_distance {
            self.ray.max_distance = distance;
            self.nearest = Some(WorldHit {
                entity,
                distance,
                point: self.ray.ray.get_point(distance),
                normal,
                target,
            });
        }
    }
}
