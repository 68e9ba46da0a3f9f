//! The main world's part of a batch: rays out, hits in.

use super::scene::{Targets, own_ray};
use super::{RayBatch, RayGridSettings, RayHits};
use crate::Job;
use crate::shared::{Mailbox, Renderer, Reports, is_no_older};
use bevy::diagnostic::FrameCount;
use bevy::prelude::*;
use gridworks_raygrid::{Hit, Query as HitQuery, Ray, RayGridError};
use rayon::prelude::*;
use std::sync::Arc;

/// One batch in one frame.
#[derive(Clone)]
pub(super) struct Request {
    pub entity: Entity,
    pub frame: u32,
    pub rays: Arc<[Ray]>,
    pub query: HitQuery,
    pub targets: Targets,
}

pub(super) struct Answer {
    entity: Entity,
    hits: RayHits,
    first_bad_ray: Option<usize>,
}

impl Request {
    pub fn answer(&self, outcomes: &[Result<Option<Hit>, RayGridError>]) -> Answer {
        let hits = self
            .rays
            .iter()
            .zip(outcomes)
            .map(|(ray, outcome)| Some(self.targets.describe(ray, (*outcome.as_ref().ok()?)?)));
        let hits = RayHits { frame: Some(self.frame), hits: hits.collect() };
        Answer { entity: self.entity, hits, first_bad_ray: outcomes.iter().position(Result::is_err) }
    }

    pub fn answer_on_cpu(&self, reports: &Reports) -> Answer {
        let cast = || self.rays.par_iter().map(|ray| self.targets.cast(ray, self.query)).collect::<Vec<_>>();
        self.answer(&reports.timed(Job::RayGrid, cast))
    }
}

pub(super) fn cast_batches(
    batches: Query<(Entity, Ref<RayBatch>)>,
    mut results: Query<&mut RayHits>,
    targets: Res<Targets>,
    settings: Res<RayGridSettings>,
    frame: Res<FrameCount>,
    renderer: Renderer,
    outbox: Res<Mailbox<Request>>,
    reports: Res<Reports>,
) {
    for (entity, batch) in batches.iter().filter(|(_, batch)| batch.is_changed() || targets.is_changed()) {
        let request = Request {
            entity,
            frame: frame.0,
            rays: batch.rays.iter().map(|&ray| own_ray(ray, batch.max_distance)).collect(),
            query: if batch.any_hit { HitQuery::Any } else { HitQuery::Nearest },
            targets: targets.clone(),
        };
        if renderer.takes(settings.run_on) {
            outbox.post(request);
        } else {
            publish(request.answer_on_cpu(&reports), &mut results, &reports);
        }
    }
}

pub(super) fn receive_hits(inbox: Res<Mailbox<Answer>>, mut results: Query<&mut RayHits>, reports: Res<Reports>) {
    inbox.take().into_iter().for_each(|answer| publish(answer, &mut results, &reports));
}

fn publish(Answer { entity, hits, first_bad_ray }: Answer, results: &mut Query<&mut RayHits>, reports: &Reports) {
    if let Some(mut shown) = results.get_mut(entity).ok().filter(|shown| is_no_older(hits.frame, shown.frame)) {
        *shown = hits;
        let fault = first_bad_ray.map(|index| format!("ray {index}: {}", RayGridError::BadRay));
        reports.check(Job::RayGrid, entity, fault.map_or(Ok(()), Err));
    }
}
