//! Outlines in the render world.

mod extract;
mod groups;
mod masks;
mod node;
mod painter;
mod parts;
mod pipelines;
mod shaders;
mod silhouettes;
mod viewpoint;

use crate::core::render::{add_gpu_state, has_kernels};
use crate::flood::sets::FloodSystems;
use bevy::core_pipeline::upscaling::upscaling;
use bevy::core_pipeline::{Core2d, Core2dSystems, Core3d, Core3dSystems};
use bevy::prelude::*;
use bevy::render::renderer::RenderGraph;

pub(super) fn add_systems(render_app: &mut SubApp) {
    add_gpu_state::<node::GpuOutlines>(render_app);
    render_app.init_resource::<parts::ExtractedOutlines>();
    render_app.add_systems(
        ExtractSchedule,
        extract::extract_outlines.run_if(extract::has_outlines_to_extract),
    );
    render_app.add_systems(
        RenderGraph,
        node::free_unused_memory
            .in_set(FloodSystems::Render)
            .run_if(node::has_unused_memory),
    );
    render_app.add_systems(
        Core2d,
        node::draw_outlines
            .after(Core2dSystems::PostProcess)
            .before(upscaling)
            .run_if(node::has_outlines_in_view.and_then(has_kernels::<node::GpuOutlines>)),
    );
    render_app.add_systems(
        Core3d,
        node::draw_outlines
            .after(Core3dSystems::PostProcess)
            .before(upscaling)
            .run_if(node::has_outlines_in_view.and_then(has_kernels::<node::GpuOutlines>)),
    );
}
