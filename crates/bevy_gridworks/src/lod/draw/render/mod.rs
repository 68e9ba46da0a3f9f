//! Drawing in the render world, and its place among a camera's passes.

mod node;
mod pass_order;

use crate::core::render::{add_gpu_state, has_kernels};
use crate::lod::sets::VoxelLodSystems;
use bevy::core_pipeline::core_3d::{main_opaque_pass_3d, main_transparent_pass_3d};
use bevy::core_pipeline::{Core3d, Core3dSystems};
use bevy::prelude::*;
use bevy::render::renderer::RenderGraph;

pub(super) fn add_systems(render_app: &mut SubApp) {
    add_gpu_state::<node::Painter>(render_app);
    render_app.add_systems(
        RenderGraph,
        node::drop_unused_canvases
            .in_set(VoxelLodSystems::Render)
            .run_if(node::has_unused_canvases),
    );

    let mut draw = node::draw_clouds
        .in_set(Core3dSystems::MainPass)
        .after(main_opaque_pass_3d)
        .before(main_transparent_pass_3d)
        .run_if(node::has_clouds_in_view.and_then(has_kernels::<node::Painter>));
    if let Some(schedule) = render_app.get_schedule(Core3d) {
        for later in pass_order::passes_after_opaque(schedule) {
            draw = draw.before(later);
        }
    }
    render_app.add_systems(Core3d, draw);
}
