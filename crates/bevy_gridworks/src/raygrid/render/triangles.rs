//! Starts each frame's work on users' buffers of triangles, ahead of all casts.

use super::state::GpuCasts;
use crate::core::channel::{Channel, has_requests};
use crate::core::job::Job;
use crate::core::render::{GpuRecorder, GpuSlot};
use crate::core::reports::Reports;
use crate::core::user_buffers::UserBuffers;
use crate::raygrid::moving::buffers::TriangleRead;
use crate::raygrid::moving::render::ExtractedTriangles;
use bevy::prelude::*;

pub(super) fn has_triangles(
    extracted: Res<ExtractedTriangles>,
    channel: Res<Channel<TriangleRead>>,
    slot: Res<GpuSlot<GpuCasts>>,
) -> bool {
    let is_busy = slot.get().is_some_and(|casts| casts.triangles.is_busy());
    is_busy || !extracted.0.is_empty() || has_requests(channel)
}

/// Finds the buffers, and reads back those that the CPU needs. No tree is built until a cast asks.
pub(super) fn prepare_triangles(
    mut gpu: GpuRecorder<GpuCasts>,
    mut buffers: UserBuffers,
    extracted: Res<ExtractedTriangles>,
    channel: Res<Channel<TriangleRead>>,
    reports: Res<Reports>,
) {
    let requests = channel.take_requests();
    let Some(casts) = gpu.started_state() else {
        return;
    };
    casts.triangles.respond(&channel, &reports);
    casts
        .triangles
        .begin_frame(&extracted, &mut buffers, &reports);
    if requests.is_empty() {
        casts.triangles.release_copier();
    }

    for request in requests {
        let recorded =
            gpu.record(|casts, recorder| casts.triangles.record_copy(recorder, &request));
        if let Some(Err(error)) = recorded {
            reports.error(Job::RayGrid, request.value, error);
        }
    }
}
