//! The search within the step, on the CPU or on a GPU of the job's own.

use super::slots::BodySlots;
use super::work::{SearchContext, SearchResponse};
use crate::core::job::Job;
use crate::core::placement::report_fallback;
use crate::core::reports::{MemoryPart, Reports};
use bevy::platform::cell::SyncCell;
use bevy::prelude::*;
use gridworks_broadphase::Searcher;
use gridworks_gpu::{Choice, Place};

/// From this many bodies on, a search has parallel parts.
const MIN_PARALLEL_BODIES: usize = 4096;

/// Keeps the buffers of one search for the next.
#[derive(Resource)]
pub(super) struct SameStepSearcher(SyncCell<Searcher>);

impl Default for SameStepSearcher {
    fn default() -> Self {
        Self(SyncCell::new(Searcher::default()))
    }
}

impl SameStepSearcher {
    /// Finds the pairs of `slots`, and hands them to `publish`, whose time counts as the job's too.
    pub fn search(
        &mut self,
        slots: &BodySlots,
        choice: Choice,
        place: Place,
        context: &SearchContext,
        reports: &Reports,
        publish: impl FnOnce(SearchResponse) + Send,
    ) {
        let searcher = self.0.get();
        searcher.choose(choice);
        reports.timed(Job::Broadphase, || {
            run_near_threads(slots.entities.len() >= MIN_PARALLEL_BODIES, || {
                let max_pairs = context.settings.max_pairs;
                let dirty = Some(&slots.dirty);
                let listing = searcher.list_pairs(&slots.bodies, dirty, place, max_pairs);
                publish(SearchResponse::new(listing, &slots.bodies, context));
            });
        });
        report_fallback(reports, Job::Broadphase, searcher.take_fallback());
        reports.memory(Job::Broadphase, MemoryPart::SameStep, searcher.gpu_bytes());
    }
}

/// Runs large work within rayon's pool, which spares each parallel part the waking of the calling
/// thread.
pub(super) fn run_near_threads(is_large: bool, work: impl FnOnce() + Send) {
    if is_large {
        rayon::scope(|_| work());
    } else {
        work();
    }
}
