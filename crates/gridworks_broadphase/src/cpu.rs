//! The search on the CPU's threads.

use crate::grid::{Grid, SLABS_PER_CELL, Span, bucket_count, column_start, column_tag};
use crate::types::checked_box_count;
use crate::{Aabb, BroadphaseError, Found, InvalidBoxes, Pair};
use rayon::prelude::*;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Few enough that a clump is shared among threads, and that the limit on pairs is checked often.
const BOXES_PER_TASK: usize = 128;

struct Entry {
    turned: Aabb,
    id: u32,
    tag: u32,
}

struct Columns {
    grid: Grid,
    entries: Vec<Entry>,
    /// Where each bucket starts in `entries`, and where the last one ends.
    starts: Vec<u32>,
    /// A bit for each level that holds a box.
    levels: u32,
}

/// Lists the pairs, or stops early once there are more than `max_pairs`.
pub fn find_pairs(boxes: &[Aabb], max_pairs: u32) -> Result<Found, BroadphaseError> {
    let box_count = checked_box_count(boxes.len())?;
    let columns = Columns::new(boxes, bucket_count(box_count));
    let pair_count = AtomicU64::new(0);
    let lists: Option<Vec<_>> = (columns.entries.par_chunks(BOXES_PER_TASK))
        .map(|entries| {
            let mut pairs = Vec::new();
            entries.iter().for_each(|entry| columns.sweep(entry, &mut pairs));
            let found = pairs.len() as u64;
            (pair_count.fetch_add(found, Relaxed) + found <= max_pairs.into()).then_some(pairs)
        })
        .collect();
    let pairs = lists.ok_or(BroadphaseError::TooManyPairs { limit: max_pairs })?.concat();

    let count = box_count - columns.entries.len() as u32;
    let first = if count > 0 { boxes.iter().position(|aabb| !aabb.is_valid()) } else { None };
    Ok(Found { pairs, invalid: first.map(|first| InvalidBoxes { count, first: first as u32 }) })
}

impl Columns {
    fn new(boxes: &[Aabb], bucket_count: u32) -> Self {
        let grid = Grid::choose(boxes);
        let mut places: Vec<_> = (boxes.par_iter().enumerate().filter(|(_, aabb)| aabb.is_valid()))
            .map(|(id, aabb)| {
                let span = grid.span(&grid.turn(aabb));
                let level = span.level();
                let [u, v, slab] = span.at_level(level).low;
                (column_start(level, u, v).wrapping_add(slab) % bucket_count, id as u32, column_tag(level, u, v))
            })
            .collect();
        places.par_sort_unstable_by_key(|&(bucket, ..)| bucket);

        let (mut starts, mut levels) = (vec![0; bucket_count as usize + 1], 0);
        for &(bucket, _, tag) in &places {
            starts[bucket as usize + 1] += 1;
            levels |= 1 << (tag % 32);
        }
        for bucket in 1..starts.len() {
            starts[bucket] += starts[bucket - 1];
        }
        let entries = places.par_iter().map(|&(_, id, tag)| Entry { turned: grid.turn(&boxes[id as usize]), id, tag });
        Self { entries: entries.collect(), grid, starts, levels }
    }

    /// Pairs `own` with the later boxes of its level, and with all boxes of coarser levels.
    fn sweep(&self, own: &Entry, pairs: &mut Vec<Pair>) {
        let (span, own_level) = (self.grid.span(&own.turned), own.tag % 32);
        let order = |entry: &Entry| (entry.turned.min[2], entry.id);
        for level in (own_level..=self.levels.ilog2()).filter(|level| self.levels & (1 << level) != 0) {
            let Span { low, high } = span.at_level(level);
            let first_slab = if level == own_level { low[2] } else { low[2].saturating_sub(SLABS_PER_CELL) };
            for u in low[0].saturating_sub(1)..=high[0] {
                for v in low[1].saturating_sub(1)..=high[1] {
                    let tag = column_tag(level, u, v);
                    for others in
                        self.slabs(column_start(level, u, v).wrapping_add(first_slab), high[2] - first_slab + 1)
                    {
                        for other in others {
                            if other.turned.overlaps(&own.turned)
                                && other.tag == tag
                                && (level > own_level || order(own) < order(other))
                            {
                                pairs.push([own.id.min(other.id), own.id.max(other.id)]);
                            }
                        }
                    }
                }
            }
        }
    }

    /// The boxes of consecutive buckets: two slices, since the table wraps.
    fn slabs(&self, first: u32, count: u32) -> [&[Entry]; 2] {
        let bucket_count = self.starts.len() - 1;
        let first = first as usize & (bucket_count - 1);
        let end = first + count as usize;
        let between = |first: usize, end: usize| &self.entries[self.starts[first] as usize..self.starts[end] as usize];
        [between(first, end.min(bucket_count)), between(0, end.saturating_sub(bucket_count))]
    }
}
