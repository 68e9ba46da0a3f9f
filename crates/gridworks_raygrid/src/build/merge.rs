//! Stage 2: joins neighbours wherever the surface area heuristic says that a ray loses nothing by it.

use super::{Draft, DraftCell};
use crate::grid::{Entry, Spans};
use glam::UVec3;
use rayon::prelude::*;

const NO_WISH: u32 = u32::MAX;
/// In this many rounds, merges across the planes of the top level keep to powers of two.
const ALIGNED_ROUNDS: u32 = 4;

pub(super) fn merge(draft: &mut Draft, threshold: f32) {
    for round in (1..).take_while(|_| threshold > 0.0) {
        let before = draft.cells.len();
        for axis in 0..3 {
            let wishes: Vec<_> =
                draft.cells.par_iter().map(|cell| draft.wish(cell, axis, round).unwrap_or(NO_WISH)).collect();
            draft.grant(pair_up(wishes), axis);
        }
        if draft.cells.len() as f64 >= f64::from(threshold) * before as f64 {
            break;
        }
    }
}

/// Wishes form chains. Keeps the first, the third and so on from the head of each.
fn pair_up(mut wishes: Vec<u32>) -> Vec<u32> {
    let mut is_head = vec![true; wishes.len()];
    wishes.iter().filter(|&&wish| wish != NO_WISH).for_each(|&wish| is_head[wish as usize] = false);
    for head in (0..wishes.len()).filter(|&cell| is_head[cell]) {
        let mut first = head as u32;
        while let Some(&second) = wishes.get(first as usize).filter(|&&second| second != NO_WISH) {
            first = std::mem::replace(&mut wishes[second as usize], NO_WISH);
        }
    }
    wishes
}

/// Steps through two ascending lists together, and gives each number once.
fn for_each_of_union(a: &[u32], b: &[u32], mut each: impl FnMut(u32)) {
    let (mut i, mut j) = (0, 0);
    while let (Some(&from_a), Some(&from_b)) = (a.get(i), b.get(j)) {
        each(from_a.min(from_b));
        i += usize::from(from_a <= from_b);
        j += usize::from(from_b <= from_a);
    }
    a[i..].iter().chain(&b[j..]).copied().for_each(each);
}

fn joined(first: Spans, second: Spans, axis: usize) -> Spans {
    let mut spans = first;
    spans[axis][1] = second[axis][1];
    spans
}

impl Draft {
    fn half_area(&self, spans: Spans) -> f64 {
        let [x, y, z] =
            [0, 1, 2].map(|axis| f64::from(spans[axis][1] - spans[axis][0]) * f64::from(self.layout.voxel_size[axis]));
        x * y + y * z + z * x
    }

    /// The cell past the upper face, if the two are better off as one.
    fn wish(&self, cell: &DraftCell, axis: usize, round: u32) -> Option<u32> {
        let ([low, high], shift) = (cell.spans[axis].map(u32::from), self.layout.shift);
        let is_on_top_plane = low.trailing_zeros() >= shift;
        let is_misaligned = round <= ALIGNED_ROUNDS && is_on_top_plane && low.trailing_zeros() < shift + round;
        if is_misaligned || high == self.layout.voxel_counts()[axis] {
            return None;
        }
        let past_face = UVec3::from([0, 1, 2].map(|along| cell.spans[along][usize::from(along == axis)].into()));
        let index = self.layout.owner(&self.entries, past_face);
        let other = &self.cells[index];
        if (0..3).any(|along| along != axis && cell.spans[along] != other.spans[along]) {
            return None;
        }
        let cost = |spans, count: u32| f64::from(count + 1) * self.half_area(spans);
        let apart = cost(cell.spans, cell.reference_count) + cost(other.spans, other.reference_count);
        let spans = joined(cell.spans, other.spans, axis);
        if cost(spans, cell.reference_count.max(other.reference_count)) > apart {
            return None;
        }
        let mut count = 0;
        for_each_of_union(self.list(cell), self.list(other), |_| count += 1);
        (cost(spans, count) <= apart).then_some(index as u32)
    }

    /// Joins each cell with its partner, if it has one.
    fn grant(&mut self, partners: Vec<u32>, axis: usize) {
        let mut new_indices = vec![0; partners.len()];
        let mut union = Vec::new();
        for (first, &second) in partners.iter().enumerate().filter(|(_, second)| **second != NO_WISH) {
            let (mut cell, other) = (self.cells[first], self.cells[second as usize]);
            union.clear();
            for_each_of_union(self.list(&cell), self.list(&other), |triangle| union.push(triangle));
            if union.len() == other.reference_count as usize {
                cell.first_reference = other.first_reference;
            } else if union.len() > cell.reference_count as usize {
                // Unused lists have filled the indices; what is left unmerged is still right.
                let Ok(end) = u32::try_from(self.references.len() + union.len()) else { continue };
                cell.first_reference = end - union.len() as u32;
                self.references.extend(&union);
            }
            let spans = joined(cell.spans, other.spans, axis);
            self.cells[first] = DraftCell { spans, reference_count: union.len() as u32, ..cell };
            new_indices[second as usize] = NO_WISH;
        }

        let mut kept_count = 0;
        for (index, new_index) in new_indices.iter_mut().enumerate().filter(|(_, new_index)| **new_index != NO_WISH) {
            self.cells[kept_count] = self.cells[index];
            *new_index = kept_count as u32;
            kept_count += 1;
        }
        self.cells.truncate(kept_count);
        for (first, &second) in partners.iter().enumerate() {
            if new_indices.get(second as usize) == Some(&NO_WISH) {
                new_indices[second as usize] = new_indices[first];
            }
        }
        let leaves = self.entries.par_iter_mut().filter(|entry| Entry(**entry).levels() == 0);
        leaves.for_each(|leaf| *leaf = Entry::new(new_indices[Entry(*leaf).index()] as usize, 0).0);
    }
}
