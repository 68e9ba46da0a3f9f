//! Hands results to the frames' view, to the fixed ticks' view and to the triggers.

use super::gather::is_ticking;
use super::settings::BroadphaseSettings;
use super::triggers::TriggerQueue;
use super::view::{Output, View};
use super::work::{PairSearch, SearchResponse};
use crate::core::channel::{Channel, has_responses, is_no_older};
use crate::core::job::Job;
use crate::core::reports::Reports;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use std::collections::VecDeque;

#[derive(Resource, Default)]
pub(super) struct Views {
    pub of_frames: View,
    pub of_ticks: View,
    /// Results from the render graph that wait for a frame of their own.
    waiting: VecDeque<SearchResponse>,
    frame_turn: Turn,
}

/// When the frames' view has had its turn in this frame. Every system has to run between two turns.
#[derive(Clone, Copy, Default, PartialEq)]
enum Turn {
    #[default]
    NotYet,
    BeforeUpdate,
    AfterUpdate,
}

/// Gives results to the views, and the frames' view its turns.
#[derive(SystemParam)]
pub(super) struct Publisher<'w> {
    views: ResMut<'w, Views>,
    triggers: ResMut<'w, TriggerQueue>,
    time: Option<Res<'w, Time<Virtual>>>,
    settings: Res<'w, BroadphaseSettings>,
    reports: Res<'w, Reports>,
}

impl Publisher<'_> {
    /// Takes a result from within this step, after the older ones from the render graph.
    pub fn receive_at_once(&mut self, response: SearchResponse) {
        for waiting in std::mem::take(&mut self.views.waiting) {
            self.receive(waiting);
        }
        self.receive(response);
    }

    /// Gives the frames' view its turn, unless it has had one in this frame.
    pub fn show_after_update(&mut self, output: &mut Output) {
        if self.views.frame_turn == Turn::NotYet {
            self.views.of_frames.free_burst(output);
            self.show(Turn::AfterUpdate, output);
        }
    }

    fn receive(&mut self, response: SearchResponse) {
        let result = response.result;
        let frame = result.frame.unwrap_or_default();
        if !is_no_older(frame, self.views.of_frames.latest_frame()) {
            return;
        }
        match response.error {
            Some(error) => self.reports.error(Job::Broadphase, None, error),
            None => self.reports.mended(Job::Broadphase, None),
        }

        self.triggers.push(&result);
        let sends_messages = self.settings.sends_messages;
        // While no tick comes, the brief contacts that are kept for it would pile up.
        let sends_to_ticks = sends_messages && is_ticking(self.time.as_deref());
        self.views.of_frames.receive(result.clone(), sends_messages);
        self.views.of_ticks.receive(result, sends_to_ticks);
    }

    fn show(&mut self, turn: Turn, output: &mut Output) {
        if self.views.of_frames.has_unshown_changes() {
            self.views.frame_turn = turn;
            let sends_messages = self.settings.sends_messages;
            self.views.of_frames.show(output, sends_messages);
        }
    }

    /// Shows one waiting result, so that each is exactly its frame's. After a hitch it catches up
    /// by showing two, whenever no pair changes in both.
    fn show_waiting(&mut self, output: &mut Output) {
        while !self.settings.sends_messages
            && self.views.waiting.len() > 1
            && let Some(never_shown) = self.views.waiting.pop_front()
        {
            self.receive(never_shown);
        }
        let Some(first) = self.views.waiting.pop_front() else {
            return;
        };
        self.receive(first);

        let can_catch_up = match self.views.waiting.front() {
            Some(second) => self.views.of_frames.can_also_show(&second.result),
            None => false,
        };
        self.show(Turn::BeforeUpdate, output);
        if can_catch_up && let Some(second) = self.views.waiting.pop_front() {
            self.receive(second);
            self.show(Turn::BeforeUpdate, output);
        }
    }
}

pub(super) fn has_pairs_to_receive(channel: Res<Channel<PairSearch>>, views: Res<Views>) -> bool {
    has_responses(channel)
        || !views.waiting.is_empty()
        || views.frame_turn != Turn::NotYet
        || views.of_frames.holds_burst()
}

pub(super) fn receive_pairs(
    channel: Res<Channel<PairSearch>>,
    mut publisher: Publisher,
    mut output: Output,
) {
    for response in channel.take_responses() {
        publisher.views.waiting.push_back(response.value);
    }

    let last_turn = std::mem::take(&mut publisher.views.frame_turn);
    if last_turn == Turn::AfterUpdate {
        // The systems in `Update` have not seen that turn yet.
        return;
    }
    publisher.views.of_frames.free_burst(&mut output);
    publisher.show_waiting(&mut output);
}
