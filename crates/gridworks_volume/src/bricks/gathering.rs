//! Gathers single voxels into bricks, by sorting them. Start at [`Bricks::from_voxels`].

use super::brick::{BRICK_SIDE, BRICK_VOXELS, voxel_index};
use super::set::Bricks;
use crate::error::VolumeError;
use crate::limits::MAX_SIDE;
use crate::world::runs::AIR;
use glam::{IVec3, UVec3};
use rayon::prelude::*;

/// The bits of a brick's place along one axis.
const PLACE_BITS: u32 = (MAX_SIDE / BRICK_SIDE).ilog2();
/// The bits of a voxel's number within its brick.
const INDEX_BITS: u32 = BRICK_VOXELS.ilog2();

/// From the highest bit down: the Z, X and Y of a voxel's brick, its number there, and its id.
#[derive(Clone, Copy)]
struct PackedVoxel(u64);

impl PackedVoxel {
    fn new(voxel: UVec3, id: u16) -> Self {
        let place = (voxel / BRICK_SIDE).as_u64vec3();
        let brick = (place.z << PLACE_BITS | place.x) << PLACE_BITS | place.y;
        let numbered = brick << INDEX_BITS | voxel_index(voxel) as u64;
        Self(numbered << u16::BITS | u64::from(id))
    }

    /// A number that sorts as the bricks do.
    fn brick(self) -> u64 {
        self.0 >> (INDEX_BITS + u16::BITS)
    }

    fn place(self) -> [u32; 3] {
        let shifts = [PLACE_BITS, 0, 2 * PLACE_BITS];
        shifts.map(|shift| (self.brick() >> shift) as u32 % (1 << PLACE_BITS))
    }

    fn index(self) -> usize {
        (self.0 >> u16::BITS) as usize % BRICK_VOXELS
    }

    fn id(self) -> u16 {
        self.0 as u16
    }
}

impl Bricks {
    /// Makes a model of `size` voxels from `min` on, of `voxels` with their ids. Of several at one
    /// place, the last counts.
    ///
    /// # Errors
    /// Fails if the box is empty or beyond the range of a world, or if a voxel lies outside it.
    pub fn from_voxels(
        min: IVec3,
        size: UVec3,
        voxels: impl IntoIterator<Item = (IVec3, u16)>,
    ) -> Result<Self, VolumeError> {
        Self::check_model_box(min, size)?;
        let mut packed = Vec::new();
        for (voxel, id) in voxels {
            // A voxel below `min` wraps, and so is outside too.
            let within = voxel.saturating_sub(min).as_uvec3();
            if within.cmpge(size).any() {
                let voxel = voxel.into();
                return Err(VolumeError::VoxelOutsideModel { voxel });
            }
            packed.push(PackedVoxel::new(within, id));
        }
        // The sort is stable, so the voxels of one place stay in their order.
        packed.par_sort_by_key(|voxel| voxel.brick());

        let mut bricks = Self::empty(min, size);
        for in_brick in packed.chunk_by(|first, second| first.brick() == second.brick()) {
            let mut ids = [AIR; BRICK_VOXELS];
            for voxel in in_brick {
                ids[voxel.index()] = voxel.id();
            }
            bricks.push_ids(in_brick[0].place(), &ids);
        }
        Ok(bricks)
    }
}
