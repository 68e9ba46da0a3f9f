//! What queries find: a [`Neighbour`], and for a batch the [`Neighbourhoods`] of all its queries.

use super::error::NeighbourError;
use bytemuck::{Pod, Zeroable};

/// A point that a query has found. In WGSL it is a `u32` and an `f32`.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Neighbour {
    /// The point's place in the list that the index was built from.
    pub index: u32,
    /// The square of its distance from the query.
    pub distance_squared: f32,
}

impl Neighbour {
    /// What a batch leaves in the places for which a query has no neighbour.
    pub const NONE: Self = Self {
        index: u32::MAX,
        distance_squared: f32::MAX,
    };

    /// The distance from the query.
    pub fn distance(&self) -> f32 {
        self.distance_squared.sqrt()
    }
}

/// How many neighbours one query of a batch has, and whether any are missing.
///
/// In WGSL it is a `u32`, with the count in the low 16 bits and the flags above them.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
pub struct NeighbourCount(pub u32);

impl NeighbourCount {
    /// The bits that hold the count.
    pub const COUNT_MASK: u32 = 0xffff;
    /// The flag of [`Self::has_more`].
    pub const HAS_MORE: u32 = 1 << 16;
    /// The flag of [`Self::is_capped`].
    pub const CAPPED: u32 = 1 << 17;
    /// The flag of [`Self::is_invalid`].
    pub const INVALID: u32 = 1 << 18;

    /// How many neighbours are stored.
    pub fn get(self) -> usize {
        (self.0 & Self::COUNT_MASK) as usize
    }

    /// Whether all points within the radius were wanted, and only the nearest have fitted.
    pub fn has_more(self) -> bool {
        self.0 & Self::HAS_MORE != 0
    }

    /// Whether a GPU has hit the cap on the query's work. What is stored is then within the radius,
    /// but may not be the nearest. The CPU has no such cap.
    pub fn is_capped(self) -> bool {
        self.0 & Self::CAPPED != 0
    }

    /// Whether the query was at a position that is not valid. A point that the index has left out
    /// is reported by the build instead.
    pub fn is_invalid(self) -> bool {
        self.0 & Self::INVALID != 0
    }
}

/// The neighbours of each query of a batch. Keep it between batches, to reuse its memory.
#[derive(Clone, Debug, Default)]
pub struct Neighbourhoods {
    pub(super) k: usize,
    /// A row of `k` places for each query.
    pub(super) neighbours: Vec<Neighbour>,
    /// A count for each row.
    pub(super) counts: Vec<NeighbourCount>,
    /// The row of each query. It is empty if the rows are in the order of the queries.
    pub(super) rows: Vec<u32>,
}

impl Neighbourhoods {
    /// Wraps what a batch on a GPU has written: `k` places and a count for each query.
    ///
    /// # Errors
    /// Unless there are `k` places for each count.
    pub fn from_gpu(
        k: u32,
        neighbours: Vec<Neighbour>,
        counts: Vec<NeighbourCount>,
    ) -> Result<Self, NeighbourError> {
        let needed_count = counts.len().saturating_mul(k as usize);
        if neighbours.len() != needed_count {
            return Err(NeighbourError::WrongLength {
                name: "places for neighbours",
                count: neighbours.len(),
                needed_count,
            });
        }
        Ok(Self {
            k: k as usize,
            neighbours,
            counts,
            rows: Vec::new(),
        })
    }

    /// How many queries there are.
    pub fn len(&self) -> usize {
        self.counts.len()
    }

    /// Whether there are no queries.
    pub fn is_empty(&self) -> bool {
        self.counts.is_empty()
    }

    /// The neighbours of one query, nearest first. There are none for a query past the last.
    #[inline]
    pub fn of(&self, query: usize) -> &[Neighbour] {
        if query >= self.len() {
            return &[];
        }
        let row = self.row_of(query);
        let count = self.counts[row].get().min(self.k);
        &self.neighbours[row * self.k..][..count]
    }

    /// The count of one query, which says whether any of its neighbours are missing.
    #[inline]
    pub fn count(&self, query: usize) -> NeighbourCount {
        if query >= self.len() {
            return NeighbourCount::default();
        }
        self.counts[self.row_of(query)]
    }

    /// The neighbours of each query in turn.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[Neighbour]> {
        (0..self.len()).map(|query| self.of(query))
    }

    /// Checks that every query has all that it asked for.
    ///
    /// # Errors
    /// If any query was not valid, was capped, or has more neighbours than fit.
    pub fn check(&self) -> Result<(), NeighbourError> {
        let mut faults = QueryFaults::default();
        for count in &self.counts {
            faults.invalid_count += u32::from(count.is_invalid());
            faults.capped_count += u32::from(count.is_capped());
            faults.overfull_count += u32::from(count.has_more());
        }
        faults.check()
    }

    #[inline]
    fn row_of(&self, query: usize) -> usize {
        match self.rows.get(query) {
            Some(&row) => row as usize,
            None => query,
        }
    }
}

impl PartialEq for Neighbourhoods {
    fn eq(&self, other: &Self) -> bool {
        let is_same = |query| self.count(query) == other.count(query);
        self.iter().eq(other.iter()) && (0..self.len()).all(is_same)
    }
}

/// How many queries lack neighbours, for each cause.
#[derive(Clone, Copy, Default)]
pub(super) struct QueryFaults {
    pub invalid_count: u32,
    pub capped_count: u32,
    pub overfull_count: u32,
}

impl QueryFaults {
    /// Fails with the first cause that any query has.
    pub fn check(self) -> Result<(), NeighbourError> {
        if self.capped_count > 0 {
            let count = self.capped_count;
            return Err(NeighbourError::Capped { count });
        }
        if self.invalid_count > 0 {
            let count = self.invalid_count;
            return Err(NeighbourError::InvalidQueries { count });
        }
        if self.overfull_count > 0 {
            let count = self.overfull_count;
            return Err(NeighbourError::NeighboursLeftOut { count });
        }
        Ok(())
    }
}
