//! A triangle on the [`Lattice`], and the boxes that it touches.
//!
//! The test is that of separating axes, in the form of Schwarz and Seidel, "Fast Parallel Surface
//! and Solid Voxelization on GPUs" (2010). It is done in 32-bit integers, and errs only towards
//! touching. Start at [`Footprint::touched_octants`]. `kernels/build/footprint.wgsl` is the GPU's
//! twin.

use super::lattice::Lattice;
use crate::grid::parts::Spans;
use glam::{IVec2, IVec3, UVec3, Vec3, Vec3Swizzles};

/// A triangle's coordinates are cut to this many bits, so that their products fit.
pub(super) const CORNER_BITS: u32 = 15;

/// A triangle's normal is cut to this many bits, so that a sum of three products fits.
pub(super) const NORMAL_BITS: u32 = 14;

/// For each axis, the octants in the lower half of a cube. An octant's bit is `x + 2y + 4z`.
pub(super) const LOWER_OCTANTS: [u8; 3] = [0x55, 0x33, 0x0f];

/// The corners of a triangle, in units.
#[derive(Clone, Copy)]
pub(super) struct Footprint([IVec3; 3]);

/// The first and the last of a range of boxes, on each axis.
pub(super) struct BoxRange {
    pub first: UVec3,
    pub last: UVec3,
}

/// The sides of the lower and the upper halves of a cube, on each axis.
#[derive(Clone, Copy)]
struct Halves {
    lows: [IVec3; 2],
    highs: [IVec3; 2],
}

impl Footprint {
    #[inline]
    pub fn new(corners: &[Vec3; 3], lattice: &Lattice) -> Self {
        Self(corners.map(|corner| lattice.place(corner)))
    }

    #[inline]
    fn low(&self) -> IVec3 {
        self.0[0].min(self.0[1]).min(self.0[2])
    }

    #[inline]
    fn high(&self) -> IVec3 {
        self.0[0].max(self.0[1]).max(self.0[2])
    }

    /// Whether the triangle is no larger than a box of `2^shift` units each way.
    #[inline]
    pub fn fits(&self, shift: u32) -> bool {
        (self.high() - self.low()).max_element() <= 1 << shift
    }

    /// The boxes, `depth` levels below the top cells, that the triangle's bounds touch.
    #[inline]
    pub fn bounds(&self, lattice: &Lattice, depth: u32) -> BoxRange {
        let shift = lattice.top_shift - depth;
        let last_box = (lattice.top_counts << depth) - 1;
        let low = (self.low() - lattice.margin).max(IVec3::ZERO);
        let high = self.high() + lattice.margin;
        BoxRange {
            first: (low.as_uvec3() >> shift).min(last_box),
            last: (high.as_uvec3() >> shift).min(last_box),
        }
    }

    /// The voxels that the triangle's bounds touch, in a grid whose shift is `depth`.
    #[inline]
    pub fn spans(&self, lattice: &Lattice, depth: u32) -> Spans {
        let voxels = self.bounds(lattice, depth);
        let first = voxels.first.as_u16vec3();
        let end = (voxels.last + 1).as_u16vec3();
        [[first.x, end.x], [first.y, end.y], [first.z, end.z]]
    }

    /// A bit for each of two by two by two boxes that the triangle touches. They have `2^shift`
    /// units each way, and the first is at `position` among the boxes of that size.
    #[inline]
    pub fn touched_octants(&self, lattice: &Lattice, position: UVec3, shift: u32) -> u8 {
        // Everything is measured from the corner of the triangle's bounds.
        let low = self.low();
        let extent = self.high() - low;
        let side = 1 << shift;
        let start = (position << shift).as_ivec3() - low;
        let lower_low = start - lattice.margin;
        let lower_high = start + (side - 1) + lattice.margin;
        let halves = Halves {
            lows: [lower_low, lower_low + side],
            highs: [lower_high, lower_high + side],
        };
        let octants = halves.octants_within(extent);

        // Only the part of a box within the bounds matters, so its sides need no more bits than
        // the corners do. It is widened by what the corners lose.
        let dropped_bits = extent.as_uvec3().map(|size| excess_bits(size, CORNER_BITS));
        let shorten = |point: IVec3| point.max(IVec3::ZERO).min(extent) >> dropped_bits;
        let corners = self.0.map(|corner| (corner - low) >> dropped_bits);
        let halves = Halves {
            lows: halves.lows.map(|side| shorten(side) - 1),
            highs: halves.highs.map(|side| shorten(side) + 1),
        };

        let normal = (corners[1] - corners[0]).cross(corners[2] - corners[0]);
        octants
            & halves.octants_on_plane(corners, normal)
            & halves.octants_in_shadow::<1, 2>(corners.map(IVec3::yz), normal.x)
            & halves.octants_in_shadow::<2, 0>(corners.map(IVec3::zx), normal.y)
            & halves.octants_in_shadow::<0, 1>(corners.map(IVec3::xy), normal.z)
    }
}

/// How many bits `value` has beyond `bit_count`.
#[inline]
fn excess_bits(value: u32, bit_count: u32) -> u32 {
    (u32::BITS - bit_count).saturating_sub(value.leading_zeros())
}

/// The octants in half 0 or 1 of a cube, along `axis`.
#[inline(always)]
fn octants_in_half(axis: usize, half: usize) -> u8 {
    if half == 0 {
        LOWER_OCTANTS[axis]
    } else {
        !LOWER_OCTANTS[axis]
    }
}

impl Halves {
    /// The octants that touch the box from zero to `extent`.
    #[inline(always)]
    fn octants_within(&self, extent: IVec3) -> u8 {
        let mut octants = u8::MAX;
        for axis in 0..3 {
            for half in 0..2 {
                if (self.lows[half][axis] > extent[axis]) | (self.highs[half][axis] < 0) {
                    octants &= !octants_in_half(axis, half);
                }
            }
        }
        octants
    }

    /// The octants that the triangle's plane passes through.
    #[inline(always)]
    fn octants_on_plane(&self, [a, b, c]: [IVec3; 3], normal: IVec3) -> u8 {
        // The shortened normal is a little askew, so the triangle has some thickness along it.
        let axis = normal >> excess_bits(normal.abs().max_element() as u32, NORMAL_BITS);
        let triangle_low = axis.dot(b - a).min(axis.dot(c - a)).min(0);
        let triangle_high = axis.dot(b - a).max(axis.dot(c - a)).max(0);

        let to_lows = self.lows.map(|side| axis * (side - a));
        let to_highs = self.highs.map(|side| axis * (side - a));
        let least = [0, 1].map(|half| to_lows[half].min(to_highs[half]));
        let most = [0, 1].map(|half| to_lows[half].max(to_highs[half]));

        let mut octants = 0;
        for octant in 0..8 {
            let [x, y, z] = [octant & 1, (octant >> 1) & 1, octant >> 2];
            let box_low = least[x].x + least[y].y + least[z].z;
            let box_high = most[x].x + most[y].y + most[z].z;
            let overlaps = (box_low <= triangle_high) & (box_high >= triangle_low);
            octants |= u8::from(overlaps) << octant;
        }
        octants
    }

    /// The octants that overlap the triangle when both are projected onto the axes `U` and `V`.
    /// `winding` is negative if the corners then run clockwise.
    #[inline(always)]
    fn octants_in_shadow<const U: usize, const V: usize>(
        &self,
        corners: [IVec2; 3],
        winding: i32,
    ) -> u8 {
        let mut octants = u8::MAX;
        for index in 0..3 {
            let start = corners[index];
            let left = (corners[(index + 1) % 3] - start).perp();
            let inwards = if winding < 0 { -left } else { left };
            let u_reach = self.reach(U, inwards.x, start.x);
            let v_reach = self.reach(V, inwards.y, start.y);
            for quadrant in 0..4 {
                let [u, v] = [quadrant & 1, quadrant >> 1];
                let is_outside = u_reach[u] + v_reach[v] < 0;
                let column = octants_in_half(U, u) & octants_in_half(V, v);
                octants &= !(column * u8::from(is_outside));
            }
        }
        octants
    }

    /// For each half along `axis`, the most that `factor` times a distance from `start` can be.
    #[inline(always)]
    fn reach(&self, axis: usize, factor: i32, start: i32) -> [i32; 2] {
        let sides = if factor < 0 { &self.lows } else { &self.highs };
        [0, 1].map(|half| factor * (sides[half][axis] - start))
    }
}
