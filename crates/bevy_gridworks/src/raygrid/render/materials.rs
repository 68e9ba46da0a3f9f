//! Keeps the scene in the render assets behind [`RaySceneBuffers`].
//!
//! A material's bind group lasts for many frames, but [`GpuRayScene`] gets a new tree and new
//! placements whenever a target moves. So materials bind copies of those two, which are written in
//! place. They share the three large buffers of the grids, which are only ever appended to.
//!
//! When the grids get new buffers or a copy is too small, all five are replaced together, and the
//! old copies are never written again. A bind group that is not renewed yet therefore holds an
//! older scene, but always the whole of one. Only the moving meshes, which are written in place
//! among the cells, may be newer.

use super::extract::{ExtractedScene, SceneUse};
use crate::core::channel::Channel;
use crate::core::job::Job;
use crate::core::render::{GpuRecorder, GpuState};
use crate::raygrid::material::{BufferReplacement, RaySceneBuffers};
use crate::raygrid::scene::GpuRayScene;
use bevy::diagnostic::FrameCount;
use bevy::prelude::*;
use bevy::render::render_asset::RenderAssets;
use bevy::render::storage::{GpuShaderBuffer, ShaderBuffer};
use gridworks_formats::Cause;
use gridworks_gpu::{Buffer, GpuError, Recorder, WgpuDevice, WgpuRecorder};
use gridworks_raygrid::SCENE_BUFFER_COUNT;

/// The buffers of a scene, in the order of their bindings.
type SceneBuffers = [wgpu::Buffer; SCENE_BUFFER_COUNT];

/// One set of buffers that materials bind.
struct BoundBuffers {
    tree: Buffer<WgpuDevice, u32>,
    placements: Buffer<WgpuDevice, u32>,
    grids: [wgpu::Buffer; 3],
}

impl BoundBuffers {
    fn new(device: &WgpuDevice, scene: &SceneBuffers) -> Result<Self, GpuError> {
        let [tree, placements, grids @ ..] = scene;
        Ok(Self {
            tree: allocate_copy(device, "gridworks.raygrid.material_nodes", tree)?,
            placements: allocate_copy(device, "gridworks.raygrid.material_placements", placements)?,
            grids: grids.clone(),
        })
    }

    fn can_hold(&self, scene: &SceneBuffers) -> bool {
        let [tree, placements, grids @ ..] = scene;
        let has_room = tree.size() <= self.tree.capacity_bytes()
            && placements.size() <= self.placements.capacity_bytes();
        has_room && *grids == self.grids
    }

    fn record_copies(&self, recorder: &mut WgpuRecorder, scene: &SceneBuffers) {
        let [tree, placements, ..] = scene;
        recorder.copy(tree, &self.tree, tree.size());
        recorder.copy(placements, &self.placements, placements.size());
    }

    fn insert_into(&self, assets: &mut RenderAssets<GpuShaderBuffer>) {
        let [words, cells, triangles] = &self.grids;
        insert_asset(assets, &RaySceneBuffers::TREE, &self.tree);
        insert_asset(assets, &RaySceneBuffers::PLACEMENTS, &self.placements);
        insert_asset(assets, &RaySceneBuffers::WORDS, words);
        insert_asset(assets, &RaySceneBuffers::CELLS, cells);
        insert_asset(assets, &RaySceneBuffers::TRIANGLES, triangles);
    }
}

/// Makes a buffer twice as large as `original` if the device allows, so that targets can be added.
fn allocate_copy(
    device: &WgpuDevice,
    label: &'static str,
    original: &wgpu::Buffer,
) -> Result<Buffer<WgpuDevice, u32>, GpuError> {
    let word_count = original.size() as usize / size_of::<u32>();
    let max_capacity = Buffer::<WgpuDevice, u32>::max_capacity(device);
    Buffer::with_capacity(device, label, (2 * word_count).min(max_capacity))
}

fn insert_asset(
    assets: &mut RenderAssets<GpuShaderBuffer>,
    handle: &Handle<ShaderBuffer>,
    buffer: &wgpu::Buffer,
) {
    let asset = GpuShaderBuffer {
        buffer: buffer.clone().into(),
        buffer_descriptor: wgpu::BufferDescriptor {
            label: None,
            size: buffer.size(),
            usage: buffer.usage(),
            mapped_at_creation: false,
        },
        had_data: false,
    };
    assets.insert(handle, asset);
}

/// What the handles of [`RaySceneBuffers`] stand for.
pub(super) struct MaterialBuffers {
    device: WgpuDevice,
    /// `None` before the first scene.
    bound: Option<BoundBuffers>,
}

impl GpuState for MaterialBuffers {
    const JOB: Job = Job::RayGrid;

    fn new(device: &WgpuDevice) -> Result<Self, Cause> {
        Ok(Self {
            device: device.clone(),
            bound: None,
        })
    }
}

/// How the materials' buffers have come to hold a new scene.
enum SceneUpdate {
    InPlace,
    Replaced,
}

impl MaterialBuffers {
    fn update(
        &mut self,
        recorder: &mut WgpuRecorder,
        scene: &SceneBuffers,
        assets: &mut RenderAssets<GpuShaderBuffer>,
    ) -> Result<SceneUpdate, GpuError> {
        if let Some(bound) = &self.bound
            && bound.can_hold(scene)
        {
            bound.record_copies(recorder, scene);
            return Ok(SceneUpdate::InPlace);
        }

        let bound = BoundBuffers::new(&self.device, scene)?;
        bound.record_copies(recorder, scene);
        bound.insert_into(assets);
        self.bound = Some(bound);
        Ok(SceneUpdate::Replaced)
    }
}

pub(super) fn has_scene_to_share(extracted: Res<ExtractedScene>, scene: Res<GpuRayScene>) -> bool {
    extracted.usage == SceneUse::Materials && scene.is_changed() && scene.buffers().is_some()
}

pub(super) fn share_scene(
    mut gpu: GpuRecorder<MaterialBuffers>,
    scene: Res<GpuRayScene>,
    channel: Res<Channel<BufferReplacement>>,
    frame: Res<FrameCount>,
    mut assets: ResMut<RenderAssets<GpuShaderBuffer>>,
) {
    let Some(buffers) = scene.buffers() else {
        return;
    };
    match gpu.record(|state, recorder| state.update(recorder, buffers, &mut assets)) {
        Some(Ok(SceneUpdate::Replaced)) => channel.send_response(frame.0, ()),
        Some(Ok(SceneUpdate::InPlace)) | None => {}
        Some(Err(error)) => gpu.reports.error(Job::RayGrid, None, error),
    }
}
