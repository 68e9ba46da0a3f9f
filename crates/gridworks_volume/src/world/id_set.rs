//! The ids that a world is known to have, so that an edit can tell a building from a slip.

use crate::layer_stats::LayerStats;
use crate::paint::Paint;
use crate::rules::Rules;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};

const WORD_COUNT: usize = (1 << u16::BITS) / u64::BITS as usize;

/// A bit for each id. Threads share it, since a function may bring up new buildings at any time.
pub(super) struct IdSet(Vec<AtomicU64>);

impl IdSet {
    /// The classes that have `paints`, the ids that `layers` use, and the roofs of those.
    pub fn of_world(layers: &[LayerStats], rules: &Rules, paints: &BTreeMap<u16, Paint>) -> Self {
        let set = Self((0..WORD_COUNT).map(|_| AtomicU64::new(0)).collect());
        for &class in paints.keys() {
            set.insert(class);
        }
        for used in layers.iter().flat_map(LayerStats::ids) {
            set.insert(used.id);
            set.insert(rules.roof_id(used.id));
        }
        set
    }

    #[inline]
    pub fn insert(&self, id: u16) {
        // A load leaves the word in every core's cache, and a write does not.
        if !self.contains(id) {
            self.0[usize::from(id / 64)].fetch_or(1 << (id % 64), Ordering::Relaxed);
        }
    }

    #[inline]
    pub fn contains(&self, id: u16) -> bool {
        let word = self.0[usize::from(id / 64)].load(Ordering::Relaxed);
        word & (1 << (id % 64)) != 0
    }
}
