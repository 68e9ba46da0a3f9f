//! Keeps static colliders for the blocks of voxels that bodies are near. Start at
//! [`update_colliders`].

use super::components::{StepFindings, VolumeCollider};
use super::reach::{MovingColliders, Reach, VoxelRange};
use super::shapes::{BLOCK_SIDE, block_collider, end_of_rim, start_of_rim};
use crate::core::job::Job;
use crate::core::reports::Reports;
use crate::volume::error::VoxelVolumeError;
use crate::volume::snapshot::Snapshot;
use crate::volume::voxels::VolumeVoxels;
use avian3d::prelude::{Position, RigidBody, Rotation, WakeBody};
use bevy::ecs::entity::EntityHashMap;
use bevy::math::Affine3A;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use rayon::prelude::*;

/// A block is dropped once no body has been near for this many steps.
const IDLE_STEPS: u64 = 128;
/// The most blocks around one collider.
const MAX_BLOCKS: u32 = 1 << 15;
/// Ground is built this many voxels beyond a collider's reach.
const MARGIN: f32 = 1.0;

struct Block {
    /// The static body, or `None` where nothing is solid.
    entity: Option<Entity>,
    built_in_step: u64,
    needed_in_step: u64,
}

impl Block {
    fn despawn(self, commands: &mut Commands) {
        if let Some(entity) = self.entity {
            commands.entity(entity).try_despawn();
        }
    }
}

/// What a collider has found within its reach.
#[derive(Clone, Copy)]
enum Ground {
    /// The reach lies outside the volume.
    Outside,
    /// The reach covers more than [`MAX_BLOCKS`].
    TooLarge,
    /// All blocks were there before this step.
    Old,
    /// Some blocks are built in this step.
    New,
}

/// The blocks of one volume, by their place in its grid of blocks.
struct VolumeBlocks {
    blocks: HashMap<IVec3, Block>,
    /// The blocks that are needed in this step, and have no collider yet.
    unbuilt: Vec<IVec3>,
    /// The voxels that the colliders were built from.
    snapshot: Snapshot,
    /// Where those voxels lay.
    world_from_voxels: Affine3A,
}

impl VolumeBlocks {
    fn new(voxels: &VolumeVoxels) -> Self {
        Self {
            blocks: HashMap::new(),
            unbuilt: Vec::new(),
            snapshot: Snapshot::of(voxels),
            world_from_voxels: voxels.world_from_voxels(),
        }
    }

    /// Whether there is no block to look after, and `voxels` are as they were in the last step.
    fn is_idle(&self, voxels: &VolumeVoxels) -> bool {
        self.blocks.is_empty()
            && self.snapshot.is_of(voxels)
            && self.world_from_voxels == voxels.world_from_voxels()
    }

    fn clear(&mut self, commands: &mut Commands) {
        for (_, block) in self.blocks.drain() {
            block.despawn(commands);
        }
    }

    /// Drops the blocks whose voxels have changed or moved, and those that no body is near.
    fn drop_stale(&mut self, commands: &mut Commands, voxels: &VolumeVoxels, step: u64) {
        if self.world_from_voxels != voxels.world_from_voxels() {
            self.world_from_voxels = voxels.world_from_voxels();
            self.clear(commands);
        }

        let changes = self.snapshot.advance(voxels);
        let stale = self.blocks.extract_if(|&index, block| {
            let is_edited = changes.intersects(start_of_rim(index).xz(), end_of_rim(index).xz());
            is_edited || block.needed_in_step + IDLE_STEPS < step
        });
        for (_, block) in stale {
            block.despawn(commands);
        }
    }

    /// Notes the blocks within `reach` as needed in this step.
    fn require_around(&mut self, reach: &Reach, voxels: &VolumeVoxels, step: u64) -> Ground {
        let range = VoxelRange::around(voxels, reach.min, reach.max, MARGIN);
        if range.is_empty() {
            return Ground::Outside;
        }
        let first = range.first.div_euclid(IVec3::splat(BLOCK_SIDE));
        let last = range.last.div_euclid(IVec3::splat(BLOCK_SIDE));
        let block_count = (last - first + 1).as_dvec3().element_product();
        if block_count > f64::from(MAX_BLOCKS) {
            return Ground::TooLarge;
        }

        let mut ground = Ground::Old;
        for z in first.z..=last.z {
            for y in first.y..=last.y {
                for x in first.x..=last.x {
                    let block = self.require(IVec3::new(x, y, z), step);
                    if block.built_in_step == step {
                        ground = Ground::New;
                    }
                }
            }
        }
        ground
    }

    fn require(&mut self, index: IVec3, step: u64) -> &Block {
        let block = self.blocks.entry(index).or_insert_with(|| {
            self.unbuilt.push(index);
            Block {
                entity: None,
                built_in_step: step,
                needed_in_step: step,
            }
        });
        block.needed_in_step = step;
        block
    }

    /// Makes the colliders of the new blocks in parallel, and spawns them.
    fn build(&mut self, commands: &mut Commands, volume: Entity, voxels: &VolumeVoxels) {
        let (scale, rotation, _) = self.world_from_voxels.to_scale_rotation_translation();
        let unbuilt = std::mem::take(&mut self.unbuilt);
        let colliders: Vec<_> = unbuilt
            .par_iter()
            .filter_map(|&index| Some((index, block_collider(voxels, index, scale)?)))
            .collect();

        for (index, collider) in colliders {
            let first_voxel = (index * BLOCK_SIDE).as_vec3();
            let corner = self.world_from_voxels.transform_point3(first_voxel);
            let body = commands.spawn((
                VolumeCollider { volume },
                RigidBody::Static,
                collider,
                Transform::from_translation(corner).with_rotation(rotation),
                Position(corner),
                Rotation(rotation),
            ));
            if let Some(block) = self.blocks.get_mut(&index) {
                block.entity = Some(body.id());
            }
        }
    }
}

/// The blocks of all volumes.
#[derive(Resource, Default)]
pub(super) struct AllBlocks {
    by_volume: EntityHashMap<VolumeBlocks>,
    /// Counts the steps in which the blocks have been updated.
    step: u64,
}

/// A run condition: whether a body may come near a volume, a volume has changed, or anything is
/// left of earlier steps.
pub(super) fn has_colliders_to_update(
    volumes: Query<(Entity, &VolumeVoxels)>,
    bodies: Query<&RigidBody>,
    all_blocks: Res<AllBlocks>,
    findings: Res<StepFindings>,
) -> bool {
    if !findings.is_empty() || all_blocks.by_volume.len() != volumes.iter().len() {
        return true;
    }
    for (volume, voxels) in &volumes {
        let blocks = all_blocks.by_volume.get(&volume);
        if blocks.is_none_or(|blocks| !blocks.is_idle(voxels)) {
            return true;
        }
    }
    !volumes.is_empty() && bodies.iter().any(|kind| !kind.is_static())
}

pub(super) fn update_colliders(
    mut commands: Commands,
    volumes: Query<(Entity, &VolumeVoxels)>,
    colliders: MovingColliders,
    reports: Res<Reports>,
    mut findings: ResMut<StepFindings>,
    mut all_blocks: ResMut<AllBlocks>,
) {
    *findings = StepFindings::default();
    all_blocks.step += 1;
    let step = all_blocks.step;
    let by_volume = &mut all_blocks.by_volume;
    for (_, mut blocks) in by_volume.extract_if(|&volume, _| !volumes.contains(volume)) {
        blocks.clear(&mut commands);
    }
    if volumes.is_empty() {
        return;
    }

    let reaches = colliders.reaches();
    for (volume, voxels) in &volumes {
        let blocks = by_volume
            .entry(volume)
            .or_insert_with(|| VolumeBlocks::new(voxels));
        blocks.drop_stale(&mut commands, voxels, step);
        if !blocks.world_from_voxels.inverse().is_finite() {
            reports.error(Job::Volume, volume, VoxelVolumeError::SingularTransform);
            continue;
        }

        for reach in &reaches {
            let ground = blocks.require_around(reach, voxels, step);
            note_ground(reach, ground, &mut findings, &mut commands, &reports);
        }
        blocks.build(&mut commands, volume, voxels);
    }
}

/// Tells the later systems of the step, and Avian, what the ground within `reach` means for a body.
fn note_ground(
    reach: &Reach,
    ground: Ground,
    findings: &mut StepFindings,
    commands: &mut Commands,
    reports: &Reports,
) {
    match ground {
        Ground::Outside => {}
        Ground::TooLarge => {
            let max_blocks = MAX_BLOCKS;
            let error = VoxelVolumeError::ReachTooLarge { max_blocks };
            reports.error(Job::Volume, reach.collider, error);
            findings.oversized.insert(reach.body);
        }
        Ground::Old => {
            if reach.is_new {
                findings.disturbed.insert(reach.body);
            }
        }
        Ground::New => {
            findings.disturbed.insert(reach.body);
            // Avian lets a body sleep on when the ground under it goes.
            if reach.is_asleep {
                commands.queue_silenced(WakeBody(reach.body));
            }
        }
    }
}
