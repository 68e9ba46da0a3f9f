//! Bodies sorted into columns on the CPU, for the search and for queries.
//!
//! Each body gets an entry and a bucket, and a counting sort puts the entries in the order of the
//! buckets. Start at [`Index::build`].

use super::choose_grid::choose_grid;
use super::summary::IndexSummary;
use crate::bodies::{Bodies, Body};
use crate::error::{BroadphaseError, checked_box_count};
use crate::grid::{Corners, Entry, Grid, STATIC_TIER, column_tag};
use crate::pairs::groups::Groups;
use crate::pairs::pair::Pair;
use crate::results::InvalidBoxes;
use bytemuck::Zeroable;
use rayon::prelude::*;
use std::ops::Range;

const BODIES_PER_TASK: usize = 1024;
/// Fewer bodies than this are done before another thread has woken.
const MIN_PARALLEL_BODIES: usize = 1 << 12;

/// How many of `body_count` bodies make one task: `usual_size`, unless one task should take all.
pub(crate) fn task_size(body_count: usize, usual_size: usize) -> usize {
    if body_count < MIN_PARALLEL_BODIES {
        MIN_PARALLEL_BODIES
    } else {
        usual_size
    }
}

/// Bodies sorted for [`Self::find_pairs`] and [`Self::query`].
///
/// It keeps its allocations from one [build](Self::build) to the next, about 60 bytes a body.
#[derive(Clone, Debug, Default)]
pub struct Index {
    pub(crate) grid: Grid,
    /// The entries of the bodies that take part, in the order of their buckets.
    pub(crate) entries: Vec<Entry>,
    /// Each body's bucket and index. Those that take no part are in a further, last bucket.
    pub(crate) buckets: Groups,
    pub(crate) summary: IndexSummary,
}

impl Index {
    /// Sorts `bodies`, in place of any that the index held.
    ///
    /// # Errors
    /// If there are [too many boxes](BroadphaseError::TooManyBoxes).
    pub fn build(&mut self, bodies: &Bodies) -> Result<(), BroadphaseError> {
        checked_box_count(bodies.boxes.len())?;
        self.sort(bodies, bodies.boxes.len(), |position| position);
        Ok(())
    }

    /// An index of only the bodies `ids`, which are in ascending order.
    pub(crate) fn of_some(bodies: &Bodies, ids: &[u32]) -> Self {
        let mut index = Self::default();
        index.sort(bodies, ids.len(), |position| ids[position as usize]);
        index
    }

    /// Sorts `count` of the bodies, whose indices `id_at` gives.
    fn sort(&mut self, bodies: &Bodies, count: usize, id_at: impl Fn(u32) -> u32 + Sync) {
        let task_size = task_size(count, BODIES_PER_TASK);
        let grid = choose_grid(count as u32, |position| bodies.get(id_at(position)));
        self.grid = grid;

        self.buckets.pairs.resize(count, [0; 2]);
        let chunks = self.buckets.pairs.par_chunks_mut(task_size);
        self.summary = chunks
            .enumerate()
            .map(|(task, buckets)| {
                let first_position = (task * task_size) as u32;
                place_bodies(grid, bodies, (first_position..).map(&id_at), buckets)
            })
            .reduce(IndexSummary::default, IndexSummary::join);

        let bucket_count = self.bucket_count();
        self.buckets.sort(bucket_count + 1);

        // To keep each entry from above would take half as much memory again.
        let entry_count = self.buckets.starts[bucket_count] as usize;
        self.entries.resize(entry_count, Entry::zeroed());
        let sorted_chunks = self.buckets.pairs[..entry_count].par_chunks(task_size);
        let entry_chunks = self.entries.par_chunks_mut(task_size);
        entry_chunks
            .zip(sorted_chunks)
            .for_each(|(entries, sorted)| fill_entries(grid, bodies, sorted, entries));
    }

    /// The entries of `count` buckets in a row, as two ranges, since the table wraps.
    #[inline]
    pub(crate) fn run(&self, first_bucket: u32, count: u32) -> [Range<u32>; 2] {
        let starts = &self.buckets.starts;
        let bucket_count = self.bucket_count();
        let first = (first_bucket & self.grid.bucket_mask) as usize;
        let end = first + (count as usize).min(bucket_count);

        let before_wrap = starts[first]..starts[end.min(bucket_count)];
        let after_wrap = 0..starts[end.saturating_sub(bucket_count)];
        [before_wrap, after_wrap]
    }

    #[inline]
    fn bucket_count(&self) -> usize {
        self.grid.bucket_mask as usize + 1
    }
}

/// Fills `buckets` with `[bucket, id]` of each of the bodies `ids`.
fn place_bodies(
    grid: Grid,
    bodies: &Bodies,
    ids: impl Iterator<Item = u32>,
    buckets: &mut [Pair],
) -> IndexSummary {
    let unused_bucket = grid.bucket_mask + 1;
    let mut summary = IndexSummary::default();
    for (bucket_and_id, id) in buckets.iter_mut().zip(ids) {
        let body = bodies.get(id);
        if !body.takes_part() {
            *bucket_and_id = [unused_bucket, id];
            if body.filter.is_present() {
                summary.add_invalid(InvalidBoxes {
                    count: 1,
                    first: id,
                });
            }
            continue;
        }

        let mut entry = untagged_entry(&grid, id, &body);
        let placement = Placement::new(&grid, grid.corners_of(&body), entry.tag);
        entry.tag = placement.tag;
        *bucket_and_id = [placement.bucket, id];
        summary.add_entry(entry);
        summary.needs_filter |= !body.filter.is_simple();
    }
    summary
}

/// Makes the entries of the bodies whose `[bucket, id]` are `sorted`.
fn fill_entries(grid: Grid, bodies: &Bodies, sorted: &[Pair], entries: &mut [Entry]) {
    // In a loop of their own, many of these scattered loads are under way at once.
    for (entry, &[_, id]) in entries.iter_mut().zip(sorted) {
        *entry = untagged_entry(&grid, id, &bodies.get(id));
    }
    for entry in entries {
        entry.tag = Placement::new(&grid, entry.corners(), entry.tag).tag;
    }
}

/// A body's bounds. Its tag is still only the tier that it would have on level 0.
#[inline]
fn untagged_entry(grid: &Grid, id: u32, body: &Body) -> Entry {
    let corners = grid.corners_of(body);
    Entry {
        min: corners.min.into(),
        id,
        max: corners.max.into(),
        tag: STATIC_TIER * u32::from(!body.filter.is_moving()),
    }
}

/// The tag of a body's entry, and the bucket in which that belongs.
struct Placement {
    tag: u32,
    bucket: u32,
}

impl Placement {
    #[inline]
    fn new(grid: &Grid, corners: Corners, tier_on_level_0: u32) -> Self {
        let span = grid.span_of(corners);
        let level = grid.level_of(span);
        let tier = tier_on_level_0 + level;
        let cell = span.low >> level;
        let column_start = grid.column_start(tier, cell.x, cell.y);
        Self {
            tag: column_tag(tier, cell.x, cell.y),
            bucket: column_start.wrapping_add(cell.z) & grid.bucket_mask,
        }
    }
}
