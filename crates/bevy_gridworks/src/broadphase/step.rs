//! The main world's search: done at once, or handed to the render graph.

use super::node::FrameChanges;
use super::overlaps::{Answer, Overlaps, Publisher};
use super::roster::Roster;
use crate::Job;
use crate::shared::{Mailbox, Renderer};
use bevy::diagnostic::FrameCount;
use bevy::prelude::*;
use gridworks_broadphase::{Changes, Dirty, Searcher};

const POOLED_FROM: usize = 4096;

pub(super) fn search(
    mut roster: ResMut<Roster>,
    frame: Res<FrameCount>,
    renderer: Renderer,
    outbox: Res<Mailbox<FrameChanges>>,
    mut publisher: Publisher,
    mut searcher: Local<Searcher>,
    mut was_in_graph: Local<Option<bool>>,
) {
    let is_asked_again = (publisher.settings.is_changed() || renderer.has_changed()) && was_in_graph.is_some();
    if !roster.has_changed() && !is_asked_again {
        return;
    }
    let (Roster { bodies, entities, dirty, reassigned, .. }, max_pairs) = (&mut *roster, publisher.settings.max_pairs);
    let place = renderer.same_step_place(publisher.settings.run_on);
    if was_in_graph.replace(place.is_none()) != Some(place.is_none()) {
        // This side's copy has missed what went to the other.
        *reassigned = (0..entities.len() as u32).collect();
        *dirty = Dirty { boxes: reassigned.clone(), traits: reassigned.clone() };
    }
    if let Some(place) = place {
        let reports = publisher.reports.clone();
        searcher.choose(renderer.choice());
        let mut search = || {
            let found = searcher.find_pairs(bodies, Some(dirty), place, max_pairs);
            publisher.publish(found.map(|found| Overlaps::new(found, entities, frame.0)));
            reports.tell(Job::Broadphase, searcher.take_news());
        };
        // From within the pool, which spares each parallel part the waking of this thread.
        reports.timed(Job::Broadphase, || {
            if entities.len() < POOLED_FROM { search() } else { rayon::scope(|_| search()) }
        });
        reports.measure(Job::Broadphase.memory_path(), searcher.gpu_bytes() as f64);
    } else {
        let changes = Changes::new(bodies, dirty);
        publisher.reports.measure(super::BroadphasePlugin::UPLOADED_BYTES, changes.bytes() as f64);
        let entities = reassigned.iter().filter_map(|&slot| Some((slot, *entities.get(slot as usize)?))).collect();
        outbox.post(FrameChanges { frame: frame.0, max_pairs, changes, entities });
    }
    [&mut dirty.boxes, &mut dirty.traits, reassigned].into_iter().for_each(Vec::clear);
}

pub(super) fn receive_pairs(inbox: Res<Mailbox<Answer>>, mut publisher: Publisher) {
    inbox.take().into_iter().for_each(|answer| publisher.publish(answer));
}
