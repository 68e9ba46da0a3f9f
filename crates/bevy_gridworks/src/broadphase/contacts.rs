//! When and where swept bodies first touch their partners.

use bevy::prelude::*;
use gridworks_broadphase::{Bodies, Pair, PairSet};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

/// Fewer contacts are not worth waking a thread for.
const CONTACTS_PER_TASK: usize = 128;

/// When and where a body first touches another, of which one at least is swept.
#[derive(Clone, Copy, Debug, Default, PartialEq, Reflect, Serialize, Deserialize)]
#[reflect(Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FirstContact {
    /// The time from the start of the sweep. It is 0 if the two touch from the start.
    pub seconds: f32,
    /// Where they touch at that time.
    pub point: Vec3,
    /// The normal of the other body's surface there, which points at this one. It may be zero if
    /// they overlap from the start.
    pub normal: Vec3,
}

impl FirstContact {
    /// The contact as the other body meets it.
    pub(super) fn reversed(self) -> Self {
        Self {
            normal: -self.normal,
            ..self
        }
    }
}

/// The contacts of those pairs of a search that have a swept body.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub(super) struct Contacts(
    /// In the order of the pairs. Each contact is as the pair's first body meets it.
    pub Vec<(Pair, FirstContact)>,
);

impl Contacts {
    pub fn new(pairs: &PairSet, bodies: &Bodies) -> Self {
        let mut is_swept = Vec::with_capacity(bodies.shapes.len());
        for shape in &bodies.shapes {
            is_swept.push(
                shape
                    .as_ref()
                    .is_some_and(|shape| shape.sweep.seconds > 0.0),
            );
        }
        let swept_pairs: Vec<Pair> = pairs.of_marked(&is_swept).iter().collect();

        let contacts = swept_pairs
            .into_par_iter()
            .with_min_len(CONTACTS_PER_TASK)
            .filter_map(|[first, second]| {
                let found = bodies.first_contact(second, first)?;
                let contact = FirstContact {
                    seconds: found.seconds,
                    point: found.point,
                    normal: found.normal,
                };
                Some(([first, second], contact))
            });
        Self(contacts.collect())
    }

    /// The contact as the body in `slot` meets it.
    pub fn between(&self, slot: u32, partner: u32) -> Option<FirstContact> {
        let pair = [slot.min(partner), slot.max(partner)];
        let index = self.0.binary_search_by_key(&pair, |(pair, _)| *pair).ok()?;
        let (_, contact) = self.0[index];
        Some(if slot < partner {
            contact
        } else {
            contact.reversed()
        })
    }

    /// The contacts of `pairs` alone.
    pub fn of_pairs(&self, pairs: &PairSet) -> Self {
        let mut kept = Vec::new();
        if !self.0.is_empty() {
            for [first, second] in pairs.iter() {
                if let Some(contact) = self.between(first, second) {
                    kept.push(([first, second], contact));
                }
            }
        }
        Self(kept)
    }
}
