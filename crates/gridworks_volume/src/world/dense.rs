//! A box of the world as an id for each voxel. Start at [`Volume::region`].
//!
//! The box is first copied out as runs, which are small. Those are then expanded here on the CPU,
//! or on a GPU by `dense_gpu.rs`.

use super::packed_columns::PackedColumns;
use super::runs::{Run, push_joined};
use super::volume::Volume;
use crate::error::VolumeError;
use crate::limits::MAX_DENSE_VOXELS;
use bytemuck::Zeroable;
use glam::{IVec2, IVec3, UVec3, Vec3Swizzles};
use rayon::prelude::*;

/// A box of a world, as the runs of its columns. Heights count from the floor of the box.
#[derive(Clone, Debug, PartialEq)]
pub struct RegionRuns {
    size: UVec3,
    /// The columns, row by row.
    pub(super) columns: PackedColumns<Run>,
}

impl Volume {
    /// Copies out the box of `size` voxels from `min` on. It may reach outside the world, where
    /// there is air.
    ///
    /// # Errors
    /// Fails unless the box holds from 1 to [`MAX_DENSE_VOXELS`] voxels.
    pub fn region(&self, min: IVec3, size: UVec3) -> Result<RegionRuns, VolumeError> {
        let column_count = u64::from(size.x) * u64::from(size.z);
        let voxel_count = column_count.saturating_mul(size.y.into());
        if !(1..=MAX_DENSE_VOXELS).contains(&voxel_count) {
            return Err(VolumeError::BadDenseSize { size: size.into() });
        }

        let mut columns = PackedColumns::with_capacity(column_count as usize);
        let mut runs = Vec::new();
        let heights = min.y..min.y.saturating_add_unsigned(size.y);
        for z in 0..size.z as i32 {
            for x in 0..size.x as i32 {
                let column = min.xz().saturating_add(IVec2::new(x, z));
                self.for_each_run_near(column, &heights, |run| {
                    push_joined(&mut runs, part_in_box(run, min.y, size.y as i32));
                });
                columns.push(runs.drain(..));
            }
        }
        Ok(RegionRuns { size, columns })
    }
}

/// The part of `run` in a box that is `box_height` high, counted from the `floor` of that box.
#[inline]
fn part_in_box(run: Run, floor: i32, box_height: i32) -> Run {
    let bottom = run.bottom.saturating_sub(floor).clamp(0, box_height);
    let end = run.end.saturating_sub(floor).clamp(0, box_height);
    Run::new(bottom, end, run.id)
}

impl RegionRuns {
    /// How many voxels the box has along X, Y and Z.
    pub fn size(&self) -> UVec3 {
        self.size
    }

    /// The runs of the column at `x` and `z` within the box, from the bottom up.
    pub(crate) fn column(&self, x: u32, z: u32) -> &[Run] {
        self.columns.column((z * self.size.x + x) as usize)
    }

    /// Yields each voxel that is not air: its place within the box, and its id.
    pub fn voxels(&self) -> impl Iterator<Item = (IVec3, u16)> {
        let column_count = self.size.x * self.size.z;
        (0..column_count).flat_map(move |index| {
            let x = (index % self.size.x) as i32;
            let z = (index / self.size.x) as i32;
            let runs = self.columns.column(index as usize);
            runs.iter().flat_map(move |&run| voxels_of_run(run, x, z))
        })
    }

    /// The id of every voxel, with 0 for air. X counts fastest, then Y, then Z, as in a 3D image.
    pub fn ids<T: From<u16> + Zeroable + Send>(&self) -> Vec<T> {
        let slice_voxel_count = self.size.x as usize * self.size.y as usize;
        let mut ids = bytemuck::zeroed_vec(slice_voxel_count * self.size.z as usize);
        ids.par_chunks_mut(slice_voxel_count)
            .enumerate()
            .for_each(|(z, slice)| self.fill_slice(z, slice));
        ids
    }

    /// Writes the ids of the voxels at `z` to `slice`, which starts out as air.
    fn fill_slice<T: From<u16>>(&self, z: usize, slice: &mut [T]) {
        let width = self.size.x as usize;
        for x in 0..width {
            for run in self.columns.column(z * width + x) {
                for y in run.bottom..run.end {
                    slice[y as usize * width + x] = run.id.into();
                }
            }
        }
    }
}

#[inline]
fn voxels_of_run(run: Run, x: i32, z: i32) -> impl Iterator<Item = (IVec3, u16)> {
    (run.bottom..run.end).map(move |y| (IVec3::new(x, y, z), run.id))
}
