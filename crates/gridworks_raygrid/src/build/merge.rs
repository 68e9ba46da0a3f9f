//! Stage 3: merges neighbouring cells wherever the surface area heuristic says that a ray loses
//! nothing by it.
//!
//! A round has one pass for each axis. In a pass, each cell picks the neighbour past its upper face
//! as its partner if the two are better off as one, and then disjoint pairs are merged. Start at
//! [`merge`]. `kernels/build/find_partners.wgsl` is the GPU's twin.

use super::draft::{Draft, DraftCell};
use crate::grid::parts::Spans;
use crate::grid::voxel_map::{Entry, find_cell};
use glam::UVec3;
use rayon::prelude::*;

/// The partner of a cell that merges with no neighbour.
const NO_PARTNER: u32 = u32::MAX;

/// The new index of a cell that has been merged into the one before it, until that one's is known.
const ABSORBED: u32 = u32::MAX;

/// In this many rounds, merges across the planes of the top level keep to powers of two.
pub(super) const ALIGNED_ROUNDS: u32 = 4;

/// Two cells with more references than this stay apart. The limit keeps their costs within 64 bits,
/// and one long list from holding up a GPU's pass.
pub(super) const MAX_MERGED_REFERENCES: u32 = 1023;

const CELLS_PER_TASK: usize = 4096;

/// Merges in rounds, until one leaves at least the share `threshold` of the cells. `weights` are in
/// the proportions of a voxel's sides.
pub(super) fn merge(draft: &mut Draft, weights: UVec3, threshold: f32) {
    if threshold <= 0.0 {
        return;
    }
    for round in 1.. {
        let count_before = draft.cells.len();
        merge_along::<0>(draft, weights, round);
        merge_along::<1>(draft, weights, round);
        merge_along::<2>(draft, weights, round);
        if is_last_round(count_before, draft.cells.len(), threshold) {
            break;
        }
    }
}

/// Whether merging ends after a round that has left `count_after` cells of `count_before`.
pub(super) fn is_last_round(count_before: usize, count_after: usize, threshold: f32) -> bool {
    count_after as f64 >= f64::from(threshold) * count_before as f64
}

/// Runs one pass. The axis is a constant, so that the search for partners is compiled for each.
fn merge_along<const AXIS: usize>(draft: &mut Draft, weights: UVec3, round: u32) {
    let mut partners: Vec<u32> = draft
        .cells
        .par_iter()
        .map(|cell| find_partner(draft, weights, cell, AXIS, round).unwrap_or(NO_PARTNER))
        .collect();
    keep_disjoint_pairs(&mut partners);

    let mut new_indices = merge_pairs(draft, &partners, AXIS);
    remove_absorbed_cells(&mut draft.cells, &partners, &mut new_indices);
    renumber_leaves(&mut draft.entries, &new_indices);
}

/// The index of the cell past the upper face of `cell`, if the two are better off as one.
#[inline(always)]
fn find_partner(
    draft: &Draft,
    weights: UVec3,
    cell: &DraftCell,
    axis: usize,
    round: u32,
) -> Option<u32> {
    let layout = &draft.layout;
    let [first, end] = cell.spans[axis].map(u32::from);
    if is_misaligned(first, layout.shift, round) || end == layout.voxel_counts()[axis] {
        return None;
    }

    let [x_span, y_span, z_span] = cell.spans;
    let mut past_face = UVec3::new(x_span[0].into(), y_span[0].into(), z_span[0].into());
    past_face[axis] = end;
    let neighbour_index = find_cell(layout, &draft.entries, past_face);
    let neighbour = &draft.cells[neighbour_index];

    // Two cells make a box only if they share the whole face.
    for other_axis in 0..3 {
        if other_axis != axis && cell.spans[other_axis] != neighbour.spans[other_axis] {
            return None;
        }
    }
    if !is_cheaper_merged(draft, weights, cell, neighbour, axis) {
        return None;
    }
    Some(neighbour_index as u32)
}

/// Whether a cell that starts at voxel `first` must wait for a later round. In round `n`, one that
/// starts on a plane of the top level merges only if that is a multiple of `2^n` top cells.
#[inline(always)]
fn is_misaligned(first: u32, shift: u32, round: u32) -> bool {
    let alignment = first.trailing_zeros();
    let is_on_top_plane = alignment >= shift;
    round <= ALIGNED_ROUNDS && is_on_top_plane && alignment < shift + round
}

/// Whether two neighbours cost a ray no more as one cell than apart.
#[inline(always)]
fn is_cheaper_merged(
    draft: &Draft,
    weights: UVec3,
    lower: &DraftCell,
    upper: &DraftCell,
    axis: usize,
) -> bool {
    let max_count = lower.reference_count + upper.reference_count;
    if max_count > MAX_MERGED_REFERENCES {
        return false;
    }
    let side = |cell: &DraftCell, axis: usize| {
        let [first, end] = cell.spans[axis];
        u64::from(end - first) * u64::from(weights[axis])
    };
    let pair = Pair {
        face: [side(lower, (axis + 1) % 3), side(lower, (axis + 2) % 3)],
        lengths: [side(lower, axis), side(upper, axis)],
        counts: [lower.reference_count, upper.reference_count],
    };

    // The bounds on the length of the merged list often decide it, without reading the lists.
    if !pair.gains_with(lower.reference_count.max(upper.reference_count)) {
        return false;
    }
    if pair.gains_with(max_count) {
        return true;
    }

    let mut count = 0;
    visit_union(draft.list(lower), draft.list(upper), |_| count += 1);
    pair.gains_with(count)
}

/// Two cells that share a face.
struct Pair {
    /// The sides of the face.
    face: [u64; 2],
    /// How far each cell reaches from the face.
    lengths: [u64; 2],
    /// How many references each cell has.
    counts: [u32; 2],
}

impl Pair {
    /// Whether one cell with `count` references costs no more than the two, by the surface area
    /// heuristic: rays meet a cell in proportion to its area, and then pay for one step and for a
    /// test of each triangle.
    #[inline(always)]
    fn gains_with(&self, count: u32) -> bool {
        let [width, height] = self.face;
        let [lower_count, upper_count] = self.counts;

        // Rays through the sides test more triangles, and those through the face save a step and
        // the repeats.
        let added_to_lower = u64::from(count - lower_count) * self.lengths[0];
        let added_to_upper = u64::from(count - upper_count) * self.lengths[1];
        let saved = u64::from(lower_count + upper_count + 1 - count);
        (width + height) * (added_to_lower + added_to_upper) <= width * height * saved
    }
}

fn merged_spans(lower: Spans, upper: Spans, axis: usize) -> Spans {
    let mut spans = lower;
    spans[axis][1] = upper[axis][1];
    spans
}

/// Steps through two ascending lists together, and calls `visit` with each number once.
fn visit_union(a: &[u32], b: &[u32], mut visit: impl FnMut(u32)) {
    let mut a_index = 0;
    let mut b_index = 0;
    while a_index < a.len() && b_index < b.len() {
        let from_a = a[a_index];
        let from_b = b[b_index];
        visit(from_a.min(from_b));
        a_index += usize::from(from_a <= from_b);
        b_index += usize::from(from_b <= from_a);
    }

    for &from_a in &a[a_index..] {
        visit(from_a);
    }
    for &from_b in &b[b_index..] {
        visit(from_b);
    }
}

/// Partners form chains along the axis. This keeps the first link, the third and so on from the
/// head of each, so that no cell is in two pairs.
fn keep_disjoint_pairs(partners: &mut [u32]) {
    let mut is_head = vec![true; partners.len()];
    for &partner in partners.iter() {
        if partner != NO_PARTNER {
            is_head[partner as usize] = false;
        }
    }

    for (head, is_head) in is_head.into_iter().enumerate() {
        if !is_head {
            continue;
        }
        let mut lower = head as u32;
        while lower != NO_PARTNER && partners[lower as usize] != NO_PARTNER {
            let upper = partners[lower as usize] as usize;
            lower = partners[upper];
            partners[upper] = NO_PARTNER;
        }
    }
}

/// What one pair of cells becomes.
struct MergedCell {
    /// The index of the pair's lower cell, which this replaces.
    lower_index: u32,
    cell: DraftCell,
    /// Whether the cell's list is in [`MergedChunk::references`], and not yet in the draft.
    has_new_list: bool,
}

/// What one task makes of its pairs.
#[derive(Default)]
struct MergedChunk {
    cells: Vec<MergedCell>,
    references: Vec<u32>,
}

/// Replaces the lower cell of each pair by the merged cell. The result has a word for each cell,
/// which is [`ABSORBED`] for the upper cell of a pair.
fn merge_pairs(draft: &mut Draft, partners: &[u32], axis: usize) -> Vec<u32> {
    let mut new_indices = vec![0; partners.len()];
    let chunks: Vec<MergedChunk> = partners
        .par_chunks(CELLS_PER_TASK)
        .enumerate()
        .map(|(task, partners)| merge_chunk(draft, task * CELLS_PER_TASK, partners, axis))
        .collect();

    for chunk in chunks {
        let reference_offset = draft.references.len();
        if reference_offset + chunk.references.len() > u32::MAX as usize {
            // Unused lists have filled the indices. What is left unmerged is still right.
            break;
        }
        draft.references.extend(chunk.references);

        for merged in chunk.cells {
            let mut cell = merged.cell;
            if merged.has_new_list {
                cell.first_reference += reference_offset as u32;
            }
            let lower_index = merged.lower_index as usize;
            draft.cells[lower_index] = cell;
            new_indices[partners[lower_index] as usize] = ABSORBED;
        }
    }
    new_indices
}

/// Works out what the cells from `first_index` on become with their `partners`.
fn merge_chunk(draft: &Draft, first_index: usize, partners: &[u32], axis: usize) -> MergedChunk {
    let mut chunk = MergedChunk::default();
    for (lower_index, &partner) in (first_index..).zip(partners) {
        if partner == NO_PARTNER {
            continue;
        }
        let lower = draft.cells[lower_index];
        let upper = draft.cells[partner as usize];

        let list_start = chunk.references.len();
        visit_union(draft.list(&lower), draft.list(&upper), |triangle| {
            chunk.references.push(triangle);
        });
        let reference_count = (chunk.references.len() - list_start) as u32;

        // A list that is as long as the union is the union, and is used again.
        let existing_list = if lower.reference_count == reference_count {
            Some(lower.first_reference)
        } else if upper.reference_count == reference_count {
            Some(upper.first_reference)
        } else {
            None
        };
        if existing_list.is_some() {
            chunk.references.truncate(list_start);
        }

        let cell = DraftCell {
            spans: merged_spans(lower.spans, upper.spans, axis),
            first_reference: existing_list.unwrap_or(list_start as u32),
            reference_count,
        };
        chunk.cells.push(MergedCell {
            lower_index: lower_index as u32,
            cell,
            has_new_list: existing_list.is_none(),
        });
    }
    chunk
}

/// Closes the gaps of the cells that `new_indices` marks as [`ABSORBED`], and fills it with the
/// index that each old cell now has. An absorbed cell gets that of the cell that took it in.
fn remove_absorbed_cells(cells: &mut Vec<DraftCell>, partners: &[u32], new_indices: &mut [u32]) {
    let mut kept_count = 0;
    for (old_index, new_index) in new_indices.iter_mut().enumerate() {
        if *new_index != ABSORBED {
            cells[kept_count] = cells[old_index];
            *new_index = kept_count as u32;
            kept_count += 1;
        }
    }
    cells.truncate(kept_count);

    for (lower, &upper) in partners.iter().enumerate() {
        if upper != NO_PARTNER && new_indices[upper as usize] == ABSORBED {
            new_indices[upper as usize] = new_indices[lower];
        }
    }
}

/// Points each leaf of the voxel map at the new index of its cell.
fn renumber_leaves(entries: &mut [u32], new_indices: &[u32]) {
    entries.par_iter_mut().for_each(|word| {
        let entry = Entry(*word);
        if entry.is_leaf() {
            *word = Entry::leaf(new_indices[entry.index()] as usize).0;
        }
    });
}
