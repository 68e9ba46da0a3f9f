//! Takes the joints and the morph weights of each [`PosedRayTarget`] whenever they change.
//!
//! Bevy keeps joint matrices only for the meshes that a camera sees, so these are our own. No
//! vertex is touched until a cast needs it.

use super::components::PosedRayTarget;
use super::content::Posable;
use crate::core::job::Job;
use crate::core::reports::Reports;
use crate::raygrid::error::RayCastError;
use bevy::ecs::entity::EntityHashMap;
use bevy::ecs::query::QueryData;
use bevy::ecs::system::SystemParam;
use bevy::math::Affine3A;
use bevy::mesh::morph::{MeshMorphWeights, MorphWeights};
use bevy::mesh::skinning::{SkinnedMesh, SkinnedMeshInverseBindposes};
use bevy::prelude::*;
use gridworks_raygrid::{Instance, MovingMesh};

/// The pose of each target.
#[derive(Resource, Default)]
pub(in crate::raygrid) struct Poses(EntityHashMap<TakenPose>);

struct TakenPose {
    /// This is `None` for a pose that nothing can hit.
    instance: Option<Instance>,
    is_skinned: bool,
    morph_weights: Vec<f32>,
}

impl Poses {
    pub fn instances(&self) -> impl Iterator<Item = (Entity, Instance)> {
        let poses = self.0.iter();
        poses.filter_map(|(&entity, pose)| Some((entity, pose.instance.clone()?)))
    }
}

#[derive(QueryData)]
pub(in crate::raygrid) struct Target {
    entity: Entity,
    posable: Ref<'static, PosedRayTarget>,
    transform: Ref<'static, GlobalTransform>,
    skin: Option<Ref<'static, SkinnedMesh>>,
    morph_weights: Option<&'static MeshMorphWeights>,
}

impl TargetItem<'_, '_> {
    /// The skin that moves the mesh, in place of its transform.
    fn skin(&self) -> Option<&Ref<'_, SkinnedMesh>> {
        self.skin.as_ref().filter(|_| self.posable.0.has_skin)
    }
}

/// All that a pose is made of, besides its entity's own components.
#[derive(SystemParam)]
pub(in crate::raygrid) struct PoseSources<'w, 's> {
    joints: Query<'w, 's, Ref<'static, GlobalTransform>>,
    shared_weights: Query<'w, 's, &'static MorphWeights>,
    bind_poses: Option<Res<'w, Assets<SkinnedMeshInverseBindposes>>>,
}

impl PoseSources<'_, '_> {
    fn morph_weights<'a>(&'a self, weights: Option<&'a MeshMorphWeights>) -> &'a [f32] {
        match weights {
            Some(MeshMorphWeights::Value { weights }) => weights,
            Some(MeshMorphWeights::Reference(holder)) => match self.shared_weights.get(*holder) {
                Ok(shared) => shared.weights(),
                Err(_) => &[],
            },
            None => &[],
        }
    }

    /// Whether a target that could be hit is still in the pose that was taken.
    fn is_unchanged(&self, target: &TargetItem, taken: &TakenPose) -> bool {
        let has_same_parts = !target.posable.is_changed()
            && taken.is_skinned == target.skin().is_some()
            && taken.morph_weights == self.morph_weights(target.morph_weights);
        let Some(skin) = target.skin() else {
            return has_same_parts && !target.transform.is_changed();
        };

        let is_still = |&joint: &Entity| self.joints.get(joint).is_ok_and(|at| !at.is_changed());
        let joint_count = target.posable.0.mesh.joint_count();
        has_same_parts && !skin.is_changed() && skin.joints.iter().take(joint_count).all(is_still)
    }

    fn pose(&self, target: &TargetItem) -> Result<Instance, RayCastError> {
        let Posable { mesh, surface, .. } = &*target.posable.0;
        let joints = match target.skin() {
            Some(skin) => self.joints_of(skin, mesh.joint_count())?,
            None => vec![target.transform.affine(); mesh.joint_count()],
        };
        let weights = self.morph_weights(target.morph_weights);
        let posed = MovingMesh::posed(mesh.clone(), joints, weights);
        Ok(Instance {
            surface: surface.clone(),
            ..Instance::moving(posed.map_err(RayCastError::InvalidPose)?)
        })
    }

    /// Up to `count` of a skin's joints, each of which leads from the rest pose to the world.
    fn joints_of(&self, skin: &SkinnedMesh, count: usize) -> Result<Vec<Affine3A>, RayCastError> {
        let assets = self.bind_poses.as_ref();
        let bind_poses = assets.and_then(|assets| assets.get(&skin.inverse_bindposes));
        let bind_poses = bind_poses.ok_or(RayCastError::MissingBindPoses)?;

        let mut joints = Vec::with_capacity(count);
        for (&joint, &bind_pose) in skin.joints.iter().zip(bind_poses.iter()).take(count) {
            let Ok(transform) = self.joints.get(joint) else {
                let index = joints.len();
                return Err(RayCastError::MissingJoint { index });
            };
            joints.push(transform.affine() * Affine3A::from_mat4(bind_pose));
        }
        Ok(joints)
    }
}

pub(in crate::raygrid) fn has_poses(
    targets: Query<(), With<PosedRayTarget>>,
    poses: Res<Poses>,
) -> bool {
    !targets.is_empty() || !poses.0.is_empty()
}

pub(in crate::raygrid) fn take_poses(
    targets: Query<Target>,
    sources: PoseSources,
    mut bind_pose_events: MessageReader<AssetEvent<SkinnedMeshInverseBindposes>>,
    reports: Res<Reports>,
    mut poses: ResMut<Poses>,
) {
    let has_new_bind_poses = bind_pose_events.read().count() > 0;
    for target in &targets {
        let taken = poses.0.get(&target.entity);
        let has_fault = taken.is_some_and(|taken| taken.instance.is_none());
        let is_current = taken.is_some_and(|taken| sources.is_unchanged(&target, taken));
        if is_current && !has_fault && !has_new_bind_poses {
            continue;
        }

        let result = sources.pose(&target);
        match &result {
            // Which joint is at fault may change from frame to frame, and is no news.
            Err(_) if has_fault => continue,
            Err(error) => reports.error(Job::RayGrid, target.entity, error.clone()),
            Ok(_) if has_fault => reports.mended(Job::RayGrid, target.entity),
            Ok(_) => {}
        }
        let pose = TakenPose {
            instance: result.ok(),
            is_skinned: target.skin().is_some(),
            morph_weights: sources.morph_weights(target.morph_weights).to_vec(),
        };
        poses.0.insert(target.entity, pose);
    }

    if poses.0.len() != targets.iter().len() {
        poses.0.retain(|&entity, _| targets.contains(entity));
    }
}
