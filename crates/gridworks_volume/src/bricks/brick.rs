//! One brick, and how its voxels are read from the words that all bricks share.

use crate::world::runs::AIR;
use bytemuck::{Pod, Zeroable};
use glam::UVec3;

/// A brick has this many voxels each way.
pub const BRICK_SIDE: u32 = 8;

/// How many voxels a brick has.
pub(crate) const BRICK_VOXELS: usize = BRICK_SIDE.pow(3) as usize;

/// How many words a bit for each voxel of a brick takes.
pub(crate) const MASK_WORDS: usize = BRICK_VOXELS / 32;

/// A cube of 8 x 8 x 8 voxels, not all of which are air.
///
/// Its voxels are numbered `x + 8 * y + 64 * z`. What it needs for each of them lies in
/// [`Bricks::words`](crate::Bricks::words), from the lowest bit of each word up. A brick that is
/// full of one id needs no word at all.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
pub struct Brick {
    /// The brick's place, counted in bricks from [`Bricks::min`](crate::Bricks::min).
    pub place: [u32; 3],
    /// The id of all voxels that are not air, or 0 if they have several.
    pub id: u32,
    /// The first of 16 words with a bit for each voxel that is not air, or [`Self::FULL`].
    pub mask_start: u32,
    /// With several ids, the first word of their list, which has a word for each.
    pub palette_start: u32,
    /// With several ids, the first word of each voxel's index into their list. The list ends here.
    pub index_start: u32,
    /// The bits of one such index: 1, 2, 4, 8 or 16, or else 0.
    pub index_bits: u32,
}

impl Brick {
    /// The `mask_start` of a brick that has no air.
    pub const FULL: u32 = u32::MAX;

    /// The id of the voxel with the number `index`, or 0 for air.
    #[inline]
    pub(crate) fn id_at(&self, index: usize, words: &[u32]) -> u16 {
        if self.mask_start != Self::FULL && read_bits(words, self.mask_start, index, 1) == 0 {
            return AIR;
        }
        if self.index_bits == 0 {
            return self.id as u16;
        }
        let entry = read_bits(words, self.index_start, index, self.index_bits);
        words[(self.palette_start + entry) as usize] as u16
    }

    /// The ids that the brick's voxels have, besides air.
    pub(crate) fn ids<'a>(&'a self, words: &'a [u32]) -> &'a [u32] {
        if self.index_bits == 0 {
            return std::slice::from_ref(&self.id);
        }
        &words[self.palette_start as usize..self.index_start as usize]
    }

    /// The brick as it is once `word_count` words have been put before its own.
    pub(crate) fn after_words(mut self, word_count: u32) -> Self {
        if self.mask_start != Self::FULL {
            self.mask_start += word_count;
        }
        if self.index_bits != 0 {
            self.palette_start += word_count;
            self.index_start += word_count;
        }
        self
    }
}

/// The number within its brick of a voxel, which is counted from the first voxel of any brick.
#[inline]
pub(crate) fn voxel_index(voxel: UVec3) -> usize {
    let within = voxel % BRICK_SIDE;
    (within.x + BRICK_SIDE * (within.y + BRICK_SIDE * within.z)) as usize
}

/// The place within its brick of the voxel with the number `index`.
#[inline]
pub(crate) fn voxel_of_index(index: usize) -> UVec3 {
    let index = index as u32;
    UVec3::new(index, index / BRICK_SIDE, index / BRICK_SIDE.pow(2)) % BRICK_SIDE
}

/// Item number `index` of those of `bit_count` bits that are packed from the word `start` on.
#[inline]
fn read_bits(words: &[u32], start: u32, index: usize, bit_count: u32) -> u32 {
    let first_bit = index as u32 * bit_count;
    let word = words[(start + first_bit / 32) as usize];
    (word >> (first_bit % 32)) & ((1 << bit_count) - 1)
}
