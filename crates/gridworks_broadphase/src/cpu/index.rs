//! Bodies sorted into columns on the CPU, for the search and for queries.
//!
//! Each body gets an entry and a bucket, and a counting sort puts the entries in the order of the
//! buckets. Start at [`Index::build`].

use super::choose_grid::choose_grid;
use super::summary::IndexSummary;
use crate::bodies::{Bodies, Body};
use crate::error::{BroadphaseError, checked_box_count};
use crate::grid::{Entry, Grid, STATIC_TIER, column_tag};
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
/// It keeps its allocations from one [build](Self::build) to the next, about 55 bytes a body.
#[derive(Clone, Debug, Default)]
pub struct Index {
    pub(crate) grid: Grid,
    /// The tag of each body's entry. To keep whole entries would take half as much memory again.
    tags: Vec<u16>,
    /// The entries of the bodies that take part, in the order of their buckets.
    pub(crate) entries: Vec<Entry>,
    /// Each body's bucket and position. Those that take no part are in a further, last bucket.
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
        self.tags.resize(count, 0);
        let bucket_chunks = self.buckets.pairs.par_chunks_mut(task_size);
        let tag_chunks = self.tags.par_chunks_mut(task_size);
        self.summary = bucket_chunks
            .zip(tag_chunks)
            .enumerate()
            .map(|(task, (buckets, tags))| {
                let first_position = (task * task_size) as u32;
                place_bodies(grid, bodies, &id_at, first_position, buckets, tags)
            })
            .reduce(IndexSummary::default, IndexSummary::join);

        let bucket_count = self.bucket_count();
        // The room for the entries is still free.
        self.entries.resize(count, Entry::zeroed());
        self.buckets.sort(
            bucket_count + 1,
            bytemuck::cast_slice_mut(&mut self.entries),
        );

        let entry_count = self.buckets.starts[bucket_count] as usize;
        self.entries.truncate(entry_count);
        let tags = &self.tags[..];
        let sorted_chunks = self.buckets.pairs[..entry_count].par_chunks(task_size);
        let entry_chunks = self.entries.par_chunks_mut(task_size);
        entry_chunks
            .zip(sorted_chunks)
            .for_each(|(entries, sorted)| {
                for (entry, &[_, position]) in entries.iter_mut().zip(sorted) {
                    let id = id_at(position);
                    let corners = grid.corners_of(&bodies.get(id));
                    *entry = Entry::new(corners, id, tags[position as usize].into());
                }
            });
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

/// Fills `buckets` with `[bucket, position]`, and `tags` with the tag, of each body from
/// `first_position` on.
fn place_bodies(
    grid: Grid,
    bodies: &Bodies,
    id_at: impl Fn(u32) -> u32,
    first_position: u32,
    buckets: &mut [Pair],
    tags: &mut [u16],
) -> IndexSummary {
    let unused_bucket = grid.bucket_mask + 1;
    let mut summary = IndexSummary::default();
    for ((placed, tag), position) in buckets.iter_mut().zip(tags).zip(first_position..) {
        let id = id_at(position);
        let body = bodies.get(id);
        if !body.takes_part() {
            *placed = [unused_bucket, position];
            if body.filter.is_present() {
                summary.add_invalid(InvalidBoxes {
                    count: 1,
                    first: id,
                });
            }
            continue;
        }

        let placement = Placement::new(&grid, id, &body);
        *placed = [placement.bucket, position];
        *tag = placement.entry.tag as u16;
        summary.add_entry(placement.entry);
        summary.needs_filter |= !body.filter.is_simple();
    }
    summary
}

/// A body's entry, and the bucket in which that belongs.
struct Placement {
    entry: Entry,
    bucket: u32,
}

impl Placement {
    #[inline]
    fn new(grid: &Grid, id: u32, body: &Body) -> Self {
        let corners = grid.corners_of(body);
        let span = grid.span_of(corners);
        let level = grid.level_of(span);
        let tier = level + STATIC_TIER * u32::from(body.filter.is_static != 0);
        let cell = span.low >> level;

        let entry = Entry::new(corners, id, column_tag(tier, cell.x, cell.y));
        let column_start = grid.column_start(tier, cell.x, cell.y);
        let bucket = column_start.wrapping_add(cell.z) & grid.bucket_mask;
        Self { entry, bucket }
    }
}
