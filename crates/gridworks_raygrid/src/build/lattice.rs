//! The fine lattice of integers on which a build places the triangles: [`Lattice`].
//!
//! A corner is placed from the bits of its floats, so no device's rounding can change a grid.
//! `kernels/build/place_triangles.wgsl` is the GPU's twin.

use crate::grid::layout::{Layout, MAX_VOXELS};
use encase::ShaderType;
use glam::{DVec3, IVec3, UVec3, Vec3};

/// The most units along an axis.
const MAX_UNITS: u32 = 1 << 24;

/// On its way to units, a coordinate is a fixed-point number, in which the grid's side has its
/// highest bit here.
const FIXED_POINT_BIT: i32 = 29;

/// A placed corner is less than this many units from the true one.
const PLACING_ERROR: u32 = 2;

/// Divides a grid into *units*, of which even the smallest voxel has hundreds each way.
#[derive(Clone, Copy, Debug, Default, ShaderType)]
pub(super) struct Lattice {
    pub top_counts: UVec3,
    /// A top cell has `2^top_shift` units each way.
    pub top_shift: u32,
    /// A box counts as wider by this many units on each side.
    pub margin: IVec3,
    /// No octree is deeper, so that the voxels fit 16 bits.
    pub max_depth: u32,
    /// A step of the fixed-point numbers is 2 to this power.
    pub exponents: IVec3,
    /// The grid's corner in fixed point, modulo 2^32.
    pub origin: UVec3,
    /// The units in 2^32 steps of the fixed-point numbers.
    pub scale: UVec3,
}

impl Lattice {
    /// Lays the lattice over the top level, whose `layout` has a shift of 0.
    pub fn new(layout: &Layout) -> Self {
        let top_counts = layout.top_counts;
        let top_shift = (MAX_UNITS / top_counts.max_element()).ilog2();
        let cell_size = layout.voxel_size.as_dvec3();
        let unit_size = cell_size / f64::from(1 << top_shift);
        let grid_size = cell_size * top_counts.as_dvec3();

        let exponents = IVec3::from(grid_size.to_array().map(binary_exponent)) - FIXED_POINT_BIT;
        let long_steps = DVec3::from((exponents + 32).to_array().map(power_of_two));
        let margin = (f64::from(layout.margin) / unit_size).ceil().as_uvec3();
        Self {
            top_counts,
            top_shift,
            margin: (margin.min(UVec3::splat(MAX_UNITS)) + PLACING_ERROR).as_ivec3(),
            max_depth: (MAX_VOXELS / top_counts.max_element()).ilog2(),
            exponents,
            origin: to_fixed_point(layout.corner, exponents),
            scale: (long_steps / unit_size).round().as_uvec3(),
        }
    }

    /// The unit that holds a point of the grid.
    #[inline]
    pub fn place(&self, point: Vec3) -> IVec3 {
        let offset = to_fixed_point(point, self.exponents).wrapping_sub(self.origin);
        let product = offset.as_u64vec3() * self.scale.as_u64vec3();
        (product >> 32u32).as_ivec3()
    }
}

/// The base-2 logarithm of a positive number, rounded down.
fn binary_exponent(value: f64) -> i32 {
    (value.to_bits() >> 52) as i32 - 1023
}

fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

#[inline]
fn to_fixed_point(point: Vec3, exponents: IVec3) -> UVec3 {
    UVec3::new(
        count_steps(point.x, exponents.x),
        count_steps(point.y, exponents.y),
        count_steps(point.z, exponents.z),
    )
}

/// How many whole steps of `2^exponent` make `value`, modulo 2^32. The bits that wrap away are the
/// same all over a grid, however far out it lies.
#[inline]
fn count_steps(value: f32, exponent: i32) -> u32 {
    let bits = value.to_bits();
    // Zero and the subnormal numbers are taken for tiny normal ones, far below any step.
    let mantissa = (bits & 0x7f_ffff) | 0x80_0000;
    let shift = ((bits >> 23) & 0xff) as i32 - 150 - exponent;
    let steps = if shift >= 0 {
        mantissa.unbounded_shl(shift.unsigned_abs())
    } else {
        mantissa.unbounded_shr(shift.unsigned_abs())
    };
    if value.is_sign_negative() {
        steps.wrapping_neg()
    } else {
        steps
    }
}
