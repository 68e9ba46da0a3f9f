//! What the tests of capsules and of boxes against a triangle share.
//!
//! `kernels/shapes/contact.wgsl` is the GPU's twin.

use super::face::Corners;
use glam::Vec3A;

/// The motion of a shape's centre, which starts at the origin.
#[derive(Clone, Copy)]
pub(super) struct Sweep {
    /// A unit vector, or zero for an overlap test.
    pub direction: Vec3A,
    /// The shape is known not to meet the triangle before this distance.
    pub first: f32,
    /// A contact beyond this distance is of no interest.
    pub last: f32,
    /// A length below this is lost in the rounding of the triangle's corners.
    pub rounding: f32,
}

/// Where a moving shape first touches a triangle. A `ShapeHit` has the same fields.
#[derive(Clone, Copy)]
pub(super) struct Contact {
    pub distance: f32,
    pub depth: f32,
    pub normal: Vec3A,
}

/// The places along a unit axis at which a shape's centre must be for its shadow on that axis to
/// overlap a triangle's.
#[derive(Clone, Copy)]
pub(super) struct Shadow {
    pub axis: Vec3A,
    pub low: f32,
    pub high: f32,
}

impl Shadow {
    /// The shape reaches `reach` from its centre along `axis`, either way.
    #[inline]
    pub fn new(corners: &Corners, axis: Vec3A, reach: f32) -> Self {
        let [a, b, c] = *corners;
        let places = Vec3A::new(axis.dot(a), axis.dot(b), axis.dot(c));
        Self {
            axis,
            low: places.min_element() - reach,
            high: places.max_element() + reach,
        }
    }

    /// The shorter of `shortest` and the way out of this shadow, for a shape at the origin. Its
    /// depth is negative if the shape is outside already.
    #[inline]
    pub fn shorter_way_out(&self, shortest: Contact) -> Contact {
        let depth = self.high.min(-self.low);
        if self.axis == Vec3A::ZERO || depth >= shortest.depth {
            return shortest;
        }
        let normal = if depth == self.high {
            self.axis
        } else {
            -self.axis
        };
        Contact {
            distance: 0.0,
            depth,
            normal,
        }
    }
}

/// Longer than any way out of a triangle.
pub(super) const NO_WAY_OUT: Contact = Contact {
    distance: 0.0,
    depth: f32::MAX,
    normal: Vec3A::Y,
};
