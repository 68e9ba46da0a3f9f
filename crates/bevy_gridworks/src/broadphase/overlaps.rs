//! The pairs as systems read them.

use super::contacts::FirstContact;
use super::pair_list::PairList;
use bevy::prelude::*;
use serde::{Deserialize, Serialize};
use std::sync::{Arc, OnceLock};

/// The latest pairs of overlapping bodies. Each comes once, and their order is the same in every
/// run and on every back end.
///
/// As with `Time`, the fixed schedules have one of their own, with messages of their own. It
/// changes once a tick, and the other once a frame. A contact that begins and ends between two
/// changes is shown for one frame or tick.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_gridworks::prelude::*;
/// fn list_pairs(overlaps: Res<Overlaps>) {
///     for (first, second) in overlaps.iter() {
///         println!("{first} overlaps {second}");
///     }
/// }
/// ```
#[derive(Resource, Clone, Debug, Default, Reflect, Serialize, Deserialize)]
#[reflect(opaque)]
#[reflect(Resource, Clone, Default, Serialize, Deserialize)]
#[serde(into = "StoredOverlaps", from = "StoredOverlaps")]
pub struct Overlaps {
    frame: Option<u32>,
    is_partial: bool,
    /// No pair is in two of them.
    lists: Vec<Arc<PairList>>,
    /// Made for the first call of [`Self::as_slice`].
    slice: OnceLock<Vec<(Entity, Entity)>>,
}

/// Two bodies that have become a pair in [`Overlaps`].
///
/// A pair has one message at most for each change of that resource, so these and [`OverlapEnded`]
/// can be read in any order. Once an app has had a
/// [`BroadphaseTrigger`](super::BroadphaseTrigger), only the pairs of triggers have messages.
#[derive(Message, Clone, Copy, Debug, PartialEq, Eq, Reflect)]
#[non_exhaustive]
pub struct OverlapStarted {
    /// The two entities, in the order in which [`Overlaps::iter`] gives them.
    pub pair: (Entity, Entity),
    /// The `FrameCount` of the frame whose search found the change.
    pub frame: u32,
}

/// Two bodies that are no pair any more, perhaps because one was despawned. Each [`OverlapStarted`]
/// gets one in the end.
#[derive(Message, Clone, Copy, Debug, PartialEq, Eq, Reflect)]
#[non_exhaustive]
pub struct OverlapEnded {
    /// The two entities, in the order of their [`OverlapStarted`].
    pub pair: (Entity, Entity),
    /// The `FrameCount` of the frame whose search found the change.
    pub frame: u32,
}

impl Overlaps {
    pub(super) fn new(frame: Option<u32>, is_partial: bool, lists: Vec<Arc<PairList>>) -> Self {
        Self {
            frame,
            is_partial,
            lists,
            slice: OnceLock::new(),
        }
    }

    /// The `FrameCount` of the frame whose boxes the pairs describe, or `None` before the first
    /// result.
    pub fn frame(&self) -> Option<u32> {
        self.frame
    }

    /// Whether no pair is left out. If any is, that is reported. Past
    /// [`max_pairs`](super::BroadphaseSettings::max_pairs), those left out are the ones between the
    /// most crowded bodies.
    pub fn is_whole(&self) -> bool {
        !self.is_partial
    }

    /// The pairs of entities, as they were in the [frame](Self::frame) that was searched. Some may
    /// have been despawned since.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (Entity, Entity)> {
        Counted {
            items: self.lists.iter().flat_map(|list| list.iter()),
            left_count: self.len(),
        }
    }

    /// The pairs of [`Self::iter`], for threads to share out. The first call for a result unpacks
    /// them, at 16 bytes each.
    pub fn as_slice(&self) -> &[(Entity, Entity)] {
        self.slice.get_or_init(|| self.iter().collect())
    }

    /// All entities that `entity` is paired with. The first call for a result groups all its pairs.
    pub fn partners(&self, entity: Entity) -> impl Iterator<Item = Entity> {
        self.lists
            .iter()
            .flat_map(move |list| list.partners(entity))
    }

    /// The partners of `entity` in pairs that have a [swept](super::BroadphaseSweep) body, each
    /// with when and where they first touch. The earliest comes first.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_gridworks::prelude::*;
    /// fn report_hits(overlaps: Res<Overlaps>, bullets: Query<Entity, With<BroadphaseSweep>>) {
    ///     for bullet in &bullets {
    ///         if let Some((target, contact)) = overlaps.contacts(bullet).next() {
    ///             println!("{bullet} hits {target} after {} s", contact.seconds);
    ///         }
    ///     }
    /// }
    /// ```
    pub fn contacts(&self, entity: Entity) -> impl Iterator<Item = (Entity, FirstContact)> {
        // The further lists hold contacts that have already ended, oldest first.
        let latest = self.lists.iter().take(1);
        let lists = self.lists.iter().skip(1).chain(latest);
        lists.flat_map(move |list| list.contacts(entity))
    }

    /// How many pairs there are.
    pub fn len(&self) -> usize {
        self.lists.iter().map(|list| list.len()).sum()
    }

    /// Whether nothing overlaps.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

/// An iterator whose length is known from elsewhere.
struct Counted<I> {
    items: I,
    left_count: usize,
}

impl<I: Iterator> Iterator for Counted<I> {
    type Item = I::Item;

    fn next(&mut self) -> Option<I::Item> {
        let item = self.items.next()?;
        self.left_count -= 1;
        Some(item)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.left_count, Some(self.left_count))
    }
}

impl<I: Iterator> ExactSizeIterator for Counted<I> {}

#[derive(Serialize, Deserialize)]
struct StoredOverlaps {
    frame: Option<u32>,
    is_partial: bool,
    lists: Vec<PairList>,
}

impl From<Overlaps> for StoredOverlaps {
    fn from(
        Overlaps {
            frame,
            is_partial,
            lists,
            ..
        }: Overlaps,
    ) -> Self {
        Self {
            frame,
            is_partial,
            lists: lists.into_iter().map(Arc::unwrap_or_clone).collect(),
        }
    }
}

impl From<StoredOverlaps> for Overlaps {
    fn from(
        StoredOverlaps {
            frame,
            is_partial,
            lists,
        }: StoredOverlaps,
    ) -> Self {
        Self::new(frame, is_partial, lists.into_iter().map(Arc::new).collect())
    }
}
