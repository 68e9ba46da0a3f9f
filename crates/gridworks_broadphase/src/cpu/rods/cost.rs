//! Estimates what rods would cost a sweep of the grid. Start at [`Index::is_slowed_by_rods`].

use super::hull::Hull;
use crate::bodies::Bodies;
use crate::cpu::index::Index;
use crate::cpu::runs::Runs;
use crate::cpu::sweep::tiers_to_search;
use crate::grid::{Entry, STATIC_TIER};
use gridworks_core::random::Stream;
use std::ops::Range;

/// So few are sampled that a search without rods does not notice.
const ENTRIES_PER_SAMPLE: usize = 256;
/// Rods that so many samples miss are too few to cost much, even if each tests all others.
const MAX_SAMPLES: usize = 256;
/// Even a few hundred shapes can waste milliseconds.
const MIN_SAMPLES_WITH_SHAPES: usize = 8;
/// So many of an entry's candidates in one tier stand for all.
const SAMPLED_CANDIDATES: usize = 4;
/// A test of two shapes takes as long as this many tests of boxes.
const TESTS_PER_SHAPE_TEST: usize = 48;
/// To search rods apart takes as long as this many tests of boxes for each body.
const TESTS_PER_BODY: usize = 256;

impl Index {
    /// Whether a sweep would waste more time on rods than it takes to search those apart.
    pub(crate) fn is_slowed_by_rods(&self, bodies: &Bodies) -> bool {
        let entry_count = self.entries.len();
        let mut sample_count = (entry_count / ENTRIES_PER_SAMPLE).min(MAX_SAMPLES);
        if !bodies.shapes.is_empty() {
            sample_count = sample_count.max(MIN_SAMPLES_WITH_SHAPES.min(entry_count));
        }

        let mut wasted_tests = 0;
        for draw in 0..sample_count as u32 {
            let entry_index = Stream(0).bits(draw) % entry_count as u32;
            wasted_tests += self.wasted_tests_of(bodies, entry_index);
        }
        wasted_tests > TESTS_PER_BODY * sample_count
    }

    /// The tests that one entry would make in vain because it or the other body is a rod.
    fn wasted_tests_of(&self, bodies: &Bodies, entry_index: u32) -> usize {
        let entry = &self.entries[entry_index as usize];
        let span = self.grid.span_of(entry.corners());
        let mut wasted_tests = 0;
        let mut tiers_left = self.summary.occupied_tiers & tiers_to_search(entry.tier());
        while tiers_left != 0 {
            let tier = tiers_left.trailing_zeros();
            tiers_left &= tiers_left - 1;

            let index_if_in_tier = (tier == entry.tier()).then_some(entry_index);
            let span_on_level = span.at_level(tier % STATIC_TIER);
            let runs = Runs::new(&self.grid, tier, span_on_level, index_if_in_tier);
            let ranges = runs.entry_ranges(self);
            wasted_tests += self.wasted_tests_in(bodies, entry, ranges.as_flattened());
        }
        wasted_tests
    }

    fn wasted_tests_in(&self, bodies: &Bodies, entry: &Entry, ranges: &[Range<u32>]) -> usize {
        let candidate_count: usize = ranges.iter().map(Range::len).sum();
        let is_cheap = bodies.shapes.is_empty() && candidate_count < TESTS_PER_BODY / 8;
        if candidate_count == 0 || is_cheap {
            return 0;
        }

        let stride = candidate_count.div_ceil(SAMPLED_CANDIDATES);
        let mut wasted_tests = 0;
        for position in (stride / 2..candidate_count).step_by(stride) {
            let other = &self.entries[index_at(ranges, position)];
            wasted_tests += stride * wasted_tests_between(bodies, entry, other);
        }
        wasted_tests
    }
}

/// The index at `position` among those of all `ranges`, which have more.
fn index_at(ranges: &[Range<u32>], mut position: usize) -> usize {
    for range in ranges {
        if position < range.len() {
            return range.start as usize + position;
        }
        position -= range.len();
    }
    unreachable!("the position is within the ranges")
}

fn wasted_tests_between(bodies: &Bodies, entry: &Entry, other: &Entry) -> usize {
    let is_rod = |id| Hull::of_body(bodies, id).is_rod();
    if !is_rod(entry.id) && !is_rod(other.id) {
        return 0;
    }
    if !other.overlaps(entry.corners()) {
        return 1;
    }
    if bodies.shapes_allow(entry.id, other.id) {
        return 0;
    }
    TESTS_PER_SHAPE_TEST
}
