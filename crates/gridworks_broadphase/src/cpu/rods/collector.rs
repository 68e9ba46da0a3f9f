//! Takes the pairs of rods from all threads, up to a limit. Start at [`Collector::up_to`].

use crate::cpu::crowd::bins_that_fit;
use crate::pairs::pair::Pair;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

/// The pairs that have been found so far.
#[derive(Default)]
pub(super) struct Collector {
    pairs: Mutex<Vec<Pair>>,
    max_pairs: usize,
    is_over_limit: AtomicBool,
    /// How many partners each body has had. It is empty unless those are limited.
    partner_counts: Vec<AtomicU32>,
    max_partners: u32,
    /// How many pieces have been moved, and how many pairs of them have been tested.
    pub work: AtomicUsize,
}

impl Collector {
    /// Takes every pair, and ends the search past `max_pairs`.
    pub fn up_to(max_pairs: usize) -> Self {
        Self {
            max_pairs,
            ..Self::default()
        }
    }

    /// Takes every pair of each body that has at most `max_partners`, and enough pairs of every
    /// other body to know that it has more.
    pub fn of_uncrowded(body_count: usize, max_partners: u32) -> Self {
        Self {
            max_pairs: usize::MAX,
            partner_counts: (0..body_count).map(|_| AtomicU32::new(0)).collect(),
            max_partners,
            ..Self::default()
        }
    }

    #[inline]
    pub fn is_over_limit(&self) -> bool {
        self.is_over_limit.load(Ordering::Relaxed)
    }

    /// Whether a body has had too many partners. A pair of two such is not wanted.
    #[inline]
    pub fn is_crowded(&self, id: u32) -> bool {
        self.partner_count(id) > self.max_partners
    }

    #[inline]
    fn partner_count(&self, id: u32) -> u32 {
        match self.partner_counts.get(id as usize) {
            Some(count) => count.load(Ordering::Relaxed),
            None => 0,
        }
    }

    /// Counts a pair for both of its bodies. It must then be [added](Self::add).
    #[inline]
    pub fn count(&self, pair: Pair) {
        for id in pair {
            if let Some(count) = self.partner_counts.get(id as usize) {
                count.fetch_add(1, Ordering::Relaxed);
            }
        }
    }

    pub fn add(&self, new_pairs: &[Pair]) {
        if new_pairs.is_empty() {
            return;
        }
        let mut pairs = self.pairs.lock().unwrap_or_else(PoisonError::into_inner);
        if new_pairs.len() > self.max_pairs - pairs.len() {
            self.is_over_limit.store(true, Ordering::Relaxed);
        } else {
            pairs.extend_from_slice(new_pairs);
        }
    }

    /// All pairs, or `None` if there were too many.
    pub fn into_pairs(self) -> Option<Vec<Pair>> {
        if self.is_over_limit() {
            return None;
        }
        Some(self.take_pairs())
    }

    /// At most `max_pairs`: all those of the bodies with the fewest partners.
    pub fn into_pairs_of_least_crowded(self, max_pairs: usize) -> Vec<Pair> {
        let mut pairs = self.take_pairs();
        let crowding = |&[a, b]: &Pair| self.partner_count(a).min(self.partner_count(b)) as usize;

        let mut histogram = vec![0; self.max_partners as usize + 1];
        for pair in &pairs {
            if let Some(pair_count) = histogram.get_mut(crowding(pair)) {
                *pair_count += 1;
            }
        }
        let too_many_partners = bins_that_fit(&histogram, max_pairs);
        pairs.retain(|pair| crowding(pair) < too_many_partners);
        pairs
    }

    fn take_pairs(&self) -> Vec<Pair> {
        std::mem::take(&mut self.pairs.lock().unwrap_or_else(PoisonError::into_inner))
    }
}
