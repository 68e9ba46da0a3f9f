//! A triangle with a frame in its plane, and the closest point on it.
//!
//! `kernels/shapes/face.wgsl` is the GPU's twin.

use glam::{Vec2, Vec3A};

/// The corners of a triangle along the world's axes, measured from a query's position.
pub(super) type Corners = [Vec3A; 3];

/// A vector whose squared length is below this has no direction.
pub(super) const MIN_SQUARE: f32 = 1e-30;

/// A triangle in a frame of its own: its first corner is at the origin, its second on the X axis,
/// and its third above that axis.
///
/// The frame stays true for a sliver, whose edges' cross product would be mostly rounding.
pub(super) struct Face {
    pub corners: Corners,
    /// The unit normal, or zero if the corners lie exactly on a line.
    pub normal: Vec3A,
    x_axis: Vec3A,
    y_axis: Vec3A,
    /// The X of the second corner.
    base: f32,
    /// The third corner.
    apex: Vec2,
}

impl Face {
    #[inline]
    pub fn new(corners: Corners) -> Self {
        let [a, b, c] = corners;
        let x_axis = unit_or_zero(b - a);
        let apex_x = x_axis.dot(c - a);
        let normal = unit_or_zero(x_axis.cross(c - a - apex_x * x_axis));
        let y_axis = normal.cross(x_axis);
        Self {
            corners,
            normal,
            x_axis,
            y_axis,
            base: x_axis.dot(b - a),
            apex: Vec2::new(apex_x, y_axis.dot(c - a)),
        }
    }

    /// How far `point` is in front of the triangle's plane.
    #[inline]
    pub fn height_of(&self, point: Vec3A) -> f32 {
        self.normal.dot(point - self.corners[0])
    }

    /// Twice the triangle's area.
    #[inline]
    fn double_area(&self) -> f32 {
        self.base * self.apex.y
    }

    /// The weights of the second and third corner in the point of the plane under `point`, times
    /// [`Self::double_area`].
    #[inline]
    fn scaled_weights(&self, point: Vec3A) -> Vec2 {
        let offset = point - self.corners[0];
        let x = self.x_axis.dot(offset);
        let y = self.y_axis.dot(offset);
        Vec2::new(x * self.apex.y - y * self.apex.x, y * self.base)
    }

    /// Whether `point` lies straight in front of or behind the triangle.
    #[inline]
    pub fn covers(&self, point: Vec3A) -> bool {
        let weights = self.scaled_weights(point);
        (weights.min_element() >= 0.0) & (weights.x + weights.y < self.double_area())
    }

    /// The point of the triangle that is closest to `point`.
    #[inline]
    pub fn closest_point(&self, point: Vec3A) -> Vec3A {
        if self.covers(point) {
            return point - self.height_of(point) * self.normal;
        }
        let [a, b, c] = self.corners;
        let on_first = a + share_along(a, b, point) * (b - a);
        let on_second = b + share_along(b, c, point) * (c - b);
        let on_third = c + share_along(c, a, point) * (a - c);
        closer_to(point, closer_to(point, on_first, on_second), on_third)
    }

    /// The weights of the second and third corner in `point`, which lies on the triangle.
    pub fn barycentrics(&self, point: Vec3A) -> [f32; 2] {
        if self.covers(point) {
            return (self.scaled_weights(point) / self.double_area()).into();
        }

        // The point is on an edge, which is all that a triangle without an area has.
        let [a, b, c] = self.corners;
        let miss = |weights: Vec2| {
            let rebuilt = a + weights.x * (b - a) + weights.y * (c - a);
            rebuilt.distance_squared(point)
        };
        let second_share = share_along(b, c, point);
        let on_first = Vec2::new(share_along(a, b, point), 0.0);
        let on_second = Vec2::new(1.0 - second_share, second_share);
        let on_third = Vec2::new(0.0, share_along(a, c, point));

        let mut best = on_first;
        for weights in [on_second, on_third] {
            if miss(weights) < miss(best) {
                best = weights;
            }
        }
        best.into()
    }
}

/// The square of the distance from the origin to a triangle. It works in the frame of a [`Face`],
/// and takes half the time of [`Face::closest_point`].
#[inline]
pub(super) fn squared_distance([a, b, c]: Corners) -> f32 {
    let x_axis = unit_or_zero(b - a);
    let base = x_axis.dot(b - a);
    let apex_x = x_axis.dot(c - a);
    let rise = c - a - apex_x * x_axis;
    let y_axis = unit_or_zero(rise);
    let apex = Vec2::new(apex_x, y_axis.dot(rise));

    // Taking off one axis after the other stays true even if a sliver's are not quite square.
    let x = -x_axis.dot(a);
    let off_x_axis = -a - x * x_axis;
    let point = Vec2::new(x, y_axis.dot(off_x_axis));
    let squared_height = (off_x_axis - point.y * y_axis).length_squared();

    let weights = Vec2::new(point.perp_dot(apex), point.y * base);
    if (weights.min_element() >= 0.0) & (weights.x + weights.y < base * apex.y) {
        return squared_height;
    }
    let second = Vec2::new(base, 0.0);
    let to_first = squared_gap(point, second);
    let to_second = squared_gap(point - second, apex - second);
    let to_third = squared_gap(point, apex);
    squared_height + to_first.min(to_second).min(to_third)
}

/// The square of the distance from `point` to the segment from the origin to `end`.
#[inline]
fn squared_gap(point: Vec2, end: Vec2) -> f32 {
    point.distance_squared(share_of(point.dot(end), end.length_squared()) * end)
}

/// How far from `start` to `end` the point between them lies that is closest to `point`.
#[inline]
pub(super) fn share_along(start: Vec3A, end: Vec3A, point: Vec3A) -> f32 {
    let edge = end - start;
    share_of(edge.dot(point - start), edge.length_squared())
}

/// `part / whole`, held between 0 and 1. The whole may be 0.
#[inline]
pub(super) fn share_of(part: f32, whole: f32) -> f32 {
    part.max(0.0).min(whole) / whole.max(MIN_SQUARE)
}

#[inline]
fn closer_to(point: Vec3A, first: Vec3A, second: Vec3A) -> Vec3A {
    if second.distance_squared(point) < first.distance_squared(point) {
        second
    } else {
        first
    }
}

/// The unit vector along `vector`, whose squared length fits a float, or zero if it has no
/// direction.
#[inline]
pub(super) fn unit_or_zero(vector: Vec3A) -> Vec3A {
    let length_squared = vector.length_squared();
    if length_squared < MIN_SQUARE {
        return Vec3A::ZERO;
    }
    vector / length_squared.sqrt()
}

/// `direction`, or up if that is zero.
#[inline]
pub(super) fn direction_or_up(direction: Vec3A) -> Vec3A {
    if direction == Vec3A::ZERO {
        Vec3A::Y
    } else {
        direction
    }
}
