//! Finds the bodies of an [`Index`] that lie in a box or a sphere. Start at [`Index::query`].

use super::index::Index;
use super::summary::has_tier;
use crate::bodies::{Bodies, Body};
use crate::grid::{Corners, Entry, MAX_REACH, STATIC_TIER, Span, TIER_COUNT};
use glam::UVec3;

impl Index {
    /// The indices, in ascending order, of all bodies that `probe` meets and has in its mask,
    /// whatever their masks are.
    ///
    /// `bodies` must be those that the index was built from. A probe that is not valid meets
    /// nothing. For probes that are much wider than the bodies, a [`BodyTree`](crate::BodyTree) is
    /// far quicker.
    pub fn query(&self, bodies: &Bodies, probe: &Body) -> Vec<u32> {
        let mut ids = Vec::new();
        if !probe.takes_part() {
            return ids;
        }

        let corners = self.grid.corners_of(probe);
        for tier in 0..TIER_COUNT {
            if has_tier(self.summary.occupied_tiers, tier) {
                self.query_tier(tier, corners, &mut ids);
            }
        }
        // Columns that share buckets give the same entries.
        ids.sort_unstable();
        ids.dedup();

        ids.retain(|&id| {
            let mut body = bodies.get(id);
            body.filter.mask = u32::MAX;
            probe.accepts(&body) && (bodies.shape(id).is_none() || bodies.touches(id, probe))
        });
        ids
    }

    /// Adds the bodies of one tier whose bounds overlap a box, some perhaps more than once.
    fn query_tier(&self, tier: u32, corners: Corners, ids: &mut Vec<u32>) {
        let Span { low, high } = self.grid.span_of(corners).at_level(tier % STATIC_TIER);
        // A box of this level starts at most one cell before the cells that it reaches.
        let first = low.saturating_sub(MAX_REACH);
        let size = high - first + 1;
        if is_scan_quicker(size, self.entries.len()) {
            push_overlapping(&self.entries, tier, corners, ids);
            return;
        }

        for y in first.y..=high.y {
            for x in first.x..=high.x {
                let first_bucket = self.grid.column_start(tier, x, y).wrapping_add(first.z);
                for part in self.run(first_bucket, size.z) {
                    let entries = &self.entries[part.start as usize..part.end as usize];
                    push_overlapping(entries, tier, corners, ids);
                }
            }
        }
    }
}

/// Whether a probe of this size, in cells and slabs, is quicker to test against every entry.
fn is_scan_quicker(size: UVec3, entry_count: usize) -> bool {
    const SLABS_PER_LOOKUP: u32 = 8;
    const TESTS_PER_LOOKUP: f64 = 4.0;

    let column_count = f64::from(size.x) * f64::from(size.y);
    let lookup_count = column_count * f64::from(size.z / SLABS_PER_LOOKUP + 1);
    lookup_count > entry_count as f64 / TESTS_PER_LOOKUP
}

#[inline]
fn push_overlapping(entries: &[Entry], tier: u32, corners: Corners, ids: &mut Vec<u32>) {
    for entry in entries {
        if entry.tier() == tier && entry.overlaps(corners) {
            ids.push(entry.id);
        }
    }
}
