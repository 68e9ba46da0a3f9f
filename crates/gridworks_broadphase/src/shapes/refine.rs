//! Makes the pairs of a GPU, which sees only boxes, exact. Start at [`Found::keep_touching`].

use crate::bodies::Bodies;
use crate::cpu::search::find_pairs;
use crate::results::Found;
use rayon::prelude::*;

/// To test fewer pairs is not worth waking a thread for.
const PAIRS_PER_TASK: usize = 1 << 10;
/// A whole search on the CPU takes about as long as this many tests of shapes for each body.
const SHAPE_TESTS_PER_BODY: usize = 8;
/// So many pairs stand for all.
const SAMPLED_PAIRS: usize = 64;

impl Found {
    /// Makes the pairs that a GPU has found for `bodies` exact, by dropping those whose
    /// [shapes](Bodies::shapes) do not touch. Pairs that were in ascending order stay so.
    ///
    /// A [`GpuBroadphase`](crate::GpuBroadphase) sees only boxes, so call this on what it finds.
    /// Every other search has done so. Without shapes it costs nothing.
    pub fn keep_touching(&mut self, bodies: &Bodies) {
        if bodies.shapes.is_empty() {
            return;
        }
        if self.is_search_quicker(bodies)
            && let Ok(found) = find_pairs(bodies, u32::MAX)
        {
            *self = found.sorted();
            return;
        }

        self.pairs = self
            .pairs
            .par_iter()
            .with_min_len(PAIRS_PER_TASK)
            .copied()
            .filter(|&[a, b]| bodies.shapes_allow(a, b))
            .collect();
    }

    /// Whether so many pairs would be dropped, as with long, turned bodies, that it is quicker to
    /// find the others anew.
    fn is_search_quicker(&self, bodies: &Bodies) -> bool {
        let max_dropped = SHAPE_TESTS_PER_BODY * bodies.boxes.len();
        if self.pairs.len() <= max_dropped {
            return false;
        }
        let stride = self.pairs.len().div_ceil(SAMPLED_PAIRS);
        let sample = self.pairs.iter().step_by(stride);
        let dropped = sample.filter(|&&[a, b]| !bodies.shapes_allow(a, b));
        stride * dropped.count() > max_dropped
    }
}
