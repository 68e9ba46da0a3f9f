//! Pairs of entities, stored as pairs of slots.

use super::contacts::{Contacts, FirstContact};
use bevy::prelude::*;
use gridworks_broadphase::{MAX_BOXES, Pair, PairSet, Partners};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use std::sync::{Arc, OnceLock};

pub(super) const NO_SLOT: u32 = u32::MAX;

/// The entities of more changed pairs than this are not looked up ahead, to save their memory.
const MAX_LOOKED_UP_PAIRS: usize = 1 << 18;
/// Fewer lookups are not worth waking a thread for.
const LOOKUPS_PER_TASK: usize = 512;

/// The entity of each slot. Lists share it until a body comes or goes.
pub(crate) type SlotEntities = Arc<Vec<Entity>>;

/// The pairs of one search. Their order depends on the slots alone, and so is the same in every
/// run.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(into = "StoredPairList", try_from = "StoredPairList")]
pub(super) struct PairList {
    slots: PairSet,
    contacts: Contacts,
    entities: SlotEntities,
    /// The pairs of entities, if they have been looked up ahead.
    looked_up: Option<Vec<(Entity, Entity)>>,
    /// Made for the first call of [`Self::partners`].
    by_entity: OnceLock<PartnerIndex>,
    /// Each contact from both sides, by entity and then by time. It is made for the first call of
    /// [`Self::contacts`].
    contacts_by_entity: OnceLock<Vec<ContactSide>>,
}

#[derive(Clone, Debug)]
struct ContactSide {
    entity: Entity,
    partner: Entity,
    contact: FirstContact,
}

#[derive(Clone, Debug)]
struct PartnerIndex {
    /// The slot of each entity, by the entity's index.
    slots: Vec<u32>,
    partners: Partners,
}

/// What leads from one [`PairList`] to another.
#[derive(Debug, Default)]
pub(super) struct PairChanges {
    pub ended: PairList,
    pub started: PairList,
}

impl PairList {
    pub fn new(slots: PairSet, contacts: Contacts, entities: &SlotEntities) -> Self {
        Self {
            slots,
            contacts,
            entities: entities.clone(),
            looked_up: None,
            by_entity: OnceLock::new(),
            contacts_by_entity: OnceLock::new(),
        }
    }

    /// The list of some of this one's pairs.
    fn part(&self, slots: PairSet) -> Self {
        let contacts = self.contacts.of_pairs(&slots);
        Self::new(slots, contacts, &self.entities)
    }

    pub fn len(&self) -> usize {
        self.slots.len()
    }

    pub fn is_empty(&self) -> bool {
        self.slots.is_empty()
    }

    pub fn slots(&self) -> &PairSet {
        &self.slots
    }

    #[inline]
    pub fn entity(&self, slot: u32) -> Entity {
        self.entities[slot as usize]
    }

    /// The pairs of which `is_marked` marks either slot.
    pub fn of_marked(&self, is_marked: &[bool]) -> Self {
        self.part(self.slots.of_marked(is_marked))
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = (Entity, Entity)> {
        let pairs = self.slots.iter();
        pairs.map(|[first, second]| (self.entity(first), self.entity(second)))
    }

    /// Writes a message for each pair.
    pub fn write_messages<M: Message>(
        &self,
        messages: &mut Messages<M>,
        message_of: impl Fn((Entity, Entity)) -> M,
    ) {
        match &self.looked_up {
            Some(pairs) => messages.write_batch(pairs.iter().copied().map(message_of)),
            None => messages.write_batch(self.iter().map(message_of)),
        };
    }

    /// Looks up the entities on all threads. Nearly each lookup misses the cache, and frames and
    /// ticks would both make it.
    fn with_entities_looked_up(mut self) -> Self {
        if self.len() <= MAX_LOOKED_UP_PAIRS {
            let slots: Vec<Pair> = self.slots.iter().collect();
            let pairs = slots
                .into_par_iter()
                .with_min_len(LOOKUPS_PER_TASK)
                .map(|[first, second]| (self.entity(first), self.entity(second)));
            self.looked_up = Some(pairs.collect());
        }
        self
    }

    pub fn partners(&self, entity: Entity) -> impl Iterator<Item = Entity> {
        let index = self.by_entity.get_or_init(|| PartnerIndex::new(self));
        let slot = index
            .slots
            .get(entity.index_u32() as usize)
            .copied()
            .unwrap_or(NO_SLOT);
        // An index that is used again belongs to another entity.
        let slot = if self.entities.get(slot as usize) == Some(&entity) {
            slot
        } else {
            NO_SLOT
        };
        index
            .partners
            .of(slot)
            .map(|partner| self.entities[partner as usize])
    }

    /// The contact as the body in `slot` meets it, if either body is swept.
    pub fn contact(&self, slot: u32, partner: u32) -> Option<FirstContact> {
        self.contacts.between(slot, partner)
    }

    /// The partners with which `entity` has a contact, earliest first.
    pub fn contacts(&self, entity: Entity) -> impl Iterator<Item = (Entity, FirstContact)> {
        let sides = self.contacts_by_entity.get_or_init(|| self.contact_sides());
        let start = sides.partition_point(|side| side.entity < entity);
        sides[start..]
            .iter()
            .take_while(move |side| side.entity == entity)
            .map(|side| (side.partner, side.contact))
    }

    fn contact_sides(&self) -> Vec<ContactSide> {
        let mut sides = Vec::with_capacity(2 * self.contacts.0.len());
        for &([first, second], contact) in &self.contacts.0 {
            sides.push(ContactSide {
                entity: self.entity(first),
                partner: self.entity(second),
                contact,
            });
            sides.push(ContactSide {
                entity: self.entity(second),
                partner: self.entity(first),
                contact: contact.reversed(),
            });
        }
        // It is stable, so that contacts at one time stay in the order of the slots.
        sides.sort_by(|a, b| {
            let by_entity = a.entity.cmp(&b.entity);
            by_entity.then(a.contact.seconds.total_cmp(&b.contact.seconds))
        });
        sides
    }

    pub fn changes_to(&self, newer: &Self) -> PairChanges {
        let differences = self
            .slots
            .differences(&newer.slots, &self.replaced_slots(newer));
        PairChanges {
            ended: self.part(differences.ended).with_entities_looked_up(),
            started: newer.part(differences.started).with_entities_looked_up(),
        }
    }

    /// The pairs of this list that none of `others` has.
    pub fn without<'a>(&self, others: impl IntoIterator<Item = &'a Self>) -> Self {
        let mut slots = self.slots.clone();
        for other in others {
            if !slots.is_empty() {
                slots = slots.without(&other.slots, &self.replaced_slots(other));
            }
        }
        self.part(slots)
    }

    /// For each slot, whether `other` has another entity there.
    fn replaced_slots(&self, other: &Self) -> Vec<bool> {
        if Arc::ptr_eq(&self.entities, &other.entities) {
            return Vec::new();
        }
        self.entities
            .iter()
            .zip(other.entities.iter())
            .map(|(entity, other)| entity != other)
            .collect()
    }
}

impl PartnerIndex {
    fn new(list: &PairList) -> Self {
        let mut slots = Vec::new();
        for (slot, &entity) in list.entities.iter().enumerate() {
            if entity != Entity::PLACEHOLDER {
                let index = entity.index_u32() as usize;
                slots.resize(slots.len().max(index + 1), NO_SLOT);
                slots[index] = slot as u32;
            }
        }
        Self {
            slots,
            partners: Partners::new(&list.slots, list.entities.len()),
        }
    }
}

#[derive(Serialize, Deserialize)]
struct StoredPairList {
    entities: Vec<Entity>,
    slots: Vec<Pair>,
    #[serde(default)]
    contacts: Contacts,
}

impl From<PairList> for StoredPairList {
    fn from(list: PairList) -> Self {
        Self {
            entities: list.entities.to_vec(),
            slots: list.slots.iter().collect(),
            contacts: list.contacts,
        }
    }
}

impl TryFrom<StoredPairList> for PairList {
    type Error = &'static str;

    fn try_from(
        StoredPairList {
            entities,
            slots,
            contacts,
        }: StoredPairList,
    ) -> Result<Self, Self::Error> {
        let slot_count = entities.len().min(MAX_BOXES);
        let is_ascending = slots.is_sorted_by(|earlier, later| earlier < later);
        if !is_ascending || !slots.iter().all(|&pair| is_pair_of_slots(pair, slot_count)) {
            return Err("the pairs are out of order, or name a slot that has no entity");
        }
        let slots = PairSet::from_ascending(slots);
        // That drops any contact which is of no pair.
        let contacts = contacts.of_pairs(&slots);
        Ok(Self::new(slots, contacts, &Arc::new(entities)))
    }
}

fn is_pair_of_slots([first, second]: Pair, slot_count: usize) -> bool {
    first < second && (second as usize) < slot_count
}
