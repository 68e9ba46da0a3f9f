//! Hands the moving targets of this frame to the scene: [`MovingTargets`].

use super::buffers::BufferMeshes;
use super::poses::Poses;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use gridworks_raygrid::Instance;

/// Every moving target that a ray can hit.
#[derive(SystemParam)]
pub(in crate::raygrid) struct MovingTargets<'w> {
    poses: Res<'w, Poses>,
    buffers: Res<'w, BufferMeshes>,
}

impl MovingTargets<'_> {
    /// Whether any has come, gone or changed since the system last ran.
    pub fn is_changed(&self) -> bool {
        self.poses.is_changed() || self.buffers.is_changed()
    }

    /// An instance for each, which has yet to get its layers and its material.
    pub fn instances(&self) -> impl Iterator<Item = (Entity, Instance)> {
        self.poses.instances().chain(self.buffers.instances())
    }
}
