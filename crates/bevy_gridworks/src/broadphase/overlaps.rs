//! The results, and their way to systems.

use super::BroadphaseSettings;
use crate::Job;
use crate::shared::{Reports, is_no_older};
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use gridworks_broadphase::{BroadphaseError, Found, Groups, Pair, differences};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use std::sync::OnceLock;

const PAIRS_PER_TASK: usize = 1 << 13;

/// The latest pairs. Each comes once, and their order is the same in every run and on every back end.
#[derive(Resource, Clone, Debug, Default, Reflect, Serialize, Deserialize)]
#[reflect(Resource, Default, Serialize, Deserialize)]
pub struct Overlaps {
    frame: Option<u32>,
    /// Ascending.
    slots: Vec<Pair>,
    pairs: Vec<(Entity, Entity)>,
    /// From an entity's index to the places of its pairs.
    #[reflect(ignore)]
    #[serde(skip)]
    by_entity: OnceLock<Groups>,
}

/// Two bodies that are a pair, and were none in the result before.
#[derive(Message, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct OverlapStarted {
    /// As in [`Overlaps::iter`].
    pub pair: (Entity, Entity),
    /// As [`Overlaps::frame`].
    pub frame: u32,
}

/// Two bodies that are no pair any more, perhaps because one was despawned. Each [`OverlapStarted`] gets one in the end.
#[derive(Message, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct OverlapEnded {
    /// As in the message that it started with.
    pub pair: (Entity, Entity),
    /// As [`Overlaps::frame`].
    pub frame: u32,
}

impl Overlaps {
    pub(super) fn new(found: Found, entities: &[Entity], frame: u32) -> Self {
        let slots = found.sorted().pairs;
        let pairs =
            slots.par_iter().with_min_len(PAIRS_PER_TASK).map(|&[a, b]| (entities[a as usize], entities[b as usize]));
        Self { frame: Some(frame), pairs: pairs.collect(), slots, by_entity: OnceLock::new() }
    }

    /// The `FrameCount` of the frame whose boxes they describe, or `None` before the first result.
    pub fn frame(&self) -> Option<u32> {
        self.frame
    }

    /// The entities as they were in that frame. Some may have been despawned since.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (Entity, Entity)> {
        self.pairs.iter().copied()
    }

    /// The same, for threads to share out.
    pub fn as_slice(&self) -> &[(Entity, Entity)] {
        &self.pairs
    }

    /// All that `entity` is paired with. The first call for a result groups all its pairs.
    pub fn partners(&self, entity: Entity) -> impl Iterator<Item = Entity> {
        let groups = self.by_entity.get_or_init(|| {
            let mut groups = Groups::default();
            groups
                .pairs
                .extend(self.iter().zip(0..).flat_map(|((a, b), place)| [a, b].map(|own| [own.index_u32(), place])));
            groups.sort(groups.pairs.iter().map(|own| own[0] as usize + 1).max().unwrap_or(0));
            groups
        });
        // An index that is used again belongs to another entity.
        groups.of(entity.index_u32()).iter().filter_map(move |&[_, place]| match self.pairs[place as usize] {
            (own, other) | (other, own) if own == entity => Some(other),
            _ => None,
        })
    }

    /// How many pairs there are.
    pub fn len(&self) -> usize {
        self.pairs.len()
    }

    /// Whether nothing overlaps.
    pub fn is_empty(&self) -> bool {
        self.pairs.is_empty()
    }
}

pub(super) type Answer = Result<Overlaps, BroadphaseError>;

#[derive(SystemParam)]
pub(super) struct Publisher<'w> {
    overlaps: ResMut<'w, Overlaps>,
    started: MessageWriter<'w, OverlapStarted>,
    ended: MessageWriter<'w, OverlapEnded>,
    pub settings: Res<'w, BroadphaseSettings>,
    pub reports: Res<'w, Reports>,
}

impl Publisher<'_> {
    pub fn publish(&mut self, answer: Answer) {
        let is_news = |new: &Overlaps| is_no_older(new.frame, self.overlaps.frame);
        let Some(new) = self.reports.check(Job::Broadphase, None, answer).filter(is_news) else { return };
        let (old, frame) = (&*self.overlaps, new.frame.unwrap_or_default());
        if self.settings.sends_messages {
            let [ended, started] = differences(&old.slots, &new.slots, |a, b| old.pairs.get(a) == new.pairs.get(b));
            self.ended.write_batch(
                ended.iter().filter_map(|&at| Some(OverlapEnded { pair: *old.pairs.get(at as usize)?, frame })),
            );
            self.started.write_batch(started.iter().map(|&at| OverlapStarted { pair: new.pairs[at as usize], frame }));
        }
        *self.overlaps = new;
    }
}
