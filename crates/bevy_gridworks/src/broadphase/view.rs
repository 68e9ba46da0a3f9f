//! Turns a run of results into what one kind of schedule sees: an [`Overlaps`] and the messages
//! that lead to it.
//!
//! Frames and fixed ticks go at their own rates, so each has a [`View`]. A view may get several
//! results between two of its turns. It then shows the last, and for one turn also the pairs that
//! have come and gone meanwhile.

use super::overlaps::{OverlapEnded, OverlapStarted, Overlaps};
use super::pair_list::PairList;
use super::result::SearchResult;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use bevy::reflect::{GetPath, Typed};
use std::sync::Arc;

/// More messages than this are freed as soon as every system has had its turn, and their memory
/// with them.
const BURST_MESSAGES: usize = 1 << 20;

/// What frames, or fixed ticks, have been shown of the results.
#[derive(Default)]
pub(super) struct View {
    shown: Arc<SearchResult>,
    /// The further pairs that are shown. They had ended by the time of `shown`.
    shown_brief: Vec<Arc<PairList>>,
    latest: Arc<SearchResult>,
    /// Pairs that have started since `shown`, and ended again.
    unshown_brief: Vec<PairList>,
    /// Whether its queues have grown for more than [`BURST_MESSAGES`].
    holds_burst: bool,
}

impl View {
    /// Takes the next result. Without `keeps_brief_contacts`, it forgets any that it has not shown.
    pub fn receive(&mut self, result: Arc<SearchResult>, keeps_brief_contacts: bool) {
        if keeps_brief_contacts && !Arc::ptr_eq(&self.latest, &self.shown) {
            let ended = &result.changes_since(&self.latest).ended;
            let brief = ended.without(self.unshown_brief.iter().chain([&*self.shown.reported]));
            if !brief.is_empty() {
                self.unshown_brief.push(brief);
            }
        }
        self.latest = result;
    }

    pub fn latest_frame(&self) -> Option<u32> {
        self.latest.frame
    }

    pub fn has_unshown_changes(&self) -> bool {
        !Arc::ptr_eq(&self.latest, &self.shown) || !self.shown_brief.is_empty()
    }

    /// Whether `next` can be shown in the same turn as the result that was received last, with no
    /// pair told of twice.
    pub fn can_also_show(&self, next: &SearchResult) -> bool {
        let first = self.latest.changes_since(&self.shown);
        let second = next.changes_since(&self.latest);
        let has_brief = !self.shown_brief.is_empty() || !self.unshown_brief.is_empty();
        !has_brief
            && are_disjoint(&first.started, &second.ended)
            && are_disjoint(&first.ended, &second.started)
    }

    pub fn show(&mut self, output: &mut Output, sends_messages: bool) {
        let mut brief = Vec::new();
        for list in self.unshown_brief.drain(..) {
            let list = list.without([&*self.latest.pairs]);
            if !list.is_empty() {
                brief.push(Arc::new(list));
            }
        }
        if sends_messages {
            self.send_messages(&brief, output);
            self.holds_burst |= output.started.len() + output.ended.len() > BURST_MESSAGES;
        }
        let mut lists = vec![self.latest.pairs.clone()];
        lists.extend(brief.iter().cloned());
        *output.overlaps = Overlaps::new(self.latest.frame, self.latest.is_partial, lists);
        self.shown = self.latest.clone();
        self.shown_brief = brief;
    }

    /// Whether there is something to show or to free.
    pub fn needs_turn(&self) -> bool {
        self.has_unshown_changes() || self.holds_burst
    }

    pub fn holds_burst(&self) -> bool {
        self.holds_burst
    }

    /// Frees the memory of a burst of messages. Call it when every system has had a turn since the
    /// last messages were written.
    pub fn free_burst(&mut self, output: &mut Output) {
        if std::mem::take(&mut self.holds_burst) {
            free(&mut output.started);
            free(&mut output.ended);
        }
    }

    fn send_messages(&self, brief: &[Arc<PairList>], output: &mut Output) {
        let frame = self.latest.frame.unwrap_or_default();
        let changes = self.latest.changes_since(&self.shown);

        output.write_ended(&changes.ended, frame);
        for list in &self.shown_brief {
            let still_shown = brief.iter().chain([&self.latest.reported]);
            output.write_ended(&list.without(still_shown.map(Arc::as_ref)), frame);
        }

        for list in brief.iter().map(Arc::as_ref).chain([&changes.started]) {
            if self.shown_brief.is_empty() {
                output.write_started(list, frame);
            } else {
                let already_shown = self.shown_brief.iter().map(Arc::as_ref);
                output.write_started(&list.without(already_shown), frame);
            }
        }
    }
}

fn are_disjoint(left: &PairList, right: &PairList) -> bool {
    left.without([right]).len() == left.len()
}

/// The resources that a [`View`] writes.
#[derive(SystemParam)]
pub(super) struct Output<'w> {
    pub overlaps: ResMut<'w, Overlaps>,
    pub started: ResMut<'w, Messages<OverlapStarted>>,
    pub ended: ResMut<'w, Messages<OverlapEnded>>,
}

impl Output<'_> {
    fn write_started(&mut self, pairs: &PairList, frame: u32) {
        pairs.write_messages(&mut self.started, |pair| OverlapStarted { pair, frame });
    }

    fn write_ended(&mut self, pairs: &PairList, frame: u32) {
        pairs.write_messages(&mut self.ended, |pair| OverlapEnded { pair, frame });
    }
}

/// Empties a queue of messages, and frees its memory.
///
/// `Messages::clear` keeps the memory. A new queue has to go on counting where the old one stood,
/// or readers would lose their place, and Bevy gives access to those counts by reflection alone.
fn free<M: Message>(messages: &mut Messages<M>)
where
    Messages<M>: Typed,
{
    messages.clear();
    let count = messages.oldest_message_count();
    let mut fresh = Messages::<M>::default();
    for path in [
        "message_count",
        "messages_a.start_message_count",
        "messages_b.start_message_count",
    ] {
        let Ok(field) = fresh.path_mut::<usize>(path) else {
            return;
        };
        *field = count;
    }
    *messages = fresh;
}

#[test]
fn freeing_messages_keeps_readers_in_step() {
    let message = |frame| OverlapEnded {
        pair: (Entity::PLACEHOLDER, Entity::PLACEHOLDER),
        frame,
    };
    let mut messages = Messages::default();
    let mut reader = messages.get_cursor();
    messages.write_batch((0..1000).map(message));
    assert_eq!(reader.read(&messages).count(), 1000);

    free(&mut messages);
    for path in [
        "messages_a.start_message_count",
        "messages_b.start_message_count",
        "message_count",
    ] {
        assert_eq!(messages.path::<usize>(path), Ok(&1000));
    }
    messages.write(message(7));
    assert_eq!(reader.read(&messages).collect::<Vec<_>>(), [&message(7)]);
}
