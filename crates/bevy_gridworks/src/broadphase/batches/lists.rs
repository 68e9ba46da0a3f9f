//! The result of a batch of neighbours, as systems read it.

use crate::broadphase::nearby::Neighbour;
use crate::broadphase::pair_list::SlotEntities;
use crate::broadphase::queries::BroadphaseQuery;
use crate::broadphase::spare_lists::ReusedLists;
use bevy::prelude::*;
use gridworks_broadphase::neighbours::{self, NeighbourCount, NeighbourError, Neighbourhoods};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// The neighbours of each body, from a [`NeighbourSearch`](crate::broadphase::NeighbourSearch).
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_gridworks::prelude::*;
/// fn list_neighbours(
///     lists: Single<&NeighbourLists>,
///     bodies: BroadphaseQuery,
///     units: Query<Entity, With<BroadphaseBox>>,
/// ) {
///     for unit in &units {
///         for neighbour in lists.of(unit, &bodies) {
///             println!("{} is {} from {unit}", neighbour.entity, neighbour.distance);
///         }
///     }
/// }
/// ```
#[derive(Component, Clone, Debug, Default, Reflect, Serialize, Deserialize)]
#[reflect(opaque)]
#[reflect(Component, Clone, Default, Serialize, Deserialize)]
#[serde(into = "StoredLists", try_from = "StoredLists")]
#[type_path = "bevy_gridworks::broadphase"]
pub struct NeighbourLists {
    pub(super) frame: Option<u32>,
    /// The entity that each slot had in that frame.
    pub(super) entities: SlotEntities,
    pub(super) found: Arc<ReusedLists>,
}

impl NeighbourLists {
    /// The `FrameCount` of the frame whose bodies the lists describe. It is `None` before the first
    /// result, and for the lists of [`BroadphaseQuery::neighbours_of_all`].
    pub fn frame(&self) -> Option<u32> {
        self.frame
    }

    /// The neighbours that `entity` had in that frame, nearest first.
    ///
    /// `bodies` tells which have been despawned or disabled since, and those are left out.
    #[inline]
    pub fn of<'a>(
        &'a self,
        entity: Entity,
        bodies: &'a BroadphaseQuery,
    ) -> impl Iterator<Item = Neighbour> + use<'a> {
        let slots = &*bodies.slots;
        let found = match self.slot_of(entity, bodies) {
            Some(slot) => self.found.of(slot),
            None => &[],
        };
        found.iter().filter_map(move |found| {
            let entity = slots.remaining_entity(found.index)?;
            // The slot may have gone to a new body.
            if self.entities.get(found.index as usize) != Some(&entity) {
                return None;
            }
            let distance = found.distance();
            Some(Neighbour { entity, distance })
        })
    }

    /// Whether the search wanted all bodies within its radius, and `entity` had more than fit.
    pub fn has_more(&self, entity: Entity, bodies: &BroadphaseQuery) -> bool {
        let slot = self.slot_of(entity, bodies);
        slot.is_some_and(|slot| self.found.count(slot).has_more())
    }

    #[inline]
    fn slot_of(&self, entity: Entity, bodies: &BroadphaseQuery) -> Option<usize> {
        let slot = bodies.slots.slot_in_use(entity)? as usize;
        (self.entities.get(slot) == Some(&entity)).then_some(slot)
    }
}

#[derive(Serialize, Deserialize)]
struct StoredLists {
    frame: Option<u32>,
    entities: Vec<Entity>,
    k: u32,
    /// `k` places for each slot, each with a slot and a squared distance.
    places: Vec<(u32, f32)>,
    counts: Vec<u32>,
}

impl From<NeighbourLists> for StoredLists {
    fn from(lists: NeighbourLists) -> Self {
        let k = lists.found.iter().map(<[_]>::len).max().unwrap_or(0);
        let mut places = Vec::new();
        let mut counts = Vec::new();
        for (slot, found) in lists.found.iter().enumerate() {
            places.extend(
                found
                    .iter()
                    .map(|found| (found.index, found.distance_squared)),
            );
            places.resize((slot + 1) * k, (0, 0.0));
            counts.push(lists.found.count(slot).0);
        }
        Self {
            frame: lists.frame,
            entities: lists.entities.to_vec(),
            k: k as u32,
            places,
            counts,
        }
    }
}

impl TryFrom<StoredLists> for NeighbourLists {
    type Error = NeighbourError;

    fn try_from(stored: StoredLists) -> Result<Self, NeighbourError> {
        let mut places = Vec::with_capacity(stored.places.len());
        for (index, distance_squared) in stored.places {
            places.push(neighbours::Neighbour {
                index,
                distance_squared,
            });
        }
        let counts = stored.counts.into_iter().map(NeighbourCount).collect();
        Ok(Self {
            frame: stored.frame,
            entities: Arc::new(stored.entities),
            found: Arc::new(Neighbourhoods::from_gpu(stored.k, places, counts)?.into()),
        })
    }
}
