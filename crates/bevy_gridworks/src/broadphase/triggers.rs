//! Tells the observers of each trigger which bodies have entered it and left it.

use super::contacts::FirstContact;
use super::pair_list::PairList;
use super::result::SearchResult;
use bevy::platform::collections::HashSet;
use bevy::prelude::*;
use std::sync::Arc;

/// A body has begun to overlap a [`BroadphaseTrigger`](super::BroadphaseTrigger).
///
/// Both entities exist when it is triggered: if an earlier observer has despawned either, it is
/// left out.
#[derive(EntityEvent, Clone, Copy, Debug, PartialEq, Reflect)]
#[non_exhaustive]
pub struct TriggerEntered {
    /// The trigger.
    pub entity: Entity,
    /// The body that has entered it.
    pub other: Entity,
    /// When and where the trigger first touches that body, if either is swept.
    pub contact: Option<FirstContact>,
    /// The `FrameCount` of the frame whose search found the change.
    pub frame: u32,
}

/// A body no longer overlaps a [`BroadphaseTrigger`](super::BroadphaseTrigger). Each
/// [`TriggerEntered`] gets one in the end.
///
/// Either entity may have been despawned. If that is the trigger, only the app's own observers are
/// left to hear of it.
#[derive(EntityEvent, Clone, Copy, Debug, PartialEq, Reflect)]
#[non_exhaustive]
pub struct TriggerLeft {
    /// The trigger.
    pub entity: Entity,
    /// The body that has left it.
    pub other: Entity,
    /// The `FrameCount` of the frame whose search found the change.
    pub frame: u32,
}

/// The results that observers have yet to hear of, and what they have heard.
#[derive(Resource, Default)]
pub(super) struct TriggerQueue {
    waiting: Vec<Arc<SearchResult>>,
    told: Arc<SearchResult>,
    /// Each trigger with each body that has had its [`TriggerEntered`] and no [`TriggerLeft`].
    inside: HashSet<(Entity, Entity)>,
}

impl TriggerQueue {
    pub fn push(&mut self, result: &Arc<SearchResult>) {
        let last = self.waiting.last().unwrap_or(&self.told);
        if !last.of_triggers.is_empty() || !result.of_triggers.is_empty() {
            self.waiting.push(Arc::new(result.only_of_triggers()));
        }
    }

    fn tell(&mut self, result: Arc<SearchResult>, world: &mut World) {
        let older = std::mem::replace(&mut self.told, result.clone());
        let frame = result.frame.unwrap_or_default();
        let changes = result.changes_since(&older);
        let mut leaving = sides(&changes.ended, &older.is_trigger);
        let mut entering = sides(&changes.started, &result.is_trigger);
        if !Arc::ptr_eq(&older.is_trigger, &result.is_trigger) {
            // A body may become a trigger, or cease to be one, while it is paired with another.
            let former = only_in(&older.is_trigger, &result.is_trigger);
            let fresh = only_in(&result.is_trigger, &older.is_trigger);
            leaving.extend(sides(&older.of_triggers, &former));
            entering.extend(sides(&result.of_triggers, &fresh));
        }

        for Side { entity, other, .. } in leaving {
            let was_inside = self.inside.remove(&(entity, other));
            if was_inside {
                world.trigger(TriggerLeft {
                    entity,
                    other,
                    frame,
                });
                world.flush();
            }
        }
        for Side {
            entity,
            other,
            contact,
        } in entering
        {
            if world.get_entity(entity).is_err() || world.get_entity(other).is_err() {
                continue;
            }
            let is_new = self.inside.insert((entity, other));
            if is_new {
                world.trigger(TriggerEntered {
                    entity,
                    other,
                    contact,
                    frame,
                });
                world.flush();
            }
        }
    }
}

/// A pair, as one of its bodies meets it.
struct Side {
    entity: Entity,
    other: Entity,
    contact: Option<FirstContact>,
}

/// Each marked body of `pairs`, with its partner.
fn sides(pairs: &PairList, is_marked: &[bool]) -> Vec<Side> {
    let mut sides = Vec::new();
    for [first, second] in pairs.slots().iter() {
        for (slot, partner) in [(first, second), (second, first)] {
            if is_marked.get(slot as usize) == Some(&true) {
                sides.push(Side {
                    entity: pairs.entity(slot),
                    other: pairs.entity(partner),
                    contact: pairs.contact(slot, partner),
                });
            }
        }
    }
    sides
}

/// The marks of `marks` that `others` lacks.
fn only_in(marks: &[bool], others: &[bool]) -> Vec<bool> {
    let mut marks = marks.to_vec();
    for (mark, other) in marks.iter_mut().zip(others) {
        *mark &= !other;
    }
    marks
}

pub(super) fn has_triggers_to_tell(queue: Res<TriggerQueue>) -> bool {
    !queue.waiting.is_empty()
}

/// It is a command, so that each observer's own commands are applied before the next event.
pub(super) fn tell_triggers(mut commands: Commands) {
    commands.queue(|world: &mut World| {
        let mut queue = std::mem::take(&mut *world.resource_mut::<TriggerQueue>());
        for result in std::mem::take(&mut queue.waiting) {
            queue.tell(result, world);
        }
        *world.resource_mut::<TriggerQueue>() = queue;
    });
}
