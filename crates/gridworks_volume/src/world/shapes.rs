//! The shapes of edits, and the heights that each one reaches in a column.

use super::column_rect::ColumnRect;
use crate::error::VolumeError;
use crate::limits::VOXEL_HEIGHTS;
use glam::{IVec2, IVec3, Vec3, Vec3Swizzles};
use std::ops::Range;

/// The voxels that an edit reaches, in voxel space.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum VoxelShape {
    /// A single voxel.
    Voxel(IVec3),
    /// The voxels between two opposite corners, both included.
    Box(IVec3, IVec3),
    /// The voxels whose middles lie within a radius of a centre.
    Sphere(Vec3, f32),
}

/// A shape that has been checked, with the box around it.
pub(super) struct BoundedShape {
    shape: VoxelShape,
    /// The lowest voxel that the shape may hold.
    min: IVec3,
    /// The highest voxel that the shape may hold.
    max: IVec3,
}

impl BoundedShape {
    /// Fails for a sphere that is not finite, or whose radius is below 0.
    pub fn new(shape: VoxelShape) -> Result<Self, VolumeError> {
        match shape {
            VoxelShape::Voxel(voxel) => Ok(Self {
                shape,
                min: voxel,
                max: voxel,
            }),
            VoxelShape::Box(corner, opposite) => Ok(Self {
                shape,
                min: corner.min(opposite),
                max: corner.max(opposite),
            }),
            VoxelShape::Sphere(center, radius) => {
                if !center.is_finite() || !radius.is_finite() || radius < 0.0 {
                    return Err(VolumeError::BadSphere);
                }
                Ok(Self {
                    shape,
                    min: (center - radius).floor().as_ivec3(),
                    max: (center + radius).floor().as_ivec3(),
                })
            }
        }
    }

    /// The columns that the shape may reach.
    pub fn columns(&self) -> ColumnRect {
        ColumnRect::spanning(self.min.xz(), self.max.xz())
    }

    /// The heights that the shape holds in `column`. They may be empty.
    pub fn heights_at(&self, column: IVec2) -> Range<i32> {
        if !self.columns().contains(column) {
            return 0..0;
        }
        let VoxelShape::Sphere(center, radius) = self.shape else {
            return voxel_heights_between(self.min.y, self.max.y);
        };

        let column_middle = column.as_dvec2() + 0.5;
        let distance_squared = column_middle.distance_squared(center.xz().into());
        let half_chord_squared = f64::from(radius).powi(2) - distance_squared;
        if half_chord_squared < 0.0 {
            return 0..0;
        }

        // The middle of a voxel lies half a voxel above its height.
        let center_height = f64::from(center.y) - 0.5;
        let half_chord = half_chord_squared.sqrt();
        let bottom = (center_height - half_chord).ceil() as i32;
        let top = (center_height + half_chord).floor() as i32;
        voxel_heights_between(bottom, top)
    }
}

/// The heights from `bottom` to `top`, both included, that a voxel can have.
fn voxel_heights_between(bottom: i32, top: i32) -> Range<i32> {
    let bottom = bottom.max(VOXEL_HEIGHTS.start);
    let top = top.min(VOXEL_HEIGHTS.end - 1);
    bottom..top + 1
}
