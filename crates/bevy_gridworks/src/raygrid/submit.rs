//! Casts each batch whenever it or the targets have changed: at once, or in the render graph.

use super::batch::RayBatch;
use super::receive::publish;
use super::same_step::SameStepCaster;
use super::scene::RayScene;
use super::settings::RayGridSettings;
use super::work::{BatchCast, BatchRequest};
use crate::core::channel::Channel;
use crate::core::job::Job;
use crate::core::placement::{Placement, Route};
use crate::core::reports::Reports;
use bevy::diagnostic::FrameCount;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;

/// The batches of rays or of shapes, and all that their hits depend on.
#[derive(SystemParam)]
pub(super) struct Batches<'w, 's, B: Component> {
    all: Query<'w, 's, (Entity, Ref<'static, B>)>,
    pub scene: Res<'w, RayScene>,
    settings: Res<'w, RayGridSettings>,
    pub placement: Placement<'w>,
}

impl<B: Component> Batches<'_, '_, B> {
    pub fn route(&self) -> Route {
        self.placement.route(Job::RayGrid, self.settings.run_on)
    }

    /// The batches whose hits may have changed after this system last ran.
    pub fn due(&self) -> impl Iterator<Item = (Entity, Ref<'_, B>)> {
        let are_all_due =
            self.scene.is_changed() || self.settings.is_changed() || self.placement.has_changed();
        let batches = self.all.iter();
        batches.filter(move |(_, batch)| are_all_due || batch.is_changed())
    }
}

pub(super) fn is_any_batch_due(batches: Batches<RayBatch>) -> bool {
    batches.due().next().is_some()
}

pub(super) fn cast_batches(
    mut commands: Commands,
    batches: Batches<RayBatch>,
    channel: Res<Channel<BatchCast>>,
    frame: Res<FrameCount>,
    reports: Res<Reports>,
    mut caster: Local<SameStepCaster>,
) {
    let mut requests = Vec::new();
    for (entity, batch) in batches.due() {
        requests.push(BatchRequest::new(entity, &batch, &batches.scene));
    }

    match batches.route() {
        Route::RenderGraph => {
            for request in requests {
                channel.send_request(frame.0, request);
            }
        }
        Route::SameStep(place) => {
            let choice = batches.placement.choice();
            let outcomes = caster.cast(&batches.scene, &requests, choice, place, &reports);
            for (request, outcomes) in requests.iter().zip(outcomes) {
                let response = request.response(&outcomes);
                publish(frame.0, response, &mut commands, &reports);
            }
        }
    }
}
