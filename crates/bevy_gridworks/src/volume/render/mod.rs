//! The filling of regions and the listing of buffers in the render world. Chunks need nothing here,
//! since they are ordinary meshes.

mod extract;
mod listings;
mod node;

use super::sets::VolumeSystems;
use crate::core::render::{add_gpu_state, has_kernels};
use bevy::prelude::*;
use bevy::render::renderer::RenderGraph;

pub(super) fn add_systems(render_app: &mut SubApp) {
    add_gpu_state::<node::GpuFiller>(render_app);
    add_gpu_state::<listings::GpuLister>(render_app);
    let extraction = (
        extract::forget_removed_regions.run_if(extract::has_removed_regions),
        extract::extract_listings.run_if(extract::has_listings_to_extract),
    );
    let passes = (
        node::fill_images.run_if(node::has_images_to_fill.and_then(has_kernels::<node::GpuFiller>)),
        listings::list_buffers.run_if(listings::has_buffers_to_list),
    );
    render_app
        .init_resource::<extract::WaitingFills>()
        .init_resource::<extract::ExtractedListings>()
        .add_systems(ExtractSchedule, extraction)
        .add_systems(
            RenderGraph,
            passes.chain_ignore_deferred().in_set(VolumeSystems::Render),
        );
}
