//! Gives each [`BufferRayTarget`] its place in the scene, and has its triangles read back while the
//! CPU needs them.

use super::components::{BufferRayTarget, CpuTriangles, ReadBack};
use crate::core::channel::{Channel, Work};
use crate::core::job::Job;
use crate::core::reports::Reports;
use crate::raygrid::error::RayCastError;
use crate::raygrid::scene::RayScene;
use bevy::diagnostic::FrameCount;
use bevy::ecs::entity::EntityHashMap;
use bevy::prelude::*;
use gridworks_raygrid::{Instance, MovingMesh, TriangleCopy};
use std::sync::Arc;

/// After a cast outside the render graph, the triangles are read back for this many frames.
const READ_FRAMES: u32 = 60;

/// A readback takes fewer frames than this, so a copy of this age is no worse than a steady one.
const FRESH_FRAMES: u32 = 8;

/// The readback of one target's triangles.
pub(in crate::raygrid) struct TriangleRead;

impl Work for TriangleRead {
    type Request = Entity;
    type Response = (Entity, TriangleCopy);
}

/// What is known of each target.
#[derive(Resource, Default)]
pub(in crate::raygrid) struct BufferMeshes(EntityHashMap<BufferMesh>);

#[derive(Default)]
struct BufferMesh {
    /// The CPU's triangles, if any, in the world. This is `None` for a transform that is not valid.
    mesh: Option<MovingMesh>,
    has_copy: bool,
    /// Whether the last copy has had to leave anything out.
    is_copy_faulty: bool,
    /// For how many more frames the triangles are read back for the last cast.
    frames_to_read: u32,
}

impl BufferMeshes {
    pub fn instances(&self) -> impl Iterator<Item = (Entity, Instance)> {
        let meshes = self.0.iter();
        meshes.filter_map(|(&entity, known)| Some((entity, Instance::moving(known.mesh.clone()?))))
    }
}

pub(in crate::raygrid) fn receive_copies(
    mut commands: Commands,
    channel: Res<Channel<TriangleRead>>,
    targets: Query<&BufferRayTarget>,
    reports: Res<Reports>,
    mut meshes: ResMut<BufferMeshes>,
) {
    for response in channel.take_responses() {
        let (entity, copy) = response.value;
        let known = meshes.bypass_change_detection().0.get_mut(&entity);
        let (Some(known), Ok(target)) = (known, targets.get(entity)) else {
            continue;
        };
        if target.read_back == ReadBack::Never {
            continue;
        }

        // The counts may change from frame to frame, and a fault is to be reported once.
        let result = copy.summary.check();
        if result.is_err() != known.is_copy_faulty {
            known.is_copy_faulty = result.is_err();
            reports.check(Job::RayGrid, entity, result);
        }
        commands.entity(entity).try_insert(CpuTriangles {
            frame: response.frame,
            triangles: copy.triangles,
        });
    }
}

pub(in crate::raygrid) fn has_buffers(
    targets: Query<(), With<BufferRayTarget>>,
    meshes: Res<BufferMeshes>,
) -> bool {
    !targets.is_empty() || !meshes.0.is_empty()
}

pub(in crate::raygrid) fn follow_buffers(
    mut commands: Commands,
    targets: Query<(
        Entity,
        &BufferRayTarget,
        Ref<GlobalTransform>,
        Option<Ref<CpuTriangles>>,
    )>,
    channel: Res<Channel<TriangleRead>>,
    frame: Res<FrameCount>,
    reports: Res<Reports>,
    mut meshes: ResMut<BufferMeshes>,
    mut scene: ResMut<RayScene>,
) {
    // Only the GPU knows whether the triangles have changed, so all that casts must do so again.
    scene.set_changed();

    let mut has_changes = false;
    let known_meshes = &mut meshes.bypass_change_detection().0;
    for (entity, target, transform, mut copy) in &targets {
        if target.read_back == ReadBack::Never && copy.take().is_some() {
            commands.entity(entity).try_remove::<CpuTriangles>();
        }
        let is_new = !known_meshes.contains_key(&entity);
        let known = known_meshes.entry(entity).or_default();

        let age = copy.as_ref().map(|copy| frame.0.wrapping_sub(copy.frame));
        if let Some(error) = known.note_casts(target.read_back, age) {
            reports.error(Job::RayGrid, entity, error);
        }
        if known.wants_copy(target.read_back, copy.is_some()) {
            channel.send_request(frame.0, entity);
        }

        let has_new_copy =
            copy.is_some() != known.has_copy || copy.as_ref().is_some_and(Ref::is_changed);
        if is_new || has_new_copy || transform.is_changed() {
            known.place(entity, copy.as_deref(), &transform, &reports);
            has_changes = true;
        }
    }

    known_meshes.retain(|&entity, _| {
        let is_kept = targets.contains(entity);
        if !is_kept && let Ok(mut gone) = commands.get_entity(entity) {
            gone.try_remove::<CpuTriangles>();
        }
        has_changes |= !is_kept;
        is_kept
    });
    if has_changes {
        meshes.set_changed();
    }
}

impl BufferMesh {
    /// Counts a frame, and notes whether a cast has met the CPU's copy, which is `age` frames old.
    /// It gives the fault if that was too old.
    fn note_casts(&mut self, read_back: ReadBack, age: Option<u32>) -> Option<RayCastError> {
        let was_paused = read_back == ReadBack::WhileCast && self.frames_to_read == 0;
        self.frames_to_read = self.frames_to_read.saturating_sub(1);
        if !self.mesh.as_ref()?.take_was_read() {
            return None;
        }

        self.frames_to_read = READ_FRAMES;
        let age = age.filter(|&age| was_paused && age > FRESH_FRAMES)?;
        Some(RayCastError::OldTriangles { age })
    }

    fn wants_copy(&self, read_back: ReadBack, has_copy: bool) -> bool {
        match read_back {
            ReadBack::WhileCast => self.frames_to_read > 0 || !has_copy,
            ReadBack::Always => true,
            ReadBack::Never => false,
        }
    }

    fn place(
        &mut self,
        entity: Entity,
        copy: Option<&CpuTriangles>,
        transform: &GlobalTransform,
        reports: &Reports,
    ) {
        let triangles = copy.map_or_else(Arc::default, |copy| copy.triangles.clone());
        let result = MovingMesh::from_triangles(triangles, transform.affine());
        match &result {
            Ok(_) if self.mesh.is_none() => reports.mended(Job::RayGrid, entity),
            Ok(_) => {}
            Err(error) => {
                let error = RayCastError::InvalidPose(error.clone());
                reports.error(Job::RayGrid, entity, error);
            }
        }
        self.mesh = result.ok();
        self.has_copy = copy.is_some();
    }
}
