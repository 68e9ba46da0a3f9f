//! Shape queries in the render world. They read the scene that the rays have put on the GPU.

mod batches;
mod buffers;
mod extract;
mod state;

use super::extract::{ExtractedScene, SceneUse};
use super::{node, prepare};
use crate::core::channel::{Channel, has_requests};
use crate::core::compiler::Compiler;
use crate::core::render::{GpuRecorder, GpuSlot, add_gpu_state, has_kernels};
use crate::raygrid::sets::RayGridSystems;
use crate::raygrid::shapes::work::ShapeWork;
use bevy::prelude::*;
use bevy::render::renderer::RenderGraph;
use extract::ExtractedShapes;
use state::GpuShapes;

pub(super) fn add_systems(render_app: &mut SubApp) {
    add_gpu_state::<GpuShapes>(render_app);
    render_app.init_resource::<ExtractedShapes>().add_systems(
        ExtractSchedule,
        extract::extract_shapes.run_if(extract::has_shapes_to_extract),
    );
    render_app.add_systems(
        RenderGraph,
        (
            release_shapes.run_if(has_lost_all_targets),
            start_shapes.run_if(needs_start),
            batches::answer_batches.run_if(batches::has_batches_to_answer),
        )
            .chain_ignore_deferred()
            // Each batch uploads the scene of its frame, so the latest scene has to come after.
            .after_ignore_deferred(node::cast_batches)
            .before_ignore_deferred(prepare::upload_scene)
            .in_set(RayGridSystems::Upload),
    );
    render_app.add_systems(
        RenderGraph,
        buffers::answer_buffers
            .after_ignore_deferred(super::buffers::cast_buffers)
            .in_set(RayGridSystems::CastBuffers)
            .run_if(buffers::has_buffers_to_answer),
    );
}

fn needs_start(
    channel: Res<Channel<ShapeWork>>,
    extracted: Res<ExtractedShapes>,
    slot: Res<GpuSlot<GpuShapes>>,
    compiler: Res<Compiler>,
) -> bool {
    if slot.get().is_some() {
        return false;
    }
    // The CPU answers batches until the kernels are there, but a user's buffers cannot wait.
    let can_take_batches = has_requests(channel) && has_kernels::<GpuShapes>(compiler);
    can_take_batches || !extracted.0.is_empty()
}

/// The other systems cannot do this, since they record with the rays' state.
fn start_shapes(mut gpu: GpuRecorder<GpuShapes>) {
    gpu.started_state();
}

/// Whether the last target has just gone, and no query is left that would drop its tree.
fn has_lost_all_targets(scene: Res<ExtractedScene>, slot: Res<GpuSlot<GpuShapes>>) -> bool {
    let is_idle = slot.get().is_some_and(GpuShapes::is_idle);
    is_idle && scene.is_changed() && scene.usage == SceneUse::Nothing
}

fn release_shapes(mut gpu: GpuRecorder<GpuShapes>) {
    gpu.release();
}
