//! A chunk's columns as they are drawn: with what can be seen through marked, and with the heights
//! of a coarse chunk rounded. Start at [`ChunkSpans::new`].

use crate::world::chunks::{CHUNK_SIDE, ChunkKey, PADDED_CELL_COUNT, padded_index};
use crate::world::packed_columns::PackedColumns;
use crate::world::runs::Run;
use crate::world::volume::Volume;
use glam::IVec3;
use std::ops::Range;

/// The coordinates of a chunk's cells along X or Z. The rim lies just outside.
pub(super) const CELLS: Range<i32> = 0..CHUNK_SIDE as i32;

/// The `translucent_class` of a span that cannot be seen through.
const OPAQUE: u16 = 0;

/// A run, with what the faces beside it need to know.
#[derive(Clone, Copy)]
pub(super) struct Span {
    pub bottom: i32,
    pub end: i32,
    pub id: u16,
    /// The span's class if it can be seen through, or else [`OPAQUE`].
    translucent_class: u16,
}

impl Span {
    #[inline]
    fn new(run: &Run, volume: &Volume) -> Self {
        let translucent_class = match volume.look(run.id) {
            // `facade_class` may be 0, which must not read as opaque.
            Some(look) if look.is_translucent() || look.is_cutout => look.class.max(1),
            _ => OPAQUE,
        };
        Self {
            bottom: run.bottom,
            end: run.end,
            id: run.id,
            translucent_class,
        }
    }

    #[inline]
    pub fn is_opaque(&self) -> bool {
        self.translucent_class == OPAQUE
    }

    /// Whether a face of `other` that touches this span is left out.
    #[inline]
    pub fn hides(&self, other: &Self) -> bool {
        self.is_opaque() || self.translucent_class == other.translucent_class
    }
}

/// Whether `column` has a voxel at `height` that cannot be seen through.
#[inline]
pub(super) fn is_opaque_at(column: &[Span], height: i32) -> bool {
    column
        .iter()
        .any(|span| span.is_opaque() && span.bottom <= height && height < span.end)
}

/// The spans of a chunk and its rim.
pub(super) struct ChunkSpans {
    columns: PackedColumns<Span>,
    /// Heights are rounded to multiples of this, so that gentle slopes join into few faces. It is a
    /// power of two.
    pub height_step: i32,
}

impl ChunkSpans {
    pub fn new(volume: &Volume, key: ChunkKey) -> Self {
        let runs = volume.chunk(key);
        let spans = runs.items.iter().map(|run| Span::new(run, volume));
        let mut columns = PackedColumns {
            starts: runs.starts,
            items: spans.collect(),
        };

        let height_step = key.height_step();
        if height_step > 1 {
            columns = round_columns(&columns, height_step);
        }
        Self {
            columns,
            height_step,
        }
    }

    /// The spans of a cell of the chunk or its rim, from the bottom up. Its Y plays no part.
    #[inline]
    pub fn column(&self, cell: IVec3) -> &[Span] {
        self.columns.column(padded_index(cell.x, cell.z))
    }
}

fn round_columns(exact: &PackedColumns<Span>, step: i32) -> PackedColumns<Span> {
    let mut rounded = PackedColumns::with_capacity(PADDED_CELL_COUNT);
    let mut top_down = Vec::new();
    for index in 0..PADDED_CELL_COUNT {
        round_column(exact.column(index), step, &mut top_down);
        rounded.push(top_down.drain(..).rev());
    }
    rounded
}

/// Rounds the heights of `column` to multiples of `step`, and fills `top_down` with the result.
///
/// A thin span keeps one step at the cost of those below it, since it is what shows from afar.
fn round_column(column: &[Span], step: i32, top_down: &mut Vec<Span>) {
    // The bottom of the last span that was kept.
    let mut ceiling = i32::MAX;
    for (index, span) in column.iter().enumerate().rev() {
        let is_covered = column
            .get(index + 1)
            .is_some_and(|above| above.bottom == span.end && above.is_opaque());

        let mut rounded = *span;
        if !span.is_opaque() {
            // The top is not rounded, so that a lake is at one height in all of its chunks.
            rounded.end = span.end.min(ceiling);
            let is_grounded = index > 0 && column[index - 1].end == span.bottom;
            if is_grounded {
                rounded.bottom = nearest_multiple(span.bottom, step);
            }
        } else if is_covered {
            rounded.end = ceiling;
            rounded.bottom = nearest_multiple(span.bottom, step);
        } else {
            rounded.end = nearest_multiple(span.end, step).min(ceiling);
            rounded.bottom = nearest_multiple(span.bottom, step).min(rounded.end - step);
        }

        if rounded.bottom < rounded.end {
            ceiling = rounded.bottom;
            top_down.push(rounded);
        }
    }
}

/// The multiple of `step`, a power of two, that is nearest to `height`. A tie goes up.
#[inline]
fn nearest_multiple(height: i32, step: i32) -> i32 {
    (height + step / 2) & -step
}
