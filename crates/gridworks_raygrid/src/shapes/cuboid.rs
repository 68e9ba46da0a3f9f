//! A box against one triangle.
//!
//! They overlap while their shadows overlap on each of 13 axes (Akenine-Möller, "Fast 3D
//! Triangle-Box Overlap Testing", 2001), and for a moving box each axis gives a range of distances.
//! `kernels/shapes/cuboid.wgsl` is the GPU's twin.

use super::contact::{Contact, NO_WAY_OUT, Shadow, Sweep};
use super::face::{Face, share_of, unit_or_zero};
use glam::{Mat3A, Vec3A};

/// A box counts as moving at least this fast along each axis, so that no quotient overflows.
pub(super) const MIN_SPEED: f32 = 1e-15;

/// A turned box.
#[derive(Clone, Copy)]
pub(super) struct Cuboid {
    /// Each column is the unit vector along one side.
    pub axes: Mat3A,
    pub half_size: Vec3A,
}

impl Cuboid {
    /// The first contact with a triangle, if there is one within the sweep.
    pub fn sweep(&self, face: &Face, sweep: Sweep) -> Option<Contact> {
        let mut overlap = ShadowOverlap::new(sweep);
        overlap.add(self.shadow(face, face.normal))?;

        let [a, b, c] = face.corners;
        for side in [self.axes.x_axis, self.axes.y_axis, self.axes.z_axis] {
            overlap.add(self.shadow(face, side))?;
            for edge in [b - a, c - b, a - c] {
                overlap.add(self.shadow(face, unit_or_zero(side.cross(edge))))?;
            }
        }
        Some(overlap.contact())
    }

    /// How far the box reaches along the unit vector `axis`.
    #[inline]
    pub fn reach(&self, axis: Vec3A) -> f32 {
        self.half_size.dot(self.to_local(axis).abs())
    }

    #[inline]
    fn shadow(&self, face: &Face, axis: Vec3A) -> Shadow {
        Shadow::new(&face.corners, axis, self.reach(axis))
    }

    #[inline]
    fn to_local(self, vector: Vec3A) -> Vec3A {
        self.axes.mul_transpose_vec3a(vector)
    }

    /// A point of the triangle in the middle of where the box at `centre` meets it. The box counts
    /// as `margin` larger, since it may only just touch.
    pub fn point_of_contact(&self, face: &Face, centre: Vec3A, margin: f32) -> Vec3A {
        let [a, b, c] = face.corners;
        let mut sum = Vec3A::ZERO;
        let mut count = 0.0;
        for [start, end] in [[a, b], [b, c], [c, a]] {
            if let Some(share) = self.middle_of_edge(start - centre, end - start, margin) {
                sum += start + share * (end - start);
                count += 1.0;
            }
        }
        if count > 0.0 {
            return sum / count;
        }

        // No edge meets the box, so the triangle cuts right through it. That cut holds a point of
        // the line from the centre to the lowest corner, or to the middle of a lowest edge or side.
        let height = face.height_of(centre);
        let slopes = self.to_local(face.normal) * 1f32.copysign(height);
        let drops = slopes.abs() * self.half_size;
        let is_level = drops.cmple(Vec3A::splat(0.25 * margin));
        let lowest = Vec3A::select(is_level, Vec3A::ZERO, -self.half_size.copysign(slopes));
        let share = share_of(height.abs(), drops.element_sum());
        face.closest_point(centre + share * (self.axes * lowest))
    }

    /// How far along an edge the middle of its part within the box is, if it has such a part.
    fn middle_of_edge(&self, start: Vec3A, edge: Vec3A, margin: f32) -> Option<f32> {
        let edge = self.to_local(edge);
        let speeds = edge.abs().max(Vec3A::splat(MIN_SPEED));
        let start = self.to_local(start) * edge.signum();
        let half_size = self.half_size + margin;
        let enter = ((-half_size - start) / speeds).max_element().max(0.0);
        let leave = ((half_size - start) / speeds).min_element().min(1.0);
        (enter <= leave).then_some(enter.midpoint(leave))
    }
}

/// The part of a sweep in which all shadows so far overlap.
struct ShadowOverlap {
    direction: Vec3A,
    /// The contact on the axis on which the shadows are last to meet.
    entry: Contact,
    leave: f32,
    /// The shortest way out from where the box starts.
    way_out: Contact,
}

impl ShadowOverlap {
    fn new(sweep: Sweep) -> Self {
        Self {
            direction: sweep.direction,
            entry: Contact {
                distance: 0.0,
                depth: 0.0,
                normal: -sweep.direction,
            },
            leave: sweep.last,
            way_out: NO_WAY_OUT,
        }
    }

    /// Takes in one more shadow. It gives `None` if no part of the sweep is left.
    #[inline]
    fn add(&mut self, shadow: Shadow) -> Option<()> {
        if shadow.axis == Vec3A::ZERO {
            return Some(());
        }
        self.way_out = shadow.shorter_way_out(self.way_out);

        let velocity = shadow.axis.dot(self.direction);
        let sign = 1f32.copysign(velocity);
        let speed = velocity.abs().max(MIN_SPEED);
        let at_low = sign * shadow.low / speed;
        let at_high = sign * shadow.high / speed;
        if at_low.min(at_high) > self.entry.distance {
            self.entry.distance = at_low.min(at_high);
            self.entry.normal = -sign * shadow.axis;
        }
        self.leave = self.leave.min(at_low.max(at_high));
        (self.entry.distance <= self.leave).then_some(())
    }

    fn contact(&self) -> Contact {
        if self.way_out.depth >= 0.0 {
            self.way_out
        } else {
            self.entry
        }
    }
}
