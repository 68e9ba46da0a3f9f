//! The ray grids in the render world.

mod buffers;
mod extract;
mod materials;
mod node;
mod pieces;
mod prepare;
mod shapes;
mod state;
mod triangles;

use super::moving::render::{ExtractedTriangles, extract_triangles, has_triangles_to_extract};
use super::scene::GpuRayScene;
use super::sets::RayGridSystems;
use crate::core::render::add_gpu_state;
use bevy::prelude::*;
use bevy::render::renderer::RenderGraph;

pub(super) fn add_systems(render_app: &mut SubApp) {
    add_gpu_state::<state::GpuCasts>(render_app);
    add_gpu_state::<materials::MaterialBuffers>(render_app);
    render_app
        .init_resource::<extract::ExtractedCasts>()
        .init_resource::<extract::ExtractedScene>()
        .init_resource::<ExtractedTriangles>()
        .init_resource::<GpuRayScene>();

    render_app.add_systems(
        ExtractSchedule,
        (
            extract_triangles.run_if(has_triangles_to_extract),
            extract::extract_casts.run_if(extract::has_casts_to_extract),
            extract::extract_scene.run_if(extract::has_scene_to_extract),
        )
            .chain(),
    );
    render_app.configure_sets(
        RenderGraph,
        (RayGridSystems::Upload, RayGridSystems::CastBuffers)
            .chain_ignore_deferred()
            .in_set(RayGridSystems::Render),
    );
    render_app.add_systems(
        RenderGraph,
        (
            triangles::prepare_triangles.run_if(triangles::has_triangles),
            // Each batch uploads the scene of its frame, so the latest scene has to come after.
            node::cast_batches.run_if(node::has_batches_to_cast),
            prepare::upload_scene.run_if(prepare::is_upload_due),
            materials::share_scene.run_if(materials::has_scene_to_share),
        )
            .chain_ignore_deferred()
            .in_set(RayGridSystems::Upload),
    );
    render_app.add_systems(
        RenderGraph,
        buffers::cast_buffers
            .in_set(RayGridSystems::CastBuffers)
            .run_if(buffers::has_buffers_to_cast),
    );
    shapes::add_systems(render_app);
}
