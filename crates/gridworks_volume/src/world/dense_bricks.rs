//! A box of any world as sparse bricks. Start at [`Volume::bricks`].

use super::dense::RegionRuns;
use super::runs::AIR;
use super::volume::Volume;
use crate::bricks::brick::{BRICK_SIDE, BRICK_VOXELS, voxel_index};
use crate::bricks::set::Bricks;
use crate::error::VolumeError;
use glam::{IVec3, UVec3};
use rayon::prelude::*;

impl Volume {
    /// Copies out the box of `size` voxels from `min` on, edits included, as bricks. They can go to
    /// a GPU as they are, or become a model.
    ///
    /// # Errors
    /// Fails where [`Self::region`] does.
    pub fn bricks(&self, min: IVec3, size: UVec3) -> Result<Bricks, VolumeError> {
        let region = self.region(min, size)?;
        let layers = (0..size.z.div_ceil(BRICK_SIDE)).into_par_iter().map(|z| {
            let mut layer = Bricks::empty(min, size);
            for x in 0..size.x.div_ceil(BRICK_SIDE) {
                push_stack(&region, x, z, &mut layer);
            }
            layer
        });
        Ok(Bricks::joined(min, size, layers.collect()))
    }
}

/// Adds to `bricks` those of `region` that lie above each other at the place `x` and `z`.
fn push_stack(region: &RegionRuns, x: u32, z: u32, bricks: &mut Bricks) {
    let corner = UVec3::new(x, 0, z) * BRICK_SIDE;
    let end = region.size().min(corner + BRICK_SIDE);

    // The stack is only as tall as its highest voxel.
    let mut stack: Vec<[u16; BRICK_VOXELS]> = Vec::new();
    for column_z in corner.z..end.z {
        for column_x in corner.x..end.x {
            for run in region.column(column_x, column_z) {
                let brick_count = (run.end as u32).div_ceil(BRICK_SIDE) as usize;
                stack.resize(stack.len().max(brick_count), [AIR; BRICK_VOXELS]);
                for y in run.bottom as u32..run.end as u32 {
                    let index = voxel_index(UVec3::new(column_x, y, column_z));
                    stack[(y / BRICK_SIDE) as usize][index] = run.id;
                }
            }
        }
    }
    for (ids, y) in stack.iter().zip(0..) {
        bricks.push_ids([x, y, z], ids);
    }
}
