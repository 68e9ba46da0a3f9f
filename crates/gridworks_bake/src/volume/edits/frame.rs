//! Where a world's voxels lie, and so how they are found among another world's.
//!
//! Start at [`Frame::relocation_to`].

use crate::volume::extent::Extent;
use crate::volume::place::{Place, TexelTransform};
use crate::volume::world::VolumeInput;
use glam::{DAffine2, DVec2};
use gridworks_formats::crs::Crs;
use gridworks_volume::{Patch, Relocation};
use std::sync::Arc;

/// Frames that differ by less than this many voxels are one, since a corner's last digits depend
/// on the machine.
const TOLERANCE: f64 = 1e-6;
/// Voxel sizes whose ratio is this near to 1 are equal.
const SCALE_TOLERANCE: f64 = 1e-12;
/// The slope of a reprojection is measured this many columns to each side. Over fewer, the
/// projection's rounding would show.
const SLOPE_REACH: f64 = 64.0;

/// The fields of a [`VolumeInput`] that place its voxels.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Frame {
    pub voxel_size: f64,
    pub voxel_height: f64,
    pub base_height: f64,
    pub corner: Option<DVec2>,
    pub crs: Option<String>,
}

impl Frame {
    pub fn of(world: &VolumeInput) -> Self {
        Self {
            voxel_size: world.voxel_size,
            voxel_height: world.voxel_height,
            base_height: world.base_height,
            corner: world.corner,
            crs: world.crs.clone(),
        }
    }

    /// The way from this frame's voxels to those of `new`. A reprojection is taken to be straight
    /// over the area of `patches`.
    pub fn relocation_to(&self, new: &Self, patches: &[Patch]) -> Relocation {
        let columns = self.column_transform_to(new, patches);
        let height_scale = self.voxel_height / new.voxel_height;
        let height_shift = (self.base_height - new.base_height) / new.voxel_height;

        let keeps_columns = columns.abs_diff_eq(DAffine2::IDENTITY, TOLERANCE);
        let keeps_heights =
            (height_scale - 1.0).abs() < SCALE_TOLERANCE && height_shift.abs() < TOLERANCE;
        if keeps_columns && keeps_heights {
            return Relocation::NONE;
        }
        Relocation {
            columns,
            height_scale,
            height_shift,
        }
    }

    /// The transform from this frame's columns to those of `new`, around `patches`.
    fn column_transform_to(&self, new: &Self, patches: &[Patch]) -> DAffine2 {
        let scale_only = DAffine2::from_scale(DVec2::splat(self.voxel_size / new.voxel_size));
        // A world without coordinates starts at its entity's origin, so the first columns are all
        // that lines up.
        let (Some(old_corner), Some(new_corner)) = (self.corner, new.corner) else {
            return scale_only;
        };
        // With the same corner, another coordinate system is a name that was corrected.
        if old_corner == new_corner {
            return scale_only;
        }

        let old_place = self.place_at(old_corner);
        let new_place = new.place_at(new_corner);
        let middle = middle_column_of(patches);
        if let Ok(transform) = TexelTransform::new(&old_place, middle, &new_place, DVec2::ZERO)
            && matches!(transform, TexelTransform::Reprojected(_))
            && transform.apply(middle).is_finite()
        {
            return linearize(&transform, middle);
        }
        new_place.texel_from(&old_place)
    }

    /// The grid of this frame's columns, from `corner`.
    fn place_at(&self, corner: DVec2) -> Place {
        let crs = self.crs.as_deref().map(Crs::new).map(Arc::new);
        Place::north_up(crs, corner, self.voxel_size)
    }
}

/// The middle of the rectangle around the columns of `patches`, or 0 without any.
fn middle_column_of(patches: &[Patch]) -> DVec2 {
    if patches.is_empty() {
        return DVec2::ZERO;
    }
    let columns = patches
        .iter()
        .map(|patch| DVec2::new(patch.x.into(), patch.z.into()));
    let extent = Extent::around(columns);
    extent.min.midpoint(extent.max)
}

/// The affine transform that agrees with `transform` around `middle`.
fn linearize(transform: &TexelTransform, middle: DVec2) -> DAffine2 {
    let x_axis = slope_along(DVec2::X, transform, middle);
    let y_axis = slope_along(DVec2::Y, transform, middle);
    let from_middle = DAffine2::from_cols(x_axis, y_axis, transform.apply(middle));
    from_middle * DAffine2::from_translation(-middle)
}

/// How far `transform` moves for each step along `axis` at `middle`, by a central difference.
fn slope_along(axis: DVec2, transform: &TexelTransform, middle: DVec2) -> DVec2 {
    let ahead = transform.apply(middle + axis * SLOPE_REACH);
    let behind = transform.apply(middle - axis * SLOPE_REACH);
    (ahead - behind) / (2.0 * SLOPE_REACH)
}
