//! Starts a search whenever the bodies have changed: at once, or in the render graph.

use super::gather::FrameGatherer;
use super::receive::{Publisher, Views};
use super::same_step::{SameStepSearcher, run_near_threads};
use super::settings::BroadphaseSettings;
use super::slots::BodySlots;
use super::tables::BodyTables;
use super::view::Output;
use super::work::{PairSearch, SearchContext, SearchRequest};
use crate::core::channel::Channel;
use crate::core::job::Job;
use crate::core::placement::{Placement, Route};
use crate::core::reports::Reports;
use crate::core::settings::RunOn;
use bevy::diagnostic::{DiagnosticPath, FrameCount};
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use gridworks_broadphase::{Changes, Dirty};
use gridworks_gpu::Place;

pub(super) const UPLOADED_BYTES: DiagnosticPath =
    DiagnosticPath::const_new("gridworks/broadphase/uploaded_bytes");

/// What the route of the next search depends on, besides the settings.
#[derive(Resource, Default)]
pub(super) struct Routing {
    /// Whether a body has ever moved in a fixed tick. From then on each tick is searched.
    pub ticks_move_bodies: bool,
    /// `None` before the first search.
    last_route: Option<Route>,
}

impl Routing {
    fn was_same_step(&self) -> bool {
        matches!(self.last_route, Some(Route::SameStep(_)))
    }
}

/// Searches the slots, after a frame or a fixed tick.
#[derive(SystemParam)]
pub(super) struct Submitter<'w> {
    pub slots: ResMut<'w, BodySlots>,
    pub routing: ResMut<'w, Routing>,
    searcher: ResMut<'w, SameStepSearcher>,
    channel: Res<'w, Channel<PairSearch>>,
    publisher: Publisher<'w>,
    placement: Placement<'w>,
    settings: Res<'w, BroadphaseSettings>,
    reports: Res<'w, Reports>,
    frame: Res<'w, FrameCount>,
}

impl Submitter<'_> {
    pub fn search(&mut self) {
        let route = self.route();
        let has_current_copy = match route {
            Route::RenderGraph => self.routing.last_route == Some(Route::RenderGraph),
            Route::SameStep(_) => self.routing.was_same_step(),
        };
        if !has_current_copy {
            // Each route keeps its own copy of the bodies, and this one's is stale.
            self.slots.mark_all_changed();
        }
        self.routing.last_route = Some(route);

        match route {
            Route::RenderGraph => self.send_to_render_graph(),
            Route::SameStep(place) => self.search_now(place),
        }
        self.slots.dirty = Dirty::default();
    }

    fn context(&self) -> SearchContext {
        SearchContext {
            frame: self.frame.0,
            entities: self.slots.entities.clone(),
            is_trigger: self.slots.is_trigger.clone(),
            may_have_sweeps: self.slots.has_had_sweeps,
            settings: self.settings.clone(),
        }
    }

    fn route(&self) -> Route {
        let route = self.placement.route(Job::Broadphase, self.settings.run_on);
        if route == Route::RenderGraph && self.routing.ticks_move_bodies {
            // The next tick needs these pairs, and cannot wait for the render graph.
            return self.placement.route(Job::Broadphase, RunOn::SameStep);
        }
        route
    }

    fn search_now(&mut self, place: Place) {
        let context = self.context();
        self.searcher.search(
            &self.slots,
            self.placement.choice(),
            place,
            &context,
            &self.reports,
            |response| self.publisher.receive_at_once(response),
        );
    }

    fn send_to_render_graph(&self) {
        let changes = Changes::new(&self.slots.bodies, &self.slots.dirty);
        self.reports.measure(UPLOADED_BYTES, changes.bytes() as f64);
        let request = SearchRequest {
            changes,
            context: self.context(),
        };
        self.channel.send_request(self.frame.0, request);
    }
}

pub(super) fn is_search_due(
    tables: BodyTables<GlobalTransform>,
    slots: Res<BodySlots>,
    routing: Res<Routing>,
    views: Res<Views>,
    settings: Res<BroadphaseSettings>,
    placement: Placement,
) -> bool {
    let has_pairs_to_show = routing.was_same_step() && views.of_frames.needs_turn();
    let has_new_settings = settings.is_changed() || placement.has_changed();
    let have_slots_changed = slots.has_changed() || slots.has_touched_entities();
    has_pairs_to_show || has_new_settings || have_slots_changed || !tables.changed().is_empty()
}

/// Gathering and searching are one system, so that the threads stay awake between them.
pub(super) fn search_frame(gatherer: FrameGatherer, mut submitter: Submitter, mut output: Output) {
    let changed = gatherer.tables.changed();
    run_near_threads(changed.is_worth_threads(), || {
        gatherer.gather(&changed, &mut submitter.slots);

        let has_new_settings = submitter.settings.is_changed() || submitter.placement.has_changed();
        let has_searched = submitter.routing.last_route.is_some();
        if submitter.slots.has_changed() || (has_new_settings && has_searched) {
            submitter.search();
        }
        // On the other route, results are shown in `PreUpdate`.
        if submitter.routing.was_same_step() {
            submitter.publisher.show_after_update(&mut output);
        }
    });
}
