//! What a batch of neighbours asks for.

use super::lists::NeighbourLists;
use bevy::prelude::*;
use gridworks_broadphase::neighbours::NeighbourBatch;
use serde::{Deserialize, Serialize};

/// Finds the neighbours of all bodies at once, whenever any has changed, and keeps them in the
/// [`NeighbourLists`] of its own entity.
///
/// It runs where [`BroadphaseSettings::run_on`](crate::broadphase::BroadphaseSettings::run_on)
/// says. Distances and ties are those of [`Nearby`](crate::broadphase::Nearby). A search that is
/// past a limit is reported, and gives no lists.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_gridworks::prelude::*;
/// fn spawn_search(mut commands: Commands) {
///     commands.spawn(NeighbourSearch::nearest(8).with_radius(20.0));
/// }
/// ```
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect, Serialize, Deserialize)]
#[reflect(Component, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[require(NeighbourLists)]
#[type_path = "bevy_gridworks::broadphase"]
pub struct NeighbourSearch {
    /// The most neighbours that a body gets, from 1 to 256. They are always the nearest.
    pub k: u32,
    /// Only bodies at this distance or nearer count. It may be infinite.
    pub radius: f32,
    /// Whether all bodies within the radius are wanted, so that more than `k` are reported.
    pub wants_all: bool,
    /// Only the bodies in one of these layers get neighbours.
    pub seekers: u32,
    /// Only the bodies in one of these layers count as neighbours.
    pub mask: u32,
    /// Whether each body leaves its own layers out of the mask, as one that seeks enemies does.
    pub skips_own_layers: bool,
}

impl Default for NeighbourSearch {
    fn default() -> Self {
        Self::nearest(1)
    }
}

impl NeighbourSearch {
    /// Asks for the `k` nearest others of each body, at any distance.
    pub fn nearest(k: u32) -> Self {
        Self {
            k,
            radius: f32::INFINITY,
            wants_all: false,
            seekers: u32::MAX,
            mask: u32::MAX,
            skips_own_layers: false,
        }
    }

    /// Asks for all others within `radius` of each body, with room for `k` of them. A body that has
    /// more gets the nearest, and that is reported.
    pub fn within(radius: f32, k: u32) -> Self {
        Self {
            radius,
            wants_all: true,
            ..Self::nearest(k)
        }
    }

    /// Sets how far each body looks.
    pub fn with_radius(self, radius: f32) -> Self {
        Self { radius, ..self }
    }

    /// Sets the layers of the bodies that seek, and the `mask` of those that they can find.
    pub fn with_layers(self, seekers: u32, mask: u32) -> Self {
        Self {
            seekers,
            mask,
            ..self
        }
    }

    /// Lets each body in a layer of `teams` look for those in the other layers of it.
    pub fn between_teams(self, teams: u32) -> Self {
        Self {
            skips_own_layers: true,
            ..self.with_layers(teams, teams)
        }
    }

    pub(super) fn batch(&self) -> NeighbourBatch {
        NeighbourBatch {
            k: self.k,
            radius: self.radius,
            mask: self.mask,
            wants_all: self.wants_all,
        }
    }

    /// The mask of each of the bodies that have these `layers`.
    pub(super) fn masks(&self, layers: impl Iterator<Item = u32>) -> Vec<u32> {
        let mask_of = |layers: u32| {
            if layers & self.seekers == 0 {
                0
            } else if self.skips_own_layers {
                !layers
            } else {
                u32::MAX
            }
        };
        layers.map(mask_of).collect()
    }
}
