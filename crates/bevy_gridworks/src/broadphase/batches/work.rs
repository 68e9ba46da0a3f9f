//! What a batch takes and gives, and how the CPU answers one.

use super::lists::NeighbourLists;
use super::search::NeighbourSearch;
use crate::broadphase::nearby::point_index;
use crate::broadphase::pair_list::SlotEntities;
use crate::broadphase::queries::BroadphaseQuery;
use crate::broadphase::slots::BodySlots;
use crate::broadphase::spare_lists::ReusedLists;
use crate::core::channel::Work;
use bevy::prelude::*;
use gridworks_broadphase::neighbours::{NeighbourError, NeighbourIndex, Neighbourhoods};
use std::sync::Arc;

/// The search for the neighbours of entities in the render graph.
pub(super) struct BatchSearch;

impl Work for BatchSearch {
    type Request = BatchRequest;
    type Response = BatchResponse;
}

/// A copy of the bodies' centres, which all batches of a frame share.
pub(super) struct Points {
    pub centers: Vec<Vec3>,
    pub layers: Vec<u32>,
    pub entities: SlotEntities,
}

impl Points {
    pub fn new(slots: &BodySlots) -> Arc<Self> {
        Arc::new(Self {
            centers: slots.centers.clone(),
            layers: slots.layers(),
            entities: slots.entities.clone(),
        })
    }
}

#[derive(Clone)]
pub(super) struct BatchRequest {
    /// The entity that has the search.
    pub entity: Entity,
    pub search: NeighbourSearch,
    pub points: Arc<Points>,
}

pub(super) struct BatchResponse {
    pub entity: Entity,
    pub entities: SlotEntities,
    pub found: Result<ReusedLists, NeighbourError>,
}

impl BatchRequest {
    pub fn masks(&self) -> Vec<u32> {
        self.search.masks(self.points.layers.iter().copied())
    }

    pub fn response(&self, found: Result<ReusedLists, NeighbourError>) -> BatchResponse {
        BatchResponse {
            entity: self.entity,
            entities: self.points.entities.clone(),
            found,
        }
    }

    /// Answers the request without the main world's index.
    pub fn answer_on_cpu(&self) -> Result<ReusedLists, NeighbourError> {
        let mut index = NeighbourIndex::default();
        index.build(&self.points.centers, Some(&self.points.layers))?;
        let mut found = Neighbourhoods::default();
        let batch = self.search.batch();
        index.neighbours_of_all(batch, Some(&self.masks()), |_, _| true, &mut found)?;
        Ok(found.into())
    }
}

/// Answers `search` through the index of the slots. `accept` takes a seeker's slot and another.
pub(super) fn answer_from_slots(
    slots: &BodySlots,
    search: &NeighbourSearch,
    accept: impl Fn(u32, u32) -> bool + Sync,
) -> Result<ReusedLists, NeighbourError> {
    let batch = search.batch();
    batch.check()?;
    let layers = slots.bodies.filters.iter().map(|filter| filter.layers);
    let needs_masks = search.seekers != u32::MAX || search.skips_own_layers;
    let masks = needs_masks.then(|| search.masks(layers));
    let mut found = slots.spare_lists.take();
    point_index(slots).neighbours_of_all(batch, masks.as_deref(), accept, &mut found.lists)?;
    Ok(found)
}

impl BroadphaseQuery<'_> {
    /// Finds the neighbours of all bodies at once, on the CPU's threads. `filter` takes a body and
    /// another, and says whether the other counts.
    ///
    /// # Errors
    /// If `k` or the radius is past its limit. A body with more neighbours than fit is no error:
    /// ask [`NeighbourLists::has_more`].
    pub fn neighbours_of_all(
        &self,
        search: NeighbourSearch,
        filter: impl Fn(Entity, Entity) -> bool + Sync,
    ) -> Result<NeighbourLists, NeighbourError> {
        let slots = &*self.slots;
        let accept = |seeker, other| {
            let Some(seeker) = slots.remaining_entity(seeker) else {
                // Its list is never read, and taking any ends its search soon.
                return true;
            };
            let other = slots.remaining_entity(other);
            other.is_some_and(|other| filter(seeker, other))
        };
        Ok(NeighbourLists {
            frame: None,
            entities: slots.entities.clone(),
            found: Arc::new(answer_from_slots(slots, &search, accept)?),
        })
    }
}
