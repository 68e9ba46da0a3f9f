//! The index of points on the CPU, and its queries.

use super::batch::CheckedBatch;
use super::collectors::{Rank, Visitor};
use super::node::Entry;
use super::tree::{Probe, Tree};
use crate::neighbours::error::{NeighbourError, check_length, check_point_count};
use crate::neighbours::limits::MAX_K;
use crate::neighbours::query::{
    DEFAULT_LAYERS, NeighbourBatch, NeighbourQuery, checked_position, checked_radius,
};
use crate::neighbours::results::{Neighbour, Neighbourhoods};
use glam::Vec3;
use std::ops::ControlFlow;

/// Points on the CPU, sorted so that their neighbours are quick to find.
///
/// Any number of threads can query it at once. Keep it between builds, to reuse its memory, which
/// is about 40 bytes for each point. For 2D, give every position the same z.
#[derive(Clone, Default)]
pub struct NeighbourIndex {
    tree: Tree,
    /// The points that are in the tree.
    entries: Vec<Entry>,
    /// The points that are not valid, or in no layer.
    left_out: Vec<u32>,
    invalid_count: u32,
    first_invalid: Option<u32>,
}

impl NeighbourIndex {
    /// Replaces the points by `positions`, each of which is in its `layers`, or else in the first.
    ///
    /// A point in no layer is not there at all, whatever its position. One that is not valid is
    /// left out too, which [`Self::check`] reports.
    ///
    /// # Errors
    /// If there are too many points, or if `layers` has another length. Nothing changes then.
    pub fn build(
        &mut self,
        positions: &[Vec3],
        layers: Option<&[u32]>,
    ) -> Result<(), NeighbourError> {
        check_point_count(positions.len())?;
        check_length("layers", layers, positions.len())?;
        let layers_of = |index: u32| layers.map_or(DEFAULT_LAYERS, |all| all[index as usize]);

        self.entries.clear();
        self.entries.reserve(positions.len());
        self.left_out.clear();
        self.invalid_count = 0;
        self.first_invalid = None;
        for (index, &position) in (0..).zip(positions) {
            if layers_of(index) == 0 {
                self.left_out.push(index);
            } else if let Some(position) = checked_position(position) {
                let position = position.to_array();
                self.entries.push(Entry { position, index });
            } else {
                self.left_out.push(index);
                self.invalid_count += 1;
                self.first_invalid.get_or_insert(index);
            }
        }
        self.tree.build(&mut self.entries, layers_of);
        Ok(())
    }

    /// How many positions the last build was given.
    pub fn len(&self) -> usize {
        self.entries.len() + self.left_out.len()
    }

    /// Whether the last build was given no positions.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Checks that the last build has left out no point that is in a layer.
    ///
    /// # Errors
    /// If a position was not finite, or lay beyond
    /// [`MAX_COORDINATE`](crate::neighbours::MAX_COORDINATE).
    pub fn check(&self) -> Result<(), NeighbourError> {
        let count = self.invalid_count;
        match self.first_invalid {
            Some(first) => Err(NeighbourError::InvalidPoints { count, first }),
            None => Ok(()),
        }
    }

    /// The nearest of the points whose index `accept` takes.
    ///
    /// # Errors
    /// If the query's position is not valid, or its radius is past the limit.
    pub fn nearest(
        &self,
        query: NeighbourQuery,
        accept: impl FnMut(u32) -> bool,
    ) -> Result<Option<Neighbour>, NeighbourError> {
        let mut nearest = None;
        let keep = |neighbour| nearest = Some(neighbour);
        self.tree.nearest(probe_of(query)?, 1, accept, keep);
        Ok(nearest)
    }

    /// The `k` nearest of the points whose index `accept` takes, nearest first.
    ///
    /// # Errors
    /// If the query's position is not valid, or its radius or `k` is past the limit.
    pub fn k_nearest(
        &self,
        query: NeighbourQuery,
        k: u32,
        accept: impl FnMut(u32) -> bool,
    ) -> Result<Vec<Neighbour>, NeighbourError> {
        if k > MAX_K {
            return Err(NeighbourError::BadK { k });
        }
        let probe = probe_of(query)?;
        let mut neighbours = Vec::with_capacity(k as usize);
        let keep = |neighbour| neighbours.push(neighbour);
        self.tree.nearest(probe, k as usize, accept, keep);
        Ok(neighbours)
    }

    /// All points within the query's radius whose index `accept` takes, nearest first.
    ///
    /// # Errors
    /// If the query's position is not valid, or its radius is past the limit.
    pub fn within(
        &self,
        query: NeighbourQuery,
        mut accept: impl FnMut(u32) -> bool,
    ) -> Result<Vec<Neighbour>, NeighbourError> {
        let mut neighbours = Vec::new();
        self.visit_within(query, |neighbour| {
            if accept(neighbour.index) {
                neighbours.push(neighbour);
            }
            ControlFlow::Continue(())
        })?;
        neighbours.sort_unstable_by_key(|found| Rank::new(found.distance_squared, found.index));
        Ok(neighbours)
    }

    /// Calls `visit` with each point within the query's radius, until it breaks. It allocates
    /// nothing. The order is the same in every run, but is not that of the distances.
    ///
    /// # Errors
    /// If the query's position is not valid, or its radius is past the limit.
    pub fn visit_within(
        &self,
        query: NeighbourQuery,
        visit: impl FnMut(Neighbour) -> ControlFlow<()>,
    ) -> Result<(), NeighbourError> {
        let probe = probe_of(query)?;
        let bound = Rank::after_radius(probe.radius);
        self.tree.search(probe, |_| true, Visitor { visit, bound });
        Ok(())
    }

    /// Replaces `found` by the neighbours of every point, none of which is its own neighbour.
    ///
    /// `masks` narrows the batch's mask for each point. A point whose mask is 0 costs little.
    /// `accept` takes the index of a point and that of another, and says whether the other counts.
    ///
    /// # Errors
    /// If the batch is past a limit, or if `masks` does not have one for each point.
    pub fn neighbours_of_all(
        &self,
        batch: NeighbourBatch,
        masks: Option<&[u32]>,
        accept: impl Fn(u32, u32) -> bool + Sync,
        found: &mut Neighbourhoods,
    ) -> Result<(), NeighbourError> {
        let batch = self.checked_batch(batch, masks, accept, self.len())?;
        batch.of_all(self.entries.len(), &self.left_out, found);
        Ok(())
    }

    /// Replaces `found` by the neighbours of each of `positions`.
    ///
    /// `masks` narrows the batch's mask for each position. `accept` takes the index of a position
    /// and that of a point, and says whether the point counts.
    ///
    /// # Errors
    /// If the batch is past a limit, or if `masks` does not have one for each position.
    pub fn neighbours_at(
        &self,
        positions: &[Vec3],
        batch: NeighbourBatch,
        masks: Option<&[u32]>,
        accept: impl Fn(u32, u32) -> bool + Sync,
        found: &mut Neighbourhoods,
    ) -> Result<(), NeighbourError> {
        let batch = self.checked_batch(batch, masks, accept, positions.len())?;
        batch.at(positions, found);
        Ok(())
    }

    fn checked_batch<'a, A>(
        &'a self,
        batch: NeighbourBatch,
        masks: Option<&'a [u32]>,
        accept: A,
        query_count: usize,
    ) -> Result<CheckedBatch<'a, A>, NeighbourError> {
        batch.check()?;
        check_point_count(query_count)?;
        check_length("masks", masks, query_count)?;
        Ok(CheckedBatch {
            tree: &self.tree,
            batch,
            radius: checked_radius(batch.radius)?,
            masks,
            accept,
        })
    }
}

fn probe_of(query: NeighbourQuery) -> Result<Probe, NeighbourError> {
    let radius = checked_radius(query.radius)?;
    let Some(position) = checked_position(query.position) else {
        return Err(NeighbourError::InvalidQueries { count: 1 });
    };
    Ok(Probe {
        position,
        radius,
        mask: query.mask,
    })
}
