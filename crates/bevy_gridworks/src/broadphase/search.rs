//! The main world's part: boxes out, pairs in.

use super::{BroadphaseBox, BroadphaseSettings, Overlaps};
use crate::Job;
use crate::shared::{Mailbox, Renderer, Reports, is_no_older};
use bevy::diagnostic::FrameCount;
use bevy::ecs::entity::EntityHashSet;
use bevy::prelude::*;
use gridworks_broadphase::{Aabb, BroadphaseError, Found, find_pairs};

/// The boxes of one frame.
pub(super) struct Snapshot {
    pub frame: u32,
    pub max_pairs: u32,
    pub entities: Vec<Entity>,
    pub boxes: Vec<Aabb>,
}

pub(super) struct Answer(Result<Overlaps, BroadphaseError>);

impl Snapshot {
    pub fn answer(&self, found: Result<Found, BroadphaseError>) -> Answer {
        let entities = |[a, b]: [u32; 2]| (self.entities[a as usize], self.entities[b as usize]);
        Answer(found.map(|found| Overlaps {
            frame: Some(self.frame),
            pairs: found.sorted().pairs.into_iter().map(entities).collect(),
        }))
    }

    pub fn answer_on_cpu(&self, reports: &Reports) -> Answer {
        reports.timed(Job::Broadphase, || self.answer(find_pairs(&self.boxes, self.max_pairs)))
    }
}

pub(super) fn search(
    boxes: Query<(Entity, &BroadphaseBox, &GlobalTransform)>,
    changed: Query<(), (With<BroadphaseBox>, Or<(Changed<BroadphaseBox>, Changed<GlobalTransform>)>)>,
    settings: Res<BroadphaseSettings>,
    frame: Res<FrameCount>,
    renderer: Renderer,
    outbox: Res<Mailbox<Snapshot>>,
    reports: Res<Reports>,
    mut overlaps: ResMut<Overlaps>,
    mut invalid: Local<EntityHashSet>,
    mut last_count: Local<usize>,
) {
    let count = boxes.count();
    let is_same_count = std::mem::replace(&mut *last_count, count) == count;
    if is_same_count && (count == 0 || (changed.is_empty() && !settings.is_changed())) {
        return;
    }
    let mut snapshot = Snapshot {
        frame: frame.0,
        max_pairs: settings.max_pairs,
        entities: Vec::with_capacity(count),
        boxes: Vec::with_capacity(count),
    };
    let was_invalid = std::mem::take(&mut *invalid);
    for (entity, own, transform) in &boxes {
        let aabb = own.in_world(transform);
        if aabb.is_valid() {
            snapshot.entities.push(entity);
            snapshot.boxes.push(aabb);
        } else {
            invalid.insert(entity);
        }
    }
    for &entity in invalid.symmetric_difference(&was_invalid) {
        let fault = "its box or transform holds a NaN or a negative size, so it pairs with nothing";
        reports.check(Job::Broadphase, entity, if invalid.contains(&entity) { Err(fault) } else { Ok(()) });
    }

    if renderer.takes(settings.run_on) {
        outbox.post(snapshot);
    } else {
        publish(snapshot.answer_on_cpu(&reports), &reports, &mut overlaps);
    }
}

pub(super) fn receive_pairs(inbox: Res<Mailbox<Answer>>, reports: Res<Reports>, mut overlaps: ResMut<Overlaps>) {
    inbox.take().into_iter().for_each(|answer| publish(answer, &reports, &mut overlaps));
}

fn publish(Answer(result): Answer, reports: &Reports, overlaps: &mut ResMut<Overlaps>) {
    if let Some(new) = reports.check(Job::Broadphase, None, result).filter(|new| is_no_older(new.frame, overlaps.frame))
    {
        **overlaps = new;
    }
}
