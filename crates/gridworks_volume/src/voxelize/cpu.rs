//! Voxelizes a mesh on the CPU's threads, a layer of bricks along Z to each.
//!
//! Start at [`MeshGrid::voxelize`].

use super::grid::MeshGrid;
use super::triangle::Triangle;
use crate::bricks::brick::{BRICK_SIDE, MASK_WORDS, voxel_index};
use crate::bricks::set::Bricks;
use glam::UVec3;
use rayon::prelude::*;
use std::ops::Range;

/// A word of a mask holds four rows along X, one above the other. This has the first bit of each.
const FIRST_OF_ROWS: u32 = 0x0101_0101;

type Mask = [u32; MASK_WORDS];

impl MeshGrid<'_> {
    /// Voxelizes the mesh on the CPU's threads.
    pub fn voxelize(&self) -> Bricks {
        let triangles = (0..self.mesh.indices().len()).into_par_iter();
        let all_rows: Vec<Range<u32>> =
            triangles.map(|index| self.triangle(index).rows()).collect();

        let mut by_layer = vec![Vec::new(); self.size_in_bricks().z as usize];
        for (rows, index) in all_rows.into_iter().zip(0..) {
            for layer in rows.start / BRICK_SIDE..rows.end.div_ceil(BRICK_SIDE) {
                by_layer[layer as usize].push(index);
            }
        }

        let layers = by_layer.par_iter().enumerate();
        let parts = layers.map(|(layer, triangles)| self.voxelize_layer(layer as u32, triangles));
        Bricks::joined(self.min(), self.size(), parts.collect())
    }

    fn triangle(&self, index: usize) -> Triangle {
        Triangle::new(self.corners(index), self.size())
    }

    /// The bricks at the Z of `layer`, into which only `triangles` reach.
    fn voxelize_layer(&self, layer: u32, triangles: &[u32]) -> Bricks {
        let counts = self.size_in_bricks();
        let mut masks = vec![[0; MASK_WORDS]; (counts.x * counts.y) as usize];
        let mut crossings = Vec::new();
        if self.options.is_filled {
            crossings = masks.clone();
        }

        let rows = layer * BRICK_SIDE..(layer + 1) * BRICK_SIDE;
        for &index in triangles {
            let triangle = self.triangle(index as usize).within(rows.clone());
            triangle.for_each_voxel(|voxel| {
                let (word, bit) = bit_of(voxel, &mut masks, counts.y);
                *word |= bit;
            });
            if self.options.is_filled {
                triangle.for_each_crossing(self.size().y, |voxel| {
                    let (word, bit) = bit_of(voxel, &mut crossings, counts.y);
                    *word ^= bit;
                });
            }
        }

        let stacks = masks.chunks_mut(counts.y as usize);
        for (stack, crossings) in stacks.zip(crossings.chunks(counts.y as usize)) {
            for z in 0..BRICK_SIDE as usize {
                fill_columns(stack, crossings, z);
            }
        }

        let mut bricks = Bricks::empty(self.min(), self.size());
        for (mask, index) in masks.iter().zip(0..) {
            let place = [index / counts.y, index % counts.y, layer];
            bricks.push_mask(place, self.options.id, mask);
        }
        bricks
    }
}

/// The word and the bit of `voxel` among its layer's masks, whose stacks are `stack_height` high.
#[inline]
fn bit_of(voxel: UVec3, masks: &mut [Mask], stack_height: u32) -> (&mut u32, u32) {
    let place = voxel / BRICK_SIDE;
    let index = voxel_index(voxel);
    let mask = &mut masks[(place.x * stack_height + place.y) as usize];
    (&mut mask[index / 32], 1 << (index % 32))
}

/// Fills the eight columns at `z` of a stack of bricks wherever an odd number of crossings lies
/// below. A column with an odd number in all is not enclosed, and stays as it is.
fn fill_columns(stack: &mut [Mask], crossings: &[Mask], z: usize) {
    let words = [2 * z, 2 * z + 1];
    let mut all_rows = 0;
    for mask in crossings {
        all_rows ^= mask[words[0]] ^ mask[words[1]];
    }
    let enclosed = !highest_row_everywhere(parities(all_rows, 0));

    let mut inside = 0;
    for (mask, crossing_mask) in stack.iter_mut().zip(crossings) {
        for word in words {
            inside = parities(crossing_mask[word], inside);
            mask[word] |= inside & enclosed;
        }
    }
}

/// For each bit of `crossings`, the parity of those at or below it. `below` is the result for the
/// word below.
#[inline]
fn parities(crossings: u32, below: u32) -> u32 {
    let of_two_rows = crossings ^ (crossings << 8);
    of_two_rows ^ (of_two_rows << 16) ^ highest_row_everywhere(below)
}

#[inline]
fn highest_row_everywhere(word: u32) -> u32 {
    (word >> 24) * FIRST_OF_ROWS
}
