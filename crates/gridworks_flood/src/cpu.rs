//! The flood on the CPU: rows in parallel, and within a row one offset at a time, which vectorises.

use crate::sites::NONE;
use crate::{Field, FloodMode, Sites};
use rayon::prelude::*;

/// Floods on the CPU's threads.
pub fn flood(sites: &Sites, mode: FloodMode) -> Field {
    let size = sites.size();
    let width = size[0] as usize;
    let labels = sites.labels().into_owned();
    let seed = |(texel, &label): (usize, &u32)| {
        if label == NONE { NONE } else { (((texel / width) << 16) | (texel % width)) as u32 }
    };
    let mut known: Vec<u32> = labels.par_iter().enumerate().map(seed).collect();
    let mut next = vec![NONE; known.len()];
    for length in mode.steps(size) {
        next.par_chunks_mut(width)
            .enumerate()
            .for_each_init(|| vec![0; width], |squares, (y, row)| step_row(&known, y, length as usize, row, squares));
        std::mem::swap(&mut known, &mut next);
    }
    Field { size, sites: known, labels }
}

fn step_row(known: &[u32], y: usize, length: usize, row: &mut [u32], squares: &mut [u32]) {
    let width = row.len();
    row.fill(NONE);
    squares.fill(u32::MAX);
    let rows = [y.checked_sub(length), Some(y), Some(y + length)];
    for source in rows.into_iter().flatten().filter_map(|y| known.get(y * width..(y + 1) * width)) {
        let shift = length.min(width);
        for (first_x, candidates) in [(shift, source), (0, source), (0, &source[shift..])] {
            let texels = row[first_x..].iter_mut().zip(&mut squares[first_x..]).zip(candidates);
            for (i, ((best, best_square), &site)) in texels.enumerate() {
                let dx = (site as i16).wrapping_sub((first_x + i) as i16) as i32;
                let dy = ((site >> 16) as i16).wrapping_sub(y as i16) as i32;
                let square = if site == NONE { u32::MAX } else { (dx * dx).wrapping_add(dy * dy) as u32 };
                let nearer = (square < *best_square) | ((square == *best_square) & (site < *best));
                *best = if nearer { site } else { *best };
                *best_square = square.min(*best_square);
            }
        }
    }
}
