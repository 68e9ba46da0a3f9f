//! What a search does with the points that it finds: keep the nearest, or visit all.

use crate::neighbours::results::Neighbour;
use std::collections::BinaryHeap;
use std::hint::select_unpredictable;
use std::ops::ControlFlow;

/// A neighbour as one number, which sorts by distance and then by index.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Rank(u64);

impl Rank {
    /// No rank is lower.
    const FIRST: Self = Self(0);

    #[inline]
    pub fn new(distance_squared: f32, index: u32) -> Self {
        Self(u64::from(distance_squared.to_bits()) << 32 | u64::from(index))
    }

    /// The rank that follows every point within `radius`.
    #[inline]
    pub fn after_radius(radius: f32) -> Self {
        Self::new(radius * radius, Neighbour::NONE.index)
    }

    #[inline]
    pub fn neighbour(self) -> Neighbour {
        Neighbour {
            index: self.0 as u32,
            distance_squared: f32::from_bits((self.0 >> 32) as u32),
        }
    }
}

/// Takes the points of one search.
pub(super) trait Collector {
    /// Only points that rank before this are still wanted.
    fn bound(&self) -> Rank;

    /// Takes a point within the radius, which may no longer rank before the bound.
    fn take(&mut self, rank: Rank);

    /// The squared distance of the bound.
    #[inline]
    fn limit(&self) -> f32 {
        self.bound().neighbour().distance_squared
    }
}

/// A collector that keeps the nearest points.
pub(super) trait NearestList: Collector {
    /// An empty list for the `k` nearest of the points that rank before `bound`.
    fn new(k: usize, bound: Rank) -> Self;

    /// Hands the points to `found`, nearest first.
    fn finish(self, found: impl FnMut(Neighbour));
}

/// Keeps the nearest points, up to `CAPACITY`, in order and without a branch.
pub(super) struct ShortList<const CAPACITY: usize> {
    /// The list is at the end, so that its bound is always in the last place.
    ranks: [Rank; CAPACITY],
    k: usize,
}

impl<const CAPACITY: usize> NearestList for ShortList<CAPACITY> {
    #[inline]
    fn new(k: usize, bound: Rank) -> Self {
        let mut ranks = [Rank::FIRST; CAPACITY];
        for (place, rank) in ranks.iter_mut().enumerate() {
            if place + k >= CAPACITY {
                *rank = bound;
            }
        }
        Self { ranks, k }
    }

    #[inline]
    fn finish(self, mut found: impl FnMut(Neighbour)) {
        for rank in &self.ranks[CAPACITY - self.k..] {
            if rank.neighbour().index != Neighbour::NONE.index {
                found(rank.neighbour());
            }
        }
    }
}

impl<const CAPACITY: usize> Collector for ShortList<CAPACITY> {
    #[inline]
    fn bound(&self) -> Rank {
        self.ranks[CAPACITY - 1]
    }

    #[inline]
    fn take(&mut self, rank: Rank) {
        let mut carried = rank;
        for kept in &mut self.ranks {
            let is_nearer = carried < *kept;
            let later = select_unpredictable(is_nearer, *kept, carried);
            *kept = select_unpredictable(is_nearer, carried, *kept);
            carried = later;
        }
    }
}

/// Keeps the `k` nearest points, for a `k` at which shifting a list would be slow.
pub(super) struct LongList {
    heap: BinaryHeap<Rank>,
    k: usize,
    bound: Rank,
}

impl NearestList for LongList {
    fn new(k: usize, bound: Rank) -> Self {
        Self {
            heap: BinaryHeap::with_capacity(k),
            k,
            bound,
        }
    }

    fn finish(self, found: impl FnMut(Neighbour)) {
        let mut ranks = self.heap.into_vec();
        ranks.sort_unstable();
        ranks.into_iter().map(Rank::neighbour).for_each(found);
    }
}

impl Collector for LongList {
    #[inline]
    fn bound(&self) -> Rank {
        self.bound
    }

    #[inline]
    fn take(&mut self, rank: Rank) {
        if rank >= self.bound {
            return;
        }
        if self.heap.len() < self.k {
            self.heap.push(rank);
        } else if let Some(mut farthest) = self.heap.peek_mut() {
            *farthest = rank;
        }
        if self.heap.len() == self.k
            && let Some(&farthest) = self.heap.peek()
        {
            self.bound = farthest;
        }
    }
}

/// Hands each point to a function, until that asks to stop.
pub(super) struct Visitor<F> {
    pub visit: F,
    pub bound: Rank,
}

impl<F: FnMut(Neighbour) -> ControlFlow<()>> Collector for Visitor<F> {
    #[inline]
    fn bound(&self) -> Rank {
        self.bound
    }

    #[inline]
    fn take(&mut self, rank: Rank) {
        if rank < self.bound && (self.visit)(rank.neighbour()).is_break() {
            self.bound = Rank::FIRST;
        }
    }
}
