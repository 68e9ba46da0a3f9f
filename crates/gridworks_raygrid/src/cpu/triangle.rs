//! The test of one ray against one triangle.
//!
//! Space is sheared so that the ray runs from the origin along z, which leaves a test in two
//! dimensions (Woop, Benthin and Wald, "Watertight Ray/Triangle Intersection", 2013). Triangles
//! that share an edge round it alike, so no ray passes between them.
//!
//! Start at [`ShearedRay::intersect`]. `kernels/triangle.wgsl` is the GPU's twin.

use crate::grid::ray_grid::Triangle;
use crate::heading::Heading;
use crate::ray::{CheckedRay, MISSED};
use glam::{Mat3A, Vec3A, Vec3Swizzles};

/// Where a ray meets a triangle.
#[derive(Clone, Copy)]
pub(crate) struct Intersection {
    pub time: f32,
    pub triangle: u32,
    pub barycentrics: [f32; 2],
}

impl Intersection {
    /// This stands for no intersection, and every real one precedes it.
    pub const NONE: Self = Self {
        time: f32::INFINITY,
        triangle: MISSED,
        barycentrics: [0.0; 2],
    };

    /// Whether this one is earlier, or at the same time and on a triangle with a lower index.
    #[inline]
    pub fn precedes(&self, other: &Self) -> bool {
        let wins_tie = (self.time == other.time) & (self.triangle < other.triangle);
        (self.time < other.time) | wins_tie
    }
}

/// A ray in the form that the triangle test needs.
pub(crate) struct ShearedRay {
    /// The point at time 0. It lies near the grid, where rounding stays within the grid's margin.
    pub origin: Vec3A,
    /// The rows of the shear that makes the ray run along z.
    shear: [Vec3A; 3],
    /// The time that the ray takes from the caller's origin to `origin`.
    advance: f32,
    time_per_distance: f32,
    /// The least distance of a hit.
    start: f32,
    /// The greatest distance of a hit.
    end: f32,
}

/// A triangle as a ray sees it. Each `Vec3A` holds one number for each corner.
struct ShearedTriangle {
    /// Each row is the offset of one corner from the ray's origin, before the shear.
    offsets: Mat3A,
    x: Vec3A,
    y: Vec3A,
    /// The ray's side of the edge opposite a corner comes from comparing these two products, which
    /// both of the edge's triangles round alike.
    left: Vec3A,
    right: Vec3A,
}

impl ShearedTriangle {
    /// Whether the ray lies on one side of one edge, and on the other side of another.
    #[inline]
    fn is_missed(&self) -> bool {
        self.left.cmplt(self.right).any() & self.left.cmpgt(self.right).any()
    }
}

impl ShearedRay {
    /// Prepares a ray, and moves its origin along `heading` by the time `advance`.
    #[inline(always)]
    pub fn new(ray: &CheckedRay, heading: &Heading, advance: f32) -> Self {
        let direction = heading.direction;
        let main_axis = main_axis(direction);
        let x_axis = main_axis.zxy();
        let y_axis = main_axis.yzx();

        let z_row = main_axis * direction;
        let x_row = x_axis - z_row * x_axis.dot_into_vec(direction);
        let y_row = y_axis - z_row * y_axis.dot_into_vec(direction);
        Self {
            origin: ray.origin + direction * advance,
            shear: [x_row, y_row, z_row],
            advance,
            time_per_distance: heading.time_per_distance,
            start: ray.start,
            end: ray.end,
        }
    }

    /// The distance along the caller's ray at a time.
    #[inline]
    pub fn distance_at(&self, time: f32) -> f32 {
        (time + self.advance) / self.time_per_distance
    }

    /// The time at a distance along the caller's ray, made longer by the share `slack`.
    #[inline(always)]
    pub fn time_at(&self, distance: f32, slack: f32) -> f32 {
        distance * self.time_per_distance * (1.0 + slack) - self.advance
    }

    /// Gives the ray another range of distances.
    #[inline]
    pub fn set_range(&mut self, start: f32, end: f32) {
        self.start = start;
        self.end = end;
    }

    /// Whether the ray comes to a triangle that it intersects from behind.
    #[inline]
    pub fn meets_back(&self, corners: &Triangle) -> bool {
        let sheared = self.shear_triangle(corners);
        let is_anticlockwise = sheared.left.cmplt(sheared.right).any();
        let is_rising = self.shear[2].element_sum() > 0.0;
        is_anticlockwise == is_rising
    }

    /// The first part of [`Self::intersect`], which most triangles fail. It has no branch.
    #[inline(always)]
    pub fn may_intersect(&self, corners: &Triangle) -> bool {
        !self.shear_triangle(corners).is_missed()
    }

    /// Where the ray meets the triangle with these corners and this index, if it does in its range.
    #[inline(always)]
    pub fn intersect(&self, corners: &Triangle, triangle: u32) -> Option<Intersection> {
        let sheared = self.shear_triangle(corners);
        if sheared.is_missed() {
            return None;
        }

        let areas = (sheared.left - sheared.right).abs();
        let weights = areas / areas.element_sum();
        let depths = sheared.offsets * self.shear[2];
        let time = depths.x + (depths - depths.x).dot(weights);

        // Without an area the time is NaN, which is in no range.
        let distance = self.distance_at(time);
        let is_in_range = (distance >= self.start) & (distance <= self.end);
        // Products that round to a tie would let a sliver be hit anywhere along its line.
        let straddles_ray = straddles_zero(sheared.x) & straddles_zero(sheared.y);
        if !(straddles_ray & is_in_range) {
            return None;
        }
        Some(Intersection {
            time,
            triangle,
            barycentrics: [weights.y, weights.z],
        })
    }

    #[inline(always)]
    fn shear_triangle(&self, corners: &Triangle) -> ShearedTriangle {
        let a = Vec3A::from_vec4(corners[0]) - self.origin;
        let b = Vec3A::from_vec4(corners[1]) - self.origin;
        let c = Vec3A::from_vec4(corners[2]) - self.origin;
        let offsets = Mat3A::from_cols(a, b, c).transpose();

        let x = offsets * self.shear[0];
        let y = offsets * self.shear[1];
        ShearedTriangle {
            offsets,
            x,
            y,
            left: x.zxy() * y.yzx(),
            right: y.zxy() * x.yzx(),
        }
    }
}

/// The first axis on which a heading is 1 or -1, or else z.
#[inline(always)]
fn main_axis(direction: Vec3A) -> Vec3A {
    const Z_BIT: u32 = 0b100;
    let fastest_axes = direction.abs().cmpeq(Vec3A::ONE).bitmask();
    Vec3A::AXES[(fastest_axes | Z_BIT).trailing_zeros() as usize]
}

#[inline(always)]
fn straddles_zero(values: Vec3A) -> bool {
    values.cmple(Vec3A::ZERO).any() & values.cmpge(Vec3A::ZERO).any()
}
