//! Finds the voxels that moving bodies may touch within the next steps.

use crate::volume::voxels::VolumeVoxels;
use avian3d::prelude::{
    Collider, ColliderAabb, ColliderOf, LinearVelocity, RigidBody, SimpleCollider, Sleeping,
};
use bevy::ecs::query::QueryData;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;

/// Ground is built as far ahead as a body moves in this many steps.
const STEPS_AHEAD: f32 = 3.0;

/// The box of the world that a collider of a moving body may reach within the next steps.
pub(super) struct Reach {
    pub collider: Entity,
    pub body: Entity,
    pub min: Vec3,
    pub max: Vec3,
    /// Whether the collider has been added or changed since the last step.
    pub is_new: bool,
    pub is_asleep: bool,
}

#[derive(QueryData)]
struct AttachedCollider {
    entity: Entity,
    shape: Ref<'static, Collider>,
    aabb: &'static ColliderAabb,
    attachment: &'static ColliderOf,
}

/// The colliders of dynamic and kinematic bodies.
#[derive(SystemParam)]
pub(super) struct MovingColliders<'w, 's> {
    colliders: Query<'w, 's, AttachedCollider>,
    bodies: Query<'w, 's, (&'static RigidBody, &'static LinearVelocity, Has<Sleeping>)>,
    transforms: TransformHelper<'w, 's>,
    time: Res<'w, Time>,
}

impl MovingColliders<'_, '_> {
    /// The reach of each of them, where that is finite.
    pub fn reaches(&self) -> Vec<Reach> {
        let mut reaches = Vec::new();
        for collider in &self.colliders {
            let body = collider.attachment.body;
            let Ok((kind, velocity, is_asleep)) = self.bodies.get(body) else {
                continue;
            };
            if kind.is_static() {
                continue;
            }

            let aabb = self.current_aabb(&collider);
            let travel = velocity.0 * self.time.delta_secs() * STEPS_AHEAD;
            let min = aabb.min + travel.min(Vec3::ZERO);
            let max = aabb.max + travel.max(Vec3::ZERO);
            if min.is_finite() && max.is_finite() {
                reaches.push(Reach {
                    collider: collider.entity,
                    body,
                    min,
                    max,
                    is_new: collider.shape.is_changed(),
                    is_asleep,
                });
            }
        }
        reaches
    }

    /// Avian measures a new collider within its first step, which a fast body would spend inside
    /// the ground. So such a one is measured here.
    fn current_aabb(&self, collider: &AttachedColliderItem) -> ColliderAabb {
        if collider.shape.is_changed()
            && let Ok(transform) = self.transforms.compute_global_transform(collider.entity)
        {
            let position = transform.translation();
            return collider.shape.aabb(position, transform.rotation());
        }
        *collider.aabb
    }
}

/// A box of voxels, with both ends included.
pub(super) struct VoxelRange {
    pub first: IVec3,
    pub last: IVec3,
}

impl VoxelRange {
    /// The voxels of a volume that lie within `margin` voxels of the world's box from `min` to
    /// `max`.
    pub fn around(voxels: &VolumeVoxels, min: Vec3, max: Vec3, margin: f32) -> Self {
        let mut low = Vec3::MAX;
        let mut high = Vec3::MIN;
        for index in 0..8 {
            let is_high = BVec3::new(index & 1 != 0, index & 2 != 0, index & 4 != 0);
            let corner = voxels.to_voxels(Vec3::select(is_high, max, min));
            low = low.min(corner);
            high = high.max(corner);
        }
        let first = (low - margin).floor().as_ivec3();
        let last = (high + margin).floor().as_ivec3();

        let columns = voxels.columns();
        let heights = voxels.heights();
        let volume_first = IVec3::new(columns.min.x, heights.start, columns.min.y);
        let volume_end = IVec3::new(columns.end.x, heights.end, columns.end.y);
        Self {
            first: first.clamp(volume_first, volume_end),
            last: last.clamp(volume_first - 1, volume_end - 1),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.first.cmpgt(self.last).any()
    }
}
