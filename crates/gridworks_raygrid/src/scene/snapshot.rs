//! Instances as they stand at one moment: [`Scene`].
//!
//! `cpu::scene_cast` and `cpu::wavefront` add the methods that cast at one.

use super::hierarchy::Hierarchy;
use super::instance::Instance;
use super::tree::{Tree, TreeNode};
use crate::error::RayGridError;
use crate::limits::{MAX_INSTANCES, MAX_MOVING_INSTANCES};
use crate::moving::scene::{MovingMember, MovingScene};
use glam::Mat3A;
use std::sync::Arc;

/// Instances as they stand at one moment, under a tree of their boxes. When they move, make another
/// scene.
///
/// Clones share their data, and can go to other threads.
#[derive(Clone, Debug)]
pub struct Scene {
    pub(crate) data: Arc<SceneData>,
}

/// What the clones of a [`Scene`] share.
#[derive(Debug)]
pub(crate) struct SceneData {
    pub instances: Vec<Instance>,
    /// The inverse of each instance's matrix. A ray has the translation taken off first, which
    /// keeps it exact near a far instance.
    pub inverses: Vec<Mat3A>,
    /// What the leaves of the tree stand for.
    pub members: Vec<Member>,
    pub tree: Tree,
    /// The instances with a moving mesh, which are not in the tree.
    pub moving: MovingScene,
    pub hierarchy: Arc<Hierarchy>,
    /// Whether the sections of all instances are solid.
    pub is_solid: bool,
    skipped: Vec<u32>,
}

/// One subgrid of one instance, by their indices.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Member {
    pub instance: u32,
    pub subgrid: u32,
}

impl Default for Scene {
    fn default() -> Self {
        Self {
            data: Arc::new(SceneData::new(Vec::new(), Arc::default())),
        }
    }
}

impl Scene {
    /// Builds the tree over `instances`. A hit names its instance by its index among them.
    ///
    /// # Errors
    /// If there are more than [`MAX_INSTANCES`] or [`MAX_MOVING_INSTANCES`], or a surface does not
    /// fit its mesh.
    pub fn new(instances: Vec<Instance>) -> Result<Self, RayGridError> {
        Self::with_hierarchy(instances, Arc::default())
    }

    /// Builds a scene in which a cast that ignores an owner also ignores its descendants.
    ///
    /// # Errors
    /// Where [`Self::new`] fails.
    pub fn with_hierarchy(
        instances: Vec<Instance>,
        hierarchy: Arc<Hierarchy>,
    ) -> Result<Self, RayGridError> {
        let count = instances.len();
        if count > MAX_INSTANCES {
            return Err(RayGridError::TooManyInstances { count });
        }
        let count = instances
            .iter()
            .flat_map(|instance| &instance.moving)
            .count();
        if count > MAX_MOVING_INSTANCES {
            return Err(RayGridError::TooManyMovingInstances { count });
        }
        check_surfaces(&instances)?;
        Ok(Self {
            data: Arc::new(SceneData::new(instances, hierarchy)),
        })
    }

    /// The instances, as they were given to [`Self::new`].
    pub fn instances(&self) -> &[Instance] {
        &self.data.instances
    }

    /// The indices of the instances that no ray meets, because their transform is not finite,
    /// cannot be inverted, or scales or moves them beyond
    /// [`MAX_COORDINATE`](crate::MAX_COORDINATE).
    pub fn skipped(&self) -> &[u32] {
        &self.data.skipped
    }
}

fn check_surfaces(instances: &[Instance]) -> Result<(), RayGridError> {
    for (index, instance) in instances.iter().enumerate() {
        if let Some(surface) = &instance.surface
            && surface.triangle_count() != instance.triangle_count()
        {
            return Err(RayGridError::WrongSurface {
                index,
                triangle_count: instance.triangle_count(),
                surface_count: surface.triangle_count(),
            });
        }
    }
    Ok(())
}

impl SceneData {
    fn new(instances: Vec<Instance>, hierarchy: Arc<Hierarchy>) -> Self {
        let mut inverses = vec![Mat3A::ZERO; instances.len()];
        let mut leaves = Vec::with_capacity(instances.len());
        let mut members = Vec::with_capacity(instances.len());
        let mut moving = Vec::new();
        let mut skipped = Vec::new();
        let mut slack = 0f32;

        for (index, instance) in instances.iter().enumerate() {
            if let Some(mesh) = &instance.moving {
                moving.push(MovingMember {
                    instance: index as u32,
                    layers: instance.layers,
                    mesh: mesh.clone(),
                });
                continue;
            }
            let Some(prepared) = instance.prepare() else {
                skipped.push(index as u32);
                continue;
            };
            if instance.grid.triangles.is_empty() {
                continue;
            }

            inverses[index] = prepared.inverse;
            slack = slack.max(prepared.slack);
            for (subgrid_index, subgrid) in instance.grid.subgrids.iter().enumerate() {
                let Some(bounds) = instance.subgrid_box(subgrid, prepared.slack) else {
                    continue;
                };
                leaves.push(TreeNode {
                    low: bounds.low.into(),
                    layers: instance.layers,
                    high: bounds.high.into(),
                    instance_or_axis: members.len() as u32,
                });
                members.push(Member {
                    instance: index as u32,
                    subgrid: subgrid_index as u32,
                });
            }
        }

        let mut all_sections = instances.iter().flat_map(|instance| &instance.sections);
        let is_solid = all_sections.all(|sections| sections.is_solid);
        Self {
            instances,
            hierarchy,
            is_solid,
            inverses,
            members,
            tree: Tree::new(leaves, slack),
            moving: MovingScene::new(moving),
            skipped,
        }
    }
}
