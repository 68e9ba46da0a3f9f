//! The users' buffers of triangles in the render world: their trees, and their readbacks.

use super::buffers::TriangleRead;
use super::components::BufferRayTarget;
use crate::core::channel::{Channel, Framed};
use crate::core::errors::BufferError;
use crate::core::job::Job;
use crate::core::reports::Reports;
use crate::core::summaries::{Summaries, Summary};
use crate::core::user_buffers::{ResolvedSlice, Resolver, UserBuffers};
use crate::raygrid::scene::RayScene;
use bevy::ecs::entity::EntityHashMap;
use bevy::prelude::*;
use bevy::render::Extract;
use gridworks_gpu::{Buffer, Readback, WgpuDevice, WgpuRecorder};
use gridworks_raygrid::{
    BufferTriangles, GpuScene, RayGridError, TriangleCopier, TriangleCopy, TriangleSummary,
};

/// This frame's [`BufferRayTarget`]s.
#[derive(Resource, Default)]
pub(in crate::raygrid) struct ExtractedTriangles(pub Vec<(Entity, BufferRayTarget)>);

pub(in crate::raygrid) fn has_triangles_to_extract(
    targets: Extract<Query<(), With<BufferRayTarget>>>,
    extracted: Res<ExtractedTriangles>,
) -> bool {
    !targets.is_empty() || !extracted.0.is_empty()
}

pub(in crate::raygrid) fn extract_triangles(
    targets: Extract<Query<(Entity, &BufferRayTarget)>>,
    mut extracted: ResMut<ExtractedTriangles>,
) {
    extracted.0.clear();
    for (entity, target) in &targets {
        extracted.0.push((entity, target.clone()));
    }
}

/// A [`BufferRayTarget`] whose buffers have been found and checked.
struct ResolvedTriangles {
    vertices: ResolvedSlice,
    indices: Option<ResolvedSlice>,
}

impl ResolvedTriangles {
    fn new(target: &BufferRayTarget, mut resolver: Resolver) -> Result<Self, BufferError> {
        let vertices = resolver.input::<Vec3>("vertices", &target.vertices)?;
        let indices = match &target.indices {
            Some(indices) => Some(resolver.input::<u32>("indices", indices)?),
            None => None,
        };
        Ok(Self { vertices, indices })
    }

    fn as_triangles(&self) -> BufferTriangles<'_, WgpuDevice> {
        BufferTriangles {
            vertices: self.vertices.as_slice(),
            indices: self.indices.as_ref().map(ResolvedSlice::as_slice),
        }
    }
}

impl Summary for TriangleSummary {
    const JOB: Job = Job::RayGrid;
    type Fault = RayGridError;
    type Limits = ();

    fn fault(self, (): ()) -> Option<RayGridError> {
        self.check().err()
    }
}

/// The users' triangles of this frame, and all that is on its way back from earlier ones.
pub(in crate::raygrid) struct GpuTriangles {
    device: WgpuDevice,
    targets: EntityHashMap<ResolvedTriangles>,
    /// Whether their trees have been built in this frame.
    are_built: bool,
    summaries: Summaries<TriangleSummary>,
    /// It exists only in frames that read triangles back, since its buffer may be large.
    copier: Option<TriangleCopier<WgpuDevice>>,
    copies: Readback<Entity>,
}

impl GpuTriangles {
    pub fn new(device: &WgpuDevice) -> Self {
        Self {
            device: device.clone(),
            targets: EntityHashMap::new(),
            are_built: false,
            summaries: Summaries::new(device),
            copier: None,
            copies: Readback::new(device),
        }
    }

    /// Whether there is anything to let go of or to wait for.
    pub fn is_busy(&self) -> bool {
        !self.targets.is_empty() || self.summaries.is_waiting() || self.copies.pending_count() > 0
    }

    /// Passes on what has arrived from earlier frames.
    pub fn respond(&mut self, channel: &Channel<TriangleRead>, reports: &Reports) {
        self.summaries.report(reports);
        while let Some(data) = self.copies.take() {
            let entity = data.context;
            match data.part::<u32>(0) {
                Ok(words) => {
                    channel.send_response(data.frame, (entity, TriangleCopy::from_words(&words)));
                }
                Err(error) => reports.error(Job::RayGrid, entity, error),
            }
        }
    }

    /// Finds the buffers of this frame's targets, and reports those that cannot be used.
    pub fn begin_frame(
        &mut self,
        extracted: &ExtractedTriangles,
        buffers: &mut UserBuffers,
        reports: &Reports,
    ) {
        self.targets.clear();
        self.are_built = false;
        for (entity, target) in &extracted.0 {
            let resolved = ResolvedTriangles::new(target, buffers.resolver());
            let Some(resolved) = buffers.accept(Job::RayGrid, *entity, resolved) else {
                continue;
            };
            match resolved.as_triangles().check(&self.device) {
                Ok(()) => {
                    self.targets.insert(*entity, resolved);
                }
                Err(error) => reports.error(Job::RayGrid, *entity, error),
            }
        }
    }

    /// Frees the buffer that readbacks go through.
    pub fn release_copier(&mut self) {
        self.copier = None;
    }

    /// Records the readback of a target's triangles, unless its buffers cannot be used.
    pub fn record_copy(
        &mut self,
        recorder: &mut WgpuRecorder,
        request: &Framed<Entity>,
    ) -> Result<(), RayGridError> {
        let entity = request.value;
        let Some(target) = self.targets.get(&entity) else {
            return Ok(());
        };
        let copier = match &mut self.copier {
            Some(copier) => copier,
            None => self.copier.insert(TriangleCopier::new(&self.device)?),
        };

        let word_count = copier.record(recorder, &target.as_triangles())?;
        let bytes = Buffer::<WgpuDevice, u32>::bytes_of(word_count);
        let sources = [(&**copier.words(), bytes)];
        self.copies
            .request(recorder, request.frame, entity, &sources)?;
        Ok(())
    }

    /// Brings `gpu_scene` up to date with `scene` and with this frame's triangles. For one scene,
    /// only the first call of a frame costs anything.
    pub fn record_update(
        &mut self,
        recorder: &mut WgpuRecorder,
        gpu_scene: &mut GpuScene<WgpuDevice>,
        scene: &RayScene,
    ) -> Result<(), RayGridError> {
        if self.targets.is_empty() {
            return gpu_scene.record_update(recorder, scene, &[]);
        }
        if self.are_built && gpu_scene.holds(scene) {
            return Ok(());
        }

        let mut buffers = Vec::new();
        for (index, (instance, entity)) in (0..).zip(scene.instances().iter().zip(scene.entities()))
        {
            if instance
                .moving
                .as_ref()
                .is_some_and(|mesh| !mesh.is_posed())
                && let Some(target) = self.targets.get(entity)
            {
                buffers.push((index, target.as_triangles()));
            }
        }
        gpu_scene.record_update(recorder, scene, &buffers)?;
        self.are_built = true;

        for ((index, _), summary) in buffers.iter().zip(gpu_scene.triangle_summaries()) {
            let entity = scene.entities()[*index as usize];
            self.summaries.request(recorder, entity, summary, ())?;
        }
        Ok(())
    }
}
