//! Avian colliders for the parts of a volume that bodies are near.

use super::VolumeVoxels;
use crate::Job;
use crate::shared::Reports;
use avian3d::parry::shape::{SharedShape, Voxels};
use avian3d::prelude::{
    Collider, ColliderAabb, ColliderOf, LinearVelocity, PhysicsSystems, Position, RigidBody, Rotation, Sleeping,
    WakeBody,
};
use bevy::ecs::entity::EntityHashMap;
use bevy::ecs::{intern::Interned, schedule::ScheduleLabel};
use bevy::math::Affine3A;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use rayon::prelude::*;

/// In voxels. A block is built within the step, so that no body can outrun it, and so has to be small.
const BLOCK_SIDE: i32 = 16;
/// Blocks are built as far ahead as a body moves in this many steps.
const STEPS_AHEAD: f32 = 3.0;
/// A block is dropped once no body has been near for this many steps.
const IDLE_STEPS: u64 = 128;
/// Around one collider.
const MAX_BLOCKS: i64 = 1 << 15;

/// Gives the solid voxels near each dynamic or kinematic body static colliders, which follow edits. Add it with Avian's plugins.
pub struct VolumeCollidersPlugin(Interned<dyn ScheduleLabel>);

impl VolumeCollidersPlugin {
    /// For the schedule that `PhysicsPlugins::new` was given.
    pub fn new(schedule: impl ScheduleLabel) -> Self {
        Self(schedule.intern())
    }
}

impl Default for VolumeCollidersPlugin {
    fn default() -> Self {
        Self::new(FixedPostUpdate)
    }
}

impl Plugin for VolumeCollidersPlugin {
    fn build(&self, app: &mut App) {
        app.add_systems(self.0, update_colliders.before(PhysicsSystems::First));
    }
}

/// Marks the static bodies that stand for a volume. Observe its addition to give them friction or layers.
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(Component)]
pub struct VolumeCollider {
    /// The entity of the [`VoxelVolume`](super::VoxelVolume).
    pub volume: Entity,
}

struct Block {
    /// `None` where nothing is solid.
    entity: Option<Entity>,
    built_in: u64,
    needed_in: u64,
}

#[derive(Default)]
struct Blocks {
    built: HashMap<IVec3, Block>,
    /// The place and the revision that they were built for.
    source: (Affine3A, u64),
}

impl Blocks {
    fn drop_where(&mut self, commands: &mut Commands, is_dropped: impl Fn(IVec3, &Block) -> bool) {
        let dropped = self.built.extract_if(|&index, block| is_dropped(index, block));
        dropped.filter_map(|(_, block)| block.entity).for_each(|entity| commands.entity(entity).try_despawn());
    }
}

/// The first and the last block that a box of the world reaches.
fn blocks_within(voxels: &VolumeVoxels, [min, max]: [Vec3; 2]) -> [IVec3; 2] {
    let corner = |i: u32| voxels.to_voxels(Vec3::select(BVec3::new(i & 1 != 0, i & 2 != 0, i & 4 != 0), max, min));
    let (low, high) = (0..8).map(corner).fold((Vec3::MAX, Vec3::MIN), |(low, high), at| (low.min(at), high.max(at)));
    let ([width, depth], heights) = (voxels.size().map(|side| side as i32), voxels.heights());
    let first = (low - 1.0).floor().as_ivec3().max(IVec3::new(0, heights.start, 0));
    let last = (high + 1.0).floor().as_ivec3().min(IVec3::new(width, heights.end, depth) - 1);
    [first, last].map(|voxel| voxel.div_euclid(IVec3::splat(BLOCK_SIDE)))
}

fn block_collider(voxels: &VolumeVoxels, index: IVec3, voxel_size: Vec3) -> Option<Collider> {
    let region = voxels.region(index * BLOCK_SIDE - 1, UVec3::splat(BLOCK_SIDE as u32 + 2)).ok()?;
    let solid = region.voxels().filter(|&(_, id)| voxels.is_solid(id)).map(|(at, _)| at - 1);
    let (own, rim): (Vec<_>, Vec<_>) = solid.partition(|at| at.min_element() >= 0 && at.max_element() < BLOCK_SIDE);
    let mut shape = (!own.is_empty()).then(|| Voxels::new(voxel_size, &own))?;
    if !rim.is_empty() {
        // Without its neighbours, a block's sides would be edges for a sliding body to catch on.
        shape.combine_voxel_states(&mut Voxels::new(voxel_size, &rim), IVec3::ZERO);
    }
    Some(SharedShape::new(shape).into())
}

fn update_colliders(
    mut commands: Commands,
    volumes: Query<(Entity, Ref<VolumeVoxels>)>,
    colliders: Query<(Entity, &ColliderAabb, &ColliderOf), Without<VolumeCollider>>,
    bodies: Query<(&RigidBody, &LinearVelocity, Has<Sleeping>)>,
    time: Res<Time>,
    reports: Res<Reports>,
    mut all: Local<EntityHashMap<Blocks>>,
    mut step: Local<u64>,
) {
    *step += 1;
    let gone = all.extract_if(|&volume, _| volumes.get(volume).ok().is_none_or(|(_, voxels)| voxels.is_added()));
    gone.for_each(|(_, mut blocks)| blocks.drop_where(&mut commands, |_, _| true));

    for (volume, voxels) in &volumes {
        let (blocks, place) = (all.entry(volume).or_default(), voxels.world_from_voxels());
        let (last_place, revision) = std::mem::replace(&mut blocks.source, (place, voxels.revision()));
        let changes = voxels.changes_since(revision).filter(|_| last_place == place);
        blocks.drop_where(&mut commands, |index, block| {
            let (min, end) = (index.xz() * BLOCK_SIDE - 1, (index.xz() + 1) * BLOCK_SIDE + 1);
            block.needed_in + IDLE_STEPS < *step
                || changes.clone().is_none_or(|mut all| all.any(|own| own.meets(min, end)))
        });
        let (voxel_size, rotation, _) = place.to_scale_rotation_translation();
        if !(place.is_finite() && voxel_size.min_element() > 0.0) {
            reports.error(Job::Volume, volume, "it gets no colliders while it is mirrored, flat or not finite");
            continue;
        }

        let mut missing = Vec::new();
        for (collider, aabb, of) in &colliders {
            let Some((_, velocity, is_asleep)) = bodies.get(of.body).ok().filter(|(body, ..)| !body.is_static()) else {
                continue;
            };
            let way = velocity.0 * time.delta_secs() * STEPS_AHEAD;
            let bounds = [aabb.min + way.min(Vec3::ZERO), aabb.max + way.max(Vec3::ZERO)];
            if !(bounds[0].is_finite() && bounds[1].is_finite()) {
                continue;
            }
            let [first, last] = blocks_within(&voxels, bounds);
            let count = (last - first + 1).max(IVec3::ZERO);
            if count.as_i64vec3().element_product() > MAX_BLOCKS {
                let cause = format!("it reaches over {MAX_BLOCKS} blocks of a volume, which therefore lets it through");
                reports.error(Job::Volume, collider, cause);
                continue;
            }
            let mut is_disturbed = false;
            for i in 0..count.element_product() {
                let index = first + IVec3::new(i % count.x, i / count.x % count.y, i / count.x / count.y);
                let new = || {
                    missing.push(index);
                    Block { entity: None, built_in: *step, needed_in: 0 }
                };
                let block = blocks.built.entry(index).or_insert_with(new);
                block.needed_in = *step;
                is_disturbed |= block.built_in == *step;
            }
            // Avian lets a body sleep on when the ground under it goes.
            if is_asleep && is_disturbed {
                commands.queue_silenced(WakeBody(of.body));
            }
        }

        let voxels = &*voxels;
        let build = |&index: &IVec3| Some((index, block_collider(voxels, index, voxel_size)?));
        for (index, collider) in missing.par_iter().filter_map(build).collect::<Vec<_>>() {
            let corner = place.transform_point3((index * BLOCK_SIDE).as_vec3());
            let pose =
                (Transform::from_translation(corner).with_rotation(rotation), Position(corner), Rotation(rotation));
            let entity = Some(commands.spawn((VolumeCollider { volume }, RigidBody::Static, collider, pose)).id());
            blocks.built.insert(index, Block { entity, built_in: *step, needed_in: *step });
        }
    }
}
