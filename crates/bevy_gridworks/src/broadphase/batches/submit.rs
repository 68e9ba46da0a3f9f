//! Starts each batch whose search or bodies have changed, and publishes its lists.

use super::gpu::{GpuBatches, exact_lists};
use super::lists::NeighbourLists;
use super::search::NeighbourSearch;
use super::work::{BatchRequest, BatchResponse, BatchSearch, Points, answer_from_slots};
use crate::broadphase::nearby::report_far_bodies;
use crate::broadphase::settings::BroadphaseSettings;
use crate::broadphase::slots::BodySlots;
use crate::broadphase::spare_lists::ReusedLists;
use crate::core::channel::{Channel, is_no_older};
use crate::core::job::Job;
use crate::core::placement::{Placement, Route, report_fallback};
use crate::core::reports::{MemoryPart, Reports};
use bevy::diagnostic::FrameCount;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use gridworks_broadphase::neighbours::NeighbourError;
use gridworks_gpu::{AnyDevice, Choice, Chooser, Device, Place};
use std::cell::LazyCell;
use std::sync::Arc;

/// Tells whether all batches are out of date.
#[derive(SystemParam)]
pub(super) struct Staleness<'w, 's> {
    slots: Res<'w, BodySlots>,
    settings: Res<'w, BroadphaseSettings>,
    placement: Placement<'w>,
    last_version: Local<'s, u64>,
}

impl Staleness<'_, '_> {
    /// Whether the bodies or the route have changed since the last call.
    fn has_changed(&mut self) -> bool {
        let last_version = std::mem::replace(&mut *self.last_version, self.slots.version);
        last_version != self.slots.version
            || self.settings.is_changed()
            || self.placement.has_changed()
    }
}

pub(super) fn has_searches_to_submit(
    searches: Query<Ref<NeighbourSearch>>,
    mut staleness: Staleness,
) -> bool {
    let are_all_stale = staleness.has_changed();
    searches
        .iter()
        .any(|search| are_all_stale || search.is_changed())
}

pub(super) fn submit_searches(
    mut searches: Query<(Entity, Ref<NeighbourSearch>, &mut NeighbourLists)>,
    mut staleness: Staleness,
    channel: Res<Channel<BatchSearch>>,
    reports: Res<Reports>,
    frame: Res<FrameCount>,
    mut same_step: Local<SameStepBatches>,
) {
    let are_all_stale = staleness.has_changed();
    let slots = &*staleness.slots;
    let placement = &staleness.placement;
    let route = placement.route(Job::Broadphase, staleness.settings.run_on);
    let points = LazyCell::new(|| {
        report_far_bodies(slots);
        Points::new(slots)
    });

    for (entity, search, lists) in &mut searches {
        if !are_all_stale && !search.is_changed() {
            continue;
        }
        let search = *search;
        let request = || BatchRequest {
            entity,
            search,
            points: Arc::clone(&points),
        };
        let on_cpu = || answer_from_slots(slots, &search, |_, _| true);
        // The CPU refuses a search that is past a limit, at once.
        let has_work = search.batch().check().is_ok() && !slots.entities.is_empty();
        let found = match route {
            _ if !has_work => on_cpu(),
            Route::SameStep(place) => {
                same_step.answer(placement.choice(), place, request, on_cpu, &reports)
            }
            Route::RenderGraph => {
                channel.send_request(frame.0, request());
                continue;
            }
        };
        let response = BatchResponse {
            entity,
            entities: slots.entities.clone(),
            found,
        };
        publish(frame.0, response, lists, &reports);
    }
}

pub(super) fn receive_lists(
    channel: Res<Channel<BatchSearch>>,
    mut all_lists: Query<&mut NeighbourLists>,
    reports: Res<Reports>,
) {
    for response in channel.take_responses() {
        if let Ok(lists) = all_lists.get_mut(response.value.entity)
            && is_no_older(response.frame, lists.frame)
        {
            publish(response.frame, response.value, lists, &reports);
        }
    }
}

fn publish(frame: u32, response: BatchResponse, mut lists: Mut<NeighbourLists>, reports: &Reports) {
    let entity = response.entity;
    let found = match response.found {
        Ok(found) => {
            // The count of bodies that lack room wavers, and is not worth a report in every frame.
            let was_whole = lists.found.check().is_ok();
            match found.check() {
                Ok(()) => reports.mended(Job::Broadphase, entity),
                Err(error) if was_whole => reports.error(Job::Broadphase, entity, error),
                Err(_) => {}
            }
            found
        }
        Err(error) => {
            reports.error(Job::Broadphase, entity, error);
            ReusedLists::default()
        }
    };
    *lists = NeighbourLists {
        frame: Some(frame),
        entities: response.entities,
        found: Arc::new(found),
    };
}

/// Keeps the device and the buffers of one step for the next.
pub(super) struct SameStepBatches(Chooser<GpuBatches<AnyDevice>, NeighbourError>);

impl Default for SameStepBatches {
    fn default() -> Self {
        Self(Chooser::new(GpuBatches::new))
    }
}

impl SameStepBatches {
    fn answer(
        &mut self,
        choice: Choice,
        place: Place,
        request: impl FnOnce() -> BatchRequest,
        on_cpu: impl Fn() -> Result<ReusedLists, NeighbourError> + Copy,
        reports: &Reports,
    ) -> Result<ReusedLists, NeighbourError> {
        let on_gpu = |gpu: &mut GpuBatches<AnyDevice>| {
            let request = request();
            let device = gpu.device.clone();
            device.submit(|recorder| gpu.record(recorder, &request))?;
            let parts = device.read_all(&gpu.results(&request))?;
            exact_lists(request.search.k, parts).map_or_else(on_cpu, Ok)
        };
        let chooser = &mut self.0;
        chooser.choose(choice);
        let found = chooser.run(place, on_gpu, on_cpu);

        report_fallback(reports, Job::Broadphase, chooser.take_fallback());
        let gpu_bytes = chooser
            .job()
            .map_or(0, |gpu| gpu.device.memory().held_bytes());
        reports.memory(Job::Broadphase, MemoryPart::Neighbours, gpu_bytes);
        found
    }
}
