//! Answers each batch whenever it or the targets have changed: at once, or in the render graph.

use super::components::ShapeBatch;
use super::receive::publish;
use super::work::{ShapeRequest, ShapeWork, shapes_of};
use crate::core::channel::Channel;
use crate::core::job::Job;
use crate::core::placement::{Route, check_step};
use crate::core::reports::{MemoryPart, Reports};
use crate::raygrid::submit::Batches;
use bevy::diagnostic::FrameCount;
use bevy::prelude::*;
use gridworks_raygrid::ShapeCaster;

pub(super) fn is_any_shape_batch_due(batches: Batches<ShapeBatch>) -> bool {
    batches.due().next().is_some()
}

pub(super) fn submit_shape_batches(
    mut commands: Commands,
    batches: Batches<ShapeBatch>,
    channel: Res<Channel<ShapeWork>>,
    frame: Res<FrameCount>,
    reports: Res<Reports>,
    mut caster: Local<ShapeCaster>,
) {
    let mut requests = Vec::new();
    for (entity, batch) in batches.due() {
        requests.push(ShapeRequest::new(entity, &batch, &batches.scene));
    }

    let Route::SameStep(place) = batches.route() else {
        for request in requests {
            channel.send_request(frame.0, request);
        }
        return;
    };

    caster.choose(batches.placement.choice());
    let shapes = shapes_of(&batches.scene);
    let queries: Vec<&[_]> = requests.iter().map(|asked| &asked.queries[..]).collect();
    let result = reports.timed(Job::RayGrid, || {
        caster.find_batches(shapes, &queries, place)
    });
    reports.memory(Job::RayGrid, MemoryPart::Shapes, caster.gpu_bytes());

    let outcomes = check_step(&reports, Job::RayGrid, result, caster.take_fallback());
    for (request, outcomes) in requests.iter().zip(outcomes.unwrap_or_default()) {
        publish(
            frame.0,
            request.response(&outcomes),
            &mut commands,
            &reports,
        );
    }
}
