//! A box along the axes: [`Aabb`].

use glam::{Vec3A, Vec4};

/// A box along the axes, by its lowest and its highest corner.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Aabb {
    pub low: Vec3A,
    pub high: Vec3A,
}

impl Aabb {
    /// The box around the corners of a triangle.
    #[inline]
    pub fn around(triangle: &[Vec4; 3]) -> Self {
        let [a, b, c] = *triangle;
        Self {
            low: Vec3A::from_vec4(a.min(b).min(c)),
            high: Vec3A::from_vec4(a.max(b).max(c)),
        }
    }

    #[inline]
    pub fn union(self, other: Self) -> Self {
        Self {
            low: self.low.min(other.low),
            high: self.high.max(other.high),
        }
    }
}
