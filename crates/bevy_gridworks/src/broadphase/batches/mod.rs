//! The neighbours of all bodies at once, on the CPU or a GPU. Start at [`search::NeighbourSearch`].

mod gpu;
pub(super) mod lists;
mod render;
pub(super) mod search;
mod submit;
mod work;

use super::sets::BroadphaseSystems;
use crate::core::changes::resubmit_when_enabled;
use crate::core::channel::{add_channel, has_responses};
use crate::core::render::add_gpu_state;
use bevy::prelude::*;
use bevy::render::RenderApp;
use bevy::render::renderer::RenderGraph;
use work::BatchSearch;

pub(super) fn add_batches(app: &mut App) {
    add_channel::<BatchSearch>(app);
    resubmit_when_enabled::<search::NeighbourSearch>(app);
    app.add_systems(
        PreUpdate,
        submit::receive_lists
            .in_set(BroadphaseSystems::Receive)
            .run_if(has_responses::<BatchSearch>),
    );
    app.add_systems(
        PostUpdate,
        submit::submit_searches
            .in_set(BroadphaseSystems::Submit)
            .after(BroadphaseSystems::Search)
            .run_if(submit::has_searches_to_submit),
    );

    if let Some(render_app) = app.get_sub_app_mut(RenderApp) {
        add_gpu_state::<render::GraphBatches>(render_app);
        render_app.add_systems(
            RenderGraph,
            render::answer_batches
                .in_set(BroadphaseSystems::Render)
                .run_if(render::has_batches_to_answer),
        );
    }
}
