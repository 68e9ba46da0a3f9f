//! A box of voxels as a sorted list of bricks: how one is filled, and how it is read.

use super::brick::{BRICK_SIDE, BRICK_VOXELS, Brick, MASK_WORDS, voxel_index, voxel_of_index};
use crate::error::VolumeError;
use crate::limits::{ENDLESS_REACH, MAX_SIDE, VOXEL_HEIGHTS};
use crate::world::runs::{AIR, Run, push_joined};
use glam::{I64Vec3, IVec2, IVec3, UVec2, UVec3, Vec3Swizzles};
use gridworks_core::random::split_mix;
use std::ops::Range;

/// A box of voxels as sparse [`Brick`]s: a model, or a part of a world.
///
/// Air takes no room. [`Self::bricks`] and [`Self::words`] can be uploaded to a GPU as they are.
#[derive(Clone, PartialEq, Eq)]
pub struct Bricks {
    min: IVec3,
    size: UVec3,
    bricks: Vec<Brick>,
    words: Vec<u32>,
}

impl std::fmt::Debug for Bricks {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter
            .debug_struct("Bricks")
            .field("min", &self.min)
            .field("size", &self.size)
            .field("brick_count", &self.bricks.len())
            .finish_non_exhaustive()
    }
}

// Reading.
impl Bricks {
    /// The first voxel of the box.
    pub fn min(&self) -> IVec3 {
        self.min
    }

    /// How many voxels the box has along X, Y and Z.
    pub fn size(&self) -> UVec3 {
        self.size
    }

    /// The bricks, sorted by the Z of their places, then by X, and then by Y.
    pub fn bricks(&self) -> &[Brick] {
        &self.bricks
    }

    /// The masks, lists of ids and indices of all bricks.
    pub fn words(&self) -> &[u32] {
        &self.words
    }

    /// How many voxels are not air.
    pub fn voxel_count(&self) -> u64 {
        let mut count = 0;
        for brick in &self.bricks {
            if brick.mask_start == Brick::FULL {
                count += BRICK_VOXELS as u64;
                continue;
            }
            for word in &self.words[brick.mask_start as usize..][..MASK_WORDS] {
                count += u64::from(word.count_ones());
            }
        }
        count
    }

    /// Yields each voxel that is not air, with its id, brick by brick.
    pub fn voxels(&self) -> impl Iterator<Item = (IVec3, u16)> {
        self.bricks.iter().flat_map(|brick| self.voxels_of(brick))
    }

    fn voxels_of(&self, brick: &Brick) -> impl Iterator<Item = (IVec3, u16)> {
        let corner = UVec3::from(brick.place) * BRICK_SIDE;
        (0..BRICK_VOXELS).filter_map(move |index| {
            let id = brick.id_at(index, &self.words);
            let voxel = self
                .min
                .wrapping_add_unsigned(corner + voxel_of_index(index));
            Some((voxel, id)).filter(|_| id != AIR)
        })
    }

    /// The first voxel whose id `is_wanted`, with that id.
    pub(crate) fn find_voxel(&self, is_wanted: impl Fn(u16) -> bool) -> Option<(IVec3, u16)> {
        let has_wanted_id = |brick: &&Brick| {
            let ids = brick.ids(&self.words);
            ids.iter().any(|&id| is_wanted(id as u16))
        };
        let brick = self.bricks.iter().find(has_wanted_id)?;
        self.voxels_of(brick).find(|&(_, id)| is_wanted(id))
    }

    /// The runs of one of the box's columns, within the bricks that reach into `heights`.
    pub(crate) fn column(&self, column: IVec2, heights: &Range<i32>) -> Vec<Run> {
        let within = (column - self.min.xz()).as_uvec2();
        let mut runs = Vec::new();
        for brick in self.stack(within / BRICK_SIDE) {
            let bottom = self.min.y + (brick.place[1] * BRICK_SIDE) as i32;
            let end = bottom + BRICK_SIDE as i32;
            if end <= heights.start || bottom >= heights.end {
                continue;
            }
            if brick.mask_start == Brick::FULL && brick.index_bits == 0 {
                push_joined(&mut runs, Run::new(bottom, end, brick.id as u16));
                continue;
            }
            for (height, y) in (bottom..end).zip(0..) {
                let index = voxel_index(UVec3::new(within.x, y, within.y));
                let id = brick.id_at(index, &self.words);
                if id != AIR {
                    push_joined(&mut runs, Run::new(height, height + 1, id));
                }
            }
        }
        runs
    }

    /// The bricks whose places have the X and Z of `place`, from the bottom up.
    fn stack(&self, place: UVec2) -> &[Brick] {
        let wanted = [place.y, place.x];
        let key_of = |brick: &Brick| [brick.place[2], brick.place[0]];
        let start = self.bricks.partition_point(|brick| key_of(brick) < wanted);
        let rest = &self.bricks[start..];
        &rest[..rest.partition_point(|brick| key_of(brick) == wanted)]
    }

    /// A hash of the voxels and their places. Saved edits hold it, so its formula can never change.
    pub(crate) fn checksum(&self) -> u64 {
        let min = self.min.as_uvec3().to_array();
        let brick_words: &[u32] = bytemuck::cast_slice(&self.bricks);
        let mut hash = 0;
        for &word in min.iter().chain(brick_words).chain(&self.words) {
            hash = split_mix(hash ^ u64::from(word));
        }
        hash
    }
}

// Filling. Bricks have to be added in their order.
impl Bricks {
    /// A box of air.
    pub(crate) fn empty(min: IVec3, size: UVec3) -> Self {
        Self {
            min,
            size,
            bricks: Vec::new(),
            words: Vec::new(),
        }
    }

    /// The bricks of all `parts` of one box.
    pub(crate) fn joined(min: IVec3, size: UVec3, parts: Vec<Self>) -> Self {
        let mut whole = Self::empty(min, size);
        for part in parts {
            whole.extend(&part.bricks, &part.words);
        }
        whole
    }

    /// Fails unless the box of `size` voxels from `min` on can be a world.
    pub(crate) fn check_model_box(min: IVec3, size: UVec3) -> Result<(), VolumeError> {
        let reach = i64::from(ENDLESS_REACH);
        let lowest = I64Vec3::new(-reach, VOXEL_HEIGHTS.start.into(), -reach);
        let highest_end = I64Vec3::new(reach, VOXEL_HEIGHTS.end.into(), reach);
        let end = min.as_i64vec3() + size.as_i64vec3();

        let is_in_range = min.as_i64vec3().cmpge(lowest).all() && end.cmple(highest_end).all();
        if !is_in_range || size.min_element() == 0 || size.max_element() > MAX_SIDE {
            return Err(VolumeError::BadModelBox {
                min: min.into(),
                size: size.into(),
            });
        }
        Ok(())
    }

    /// Adds `bricks`, whose words are `words`.
    pub(crate) fn extend(&mut self, bricks: &[Brick], words: &[u32]) {
        let word_count = self.words.len() as u32;
        let moved = bricks.iter().map(|brick| brick.after_words(word_count));
        self.bricks.extend(moved);
        self.words.extend_from_slice(words);
    }

    /// Adds the brick at `place` that is of `id` where `mask` has a bit, unless it has none.
    pub(crate) fn push_mask(&mut self, place: [u32; 3], id: u16, mask: &[u32; MASK_WORDS]) {
        if *mask == [0; MASK_WORDS] {
            return;
        }
        let mut mask_start = Brick::FULL;
        if *mask != [u32::MAX; MASK_WORDS] {
            mask_start = self.words.len() as u32;
            self.words.extend(mask);
        }
        self.bricks.push(Brick {
            place,
            id: id.into(),
            mask_start,
            palette_start: 0,
            index_start: 0,
            index_bits: 0,
        });
    }

    /// Adds the brick at `place` whose voxels have `ids`, unless all are air.
    pub(crate) fn push_ids(&mut self, place: [u32; 3], ids: &[u16; BRICK_VOXELS]) {
        let mut mask = [0; MASK_WORDS];
        let mut palette = Vec::new();
        for (index, &id) in ids.iter().enumerate() {
            if id != AIR {
                mask[index / 32] |= 1 << (index % 32);
                if let Err(position) = palette.binary_search(&id) {
                    palette.insert(position, id);
                }
            }
        }

        match palette[..] {
            [] => {}
            [id] => self.push_mask(place, id, &mask),
            _ => {
                self.push_mask(place, AIR, &mask);
                self.push_indices(&palette, ids);
            }
        }
    }

    /// Gives the last brick its sorted `palette`, and the index into that of each of its `ids`.
    fn push_indices(&mut self, palette: &[u16], ids: &[u16; BRICK_VOXELS]) {
        // A power of two, so that no index lies in two words.
        let index_bits = palette
            .len()
            .next_power_of_two()
            .ilog2()
            .next_power_of_two();
        let last = self.bricks.len() - 1;
        let brick = &mut self.bricks[last];
        brick.index_bits = index_bits;
        brick.palette_start = self.words.len() as u32;
        self.words.extend(palette.iter().copied().map(u32::from));
        brick.index_start = self.words.len() as u32;

        for ids_of_word in ids.chunks((32 / index_bits) as usize) {
            let mut word = 0;
            for (id, slot) in ids_of_word.iter().zip(0..) {
                let index = palette.binary_search(id).unwrap_or(0) as u32;
                word |= index << (slot * index_bits);
            }
            self.words.push(word);
        }
    }
}
