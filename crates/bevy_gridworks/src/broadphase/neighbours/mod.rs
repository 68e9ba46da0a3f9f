//! Indexes points in users' GPU buffers, so that their own kernels can search them.

pub(super) mod components;
mod extract;
mod indices;
pub(super) mod passes;
mod shader_import;

use super::sets::BroadphaseSystems;
use crate::core::buffer_component::add_buffer_component;
use crate::core::render::add_gpu_state;
use bevy::prelude::*;
use bevy::render::RenderApp;
use bevy::render::renderer::RenderGraph;

pub(super) fn add_buffer_neighbours(app: &mut App) {
    add_buffer_component::<components::BufferNeighbours>(app);
    shader_import::add_shader_import(app);

    let Some(render_app) = app.get_sub_app_mut(RenderApp) else {
        return;
    };
    add_gpu_state::<indices::GpuIndices>(render_app);
    let extract = extract::extract_indices.run_if(extract::has_indices_to_extract);
    let build = passes::index_buffers
        .in_set(BroadphaseSystems::IndexBuffers)
        .run_if(passes::has_buffers_to_index);
    render_app
        .init_resource::<extract::ExtractedIndices>()
        .configure_sets(
            RenderGraph,
            BroadphaseSystems::IndexBuffers.in_set(BroadphaseSystems::Render),
        )
        .add_systems(ExtractSchedule, extract)
        .add_systems(RenderGraph, build);
}
